"""Evolutionary stability, in exact arithmetic.

A state x is evolutionarily stable if it is a Nash equilibrium, and v . A v < 0 for every step v from x to another best
reply. Such a step is free among the actions in use, and can only raise the others. It is a property of the game alone,
whatever the rule and its rates.
"""

from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np
import sympy as sp
from flint import fmpq

from mads.analysis.equilibria.structure.logit_form import logit_form
from mads.analysis.equilibria.structure.tabulation import tabulated
from mads.common.runtime.budget import bounded
from mads.models.expressions.constants import sign, to_float
from mads.models.game.game import Exacts, Floats
from mads.models.spec.model import Model

_MAX_TIES = 14  # unused best replies that affect each other; each subset of them is tried
_NOISE_MARGIN = 10  # times the noise of computed floats, which elimination magnifies


class _Undecided(Exception):
    pass


def has_ess(model: Model) -> bool:
    """Whether the question applies: to one population with a matrix, without memory loss."""
    return _matrix(model) is not None


def is_ess(model: Model, logs: Floats, fractions: Exacts | None) -> bool | None:
    """For a fixed point with these logarithms, and with these `fractions` if it is exact.

    None where the question does not apply, or where the last digits of computed floats would decide it.
    """
    matrix = _matrix(model)
    if matrix is None:
        return None
    noise = 0.0
    if model.rounding.uncertainty:
        noise = _NOISE_MARGIN * model.rounding.uncertainty * max(abs(_to_float(entry)) for entry in matrix.flat)
    try:
        if fractions is None:
            state = _state_of_equal_rewards(model, matrix, np.flatnonzero(np.isfinite(logs)))
        else:
            one = 0 * matrix[0, 0] + 1  # in the matrix's kind of number
            state = np.array([one * entry.numerator / entry.denominator for entry in fractions])
        return state is not None and _is_stable(matrix, state, noise)
    except _Undecided:
        return None


@lru_cache(8)
def _matrix(model: Model) -> Exacts | None:
    """In flint rationals if it can be, and else in sympy's numbers."""
    game = model.evaluated
    if not model.is_plain or len(game.sizes) > 1 or game.learners[0].memory_loss != 0:
        return None
    game = tabulated(game)
    if not game.is_pairwise:
        return None
    matrix = np.full((game.size, game.size), sp.S.Zero)
    for term in game.terms:
        matrix = matrix + term.table.reshape(game.size, -1)
    if all(entry.is_Rational for entry in matrix.flat):
        return np.frompyfunc(lambda entry: fmpq(entry.p, entry.q), 1, 1)(matrix)
    return None if any(entry.free_symbols for entry in matrix.flat) else matrix


def _state_of_equal_rewards(model: Model, matrix: Exacts, used: np.ndarray) -> Exacts | None:
    """The exact point, under a rule that rests where the actions in use pay alike.

    None if those states form a continuum, in which none is evolutionarily stable.
    """
    form = logit_form(model.evaluated)
    if not (form and form.has_same_rewards and form.alpha[0] == 0 and form.beta[0] != 0):
        raise _Undecided
    shares = _equalising(matrix[np.ix_(used, used)], 0)
    if shares is None:
        return None
    state = 0 * matrix[0]
    state[used] = shares
    return state


def _is_stable(matrix: Exacts, state: Exacts, noise: float) -> bool:
    first, *used = [action for action, share in enumerate(state) if share != 0]
    rewards = matrix @ state
    if any(_sign(rewards[action] - rewards[first], 0) for action in used):
        return False
    leads = {action: _sign(rewards[action] - rewards[first], noise) for action in np.flatnonzero(state == 0).tolist()}
    if 1 in leads.values():
        return False
    # -v . A v as a quadratic form in the shares that the other best replies take from the first action.
    replies = [*used, *(action for action, lead in leads.items() if lead == 0)]
    rows = matrix[first] - matrix[replies]
    form = rows[:, replies] - rows[:, [first]]
    form = form + form.T
    for _ in used:  # a free step is set to its worst case, which leaves the Schur complement
        if _sign(form[0, 0], noise) <= 0:
            return False
        form = form[1:, 1:] - form[1:, :1] * form[:1, 1:] / form[0, 0]
    return _is_strictly_copositive(form, noise)


def _is_strictly_copositive(form: Exacts, noise: float) -> bool:
    """Whether v . form v > 0 on the simplex. Its least value is taken at the one critical point of some face."""
    if any(_sign(entry, noise) <= 0 for entry in form.diagonal()):
        return False
    coupled = [action for action, row in enumerate(form) if any(_sign(entry, noise) < 0 for entry in row)]
    if len(coupled) > _MAX_TIES:
        raise _Undecided
    for count in range(2, len(coupled) + 1):
        for face in combinations(coupled, count):
            part = form[np.ix_(face, face)]
            step = _equalising(part, noise)
            is_inside = step is not None and all(_sign(share, noise) > 0 for share in step)
            if is_inside and _sign(part[0] @ step, noise) <= 0:
                return False
    return True


def _equalising(matrix: Exacts, noise: float) -> Exacts | None:
    """The vector of sum 1 for which all rows give the same, if there is just one. By Gauss-Jordan elimination."""
    rows = np.hstack([matrix - matrix[0], 0 * matrix[:, :1]])
    rows[0] += 1
    for column in range(len(rows)):
        pivot = next((row for row in range(column, len(rows)) if _sign(rows[row, column], noise)), None)
        if pivot is None:
            return None
        rows[[column, pivot]] = rows[[pivot, column]]
        scaled = rows[column] / rows[column, column]
        rows = _cancelled(rows - rows[:, [column]] * scaled)
        rows[column] = scaled
    return rows[:, -1]


def _sign(value: Any, noise: float) -> int:
    """A number within the noise of 0 has no sign, unless the noise is 0."""
    found = sign(_cancelled(value)) if isinstance(value, sp.Expr) else (value > 0) - (value < 0)
    if found is None or (noise and abs(_to_float(value)) <= noise):
        raise _Undecided
    return found


def _to_float(value: Any) -> float:
    return to_float(value) if isinstance(value, sp.Expr) else float(value)


def _cancel(value: Any) -> Any:
    if not isinstance(value, sp.Expr):
        return value
    cancelled = bounded(sp.cancel, value)
    if cancelled is None:
        raise _Undecided
    return cancelled


_cancelled = np.frompyfunc(_cancel, 1, 1)
