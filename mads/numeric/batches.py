"""Many orbits at once, on all cores. Each orbit takes its own steps, so neither its company nor the threads matter."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from threading import Event

import numba
import numpy as np

from mads.common.jit import compiled
from mads.models.game import Floats
from mads.numeric.kernel import Kernel, field_at, kernel_of_row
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
    reals: Floats | None = None,
) -> Floats:
    """u after `durations`, one for all or one for each, from the interior `starts` [start, N].

    `advanced` hears, from any thread, how many more orbits are done, with fractions. The default number of threads is
    numba's: all cores, or $NUMBA_NUM_THREADS. `reals` gives each orbit its own row of the kernel's numbers.
    """
    clocks = np.zeros((len(starts), 3))
    clocks[:, 1] = durations if system.game.dimension else 0
    threads = threads or numba.config.NUMBA_NUM_THREADS
    if taylor.applies(system):
        method = taylor.Taylor(system, tolerance)
        numbers, clocks[:, 2] = (method.numbers[None], method.speed) if reals is None else method.for_rows(reals)
        return method.u(_run(method.spell(), method.w(starts), clocks, numbers, threads, advanced))
    # The first step needs only a rough rate, as the method adapts.
    numbers, rates = (system.reals[None], system.rate) if reals is None else (reals, abs(reals).max(axis=1, initial=1))
    states, clocks[:, 2] = np.ascontiguousarray(system.centred(starts)), 0.1 / rates
    return _run(_general_spell(system, tolerance), states, clocks, numbers, threads, advanced)


def _run(
    spell: Spell, states: Floats, clocks: Floats, numbers: Floats, threads: int, advanced: Callable[[float], None]
) -> Floats:
    size, stopped = min(_LARGEST_BLOCK, 1 + len(states) // threads), Event()

    def finish(first: int) -> None:
        own_states, own_clocks = states[first : first + size], clocks[first : first + size]
        own_numbers = numbers if len(numbers) == 1 else numbers[first : first + size]
        times, ends, done = own_clocks[:, 0], own_clocks[:, 1], 0.0
        while (times < ends).any() and not stopped.is_set():
            time = times.min()
            spell(own_states, own_clocks, own_numbers)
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
        return lambda u, clocks, reals: _iterate_rows(kernel, u, clocks, reals, 10 * budget)
    from mads.numeric.dop853 import advance_rows  # it loads scipy.integrate

    return lambda u, clocks, reals: advance_rows(kernel, u, clocks, reals, tolerance, 1 + budget // len(u))


@compiled
def _iterate_rows(kernel: Kernel, states: Floats, clocks: Floats, reals: Floats, budget: int) -> None:
    x, change = np.empty(states.shape[1]), np.empty(states.shape[1])
    for row in range(len(states)):
        u, own = states[row], kernel_of_row(kernel, reals, row)
        while clocks[row, 0] < clocks[row, 1] and budget > 0:
            field_at(own, u, x, change)
            for i in range(len(u)):
                u[i] += change[i]
            clocks[row, 0] += 1
            budget -= 1
