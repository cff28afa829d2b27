"""The Taylor coefficients of orbits, by automatic differentiation in midpoint-radius arithmetic.

Two recurrences serve every operation: Cauchy's product, and the chain rule w' = slope * a'. Each function's slope is
one more row of the code. Many orbits run side by side, in the processor's lanes, and none affects another.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from mads.common.runtime.jit import compiled, inner
from mads.common.runtime.threads import default_threads, in_threads
from mads.models.game.game import Floats
from mads.numeric.intervals.interpreter.assembler import bounds_of
from mads.numeric.intervals.interpreter.lowering import Lowering
from mads.numeric.intervals.interpreter.operations import (
    ADD,
    CONSTANT,
    EXP,
    LOG,
    MULTIPLY,
    OFFSET,
    RAMP,
    RECIPROCAL,
    SINE,
    SQUARE,
    STEP,
    SUBTRACT,
    TANH,
    image,
    value_at,
)
from mads.numeric.intervals.matrices import Enclosed
from mads.numeric.intervals.motion.equations import Equations
from mads.numeric.intervals.rounding import EPSILON, PADDING, TINY

_MOST_LANES, _FEWEST_LANES = 64, 16
_WORK_FOR_A_THREAD = 2e7  # products of coefficients, which take some milliseconds


class SeriesCode(NamedTuple):
    """The interpreter's `Code`, in which a function's second operand is the row of its slope. That may come later."""

    steps: NDArray[np.int64]  # [row, 3]
    constants: Floats  # [row, 2]: a midpoint and a radius
    is_constant: NDArray[np.bool_]  # [row]: in time
    outputs: NDArray[np.int64]  # the derivative of each input


def series_code(equations: Equations, also_needed: Sequence[sp.Expr] = ()) -> SeriesCode:
    """Orbits get no bounds where one of `also_needed` has no value."""
    inputs = len(equations.inputs)
    code = Lowering(equations.program, equations.inputs).code([*equations.field, *also_needed])
    steps, ends = code.steps.tolist(), code.constants.tolist()

    def append(operation: int, a: int = 0, b: int = 0, value: sp.Expr = sp.S.Zero) -> int:
        steps.append([operation, a, b])
        ends.append(bounds_of(value))
        return len(steps) - 1

    zero, one, quarter_turn = (append(CONSTANT, value=value) for value in (sp.S.Zero, sp.S.One, sp.pi / 2))

    def slope_of_reciprocal(row: int) -> int:
        return append(SUBTRACT, zero, append(MULTIPLY, row, row))

    for row, (operation, a, _) in enumerate(code.steps.tolist()):
        if operation == SQUARE:
            steps[row] = [MULTIPLY, a, a]
        elif operation == EXP:
            steps[row][2] = row
        elif operation == RECIPROCAL:
            steps[row][2] = slope_of_reciprocal(row)
        elif operation == LOG:
            reciprocal = steps[row][2] = append(RECIPROCAL, a)
            steps[reciprocal][2] = slope_of_reciprocal(reciprocal)
        elif operation == TANH:
            steps[row][2] = append(SUBTRACT, one, append(MULTIPLY, row, row))
        elif operation == SINE:
            steps[row][2] = append(SINE, append(ADD, a, quarter_turn), append(SUBTRACT, zero, row))
        elif operation == RAMP:
            steps[row][2] = append(STEP, a)

    is_constant = [False] * inputs
    for operation, a, b in steps[inputs:]:
        operands = (a, b) if operation in (ADD, SUBTRACT, MULTIPLY) else (a,)
        is_constant.append(operation in (CONSTANT, OFFSET, STEP) or all(is_constant[each] for each in operands))
    constants = Enclosed.between(*np.transpose(ends))
    balls = np.column_stack([constants.middle, constants.radius])
    return SeriesCode(np.array(steps, dtype=np.int64), balls, np.array(is_constant), code.outputs[:inputs].copy())


def coefficients(code: SeriesCode, starts: Enclosed, units: Floats, order: int, bounded: bool = True) -> Enclosed:
    """[orbit, input, power]: of the orbits from `starts` [orbit, input], as series in time over `units` [orbit].

    They are NaN unless the code is smooth around the start. Without `bounded` the radii mean nothing, which is faster.
    """
    middle, radius = np.empty((2, *starts.middle.shape, order + 1))
    middle[..., 0], radius[..., 0] = starts.middle, starts.radius
    units = np.ascontiguousarray(units, dtype=float)

    def expand(part: slice) -> None:
        lanes = _MOST_LANES if len(units[part]) > _FEWEST_LANES else _FEWEST_LANES
        work = np.zeros((2, len(code.steps), order + 1, lanes))
        _expand(code, units[part], bounded, middle[part], radius[part], work[0], work[1])

    products = len(units) * len(code.steps) * order**2
    threads = int(min(default_threads(), products / _WORK_FOR_A_THREAD, len(units) / _MOST_LANES))
    if threads < 2:
        expand(slice(None))
    else:
        size = -(-len(units) // threads)
        in_threads(expand, [slice(first, first + size) for first in range(0, len(units), size)])
    return Enclosed(middle, radius)


@compiled
def _expand(
    code: SeriesCode, units: Floats, bounded: bool, middle: Floats, radius: Floats, mid: Floats, rad: Floats
) -> None:
    """`mid` and `rad` [row, power, lane] are the series of every row."""
    orbits, inputs, powers = middle.shape
    for first in range(0, orbits, mid.shape[2]):
        lanes = min(mid.shape[2], orbits - first)
        for row in range(inputs):
            for lane in range(lanes):
                mid[row, 0, lane], rad[row, 0, lane] = middle[first + lane, row, 0], radius[first + lane, row, 0]
        for power in range(powers - 1):
            for row in range(inputs, len(code.steps)):
                if power == 0 or not code.is_constant[row]:
                    _next_coefficient(code, row, power, bounded, mid, rad)
            for row in range(inputs):
                output = code.outputs[row]
                for lane in range(lanes):
                    factor = units[first + lane] / (power + 1)
                    value = mid[output, power, lane] * factor
                    error = (rad[output, power, lane] * abs(factor) + 2 * EPSILON * abs(value)) * PADDING + TINY
                    mid[row, power + 1, lane] = middle[first + lane, row, power + 1] = value
                    rad[row, power + 1, lane] = radius[first + lane, row, power + 1] = error
        for lane in range(lanes):
            is_defined = True
            for row in range(len(code.steps)):
                is_defined &= abs(mid[row, 0, lane]) + rad[row, 0, lane] < np.inf
            if not is_defined:
                for row in range(inputs):
                    for power in range(1, powers):
                        middle[first + lane, row, power] = radius[first + lane, row, power] = np.nan


@inner
def _next_coefficient(code: SeriesCode, row: int, power: int, bounded: bool, mid: Floats, rad: Floats) -> None:
    operation, a, b = code.steps[row, 0], code.steps[row, 1], code.steps[row, 2]
    lanes = mid.shape[2]
    if operation in (ADD, SUBTRACT):
        sign = 1.0 if operation == ADD else -1.0
        out, out_radius = mid[row, power], rad[row, power]
        left, left_radius, right, right_radius = mid[a, power], rad[a, power], mid[b, power], rad[b, power]
        for lane in range(lanes):
            out[lane] = left[lane] + sign * right[lane]
        if bounded:
            for lane in range(lanes):
                out_radius[lane] = (left_radius[lane] + right_radius[lane] + EPSILON * abs(out[lane])) * PADDING
    elif operation == MULTIPLY:
        first, last = power if code.is_constant[b] else 0, 0 if code.is_constant[a] else power
        _convolve(row, a, b, power, first, last, False, bounded, mid, rad)
    elif power > 0:
        _convolve(row, a, b, power, 1, power, True, bounded, mid, rad)
    else:
        for lane in range(lanes):
            if operation == CONSTANT:
                value, error = code.constants[row, 0], code.constants[row, 1]
            elif operation == OFFSET:
                value, error = max(mid[a, 0, lane], mid[b, 0, lane]), 0.0
            else:
                value, error = _function(operation, mid[a, 0, lane], rad[a, 0, lane], bounded)
            mid[row, 0, lane], rad[row, 0, lane] = value, error


@inner
def _convolve(
    row: int, a: int, b: int, power: int, first: int, last: int, chain: bool, bounded: bool, mid: Floats, rad: Floats
) -> None:
    """The sum of a_j b_(power - j), from j = `first` to `last`. The `chain` rule weights each term by j / power."""
    out, out_radius = mid[row, power], rad[row, power]
    rounding = (last - first + 3) * EPSILON  # of the weights, the products and their sum
    for lane in range(len(out)):
        out[lane] = out_radius[lane] = 0.0
    for j in range(first, last + 1):
        weight = j / power if chain else 1.0
        left, left_radius, right, right_radius = mid[a, j], rad[a, j], mid[b, power - j], rad[b, power - j]
        for lane in range(len(out)):
            out[lane] += weight * left[lane] * right[lane]
        if bounded:
            for lane in range(len(out)):
                size, spread = abs(left[lane]), left_radius[lane]
                out_radius[lane] += weight * (
                    (spread + rounding * size) * abs(right[lane]) + (size + spread) * right_radius[lane]
                )
    for lane in range(len(out)):
        out_radius[lane] = out_radius[lane] * PADDING + TINY


@inner
def _function(operation: int, middle: float, radius: float, bounded: bool) -> tuple[float, float]:
    """The image of a ball. It is NaN if the ball touches a kink, a pole or the end of the domain."""
    if not bounded:
        return (1.0 if middle > 0 else 0.0) if operation == STEP else value_at(operation, middle), 0.0
    reach = (radius + EPSILON * abs(middle)) * PADDING + TINY
    low, high = middle - reach, middle + reach
    is_smooth = abs(middle) + reach < np.inf
    if operation == LOG:
        is_smooth &= low > 0
    elif operation in (RECIPROCAL, RAMP, STEP):
        is_smooth &= low > 0 or high < 0
    if not is_smooth:
        return np.nan, np.nan
    least, most = image(operation, low, high, value_at(operation, low), value_at(operation, high))
    return (least + most) / 2, (most - least) / 2 * PADDING + EPSILON * (abs(least) + abs(most)) + TINY
