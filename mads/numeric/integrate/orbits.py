"""Orbits of flows and maps in their charts, by the fastest method that applies."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from mads.models.game.game import Floats
from mads.numeric.integrate.chunks import Run, Stepper
from mads.numeric.integrate.guard import NO_BOUNDS
from mads.numeric.integrate.maps import Iteration
from mads.numeric.integrate.schedules import stops
from mads.numeric.integrate.stiffness import FIRST_LOOK, Stiffness
from mads.numeric.integrate.taylor import integrator as taylor
from mads.numeric.system import System

if TYPE_CHECKING:
    from mads.numeric.integrate.dop853 import RungeKutta


def orbit(
    system: System,
    start: Floats,
    times: Floats,
    tolerance: float,
    advanced: Callable[[float], None] = lambda _: None,
    watch_ranges: bool = False,
) -> Floats:
    """Centred u at each of the ascending `times`, from the interior state `start` at time 0: [time, N].

    `advanced` hears of each stretch of time done. For a map, times are whole numbers and the tolerance is unused.
    With `watch_ranges`, it raises `OutOfRange` at the first step that takes a variable out of its range.
    """
    times, out = np.array(times, dtype=float), np.empty((len(times), len(start)))
    first = int(np.searchsorted(times, 0, side="right")) if system.dimension else len(times)
    out[:first] = u = system.centred(np.asarray(start, dtype=float))
    if first == len(times):
        return out
    bounds = system.bounds if watch_ranges else NO_BOUNDS
    check = system.check_ranges if bounds.size else lambda _: None
    series = taylor.Taylor(system, tolerance, pack=True, bounds=bounds) if taylor.applies(system) else None
    for run in runs_between_stops(system, u, times[first:], out[first:], advanced, check):
        follow(run, series, lambda: general_stepper(system, tolerance, bounds), Stiffness(system, tolerance))
    return out


def runs_between_stops(
    system: System,
    state: Floats,
    times: Floats,
    out: Floats,
    advanced: Callable[[float], None],
    check: Callable[[Floats], None] = lambda _: None,
) -> Iterator[Run]:
    """One run after the other, from time 0 through the `stops` of a schedule. Together they fill `out`."""
    first, began = 0, 0.0
    for stop in stops(system, state, times[-1])[:-1]:
        last = int(np.searchsorted(times, stop, side="right"))
        rows = np.zeros((last - first + 1, out.shape[1]))
        yield Run(state, np.append(times[first:last], stop), rows, advanced, began, check)
        out[first:last], first, began = rows[:-1], last, stop
    yield Run(state, times[first:], out[first:], advanced, began, check)


def follow(run: Run, series: Stepper | None, general: Callable[[], Stepper], stiffness: Stiffness) -> None:
    """To the end: by the series while that holds, then by the general method, and by implicit steps where they pay.

    A series can overflow, or meet a pole on a face, where the field itself is still in order.
    """
    stepper, period = series or general(), FIRST_LOOK
    while not run.is_done:
        began, left = run.time, period
        while left and not run.is_done:
            steps = min(left, stepper.budget)
            if run.chunk(stepper, steps, may_fail=stepper is series):
                left -= steps
            else:
                stepper, began, left = general(), run.time, period
        has_paid = not run.is_done and stiffness.relieve(run, (run.time - began) / period, stepper.budget)
        period = FIRST_LOOK if has_paid else 4 * period


def general_stepper(system: System, tolerance: float, bounds: Floats = NO_BOUNDS) -> "Iteration | RungeKutta":
    if system.discrete:
        return Iteration(system, bounds)
    from mads.numeric.integrate.dop853 import RungeKutta  # it loads scipy.integrate

    return RungeKutta(system, tolerance, bounds)
