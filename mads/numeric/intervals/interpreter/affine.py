"""The interpreter: the values of code over a box, in interval and in affine arithmetic. Each tightens the other.

A form is a row: a centre, a coefficient for each of some symbols that lie in [-1, 1], and a bound on what is left out.
That bound is of second order in the size of the box, and terms that cancel do so in the coefficients.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mads.common.runtime.jit import compiled, inner
from mads.models.game.game import Floats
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
    WITHIN,
    image,
    value_at,
)
from mads.numeric.intervals.rounding import EPSILON, PADDING, SLACK, TINY, above, below, product

NOWHERE, IN_PART, THROUGHOUT = range(3)  # where in a box the code is defined
ROUNDING = 2 * EPSILON  # of two operations in a row, twice over


class Code(NamedTuple):
    """The steps that some outputs need. The inputs come first, and their rows are not read."""

    steps: NDArray[np.int64]  # [step, 3]: an operation and two earlier steps
    constants: Floats  # [step, 2]
    outputs: NDArray[np.int64]


def enclose(code: Code, boxes: Floats, forms: Floats | None = None) -> tuple[Floats, Floats]:
    """The outputs' intervals [box, 2, output] and forms [box, output, :] over boxes [box, 2, input].

    They are NaN unless the code is defined throughout a neighbourhood of the box. `forms` are those of the inputs.
    """
    forms = np.full((len(boxes), boxes.shape[2], 2), np.inf) if forms is None else np.ascontiguousarray(forms)
    ranges = np.full((len(boxes), 2, len(code.outputs)), np.nan)
    found = np.full((len(boxes), len(code.outputs), forms.shape[2]), np.nan)
    work = np.empty((len(code.steps), 3)), np.empty((len(code.steps), forms.shape[2]))
    enclose_all(code, np.ascontiguousarray(boxes), forms, ranges, found, *work)
    is_no_box = ~(boxes[:, 0] <= boxes[:, 1]).all(axis=1)  # a product would read a NaN as 0
    ranges[is_no_box] = found[is_no_box] = np.nan
    return ranges, found


@compiled(_nrt=False, no_cfunc_wrapper=True)
def enclose_all(
    code: Code, boxes: Floats, inputs: Floats, output_ranges: Floats, outputs: Floats, ranges: Floats, forms: Floats
) -> None:
    for box in range(len(boxes)):
        for j in range(boxes.shape[2]):
            for k in range(forms.shape[1]):
                forms[j, k] = inputs[box, j, k]
            settle(ranges, forms, j, boxes[box, 0, j], boxes[box, 1, j])
        if forward(code, boxes.shape[2], ranges, forms) == THROUGHOUT:
            for i in range(len(code.outputs)):
                step = code.outputs[i]
                output_ranges[box, 0, i], output_ranges[box, 1, i] = ranges[step, 0], ranges[step, 1]
                for k in range(forms.shape[1]):
                    outputs[box, i, k] = forms[step, k]


@inner
def forward(code: Code, inputs: int, ranges: Floats, forms: Floats) -> int:
    """Fill in each step's form, and its row of `ranges`: the ends of its interval, and the sum of |coefficients|."""
    defined, last = THROUGHOUT, forms.shape[1] - 1
    for step in range(inputs, len(code.steps)):
        operation, a, b = code.steps[step, 0], code.steps[step, 1], code.steps[step, 2]
        if operation == CONSTANT:
            forms[step, last] = np.inf
            settle(ranges, forms, step, code.constants[step, 0], code.constants[step, 1])
            continue
        a_low, a_high, b_low, b_high = ranges[a, 0], ranges[a, 1], ranges[b, 0], ranges[b, 1]
        # The form is centre + of_a (a - its centre) + of_b (b - its centre), give or take `error`.
        centre, of_a, of_b, error = forms[a, 0], 1.0, 0.0, 0.0
        if operation == ADD:
            low, high, centre, of_b = below(a_low + b_low), above(a_high + b_high), centre + forms[b, 0], 1.0
        elif operation == SUBTRACT:
            low, high, centre, of_b = below(a_low - b_high), above(a_high - b_low), centre - forms[b, 0], -1.0
        elif operation == MULTIPLY:
            low, high = product(a_low, a_high, b_low, b_high)
            centre, of_a, of_b = centre * forms[b, 0], forms[b, 0], centre
            error = (ranges[a, 2] + forms[a, last]) * (ranges[b, 2] + forms[b, last])
        elif operation == WITHIN:
            low, high = max(a_low, b_low), min(a_high, b_high)
        elif operation == OFFSET:
            low = high = max(centre, forms[b, 0])
            error = np.inf
        else:
            if operation == LOG and a_high < 0:
                return NOWHERE
            if a_low <= 0 and (operation == LOG or (operation == RECIPROCAL and a_high >= 0)):
                defined = IN_PART
            low, high, centre, of_a, error = _function(operation, a_low, a_high, centre)
        for k in range(1, last):
            forms[step, k] = of_a * forms[a, k] + of_b * forms[b, k]
        error += ROUNDING * (abs(centre) + abs(of_a) * ranges[a, 2] + abs(of_b) * ranges[b, 2])
        forms[step, 0] = centre
        forms[step, last] = (error + abs(of_a) * forms[a, last] + abs(of_b) * forms[b, last]) * PADDING + TINY
        settle(ranges, forms, step, low, high)
        if ranges[step, 0] > ranges[step, 1]:
            return NOWHERE
    return defined


