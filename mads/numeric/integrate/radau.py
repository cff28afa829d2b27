"""The implicit Radau IIA method with seven stages, of order 13, for stiff flows.

A step is the polynomial of degree 7 whose slope equals the field at seven nodes. Its last Chebyshev coefficients
estimate its error all along the step. So samples between steps are right also for a fast agent that follows a slow one.
"""

from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev, legendre
from numpy.typing import NDArray

from mads.common.runtime.jit import compiled, inner
from mads.compile.kernels.calling import Kernel, field_at
from mads.compile.kernels.tables import Integers
from mads.models.game.game import Floats
from mads.numeric.integrate.guard import safe_step
from mads.numeric.integrate.orthonormal import renew

Complexes = NDArray[np.complex128]
_STAGES, _ITERATIONS = 7, 12
_NODES = np.append(-1, legendre.legroots([0] * (_STAGES - 1) + [-1, 1]))  # a step is the interval from -1 to 1
# From the changes at the stages: the polynomial's Chebyshev coefficients, and its slopes times the step.
_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(_NODES, _STAGES))[:, 1:].copy()
_SLOPES = 2 * chebyshev.chebvander(_NODES[1:], _STAGES - 1) @ chebyshev.chebder(_COEFFICIENTS)
# In the eigenvectors of _SLOPES, Newton's equations fall apart. One of each conjugate pair is enough.
_VALUES, _VECTORS = np.linalg.eig(_SLOPES)
_SHIFTS, _TO_MODES = _VALUES[_VALUES.imag >= 0], np.linalg.inv(_VECTORS)[_VALUES.imag >= 0]
_FROM_MODES = np.ascontiguousarray((_VECTORS * (1 + np.sign(_VALUES.imag)))[:, _VALUES.imag >= 0])
_ROUNDING = 32 * np.finfo(float).eps
_LEAST_SIZE = 1e-3  # of a variable's unit. Newton's method needs room above the rounding of the terms of its change
_CONVERGED = 0.03  # of the error allowed


class Problem(NamedTuple):
    """The unknowns are the entries `free` of the state, in differences to the entries `held`: first those of u.
    A variable is held to no other entry, and its `held` is negative.

    `linear` is a kernel for `probe`, which is a state and a unit vector for each unknown of u. If that is empty, the
    Jacobian is taken to be the diagonal `-decay`. Tangent vectors have the given `length`.
    """

    kernel: Kernel
    linear: Kernel
    probe: Floats
    decay: Floats
    free: Integers
    held: Integers
    is_relative: NDArray[np.bool_]  # for each unknown, whether its error counts relative to its size
    tolerance: float
    length: float


@compiled
def advance(
    problem: Problem, state: Floats, growth: Floats, step: float, times: Floats, out: Floats, trail: Floats
) -> tuple[float, int, int]:
    """Move towards `times[-1]` and fill the rows of `out` that are passed, with u alone.

    The first row of `trail` has the time, and each step tried may fill another with the time reached and u.
    Returns the next step to try, the rows of `out` that were filled, and the steps taken.
    """
    kernel, linear, probe, decay, free, held, _, _, length = problem
    size, n, time, filled, taken = trail.shape[1] - 1, len(decay), trail[0, 0], 0, 0
    work, slope, images = np.zeros(max(kernel.work, linear.work)), np.empty(len(state)), np.empty(len(probe))
    factors = np.empty((len(_SHIFTS), n, n if len(probe) else 1), np.complex128)
    pivots, changes, previous = np.empty((len(_SHIFTS), n), np.int64), np.zeros((_STAGES, len(free))), step
    for _ in range(len(trail) - 1):
        field_at(kernel, state, work, slope)
        step = min(step, safe_step(state, slope, kernel.blocks))
        reached = min(time + step, times[-1])
        if not reached > time:
            break
        step = reached - time
        if len(probe):
            for i in range(size):
                probe[i] = state[i]
            field_at(linear, probe, work, images)
        for mode in range(len(_SHIFTS)):
            for i in range(n):
                for j in range(n if len(probe) else 0):
                    factors[mode, i, j] = -_along(images[(1 + j) * size :], free[i], held[i])
                if len(probe):
                    factors[mode, i, i] += _SHIFTS[mode] / step
                else:
                    factors[mode, i, 0] = decay[i] + _SHIFTS[mode] / step
            _factorise(factors[mode], pivots[mode])
        # The guess goes straight on from the last step. Tangent vectors have been replaced since.
        for i in range(len(free)):
            whole = changes[-1, i] * step / previous if i < n else 0.0
            for stage in range(_STAGES):
                changes[stage, i] = whole * (1 + _NODES[stage + 1]) / 2
        error, previous = _collocate(problem, state, step, factors, pivots, changes, work), step
        if error <= 1:
            while filled < len(times) and times[filled] <= reached:
                for i in range(size):
                    out[filled, i] = state[i]
                if times[filled] < reached:
                    _add_polynomial(changes, free[:n], 2 * (times[filled] - time) / step - 1, out[filled])
                else:
                    for i in range(n):
                        out[filled, free[i]] += changes[-1, i]
                filled += 1
            for i in range(len(free)):
                state[free[i]] += changes[-1, i]
            renew(kernel.blocks, state, growth, length)
            time, taken = reached, taken + 1
            trail[taken, 0] = time
            for i in range(size):
                trail[taken, 1 + i] = state[i]
            if filled == len(times):
                break
        elif error == np.inf:
            for i in range(len(free)):
                changes[-1, i] = 0.0
        step *= min(6.0, max(0.3, 0.85 * error ** (-1 / _STAGES)))
    return step, filled, taken


