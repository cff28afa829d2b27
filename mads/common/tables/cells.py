"""Tell numbers from labels, and match labels that programs have respelt."""

import re
import unicodedata
from collections.abc import Sequence
from numbers import Real
from typing import Any

from mads.common.errors import InputError, excerpt

Labels = tuple[str, ...] | None

PLAIN_NUMBER = re.compile(r"[+-]?(?:\d+/0*[1-9]\d*|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?)", re.ASCII)
MINUS_SIGNS = str.maketrans("−–", "--")
_NOT_FINITE = re.compile(r"[+-]?(?:nan|inf|infinity)", re.IGNORECASE)
_SUMMARY = re.compile(r"(\w+ )?(total|sum|mean|average|avg|median|std|sd)s?( payoffs?)?\W*", re.IGNORECASE)
# What pandas, R and readr call a column of row names, and what people do.
_INDEX = re.compile(r"|unnamed: \d+|\.\.\.1|index|id|row ?\.?names?", re.IGNORECASE)


class Quoted(str):
    """A cell in quotes, in a file whose numbers have none. R marks labels in this way."""


def respell(cell: str) -> str:
    return (cell if cell.isascii() else cell.translate(MINUS_SIGNS)).replace(",", ".")


def is_number(cell: str) -> bool:
    """Whether a cell is meant as a number rather than a label. NaN is, so that it gets refused."""
    return not isinstance(cell, Quoted) and bool(PLAIN_NUMBER.fullmatch(respell(cell)) or _NOT_FINITE.fullmatch(cell))


def names_index(heading: str) -> bool:
    return bool(_INDEX.fullmatch(heading))


def node_name(node: Any) -> str:
    """A label as text. The number 2 is "2" also where a program has made it 2.0 or 2.000e+00."""
    text = str(node)
    is_decimal = isinstance(node, Real) or re.fullmatch(r"-?\d+[.,]\d+(e\+\d\d)?", text)
    if is_decimal and re.search("[.,]", text) and float(respell(text)).is_integer():
        return str(int(float(respell(text))))
    return text


def counts_up(cells: Sequence[str]) -> bool:
    """Whether cells read 0, 1, 2, ... or 1, 2, 3, ..., as default labels do."""
    return any(all(cell == str(k) for k, cell in enumerate(cells, first)) for first in (0, 1))


def is_default(labels: Sequence[str]) -> bool:
    """Whether labels only count, as those that pandas, R, MATLAB and spreadsheets make up."""
    return counts_up([re.sub(r"^(V|X|Var|[Cc]olumn ?)", "", label) for label in labels])


def spelling(label: str) -> str:
    """What is left of a label without case, spaces and the dots and the X that R puts into names."""
    text = unicodedata.normalize("NFKC", re.sub(r"^X(?=\d)", "", node_name(label))).casefold()
    return re.sub(r"[ _]|(?<!\d)\.|\.(?!\d)|(?<=\w)-(?=\w)", "", "".join(filter(str.isprintable, text)))


def order_of(labels: Sequence[str], wanted: Sequence[str]) -> list[int] | None:
    """Where each of `wanted` stands in `labels`, or None if they name different things."""
    if len(labels) != len(wanted):
        return None
    for key in (str, spelling):
        places = {key(label): place for place, label in enumerate(labels)}
        if len(places) == len(labels) and set(places) == set(map(key, wanted)):
            return [places[key(label)] for label in wanted]
    defaults = is_default(labels) + is_default(wanted)
    unrelated = set(map(spelling, labels)).isdisjoint(map(spelling, wanted))
    return list(range(len(labels))) if defaults == 2 or (defaults and unrelated) else None


def common_labels(rows: Labels, columns: Labels, source: str) -> tuple[Labels, list[int] | slice]:
    """The names on a square table whose rows and columns stand for the same things, and its columns in their order."""
    if not rows or not columns or len(rows) != len(columns):
        return rows or columns, slice(None)
    order = order_of(columns, rows)
    if order is None:
        strays = set(rows) ^ set(columns)
        fault = f"{excerpt(min(strays))!r} labels a row or a column, but not both" if strays else "a label is repeated"
        raise InputError(f"{source}: {fault}. Use the same names for rows and columns, each once.")
    return (tuple(columns[k] for k in order) if is_default(rows) and not is_default(columns) else rows), order


def refuse_summaries(labels: Labels, source: str) -> None:
    # "All" heads the margins of pandas.crosstab, but is an action in "All or nothing".
    margin = labels[-1:] if labels and len(labels) > 2 and labels[-1] == "All" else ()
    for label in (*filter(_SUMMARY.fullmatch, labels or ()), *margin):
        raise InputError(f"{source}: {label!r} looks like a summary of the others. Delete it if it is, or rename it.")
