"""Branch and prune for the fixed points on a face of any game."""

from functools import cached_property
from itertools import product

import numpy as np
import sympy as sp

from mads.models.game.game import Floats
from mads.numeric.intervals.general.affine import enclose
from mads.numeric.intervals.general.boxes import sizes, split
from mads.numeric.intervals.general.narrowing import narrow
from mads.numeric.intervals.general.rest import RestEquations
from mads.numeric.intervals.general.roots import Krawczyk
from mads.numeric.intervals.solutions import Solutions

MOST_KINKS = 6  # that meet at one point
_BATCH = 64
_WORTH_PROVING = 1e-6
_TOO_SMALL_TO_SPLIT = 1e-9


class Search:
    """A search that its caller advances for as long as there is time. Boxes are arrays [2, unknown].

    Once it is finished, each solution is in an `undecided` box or is alone in a region. Each such region is
    added to `solved` once, with an enclosure of its solution: [2, 2, unknown].
    """

    def __init__(self, rest: RestEquations, box: Floats | None = None) -> None:
        self.rest, self._stack = rest, (rest.domain if box is None else box)[None]
        self._solutions = Solutions(rest.unknowns)
        self.solved: list[Floats] = []
        self.undecided, self.advances = self._solutions.undecided, 0

    @property
    def is_finished(self) -> bool:
        return not len(self._stack)

    def advance(self) -> None:
        """Work for some milliseconds."""
        boxes, self._stack = narrow(self.rest.code, self.rest.unknowns, self._stack[-_BATCH:])[0], self._stack[:-_BATCH]
        lengths = sizes(self.rest, boxes)
        self.advances += 1
        size, leaves, solved = lengths.max(axis=1), [], np.zeros(len(boxes), dtype=bool)
        # Giving up sooner as undecided boxes mount keeps a degenerate point or a continuum from taking all the time.
        hopeless = size < _TOO_SMALL_TO_SPLIT * (1 + len(self.undecided) / 16) ** 2
        if (small := np.flatnonzero(hopeless | (size < _WORTH_PROVING))).size:
            solved[small], *found = self._krawczyk.isolate(boxes[small])
            leaves += list(np.stack(found, axis=1)[solved[small]])
        for box in boxes[hopeless & ~solved]:
            leaf = None if self.undecided else self._on_kink(box)
            self.undecided.append(box) if leaf is None else leaves.append(leaf)
        going = ~solved & ~hopeless
        self._stack = np.concatenate([self._stack, split(self.rest, boxes[going], lengths[going].argmax(axis=1))])
        self.solved += filter(self._solutions.is_new, leaves)

    def seems_to_need(self, advances: float) -> bool:
        """Whether more than these are left, by Knuth's estimate from a random sample of each level of the tree."""
        generator, boxes, weight = np.random.default_rng(0), self._stack, 1.0
        while len(boxes) and (advances := advances - weight * len(boxes) / _BATCH) > 0:
            weight *= max(1, len(boxes) / _BATCH)
            boxes = narrow(self.rest.code, self.rest.unknowns, generator.permutation(boxes)[:_BATCH])[0]
            going = (lengths := sizes(self.rest, boxes)).max(axis=1) > _WORTH_PROVING
            boxes = split(self.rest, boxes[going], lengths[going].argmax(axis=1))
        return advances <= 0

    def lies_on_boundary(self, leaf: Floats, absent: set[int]) -> bool:
        """Whether it is shown that these actions, in the plain chart, are absent from a solution."""
        rest, (region, enclosure) = self.rest, leaf
        if not rest.stays_without(absent):
            return False
        proved, _, (found,) = Krawczyk(rest.tape, rest.inputs, rest.equations_without(absent)).isolate(enclosure[None])
        found[:, [rest.actions.index(index) for index in absent]] = 0
        return bool(proved[0] and (region[0] <= found[0]).all() and (found[1] <= region[1]).all())

    @cached_property
    def _krawczyk(self) -> Krawczyk:
        return Krawczyk(self.rest.tape, self.rest.inputs, self.rest.equations)

    def _on_kink(self, box: Floats) -> Floats | None:
        """An exact solution on the kinks near it solves every smooth piece. It is alone if each piece is one to one."""
        rest, region = self.rest, box + _WORTH_PROVING * (np.abs(box) + _WORTH_PROVING) * [[-1], [1]]
        if not (kinks := kinks_in(rest, region)) or len(kinks) > MOST_KINKS:
            return None
        if not (values := rest.exact_solution(region, box.mean(axis=0))):
            return None
        if any(rest.lower.exactly(kink, values) != 0 for kink in kinks):
            return None
        for sides in product((-1, 1), repeat=len(kinks)):
            piece = rest.on_piece(dict(zip(kinks, sides, strict=True)))
            if piece.lifted != rest.lifted or not Krawczyk(piece.tape, piece.inputs, piece.equations).is_one_to_one(
                region
            ):
                return None
        point = np.append(x := np.array(list(values.values()), dtype=float), np.log(x[rest.partners]))
        return np.array([region, point + 1e-14 * (np.abs(point) + (np.arange(len(point)) >= len(x))) * [[-1], [1]]])


def kinks_in(rest: RestEquations, box: Floats) -> list[sp.Expr]:
    """Those of the tape so far that may pass through a box."""
    if not (kinks := rest.lower.kinks):
        return []
    low, high = enclose(rest.tape.code(rest.inputs, list(kinks.values())), box[None])[0][0]
    return [kink for kink, is_clear in zip(kinks, (low > 0) | (high < 0), strict=True) if not is_clear]