@compiled
def _collocate(
    problem: Problem, state: Floats, step: float, factors: Complexes, pivots: Integers, changes: Floats, work: Floats
) -> float:
    """Solve for the `changes` at the stages by Newton's method. Returns the error over what is allowed, or infinity."""
    free, held, n, before = problem.free, problem.held, len(problem.decay), np.inf
    trial, slope, modes = np.empty(len(state)), np.empty(len(state)), np.empty((len(_SHIFTS), len(free)), np.complex128)
    for iteration in range(_ITERATIONS):
        for i in range(len(state)):
            trial[i] = state[i]
        for stage in range(_STAGES):
            for i in range(len(free)):
                trial[free[i]] = state[free[i]] + changes[stage, i]
            field_at(problem.kernel, trial, work, slope)
            for i in range(len(free)):
                rise = 0.0
                for other in range(_STAGES):
                    rise += _SLOPES[stage, other] * changes[other, i]
                miss = _along(slope, free[i], held[i]) - rise / step
                for mode in range(len(_SHIFTS)):
                    modes[mode, i] = (modes[mode, i] if stage else 0j) + _TO_MODES[mode, stage] * miss
        for mode in range(len(_SHIFTS)):
            for first in range(0, len(free), n):
                _solve(factors[mode], pivots[mode], modes[mode, first : first + n])
        correction, error = 0.0, 0.0
        for i in range(len(free)):
            size = abs(trial[free[i]])
            allowed = problem.tolerance * (size + _LEAST_SIZE if problem.is_relative[i] else 1.0) + _ROUNDING * size
            scale, last, next_to_last = 1 / allowed, 0.0, 0.0
            for stage in range(_STAGES):
                update = 0.0
                for mode in range(len(_SHIFTS)):
                    update += (_FROM_MODES[stage, mode] * modes[mode, i]).real
                changes[stage, i] += update
                correction = max(correction, abs(update) * scale)
                last += _COEFFICIENTS[-1, stage] * changes[stage, i]
                next_to_last += _COEFFICIENTS[-2, stage] * changes[stage, i]
            if not np.isfinite(last):
                return np.inf
            error = max(error, max(abs(last), 0.01 * abs(next_to_last)) * scale)  # by symmetry, one may vanish
        if correction * (min(1.0, 2 * correction / before) if iteration > 1 else 1.0) < _CONVERGED:
            return error
        if iteration > 2 and correction > before:
            break
        before = correction
    return np.inf


@compiled(inline="always")
def _along(values: Floats, entry: int, reference: int) -> float:
    return float(values[entry] - (values[reference] if reference >= 0 else 0.0))


@inner
def _add_polynomial(changes: Floats, places: Integers, at: float, out: Floats) -> None:
    for stage in range(_STAGES):
        weight = 1.0
        for other in range(_STAGES + 1):
            if other != stage + 1:
                weight *= (at - _NODES[other]) / (_NODES[stage + 1] - _NODES[other])
        for i in range(len(places)):
            out[places[i]] += weight * changes[stage, i]


@inner
def _factorise(matrix: Complexes, pivots: Integers) -> None:
    """LU in place, with the inverses on the diagonal. A single column stands for a diagonal matrix.

    For the few unknowns of most games, a call of LAPACK would take longer than the work.
    """
    for k in range(len(matrix)):
        if matrix.shape[1] == 1:
            matrix[k, 0] = 1 / matrix[k, 0]
            continue
        largest = 0.0
        pivots[k] = k
        for i in range(k, len(matrix)):
            size = abs(matrix[i, k].real) + abs(matrix[i, k].imag)
            if size > largest:
                largest, pivots[k] = size, i
        for j in range(len(matrix)):
            matrix[k, j], matrix[pivots[k], j] = matrix[pivots[k], j], matrix[k, j]
        matrix[k, k] = 1 / matrix[k, k] if largest > 0 else np.nan
        for i in range(k + 1, len(matrix)):
            matrix[i, k] = factor = matrix[i, k] * matrix[k, k]
            for j in range(k + 1, len(matrix) if factor != 0 else 0):
                matrix[i, j] -= factor * matrix[k, j]


@inner
def _solve(factors: Complexes, pivots: Integers, vector: Complexes) -> None:
    if factors.shape[1] == 1:
        for i in range(len(vector)):
            vector[i] *= factors[i, 0]
        return
    for i in range(len(vector)):
        value, vector[pivots[i]] = vector[pivots[i]], vector[i]
        for j in range(i):
            value -= factors[i, j] * vector[j]
        vector[i] = value
    for i in range(len(vector) - 1, -1, -1):
        value = vector[i]
        for j in range(i + 1, len(vector)):
            value -= factors[i, j] * vector[j]
        vector[i] = value * factors[i, i]
