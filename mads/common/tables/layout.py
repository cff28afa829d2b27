"""Split a table into its header, its column of labels and its numbers. Labels may look like numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from mads.common.errors import InputError
from mads.common.tables.cells import (
    Labels,
    counts_up,
    is_number,
    names_index,
    node_name,
    refuse_summaries,
    respell,
)
from mads.common.tables.outline import outline
from mads.common.tables.sheets import Row, Sheet

Shape = Literal["any", "square", "records"]
_THREE_DIGITS = re.compile(r"\d{3}([.,]\d*)?")


@dataclass(frozen=True)
class LabelledTable:
    """A rectangle of numbers, kept as text so that no digit is lost. An empty cell is ""."""

    cells: tuple[tuple[str, ...], ...]
    lines: tuple[int, ...]
    row_labels: Labels
    column_labels: Labels


def labelled_table(sheet: Sheet, shape: Shape = "any") -> LabelledTable:
    """The table in a sheet.

    Numbers in the first row or column may be labels. If the table must be "square", that decides. In "records", such
    as a time series, they are data unless the file marks them. In a matrix of "any" shape, doubtful ones are refused.
    """
    source = sheet.source
    rows, gap = outline(sheet)
    if gap and shape != "records" and not (shape == "square" and abs(len(rows) - len(rows[-1].cells)) <= 1):
        raise InputError(f"{source}, {gap}: a second table seems to begin here. Keep one in a file, without gaps.")
    rows = _without_row_numbers(rows)
    has_header, has_labels = _marked_margins(rows, source)
    if shape != "records":
        has_header, has_labels = _unmarked_margins(rows, has_header, has_labels, shape, source)
    top = rows[0]
    header = tuple(map(str, rows.pop(0).cells)) if has_header else None
    row_labels = tuple(str(row.cells[0]) for row in rows) if has_labels else None
    rows = _rectangle(source, [Row(row.line, row.cells[has_labels:]) for row in rows])
    width = len(rows[0].cells)
    if header is not None and has_labels and len(header) > width:
        header = header[1:]
    if header is not None and len(header) != width:
        raise InputError(
            f"{source}, line {top.line}: the header names {len(header)} columns, but the rows hold {width} numbers. "
            "Give each column one name."
        )
    if shape != "records":
        _refuse_cut_numbers(rows, source)
    refuse_summaries(row_labels, source)
    refuse_summaries(header, source)
    return LabelledTable(sheet.numbers(rows), tuple(row.line for row in rows), row_labels, header)


def frame_table(frame: Any, source: str) -> tuple[np.ndarray, tuple[str, ...], tuple[str, ...]]:
    """A data frame's values, row labels and column labels. `pandas.read_csv` leaves the row labels in a column."""
    while frame.shape[1] > 1:
        heading, first = str(frame.columns[0]), frame.iloc[:, 0]
        names = frame.shape[1] != len(frame) and set(map(str, first)) == set(map(str, frame.columns[1:]))
        if not (names_index(heading) or names):
            break
        frame = frame.iloc[:, 1:].set_axis(first)
    rows, columns = (tuple(map(node_name, labels)) for labels in (frame.index, frame.columns))
    refuse_summaries(rows, source)
    refuse_summaries(columns, source)
    # One array of floats would round the long integers of other columns.
    return frame.to_numpy(dtype=None if frame.dtypes.nunique() == 1 else object), rows, columns


def _without_row_numbers(rows: list[Row]) -> list[Row]:
    """pandas adds a column of row numbers each time that it saves, even beside the labels."""
    top, *rest = rows
    if not rest or min(len(row.cells) for row in rows) < 3 or not names_index(top.cells[0]):
        return rows
    labels_follow = top.cells[1].startswith("Unnamed: ") or not any(is_number(row.cells[1]) for row in rest)
    if labels_follow and counts_up([row.cells[0] for row in rest]):
        return _without_row_numbers([Row(row.line, row.cells[1:]) for row in rows])
    return rows


def _marked_margins(rows: list[Row], source: str) -> tuple[bool, bool]:
    """Whether there are a header and a column of labels, as far as words, quotes and the corner cell show."""
    top, *rest = rows
    corner, across, down = top.cells[0], top.cells[1:], [row.cells[0] for row in rest]
    named = all(down[-1:]) and not any(map(is_number, down))
    if not any(map(is_number, top.cells)):
        return True, named or names_index(corner) or len(top.cells) == len(rest[0].cells) - 1
    if not rest or is_number(corner):
        lacks_corner = bool(rest) and len(top.cells) == len(rest[0].cells) - 1 and (named or counts_up(down))
        return (lacks_corner, lacks_corner) if rest else (False, not is_number(corner))
    if named:
        return names_index(corner) or bool(re.search(r"[/\\]", corner)), True
    if not across or not is_number(down[0]):
        return False, False
    rising = len(across) > 1 and all(_rises([cell for cell in cells if is_number(cell)]) for cells in (across, down))
    hollow = not corner and not any(rest[0].cells[1:2])
    if rising != hollow:
        return rising, rising
    raise InputError(
        f"{source}, line {top.line}: the row that starts with {corner!r} could hold labels or numbers. "
        "Fill every cell with a number, or use labels that are not numbers."
    )


