"""A proof that all fixed points of a face are hyperbolic, for all values in a stretch of the parameter.

Boxes of states and values are split until each holds no fixed point, or only hyperbolic ones that are clear of the
smaller faces. Fixed points then neither appear, vanish, meet nor change their stability anywhere in the stretch.
"""

from collections.abc import Callable

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from mads.analysis.bifurcations.proof.stretches import Stretch, union
from mads.analysis.equilibria.stability.invasion import outflows
from mads.models.game.game import Face, Floats, Game
from mads.numeric.intervals.dominance import UNKNOWN, unstable_directions
from mads.numeric.intervals.general.boxes import sizes, split
from mads.numeric.intervals.general.jacobians import Jacobian, invasions
from mads.numeric.intervals.general.rest import RestEquations
from mads.numeric.intervals.interpreter.affine import enclose
from mads.numeric.intervals.interpreter.assembler import Unsupported
from mads.numeric.intervals.interpreter.narrowing import narrow
from mads.numeric.solve.span import Span

_BATCH = 256
_WORTH_TESTING = 0.3
_TOO_SMALL_TO_SPLIT = 1e-9
_LEAST_HOLE = 1e-6  # on each side of a box that is given up, in units of the parameter's scale


class Cover:
    """`game` is evaluated, but for the `parameter`."""

    def __init__(self, game: Game, face: Face, parameter: sp.Symbol, span: Span) -> None:
        self.span, self.rest = span, (rest := RestEquations(game, face, parameter))
        self.jacobian = Jacobian(rest)
        if any(rest.at_state(flow) != 0 for flow in outflows(game, face)):
            raise Unsupported("A reward has no bound at a face.")
        # Where none of these vanishes, no fixed point enters or leaves the face, and no absent action turns.
        unlifted = [index for index in rest.actions if index not in rest.lifted and not rest.stays_without({index})]
        losses = [rest.at_state(learner.memory_loss) for learner in game.learners if learner.memory_loss != 0]
        self._guards = rest.lowering.code([*rest.state[unlifted], *losses, *invasions(rest).values()])

    def holes(
        self, stretch: Stretch, known: list[Stretch], events: Floats, charge: Callable[[int], None]
    ) -> list[Stretch]:
        """The `known` holes, and those parts of the stretch in which the proof fails.

        Boxes are made finer near the `events`, which are values. `charge` is told of each batch of them.
        """
        stack, holes = np.column_stack([self.rest.whole_box, stretch])[None], union(known)
        while len(stack):
            boxes, stack = _outside(stack[-_BATCH:], holes), stack[:-_BATCH]
            charge(len(boxes))
            boxes, tubes = narrow(self.rest.code, self.rest.unknowns, boxes)
            lengths = sizes(self.rest, boxes)
            is_open = np.asarray((lengths > _WORTH_TESTING).any(axis=1) | ~np.isfinite(boxes).all(axis=(1, 2)))
            is_open[~is_open] = ~self._is_hyperbolic(boxes[~is_open], tubes[~is_open])
            boxes, tubes, lengths = boxes[is_open], tubes[is_open], lengths[is_open]
            sides, hopeless = self._choose(boxes, tubes, lengths, np.append(events, holes))
            for low, high in boxes[hopeless, :, -1].tolist():
                holes = self._widened(holes, low, high)
            stack = np.concatenate([stack, split(self.rest, boxes[~hopeless], sides[~hopeless])])
        return holes

    def _is_hyperbolic(self, boxes: Floats, tubes: Floats) -> NDArray[np.bool_]:
        low, high = enclose(self._guards, boxes, tubes)[0].swapaxes(0, 1)
        holds = ((low > 0) | (high < 0)).all(axis=1)
        forms = self.jacobian.forms(boxes[holds], tubes[holds])
        holds[holds] = unstable_directions(forms, self.rest.game.time) != UNKNOWN
        return holds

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
        if any(start <= low and high <= end for start, end in holes):
            return holes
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
