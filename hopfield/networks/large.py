"""Whole multiples of one unit for a large array of weights, which is read a few rows at a time to save memory."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from hopfield.networks.matrices import Matrix, from_entries, narrowest, row_blocks
from hopfield.networks.numbers import LARGEST_TOTAL, Grid, as_numbers, decimal_places, on_grid
from mads.common.floats import Rounding

# Up to this many distinct weights are each read as in a small network, so thirds stay thirds.
_FEW_VALUES = 2**16
# w_ij and w_ji that differ by less than this part of the largest weight are one number with rounding noise.
_NOISE = 1e-12


def sparse_on_grid(matrix: Matrix, fields: np.ndarray) -> tuple[Grid, np.ndarray]:
    """The off-diagonal weights of a scipy.sparse matrix, and the fields in the same unit."""
    entries = matrix.tocoo()
    linked = entries.row != entries.col
    grid = on_grid(as_numbers(entries.data[linked], "stored weights"), fields)
    values, fields_int = np.split(grid.multiples, [linked.sum()])
    weights = from_entries(entries.row[linked], entries.col[linked], values, len(fields))
    return grid._replace(multiples=weights), fields_int


def array_on_grid(matrix: np.ndarray, fields: np.ndarray) -> tuple[Grid, np.ndarray]:
    """The off-diagonal weights of an array of numbers, and the fields in the same unit."""
    values = np.empty(0, matrix.dtype)
    sizes = np.abs(fields.astype(float))
    largest, total = sizes.max(), sizes.sum()
    for rows, block in _hollow_blocks(matrix):
        sizes = np.abs(as_numbers(block, "weights", first_row=rows.start).astype(float))
        largest, total = max(largest, sizes.max()), total + sizes.sum()
        if len(values) <= _FEW_VALUES:
            values = np.union1d(values, block)
    if len(values) <= _FEW_VALUES:
        grid = on_grid(as_numbers(values, "weights"), fields)
        if total / float(grid.unit) < LARGEST_TOTAL:
            table, fields_int = np.split(grid.multiples, [len(values)])
            weights = np.empty(matrix.shape, narrowest(np.abs(table).max()))
            for rows, block in _hollow_blocks(matrix):
                weights[rows] = table[values.searchsorted(block)]
            return grid._replace(multiples=weights), fields_int
    return _in_decimals(matrix, fields.astype(float), largest, total)


def _hollow_blocks(matrix: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """Copies of a few rows at a time, with 0 on the matrix's diagonal."""
    for rows in row_blocks(len(matrix)):
        block = np.array(matrix[rows])
        np.fill_diagonal(block[:, rows], 0)
        yield rows, block


def _in_decimals(matrix: np.ndarray, fields: np.ndarray, largest: float, total: float) -> tuple[Grid, np.ndarray]:
    """Round to as many decimal places as leave room for sums. `total` is the summed size of all the numbers."""
    unit = Fraction(10) ** -decimal_places(largest, total)
    scale = float(1 / unit)
    fields_int = np.rint(fields * scale).astype(np.int64)
    change = np.abs(fields_int / scale - fields).max()
    weights = np.empty(matrix.shape, narrowest(largest * scale + 1))
    for rows, given in _hollow_blocks(matrix):
        block, opposite = given.astype(float), matrix[:, rows].T
        is_noise = (np.abs(block - opposite) <= _NOISE * largest) & (block != 0) & (opposite != 0)
        block = np.where(is_noise, (block + opposite) / 2, block)
        weights[rows] = np.rint(block * scale)
        change = max(change, np.abs(weights[rows] / scale - given).max())
    rounding = Rounding(float(change), float(unit) / float(largest)) if change else Rounding()
    return Grid(weights, unit, rounding), fields_int
