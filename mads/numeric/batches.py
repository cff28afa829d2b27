"""Many orbits at once, on all cores. Each orbit takes its own steps, so neither its company nor the threads matter."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from threading import Event

import numba
import numpy as np

from mads.common.jit import compiled
from mads.models.game import Floats
from mads.numeric.kernel import Kernel, field_at
from mads.numeric.spells import Spell, check_progress, steps_per_spell
from mads.numeric.system import System
from mads.numeric.taylor import integrator as taylor

_LARGEST_BLOCK = 128


def end_states(
    system: System,
    starts: Floats,
    durations: float | Floats,
    tolerance: float,
    threads: int | None = None,
    advanced: Callable[[float], None] = lambda _: None,
) -> Floats:
    """u after `durations`, one for all or one for each, from the interior `starts` [start, N].

    `advanced` hears, from any thread, how many more orbits are done, with fractions. The default number of threads is
    numba's: all cores, or $NUMBA_NUM_THREADS.
    """
    clocks = np.zeros((len(starts), 3))
    clocks[:, 1], clocks[:, 2] = durations if system.game.dimension else 0, 0.1 / system.rate
    threads = threads or numba.config.NUMBA_NUM_THREADS
    if taylor.applies(system):
        method = taylor.Taylor(system, tolerance)
        return method.u(_run(method.spell(), method.w(starts), clocks, threads, advanced))
    states = np.ascontiguousarray(system.centred(starts))
    return _run(_general_spell(system, tolerance), states, clocks, threads, advanced)


def _run(spell: Spell, states: Floats, clocks: Floats, threads: int, advanced: Callable[[float], None]) -> Floats:
    size, stopped = min(_LARGEST_BLOCK, 1 + len(states) // threads), Event()

    def finish(first: int) -> None:
        own_states, own_clocks = states[first : first + size], clocks[first : first + size]
        times, ends, done = own_clocks[:, 0], own_clocks[:, 1], 0.0
        while (times < ends).any() and not stopped.is_set():
            time = times.min()
            spell(own_states, own_clocks)
            check_progress(time, times.min(), own_states)
            before, done = done, len(times) * times.sum() / ends.sum()
            advanced(done - before)
        advanced(len(times) - done)

    with ThreadPoolExecutor(threads) as pool:
        try:
            for block in as_completed(pool.submit(finish, first) for first in range(0, len(states), size)):
                block.result()
        finally:
            stopped.set()
    return states


def _general_spell(system: System, tolerance: float) -> Spell:
    kernel, budget = system.kernel, steps_per_spell(system)
    if system.game.discrete:
        return lambda states, clocks: _iterate_rows(kernel, states, clocks, 10 * budget)
    from mads.numeric.dop853 import advance_rows  # it loads scipy.integrate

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
