"""Networks from tables: a weight matrix or a weighted edge list."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from hopfield.networks.network import Network, check_size, from_weights
from mads.common.errors import InputError
from mads.common.spreadsheet import LabelledTable, Row, Sheet, counts_up, is_number, labelled_table, split_sheet

_SOURCES = {"source", "from", "src", "node1", "agent1"}
_TARGETS = {"target", "to", "dst", "node2", "agent2"}
_WEIGHTS = {"weight", "w", "value", "strength", "coupling"}

Links = dict[tuple[str, str], float]
Labels = tuple[str, ...] | None


def is_edge_list(sheet: Sheet) -> bool:
    """Whether a sheet lists links rather than a matrix."""
    if _named_columns(sheet.rows[0]):
        return True
    header, rows = _split_header(sheet)
    if any(len(row.cells) != 3 for row in rows[:2]):
        return False
    if not any(is_number(cell) for cell in rows[0].cells[:2]) and all(rows[0].cells):
        return True
    pairs = [row.cells[:2] for row in rows]
    if not all(len(pair) == 2 and all(map(str.isdecimal, pair)) and pair[0] != pair[1] for pair in pairs):
        return False
    if len(rows) != 3:
        # A numbered header makes a fourth row of a 3 x 3 matrix, but then the matrix shows below it.
        return len(rows) > 3 and not (counts_up(rows[0].cells) and _looks_like_matrix([row.cells for row in rows[1:]]))
    if header and header.cells[2:3] and header.cells[2].lower() in _WEIGHTS:
        return True
    if _looks_like_matrix([row.cells for row in rows]):
        return False
    raise InputError(
        f"{sheet.source} could be a 3 x 3 matrix or a list of three links. "
        "Put zeros on the matrix's diagonal, or the line 'source,target,weight' above the links."
    )


def _looks_like_matrix(cells: Sequence[tuple[str, ...]]) -> bool:
    """Whether cells make a square with nothing on its diagonal, or one too large to be symmetric by chance."""
    if any(len(row) != len(cells) for row in cells):
        return False
    hollow = all(re.fullmatch(r"[-+0.,]*(e[-+0]*)?", row[k].lower()) for k, row in enumerate(cells))
    return hollow or (len(cells) > 2 and list(cells) == list(zip(*cells, strict=True)))


def _split_header(sheet: Sheet) -> tuple[Row | None, Sequence[Row]]:
    top = sheet.rows[0]
    return (None, sheet.rows) if any(map(is_number, top.cells)) else (top, sheet.rows[1:])


def _named_columns(header: Row) -> list[int] | None:
    words = ["".join(filter(str.isalnum, cell.lower())) for cell in header.cells]
    found = [[k for k, word in enumerate(words) if word in names] for names in (_SOURCES, _TARGETS, _WEIGHTS)]
    return [places[0] for places in found] if all(found) else None


def _as_float(cell: str) -> float:
    return float(Fraction(cell) if "/" in cell else cell)


def read_matrix(sheet: Sheet) -> Network:
    table = _without_numbering(labelled_table(sheet))
    for i, (line, row) in enumerate(zip(table.lines, table.cells, strict=True)):
        if gaps := [j for j, cell in enumerate(row) if not cell and j != i]:
            raise InputError(f"{sheet.source}, line {line}: weight {gaps[0] + 1} is missing. Write 0 for no link.")
    weights = np.array([[_as_float(cell or "0") for cell in row] for row in table.cells])
    if weights.shape[1] <= 2 < len(weights):
        raise InputError(
            f"{sheet.source} is not square: it has {len(weights)} rows of {weights.shape[1]}. Give one row and one "
            "column for each agent, or list links in the three columns source, target and weight."
        )
    return _labelled_network(weights, table.row_labels, table.column_labels, sheet.source)


def read_frame(frame: Any) -> Network:
    """A pandas data frame: a labelled matrix, or the columns source, target and weight."""
    down, across = (tuple(map(str, labels)) for labels in (frame.index, frame.columns))
    if _named_columns(Row(0, across)):
        return read_edge_list(split_sheet(frame.to_csv(index=False), "The data frame"))
    return _labelled_network(frame.to_numpy(), down, across, "The data frame")


def _labelled_network(weights: np.ndarray, down: Labels, across: Labels, source: str) -> Network:
    """Where rows and columns carry the same labels, the columns are put in the order of the rows."""
    names = across if across and down and counts_up(down) and not set(down) & set(across) else down or across
    if names and names[-1].lower() in ("total", "totals", "sum"):
        raise InputError(f"{source}: {names[-1]!r} looks like a sum and not an agent. Delete or rename it.")
    if down and across and len(down) == len(across) and set(down) & set(across):
        if strays := set(down) ^ set(across):
            raise InputError(
                f"{source}: {min(strays)!r} labels a row or a column, but not both. Use the same names for both."
            )
        weights = weights[:, [across.index(name) for name in down]]
    return from_weights(weights, names=names)


def _without_numbering(table: LabelledTable) -> LabelledTable:
    """Take a first row or column of 0, 1, 2, ... as labels, where that leaves a plausible matrix."""
    cells = table.cells
    top, side = cells[0], tuple(row[0] for row in cells)
    if len(side) == len(top) + 1 and not table.column_labels and counts_up(top):
        labels = table.row_labels and table.row_labels[1:]
        trimmed = LabelledTable(cells[1:], table.lines[1:], labels, top)
    elif len(top) == len(side) + 1 and not table.row_labels and counts_up(side):
        labels = table.column_labels and table.column_labels[1:]
        trimmed = LabelledTable(tuple(row[1:] for row in cells), table.lines, labels or side, labels)
    else:
        return table
    return trimmed if len(trimmed.cells) > 1 and _looks_like_matrix(trimmed.cells) else table


def read_edge_list(sheet: Sheet) -> Network:
    """Each link is listed once and is mutual, or every link is listed in both directions."""
    links, directed = _links(sheet)
    one_way = [pair for pair in links if pair[::-1] not in links]
    if one_way and not directed:
        if both := next((pair for pair in links if pair[0] != pair[1] and pair[::-1] in links), None):
            raise InputError(
                f"{sheet.source} lists the link {both} in both directions but {one_way[0]} in one. "
                "List each mutual link once, or every link both ways, with weight 0 where one end ignores the other."
            )
        links |= {(target, source): links[source, target] for source, target in one_way}
    names = list(dict.fromkeys(name for pair in links for name in pair))
    if all(map(str.isdecimal, names)):
        names.sort(key=lambda name: (len(name), name))
    check_size(len(names))
    _check_spelling(sheet.source, names)
    index = {name: k for k, name in enumerate(names)}
    weights = np.zeros((len(names), len(names)))
    for (source, target), weight in links.items():
        weights[index[source], index[target]] = weight
    network = from_weights(weights, names=names)
    kind = "mutual links" if network.symmetric else "the weights that sources put on targets"
    return replace(network, notes=(*network.notes, f"Read as a list of {kind}."))


def _check_spelling(source: str, names: list[str]) -> None:
    """In an edge list, a second spelling of a name would silently become another agent."""
    seen: dict[str, str] = {}
    for name in names:
        visible = filter(str.isprintable, unicodedata.normalize("NFKC", name).casefold())
        key = "".join(visible).replace(" ", "").rstrip(".")
        if seen.setdefault(key, name) != name:
            raise InputError(
                f"{source} names both {seen[key]!r} and {name!r}. Spell one agent alike, or two more distinctly."
            )


def _links(sheet: Sheet) -> tuple[Links, bool]:
    """The listed weights, and whether a column marks them as directed, as Gephi's does."""
    header, rows = _split_header(sheet)
    named = _named_columns(sheet.rows[0])
    source, target, weight = columns = named or [0, 1, 2]
    for row in rows:
        complete = len(row.cells) > max(columns) and all(row.cells[k] for k in columns)
        if not complete or len(row.cells) > (len(sheet.rows[0].cells) if named else 3):
            raise InputError(f"{sheet.source}, line {row.line}: a link needs two agents and one weight.")
    weights = sheet.numbers([Row(row.line, (row.cells[weight],)) for row in rows])
    links: Links = {}
    for row, (cell,) in zip(rows, weights, strict=True):
        pair = row.cells[source], row.cells[target]
        if pair in links:
            raise InputError(f"{sheet.source}, line {row.line}: the link {pair} is listed twice. Keep one weight.")
        links[pair] = _as_float(cell)
    if header and not named and set(header.cells[:2]) & {name for pair in links for name in pair}:
        raise InputError(f"{sheet.source}, line {header.line}: this link has no numeric weight. Give it one.")
    others = [[cell.lower() for k, cell in enumerate(row.cells) if k not in columns] for row in rows]
    return links, all("directed" in cells for cells in others)
