"""Where a flow's orbit passes through a surface."""

from collections.abc import Callable

import numpy as np

from mads.models.game.game import Floats
from mads.numeric.integrate.batches import end_states
from mads.numeric.system import System

_ITERATIONS = 40
_RESOLUTION = 1e-10  # of the interval between samples


def crossings(
    system: System, times: Floats, states: Floats, level: Callable[[Floats], Floats], tolerance: float, noise: float = 0
) -> tuple[Floats, Floats]:
    """The times and states u at which `level` rises through zero, on an orbit sampled finely enough to show each.

    A rise of less than `noise` between two samples does not count. All are refined at once, by the Illinois method,
    with short orbits from the sample before.
    """
    values = level(states)
    before = np.flatnonzero((values[:-1] < 0) & (values[1:] >= 0) & (np.diff(values) > noise))
    starts, found, span = states[before], states[before + 1], np.diff(times)[before]
    kept, kept_value, latest, latest_value = np.zeros(len(before)), values[before], span, values[before + 1]
    for _ in range(_ITERATIONS):
        gap = kept_value - latest_value
        change = np.divide(latest_value * (latest - kept), gap, out=np.zeros_like(gap), where=gap != 0)
        if not (np.abs(change) > _RESOLUTION * span).any():
            break
        found = end_states(system, starts, latest + change, tolerance, threads=1)
        value = level(found)
        passed = (value < 0) != (latest_value < 0)
        kept, kept_value = np.where(passed, latest, kept), np.where(passed, latest_value, kept_value / 2)
        latest, latest_value = latest + change, value
    return times[before] + latest, found
