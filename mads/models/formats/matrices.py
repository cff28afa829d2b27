"""Games from bare payoff matrices: in files, or typed as "3, 0; 5, 1"."""

import os
import re
from pathlib import Path
from typing import Any

from mads.common.errors import InputError
from mads.common.floats import read_number
from mads.common.tables import labelled_table, read_array, read_sheet, split_sheet
from mads.common.tables.arrays import ARRAY_SUFFIXES
from mads.common.tables.cells import PLAIN_NUMBER
from mads.common.tables.layout import Shape
from mads.common.tables.sheets import NotANumber, Sheet
from mads.models.builders.games import SecondRows, one_population, two_agents, with_symbols
from mads.models.builders.labelled import Matrix, as_matrix
from mads.models.expressions.exact_tables import TableLike, exact_table
from mads.models.formats.outcome_tables import read_outcomes
from mads.models.formats.pairs import Pairs, read_pairs
from mads.models.formats.textbook import cut_outside_brackets, without_captions
from mads.models.spec.model import Model
from mads.models.spec.settings import split_statements

_SHEET_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
SUFFIXES = (*_SHEET_SUFFIXES, *ARRAY_SUFFIXES)
NO_SECOND = (
    "One matrix does not say what the other side gets. Add --second with a second matrix, or with same (a symmetric "
    "game), zero-sum, or self (one population). In Python, call load_matrices(first, second). Or write both agents' "
    "payoffs in each cell, as (3, 0)."
)


def is_matrix(source: str) -> bool:
    return Path(source).suffix.lower() in SUFFIXES or (
        bool(re.search(r";|\].*\]", source)) and not source.endswith((".toml", ".nfg"))
    )


def load_matrices(
    first: TableLike | os.PathLike[str],
    second: TableLike | os.PathLike[str] | None = None,
    /,
    *,
    second_rows: SecondRows | None = None,
    **parameters: object,
) -> Model:
    """A game from one or two matrices, each a file, text, an array or a data frame.

    first         the first agent's payoffs, with its actions as the rows. A table whose cells are pairs, such as
                  (3, 0), and a table of outcomes need no `second`
    second        the second agent's matrix. In its place, "same" makes a symmetric game of two agents, "zero-sum"
                  gives the second agent what the first loses, and "self" makes one population
    second_rows   whose actions the rows of `second` are: that agent's "own", or its "opponent"'s
    parameters    values, as in `load`

    >>> load_matrices("4, 0; 3, 2", "same", alpha=0.2).names
    ('X', 'Y')
    """
    # The rates of learning may be what makes the game unambiguous, so they are given as it is built.
    statements, _ = split_statements(parameters)
    keywords: dict[str, Any] = {name: statements[name] for name in ("learning", "definitions") if name in statements}
    if isinstance(first, str | os.PathLike) and Path(first).suffix.lower() in SUFFIXES:
        keywords["title"] = Path(first).stem
    model = _whole_game(first, second_rows, keywords) if second is None else _game(first, second, second_rows, keywords)
    return model.with_parameters(**{name: value for name, value in parameters.items() if name not in keywords})


def _whole_game(table: Any, second_rows: SecondRows | None, keywords: dict[str, Any]) -> Model:
    """From one table that has every agent's payoffs."""
    sheet = _sheet_of(table)
    outcomes = read_outcomes(sheet) if sheet else None
    if outcomes:
        agents, others = outcomes.agents(), dict(keywords)
        payoffs, title = outcomes.payoffs(agents), others.pop("title")
        return Model(agents, payoffs, with_symbols(others, *(payoff.table for payoff in payoffs)), title)
    try:
        given = _from_sheet(sheet, "any") if sheet else _read(table, "The first matrix", "any")
    except NotANumber as error:
        raise InputError(
            f"{error} If this is a table of outcomes, give each row every agent's action, then every agent's payoff, "
            "and nothing else."
        ) from None
    if isinstance(given, Matrix):
        raise InputError(NO_SECOND)
    if second_rows == "own":
        raise InputError(f"{given.first.source} holds pairs, whose rows are the first agent's. Drop --second-rows.")
    return two_agents(given.first, given.second, second_rows="opponent", names=given.names or ("X", "Y"), **keywords)


