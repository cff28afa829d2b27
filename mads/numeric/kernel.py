"""How compiled code calls a model's equations.

A kernel is a pair of C functions, passed by address: numba cannot cache a function that takes another jitted function.
Each has the arguments (u, reals, integers, x, out), and leaves the probabilities in x on its way to the result.
`reals` holds each agent's alpha, each agent's beta, the formulas' parameters, and then the tables, row by row.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from mads.common.jit import compiled
from mads.models.game import Floats

_REALS = types.CPointer(types.float64)
SIGNATURE = types.void(_REALS, _REALS, types.CPointer(types.int64), _REALS, _REALS)


class Kernel(NamedTuple):
    field: int
    jacobian: int
    reals: Floats
    integers: NDArray[np.int64]
    offsets: NDArray[np.int64]  # agent s has the entries offsets[s] to offsets[s + 1]


@intrinsic
def _call_address(_typing: Any, address: Any, u: Any, reals: Any, integers: Any, x: Any, out: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointers = [
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip(signature.args[1:], values[1:], strict=True)
        ]
        function_type = ir.FunctionType(ir.VoidType(), [pointer.type for pointer in pointers])
        builder.call(builder.inttoptr(values[0], function_type.as_pointer()), pointers)
        return context.get_dummy_value()

    return types.void(types.int64, u, reals, integers, x, out), generate


@compiled(inline="always")
def call(address: int, u: Floats, reals: Floats, integers: NDArray[np.int64], x: Floats, out: Floats) -> None:
    """Call a function with the kernels' signature. All arrays must be contiguous."""
    _call_address(address, u, reals, integers, x, out)


@compiled(inline="always")
def field_at(kernel: Kernel, u: Floats, x: Floats, out: Floats) -> None:
    call(kernel.field, u, kernel.reals, kernel.integers, x, out)


@compiled(inline="always")
def kernel_of_row(kernel: Kernel, reals: Floats, row: int) -> Kernel:
    """`reals` has a row for each orbit, or one for all."""
    return Kernel(kernel.field, kernel.jacobian, reals[row % len(reals)], kernel.integers, kernel.offsets)


@compiled
def call_on_rows(address: int, kernel: Kernel, states: Floats, out: Floats) -> None:
    x = np.empty(states.shape[1])
    for row in range(len(states)):
        call(address, states[row], kernel.reals, kernel.integers, x, out[row])
