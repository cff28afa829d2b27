"""Orbits of flows and maps in information space. Compiled code runs in short spells, so Ctrl-C and progress work."""

from collections.abc import Callable

import numpy as np

from mads.common.errors import ComputationError
from mads.common.jit import compiled
from mads.models.game import Floats
from mads.numeric.kernel import Kernel, field_at
from mads.numeric.system import System

_WORK_PER_SPELL = 4_000_000  # table entries visited; about a tenth of a second


def orbit(
    system: System, start: Floats, times: Floats, tolerance: float, advanced: Callable[[float], None] = lambda _: None
) -> Floats:
    """u at each of the ascending `times`, from the interior state `start` at time 0: [time, N].

    `advanced` hears of each stretch of time done. For a map, times are whole numbers and the tolerance is unused.
    """
    times = np.array(times, dtype=float)
    u, out = system.centred(np.asarray(start, dtype=float)), np.empty((len(times), len(start)))
    filled = int(np.searchsorted(times, 0, side="right"))
    out[:filled] = u
    time, step = 0.0, 0.1 / system.rate
    budget = steps_per_spell(system)
    while filled < len(times):
        if system.game.discrete:
            reached, more = _iterate(system.kernel, u, time, times[filled:], out[filled:], 10 * budget)
        else:
            from mads.numeric.dop853 import advance  # it loads scipy.integrate

            reached, step, more = advance(system.kernel, u, time, step, times[filled:], out[filled:], tolerance, budget)
        check_progress(time, reached if step > 0 and np.isfinite(u).all() else np.nan)
        advanced(reached - time)
        time, filled = reached, filled + more
    return out


def steps_per_spell(system: System) -> int:
    return 1 + _WORK_PER_SPELL // (len(system.reals) + 10 * system.game.size)


def check_progress(time: float, reached: float) -> None:
    """A spell that began at `time` reports its breakdown as NaN."""
    if not reached >= time:
        raise ComputationError(
            f"The orbit cannot be followed far beyond t = {time:g}: its rewards are not finite, or change too fast "
            "for double precision. Check the reward formulas, or stop earlier."
        )


@compiled
def _iterate(kernel: Kernel, u: Floats, time: float, times: Floats, out: Floats, budget: int) -> tuple[float, int]:
    x, change, filled = np.empty(len(u)), np.empty(len(u)), 0
    for _ in range(budget):
        field_at(kernel, u, x, change)
        for i in range(len(u)):
            u[i] += change[i]
        time += 1
        while filled < len(times) and times[filled] <= time:
            for i in range(len(u)):
                out[filled, i] = u[i]
            filled += 1
        if filled == len(times):
            break
    return time, filled
