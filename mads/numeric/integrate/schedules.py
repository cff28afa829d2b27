"""The times at which a flow that depends on time must stop and look.

An adaptive method lengthens its steps while nothing happens, and so would step over a pulse.
"""

from collections.abc import Callable, Iterator

import numpy as np
import sympy as sp

from mads.compile.binding import Binding
from mads.models.expressions.constants import substituted
from mads.models.game.game import Floats
from mads.numeric.system import System

_LOOKS, _MOST_STOPS = 2**18, 20_000
_MAY_BE_FLAT = (sp.Abs, sp.Min, sp.Max, sp.exp, sp.tanh, sp.Pow)
_STILL = 1e-12  # of a course's size, from one look to the next
_HALVINGS = 40  # of the time between two looks, which leaves a root to rounding


def stops(system: System, u: Floats, end: float) -> Floats:
    """Ascending times up to `end`, the last of them, between which each course of time only rises, falls or rests.

    A pulse that is narrower than the looks at its course is found by its centre, where a sum inside it changes sign.
    """
    game = system.game
    if system.discrete or not game.has_clock:
        return np.array([end])
    time, now = game.variables[-1].symbol, u[game.size - 1]
    formulas = (substituted(formula, game.constants) for formula in game.state_expressions if formula.has(time))
    courses = {course for formula in formulas for course in _courses(formula, time) if course.has(*_MAY_BE_FLAT)}
    sums = {part for course in courses for part in course.atoms(sp.Add) if part.has(time)}
    looks, found = np.linspace(0, end, _LOOKS), [np.empty(0)]
    found += [_turns(_function(course, time, now), looks) for course in courses]
    found += [_roots(_function(part, time, now), looks) for part in sums]
    times = np.unique(np.concatenate(found))
    # Two stops that differ by rounding would ask for a step that no method can take.
    times = times[np.diff(times, append=end) > _STILL * end]
    times = times[times > _STILL * end]
    return np.append(times[:: 1 + len(times) // _MOST_STOPS], end)


def _function(course: sp.Expr, time: sp.Symbol, now: float) -> Callable[[Floats], Floats]:
    binding = Binding([[course]], [time])
    return lambda elapsed: binding.parameters((now + elapsed)[:, None])[:, 0]


def _turns(course: Callable[[Floats], Floats], looks: Floats) -> Floats:
    values = course(looks)
    with np.errstate(invalid="ignore"):
        changes = np.nan_to_num(np.diff(values), posinf=0, neginf=0)
        signs = np.sign(changes) * (np.abs(changes) > _STILL * np.abs(values[np.isfinite(values)]).max(initial=0))
    return looks[1:-1][signs[1:] != signs[:-1]]


def _roots(course: Callable[[Floats], Floats], looks: Floats) -> Floats:
    """By bisection, all at once."""
    is_positive = course(looks) > 0
    before = np.flatnonzero(is_positive[1:] != is_positive[:-1])[:_MOST_STOPS]
    low, high = looks[before], looks[before + 1]
    for _ in range(_HALVINGS if len(before) else 0):
        middle = (low + high) / 2
        is_before = (course(middle) > 0) == is_positive[before]
        low, high = np.where(is_before, middle, low), np.where(is_before, high, middle)
    return high


def _courses(expression: sp.Expr, time: sp.Symbol) -> Iterator[sp.Expr]:
    """The largest parts that depend on the time alone, taken term by term."""
    if expression.free_symbols == {time} and not expression.is_Add:
        yield expression
    elif expression.has(time):
        for part in expression.args:
            yield from _courses(part, time)
