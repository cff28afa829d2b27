"""Nested lists, arrays and matrices as checked tables of exact entries."""

from collections.abc import Sequence
from math import prod
from typing import Any, TypeAlias

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike, NDArray

from mads.common.errors import InputError
from mads.common.floats import Rounding
from mads.models.expressions.computed import restored_entries
from mads.models.expressions.parsing import exact

# Nested lists of numbers or of expressions as text, a numpy array, a data frame or a sympy matrix.
TableLike: TypeAlias = ArrayLike | Sequence[object] | sp.MatrixBase

MAX_TABLE_ENTRIES = 2_000_000
MAX_AXES = 21


class _Checked(np.ndarray):
    """Marks a table whose entries are exact and read-only, so that payoffs can share it.

    `rounding` says what became of its floats, and passes to tables that are made from it.
    """

    def __array_finalize__(self, source: Any) -> None:
        self.rounding = table_rounding(source)


def table_rounding(table: Any) -> Rounding:
    return getattr(table, "rounding", Rounding())


def frame_labels(table: Any) -> list[tuple[str, ...] | None]:
    """For each axis of a pandas object its labels, or None if they are the default 0, 1, 2, ..."""
    axes = table.axes if hasattr(table, "iloc") else ()
    return [None if list(axis) == list(range(len(axis))) else tuple(map(str, axis)) for axis in axes]


def exact_table(
    table: Any, axes: int, place: str, *, one_scale: bool = True, prior: Rounding | None = None
) -> NDArray[Any]:
    """A checked table. If its floats have `one_scale`, a tiny one may be the noise of the others.

    `prior` is the rounding of the numbers from which the table was made.
    """
    if isinstance(table, _Checked) and table.ndim == axes and not table.flags.writeable:
        return table
    if any(frame_labels(table)):
        raise InputError(
            f"{place}: a data frame's labels would be ignored here. Put it in the actions' order and pass "
            ".to_numpy(), or use two_agents or one_population, which read the labels."
        )
    if axes > MAX_AXES:
        raise InputError(f"{place}: a table has at most {MAX_AXES} axes. Use pairwise tables or reward formulas.")
    if isinstance(table, sp.MatrixBase) and axes == 1 and 1 in table.shape:
        table = list(table)
    rows = [table]
    shape: list[int] = []
    for axis in range(axes):
        rows = [_items(row, place, axes) for row in rows]
        lengths = sorted({len(row) for row in rows})
        if len(lengths) > 1:
            odd = next(number for number, row in enumerate(rows) if len(row) != len(rows[0]))
            raise InputError(
                f"{place}: {_position(odd, shape)} has {len(rows[odd])} entries, but the first has {len(rows[0])}. "
                "Give each the same number."
            )
        shape.append(lengths[0])
        if not 0 < prod(shape) <= MAX_TABLE_ENTRIES:
            raise InputError(
                f"{place}: axis {axis + 1} has {shape[-1]} entries. A table holds 1 to {MAX_TABLE_ENTRIES:,}."
            )
        rows = [item for row in rows for item in row]
    entries = _Checked(shape, dtype=object)
    rows, rounding = restored_entries(rows) if one_scale else (rows, Rounding())
    entries.rounding = Rounding.worst((rounding, table_rounding(table), prior or Rounding()))
    entries.flat[:] = [_entry(value, number, shape, place) for number, value in enumerate(rows)]
    entries.flags.writeable = False
    return entries


def _entry(value: Any, number: int, shape: list[int], place: str) -> sp.Expr:
    if isinstance(value, list | tuple | np.ndarray):
        raise _wrong_depth(place, len(shape))
    try:
        return exact(value, "")
    except InputError as error:
        raise InputError(f"{place}, {_position(number, shape, cell=True)}{error}") from None


def _position(number: int, shape: list[int], cell: bool = False) -> str:
    index = [int(i) + 1 for i in np.unravel_index(number, shape)]
    if len(index) == 1:
        return f"{'entry' if cell else 'row'} {index[0]}"
    return f"row {index[0]}, column {index[1]}" if cell and len(index) == 2 else f"position {index}"


def _items(row: Any, place: str, axes: int) -> Sequence[Any]:
    if isinstance(row, sp.MatrixBase | sp.NDimArray):
        return row.tolist()
    if isinstance(row, list | tuple):
        return row
    if not isinstance(row, np.generic) and hasattr(row, "__array__") and np.ndim(row):
        return list(np.asarray(row))
    raise _wrong_depth(place, axes)


def _wrong_depth(place: str, axes: int) -> InputError:
    if axes == 1:
        return InputError(f"{place}: expected a flat list such as [1, 0]. (A matrix needs an opponent in `against`.)")
    return InputError(
        f"{place}: the table must have {axes} axes, one for the agent's own action and one for each name in `against`. "
        f"Nest its lists {axes} deep."
    )
