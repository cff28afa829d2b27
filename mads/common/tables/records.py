"""Long tables of observations, such as time series. The first lines show the layout, and pandas reads the rest."""

import io
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mads.common.errors import InputError
from mads.common.floats import read_number
from mads.common.tables.cells import Labels, is_number, refuse_summaries
from mads.common.tables.layout import labelled_table
from mads.common.tables.sheets import NotANumber, Row, Sheet, sheet_text, split_sheet

if TYPE_CHECKING:
    import pandas as pd

_HEAD = 200  # lines
_LARGEST = 1e300
# How spreadsheets, R, Stata and people mark a value that is missing.
MISSING = frozenset(("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "missing", ".", "-", "?"))


class Records(NamedTuple):
    """`values` are finite floats, [row, column]."""

    values: np.ndarray
    column_labels: Labels
    row_labels: Labels


class Column(NamedTuple):
    """`cells` [row] are floats, or text."""

    name: str
    cells: np.ndarray

    @property
    def is_text(self) -> bool:
        return self.cells.dtype.kind != "f"


def read_records(path: Path) -> Records:
    return split_records(sheet_text(path), str(path))


def split_records(text: str, source: str) -> Records:
    """A table of numbers. A first row or column of numbers is data, unless the file marks it as labels."""
    head = _head(text)
    plain = _plain_records(text, split_sheet(head, source)) if len(head) < len(text) else None
    # Cell by cell, every layout is read and every fault is named by its line.
    return plain or _cell_by_cell(split_sheet(text, source))


def split_columns(
    text: str, source: str, heads: Callable[[Sequence[str]], bool], labels: Callable[[Sequence[str]], Collection[str]]
) -> list[Column] | None:
    """The columns under a header, of which some may be text. None if no header stands right above the first numbers.

    Args:
        text: The table.
        source: Names it in messages.
        heads: Whether a first row that holds numbers is a header all the same.
        labels: Given the header, the columns to keep as text. So are those without any number.
    """
    head_text = _head(text)
    head = split_sheet(head_text, source)
    header = _header(head, heads)
    if header is None:
        return None
    body = _body(head, header)
    names = [str(cell) for cell in header.cells]
    if all(len(row.cells) == len(names) + 1 for row in body):  # R gives its row names no heading
        names.insert(0, "")
    wanted = labels(names)
    as_text = [name in wanted or _has_only_words(body, place) for place, name in enumerate(names)]
    columns = _columns_cell_by_cell(head, header, names, as_text)
    if len(head_text) < len(text):
        frame = _plain_frame(text, head.delimiter, body[0].line, as_text)
        if frame is None:
            columns = _columns_cell_by_cell(split_sheet(text, source), header, names, as_text)
        else:
            cells = [
                frame[k].str.strip().to_numpy(str) if keep else frame[k].to_numpy() for k, keep in enumerate(as_text)
            ]
            columns = list(map(Column, names, cells))
    refuse_summaries(tuple(name for name, keep in zip(names, as_text, strict=True) if not keep), source)
    refuse_summaries(tuple(str(column.cells[-1]) for column in columns if column.is_text), source)
    return [column for column in columns if column.name or not (column.is_text and (column.cells == "").all())]


def _head(text: str) -> str:
    return "".join(islice(io.StringIO(text), _HEAD))


def _header(sheet: Sheet, heads: Callable[[Sequence[str]], bool]) -> Row | None:
    with_numbers = [row for row in sheet.rows if any(map(is_number, row.cells))]
    if not with_numbers:
        return None
    width = Counter(len(row.cells) for row in reversed(with_numbers)).most_common(1)[0][0]
    start = next(row for row in with_numbers if len(row.cells) >= width)
    above = [row for row in sheet.rows if row.line < start.line]
    full = [row for row in above if len(row.cells) >= width]  # titles are shorter
    if full:
        return full[0] if len(full) == 1 else None
    if start is not sheet.rows[-1] and heads(start.cells):
        return start
    # R's header lacks a cell, above the row names. Only its quotes tell it from a title with as many words.
    quotes = sheet.text.splitlines()[above[-1].line - 1].count('"') if above else 0
    return above[-1] if width > 2 and quotes == 2 * (width - 1) == 2 * len(above[-1].cells) else None


def _body(sheet: Sheet, header: Row) -> list[Row]:
    """The rows under the header, without footnotes."""
    rows = [row for row in sheet.rows if row.line > header.line]
    while len(rows) > 1 and sum(map(bool, rows[-1].cells)) == 1 and not any(map(is_number, rows[-1].cells)):
        rows.pop()
    return rows


def _cell(row: Row, place: int) -> str:
    return str(row.cells[place]) if place < len(row.cells) else ""


def _has_only_words(rows: Sequence[Row], place: int) -> bool:
    """Numbers with a unit, such as 5 mV, are no words: they are to be refused by their line."""
    cells = {_cell(row, place) for row in rows}
    return not any(map(is_number, cells)) and (cells == {""} or not {cell.lower() for cell in cells} <= MISSING)


def _columns_cell_by_cell(sheet: Sheet, header: Row, names: list[str], as_text: list[bool]) -> list[Column]:
    rows = _body(sheet, header)
    for row in rows:
        if len(row.cells) > len(names):
            raise InputError(
                f"{sheet.source}, line {row.line} has {len(row.cells)} entries, but the header in line {header.line} "
                f"names {len(names)}. Give each column one name."
            )
    places = [place for place, keep in enumerate(as_text) if not keep]
    spelt = sheet.numbers([Row(row.line, tuple(_cell(row, place) for place in places)) for row in rows])
    values = _as_floats(spelt, [row.line for row in rows], [repr(names[place]) for place in places], sheet.source)
    numbers = dict(zip(places, values.T, strict=True))
    return [
        Column(name, numbers[place] if place in numbers else np.array([_cell(row, place) for row in rows]))
        for place, name in enumerate(names)
    ]


def _as_floats(cells: Sequence[Sequence[str]], lines: Sequence[int], names: Sequence[str], source: str) -> np.ndarray:
    """[row, column], from cells as `Sheet.numbers` spells them. `names` are the columns', for messages."""
    numbers = {cell: read_number(cell) for cell in {cell for row in cells for cell in row} - {""}}
    usable = {cell: float(number) for cell, number in numbers.items() if -_LARGEST < number < _LARGEST}
    for line, row in zip(lines, cells, strict=True):
        for name, cell in zip(names, row, strict=True):
            if cell not in usable:
                raise NotANumber(f"{source}, line {line}: value {name} is missing or too large. Give a number.")
    return np.array([[usable[cell] for cell in row] for row in cells])


def _cell_by_cell(sheet: Sheet) -> Records:
    table = labelled_table(sheet, "records")
    positions = [str(position) for position in range(1, len(table.cells[0]) + 1)]
    return Records(_as_floats(table.cells, table.lines, positions, sheet.source), table.column_labels, table.row_labels)


def _plain_records(text: str, head: Sheet) -> Records | None:
    """The records, if all rows are laid out like the first ones and hold nothing but finite numbers."""
    table = labelled_table(head, "records")
    first = next(row for row in head.rows if row.line == table.lines[0])
    labels = 0 if table.row_labels is None else 1
    if len(first.cells) != labels + len(table.cells[0]):
        return None
    frame = _plain_frame(text, head.delimiter, first.line, [place < labels for place in range(len(first.cells))])
    if frame is None:
        return None
    rows = tuple(frame[0].str.strip()) if labels else None
    refuse_summaries(rows and rows[-_HEAD:], head.source)
    return Records(frame.iloc[:, labels:].to_numpy(), table.column_labels, rows)


def _plain_frame(text: str, delimiter: str, first_line: int, as_text: list[bool]) -> "pd.DataFrame | None":
    """The rows from `first_line` on, if each is whole and has finite numbers in the columns that are not text."""
    import pandas as pd

    try:
        frame = pd.read_csv(
            io.StringIO(text),
            sep=r"\s+" if delimiter == " " else delimiter,
            decimal="," if delimiter == ";" else ".",
            header=None,
            skiprows=first_line - 1,
            skipinitialspace=True,
            dtype={place: str if keep else float for place, keep in enumerate(as_text)},
            na_filter=False,
        )
    except ValueError:
        return None
    is_whole = frame.shape[1] == len(as_text) and not frame.isna().any(axis=None)
    return frame if is_whole and np.isfinite(frame.select_dtypes(float).to_numpy()).all() else None
