"""An exponential for numba's loops. The C library's keeps a loop out of the SIMD lanes."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from mads.compile.native.values import SMALLEST_LOG, Value


@intrinsic
def exponential(_typing: Any, _argument: Any) -> Any:
    """For arguments up to 700."""
    return types.float64(
        types.float64
    ), lambda _, builder, __, values: Value(builder, values[0]).exp(SMALLEST_LOG).value
