"""The rows of a text file or a workbook. The csv module cuts them, at the delimiter that finds most numbers."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mads.common.errors import InputError
from mads.common.files.reading import read_text
from mads.common.tables.cells import MINUS_SIGNS, PLAIN_NUMBER, Quoted, is_number, respell
from mads.common.tables.konect import HEADER as KONECT_HEADER
from mads.common.tables.workbooks import workbook_text

_DELIMITERS = "\t;, "
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_SAMPLE = 20_000  # characters, from which the delimiter is chosen
_LONGEST_NUMBER = 4000  # characters


class NotANumber(InputError):
    """A cell holds something else. The caller may know a further remedy."""


class Row(NamedTuple):
    line: int
    cells: tuple[str, ...]


@dataclass(frozen=True)
class Sheet:
    """The rows that are not blank, without their last empty cells. `comments` are those that start with # or %."""

    source: str
    text: str
    delimiter: str
    rows: tuple[Row, ...]
    comments: tuple[Row, ...]

    def numbers(self, rows: Sequence[Row]) -> tuple[tuple[str, ...], ...]:
        """The cells of `rows` spelt as `fractions.Fraction` reads them. Empty cells stay empty."""
        lines: dict[str, int] = {}
        for row in reversed(rows):
            lines.update(dict.fromkeys(row.cells, row.line))
        lines.pop("", None)
        spelt = {cell: respell(cell) for cell in lines}
        wrong = [cell for cell in lines if len(cell) > _LONGEST_NUMBER or not PLAIN_NUMBER.fullmatch(spelt[cell])]
        if wrong:
            cell = min(wrong, key=lines.__getitem__)
            raise NotANumber(
                f"{self.source}, line {lines[cell]}: {cell[:40]!r} is not a finite number. "
                "Write it like -1250.5 or 1/3, without units, percent signs or thousands separators."
            )
        self._check_decimal_marks(lines)
        spelt[""] = ""
        return tuple(tuple(map(spelt.__getitem__, row.cells)) for row in rows)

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
        if unexpected and all(_THOUSANDS.fullmatch(cell.translate(MINUS_SIGNS)) for cell in unexpected):
            cell = unexpected[-1]
            raise InputError(
                f"{self.source}, line {lines[cell]}: {cell!r} could have a decimal mark or a thousands separator. "
                "Save the file with commas between cells, decimal points and no thousands separators."
            )


def read_sheet(path: Path) -> Sheet:
    return split_sheet(sheet_text(path), str(path))


def sheet_text(path: Path) -> str:
    """Of an .xlsx workbook, or of a text file with any other suffix."""
    return workbook_text(path) if path.suffix.lower() == ".xlsx" else read_text(path)


def split_sheet(text: str, source: str) -> Sheet:
    """`source` names the text in messages."""
    if KONECT_HEADER.match(text):  # whose files mix tabs and spaces between their numbers
        text = text.replace("\t", " ")
    lines = io.StringIO(unicodedata.normalize("NFC", text), newline=None).readlines()
    try:
        delimiter = _delimiter(text[:_SAMPLE])
        rows = _split(lines, delimiter)
    except csv.Error as error:
        raise InputError(f"{source} cannot be read as CSV ({error}). Check its quotation marks.") from error
    if "\N{NO-BREAK SPACE}" in text:  # from a page, where it looks like any other space
        rows = [Row(row.line, tuple(cell.replace("\N{NO-BREAK SPACE}", " ") for cell in row.cells)) for row in rows]
    content = [row for row in rows if not _is_comment(row)]
    if delimiter == "\t":
        _refuse_numbers_in_one_cell(content, source)
    content = _with_quoted_labels(content, lines) if '"' in text else content
    return Sheet(source, text, delimiter, tuple(content), tuple(filter(_is_comment, rows)))


def _delimiter(text: str) -> str:
    """Tabs, where they cut most rows: a label never holds one, and may hold anything else. Otherwise the best fit."""
    rows = [row for row in _split(io.StringIO(text, newline=None).readlines(), "\t") if not _is_comment(row)]
    # After a comma or a semicolon, a tab only aligns the columns.
    cut = [row for row in rows if sum(bool(cell) and not cell.endswith((",", ";")) for cell in row.cells) > 1]
    if 2 * len(cut) > len(rows):
        return "\t"
    return max(_DELIMITERS, key=lambda candidate: _fit(text, candidate))


def _refuse_numbers_in_one_cell(rows: list[Row], source: str) -> None:
    """Such a cell would pass for a label."""
    for row in rows:
        for cell in row.cells:
            if (
                " " in cell
                and ", " not in cell
                and " ," not in cell
                and len(row.cells) > 1
                and all(map(is_number, cell.split()))
            ):
                raise InputError(
                    f"{source}, line {row.line}: {cell[:40]!r} could be one number or several. Put a tab between all "
                    "numbers or give each its own cell, and use no thousands separators."
                )


def _fit(text: str, delimiter: str) -> int:
    """The numbers that a delimiter finds, and the rows that it cuts.

    Cutting "a;1,5" at the comma, or "Agent 1,Agent 2" at the space, finds a number too, but leaves a delimiter behind.
    """
    rows = [row for row in _split(io.StringIO(text, newline=None).readlines(), delimiter) if not _is_comment(row)]
    cells = [cell for row in rows for cell in row.cells]
    words = [cell for cell in cells if not is_number(cell)]
    stronger = set(_DELIMITERS[: _DELIMITERS.index(delimiter)])
    left_behind = sum(not stronger.isdisjoint(word) for word in words)
    return len(cells) - len(words) - left_behind + sum(len(row.cells) > 1 for row in rows)


def _split(lines: list[str], delimiter: str) -> list[Row]:
    spaced = (line.strip().replace("\t", " ") for line in lines)
    reader = csv.reader(spaced if delimiter == " " else lines, delimiter=delimiter, skipinitialspace=True)
    rows = []
    for record in reader:
        cells = list(map(str.strip, record))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(Row(reader.line_num, tuple(cells)))
    return rows


def _is_comment(row: Row) -> bool:
    # "#1,0,1" is a labelled row, and "#N/A" a failed formula.
    first = row.cells[0]
    return first[:1] in ("#", "%") and (len(row.cells) == 1 or first.lstrip("#%")[:1] in ("", " "))


def _with_quoted_labels(rows: list[Row], lines: list[str]) -> list[Row]:
    """Mark the header and the first column, if the file quotes those and not its numbers."""

    def all_quoted(row: Row) -> bool:
        return lines[row.line - 1].count('"') >= 2 * sum(map(bool, row.cells))

    # A decimal comma is quoted because it has to be.
    bare = [row for row in rows if any(is_number(cell) and "," not in cell for cell in row.cells[1:])]
    if not bare or all_quoted(bare[-1]):
        return rows
    first_column = all(lines[row.line - 1].lstrip().startswith('"') and "," not in row.cells[0] for row in bare[1:])
    marked = []
    for row in rows:
        is_header = row.line <= bare[0].line and all_quoted(row) and "," not in "".join(row.cells)
        count = len(row.cells) if is_header else first_column and lines[row.line - 1].lstrip().startswith('"')
        marked.append(Row(row.line, (*map(Quoted, row.cells[:count]), *row.cells[count:])))
    return marked