@inner
def settle(ranges: Floats, forms: Floats, step: int, low: float, high: float) -> None:
    """Narrow a step's interval by its form, and replace a form that says less than the interval."""
    last, spread = forms.shape[1] - 1, 0.0
    if forms[step, last] < np.inf:
        for k in range(1, last):
            spread += abs(forms[step, k])
        radius = (spread + forms[step, last]) * PADDING
        if radius + abs(forms[step, 0]) < np.inf:
            low, high = max(low, below(forms[step, 0] - radius)), min(high, above(forms[step, 0] + radius))
    ranges[step, 0], ranges[step, 1], ranges[step, 2] = low, high, spread
    if not (forms[step, last] < 0.5 * (high - low) and spread + abs(forms[step, 0]) < np.inf):
        for k in range(1, last):
            forms[step, k] = 0.0
        forms[step, 0] = centre = 0.5 * low + 0.5 * high if high - low < np.inf else 0.0
        forms[step, last], ranges[step, 2] = above(max(high - centre, centre - low)), 0.0


@inner
def _function(operation: int, low: float, high: float, origin: float) -> tuple[float, float, float, float, float]:
    """A function's interval; then the height at `origin`, slope and half thickness of a strip along its chord."""
    first, last, width = value_at(operation, low), value_at(operation, high), high - low
    least, most = image(operation, low, high, first, last)
    if operation == STEP or not (width > 0 and width + (most - least) < np.inf):
        return least, most, 0.0, 0.0, np.inf
    # Bounds on f'' and on -f''. The graph strays from its chord by at most width^2/8 times as much.
    convex, concave = 0.0, 0.0
    if operation == SQUARE:
        convex = 2.0
    elif operation == EXP:
        convex = most
    elif operation == LOG:
        concave = 1 / (low * low)
    elif operation == RECIPROCAL:
        convex, concave = 2 * max(most, 0.0) ** 3 + TINY, 2 * max(-least, 0.0) ** 3 + TINY
    elif operation in (SINE, TANH):
        factor = 1.0 if operation == SINE else 2 * (1 - min(max(least, -most, 0.0), 1.0) ** 2 + SLACK)
        convex, concave = factor * max(-least, 0.0), factor * max(most, 0.0)
    slope = (last - first) / width
    at_low, at_high = first - slope * (low - origin), last - slope * (high - origin)
    bottom = min(at_low, at_high) - convex * width * width / 8 * PADDING
    top = max(at_low, at_high) + (concave + TINY * (operation == LOG)) * width * width / 8 * PADDING
    if operation == RAMP and low < 0 < high:
        bottom = min(bottom, slope * origin)
    elif operation == EXP and width > 1 and slope > 0:
        touch = np.log(slope)
        bottom = max(bottom, slope * (1 + origin - touch - 2 * SLACK * (1 + abs(origin) + abs(touch))))
    magnitude = max(abs(first), abs(last)) + abs(slope) * (abs(low - origin) + abs(high - origin))
    error = 0.5 * (top - bottom) + SLACK * magnitude
    return least, most, 0.5 * (top + bottom), slope, error if magnitude < np.inf else np.inf
