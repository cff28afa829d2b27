"""The textbook form of a game: a table whose cells are pairs, the row player's payoff first."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

from mads.common.errors import InputError, excerpt
from mads.common.floats import read_number
from mads.common.tables import labelled_table
from mads.common.tables.cells import MINUS_SIGNS, PLAIN_NUMBER, Labels, is_number, names_index, respell
from mads.common.tables.layout import LabelledTable
from mads.common.tables.sheets import Row, Sheet
from mads.models.builders.labelled import Matrix
from mads.models.expressions.exact_tables import exact_table
from mads.models.expressions.parsing import exact
from mads.models.formats import textbook

_DECIMAL = re.compile(r"[+-]?\d+,\d+([eE][+-]?\d+)?")
_GROUPED = re.compile(r"[(\[]?[+-]?(?:[1-9]\d{0,2}(?:(?:,\d{3})+(?:\.\d+)?|(?:\.\d{3})+,\d+))[)\]]?")
_LEADING_ZERO = re.compile(r"\d,0\d")  # as in 1,000 and 2,05; no payoff is written 000 or 05
_PLAINLY_A_PAIR = re.compile(r", |,[+-]|;|[^\W\d]|^[(\[]")


class Pairs(NamedTuple):
    """Both matrices have the first agent's actions as rows. `like_decimals` is true of a table such as 3,5 0,5."""

    first: Matrix
    second: Matrix
    like_decimals: bool
    names: tuple[str, str] | None


def read_pairs(sheet: Sheet) -> Pairs | None:
    """The game in a sheet, or None if that is no table of pairs."""
    is_bracketed = len(textbook.BRACKETED.findall(sheet.text)) > 1
    sheet = textbook.kept_whole(sheet, textbook.BRACKETED if is_bracketed else textbook.BARE_PAIR)
    sheet, names = textbook.without_captions(sheet)
    rows, cells = _with_stand_ins(textbook.without_margin(sheet.rows))
    if not any(sum(textbook.index_of(cell) is not None for cell in row.cells) > 1 for row in rows):
        return None
    like_decimals = all(_DECIMAL.fullmatch(cell) for cell in cells)
    if like_decimals and sheet.delimiter == ";":
        return None
    try:
        table = labelled_table(replace(sheet, rows=tuple(rows)))
        pairs = _pairs_in(table, cells, sheet.source)
    except InputError:
        has_numbers = any(is_number(item) for cell in cells for item in textbook.items_in(cell))
        if like_decimals or not (has_numbers or is_bracketed):
            return None  # decimal commas, or labels that have commas
        raise
    _refuse_grouped_digits(table, cells, sheet.source)
    first, second = (
        Matrix(
            exact_table([[pair[agent] for pair in row] for row in pairs], 2, sheet.source),
            sheet.source,
            _labels(table.row_labels, cells),
            _labels(table.column_labels, cells),
        )
        for agent in (0, 1)
    )
    return Pairs(first, second, like_decimals, names)


def _with_stand_ins(rows: list[Row]) -> tuple[list[Row], list[str]]:
    """The rows with a stand-in for each cell that lists payoffs, and those cells.

    Labels may be lists too, as the strategies (C, D) of a game in two rounds are. The table's corner shows that.
    """
    table = [row for row in rows if sum(map(bool, row.cells)) > 1]
    has_labels = len(table) > 1 and (
        names_index(table[0].cells[0])
        or (bool(re.search(r"[/\\]", table[0].cells[0])) and len(textbook.items_in(table[0].cells[0])) == 1)
        or len(table[0].cells) == len(table[1].cells) - 1
    )
    cells: list[str] = []

    def marked(cell: str, is_margin: bool) -> str:
        items = textbook.items_in(cell)
        if len(items) == 1 or (is_margin and not all(map(is_number, items))):
            return cell
        cells.append(cell.translate(MINUS_SIGNS))
        return textbook.stand_in(len(cells) - 1)

    marked_rows = []
    for row in rows:
        is_header = has_labels and row is table[0]
        is_remark = sum(map(bool, row.cells)) == 1
        margins = [is_header or is_remark or (has_labels and k == 0) for k in range(len(row.cells))]
        marked_rows.append(Row(row.line, tuple(map(marked, row.cells, margins))))
    return marked_rows, cells


def _pairs_in(table: LabelledTable, cells: list[str], source: str) -> list[list[list[Any]]]:
    """[row, column, agent]"""
    pairs: list[list[list[Any]]] = []
    for line, row in zip(table.lines, table.cells, strict=True):
        place = f"{source}, line {line}"
        pairs.append([])
        for index in map(textbook.index_of, row):
            if index is None:
                raise InputError(f"{place}: some cells hold pairs and some do not. Write each as (3, 0).")
            items = textbook.items_in(cells[index])
            if len(items) != 2:
                raise InputError(
                    f"{place}: {excerpt(cells[index], 40)!r} has {len(items)} parts, and is no pair. Write numbers "
                    "with decimal points and without thousands separators. For more agents, give a table of outcomes."
                )
            pairs[-1].append([_payoff(item, place) for item in items])
    return pairs


def _labels(labels: Labels, cells: list[str]) -> Labels:
    """A label such as (1, 2) has a stand-in too."""
    if labels is None:
        return None
    indices = map(textbook.index_of, labels)
    return tuple(label if index is None else cells[index] for label, index in zip(labels, indices, strict=True))


def _payoff(item: str, place: str) -> Any:
    textbook.refuse_missing_value(item, place)
    if _GROUPED.fullmatch(item):
        raise InputError(f"{place}: {item!r} could have a decimal mark or a thousands separator. Use a decimal point.")
    return read_number(respell(item)) if PLAIN_NUMBER.fullmatch(respell(item)) else exact(item, place)


def _refuse_grouped_digits(table: LabelledTable, cells: list[str], source: str) -> None:
    """A cell such as 1,000 is a thousand more often than it is the pair (1, 0)."""
    others_are_pairs = any(_PLAINLY_A_PAIR.search(cell) for cell in cells if not _GROUPED.fullmatch(cell))
    for line, row in zip(table.lines, table.cells, strict=True):
        for cell in (cells[index] for index in map(textbook.index_of, row) if index is not None):
            has_leading_zero = ";" not in cell and _LEADING_ZERO.search(cell)
            if has_leading_zero or (_GROUPED.fullmatch(cell) and not others_are_pairs):
                raise InputError(
                    f"{source}, line {line}: {cell!r} could be one number with a thousands separator or a decimal "
                    "comma, or a pair. Write one number as 1000 or 1.5, and a pair as (1, 0)."
                )
