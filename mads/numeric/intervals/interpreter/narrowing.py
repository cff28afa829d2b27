"""Narrowing a box to the solutions in it, by constraint propagation (HC4) and by elimination among affine forms."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mads.common.runtime.jit import compiled, inner
from mads.models.game.game import Floats
from mads.numeric.intervals.interpreter.affine import NOWHERE, ROUNDING, Code, forward
from mads.numeric.intervals.interpreter.operations import ADD, CONSTANT, MULTIPLY, SUBTRACT, WITHIN, preimage
from mads.numeric.intervals.rounding import PADDING, TINY, above, below, product, reciprocal

_MOST_PASSES = 30
_WORTHWHILE = 0.15  # the mean share by which a pass must shorten the sides, for another to follow
_WEAKEST_PIVOT = 1.0  # relative to what its row leaves uncertain


class _Tableau(NamedTuple):
    """Each row is a form for one quantity: at first an equation's linear part, and later a scaled unknown.

    An exchange solves a row for an unknown, whose column then stands for that equation's scaled remainder.
    """

    rows: Floats
    bounds: Floats  # [row]: on the size of its quantity
    solved: NDArray[np.int64]  # [row]: its unknown, or -1
    row_of: NDArray[np.int64]  # [unknown]: its row, or -1


def narrow(code: Code, equations: int, boxes: Floats) -> tuple[Floats, Floats]:
    """The boxes [box, 2, input] in which all outputs may vanish, narrowed, and forms for the inputs where they do.

    The first `equations` outputs determine as many inputs. The other outputs are redundant, and the inputs parameters.
    """
    boxes, size = boxes.copy(), boxes.shape[2]
    alive, tubes = np.empty(len(boxes), dtype=bool), np.empty((len(boxes), size, size + 2))
    integers = (np.empty(count, dtype=np.int64) for count in (equations, size))
    tableau = _Tableau(np.empty((equations, size + 2)), np.empty(equations), *integers)
    narrow_all(
        code, boxes, alive, tubes, np.empty((len(code.steps), 3)), np.empty((len(code.steps), size + 2)), tableau
    )
    return boxes[alive], tubes[alive]


@compiled(_nrt=False, no_cfunc_wrapper=True)
def narrow_all(
    code: Code, boxes: Floats, alive: np.ndarray, tubes: Floats, ranges: Floats, forms: Floats, tableau: _Tableau
) -> None:
    size = boxes.shape[2]
    for box in range(len(boxes)):
        for _ in range(_MOST_PASSES):
            for j in range(size):
                _start(ranges, forms, j, boxes[box, 0, j], boxes[box, 1, j])
            alive[box] = (
                forward(code, size, ranges, forms) != NOWHERE
                and _backward(code, size, ranges)
                and _eliminate(code, ranges, forms, tableau)
            )
            if not alive[box]:
                break
            gain = 0.0
            for j in range(size):
                before, after = boxes[box, 1, j] - boxes[box, 0, j], ranges[j, 1] - ranges[j, 0]
                gain += 1 - after / before if after < before else 0.0
                boxes[box, 0, j], boxes[box, 1, j] = ranges[j, 0], ranges[j, 1]
            if gain <= _WORTHWHILE * size:
                break
        for j in range(size if alive[box] else 0):
            row, radius = tableau.row_of[j], forms[j, j + 1]
            for k in range(size + 2):
                tubes[box, j, k] = forms[j, k] if row < 0 else radius * tableau.rows[row, k]
            if row >= 0:
                tubes[box, j, 0] += forms[j, 0]
                slip = ROUNDING * (abs(forms[j, 0]) + radius * _norm(tableau.rows, row))
                tubes[box, j, size + 1] = (tubes[box, j, size + 1] + slip) * PADDING + TINY


@inner
def _start(ranges: Floats, forms: Floats, j: int, low: float, high: float) -> None:
    """Give an input a symbol of its own, if it is bounded."""
    for k in range(forms.shape[1]):
        forms[j, k] = 0.0
    if high - low < np.inf:
        forms[j, 0] = centre = 0.5 * low + 0.5 * high
        forms[j, j + 1] = above(max(high - centre, centre - low))
    else:
        forms[j, forms.shape[1] - 1] = np.inf
    ranges[j, 0], ranges[j, 1], ranges[j, 2] = low, high, forms[j, j + 1]


@inner
def _meet(ranges: Floats, step: int, low: float, high: float) -> bool:
    """A NaN changes nothing."""
    if low > ranges[step, 0]:
        ranges[step, 0] = low
    if high < ranges[step, 1]:
        ranges[step, 1] = high
    return ranges[step, 0] <= ranges[step, 1]


@inner
def _backward(code: Code, inputs: int, ranges: Floats) -> bool:
    """An output need only be tiny. That keeps a point at which it is 0 as a limit, though undefined."""
    for step in code.outputs:
        if not _meet(ranges, step, -TINY, TINY):
            return False
    for step in range(len(code.steps) - 1, inputs - 1, -1):
        operation, low, high = code.steps[step, 0], ranges[step, 0], ranges[step, 1]
        for side in range(0 if operation == CONSTANT else 2 if operation < WITHIN else 1):
            operand, other = code.steps[step, 1 + side], code.steps[step, 2 - side]
            least, most = ranges[other, 0], ranges[other, 1]
            if operand >= inputs and code.steps[operand, 0] == CONSTANT:
                continue
            if operation == ADD:
                least, most = below(low - most), above(high - least)
            elif operation == SUBTRACT and side == 0:
                least, most = below(low + least), above(high + most)
            elif operation == SUBTRACT:
                least, most = below(least - high), above(most - low)
            elif operation == MULTIPLY:
                if least <= 0 <= most and low <= 0 <= high:
                    continue
                least, most = reciprocal(least, most)
                least, most = product(low, high, least, most)
            elif operation == WITHIN:
                least, most = low, high
            else:
                least, most = preimage(operation, low, high, least, most)
            if not _meet(ranges, operand, least, most):
                return False
    return True


@inner
def _eliminate(code: Code, ranges: Floats, forms: Floats, tableau: _Tableau) -> bool:
    """Gauss-Jordan elimination, which stops at weak pivots. So the other directions still narrow near a bifurcation."""
    rows, bounds, solved, row_of = tableau
    size = len(row_of)
    for j in range(size):
        row_of[j] = -1
    for i in range(len(rows)):
        for k in range(size + 1):
            rows[i, k] = forms[code.outputs[i], k]
        rows[i, size + 1], bounds[i], solved[i] = 0.0, above(forms[code.outputs[i], size + 1] + TINY), -1
    while True:
        best, row, column = _WEAKEST_PIVOT, -1, -1
        for i in range(len(rows)):
            if solved[i] < 0:
                noise, largest, at = bounds[i] + rows[i, size + 1], 0.0, -1
                for j in range(len(rows)):
                    if row_of[j] >= 0:
                        noise += abs(rows[i, j + 1])
                    elif abs(rows[i, j + 1]) > largest:
                        largest, at = abs(rows[i, j + 1]), j
                if largest > best * noise:
                    best, row, column = largest / noise, i, at
        if row < 0:
            return _read_off(ranges, forms, tableau)
        _exchange(rows, row, column + 1, bounds[row])
        bounds[row], solved[row], row_of[column] = 1.0, column, row


@inner
def _exchange(rows: Floats, row: int, column: int, bound: float) -> None:
    last = rows.shape[1] - 1
    pivot = rows[row, column]
    rows[row, column] = -bound
    for k in range(last):
        rows[row, k] /= -pivot
    norm = _norm(rows, row)
    slack = (rows[row, last] / abs(pivot) + ROUNDING * norm) * PADDING + TINY
    rows[row, last] = slack
    for i in range(len(rows)):
        factor = rows[i, column]
        if i != row and factor != 0:
            rows[i, column] = 0.0
            for k in range(last):
                rows[i, k] += factor * rows[row, k]
            slip = ROUNDING * (_norm(rows, i) + abs(factor) * norm)
            rows[i, last] = (rows[i, last] + abs(factor) * slack + slip) * PADDING + TINY


@inner
def _read_off(ranges: Floats, forms: Floats, tableau: _Tableau) -> bool:
    """Narrow each row's own unknown, and the unsolved unknowns in it."""
    rows, bounds, solved, row_of = tableau
    for i in range(len(rows)):
        spread = 0.0
        for k in range(1, rows.shape[1]):
            spread += abs(rows[i, k])
        if abs(rows[i, 0]) > (spread + bounds[i]) * PADDING:
            return False
        for j in range(len(row_of)):
            if solved[i] == j:
                shift, reach = rows[i, 0], spread
            elif row_of[j] < 0 and rows[i, j + 1] != 0:
                shift = -rows[i, 0] / rows[i, j + 1]
                reach = ((spread + bounds[i]) * PADDING - abs(rows[i, j + 1])) / abs(rows[i, j + 1])
            else:
                continue
            centre, radius = forms[j, 0], forms[j, j + 1]
            reach = (reach * PADDING + 2 * ROUNDING * abs(shift)) * radius + TINY
            if abs(shift) + reach < np.inf and not _meet(
                ranges, j, below(centre + (shift * radius - reach)), above(centre + (shift * radius + reach))
            ):
                return False
    return True


@inner
def _norm(rows: Floats, row: int) -> float:
    total = 0.0
    for k in range(rows.shape[1] - 1):
        total += abs(rows[row, k])
    return total
