"""One step as an LLVM function, with the kernels' signature (state, numbers, unused, clock, series).

Arrays are made of rows with an entry for each SIMD lane. Lanes hold separate orbits, or the agents of a packed shape.

    state       the rows w; then a single orbit's tangent vectors, as [coordinate, vector]
    numbers     1/(absolute tolerance), 1/(relative tolerance) and the shape's own
    clock       each orbit's time, and the end, which a step never passes
    series      receives the coefficients of a single orbit without vectors, as [order, coordinate]
"""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from llvmlite import ir

from mads.numeric.taylor.series import Learner, Series, expand
from mads.numeric.taylor.shape import ORDER, Shape
from mads.numeric.taylor.values import DOUBLE, Memory, Value, pairwise, polynomial

NAME = "step"
_INVISIBLE = 30.0  # an action this far behind the leader, in log x, leaves no trace in the last coefficients
_RESOLVED_RISE = 6.0  # in log x; the series of such an exponential is converging by its last term
_GUARDED_ORDERS = 4
_VECTOR_WEIGHT = 1 / 32  # exponents need fewer digits than the orbit
_TINY = 1e-290


class Plan(NamedTuple):
    shape: Shape
    lanes: int = 1
    orbits: int = 1  # 1, or one in each lane
    vectors: int = 0


def step_module(plan: Plan) -> ir.Module:
    module = ir.Module()
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), [DOUBLE.as_pointer()] * 5), NAME)
    for argument in function.args:
        argument.add_attribute("noalias")
    builder = ir.IRBuilder(function.append_basic_block())
    _record_step(plan, *(Memory(builder, argument, plan.lanes) for argument in function.args))
    builder.ret_void()
    return module


def _record_step(plan: Plan, state: Memory, numbers: Memory, _: Memory, clock: Memory, series: Memory) -> None:
    vectors, clock = state.reshaped(plan.vectors, plan.shape.dimension), clock.reshaped(plan.orbits)
    learners = expand(plan.shape, _rows(numbers, 2), _rows(state), _rows(vectors) if plan.vectors else iter(()))
    w, dw = [w for own in learners for w in own.w], [dw for own in learners for dw in own.dw]
    speed = _largest(w, 1)
    if packed := plan.lanes > plan.orbits:
        speed = pairwise(Value.max, speed.lanes())  # one agent may stand still for an instant
    length = _accurate_length(w, dw, numbers[0], numbers[1] / speed.max(_TINY)).min(_safe_length(learners))
    if packed:
        length = pairwise(Value.min, length.lanes())
    # Taking the step as a difference of times keeps their rounding from adding up.
    reached = (clock[0] + length.rough_exp2()).min(clock[1])
    step, clock[0] = reached - clock[0], reached
    for memory, coordinates in ((state, w), (vectors, dw)):
        for row, own in enumerate(coordinates):
            memory[row] = own(0) + polynomial([own(order) for order in range(1, ORDER + 1)], step) * step
    if plan.orbits == 1 and not plan.vectors:
        for row, coefficient in enumerate(own(order) for order in range(ORDER + 1) for own in w):
            series[row] = coefficient


def _rows(memory: Memory, first: int = 0) -> Iterator[Value]:
    return (memory[row] for row in count(first))


def _accurate_length(w: list[Series], dw: list[Series], absolute: Value, relative: Value) -> Value:
    """log2 of the step at which the last two terms reach the tolerance; by symmetry, one of them may vanish.

    The last term must also be small beside the first. Otherwise a motion below the tolerance would be followed
    wrongly, such as the slow departure from a saddle.
    """

    def size(order: int) -> Value:
        largest = _largest(w, order)
        return largest.max(pairwise(Value.max, _largest(dw, order).lanes()) * _VECTOR_WEIGHT) if dw else largest

    lower = (size(ORDER - 1) * absolute).max(_largest(w, ORDER) * relative)
    return _root(lower, ORDER - 1).min(_root(size(ORDER) * absolute, ORDER))


def _safe_length(learners: list[Learner]) -> Value:
    """log2 of a step within which no nearly extinct action can surface unseen, as it does on a heteroclinic cycle.

    The first four terms of the rise of log x may take 1, 1/2, 1/3 and 1/4 of an action's room, and so 2.1 in all.
    """
    closeness = [
        [log.constant(1) / (log * (-1 / 2.1) - _INVISIBLE / 2.1).max(_RESOLVED_RISE) for log in own.logs]
        for own in learners
    ]
    lengths = []
    for order in range(_GUARDED_ORDERS):
        rises = [
            rate * near
            for own, row in zip(learners, closeness, strict=True)
            for rate, near in zip(own.motion.excess(order), row, strict=True)
        ]
        lengths.append(_root(pairwise(Value.max, rises), order + 1))
    return pairwise(Value.min, lengths)


def _largest(coordinates: list[Series], order: int) -> Value:
    return pairwise(Value.max, (abs(own(order)) for own in coordinates))


def _root(coefficient: Value, power: int) -> Value:
    """log2 of the h at which coefficient * h^power is 1."""
    return coefficient.max(_TINY).rough_log2() * (-1 / power)
