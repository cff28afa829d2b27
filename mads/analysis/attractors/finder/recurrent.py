"""Cycles, tori and chaotic attractors. Each is kept as points along one orbit, to which other orbits are compared."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from mads.analysis.attractors.behaviour.history import History
from mads.analysis.attractors.behaviour.naming import Behaviour
from mads.analysis.attractors.finder.targets import Target
from mads.analysis.states.motion import EXTINCT, paces
from mads.models.game.game import Floats
from mads.numeric.chart import ABSENT
from mads.numeric.integrate.orbits import orbit
from mads.numeric.system import System

Advance = Callable[[Floats, float], Floats]  # states [orbit, N] after some time

_CLOSE = 1e-3  # of an attractor's extent
_CYCLE_SAMPLES, _MOST_SAMPLES, _MOST_VALUES = 4000, 10_000, 500_000
_LOOKS, _ROUNDS = 5, 4  # states of an orbit that are compared at a time, and how often that is tried
_GLANCE = 100  # units of time
_TWIN, _PARTED, _FOLDS = 1e-8, 1e-4, 25  # two orbits' distance before and after this many e-folds
_SHRUNK = -20.0  # the logarithm of the factor by which volumes must have shrunk
_PUSH = 0.03  # of the extent


def sampled(history: History, verdict: Behaviour) -> Target:
    """The orbit goes on from the end of its history."""
    system = history.system
    if verdict.period:
        times = np.arange(verdict.period) if system.discrete else np.linspace(0, verdict.period, _CYCLE_SAMPLES)
    else:  # even spacing could resonate with a torus
        count = min(_MOST_SAMPLES, _MOST_VALUES // system.size)
        span = max(history.duration, count / min(1, paces(system).max()) if system.discrete else 0)
        times = np.sort(np.random.default_rng(0).uniform(0, span, count))
        times = np.unique(times.round()) if system.discrete else times
    start = history.states[-1] if verdict.state is None else verdict.state
    logs = system.log_state(orbit(system, start, times, history.tolerance))
    dying = system.can_die[system.owner[: system.actions]] & (logs.max(axis=0) < -EXTINCT)
    logs = np.where(dying, -np.inf, logs)
    points = _view(system, logs, logs)
    reach = _CLOSE * np.ptp(points, axis=0).max()
    if verdict.period:
        reach += 0 if system.discrete else np.linalg.norm(np.diff(points, axis=0), axis=1).max() / 2
        return Target("cycle", logs, verdict.period, reach=reach)
    # How near does this same orbit come, later on, to where it has been?
    reach += np.quantile(_distances(points[: len(points) // 2], points[len(points) // 2 :]), 0.95)
    if verdict.chaotic:
        return Target("chaotic", logs, None, float(history.exponents[0]), verdict.seen_until, reach)
    return Target("torus", logs, reach=reach)


def attracts(history: History, target: Target, advance: Advance) -> bool:
    """Whether volumes shrink, and orbits that are pushed off come back. In a family of tori they do not."""
    system = history.system
    if not system.discrete:
        rate = history.exponents.sum() if history.is_full else history.known_sum
        if rate is not None and rate * history.duration > _SHRUNK:
            return False
    extent = np.ptp(_view(system, target.logs, target.logs), axis=0).max()
    pushes = np.random.default_rng(0).normal(size=(_LOOKS, system.actions))
    logs = system.log_state(history.states[-1]) + _PUSH * extent * pushes
    ends = advance(system.coordinates(system.softmax(-np.nan_to_num(logs, neginf=-ABSENT))), history.duration)
    return bool(np.median(is_near(system, target, system.log_state(ends))))


def is_near(system: System, target: Target, logs: Floats) -> NDArray[np.bool_]:
    points, others = (_view(system, target.logs, own) for own in (target.logs, logs))
    return _distances(points, others, target.reach) < target.reach


def stays_on(system: System, target: Target, states: Floats, advance: Advance) -> NDArray[np.bool_]:
    """Whether each orbit keeps near the target for a while. On a chaotic one it must itself part from a twin."""
    span = _FOLDS / target.exponent if target.exponent else _GLANCE / paces(system).max()
    staying, rows = np.zeros(len(states), bool), np.arange(len(states))
    nudge = _TWIN * np.random.default_rng(0).normal(size=system.size)
    for _ in range(_ROUNDS):
        twins, near, apart = states + nudge, np.zeros(len(rows)), np.full(len(rows), not target.exponent)
        for _ in range(_LOOKS):
            logs = system.log_state(states := advance(states, span / _LOOKS))
            near += is_near(system, target, logs)
            if target.exponent:
                others = system.log_state(twins := advance(twins, span / _LOOKS))
                gaps = _view(system, target.logs, others) - _view(system, target.logs, logs)
                apart |= np.abs(gaps).max(axis=1) > _PARTED
        staying[rows] = (near > _LOOKS / 2) & apart
        again = ~staying[rows] & (near > 0)
        if not len(rows := rows[again]):
            break
        states = states[again]
    return staying


def _view(system: System, attractor: Floats, logs: Floats) -> Floats:
    """Logarithms keep apart orbits that pass near the same corner. Extinct actions are all alike."""
    is_extinct = (attractor.max(axis=0) < -EXTINCT) & ~system.unbounded[system.owner[: system.actions]]
    floor = np.where(is_extinct, -EXTINCT, np.finfo(np.float32).min)
    return np.where(system.plain[system.owner[: system.actions]], np.exp(logs), np.maximum(logs, floor))


def _distances(points: Floats, others: Floats, most: float = np.inf) -> Floats:
    from scipy.spatial import KDTree

    return KDTree(points).query(others, distance_upper_bound=most)[0]
