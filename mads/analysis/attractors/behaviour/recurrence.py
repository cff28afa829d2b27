"""Whether an orbit closes, and whether a closed one attracts."""

from typing import NamedTuple

import numpy as np

from mads.analysis.states.motion import Survivors
from mads.models.game.game import Floats
from mads.numeric.integrate.crossings import crossings
from mads.numeric.integrate.orbits import orbit

_ANGLE_PER_SAMPLE = 0.3
_SAMPLES, _MOST_VALUES = 8000, 1_000_000
_CLOSED = 1e-6  # of the orbit's extent
_FIRST_RETURNS = 20
_NUDGE, _TIGHT = 1e-5, 1e-13


class Recurrence(NamedTuple):
    period: float | None
    returns: int  # how many were examined
    closes_in: bool  # later returns come nearer than the first ones, as on a torus and unlike on a slow spiral


def recurrence(view: Survivors, start: Floats, turning_rate: float, longest: float, tolerance: float) -> Recurrence:
    """Follow the orbit from `start`, for the time `longest` at most, and see whether its returns repeat.

    A flow's returns are those to the plane through the start that is square to the orbit. A map returns at each step.
    """
    system = view.system
    interval = 1.0 if system.discrete else _ANGLE_PER_SAMPLE / max(turning_rate, 1 / longest)
    samples = min(longest / interval, max(_SAMPLES, longest / interval / 8), _MOST_VALUES / len(start))
    times = np.linspace(0, interval * int(samples), int(samples) + 1)
    states = orbit(system, start, times, tolerance)
    extent = np.ptp(view(states), axis=0).max(initial=0)
    if not system.discrete:
        origin, normal = view(start), view(system.field(start))
        times, states = crossings(system, times[1:], states[1:], lambda u: (view(u) - origin) @ normal, tolerance)
    points = view(states)
    lag = _repeat(points, _CLOSED * extent)
    period = None if lag is None else float(times[-1] - times[-1 - lag])
    return Recurrence(period, len(times), _closes_in(points))


def largest_multiplier(view: Survivors, start: Floats, period: float) -> float:
    """The modulus of a closed orbit's leading Floquet multiplier, without the one that belongs to a shift along it."""
    system, times = view.system, np.array([period])
    ends = [[orbit(system, start + side * u, times, _TIGHT)[0] for u in _NUDGE * view.basis] for side in (1, -1)]
    monodromy = view(np.subtract(ends[0], ends[1])).T / (2 * _NUDGE)
    if not system.discrete:  # in a family of closed orbits, that multiplier would blur the next one
        across = np.linalg.svd(view(system.field(start))[None])[2][1:]
        monodromy = across @ monodromy @ across.T
    return float(np.abs(np.linalg.eigvals(monodromy)).max(initial=0))


def _repeat(points: Floats, nearness: float) -> int | None:
    """The least lag at which all points repeat. One near return proves nothing: chaotic orbits have those too."""
    lags = np.flatnonzero(np.abs(points[1 : (len(points) + 1) // 2] - points[:1]).max(axis=1, initial=0) < nearness) + 1
    return next((int(lag) for lag in lags if np.abs(points[lag:] - points[:-lag]).max() < nearness), None)


def _closes_in(points: Floats) -> bool:
    misses = np.linalg.norm(points[1:] - points[:1], axis=1)
    return len(misses) > _FIRST_RETURNS and bool(misses.min() < 0.7 * misses[:_FIRST_RETURNS].min())
