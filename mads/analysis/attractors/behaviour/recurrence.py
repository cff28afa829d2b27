"""Whether an orbit closes, by its Poincare returns, and whether a closed one attracts, by its Floquet multipliers.

A `frame` gives the coordinates that are compared. It leaves out what drifts for ever: the clock, and dying actions.
"""

from typing import NamedTuple

import numpy as np

from mads.models.game.game import Floats
from mads.numeric.frame import Frame
from mads.numeric.integrate.crossings import crossings
from mads.numeric.integrate.orbits import orbit
from mads.numeric.system import System

_ANGLE_PER_SAMPLE = 0.3  # radians, so that no return falls between two samples
_SAMPLES, _MOST_VALUES = 8000, 1_000_000
_SHARE_OF_RUN = 1 / 8  # a long run earns a longer search for returns than `_SAMPLES`
_CLOSED = 1e-6  # of the orbit's extent in each coordinate
_FIRST_RETURNS, _NEARER = 20, 0.7
_DIFFERENCE_STEP, _DIFFERENCE_TOLERANCE = 1e-5, 1e-13  # a derivative by differences then has about eight digits


class Recurrence(NamedTuple):
    period: float | None
    returns: int  # how many were examined
    closes_in: bool  # later returns come nearer than the first ones, as on a torus and unlike on a slow spiral


def turning_rates(system: System, frame: Frame, states: Floats) -> Floats:
    """How fast the velocity changes at each state, relative to itself: on a circle, the angular frequency."""
    slopes = system.field(states)
    speeds = np.linalg.norm(frame(slopes), axis=-1, keepdims=True)
    nudges = np.divide(_DIFFERENCE_STEP * slopes, speeds, out=np.zeros_like(slopes), where=speeds > 1e-300)
    return np.linalg.norm(frame(system.field(states + nudges) - slopes), axis=-1) / _DIFFERENCE_STEP


def recurrence(
    system: System, frame: Frame, start: Floats, turning_rate: float, longest: float, tolerance: float
) -> Recurrence:
    """Follow the orbit from `start`, for the time `longest` at most, and see whether its returns repeat.

    A flow's returns are those to the plane through the start that is square to the orbit. A map returns at each step.
    """
    interval = system.time.one_step(_ANGLE_PER_SAMPLE / max(turning_rate, 1 / longest))
    in_the_run = longest / interval
    samples = int(min(in_the_run, max(_SAMPLES, _SHARE_OF_RUN * in_the_run), _MOST_VALUES / len(start)))
    times = np.linspace(0, interval * samples, samples + 1)
    states = orbit(system, start, times, tolerance)
    # The logarithm of a very rare action can swing a million times as far as the others, and must not hide them.
    extents = np.ptp(frame(states), axis=0)
    extents = np.maximum(extents, min(1.0, extents.max(initial=0)) or np.inf)
    if system.time.directions_along_orbit:
        origin, normal = frame(start), frame(system.field(start))
        times, states = crossings(system, times[1:], states[1:], lambda u: (frame(u) - origin) @ normal, tolerance)
    returns = frame(states) / extents
    lag = _repeating_lag(returns, _CLOSED)
    period = None if lag is None else float(times[-1] - times[-1 - lag])
    return Recurrence(period, len(times), _closes_in(returns))


def largest_multiplier(system: System, frame: Frame, start: Floats, period: float) -> float:
    """The modulus of a closed orbit's leading Floquet multiplier, without the one that belongs to a shift along it."""

    def ends_after(nudges: Floats) -> Floats:
        return np.vstack([orbit(system, start + nudge, np.array([period]), _DIFFERENCE_TOLERANCE) for nudge in nudges])

    nudges = _DIFFERENCE_STEP * frame.basis
    monodromy = frame(ends_after(nudges) - ends_after(-nudges)).T / (2 * _DIFFERENCE_STEP)
    if system.time.directions_along_orbit:  # in a family of closed orbits, that multiplier would blur the next one
        across = np.linalg.svd(frame(system.field(start))[None])[2][1:]
        monodromy = across @ monodromy @ across.T
    return float(np.abs(np.linalg.eigvals(monodromy)).max(initial=0))


def _repeating_lag(returns: Floats, nearness: float) -> int | None:
    """The least lag at which all returns repeat. One near return proves nothing: chaotic orbits have those too."""
    misses = np.abs(returns[1 : (len(returns) + 1) // 2] - returns[:1]).max(axis=1, initial=0)
    for lag in (1 + np.flatnonzero(misses < nearness)).tolist():
        if np.abs(returns[lag:] - returns[:-lag]).max() < nearness:
            return lag
    return None


def _closes_in(returns: Floats) -> bool:
    misses = np.linalg.norm(returns[1:] - returns[:1], axis=1)
    return len(misses) > _FIRST_RETURNS and bool(misses.min() < _NEARER * misses[:_FIRST_RETURNS].min())
