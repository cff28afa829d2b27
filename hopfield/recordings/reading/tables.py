"""The columns of a file, an array or a data frame, with a row for each observation."""

import os
import re
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hopfield.networks.labelled import is_frame
from hopfield.recordings.reading.headings import heading_of
from hopfield.recordings.reading.shapes import is_binary
from mads.common.errors import InputError, excerpt
from mads.common.tables import read_array
from mads.common.tables.arrays import ARRAY_SUFFIXES
from mads.common.tables.cells import counts_up, is_number, names_index, node_name
from mads.common.tables.records import Column, Records, split_columns, split_records
from mads.common.tables.sheets import NotANumber, sheet_text

_LOGICAL = re.compile(r"(?<![^\s,;])(?:true|false)(?![^\s,;])", re.IGNORECASE)
# Distinct values of so many units are in rising order by chance once in 720 times.
_ORDERED_BY_DESIGN = 6


class Table(NamedTuple):
    """If the columns are not `named`, they go by their positions from 0. `place` names the source in messages."""

    columns: list[Column]
    named: bool
    place: str
    notes: tuple[str, ...] = ()


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def read_table(
    source: Any, transpose: bool, header: bool | None, units: Collection[str] | None, labels: Collection[str]
) -> Table:
    """Columns that are named among the `labels`, or not among the `units`, may hold anything."""
    if is_frame(source):
        return _from_frame(source.T if transpose else source)
    if not is_path(source):
        return _from_records(Records(source, None, None), "The data", transpose)
    path, place = Path(source), str(source)
    if path.suffix.lower() in ARRAY_SUFFIXES:
        return _from_records(Records(read_array(path), None, None), place, transpose)
    text = sheet_text(path)
    # R and pandas save the result of a comparison in words.
    if _LOGICAL.search(text, endpos=10**5):
        text = _LOGICAL.sub(lambda word: "1" if word[0][0] in "Tt" else "0", text)
    try:
        if not transpose:
            columns = split_columns(text, place, partial(_heads, header), partial(_labels, units, labels))
            if columns is not None:
                return Table(columns, True, place)
        table = _from_records(split_records(text, place), place, transpose)
    except NotANumber as error:
        raise InputError(
            f"{error} If the value is missing, leave that observation out. If its column is no unit, name the units "
            "with --units."
        ) from None
    return table if table.named or header is False else _under_numbers(table, transpose, sure=bool(header))


def _heads(header: bool | None, cells: Sequence[str]) -> bool:
    """Whether a first row with numbers in it is a header, as `time,101,102` is."""
    if header is not None:
        return header
    headings = [heading_of(cell) for cell in cells if cell and not is_number(cell)]
    return len(set(cells)) == len(cells) and any(heading and heading.sure for heading in headings)


def _labels(units: Collection[str] | None, labels: Collection[str], names: Sequence[str]) -> list[str]:
    if units is not None and set(units) <= set(names):
        return [name for name in names if name not in units]
    return [name for name in names if name in labels or _names_labels(name)]


def _names_labels(name: str) -> bool:
    heading = heading_of(name)
    return heading is not None and heading.sure


def _from_frame(frame: Any) -> Table:
    columns = [_frame_column(node_name(name), series) for name, series in frame.items()]
    levels = [
        _frame_column(str(name or ""), frame.index.get_level_values(k)) for k, name in enumerate(frame.index.names)
    ]
    if not columns or not len(frame):
        raise InputError("The data frame is empty. Give a row for each observation, a column for each unit.")
    # An index is never a unit, whatever it is named.
    levels = [level if _names_labels(level.name) else level._replace(name="index") for level in levels]
    return Table([*levels, *columns], True, "The data")


def _frame_column(name: str, series: Any) -> Column:
    series = series.infer_objects()
    if series.dtype.kind in "biuf":
        return Column(name, series.to_numpy(float, na_value=np.nan))
    return Column(name, np.where(series.isna(), "", series.astype(str).to_numpy(object)).astype(str))


def _from_records(records: Records, place: str, transpose: bool) -> Table:
    try:
        values = np.asarray(records.values)
        values = values.astype(float, casting="unsafe" if np.isrealobj(values) else "safe")
    except (TypeError, ValueError) as error:
        raise InputError(f"{place} must be real numbers, in rows of equal length: {error}") from None
    if values.ndim != 2 or not values.size:
        raise InputError(
            f"{place} has the shape {values.shape}. Give a row for each observation, a column for each unit."
        )
    names, rows = records.column_labels, records.row_labels
    if transpose:
        values, names, rows = values.T, rows, names
    columns = list(map(Column, names or map(str, range(values.shape[1])), np.ascontiguousarray(values.T)))
    index = [Column("index", np.array(rows))] if rows else []
    return Table([*index, *columns], names is not None, place)


def _under_numbers(table: Table, transpose: bool, sure: bool) -> Table:
    """The table with its first observation taken as the units' names, if it is that. Channels are often numbered."""
    numeric = [column.cells for column in table.columns if not names_index(column.name)]
    if len(numeric[0]) < 2:
        return table
    first, rest = np.array([cells[0] for cells in numeric]), np.array([cells[1:] for cells in numeric])
    names = [node_name(value) for value in first.tolist()]
    line, shown = "column" if transpose else "row", excerpt(", ".join(names), 40)
    verdict = True if sure else _is_header(first, rest, names)
    if verdict is None:
        raise InputError(
            f"{table.place}: the first {line} ({shown}) could name the units or be an observation. Say which, with "
            "--header or --no-header (in Python, header=True or False)."
        )
    if not verdict:
        return table
    index = [Column(column.name, column.cells[1:]) for column in table.columns if names_index(column.name)]
    note = f"{table.place}: the first {line} ({shown}) is taken as the units' names. If it is data, add --no-header."
    return Table([*index, *map(Column, names, rest)], True, table.place, () if sure else (note,))


def _is_header(first: np.ndarray, rest: np.ndarray, names: list[str]) -> bool | None:
    """From the values `first` [unit] and those that follow, [unit, observation]. None if it could be either."""
    if len(set(names)) < len(names) or len(names) < 2:
        return False
    rises = bool((np.diff(first) > 0).all())
    is_whole = bool((first == np.rint(first)).all())
    low, high = rest.min(axis=1), rest.max(axis=1)
    is_far = np.mean((first < low - (high - low) / 2) | (first > high + (high - low) / 2)) > 0.5
    if is_binary(rest):
        return False if is_binary(first) else True if is_whole and (rises or is_far) else None
    among_fractions = is_whole and np.mean(rest == np.rint(rest)) < 0.25
    if (among_fractions and (rises or is_far)) or (counts_up(names) and len(names) >= _ORDERED_BY_DESIGN):
        return True
    ordered_alone = rises and len(names) >= _ORDERED_BY_DESIGN and not (np.diff(rest[:, 0]) > 0).all()
    is_odd = among_fractions or ordered_alone or (counts_up(names) and len(names) > 2)
    return None if is_odd or (is_far and rest.shape[1] >= 10) else False
