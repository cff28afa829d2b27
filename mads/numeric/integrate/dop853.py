"""Dormand and Prince's adaptive Runge-Kutta method of order 8, with dense output of order 7, wholly compiled.

The tolerance is absolute in u, and so in information space relative in every probability, however small.
"""

import numpy as np
from scipy.integrate import DOP853

from mads.common.runtime.jit import compiled, inner
from mads.compile.kernels.calling import Kernel, field_at, kernel_of_row
from mads.models.game.game import Floats
from mads.numeric.integrate.chunks import Rows, steps_per_chunk
from mads.numeric.integrate.guard import safe_step
from mads.numeric.integrate.methods import RUNGE_KUTTA
from mads.numeric.system import System

_STAGES = 12
# Row s combines the slopes before it: 12 stages, the end of the step, and three more stages for the dense output.
_WEIGHTS = np.zeros((16, 16))
_WEIGHTS[:_STAGES, :_STAGES], _WEIGHTS[_STAGES, :_STAGES], _WEIGHTS[_STAGES + 1 :] = DOP853.A, DOP853.B, DOP853.A_EXTRA
_ERROR_5, _ERROR_3, _DENSE = (np.ascontiguousarray(table) for table in (DOP853.E5, DOP853.E3, DOP853.D))
_ROUNDING = 4 * np.finfo(float).eps


@inner
def _stage(u: Floats, slopes: Floats, stage: int, step: float, out: Floats) -> None:
    """With the entries in the inner loop, which then runs in SIMD lanes."""
    for i in range(len(u)):
        out[i] = _WEIGHTS[stage, 0] * slopes[0, i]
    for earlier in range(1, stage):
        weight = _WEIGHTS[stage, earlier]
        if weight != 0:
            for i in range(len(u)):
                out[i] += weight * slopes[earlier, i]
    for i in range(len(u)):
        out[i] = u[i] + step * out[i]


@inner
def _error(u: Floats, slopes: Floats, step: float, tolerance: float) -> float:
    """The error of a step over what is allowed. It is the worst entry's, so that calm agents cannot hide a busy one."""
    fifth, third = 0.0, 0.0
    for i in range(len(u)):
        own_fifth, own_third = 0.0, 0.0
        for stage in range(_STAGES):
            own_fifth += _ERROR_5[stage] * slopes[stage, i]
            own_third += _ERROR_3[stage] * slopes[stage, i]
        if not np.isfinite(own_fifth):
            return np.inf
        allowed = tolerance + _ROUNDING * abs(u[i])
        fifth, third = max(fifth, abs(own_fifth) / allowed), max(third, abs(own_third) / allowed)
    return step * fifth * fifth / np.sqrt(fifth * fifth + 0.01 * third * third) if fifth > 0 else 0.0


@inner
def _interpolate(u: Floats, end: Floats, slopes: Floats, step: float, fraction: float, out: Floats) -> None:
    for i in range(len(u)):
        value = 0.0
        for order in range(3, -1, -1):
            for stage in range(16):
                value += step * _DENSE[order, stage] * slopes[stage, i]
            value *= fraction if order % 2 else 1 - fraction
        change = end[i] - u[i]
        value = (value + 2 * change - step * (slopes[0, i] + slopes[_STAGES, i])) * fraction
        value = (value + step * slopes[0, i] - change) * (1 - fraction)
        out[i] = u[i] + (value + change) * fraction


@compiled
def advance(
    kernel: Kernel, u: Floats, time: float, step: float, times: Floats, out: Floats, tolerance: float, budget: int
) -> tuple[float, float, int]:
    """Move u from `time` towards `times[-1]`, for at most `budget` steps, and fill the rows of `out` that are passed.

    Returns the time reached, the next step to try (0 if the method broke down) and the number of rows filled.
    """
    slopes, work, trial, end = np.empty((16, len(u))), np.zeros(kernel.work), np.empty(len(u)), np.empty(len(u))
    filled = 0
    field_at(kernel, u, work, slopes[0])
    for _ in range(budget):
        step = min(step, safe_step(u, slopes[0], kernel.offsets))
        is_last = step >= times[-1] - time
        if is_last:
            step = times[-1] - time
        elif not time + step > time:
            return time, 0.0, filled
        for stage in range(1, _STAGES):
            _stage(u, slopes, stage, step, trial)
            field_at(kernel, trial, work, slopes[stage])
        error = _error(u, slopes, step, tolerance)
        if error <= 1:
            _stage(u, slopes, _STAGES, step, end)
            field_at(kernel, end, work, slopes[_STAGES])
            reached = times[-1] if is_last else time + step
            if times[filled] < reached:
                for stage in range(_STAGES + 1, 16):
                    _stage(u, slopes, stage, step, trial)
                    field_at(kernel, trial, work, slopes[stage])
            while filled < len(times) and times[filled] <= reached:
                if times[filled] < reached:
                    _interpolate(u, end, slopes, step, (times[filled] - time) / step, out[filled])
                else:
                    for i in range(len(u)):
                        out[filled, i] = end[i]
                filled += 1
            for i in range(len(u)):
                u[i], slopes[0, i] = end[i], slopes[_STAGES, i]
            time = reached
            if filled == len(times):
                break
        # error^(-1/8), by square roots, which are much faster than a power.
        step *= min(6.0, max(0.2, 0.85 / np.sqrt(np.sqrt(np.sqrt(error)))))
    return time, step, filled


@compiled
def _advance_rows(kernel: Kernel, rows: Rows, tolerance: float, budget: int) -> None:
    for row, first in enumerate(rows.filled):
        if first < rows.times.shape[1]:
            own, times, out = kernel_of_row(kernel, rows.reals, row), rows.times[row, first:], rows.out[row, first:]
            time, step, filled = advance(
                own, rows.states[row], rows.clocks[row], rows.steps[row], times, out, tolerance, budget
            )
            rows.clocks[row], rows.steps[row], rows.filled[row] = time if step > 0 else np.nan, step, first + filled


class RungeKutta:
    name = RUNGE_KUTTA

    def __init__(self, system: System, tolerance: float) -> None:
        self._kernel, self._tolerance, self._step = system.stepping_kernel, tolerance, 0.1 / system.rate
        self.budget = steps_per_chunk(system)

    def advance(self, state: Floats, time: float, times: Floats, out: Floats, steps: int) -> tuple[float, int]:
        time, self._step, filled = advance(self._kernel, state, time, self._step, times, out, self._tolerance, steps)
        return time if self._step > 0 else np.nan, filled

    def advance_rows(self, rows: Rows, steps: int) -> None:
        _advance_rows(self._kernel, rows, self._tolerance, steps)
