"""Cycles, tori and chaotic attractors. Each is kept as points along one orbit, to which other orbits are compared."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from mads.analysis.attractors.behaviour.history import History
from mads.analysis.attractors.finder.heteroclinic import logs_without
from mads.analysis.attractors.finder.targets import Target
from mads.analysis.states.motion import finite
from mads.models.game.game import Floats
from mads.numeric.integrate.orbits import orbit
from mads.numeric.system import System
from mads.numeric.timescale import EXTINCT

Advance = Callable[[Floats, float], Floats]  # states [orbit, N] after some time

_ON_IT, _PUSH = 1e-3, 0.03  # of an attractor's extent: how near counts as on it, and how far a test orbit starts
_CYCLE_SAMPLES, _MOST_SAMPLES, _MOST_VALUES = 4000, 10_000, 500_000
_LOOKS, _ROUNDS = 5, 4  # states of an orbit that are compared at a time, and how often that is tried
_GLANCE = 50  # time scales, over which an orbit is compared with a torus
_TWIN, _PARTED, _E_FOLDS = 1e-8, 1e-4, 25  # two chaotic orbits' distance before and after this many e-folds
_SHRUNK = -20.0  # the logarithm of the factor by which volumes must have shrunk


class Cloud:
    """A target's points in `System.places`, whose logarithms keep apart orbits that pass near the same corner."""

    def __init__(self, system: System, logs: Floats) -> None:
        states = finite(system.coordinates(logs))
        self.system = system
        # Entries that are extinct all over the attractor are alike, however deep.
        self._bounds = np.where(system.depths(states).min(axis=0) > EXTINCT, EXTINCT, np.inf)
        self.points = self.places(states)
        self.extent = float(np.ptp(self.points, axis=0).max())

    def places(self, u: Floats) -> Floats:
        return self.system.places(u).clip(-self._bounds, self._bounds)[..., : self.system.game.size]

    def is_within(self, reach: float, u: Floats) -> NDArray[np.bool_]:
        return _gaps(self.points, self.places(u), reach) < reach


def cycle_through(system: System, start: Floats, period: float, tolerance: float) -> Target:
    """Even samples over one period, without the last, which repeats the first."""
    times = system.time.distinct(np.linspace(0, period, _CYCLE_SAMPLES + 1))[:-1]
    logs = _logs_along(system, start, times, tolerance)
    cloud, between_samples = Cloud(system, logs), 0.0
    if system.time.directions_along_orbit:
        between_samples = np.linalg.norm(np.diff(cloud.points, axis=0), axis=1).max() / 2
    return Target("cycle", logs, period, reach=_ON_IT * cloud.extent + between_samples)


def aperiodic(history: History, is_chaotic: bool) -> Target:
    """A torus or a chaotic attractor, sampled on from the end of a history. Even times could resonate with a torus."""
    system = history.system
    count = min(_MOST_SAMPLES, _MOST_VALUES // system.size)
    span = max(history.duration, system.time.step * count * history.scales.fast)  # a map needs that many steps
    times = system.time.distinct(np.random.default_rng(0).uniform(0, span, count))
    logs = _logs_along(system, history.states[-1], times, history.tolerance)
    cloud = Cloud(system, logs)
    # How near does this same orbit come, later on, to where it has been?
    earlier, later = np.array_split(cloud.points, 2)
    reach = _ON_IT * cloud.extent + np.quantile(_gaps(earlier, later), 0.95)
    if is_chaotic:
        return Target("chaotic", logs, None, float(history.exponents[0]), float(history.times[-1]), reach)
    return Target("torus", logs, reach=reach)


def attracts(history: History, target: Target, advance: Advance) -> bool:
    """Whether volumes shrink, and orbits that are pushed off come back. In a family of tori they do not."""
    system, end = history.system, history.states[-1]
    volume_growth = history.exponents.sum() if history.is_full else history.known_sum
    # A map can fold its space, and so have an attractor on which volumes grow.
    if not system.time.step and volume_growth is not None and volume_growth * history.duration > _SHRUNK:
        return False
    cloud = Cloud(system, target.logs)
    ends = advance(_pushed(system, end, _PUSH * cloud.extent), history.duration)
    return bool(np.median(cloud.is_within(target.reach, ends)))


def is_near(system: System, target: Target, u: Floats) -> NDArray[np.bool_]:
    return Cloud(system, target.logs).is_within(target.reach, u)


def stays_on(system: System, target: Target, states: Floats, time_scale: float, advance: Advance) -> NDArray[np.bool_]:
    """Whether each orbit keeps near the target for a while. On a chaotic one it must itself part from a twin."""
    span = _E_FOLDS / target.exponent if target.exponent else _GLANCE * time_scale
    cloud, staying, rows = Cloud(system, target.logs), np.zeros(len(states), bool), np.arange(len(states))
    nudge = _TWIN * np.random.default_rng(0).normal(size=system.size)
    for _ in range(_ROUNDS):
        twins, times_near = states + nudge, np.zeros(len(rows))
        has_parted = np.full(len(rows), not target.exponent)
        for _ in range(_LOOKS):
            states = advance(states, span / _LOOKS)
            times_near += cloud.is_within(target.reach, states)
            if target.exponent:
                twins = advance(twins, span / _LOOKS)
                has_parted |= np.abs(cloud.places(twins) - cloud.places(states)).max(axis=1) > _PARTED
        staying[rows] = (times_near > _LOOKS / 2) & has_parted
        again = ~staying[rows] & (times_near > 0)
        rows, states = rows[again], states[again]
        if not len(rows):
            break
    return staying


def _logs_along(system: System, start: Floats, times: Floats, tolerance: float) -> Floats:
    states = orbit(system, start, times, tolerance)
    return logs_without(system, states, system.mortal & (system.depths(states).min(axis=0) > EXTINCT))


def _pushed(system: System, u: Floats, size: float) -> Floats:
    """States at about this distance from u, in random directions. No probability is pushed below 0."""
    frame = system.tangent_frame(u)
    pushes = size * np.random.default_rng(0).normal(size=(_LOOKS, frame.dimension)) @ frame.basis
    return system.onto_simplex(system.normalised(u + pushes))


def _gaps(points: Floats, others: Floats, most: float = np.inf) -> Floats:
    """From each of the `others` to the nearest of the `points`. Beyond `most` it is infinite."""
    from scipy.spatial import KDTree  # slow to load, and orbits that come to rest do without

    return KDTree(points).query(others, distance_upper_bound=most)[0]
