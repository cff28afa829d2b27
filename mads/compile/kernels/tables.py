"""The contraction of payoff tables with strategies, and its derivative.

`tables` lists for each table the receiving agent, the number of opponents, and the opponents. `entries` holds the
tables one after the other, row by row.
"""

import numpy as np
from numpy.typing import NDArray

from mads.common.runtime.jit import compiled, inner
from mads.models.game.game import Floats

Integers = NDArray[np.int64]
_LONG_ROW = 16  # entries; shorter ones gain nothing from SIMD lanes


@compiled(inline="always")
def span(first: int, last: int) -> range:
    """Unsigned indices spare numba its test for negative ones, which is much of the work in a short loop."""
    return range(np.uint64(first), np.uint64(last))


@inner
def add_tables(
    tables: Integers, offsets: Integers, entries: Floats, x: Floats, changes: Floats, is_tangent: np.bool_, out: Floats
) -> None:
    """Add the rewards at x to `out`, or if `is_tangent` what the `changes` of x do to them."""
    at, entry, weights = 0, np.uint64(0), changes if is_tangent else x
    while at < len(tables):
        first, last, opponents = offsets[tables[at]], offsets[tables[at] + 1], tables[at + 1]
        if opponents == 1:  # a matrix, as nearly all tables of a large game are
            begin, end = offsets[tables[at + 2]], offsets[tables[at + 2] + 1]
            if end - begin >= _LONG_ROW:
                _add_product(entries[entry:], weights[begin:end], out[first:last])
                entry += np.uint64((last - first) * (end - begin))
            else:
                for i in span(first, last):
                    total = out[i]
                    for j in span(begin, end):
                        total += entries[entry] * weights[j]
                        entry += np.uint64(1)
                    out[i] = total
        else:
            against = tables[at + 2 : at + 2 + opponents]
            entry += np.uint64(_add_tensor(against, offsets, entries[entry:], x, changes, is_tangent, out[first:last]))
        at += 2 + opponents


@inner(fastmath={"reassoc", "contract"})
def _add_product(matrix: Floats, vector: Floats, out: Floats) -> None:
    for i in span(0, len(out)):
        total, row = 0.0, i * np.uint64(len(vector))
        for j in span(0, len(vector)):
            total += matrix[row + j] * vector[j]
        out[i] += total


@inner
def _add_tensor(
    against: Integers, offsets: Integers, entries: Floats, x: Floats, changes: Floats, is_tangent: np.bool_, out: Floats
) -> int:
    """Returns the number of its entries."""
    columns = 1
    for opponent in against:
        columns *= offsets[opponent + 1] - offsets[opponent]
    for column in range(columns):
        weight, change, rest = 1.0, 0.0, column
        for opponent in against[::-1]:
            rest, action = divmod(rest, offsets[opponent + 1] - offsets[opponent])
            index = offsets[opponent] + action
            weight, change = weight * x[index], change * x[index] + weight * changes[index]
        for row in range(len(out)):
            out[row] += entries[row * columns + column] * (change if is_tangent else weight)
    return columns * len(out)
