"""A vector of whole numbers for numba's kernels, with one lane for each of several independent runs.

A vector fills one cache line, so it holds 64 lanes of int8 and 8 of int64. LLVM maps it to the registers that the CPU
has, and the result is the same on all. Vectors have the operators +, -, &, ^ and <=. Sums wrap around, and a comparison
gives a mask: -1 in the lanes where it holds, and 0 in the others.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

VECTOR_BYTES = 64


def lane_count(kind: np.dtype) -> int:
    return VECTOR_BYTES // kind.itemsize


def aligned_vectors(count: int, kind: np.dtype) -> np.ndarray:
    """Room for `count` vectors in a row, none of which straddles two cache lines."""
    room = np.zeros((count + 1) * VECTOR_BYTES, np.uint8)
    start = -room.ctypes.data % VECTOR_BYTES
    return room[start : start + count * VECTOR_BYTES].view(kind)


class _Vector(types.Type):
    def __init__(self, lane: types.Integer) -> None:
        self.lane = lane
        super().__init__(f"vector of {lane}")

    @property
    def llvm_type(self) -> ir.VectorType:
        return ir.VectorType(ir.IntType(self.lane.bitwidth), 8 * VECTOR_BYTES // self.lane.bitwidth)


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, vector.llvm_type)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of array[index], which are the first two arguments."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [context.cast(builder, arguments[1], signature.args[1], types.intp)])


@intrinsic
def load(_typing: Any, array: Any, index: Any) -> Any:
    """`load(array, index)` is the vector that begins at array[index]. Like the others, it checks no bounds."""
    vector = _Vector(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, vector.llvm_type.as_pointer()), align=1)

    return vector(array, index), emit


@intrinsic
def store(_typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """`store(array, index, vector)` writes the vector from array[index] on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        builder.store(arguments[2], builder.bitcast(address, vector.llvm_type.as_pointer()), align=1)

    return types.void(array, index, vector), emit


@intrinsic
def broadcast(_typing: Any, array: Any, index: Any) -> Any:
    """`broadcast(array, index)` has array[index] in every lane."""
    vector = _Vector(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value, blank = builder.load(_address(context, builder, signature, arguments)), vector.llvm_type(ir.Undefined)
        in_first_lane = builder.insert_element(blank, value, ir.IntType(32)(0))
        return builder.shuffle_vector(in_first_lane, blank, ir.VectorType(ir.IntType(32), blank.type.count)(None))

    return vector(array, index), emit


def _define(operation: Callable[[Any, Any], Any], instruction: Callable[[Any, Any, Any], Any]) -> None:
    """Let a Python operator on two vectors emit an LLVM instruction."""

    @intrinsic
    def lane_by_lane(_typing: Any, left: Any, right: Any) -> Any:
        return left(left, right), lambda _context, builder, _signature, arguments: instruction(builder, *arguments)

    @overload(operation)
    def for_vectors(left: Any, right: Any) -> Any:
        if not (isinstance(left, _Vector) and left == right):
            return None

        def apply(left: Any, right: Any) -> Any:
            return lane_by_lane(left, right)

        return apply


_define(operator.add, ir.IRBuilder.add)
_define(operator.sub, ir.IRBuilder.sub)
_define(operator.and_, ir.IRBuilder.and_)
_define(operator.xor, ir.IRBuilder.xor)
_define(operator.le, lambda builder, left, right: builder.sext(builder.icmp_signed("<=", left, right), left.type))
