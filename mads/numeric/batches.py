"""Many orbits at once, on all cores. Each orbit takes its own steps, so neither its company nor the threads matter."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numba
import numpy as np

from mads.common.jit import compiled
from mads.models.game import Floats
from mads.numeric.kernel import Kernel, field_at
from mads.numeric.orbits import check_progress, steps_per_spell
from mads.numeric.system import System

# Moves the rows of (states, clocks) for a short while. A row of clocks is (time, end, next step); NaN is a breakdown.
Spell = Callable[[Floats, Floats], None]
_LARGEST_BLOCK = 256


def end_states(
    system: System,
    starts: Floats,
    durations: float | Floats,
    tolerance: float,
    threads: int | None = None,
    advanced: Callable[[float], None] = lambda _: None,
) -> Floats:
    """u after `durations`, one for all or one for each, from the interior `starts` [start, N].

    `advanced` hears how many orbits have ended. The default number of threads is numba's: all cores, or
    $NUMBA_NUM_THREADS.
    """
    states, clocks = np.ascontiguousarray(system.centred(starts)), np.zeros((len(starts), 3))
    clocks[:, 1] = durations
    spell, stopped = _general_spell(system, clocks, tolerance), Event()
    threads = threads or numba.config.NUMBA_NUM_THREADS
    size = min(_LARGEST_BLOCK, 1 + len(starts) // (2 * threads))

    def finish(first: int) -> int:
        own_states, own_clocks = states[first : first + size], clocks[first : first + size]
        while (own_clocks[:, 0] < own_clocks[:, 1]).any() and not stopped.is_set():
            time = own_clocks[:, 0].min()
            spell(own_states, own_clocks)
            check_progress(time, own_clocks[:, 0].min() if np.isfinite(own_states).all() else np.nan)
        return len(own_states)

    with ThreadPoolExecutor(threads) as pool:
        try:
            for ended in (pool.map if threads > 1 else map)(finish, range(0, len(starts), size)):
                advanced(ended)
        finally:
            stopped.set()
    return states


def _general_spell(system: System, clocks: Floats, tolerance: float) -> Spell:
    kernel, budget = system.kernel, steps_per_spell(system)
    if system.game.discrete:
        return lambda states, clocks: _iterate_rows(kernel, states, clocks, 10 * budget)
    from mads.numeric.dop853 import advance_rows  # it loads scipy.integrate

    clocks[:, 2] = 0.1 / system.rate
    return lambda states, clocks: advance_rows(kernel, states, clocks, tolerance, 1 + budget // len(states))


@compiled
def _iterate_rows(kernel: Kernel, states: Floats, clocks: Floats, budget: int) -> None:
    x, change = np.empty(states.shape[1]), np.empty(states.shape[1])
    for row in range(len(states)):
        u = states[row]
        while clocks[row, 0] < clocks[row, 1] and budget > 0:
            field_at(kernel, u, x, change)
            for i in range(len(u)):
                u[i] += change[i]
            clocks[row, 0] += 1
            budget -= 1