def _unmarked_margins(rows: list[Row], header: bool, labels: bool, shape: Shape, source: str) -> tuple[bool, bool]:
    """The same, where the first row or column of the numbers could be labels as well."""
    cells = [row.cells[labels:] for row in rows[header:]]
    excess = len(cells) - max(map(len, cells))  # of rows over columns
    if not all(cells) or (shape == "square" and not excess):
        return header, labels
    top, side = cells[0], [row[0] for row in cells]
    as_header = not header and len(side) > 2 and _could_label(top, has_corner=labels, leaves_square=excess == 1)
    as_labels = not labels and len(top) > 2 and _could_label(side, has_corner=header, leaves_square=excess == -1)
    if shape == "square":
        # Two rows of a 3 x 3 matrix start with 0 and 1 too easily.
        as_labels = as_labels and (header or len(side) > 2 or is_hollow([row[1:] for row in cells]))
        return header or (as_header and excess == 1), labels or (as_labels and excess == -1)
    if as_header or as_labels:
        part, corner = ("row", "an empty cell") if as_header else ("column", "a cell named index")
        raise InputError(
            f"{source}, line {rows[header].line}: the first {part}, {' '.join((top if as_header else side)[:5])}, "
            f"could hold labels or numbers. If they are labels, label both sides, with {corner} in the top left "
            f"corner. If not, add a {part} of names."
        )
    return header, labels


def _could_label(cells: Sequence[str], has_corner: bool, leaves_square: bool) -> bool:
    """Without a corner cell, only a program's numbering is suspect. With one, so are offers, prices or shares."""
    if len(cells) < 2 or not all(map(is_number, cells)):
        return False
    if not has_corner:
        return counts_up(cells) and (leaves_square or (cells[0] == "0" and len(cells) > 2))
    values = _values(cells)
    steps = np.diff(values)
    even = len(cells) > 2 and bool(steps[0]) and np.allclose(steps, steps[0], atol=0)
    plain = len(set(values)) == len(values) and values.min() >= 0 and (values.max() <= 1 or not (values % 1).any())
    return even or (plain and (leaves_square or (_rises(cells) and len(cells) > 3)))


def _rises(cells: Sequence[str]) -> bool:
    return bool((np.diff(_values(cells)) > 0).all())


def _values(cells: Sequence[str]) -> np.ndarray:
    parts = (respell(cell).partition("/") for cell in cells)
    values = [float(above) / float(below or 1) for above, _, below in parts]
    return np.nan_to_num(values, posinf=0, neginf=0)


def is_hollow(cells: Sequence[Sequence[str]]) -> bool:
    """Whether cells make a square with nothing on its diagonal."""
    return all(
        len(row) == len(cells) and re.fullmatch(r"[-+0.,]*(e[-+0]*)?", row[k].lower()) for k, row in enumerate(cells)
    )


def _refuse_cut_numbers(rows: list[Row], source: str) -> None:
    """Without quotes, 1,000 and 1 000 fall into two cells. A leading zero shows it."""
    for row in rows:
        for before, cell in pairwise(row.cells):
            if cell[:1] == "0" and _THREE_DIGITS.fullmatch(cell) and re.fullmatch(r"[+-]?[1-9]\d{0,2}", before):
                raise InputError(
                    f"{source}, line {row.line}: {before} and {cell} look like one number with a thousands separator. "
                    "Save the table without those, and without leading zeros."
                )


def _rectangle(source: str, rows: list[Row]) -> list[Row]:
    width = max(len(row.cells) for row in rows)
    # The last row may end in the empty cell of a diagonal.
    for row in rows:
        if len(row.cells) < width - (row is rows[-1]):
            longest = max(rows, key=lambda other: len(other.cells))
            raise InputError(
                f"{source}: line {row.line} has {len(row.cells)} entries but line {longest.line} has {width}. "
                "Give every row the same length."
            )
    return [Row(row.line, row.cells + ("",) * (width - len(row.cells))) for row in rows]
