"""A stretch of orbit together with its derivatives with respect to the start and to a parameter.

The extended state is the orbit, a twin orbit under slightly different numbers, and some tangent vectors. Both orbits
take the same steps, so their difference is free of the noise that two adaptive runs would have.
"""

from functools import cache
from typing import Any

import numpy as np
from numba import carray

from mads.common.jit import callback
from mads.models.game import Floats
from mads.numeric.dop853 import advance
from mads.numeric.kernel import SIGNATURE, Kernel, call

_FIELD, _JACOBIAN, _SIZE, _VECTORS, _REALS, _INTEGERS, _HEADER = range(7)
_SHRINK = 1e-2  # tangent vectors need fewer digits than the orbit, and the tolerance is absolute
_MAX_STEPS = 20_000


def stretch(kernel: Kernel, u: Floats, times: Floats, tolerance: float) -> Floats:
    """The state at each time, or NaN where the orbit could not be followed."""
    out = np.full((len(times), len(u)), np.nan)
    advance(kernel, u.copy(), 0.0, times[-1] / 8, times, out, tolerance, _MAX_STEPS)
    return out


def stretch_with_derivatives(
    kernel: Kernel, twin_reals: Floats, u: Floats, vectors: Floats, time: float, tolerance: float
) -> tuple[Floats, Floats, Floats]:
    """The end of the orbit from u, the end of its twin, and the images of the rows of `vectors`."""
    size = len(u)
    header = [kernel.field, kernel.jacobian, size, len(vectors), len(kernel.reals), len(kernel.integers)]
    extended = kernel._replace(
        field=_extended_callback().address,
        reals=np.concatenate([kernel.reals, twin_reals, np.empty(size * size)]),
        integers=np.concatenate([header, kernel.integers]),
    )
    end = stretch(extended, np.concatenate([u, u, _SHRINK * vectors.ravel()]), np.array([time]), tolerance)
    rows = end.reshape(-1, size)
    return rows[0], rows[1], rows[2:] / _SHRINK


@cache
def _extended_callback() -> Any:
    return callback(_extended_field, SIGNATURE)


def _extended_field(u_at: Any, reals_at: Any, integers_at: Any, x_at: Any, out_at: Any) -> None:
    """`reals` holds the orbit's numbers, the twin's, and room for the Jacobian."""
    size, count, rows = integers_at[_SIZE], integers_at[_REALS], 2 + integers_at[_VECTORS]
    integers = carray(integers_at, _HEADER + integers_at[_INTEGERS])[_HEADER:]
    reals, x = carray(reals_at, 2 * count + size * size), carray(x_at, size)
    u, out, jacobian = carray(u_at, (rows, size)), carray(out_at, (rows, size)), reals[2 * count :]
    call(integers_at[_FIELD], u[0], reals, integers, x, out[0])
    call(integers_at[_FIELD], u[1], reals[count:], integers, x, out[1])
    call(integers_at[_JACOBIAN], u[0], reals, integers, x, jacobian)
    for row in range(2, rows):
        for i in range(size):
            total = 0.0
            for j in range(size):
                total += jacobian[i * size + j] * u[row, j]
            out[row, i] = total
