"""The times at which a flow that depends on time must stop and look.

An adaptive method lengthens its steps while nothing happens, and so would step over a pulse.
"""

from collections.abc import Iterator

import numpy as np
import sympy as sp

from mads.compile.binding import Binding
from mads.models.expressions.constants import substituted
from mads.models.game.game import Floats
from mads.numeric.system import System

_LOOKS, _MOST_STOPS = 2**18, 20_000
_MAY_BE_FLAT = (sp.Abs, sp.Min, sp.Max, sp.exp, sp.tanh, sp.Pow)
_STILL = 1e-12  # of a course's size, from one look to the next


def stops(system: System, u: Floats, end: float) -> Floats:
    """Ascending times up to `end`, the last of them, between which each course of time only rises, falls or rests."""
    game = system.game
    if system.discrete or not game.has_clock:
        return np.array([end])
    time = game.variables[-1].symbol
    formulas = (substituted(formula, game.constants) for formula in game.state_expressions if formula.has(time))
    courses = {course for formula in formulas for course in _courses(formula, time) if course.has(*_MAY_BE_FLAT)}
    looks, turns = np.linspace(0, end, _LOOKS), np.zeros(_LOOKS - 2, bool)
    for course in courses:
        values = Binding([[course]], [time]).reals((u[game.size - 1] + looks)[:, None])[:, 0]
        with np.errstate(invalid="ignore"):
            changes = np.nan_to_num(np.diff(values), posinf=0, neginf=0)
            signs = np.sign(changes) * (np.abs(changes) > _STILL * np.abs(values[np.isfinite(values)]).max(initial=0))
        turns |= signs[1:] != signs[:-1]
    found = looks[1:-1][turns]
    return np.append(found[:: 1 + len(found) // _MOST_STOPS], end)


def _courses(expression: sp.Expr, time: sp.Symbol) -> Iterator[sp.Expr]:
    """The largest parts that depend on the time alone, taken term by term."""
    if expression.free_symbols == {time} and not expression.is_Add:
        yield expression
    elif expression.has(time):
        for part in expression.args:
            yield from _courses(part, time)
