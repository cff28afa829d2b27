"""The textbook form of a game: a table whose cells are pairs, the row player's payoff first."""

import re
from typing import NamedTuple

from mads.common.errors import InputError
from mads.common.floats import read_number
from mads.common.tables import labelled_table, split_sheet
from mads.common.tables.cells import MINUS_SIGNS, PLAIN_NUMBER
from mads.models.builders.labelled import Matrix
from mads.models.expressions.exact_tables import exact_table

_NUMBER = f"({PLAIN_NUMBER.pattern})"
_BRACKETED = re.compile(rf"[(\[] *{_NUMBER} *[,;] *{_NUMBER} *[)\]]", re.ASCII)
# Without brackets, no comma may stand beside a pair, or every row of a CSV file would hold some.
_BARE = re.compile(rf'(?<![^\s";]){_NUMBER} ?, ?{_NUMBER}(?![^\s";])(?! *,)', re.ASCII)


class Pairs(NamedTuple):
    """Both matrices have the first agent's actions as rows. `like_decimals` is true of a table such as 3,5 0,5."""

    first: Matrix
    second: Matrix
    like_decimals: bool


def read_pairs(text: str, source: str) -> Pairs | None:
    """The game in `text`, or None if that is no table of pairs."""
    text = text.translate(MINUS_SIGNS)
    pattern = _BRACKETED if len(_BRACKETED.findall(text)) > 1 else _BARE
    found: dict[str, re.Match[str]] = {}

    def stand_in(pair: re.Match[str]) -> str:
        # A number that nobody writes, so that the labels are found as in any other table.
        found[number := f"0.{len(found)}e-999"] = pair
        return number

    replaced = pattern.sub(stand_in, text)
    if not any(line.count("e-999") > 1 for line in replaced.splitlines()):
        return None
    sheet = split_sheet(replaced, source)
    try:
        table = labelled_table(sheet)
        for line, row in zip(table.lines, table.cells, strict=True):
            if not all(cell in found for cell in row):
                raise InputError(f"{source}, line {line}: some cells hold pairs and some do not. Write each as (3, 0).")
    except InputError:
        if pattern is _BRACKETED or not all(map(_is_decimal, found.values())):
            raise
        return None
    pairs = [[found[cell] for cell in row] for row in table.cells]
    first, second = (
        Matrix(
            exact_table([[read_number(pair[agent]) for pair in row] for row in pairs], 2, source),
            source,
            table.row_labels,
            table.column_labels,
        )
        for agent in (1, 2)
    )
    like_decimals = all(_is_decimal(pair) for row in pairs for pair in row)
    return None if like_decimals and sheet.delimiter == ";" else Pairs(first, second, like_decimals)


def _is_decimal(pair: re.Match[str]) -> bool:
    return re.fullmatch(r"[+-]?\d+,\d+([eE][+-]?\d+)?", pair[0]) is not None
