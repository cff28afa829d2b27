"""Proved stability for any rule and any rewards, from a box that holds a fixed point."""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import sympy as sp

from mads.analysis.equilibria.stability.invasion import Signed
from mads.common.runtime.budget import Budget
from mads.common.status import Status
from mads.models.game.game import Face, Floats, Game
from mads.numeric.intervals.discs import enclose_eigenvalues
from mads.numeric.intervals.dominance import UNKNOWN, unstable_directions
from mads.numeric.intervals.general import jacobians
from mads.numeric.intervals.general.jacobians import Jacobian
from mads.numeric.intervals.general.rest import RestEquations
from mads.numeric.intervals.general.search import MOST_KINKS, kinks_in, pieces
from mads.numeric.intervals.general.units import natural_units
from mads.numeric.intervals.interpreter.affine import Code, enclose
from mads.numeric.intervals.interpreter.assembler import Unsupported
from mads.numeric.intervals.interpreter.loading import load_interpreter
from mads.numeric.intervals.matrices import Enclosed
from mads.numeric.intervals.rounding import PADDING
from mads.numeric.solve.spectrum import Spectrum

MAX_GENERAL_SIZE, MAX_GENERAL_ENTRIES = 40, 2000
_JUMP = 1e-6  # in the Jacobian, relative to its size


class Enclosure(NamedTuple):
    """The spectrum within a face; and for each action R_i - x.R, and the growth of log x. None if not enclosed."""

    within: Spectrum | None
    advantages: Signed | None
    growth: Signed | None


class GeneralEnclosures:
    """Boxes are [2, entry of the face], in log x and in the values of the variables."""

    def __init__(self, game: Game, budget: Budget) -> None:
        self.game, self.budget = game, budget
        self._rest, self._jacobian, self._invasions = cache(self._equations), cache(Jacobian), cache(_invasion_codes)

    def spectrum(self, face: Face, box: Floats) -> Spectrum | None:
        """Within the face."""
        try:
            return self._spectrum(*self._located(face, box))
        except Unsupported:
            return None

    def invasions(self, face: Face, box: Floats) -> tuple[Signed | None, Signed | None]:
        try:
            rest, inputs = self._located(face, box)
            advantages, growth = self._invasions(rest)
            return _signed(advantages, inputs), _signed(growth, inputs)
        except Unsupported:
            return None, None

    def _equations(self, face: Face) -> RestEquations:
        if self.game.size > MAX_GENERAL_SIZE or self.game.table_entries > MAX_GENERAL_ENTRIES:
            raise Unsupported
        load_interpreter(self.budget)
        return RestEquations(self.game, face, units=self._units)

    @cached_property
    def _units(self) -> Floats:
        return natural_units(self.game)

    def _located(self, face: Face, box: Floats) -> tuple[RestEquations, Floats]:
        game, logs = self.game, np.full((2, self.game.size), -np.inf)
        logs[:, game.indices(face)] = box
        solved_on = list(game.interior)  # the plain chart has all of an agent's actions for unknowns
        for agent, learner in enumerate(game.learners):
            if learner.dynamics.is_logarithmic:
                solved_on[agent] = face[agent]
        rest = self._rest(tuple(solved_on))
        return rest, rest.box_of(logs)

    def _spectrum(self, rest: RestEquations, box: Floats) -> Spectrum | None:
        time, matrix = self.game.time, _matrix(self._jacobian(rest), box)
        if not np.isfinite(matrix).all():
            return None
        middle, radius = matrix[None, ..., 0], matrix[None, ..., 1]
        if radius.max(initial=0) > _JUMP * np.abs(middle).max(initial=0):
            kinks = kinks_in(rest, self._jacobian(rest).outputs, box)
            if kinks:
                return self._spectrum_at_kink(rest, box, kinks)
        (values,), (signs,), (error,) = enclose_eigenvalues(Enclosed(middle, radius), time)
        return Spectrum(time.values(values), signs, Status.proved, time, float(error)) if error < np.inf else None

    def _spectrum_at_kink(self, rest: RestEquations, box: Floats, kinks: list[sp.Expr]) -> Spectrum | None:
        """The verdict holds for every mixture of the pieces' Jacobians. The values are those of the least stable."""
        if len(kinks) > MOST_KINKS:
            return None
        time, matrices = self.game.time, []
        for sides in pieces(kinks):
            self.budget.check()
            matrices.append(_matrix(self._jacobian(rest), box, sides))
            middles, radii = np.moveaxis(np.array(matrices), -1, 0)
            hull = Enclosed.between((middles - radii).min(axis=0), (middles + radii).max(axis=0))
            (count,) = unstable_directions(np.stack([hull.middle, hull.radius], axis=-1)[None], time)
            if count == UNKNOWN:
                return None
        values = time.values(np.linalg.eigvals(middles))
        margins = time.margin(values)
        worst = margins.max(axis=1).argmax()
        return Spectrum(values[worst], np.sign(margins[worst]), Status.proved, time, smooth=False)


def _matrix(jacobian: Jacobian, box: Floats, sides: dict[sp.Expr, int] | None = None) -> Floats:
    """[row, column, 2]: middles and radii."""
    (forms,) = jacobian.forms(box[None], np.full((1, box.shape[1], 2), np.inf), sides)
    return np.dstack([forms[..., 0], np.abs(forms[..., 1:]).sum(axis=2) * PADDING])


def _invasion_codes(rest: RestEquations) -> tuple[Code, Code]:
    rates = jacobians.invasions(rest)
    growth = [rates.get(index, sp.S.Zero) for index in range(rest.game.size)]
    return rest.lowering.code(jacobians.advantages(rest)), rest.lowering.code(growth)


def _signed(code: Code, box: Floats) -> Signed:
    middles, radii = enclose(code, box[None])[1][0].T
    if not np.isfinite(radii).all():
        raise Unsupported
    return Signed.within(middles, radii)
