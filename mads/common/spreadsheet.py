"""Read a labelled table of numbers from CSV text, as spreadsheets, pandas, R and numpy save it.

`split_sheet` finds the delimiter and sets titles, comments and blank rows aside. `labelled_table` then tells labels
from numbers. Whatever could be read in two ways is refused, with its line.
"""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mads.common.errors import InputError

_DELIMITERS = "\t;, "
_PLAIN = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?|\d+/0*[1-9]\d*)", re.ASCII)
_NOT_FINITE = re.compile(r"[+-]?(?:nan|inf|infinity)", re.IGNORECASE)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_MINUS_SIGNS = str.maketrans("−–", "--")


class Row(NamedTuple):
    line: int
    cells: tuple[str, ...]


@dataclass(frozen=True)
class Sheet:
    """The rows of a file that make up its table. A header, if there is one, is the first."""

    source: str
    delimiter: str
    rows: tuple[Row, ...]

    def numbers(self, rows: Sequence[Row]) -> tuple[tuple[str, ...], ...]:
        """The cells of `rows` spelt as `fractions.Fraction` reads them. Empty cells stay empty."""
        lines = {cell: row.line for row in reversed(rows) for cell in row.cells if cell}
        spelt = {cell: _respell(cell) for cell in lines}
        if wrong := [cell for cell in lines if not _PLAIN.fullmatch(spelt[cell])]:
            cell = min(wrong, key=lines.__getitem__)
            raise InputError(
                f"{self.source}, line {lines[cell]}: {cell[:40]!r} is not a finite number. "
                "Write it like -1250.5 or 1/3, without units or thousands separators."
            )
        self._check_decimal_marks(lines)
        return tuple(tuple(spelt.get(cell, "") for cell in row.cells) for row in rows)

    def _check_decimal_marks(self, lines: dict[str, int]) -> None:
        marked = {mark: [cell for cell in lines if mark in cell] for mark in ".,"}
        if marked["."] and marked[","]:
            point, comma = marked["."][0], marked[","][0]
            raise InputError(
                f"{self.source}: line {lines[point]} has {point!r} but line {lines[comma]} has {comma!r}. "
                "Use one decimal mark throughout, and no thousands separators."
            )
        # Semicolons announce decimal commas, and other delimiters decimal points. The other mark may group digits.
        unexpected = marked["." if self.delimiter == ";" else ","]
        if unexpected and all(_THOUSANDS.fullmatch(cell.translate(_MINUS_SIGNS)) for cell in unexpected):
            cell = unexpected[-1]
            raise InputError(
                f"{self.source}, line {lines[cell]}: {cell!r} could have a decimal mark or a thousands separator. "
                "Save the file with commas between cells, decimal points and no thousands separators."
            )


@dataclass(frozen=True)
class LabelledTable:
    """A rectangle of numbers, kept as text so that no digit is lost. An empty cell is ""."""

    cells: tuple[tuple[str, ...], ...]
    lines: tuple[int, ...]
    row_labels: tuple[str, ...] | None
    column_labels: tuple[str, ...] | None


def _respell(cell: str) -> str:
    return cell.translate(_MINUS_SIGNS).replace(",", ".")


def is_number(cell: str) -> bool:
    """Whether a cell is meant as a number rather than a label. NaN is, so that it gets refused."""
    return bool(_PLAIN.fullmatch(_respell(cell)) or _NOT_FINITE.fullmatch(cell))


def counts_up(cells: Sequence[str]) -> bool:
    """Whether cells read 0, 1, 2, ... or 1, 2, 3, ..., as default labels do."""
    return any(list(cells) == [str(first + k) for k in range(len(cells))] for first in (0, 1))


def split_sheet(text: str, source: str) -> Sheet:
    """Find the table in `text`. `source` names the file in messages."""
    try:
        delimiter = max(_DELIMITERS, key=lambda candidate: _fit(text[:20_000], candidate))
        rows = _split(text, delimiter)
    except csv.Error as error:
        raise InputError(f"{source} cannot be read as CSV ({error}). Check its quotation marks.") from error
    data = [row for row in rows if not _is_comment(row) and any(map(is_number, row.cells))]
    if not data:
        raise InputError(f"{source} holds no numbers: it is empty, or all text. Save the table as CSV.")
    width = Counter(len(row.cells) for row in reversed(data)).most_common(1)[0][0]
    first = next(row for row in data if not _is_caption(row, width))
    above = [row for row in rows if row.line < first.line]
    above = [row for row in above if not _is_comment(row)] + _commented_header(above, width)
    header = [row for row in above[-1:] if _could_head(row, first, width)]
    # Under a header, a row of the same length without numbers is a damaged first row. Keep it, to be refused.
    while header and len(header) < len(above) and len(above[-len(header) - 1].cells) == len(header[0].cells) == width:
        header.insert(0, above[-len(header) - 1])
    body = [row for row in rows if row.line >= first.line and not _is_comment(row)]
    while len(body) > 1 and sum(map(bool, body[-1].cells)) == 1 and not any(map(is_number, body[-1].cells)):
        body.pop()
    return Sheet(source, delimiter, _without_empty_columns([*header, *body]))


