"""Games from bare payoff matrices: in .csv, .xlsx or .npy files, or typed as "3, 0; 5, 1"."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from mads.common.errors import InputError
from mads.common.files import read_text
from mads.common.spreadsheet import counts_up, labelled_table, split_sheet
from mads.common.workbooks import workbook_text
from mads.models.builders import SecondRows, one_population, two_agents
from mads.models.labelled import Matrix, as_matrix
from mads.models.model import Model
from mads.models.parts import MAX_TABLE_ENTRIES, exact_table

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".npy")
NO_SECOND = (
    "One matrix does not say what the other side gets. Add --second with a second matrix, or with same (a symmetric "
    "game), zero-sum, or self (one population). In Python, call load_matrices(first, second)."
)


def is_matrix(source: str) -> bool:
    return Path(source).suffix.lower() in SUFFIXES or (
        bool(re.search(r";|\].*\]", source)) and not source.endswith((".toml", ".nfg"))
    )


def load_matrices(
    first: str | os.PathLike[str],
    second: str | os.PathLike[str] | None = None,
    /,
    *,
    second_rows: SecondRows | None = None,
    **parameters: Any,
) -> Model:
    """A game from one or two matrices, each a file or text. Keywords set parameters.

    The rows of `first` are the first agent's actions. `second` is the second agent's matrix, and `second_rows` then
    says whose actions its rows are: that agent's "own", or its "opponent"'s. In its place, "same" makes a symmetric
    game of two agents, "zero-sum" gives the second agent what the first loses, and "self" makes one population.

    >>> load_matrices("4, 0; 3, 2", "same", alpha=0.2).names
    ('X', 'Y')
    """
    a, title = _read(str(first)), Path(first).stem if Path(first).suffix.lower() in SUFFIXES else ""
    if second is None:
        raise InputError(NO_SECOND)
    if second == "self":
        return one_population(a, title=title).with_parameters(**parameters)
    if second == "same":
        a = b = a.aligned(a.rows, a.rows or a.columns)
        second_rows = "own"
    elif second == "zero-sum":
        b, second_rows = a._replace(table=-a.table), "opponent"
    elif second_rows is None:
        raise InputError(
            "Say whose actions the rows of the second matrix are. --second-rows own: the second agent's. --second-rows "
            "opponent: the first agent's, as in nashpy and most textbooks."
        )
    else:
        b = _read(str(second))
    return two_agents(a, b, second_rows=second_rows, title=title).with_parameters(**parameters)


def _read(source: str) -> Matrix:
    path = Path(source)
    if (suffix := path.suffix.lower()) == ".npy":
        return as_matrix(_array(path), source)
    if suffix in SUFFIXES:
        return _from_sheet(workbook_text(path) if suffix == ".xlsx" else read_text(path), source)
    if not is_matrix(source):
        raise InputError(f"'{source}' is no matrix. Give a .csv, .xlsx or .npy file, or rows such as \"3, 0; 5, 1\".")
    rows = [row.strip() for row in re.split(r";|\]\s*,?\s*\[", source.strip("[] ")) if row.strip()]
    return as_matrix([row.split("," if "," in row else None) for row in rows], f"The matrix {source}")


def _from_sheet(text: str, source: str) -> Matrix:
    sheet = split_sheet(text, source)
    found = labelled_table(sheet)
    if sheet.delimiter != ";" and all("," in row.cells[-1] for row in sheet.rows[-len(found.cells) :]):
        raise InputError(
            f"{source}, line {found.lines[-1]}: '{sheet.rows[-1].cells[-1]}' could be a decimal or both agents' "
            "payoffs. Use decimal points, and one matrix for each agent."
        )
    top = found.cells[0]
    if not found.column_labels and len(found.cells) == len(top) + 1 and counts_up(top):
        raise InputError(
            f"{source}, line {found.lines[0]}: this row could be column numbers or payoffs. "
            "Delete it, or add a row of names."
        )
    for line, row in zip(found.lines, found.cells, strict=True):
        if "" in row:
            raise InputError(f"{source}, line {line}: payoff {row.index('') + 1} is missing. Write 0 if it is zero.")
    for labels in (found.row_labels, found.column_labels):
        if labels and labels[-1].lower() in ("total", "totals", "sum"):
            raise InputError(f"{source}: '{labels[-1]}' looks like a sum and not an action. Delete or rename it.")
    return Matrix(exact_table(found.cells, 2, source), source, found.row_labels, found.column_labels)


def _array(path: Path) -> np.ndarray:
    try:
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"Cannot read {path} as a numpy array ({error}). Save numbers with numpy.save.") from None
    if not isinstance(array, np.ndarray) or array.ndim != 2 or array.size > MAX_TABLE_ENTRIES:
        raise InputError(f"{path} must hold one matrix of at most {MAX_TABLE_ENTRIES:,} numbers.")
    return array
