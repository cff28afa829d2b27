"""Tables as books print them: cells such as (3, 0) or (R, S), and captions that name the players."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from mads.common.errors import InputError
from mads.common.tables import split_sheet
from mads.common.tables.cells import MINUS_SIGNS, PLAIN_NUMBER, Quoted
from mads.common.tables.sheets import Row, Sheet

_DEEPEST = 6  # levels of brackets within a cell's outer ones
_PLAIN = r'[^()\[\]\t\r\n"]'
_INSIDE = reduce(lambda inner, _: rf"(?:{_PLAIN}|[(\[]{inner}*+[)\]])", range(_DEEPEST), _PLAIN)
BRACKETED = re.compile(rf'(?<![^\s",;])[(\[](?=[^\t\r\n]*[,;]){_INSIDE}*+[)\]](?![^\s",;])')
# Without brackets, no comma may stand beside a pair, or every row of a CSV file would hold some.
BARE_PAIR = re.compile(rf'(?<![^\s";]){PLAIN_NUMBER.pattern} ?, ?{PLAIN_NUMBER.pattern}(?![^\s";])(?! *,)', re.ASCII)
_STAND_IN = re.compile(r"0\.(\d+)e-999")


def refuse_missing_value(item: str, place: str) -> None:
    """Where payoffs may be symbols, a program's word for a missing value would pass for one."""
    if re.fullmatch(r"NA|[nN]/[aA]|(?i:nan|null|none|[-+]?inf|infinity)", item):
        raise InputError(f"{place}: {item!r} marks a value that is missing or not finite. Give a number or a formula.")


def stand_in(index: int) -> str:
    """A number that nobody writes. In a cell's place, it lets the cells and the labels be found as in any table."""
    return f"0.{index}e-999"


def index_of(cell: str) -> int | None:
    """Of a stand-in."""
    match = _STAND_IN.fullmatch(cell)
    return int(match[1]) if match else None


def kept_whole(sheet: Sheet, pattern: re.Pattern[str]) -> Sheet:
    """The sheet, cut so that the commas and spaces inside what `pattern` finds part no cells."""
    found: list[str] = []

    def put_aside(match: re.Match[str]) -> str:
        found.append(match[0])
        return stand_in(len(found) - 1)

    def restored(cell: str) -> str:
        if not _STAND_IN.search(cell):
            return cell
        return _STAND_IN.sub(lambda match: found[int(match[1])] if int(match[1]) < len(found) else match[0], cell)

    text = pattern.sub(put_aside, sheet.text.translate(MINUS_SIGNS) if pattern is BARE_PAIR else sheet.text)
    if not found:
        return sheet
    cut = split_sheet(text, sheet.source)
    return replace(cut, rows=tuple(Row(row.line, tuple(map(restored, row.cells))) for row in cut.rows))


def items_in(cell: str) -> list[str]:
    """The items of "(3, 0)", "R, S" or "(1,5; 2)". Any other cell is one item."""
    text = cell.replace("，", ",").replace("（", "(").replace("）", ")")
    for inner in (text[1:-1], text) if BRACKETED.fullmatch(text) else (text,):
        for separator in ";,":
            items = cut_outside_brackets(inner, separator)
            if len(items) > 1:
                return items
    return [cell]


def cut_outside_brackets(text: str, separator: str) -> list[str]:
    if separator not in text:
        return [text]
    cuts, depth = [-1], 0
    for position, character in enumerate(text):
        depth += (character in "([") - (character in ")]")
        if character == separator and not depth:
            cuts.append(position)
    return [text[start + 1 : end].strip() for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True)]


def filled(row: Row) -> set[str]:
    return set(row.cells) - {""}


def without_margin(rows: Sequence[Row]) -> list[Row]:
    """Without the empty columns to the left of a table."""
    margin = min(
        (next(k for k, cell in enumerate(row.cells) if cell) for row in rows if len(filled(row)) > 1), default=0
    )
    return [Row(row.line, row.cells[margin:]) if not any(row.cells[:margin]) else row for row in rows]


def without_captions(sheet: Sheet) -> tuple[Sheet, tuple[str, str] | None]:
    """The table without the column that names the row player, and both players' names if it has them.

                      Player 2
                      L        R
    Player 1    U     (3, 3)   (0, 5)
                D     (5, 0)   (1, 1)
    """
    rows = without_margin(sheet.rows)
    top = next((k for k, row in enumerate(rows) if len(filled(row)) > 1), len(rows))
    table = [row for row in rows[top:] if len(row.cells) > 2]
    if len(table) < 2 or table[0] is not rows[top] or table[0].cells[1]:
        return sheet, None
    row_captions = {row.cells[0] for row in table} - {""}
    if len(row_captions) != 1 or not all(row.cells[1] for row in table[1:]):
        return sheet, None
    # The second column has labels, even if they are numbers.
    body = [Row(row.line, (Quoted(row.cells[1]), *row.cells[2:])) for row in table[1:]]
    header = Row(table[0].line, ("", *map(Quoted, table[0].cells[2:])))
    rest = [row for row in rows[top:] if len(row.cells) <= 2]
    bare = replace(sheet, rows=tuple(sorted([header, *body, *rest])))
    if top == 0 or any(rows[top - 1].cells[:2]):
        return bare, None
    names = (row_captions.pop(), filled(rows[top - 1]).pop())
    return bare, names if names[0] != names[1] else None
