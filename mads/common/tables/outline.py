"""Find the one table of numbers in a sheet, among titles, comments and footnotes."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from mads.common.errors import InputError
from mads.common.tables.cells import counts_up, is_number
from mads.common.tables.sheets import Row, Sheet

_WITH_UNIT = re.compile(r"[-+(]?[$€£¥]? ?\d[\d,. ]*[%$€£¥)]?")


class Outline(NamedTuple):
    """A table's rows, of which the first may be a header. `gap` says where blanks cut it into blocks, if they do."""

    rows: list[Row]
    gap: str | None


def outline(sheet: Sheet) -> Outline:
    data = [row for row in sheet.rows if any(map(is_number, row.cells))]
    if not data:
        for row in sheet.rows:
            sheet.numbers([Row(row.line, tuple(filter(_WITH_UNIT.fullmatch, row.cells)))])  # which refuses them
        raise InputError(f"{sheet.source} holds no numbers: it is empty, or all text. Save the table as CSV.")
    width = Counter(len(row.cells) for row in reversed(data)).most_common(1)[0][0]
    first = next(row for row in data if not _is_caption(row, width))
    above = [row for row in sheet.rows if row.line < first.line]
    comments = [row for row in sheet.comments if (above[-1].line if above else 0) < row.line < first.line]
    above += _commented_header(comments, width)
    body = [row for row in sheet.rows if row.line >= first.line]
    while len(body) > 1 and _is_footnote(body[-1]):
        body.pop()
    header = [row for row in above[-1:] if _could_head(row, body, width, sheet.source)]
    # Under a header, a row of the same length without numbers is a damaged first row. Keep it, to be refused.
    while header and len(header) < len(above) and len(above[-len(header) - 1].cells) == len(header[0].cells) == width:
        header.insert(0, above[-len(header) - 1])
    rows = [*header, *body]
    used = sorted({k for row in rows for k, cell in enumerate(row.cells) if cell})
    if len(used) <= used[-1]:
        rows = [Row(row.line, tuple(row.cells[k] for k in used if k < len(row.cells))) for row in rows]
    line = _second_block([row.line for row in body])
    if line:
        return Outline(rows, f"line {line}")
    column = _second_block(used)
    return Outline(rows, f"line {first.line}, column {column + 1}" if column else None)


def _second_block(places: Sequence[int]) -> int | None:
    """Where a block begins after another. A block has two rows or more, and rows may all be double-spaced."""
    steps = [after - before for before, after in pairwise(places)]
    usual = min(steps, default=1)
    starts = [0, *(k for k, step in enumerate(steps, 1) if step > usual), len(places)]
    blocks = [places[start] for start, end in pairwise(starts) if end - start > 1]
    return blocks[1] if len(blocks) > 1 else None


def _commented_header(comments: list[Row], width: int) -> list[Row]:
    """numpy.savetxt writes its header as a comment. It may name the columns, or be a remark such as "run 3"."""
    if not comments:
        return []
    row = comments[-1]
    first = row.cells[0].lstrip("#% ")
    cells = ((first,) if first else ()) + row.cells[1:]
    names_columns = width - 1 <= len(cells) <= width and (counts_up(cells) or not any(map(is_number, cells)))
    return [Row(row.line, cells)] if cells and names_columns else []


def _is_caption(row: Row, width: int) -> bool:
    """A short line such as "Exported,2024" above the table."""
    return len(row.cells) < width - 1 and not is_number(next(filter(None, row.cells)))


def _is_footnote(row: Row) -> bool:
    return sum(map(bool, row.cells)) == 1 and not any(map(is_number, row.cells))


def _could_head(row: Row, body: list[Row], width: int, source: str) -> bool:
    if width > 1 and sum(map(bool, row.cells)) == 1:
        return False
    if len(row.cells) != width - 1:
        return len(row.cells) >= width
    # R and pandas print no corner above the row labels. A title may happen to have as many words.
    side = [next(filter(None, below.cells)) for below in body]
    if not is_number(side[0]):
        return True
    if row.line + 1 < body[0].line or len(set(side)) < len(side) or not all(map(str.isdecimal, side)):
        return False
    if len(side) == width - 1 and counts_up(side):
        return True
    if len(side) == width and not counts_up(side):
        return False
    raise InputError(
        f"{source}, line {row.line}: this could be a title, or name the columns beside a column of labels. "
        "Delete a title, or start a header with a cell named index."
    )
