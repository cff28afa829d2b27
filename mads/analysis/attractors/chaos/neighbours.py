"""The error of a chaotic orbit's largest exponent, from orbits that start beside it.

An orbit can stick near a torus for most of a run. Its own blocks then agree with each other, on a value far from the
one that it would have in the long run. Its neighbours part from it within twenty e-folds, and stick at other times.
"""

import numpy as np

from mads.analysis.attractors.behaviour.history import History
from mads.analysis.attractors.effort import cost
from mads.models.game.game import Floats
from mads.numeric.integrate.batches import leading_growth
from mads.numeric.integrate.tangents.orbits import random_vectors, stretching
from mads.numeric.integrate.taylor import integrator as taylor

_NEIGHBOURS = 8  # they fill the lanes of one Taylor step
_NEIGHBOURS_ONE_BY_ONE, _SECONDS_ONE_BY_ONE = 4, 2.0  # without lanes: at most so many, at that nominal cost
_APART = 1e-9  # at the start
_TO_PART = -np.log(_APART)  # e-folds


def scatter_of_largest(history: History, seed: int) -> float:
    """The root mean square distance of the neighbours' largest exponents from the orbit's. It is 0 if none parts."""
    system, start = history.system, history.states[0]
    has_moved = (history.states[-1] != start).any()
    if not history.growth.size or history.growth[:, 0].max() < _TO_PART or not has_moved:
        return 0.0
    frame = system.tangent_frame(start)
    nudges = _APART * np.random.default_rng(seed).normal(size=(_NEIGHBOURS, frame.dimension)) @ frame.basis
    growth = _growth_from(history, start + nudges, seed)
    exponents = (growth[:, 1] - growth[:, 0]) / history.duration
    deviations = exponents[np.isfinite(exponents)] - history.exponents[0]
    return float(np.sqrt(np.mean(deviations**2))) if len(deviations) else 0.0


def _growth_from(history: History, starts: Floats, seed: int) -> Floats:
    """[orbit, 2]: the logarithm of a vector's stretch, at the beginning of the measurement and at its end."""
    system, tolerance, times = history.system, history.tolerance, history.times[[history.first, -1]]
    if taylor.applies(system, 1):
        vectors = np.tile(random_vectors(system, 1, seed), (len(starts), 1))
        return leading_growth(system, starts, vectors, times, tolerance, system.parameters[None])[1]
    affordable = _SECONDS_ONE_BY_ONE / (cost(system, history.scales.fast, 1) * times[-1])
    some = starts[: int(min(_NEIGHBOURS_ONE_BY_ONE, affordable))]
    return np.reshape([stretching(system, start, 1, times, tolerance, seed).growth for start in some], (-1, 2))
