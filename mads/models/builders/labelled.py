"""Payoff matrices whose rows and columns may name the actions."""

from typing import Any, NamedTuple

import numpy as np

from mads.common.errors import InputError
from mads.common.tables.cells import Labels, common_labels, order_of
from mads.common.tables.layout import frame_table
from mads.models.expressions.exact_tables import exact_table
from mads.models.game.game import Exacts


class Matrix(NamedTuple):
    table: Exacts
    source: str
    rows: Labels = None
    columns: Labels = None

    def transposed(self) -> "Matrix":
        return Matrix(self.table.T, self.source, self.columns, self.rows)

    def square(self) -> "Matrix":
        """With the same actions, in the same order, on both sides."""
        if len(set(self.table.shape)) > 1:
            raise InputError(
                f"{self.source} has {len(self.table)} rows and {self.table.shape[1]} columns of payoffs. Where both "
                "sides have the same actions, it must be square."
            )
        labels, order = common_labels(self.rows, self.columns, self.source)
        return Matrix(self.table[:, order], self.source, labels, labels)

    def aligned(self, rows: Labels, columns: Labels) -> "Matrix":
        """In the order of these labels, where both sides have labels."""
        order = []
        for labelled, wanted, size in zip((self.rows, self.columns), (rows, columns), self.table.shape, strict=True):
            places = order_of(labelled, wanted) if labelled and wanted else list(range(size))
            if places is None:
                raise InputError(
                    f"{self.source} has the actions {', '.join(labelled or ())} where {', '.join(wanted or ())} "
                    "belong. Check the labels, and whose actions its rows are."
                )
            order.append(places)
        labels = self.rows and (rows or self.rows), self.columns and (columns or self.columns)
        return Matrix(self.table[np.ix_(*order)], self.source, *labels)


def as_matrix(given: Any, source: str) -> Matrix:
    """From lists, an array, a sympy matrix, or a data frame with its labels."""
    if isinstance(given, Matrix):
        return given
    if hasattr(given, "columns") and hasattr(given, "iloc"):
        values, *axes = frame_table(given, source)
        rows, columns = (None if axis == tuple(map(str, range(len(axis)))) else axis for axis in axes)
        return Matrix(exact_table(values, 2, source), source, rows, columns)
    return Matrix(exact_table(given, 2, source), source)
