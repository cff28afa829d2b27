"""How compiled code calls a model's equations.

Functions are passed by address, as numba cannot cache a function that takes another jitted function. All take five
pointers, of which the third is to integers. A field's are (state, parameters, integers, work, out).
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from mads.common.runtime.jit import compiled
from mads.models.game.game import Floats

_DOUBLES = types.CPointer(types.float64)
SIGNATURE = types.void(_DOUBLES, _DOUBLES, types.CPointer(types.int64), _DOUBLES, _DOUBLES)

# The work space begins with rows as long as the state. The changes of these four follow, from the row CHANGE on.
U, X, LOG, REWARD, CHANGE = range(5)

# The kinds of block, as far as an integrator must know them.
SIMPLEX = 0  # only differences of its entries matter, and one may be far behind the others
LINE = 1  # a variable's value, whose error counts relative to its size
LOGARITHM = 2  # a variable's distance from an invariant end, which may be too small to show for a while
CLOCK = 3


class Kernel(NamedTuple):
    field: int
    parameters: Floats  # every number of the model that is read at run time: rates, constants and payoffs
    integers: NDArray[np.int64]
    blocks: NDArray[np.int64]  # [3, block]: its first entry, the one after its last, and its kind
    work: int  # the length of the work space, which starts out as zeros


@intrinsic
def _call_address(_typing: Any, address: Any, first: Any, second: Any, integers: Any, work: Any, out: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointers = [
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip(signature.args[1:], values[1:], strict=True)
        ]
        function_type = ir.FunctionType(ir.VoidType(), [pointer.type for pointer in pointers])
        builder.call(builder.inttoptr(values[0], function_type.as_pointer()), pointers)
        return context.get_dummy_value()

    return types.void(types.int64, first, second, integers, work, out), generate


@compiled(inline="always")
def call(address: int, first: Floats, second: Floats, integers: NDArray[np.int64], work: Floats, out: Floats) -> None:
    """All arrays must be contiguous."""
    _call_address(address, first, second, integers, work, out)


@compiled(inline="always")
def field_at(kernel: Kernel, u: Floats, work: Floats, out: Floats) -> None:
    call(kernel.field, u, kernel.parameters, kernel.integers, work, out)


@compiled(inline="always")
def kernel_of_row(kernel: Kernel, parameters: Floats, row: int) -> Kernel:
    """`parameters` has a row for each orbit, or one for all."""
    return Kernel(kernel.field, parameters[row % len(parameters)], kernel.integers, kernel.blocks, kernel.work)


@compiled
def field_of_rows(kernel: Kernel, states: Floats, parameters: Floats, out: Floats) -> None:
    work = np.zeros(kernel.work)
    for row in range(len(states)):
        field_at(kernel_of_row(kernel, parameters, row), states[row], work, out[row])
