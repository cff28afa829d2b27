"""Evolutionary stability, in exact arithmetic.

A state x is evolutionarily stable if it is a Nash equilibrium, and v . A v < 0 for every step v from x to another best
reply. Such a step is free among the actions in use, and can only raise the others.
"""

from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np
import sympy as sp
from flint import fmpq

from mads.analysis.equilibria.point import FixedPoint
from mads.analysis.equilibria.structure.logit_form import logit_form
from mads.analysis.equilibria.structure.tabulation import tabulated
from mads.models.expressions.constants import sign, to_float
from mads.models.game.game import Exacts
from mads.models.spec.model import Model

_MAX_TIES = 14  # unused best replies that affect each other; each subset of them is tried
_ROOM = 10  # times the noise of computed floats


class _Undecided(Exception):
    pass


def has_ess(model: Model) -> bool:
    """Whether the question applies: to one population with a matrix, without memory loss."""
    return _matrix(model) is not None


def is_ess(point: FixedPoint) -> bool | None:
    """None where the question does not apply, or where the last digits of computed floats would decide it."""
    if (matrix := _matrix(point.model)) is None:
        return None
    if point.nash is False or point.dimension:
        return False
    noise = 0.0
    if uncertainty := point.model.rounding.uncertainty:
        noise = _ROOM * uncertainty * max(abs(_float(entry)) for entry in matrix.flat)
    try:
        return _Test(noise).is_stable(matrix, _exact_state(point, matrix))
    except _Undecided:
        return None


@lru_cache(8)
def _matrix(model: Model) -> Exacts | None:
    """In flint rationals if it can be, and else in sympy's numbers."""
    game = model.evaluated
    if not model.is_plain or len(game.sizes) > 1:
        return None
    if game.learners[0].memory_loss != 0 or not (game := tabulated(game)).is_pairwise:
        return None
    matrix = np.full((game.size, game.size), sp.S.Zero)
    for term in game.terms:
        matrix = matrix + term.table.reshape(game.size, -1)
    if all(entry.is_Rational for entry in matrix.flat):
        return np.frompyfunc(lambda entry: fmpq(entry.p, entry.q), 1, 1)(matrix)
    return None if any(entry.free_symbols for entry in matrix.flat) else matrix


def _exact_state(point: FixedPoint, matrix: Exacts) -> Exacts:
    one = 0 * matrix[0, 0] + 1
    if point.exact_state is not None:
        return np.array([one * entry.numerator / entry.denominator for entry in point.exact_state.flat])
    # Under a rule that rests where the actions in use pay alike, that condition gives the point.
    form, used = logit_form(point.model.evaluated), np.flatnonzero(np.isfinite(point.log_state.flat))
    if not (form and form.has_same_rewards and form.alpha[0] == 0 and form.beta[0] != 0):
        raise _Undecided
    if (solved := _Test(0).equalising(matrix[np.ix_(used, used)])) is None:
        raise _Undecided
    state = 0 * matrix[0]
    state[used] = solved
    return state


class _Test:
    """A number within `noise` of 0 has no sign, unless the noise is 0."""

    def __init__(self, noise: float) -> None:
        self.noise = noise

    def is_stable(self, matrix: Exacts, state: Exacts) -> bool:
        first, *used = [action for action, share in enumerate(state) if share != 0]
        rewards = matrix @ state
        if any(_Test(0).sign(rewards[action] - rewards[first]) for action in used):
            return False
        leads = {action: self.sign(rewards[action] - rewards[first]) for action in np.flatnonzero(state == 0).tolist()}
        if 1 in leads.values():
            return False
        replies = [*used, *(action for action, lead in leads.items() if lead == 0)]
        rows = matrix[first] - matrix[replies]
        form = rows[:, replies] - rows[:, [first]]
        form = form + form.T
        for _ in used:  # a free step is set to its worst case, which leaves the Schur complement
            if self.sign(form[0, 0]) <= 0:
                return False
            form = form[1:, 1:] - form[1:, :1] * form[:1, 1:] / form[0, 0]
        return self._is_copositive(form)

    def _is_copositive(self, form: Exacts) -> bool:
        """Whether v . form v > 0 on the simplex. Its least value is taken at the one critical point of some face."""
        if any(self.sign(entry) <= 0 for entry in form.diagonal()):
            return False
        coupled = [action for action, row in enumerate(form) if any(self.sign(entry) < 0 for entry in row)]
        if len(coupled) > _MAX_TIES:
            raise _Undecided
        for count in range(2, len(coupled) + 1):
            for face in combinations(coupled, count):
                part = form[np.ix_(face, face)]
                step = self.equalising(part)
                if step is not None and all(self.sign(v) > 0 for v in step) and self.sign(part[0] @ step) <= 0:
                    return False
        return True

    def equalising(self, matrix: Exacts) -> Exacts | None:
        """The vector of sum 1 for which all rows give the same, if there is just one."""
        rows = np.hstack([matrix - matrix[0], 0 * matrix[:, :1]])
        rows[0] += 1
        for column in range(len(rows)):
            pivot = next((row for row in range(column, len(rows)) if self.sign(rows[row, column])), None)
            if pivot is None:
                return None
            rows[[column, pivot]] = rows[[pivot, column]]
            scaled = rows[column] / rows[column, column]
            rows = _tidied(rows - rows[:, [column]] * scaled)
            rows[column] = scaled
        return rows[:, -1]

    def sign(self, value: Any) -> int:
        found = sign(_tidied(value)) if isinstance(value, sp.Expr) else (value > 0) - (value < 0)
        if found is None or (self.noise and abs(_float(value)) <= self.noise):
            raise _Undecided
        return found


def _float(value: Any) -> float:
    return to_float(value) if isinstance(value, sp.Expr) else float(value)


_tidied = np.frompyfunc(lambda value: sp.cancel(value) if isinstance(value, sp.Expr) else value, 1, 1)
