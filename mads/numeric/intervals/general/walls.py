"""The values at which an unknown ends, and proofs that a solution lies exactly on some of them.

An enclosure alone never shows that: it reaches both sides. But if the equations keep the state on those walls, and a
solution on them is proved inside a region that has only one solution, then it is that one.
"""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from mads.common.runtime.budget import bounded
from mads.models.game.game import Floats
from mads.numeric.intervals.general.rest import RestEquations
from mads.numeric.intervals.interpreter.affine import Code, enclose
from mads.numeric.intervals.interpreter.krawczyk import Krawczyk


class Wall(NamedTuple):
    """The `unknown` with this number must be at least (`side` 1) or at most (-1) the value.

    With `side` 0 it is free to pass, but may well rest there: as a variable does at 0, or at an invariant end.
    """

    unknown: int
    value: sp.Expr
    side: int


class Walls:
    """Those of a face, as the list `all`. A set of them is given by their numbers."""

    def __init__(self, rest: RestEquations) -> None:
        self.rest = rest
        self.all = [Wall(k, sp.S.Zero, 1) for k, index in enumerate(rest.actions) if index not in rest.lifted]
        for unknown, variable in enumerate(rest.game.variables, rest.variables.start):
            ends = dict.fromkeys([sp.S.Zero, *map(rest.at_state, variable.ends)], 0)
            ends |= zip(variable.range or (), (1, -1), strict=False)
            self.all += [Wall(unknown, value, side) for value, side in ends.items()]
        self.are_solid = np.array([wall.side != 0 for wall in self.all], dtype=bool)
        self.margins = [(wall.side or 1) * (rest.inputs[wall.unknown] - wall.value) for wall in self.all]
        self.are_invariant, self._on = cache(self._are_invariant), cache(self._krawczyk_on)

    def ranges(self, boxes: Floats, forms: Floats | None = None) -> Floats:
        """[box, 2, wall]: the `margins`, which are negative beyond a solid wall."""
        return enclose(self._code, boxes, forms)[0]

    def enclosures_on(self, walls: tuple[int, ...], boxes: Floats) -> tuple[NDArray[np.bool_], Floats, Floats]:
        """As `Krawczyk.isolate`, for solutions that lie on these walls. Nothing is proved unless they are invariant."""
        if not self.are_invariant(walls):
            return np.zeros(len(boxes), dtype=bool), boxes, boxes
        proved, regions, enclosures = self._on(walls).isolate(boxes)
        unknowns, values = ([self.all[number][field] for number in walls] for field in (0, 1))
        enclosures[:, :, unknowns] = self.rest.lowering.ranges(values, boxes)
        return proved, regions, enclosures

    @cached_property
    def _code(self) -> Code:
        return self.rest.lowering.code(self.margins)

    def _are_invariant(self, numbers: tuple[int, ...]) -> bool:
        """Whether it is shown that the state, once it is on all of these walls, stays on them."""
        rest, walls = self.rest, [self.all[number] for number in numbers]
        unknowns = {wall.unknown for wall in walls}
        if len(unknowns) < len(walls) or not unknowns <= rest.changes.keys():
            return False
        values = {rest.inputs[wall.unknown]: wall.value for wall in walls}
        for block in self._blocks_with(unknowns):
            last, *others = (rest.inputs[unknown] for unknown in block if unknown not in unknowns)
            values[last] = 1 - sp.Add(*others)
        changes = rest.program.exactly([rest.changes[unknown] for unknown in unknowns], values)
        return all(change == 0 or bounded(sp.expand, change, seconds=0.5) == 0 for change in changes)

    def _krawczyk_on(self, numbers: tuple[int, ...]) -> Krawczyk:
        """For equations whose solutions are those of the face's that lie on some invariant walls."""
        rest = self.rest
        pins = {self.all[number].unknown: self.margins[number] for number in numbers}
        equations = [pins.get(unknown, equation) for unknown, equation in enumerate(rest.equations)]
        for block in self._blocks_with(set(pins)):  # of a block's changes one is redundant, and its sum comes last
            moving = [rest.changes[unknown] for unknown in block if unknown not in pins]
            absent = [pins[unknown] for unknown in block if unknown in pins]
            equations[block[0] : block[-1] + 1] = [*absent, *moving[1:], rest.equations[block[-1]]]
        return Krawczyk(rest.lowering, equations)

    def _blocks_with(self, unknowns: set[int]) -> list[Sequence[int]]:
        blocks = ([self.rest.actions.index(index) for index in self.rest.blocks[agent]] for agent in self.rest.mixing)
        return [block for block in blocks if unknowns.intersection(block)]


def is_on_a_pole(rest: RestEquations, leaf: Floats) -> bool:
    """Whether it is shown that a leaf's solution is a pole that has cancelled from the equations.

    It is if the denominator shares a factor with one equation, and that factor has a root there with the others.
    """
    region, enclosure = leaf
    parts = (term.args[0] for term in rest.domain)
    for denominator in (part.base for part in parts if part.is_Pow and part.exp.is_negative):
        (low,), (high,) = rest.lowering.ranges([denominator], enclosure[None])[0]
        if not low <= 0 <= high:
            continue
        factors = _factors(rest, denominator)
        for number, equation in enumerate(rest.equations[: len(rest.entries)]):
            for factor in factors & _factors(rest, equation):
                equations = [*rest.equations[:number], factor, *rest.equations[number + 1 :]]
                (proved,), _, (box,) = Krawczyk(rest.lowering, equations).isolate(enclosure[None])
                if proved and (region[0] <= box[0]).all() and (box[1] <= region[1]).all():
                    return True
    return False


def _factors(rest: RestEquations, expression: sp.Expr) -> set[sp.Expr]:
    """Those of its numerator, on the simplices."""
    lasts = {rest.state[block[-1]]: 1 - sp.Add(*rest.state[block[:-1]]) for block in rest.blocks if len(block) > 1}
    numerator = sp.numer(sp.together(rest.program.exactly([expression], {})[0].xreplace(lasts)))
    factored = bounded(sp.factor, numerator, seconds=1)
    powers = () if factored is None else (factor.as_base_exp() for factor in sp.Mul.make_args(factored))
    return {base for base, exponent in powers if exponent.is_positive and not base.is_number}
