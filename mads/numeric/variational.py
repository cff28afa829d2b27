"""Tangent vectors for any model. The orbit and its vectors make one longer state, with a kernel of its own.

That kernel's `integers` are a header followed by the model's own.
"""

from functools import cache
from typing import Any

import numpy as np
from numba import carray
from numpy.typing import NDArray

from mads.common.jit import callback, compiled
from mads.models.game import Floats
from mads.numeric.dop853 import advance
from mads.numeric.kernel import SIGNATURE, Kernel, call, field_at
from mads.numeric.orthonormal import orthonormalise
from mads.numeric.spells import steps_per_spell
from mads.numeric.system import System

_FIELD, _JACOBIAN, _SIZE, _COUNT, _HEADER = range(5)
_ALWAYS_DENSE = 32  # actions
_NUDGE = 1e-5  # balances truncation against rounding in a central difference
_DIFFERENCE_TOLERANCE = 1e-8  # any tighter, and the steps would chase the differences' rounding


class GeneralCarrier:
    """Large models never form the Jacobian: its product with a vector is a central difference of the field."""

    def __init__(self, system: System, start: Floats, vectors: Floats, tolerance: float) -> None:
        size, count, inner = len(start), vectors.shape[1], system.kernel
        dense = size <= max(_ALWAYS_DENSE, 2 * count)
        header = np.array([inner.field, inner.jacobian if dense else 0, size, count])
        self._kernel = inner._replace(field=_callback().address, integers=np.concatenate([header, inner.integers]))
        # The tolerance is absolute, so shorter vectors are held to a looser one.
        self._length = 1.0 if dense else min(1.0, tolerance / _DIFFERENCE_TOLERANCE)
        padded = np.insert(vectors, np.cumsum(system.sizes - 1), 0.0, axis=0)
        self._state = np.concatenate([start, self._length * padded.ravel()])
        self.point = self._state[:size]
        self._discrete, self._tolerance, self._step = system.game.discrete, tolerance, 0.1 / system.rate
        self._budget = 1 + steps_per_spell(system) // (1 + 2 * count)

    def u(self, points: Floats) -> Floats:
        return points

    def spell(self, time: float, end: float, growth: Floats) -> float:
        if self._discrete:
            time = _iterate(self._kernel, self._state, time, min(end, time + 10 * self._budget), growth, self._length)
        else:
            time, self._step = _integrate(
                self._kernel, self._state, time, self._step, end, growth, self._length, self._tolerance, self._budget
            )
        return time if self._step > 0 and np.isfinite(self._state).all() else np.nan


@cache
def _callback() -> Any:
    return callback(_extended_field, SIGNATURE)


def _extended_field(state_at: Any, reals_at: Any, integers_at: Any, x_at: Any, out_at: Any) -> None:
    integers, reals = carray(integers_at, _HEADER + 1), carray(reals_at, 1)
    size, count = integers[_SIZE], integers[_COUNT]
    state, x, out = carray(state_at, size * (1 + count)), carray(x_at, size), carray(out_at, size * (1 + count))
    call(integers[_FIELD], state, reals, integers[_HEADER:], x, out)
    if integers[_JACOBIAN]:
        _multiply(state, reals, integers, x, out)
    else:
        _differentiate(state, reals, integers, x, out)


@compiled(inline="always")
def _multiply(state: Floats, reals: Floats, integers: NDArray[np.int64], x: Floats, out: Floats) -> None:
    size, count = integers[_SIZE], integers[_COUNT]
    jacobian = np.empty(size * size)
    call(integers[_JACOBIAN], state, reals, integers[_HEADER:], x, jacobian)
    vectors, products = state[size:].reshape(size, count), out[size:].reshape(size, count)
    products[:] = 0.0
    for i in range(size):
        for j in range(size):
            entry = jacobian[i * size + j]
            if entry != 0:  # most are zero in a network
                for column in range(count):
                    products[i, column] += entry * vectors[j, column]


@compiled(inline="always")
def _differentiate(state: Floats, reals: Floats, integers: NDArray[np.int64], x: Floats, out: Floats) -> None:
    size, count = integers[_SIZE], integers[_COUNT]
    nudged, slope = np.empty(size), np.empty(size)
    for column in range(count):
        largest = 1e-300
        for i in range(size):
            largest = max(largest, abs(state[size + i * count + column]))
            out[size + i * count + column] = 0.0
        for side in range(2):
            nudge = (1 - 2 * side) * _NUDGE / largest
            for i in range(size):
                nudged[i] = state[i] + nudge * state[size + i * count + column]
            call(integers[_FIELD], nudged, reals, integers[_HEADER:], x, slope)
            for i in range(size):
                out[size + i * count + column] += slope[i] * (0.5 / nudge)


@compiled
def _renew(offsets: NDArray[np.int64], state: Floats, growth: Floats, length: float) -> None:
    """A vector's part along (1, ..., 1) of an agent changes no probability, and would pose as an exponent -alpha."""
    size = offsets[-1]
    vectors = state[size:].reshape(size, len(growth))
    for agent in range(len(offsets) - 1):
        for i in range(offsets[agent], offsets[agent + 1]):
            for column in range(len(growth)):
                vectors[i, column] -= vectors[offsets[agent + 1] - 1, column]
    orthonormalise(vectors, growth, length)


@compiled
def _iterate(kernel: Kernel, state: Floats, time: float, end: float, growth: Floats, length: float) -> float:
    x, change = np.empty(len(state)), np.empty(len(state))
    while time < end:
        field_at(kernel, state, x, change)
        for i in range(len(state)):
            state[i] += change[i]
        _renew(kernel.offsets, state, growth, length)
        time += 1
    return time


@compiled
def _integrate(
    kernel: Kernel,
    state: Floats,
    time: float,
    step: float,
    end: float,
    growth: Floats,
    length: float,
    tolerance: float,
    budget: int,
) -> tuple[float, float]:
    times, out = np.full(1, end), np.empty((1, len(state)))
    for _ in range(budget):
        # With a plain 1, numba would compile `advance` a second time, for that literal.
        time, step, _filled = advance(kernel, state, time, step, times, out, tolerance, len(times))
        _renew(kernel.offsets, state, growth, length)
        if time >= end or step == 0:
            break
    return time, step
