"""A proof that all fixed points of a face are hyperbolic, for all values in a stretch of the parameter.

Boxes of states and values are split until each holds no fixed point, or only hyperbolic ones that are clear of the
smaller faces. Fixed points then neither appear, vanish, meet nor change their stability anywhere in the stretch. The
exception is one that passes through an end of a variable's range, and each such exit is enclosed.
"""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Literal, TypeAlias

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from mads.analysis.bifurcations.proof.stretches import Stretch, union
from mads.analysis.equilibria.stability.invasion import outflows
from mads.models.game.game import Floats
from mads.numeric.intervals.dominance import UNKNOWN, unstable_directions
from mads.numeric.intervals.general.boxes import sizes, split
from mads.numeric.intervals.general.jacobians import Jacobian, invasions
from mads.numeric.intervals.general.rest import RestEquations
from mads.numeric.intervals.general.search import kinks_in
from mads.numeric.intervals.general.walls import Walls
from mads.numeric.intervals.interpreter.affine import Code, enclose
from mads.numeric.intervals.interpreter.assembler import Unsupported
from mads.numeric.intervals.interpreter.krawczyk import Krawczyk
from mads.numeric.intervals.interpreter.narrowing import narrow
from mads.numeric.intervals.solutions import Solutions
from mads.numeric.solve.span import Span

Obstacle: TypeAlias = Literal["unbounded", "undefined", "kink", "degenerate", "edge"]
_BATCH = 256
_WORTH_TESTING = 0.3  # the size of a box; over a larger one the Jacobian is seldom narrow enough
_TOO_SMALL_TO_SPLIT = 1e-9
_LEAST_HOLE = 1e-6  # on each side of a box that is given up, in units of the parameter's scale