def _game(first: Any, second: Any, second_rows: SecondRows | None, keywords: dict[str, Any]) -> Model:
    word = second if isinstance(second, str) else None
    matrix = _alone(_read(first, "The first matrix", "square" if word in ("self", "same") else "any"))
    if word == "self":
        return one_population(matrix.square(), **keywords)
    if word == "same":
        return two_agents(matrix.square(), matrix.square(), second_rows="own", **keywords)
    if word == "zero-sum":
        return two_agents(matrix, matrix._replace(table=-matrix.table), second_rows="opponent", **keywords)
    if second_rows is None:
        raise InputError(
            "Say whose actions the rows of the second matrix are. --second-rows own: the second agent's. --second-rows "
            "opponent: the first agent's, as in nashpy and most textbooks."
        )
    other = _alone(_read(second, "The second matrix", "square" if len(set(matrix.table.shape)) == 1 else "any"))
    return two_agents(matrix, other, second_rows=second_rows, **keywords)


def _sheet_of(given: Any) -> Sheet | None:
    """If it is the path of a text file or a workbook."""
    is_sheet = isinstance(given, str | os.PathLike) and Path(given).suffix.lower() in _SHEET_SUFFIXES
    return read_sheet(Path(given)) if is_sheet else None


def _alone(given: Matrix | Pairs) -> Matrix:
    if isinstance(given, Matrix):
        return given
    decimals = " If they are decimals, write them with points." if given.like_decimals else ""
    raise InputError(
        f"{given.first.source}: each cell looks like a pair, with both agents' payoffs. For that game of two agents, "
        f"give this table alone, without --second.{decimals}"
    )


def _read(given: Any, name: str, shape: Shape) -> Matrix | Pairs:
    if not isinstance(given, str | os.PathLike):
        return as_matrix(given, name)
    path, source = Path(given), str(given)
    if path.suffix.lower() in ARRAY_SUFFIXES:
        array = read_array(path)
        if array.ndim != 2:
            raise InputError(f"{path} holds an array of the shape {array.shape}. Save one agent's matrix.")
        return as_matrix(array, source)
    sheet = _sheet_of(path)
    if sheet:
        return _from_sheet(sheet, shape)
    if not is_matrix(source):
        raise InputError(f"'{source}' is no matrix. Give a .csv, .xlsx or .npy file, or rows such as \"3, 0; 5, 1\".")
    return _typed(source, f"The matrix {source}")


def _typed(text: str, source: str) -> Matrix | Pairs:
    if re.match(r"(\s*\[){3}", text):
        text = re.sub(r"\[([^\[\]]*)\]", r"(\1)", text)
    rows = [row.strip("[] ") for row in re.split(r";(?![^()]*\))|\]\s*,?\s*\[", text) if row.strip("[] ")]
    pairs = read_pairs(split_sheet("\n".join(rows), source))
    if pairs:
        return pairs
    grouped = re.search(r"\d+,0\d+", text)
    if grouped:
        raise InputError(
            f"{source}: '{grouped[0]}' could be one payoff or two. Write numbers with decimal points and without "
            "thousands separators."
        )
    cells = [cut_outside_brackets(row, ",") if "," in row else row.split() for row in rows]
    for cell in (cell for row in cells for cell in row if re.search(r"[\w)] +[-+−–][\w.(]", cell)):
        raise InputError(
            f"{source}: '{cell}' could be one payoff or two. Put commas between all payoffs, write a sum as 4 - 1, "
            "and a pair as (4, -1)."
        )
    is_float = re.compile(rf"(?=.{{,30}}$){PLAIN_NUMBER.pattern}", re.ASCII).fullmatch
    return as_matrix([[read_number(cell) if is_float(cell) else cell for cell in row] for row in cells], source)


def _from_sheet(sheet: Sheet, shape: Shape) -> Matrix | Pairs:
    pairs = read_pairs(sheet)
    if pairs:
        return pairs
    found, source = labelled_table(without_captions(sheet)[0], shape), sheet.source
    for line, row in zip(found.lines, found.cells, strict=True):
        if "" in row:
            raise InputError(f"{source}, line {line}: payoff {row.index('') + 1} is missing. Write 0 if it is zero.")
    numbers = [list(map(read_number, row)) for row in found.cells]
    return Matrix(exact_table(numbers, 2, source), source, found.row_labels, found.column_labels)
