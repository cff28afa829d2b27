"""An orbit together with tangent vectors, which are made orthonormal again whenever their growth calls for it.

A stepper's state is u, the vectors [vector, entry] in differences to each block's last entry, and the logarithm of each
vector's stretch so far. It records u and those logarithms.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mads.models.game.game import Floats
from mads.numeric.integrate.chunks import Stepper
from mads.numeric.integrate.orbits import follow, orbit, runs_between_stops
from mads.numeric.integrate.tangents.stiff import StiffTangents
from mads.numeric.integrate.taylor import integrator as taylor
from mads.numeric.system import System


class Stretching(NamedTuple):
    states: Floats  # u: [time, N]
    growth: Floats  # the logarithm of each vector's stretch since time 0: [time, vector]


def stretching(
    system: System,
    start: Floats,
    count: int,
    times: Floats,
    tolerance: float,
    seed: int,
    advanced: Callable[[float], None] = lambda _: None,
) -> Stretching:
    """Carry `count` random orthonormal vectors from the interior state `start` at time 0 to the ascending `times`."""

    def general() -> Stepper:
        from mads.numeric.integrate.tangents.variational import GeneralTangents  # it loads scipy.integrate

        return GeneralTangents(system, count, tolerance)

    u, times, out = system.centred(start), np.array(times, dtype=float), np.zeros((len(times), system.size + count))
    first = int(np.searchsorted(times, 0, side="right"))
    out[:first, : system.size] = u
    if first < len(times) and not count:
        return Stretching(orbit(system, start, times, tolerance, advanced), out[:, :0])
    if first < len(times):
        state = np.concatenate([u, random_vectors(system, count, seed).ravel(), np.zeros(count)])
        series = taylor.TaylorTangents(system, count, tolerance) if taylor.applies(system, count) else None
        for run in runs_between_stops(system, state, times[first:], out[first:], advanced):
            follow(run, series, general, StiffTangents(system, count, tolerance))
    return Stretching(out[:, : system.size], out[:, system.size :])


def directions(system: System) -> int:
    """The length of the full spectrum. The clock of a model that depends on time has no exponent."""
    return system.directions.dimension


def random_vectors(system: System, count: int, seed: int) -> Floats:
    """Orthonormal: [vector, N]."""
    frame, vectors = system.directions, np.zeros((count, system.size))
    drawn = np.random.default_rng(seed).normal(size=(count, frame.dimension))
    vectors[:, frame.entries] = np.linalg.qr(drawn.T)[0].T
    return vectors