class Cover:
    """The last input of `rest` is the parameter.

    exits      an enclosure of each value, so far, at which a fixed point passes through the end of a range
    failures   each value at which a hole was opened or widened, and why
    """

    def __init__(self, rest: RestEquations, span: Span) -> None:
        self.rest, self.span, self.jacobian, self._walls = rest, span, Jacobian(rest), Walls(rest)
        self.exits: list[Stretch] = []
        self.failures: list[tuple[float, Obstacle]] = []
        if any(rest.at_state(flow) != 0 for flow in outflows(rest.game, rest.face)):
            raise Unsupported("A reward has no bound at a face.")
        # Where none of these vanishes, no face stops repelling, and no absent action turns.
        losses = [rest.at_state(learner.memory_loss) for learner in rest.game.learners if learner.memory_loss != 0]
        guards: list[sp.Expr] = [*losses, *invasions(rest).values()]
        self._guard_count, self._guards = len(guards), rest.lowering.code([*guards, *rest.domain])
        self._code, self._on_wall = rest.code(), cache(self._equations_on_wall)
        self._exits = [Solutions(rest.unknowns + 1) for _ in self._walls.all]
        # No hyperbolic point passes through an invariant wall, as it would have to meet one that stays there.
        self._watched = self._walls.are_solid & ~np.array(
            [self._walls.are_invariant((number,)) for number in range(len(self._walls.all))], dtype=bool
        )

    def holes(
        self, stretch: Stretch, known: list[Stretch], events: Floats, charge: Callable[[int], None]
    ) -> list[Stretch]:
        """The `known` holes, and those parts of the stretch in which the proof fails.

        Boxes are made finer near the `events`, which are values. `charge` is told of each batch of them.
        """
        stack, holes = self.rest.whole_box(stretch)[None], union(known)
        while len(stack):
            boxes, stack = _outside(stack[-_BATCH:], holes), stack[:-_BATCH]
            charge(len(boxes))
            boxes, tubes = narrow(self._code, self.rest.unknowns, boxes)
            lengths = sizes(self.rest, boxes)
            is_done = np.asarray((lengths <= _WORTH_TESTING).all(axis=1) & np.isfinite(boxes).all(axis=(1, 2)))
            for test in (self._is_guarded, self._is_hyperbolic, self._is_clear_of_walls):
                is_done[is_done] = test(boxes[is_done], tubes[is_done])
            boxes, tubes, lengths = boxes[~is_done], tubes[~is_done], lengths[~is_done]
            sides, hopeless = self._choose(boxes, tubes, lengths, np.append(events, holes))
            for box, tube in zip(boxes[hopeless], tubes[hopeless], strict=True):
                low, high = box[:, -1].tolist()
                if not any(start <= low and high <= end for start, end in holes):
                    self.failures.append((low, self._obstacle(box, tube)))
                    holes = self._widened(holes, low, high)
            stack = np.concatenate([stack, split(self.rest, boxes[~hopeless], sides[~hopeless])])
        return holes

    def _is_guarded(self, boxes: Floats, tubes: Floats) -> NDArray[np.bool_]:
        """Also whether every formula is defined throughout, as the ranges are otherwise NaN."""
        low, high = enclose(self._guards, boxes, tubes)[0].swapaxes(0, 1)
        return ((low > 0) | (high < 0))[:, : self._guard_count].all(axis=1) & ~np.isnan(low).any(axis=1)

    def _is_hyperbolic(self, boxes: Floats, tubes: Floats) -> NDArray[np.bool_]:
        return unstable_directions(self.jacobian.forms(boxes, tubes), self.rest.game.time) != UNKNOWN

    def _is_clear_of_walls(self, boxes: Floats, tubes: Floats) -> NDArray[np.bool_]:
        """Whether no fixed point enters or leaves through a wall, except at a recorded exit."""
        if not self._watched.any():
            return np.ones(len(boxes), dtype=bool)
        low, high = self._walls.ranges(boxes, tubes).swapaxes(0, 1)
        reached = ~((low > 0) | (high < 0))
        unclear = reached & self._watched
        for number in np.flatnonzero(unclear.any(axis=0)).tolist():
            if self._walls.all[number].unknown >= self.rest.variables.start:
                for row in np.flatnonzero(unclear[:, number]):
                    unclear[row, number] = not self._has_known_exits(number, boxes[row])
        is_clear = ~unclear.any(axis=1)
        for row in np.flatnonzero(~is_clear):
            is_clear[row] = self._stays_on(tuple(np.flatnonzero(reached[row]).tolist()), boxes[row])
        return is_clear

    def _has_known_exits(self, wall: int, box: Floats) -> bool:
        """Whether the box has no fixed point on a wall, or a single one that crosses it, which is then recorded."""
        code, krawczyk = self._on_wall(wall)
        meeting = narrow(code, self.rest.unknowns + 1, box[None])[0]
        if not len(meeting):
            return True
        (proved,), (region,), (enclosure,) = krawczyk.isolate(meeting)
        if not proved:
            return False
        known = self._exits[wall]
        doubts = len(known.undecided)
        if known.is_new(np.array([region, enclosure])) or len(known.undecided) > doubts:
            self.exits.append((float(enclosure[0, -1]), float(enclosure[1, -1])))
        return True

    def _equations_on_wall(self, wall: int) -> tuple[Code, Krawczyk]:
        margin = self._walls.margins[wall]
        return self.rest.code(margin), Krawczyk(self.rest.lowering, [*self.rest.equations, margin])

    def _stays_on(self, walls: tuple[int, ...], box: Floats) -> bool:
        """Whether, for each value, the box has no fixed point but one that lies on all these walls."""
        (proved,), (region,), _ = self._walls.enclosures_on(walls, box[None])
        return bool(proved) and self._krawczyk.is_one_to_one(region)

    @cached_property
    def _krawczyk(self) -> Krawczyk:
        return Krawczyk(self.rest.lowering, self.rest.equations)

    def _obstacle(self, box: Floats, tube: Floats) -> Obstacle:
        boxes, tubes = box[None], tube[None]
        if not np.isfinite(box[:, self.rest.variables]).all():
            return "unbounded"
        if np.isnan(enclose(self._guards, boxes, tubes)[0]).any() or np.isnan(self.jacobian.forms(boxes, tubes)).any():
            return "undefined"
        if self._is_guarded(boxes, tubes)[0] and self._is_hyperbolic(boxes, tubes)[0]:
            return "edge"
        return "kink" if kinks_in(self.rest, self.jacobian.outputs, box) else "degenerate"

    def _choose(
        self, boxes: Floats, tubes: Floats, lengths: Floats, events: Floats
    ) -> tuple[NDArray[np.intp], np.ndarray]:
        """The side to split, and whether that is too short. The parameter stands in for an unknown that follows it."""
        low, high = boxes[:, :, -1].T
        scale, rows = self._scale((low + high) / 2), np.arange(len(boxes))
        width = (high - low) / scale
        distance = np.abs((low + high)[:, None] / 2 - events).min(axis=1, initial=np.inf) / scale
        lengths = np.column_stack([lengths, width / distance.clip(_LEAST_HOLE, 1) ** 0.25])
        sides = lengths.argmax(axis=1)
        terms = np.abs(tubes[rows, sides, 1:])
        sides[(2 * terms[:, -2] > terms.sum(axis=1)) & (width > _TOO_SMALL_TO_SPLIT)] = self.rest.unknowns
        return sides, np.where(sides == self.rest.unknowns, width, lengths[rows, sides]) <= _TOO_SMALL_TO_SPLIT

    def _widened(self, holes: list[Stretch], low: float, high: float) -> list[Stretch]:
        """A hole grows by half with each failure beside it, so that a lasting degeneracy is soon passed."""
        near = [(end - start) / 2 for start, end in holes if max(start - high, low - end) < (end - start) / 2]
        margin = max([_LEAST_HOLE * min(float(self._scale(low)), 100 * self.span.width), *near])
        return union([*holes, (low - margin, high + margin)])

    def _scale(self, values: Floats | float) -> Floats:
        return self.span.scale(np.clip(values, self.span.first, self.span.last))


def _outside(boxes: Floats, holes: list[Stretch]) -> Floats:
    for start, end in holes:
        boxes = boxes[(boxes[:, 0, -1] < start) | (boxes[:, 1, -1] > end)]
        low, high = boxes[:, :, -1].T
        low[(start <= low) & (low < end)], high[(start < high) & (high <= end)] = end, start
    return boxes
