"""Payoff matrices whose rows and columns may name the actions."""

from typing import Any, NamedTuple

import numpy as np

from mads.common.errors import InputError
from mads.models.game import Exacts
from mads.models.parts import exact_table, frame_labels

Labels = tuple[str, ...] | None


class Matrix(NamedTuple):
    table: Exacts
    source: str
    rows: Labels = None
    columns: Labels = None

    def transposed(self) -> "Matrix":
        return Matrix(self.table.T, self.source, self.columns, self.rows)

    def aligned(self, rows: Labels, columns: Labels) -> "Matrix":
        """In the order of these labels, where both sides have labels."""
        order = []
        for own, wanted, size in zip((self.rows, self.columns), (rows, columns), self.table.shape, strict=True):
            if own and wanted and sorted(own) != sorted(wanted):
                raise InputError(
                    f"{self.source} has the actions {', '.join(own)} where {', '.join(wanted)} belong. "
                    "Check the labels, and whose actions its rows are."
                )
            order.append([own.index(label) for label in wanted] if own and wanted else list(range(size)))
        labels = self.rows and (rows or self.rows), self.columns and (columns or self.columns)
        return Matrix(self.table[np.ix_(*order)], self.source, *labels)


def as_matrix(given: Any, source: str) -> Matrix:
    """From lists, an array, a sympy matrix, or a data frame with its labels."""
    if isinstance(given, Matrix):
        return given
    if any(labels := frame_labels(given)):
        return Matrix(exact_table(given.to_numpy(), 2, source), source, *labels)
    return Matrix(exact_table(given, 2, source), source)