def _fit(text: str, delimiter: str) -> float:
    """The numbers that a delimiter finds. Cutting "a;1,5" at the comma finds one too, but leaves a semicolon behind."""
    cells = [cell for row in _split(text, delimiter) for cell in row.cells]
    return sum(map(is_number, cells)) - sum(";" in cell for cell in cells) / 2


def _split(text: str, delimiter: str) -> list[Row]:
    lines = io.StringIO(unicodedata.normalize("NFC", text), newline=None)
    reader = csv.reader(
        map(str.strip, lines) if delimiter == " " else lines, delimiter=delimiter, skipinitialspace=True
    )
    rows = []
    for record in reader:
        cells = [cell.strip() for cell in record]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(Row(reader.line_num, tuple(cells)))
    return rows


def _is_comment(row: Row) -> bool:
    # "#1,0,1" is a labelled row, and "#N/A" a failed formula.
    return row.cells[0] == "#" or row.cells[0].startswith("# ") or (row.cells[0][:1] == "#" and len(row.cells) == 1)


def _commented_header(above: list[Row], width: int) -> list[Row]:
    """numpy.savetxt writes its header as a comment. It may name the columns, or be a remark such as "run 3"."""
    if not above or not _is_comment(row := above[-1]):
        return []
    first = row.cells[0].lstrip("# ")
    cells = ((first,) if first else ()) + row.cells[1:]
    names_columns = width - 1 <= len(cells) <= width and (counts_up(cells) or not any(map(is_number, cells)))
    return [Row(row.line, cells)] * names_columns


def _is_caption(row: Row, width: int) -> bool:
    """A short line such as "Exported,2024" above the table."""
    return len(row.cells) < width - 1 and not is_number(next(filter(None, row.cells)))


def _could_head(row: Row, first: Row, width: int) -> bool:
    labelled = not is_number(next(filter(None, first.cells)))
    lacks_corner = len(row.cells) == width - 1 and labelled and width > 2
    return (len(row.cells) >= width or lacks_corner) and (width == 1 or sum(map(bool, row.cells)) > 1)


def _without_empty_columns(rows: list[Row]) -> tuple[Row, ...]:
    unused = set(range(max(len(row.cells) for row in rows)))
    for row in rows:
        unused -= {k for k in unused if k < len(row.cells) and row.cells[k]}
    if not unused:
        return tuple(rows)
    return tuple(Row(row.line, tuple(cell for k, cell in enumerate(row.cells) if k not in unused)) for row in rows)


def labelled_table(sheet: Sheet) -> LabelledTable:
    """Split a sheet into its header row, its label column and its numbers."""
    rows = list(sheet.rows)
    numbered = _has_numeric_labels(sheet)
    named = bool(rows[-1].cells[0]) and not any(is_number(row.cells[0]) for row in rows)
    has_header = numbered or not any(map(is_number, rows[0].cells)) or (named and not rows[0].cells[0])
    header = rows.pop(0).cells if has_header else None
    has_labels = numbered or named or (header is not None and not header[0])
    row_labels = tuple(row.cells[0] for row in rows) if has_labels else None
    rows = _rectangle(sheet.source, [Row(row.line, row.cells[has_labels:]) for row in rows])
    width = len(rows[0].cells)
    if header is not None and has_labels and len(header) > width:
        header = header[1:]
    if header is not None and len(header) != width:
        raise InputError(
            f"{sheet.source}, line {sheet.rows[0].line}: the header names {len(header)} columns, but the rows hold "
            f"{width} numbers. Give each column one name."
        )
    return LabelledTable(sheet.numbers(rows), tuple(row.line for row in rows), row_labels, header)


def _has_numeric_labels(sheet: Sheet) -> bool:
    """Whether the first row and column are labels although they hold numbers, as in a saved data frame."""
    top, *rest = sheet.rows
    across, down = top.cells[1:], [row.cells[0] for row in rest]
    if is_number(top.cells[0]) or not across or not down:
        return False
    repeated = sorted(across) == sorted(set(down)) and len(across) == len(down)
    if not (repeated or (counts_up(across) and counts_up(down))):
        return False
    if not all(map(is_number, across)):
        return True
    # A symmetric matrix also repeats its first row in its first column, so only rising whole numbers pass as labels.
    rising = all(map(str.isdecimal, across)) and list(across) == sorted(across, key=float)
    hollow = not top.cells[0] and not any(rest[0].cells[1:2])
    if rising and not hollow:
        return True
    if hollow and not (rising and len(across) > 1):
        return False
    raise InputError(
        f"{sheet.source}, line {top.line}: the row that starts with {top.cells[0]!r} could hold labels or numbers. "
        "Fill every cell with a number, or use labels that are not numbers."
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
