"""Tangent vectors for any model, as a stepper for the state that `tangents` describes."""

import numpy as np

from mads.common.runtime.jit import compiled
from mads.compile.kernels.calling import Kernel, field_at
from mads.models.game.game import Floats
from mads.numeric.integrate import methods
from mads.numeric.integrate.chunks import steps_per_chunk
from mads.numeric.integrate.dop853 import advance
from mads.numeric.integrate.orthonormal import next_interval, renew
from mads.numeric.integrate.tangents import dense
from mads.numeric.system import System

_AT_KINKS = 1e-5  # the tolerance of the vectors where the Jacobian jumps, which any tighter one would crawl across
# The logarithm of the stretch between two orthonormalisations. A flow's vectors must stay near their length, for the
# tolerance's sake. A map's lose only rounding, and of 16 digits keep 8 at the limit.
_FLOW_STRETCH, _MAP_STRETCH, _MAP_LIMIT = 0.7, 4.0, 9.0
_FLOW_INTERVAL, _MAP_INTERVAL = 4, 128  # the most steps


class GeneralTangents:
    def __init__(self, system: System, count: int, tolerance: float) -> None:
        self.name = methods.ITERATION if system.discrete else methods.RUNGE_KUTTA
        is_dense = dense.applies(system, count)
        self._kernel = dense.tangent_kernel(system, count) if is_dense else system.tangent_kernel(count)
        # The tolerance is absolute, so shorter vectors are held to a looser one.
        self._length = min(1.0, tolerance / _AT_KINKS) if system.rule_has_kinks else 1.0
        self._system, self._count, self._tolerance, self._step = system, count, tolerance, 0.1 / system.rate
        self._interval = 1
        speed = (10 if system.discrete else 1) * (20 if is_dense else 1)
        self.budget = 1 + steps_per_chunk(system) * speed // (1 + 2 * count)

    def advance(self, state: Floats, time: float, times: Floats, out: Floats, steps: int) -> tuple[float, int]:
        size, filled, kernel = self._system.size, 0, self._kernel
        carried, growth = state[: -self._count], state[-self._count :]
        carried[size:] *= self._length
        while steps and filled < len(times) and self._step > 0:
            end, common = times[filled], (growth, self._length, self._interval, steps)
            if self._system.discrete:
                time, self._interval, steps = _iterate(kernel, carried, time, end, *common)
            else:
                time, self._step, self._interval, steps = _integrate(
                    kernel, carried, time, self._step, end, self._tolerance, *common
                )
            while filled < len(times) and times[filled] <= time:
                out[filled, :size], out[filled, size:], filled = carried[:size], growth, filled + 1
        carried[size:] /= self._length
        return time if self._step > 0 else np.nan, filled


@compiled
def _iterate(
    kernel: Kernel, state: Floats, time: float, end: float, growth: Floats, length: float, interval: int, budget: int
) -> tuple[float, int, int]:
    """Returns the time reached, the next interval, and what is left of the budget."""
    work, change, trial = np.zeros(kernel.work), np.empty(len(state)), np.empty(len(state))
    stretches = np.empty(len(growth))
    while time < end and budget:
        steps = int(min(interval, budget, end - time))
        for i in range(len(state)):
            trial[i] = state[i]
        for _ in range(steps):
            field_at(kernel, trial, work, change)
            for i in range(len(state)):
                trial[i] += change[i]
        for i in range(len(growth)):
            stretches[i] = 0.0
        stretch = renew(kernel.blocks, trial, stretches, length)
        if steps > 1 and not (stretch < _MAP_LIMIT and np.isfinite(stretches[-1])):
            interval = max(1, steps // 4)
            continue
        for i in range(len(state)):
            state[i] = trial[i]
        for i in range(len(growth)):
            growth[i] += stretches[i]
        time, budget = time + steps, budget - steps
        interval = next_interval(interval, stretch * interval / steps, _MAP_STRETCH, _MAP_INTERVAL)
    return time, interval, budget


@compiled
def _integrate(
    kernel: Kernel,
    state: Floats,
    time: float,
    step: float,
    end: float,
    tolerance: float,
    growth: Floats,
    length: float,
    interval: int,
    budget: int,
) -> tuple[float, float, int, int]:
    """Returns the time reached, the next step, the next interval, and what is left of the budget."""
    times, out = np.full(1, end), np.empty((1, len(state)))
    no_bounds = np.empty((2, 0))
    while time < end and budget and step > 0:
        steps = min(interval, budget)
        time, step, _ = advance(kernel, state, time, step, times, out, tolerance, steps, no_bounds)
        stretch = renew(kernel.blocks, state, growth, length)
        interval, budget = next_interval(steps, stretch, _FLOW_STRETCH, _FLOW_INTERVAL), budget - steps
    return time, step, interval, budget
