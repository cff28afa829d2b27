"""Time averages along orbits that keep moving, in stages of doubling length until they repeat."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sympy import nextprime

from mads.analysis.attractors.finder.sameness import appearances
from mads.analysis.attractors.finder.stable_points import RARE
from mads.analysis.attractors.finder.targets import Labels
from mads.models.game.game import Floats
from mads.numeric.integrate.batches import sampled_states
from mads.numeric.system import System

Formulas = Callable[[Floats, Floats], Floats]  # from log x and the free parameters' values to [..., formula]

TOLERANCE = 1e-8  # of the integration; fixed points are solved for, and do not depend on it
_STILL, _STILL_AT_A_KINK = 1e-6, 1e-4  # in `appearances`, over a stage. A kink may be reached as slowly as 1/t
_RISING = 1e-3  # e-folds in a stage, by which a rare action is seen to grow
_WINDING = 3  # an orbit that travels this many times its extent has turned back
_LEAST_PRIME_STRIDE = 7


class Stage(NamedTuple):
    """What each orbit did in one stage."""

    states: Floats  # u [orbit, sample, N]
    logs: Floats  # [orbit, entry], at the end
    centre: Floats  # [orbit, entry]: log x of the mean state
    squares: Floats  # [orbit, entry]: the mean squares of the `appearances`, which repeat when the motion does
    means: Floats  # [orbit, formula]
    sizes: Floats  # [orbit, formula]: the largest absolute values
    spreads: Floats  # [orbit, formula]: from the least value to the greatest
    is_still: NDArray[np.bool_]
    is_drifting: NDArray[np.bool_]  # it neither rests nor returns, and may yet go elsewhere
    next_start: Floats  # u [orbit, N]


def run_stage(
    system: System, u: Floats, values: Floats, spacing: Floats, samples: int, formulas: Formulas, threads: int | None
) -> Stage:
    """Sample each orbit from u at times that are its `spacing` apart, with its own row of `values`."""
    if system.time.step:
        spacing = _prime_strides(spacing).astype(float)
    times = spacing[:, None] * np.arange(1.0, samples + 1)
    states = sampled_states(system, u, times, TOLERANCE, threads, parameters=system.binding.parameters(values))
    logs = system.log_state(states)
    looks = appearances(system, states, logs)
    by_entry = np.ascontiguousarray(looks.transpose(2, 0, 1))  # numpy is slow along a short last axis
    extents = np.ptp(by_entry, axis=2).max(axis=0)
    lengths = np.abs(np.diff(by_entry)).sum(axis=2).max(axis=0)
    is_rising = system.depths(states[:, -1]) < system.depths(states[:, 0]) - _RISING  # which x need not show
    is_still = (extents <= (_STILL_AT_A_KINK if system.rule_has_kinks else _STILL)) & ~is_rising.any(axis=1)
    is_drifting = ~is_still & (lengths <= _WINDING * extents) & (not system.rule_has_kinks)
    # An orbit that waits on a face only for a very rare action to grow skips that wait, which has no bound.
    next_start = _lifted(system, states[:, -1], (extents <= _STILL)[:, None] & is_rising & system.mortal)
    with np.errstate(invalid="ignore"):
        series = formulas(logs, values[:, None])
        means, sizes, spreads = weighted_mean(series), np.abs(series).max(axis=1), np.ptp(series, axis=1)
    centre = system.game.from_linear(weighted_mean(system.game.linear(logs)))
    squares = weighted_mean(looks**2)
    return Stage(states, logs[:, -1], centre, squares, means, sizes, spreads, is_still, is_drifting, next_start)


def weighted_mean(series: Floats) -> Floats:
    """The weighted Birkhoff average over axis 1. It converges faster than any power on a cycle or a torus."""
    times = (np.arange(series.shape[1]) + 0.5) / series.shape[1]
    weights = np.exp(-1 / (times * (1 - times)))
    return weights / weights.sum() @ series


def _prime_strides(spacing: Floats) -> Labels:
    """For a map. An even stride would see one half of a cycle of period 2."""
    return np.array([1 if steps <= 1 else nextprime(max(int(steps), _LEAST_PRIME_STRIDE)) for steps in spacing])


def _lifted(system: System, u: Floats, invaders: NDArray[np.bool_]) -> Floats:
    relative = system.behind_leader(u, u)
    rises = np.where(invaders, np.maximum(system.depths(u) - RARE, 0), 0)
    return relative - np.copysign(rises, relative)
