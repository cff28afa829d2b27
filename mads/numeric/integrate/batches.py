"""Many orbits at once, on all cores. Each orbit takes its own steps, so neither its company nor the threads matter."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from threading import Event

import numpy as np

from mads.common.runtime.threads import default_threads, in_threads
from mads.models.game.game import Floats
from mads.numeric.integrate.chunks import Rows, RowStepper, Run, Watch
from mads.numeric.integrate.methods import note
from mads.numeric.integrate.orbits import general_stepper
from mads.numeric.integrate.stiffness import FIRST_LOOK, Stiffness
from mads.numeric.integrate.taylor import integrator as taylor
from mads.numeric.system import System

_LARGEST_BLOCK = 128  # orbits for each lane
_FEWEST_STEPS = 256  # of each orbit in a chunk, if the method's budget has so many
_STILL = 1e-30  # a rate at which nothing moves in any time allowed


def end_states(
    system: System,
    starts: Floats,
    durations: float | Floats,
    tolerance: float,
    threads: int | None = None,
    advanced: Callable[[float], None] = lambda _: None,
    parameters: Floats | None = None,
    time_scales: Floats | None = None,
) -> Floats:
    """u after `durations`, one for all or one for each. The other arguments are those of `sampled_states`."""
    times = np.broadcast_to(durations, len(starts))[:, None]
    return sampled_states(system, starts, times, tolerance, threads, advanced, parameters, time_scales)[:, 0]


def sampled_states(
    system: System,
    starts: Floats,
    times: Floats,
    tolerance: float,
    threads: int | None = None,
    advanced: Callable[[float], None] = lambda _: None,
    parameters: Floats | None = None,
    time_scales: Floats | None = None,
) -> Floats:
    """u [start, sample, N] at the ascending `times` [sample] or [start, sample], from the interior `starts` [start, N].

    `advanced` hears, from any thread, how many more orbits are done, with fractions. The default number of threads is
    numba's: all cores, or $NUMBA_NUM_THREADS. `parameters` gives each orbit its own row of the kernel's numbers.
    Its `time_scales`, if they are at hand, then spare a look at each field.
    """
    starts, threads = system.centred(starts), threads or default_threads()
    rows = _rows(system, starts, times if system.dimension else 0 * times, parameters, time_scales)
    if not taylor.applies(system):
        _Batch(system, general_stepper(system, tolerance), tolerance, advanced).run(rows, threads)
        return rows.out
    _Batch(system, taylor.TaylorLanes(system, tolerance), tolerance, advanced, may_fail=True).run(rows, threads)
    broken = np.flatnonzero(np.isnan(rows.clocks))
    if len(broken):
        again = _rows(
            system,
            starts[broken],
            rows.times[broken],
            parameters if parameters is None else rows.part(broken).parameters,
        )
        _Batch(system, general_stepper(system, tolerance), tolerance, lambda _: None).run(again, threads)
        rows.out[broken] = again.out
    return rows.out


def leading_growth(
    system: System, starts: Floats, vectors: Floats, times: Floats, tolerance: float, parameters: Floats
) -> tuple[Floats, Floats]:
    """`sampled_states` on one thread, and the logarithm of the stretch of a unit vector on each orbit [start, sample].

    The Taylor method must apply. An orbit that it does not suit, such as a stiff one, gets NaN.
    """
    rows = _rows(system, np.hstack([system.centred(starts), vectors, np.zeros((len(starts), 1))]), times, parameters)
    stepper = taylor.TaylorLanes(system, tolerance, has_vector=True)
    _Batch(system, stepper, tolerance, lambda _: None, may_fail=True).run(rows, 1)
    with np.errstate(all="ignore"):
        growth = np.log(np.linalg.norm(rows.out[..., system.size : -1], axis=-1)) + np.log(2) * rows.out[..., -1]
    return rows.out[..., : system.size], np.where(np.isnan(rows.clocks)[:, None], np.nan, growth)


def _rows(
    system: System, states: Floats, times: Floats, parameters: Floats | None, time_scales: Floats | None = None
) -> Rows:
    times = np.array(np.broadcast_to(times, (len(states), np.shape(times)[-1])), float, order="C")
    out = np.where((times <= 0)[..., None], states[:, None], 0.0)
    if time_scales is None:
        steps = np.full(len(states), 0.1) / (system.rate if parameters is None else _rates(system, parameters))
    else:
        steps = 0.1 * time_scales
    parameters = np.ascontiguousarray(system.parameters[None] if parameters is None else parameters)
    return Rows(states.copy(), np.zeros(len(states)), steps, parameters, times, (times <= 0).sum(axis=1), out)


def _rates(system: System, parameters: Floats) -> Floats:
    """For each row, the size of the field at one state. A rough rate is enough, as the methods adapt."""
    probe = system.sampled_states(1)[0]
    with np.errstate(invalid="ignore"):
        fields = system.centred(system.run(system.stepping_kernel, np.tile(probe, (len(parameters), 1)), parameters))
    return np.clip(np.nan_to_num(np.abs(fields).max(axis=1), nan=1), _STILL, 1e200)


class _Batch:
    """A stepper that `may_fail` leaves an orbit's clock NaN where it does, and the others go on."""

    def __init__(
        self,
        system: System,
        stepper: RowStepper,
        tolerance: float,
        advanced: Callable[[float], None],
        may_fail: bool = False,
    ) -> None:
        self._system, self._stepper, self._tolerance, self._advanced = system, stepper, tolerance, advanced
        self._may_fail, self._stopped = may_fail, Event()
        self._steps = max(min(_FEWEST_STEPS, stepper.budget), stepper.budget // _LARGEST_BLOCK)

    def run(self, rows: Rows, threads: int) -> None:
        note(self._stepper.name)
        count = len(rows.states)
        size = min(1 + count // threads, self._stepper.lanes * min(_LARGEST_BLOCK, self._stepper.budget // self._steps))
        blocks = [rows.part(slice(first, first + size)) for first in range(0, count, size)]
        in_threads(self._finish, blocks, threads, self._stopped.set)

    def _finish(self, rows: Rows) -> None:
        """All orbits take the same numbers of steps, and so each is tested for stiffness after the same of its own."""
        ends, samples, done, time = rows.times[:, -1], rows.times.shape[1], 0.0, 0.0
        watch = Watch(ends.mean(), len(ends) * self._steps / self._stepper.budget)
        began, period, left = rows.clocks.copy(), FIRST_LOOK, FIRST_LOOK
        while not self._stopped.is_set():
            steps = min(left, self._steps)
            self._stepper.advance_rows(rows, steps)
            if self._may_fail:
                rows.filled[np.isnan(rows.clocks)] = samples
            left -= steps
            if not left:
                self._relieve(rows, (rows.clocks - began) / period)
                began, period, left = rows.clocks.copy(), 2 * period, 2 * period
            clocks = np.where(rows.filled < samples, rows.clocks, ends)
            watch.check(time, clocks.mean(), clocks if self._may_fail else rows.states)
            if (rows.filled == samples).all():
                break
            time, before, done = clocks.mean(), done, len(ends) * clocks.sum() / ends.sum()
            self._advanced(done - before)
        self._advanced(len(ends) - done)

    def _relieve(self, rows: Rows, steps: Floats) -> None:
        system, budget, spans = self._system, self._stepper.budget, rows.times[:, -1] - rows.clocks
        u = rows.states[:, : system.size]
        for row in np.flatnonzero(
            Stiffness(system, self._tolerance).suspects(u, rows.parameters, steps, spans, budget)
        ):
            if rows.states.shape[1] > system.size:
                rows.clocks[row], rows.filled[row] = np.nan, rows.times.shape[1]
                continue
            rest, parameters = slice(rows.filled[row], None), rows.parameters[row % len(rows.parameters)]
            run = Run(rows.states[row], rows.times[row, rest], rows.out[row, rest], self._heed_stop, rows.clocks[row])
            Stiffness(system, self._tolerance, parameters).relieve(run, steps[row], budget)
            rows.clocks[row], rows.filled[row] = run.time, rows.filled[row] + run.filled

    def _heed_stop(self, _: float) -> None:
        if self._stopped.is_set():
            raise CancelledError
