"""Read the arrows and thresholds of a regulatory network from a table or a directed graph."""

import os
import re
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from hopfield.networks.labelled import is_frame
from hopfield.networks.regulatory.network import Arrow, RegulatoryNetwork, regulatory_network
from mads.common.errors import InputError, excerpt
from mads.common.floats import read_number
from mads.common.tables.arrays import ARRAY_SUFFIXES
from mads.common.tables.cells import is_number, names_index, node_name, spelling
from mads.common.tables.graphs import GRAPH_SUFFIXES, is_graph, read_graph
from mads.common.tables.links import keyword
from mads.common.tables.sheets import Row, Sheet, read_sheet, split_sheet

_SOURCE = re.compile(r"(source|src|from|regulator|tf)(node|gene|unit)?(id|name)?")
_TARGET = re.compile(r"(target|dst|to|regulated)(node|gene|unit)?(id|name)?")
_WEIGHT = ("weight", "weights", "w", "value", "strength")
# These columns say what an arrow does. Programs code that in numbers of their own, such as 2 for an inhibition.
_EFFECT = ("sign", "effect", "type", "interaction", "regulation", "mode", "relation")
_THRESHOLD = ("threshold", "thresholds", "theta", "θ")
_ACTIVATES = re.compile(r"\+|-+>|(activat|induc|promot|stimulat)(e|es|ion|ing|or)?|induction|positive|up", re.I)
_INHIBITS = re.compile(r"[-−–]|-+\||(inhibit|repress|suppress)(s|es|ion|ing|or)?|negative|down", re.I)
_LAYOUT = "List one arrow in each row, as source, target and weight."

Number = float | Fraction


class _Columns(NamedTuple):
    source: int
    target: int
    weight: int | None = None
    effect: int | None = None
    threshold: int | None = None


_PLAIN = _Columns(source=0, target=1, weight=2)
_SIF = _Columns(source=0, target=2, effect=1)  # Cytoscape's simple interaction format: A activates B


def read_regulatory(source: Any) -> RegulatoryNetwork:
    """From the path of a table or a graph, a directed networkx graph, or a data frame of arrows."""
    if is_frame(source):
        return _from_sheet(split_sheet(source.to_csv(index=False), "The data frame"))
    if is_graph(source):
        return _from_graph(source, "The graph")
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    if path is None or path.suffix.lower() in ARRAY_SUFFIXES:
        raise InputError(f"A matrix does not say whether its rows are the sources or the targets. {_LAYOUT}")
    if path.suffix.lower() in GRAPH_SUFFIXES:
        return _from_graph(read_graph(path), str(path))
    return _from_sheet(read_sheet(path))


def _from_graph(graph: Any, source: str) -> RegulatoryNetwork:
    if not graph.is_directed():
        raise InputError(f"{source} is undirected, but regulation runs from source to target. Give a directed graph.")
    arrows = []
    for tail, head, given in graph.edges(data=True):
        attributes = _by_keyword(graph.graph.get("edge_default", {}) | given)
        weight, effect = (_first_of(names, attributes) for names in (_WEIGHT, _EFFECT))
        arrows.append(Arrow(str(tail), str(head), _signed(weight, effect, f"{source}, arrow {tail} -> {head}")))
    thresholds = {
        str(node): _first_of(_THRESHOLD, _by_keyword(graph.graph.get("node_default", {}) | given)) or 0
        for node, given in graph.nodes(data=True)
    }
    return regulatory_network(arrows, thresholds, units=[str(node) for node in graph])


def _by_keyword(attributes: dict[Any, Any]) -> dict[str, str]:
    return {keyword(name): str(value).strip() for name, value in attributes.items()}


def _first_of(names: Sequence[str], attributes: dict[str, str]) -> str:
    return next((attributes[name] for name in names if name in attributes), "")


def _from_sheet(sheet: Sheet) -> RegulatoryNetwork:
    columns, rows = _layout(sheet)
    arrows: list[Arrow] = []
    thresholds: dict[str, Number] = {}
    lines: dict[tuple[str, str], int] = {}
    for row in rows:
        place = f"{sheet.source}, line {row.line}"
        layout = _PLAIN if columns is _SIF and keyword(row.cells[0]) in _THRESHOLD else columns
        source, target, weight, effect, threshold = (_cell(row, column) for column in layout)
        source, target = node_name(source), node_name(target)
        if not (source and target):
            raise InputError(f"{place}: an arrow needs a source and a target. {_LAYOUT}")
        if keyword(source) in _THRESHOLD:
            threshold = weight or effect or threshold
            if not threshold:
                raise InputError(f"{place}: the threshold has no value. Write it like: threshold {target} 0.5")
        elif lines.setdefault((source, target), row.line) != row.line:
            raise InputError(f"{place}: line {lines[source, target]} has the arrow {source} -> {target} too. Keep one.")
        else:
            weight = _spelt(sheet, row, weight) if is_number(weight) else weight
            arrows.append(Arrow(source, target, _signed(weight, effect, place)))
        if threshold:
            level = read_number(_spelt(sheet, row, threshold))
            if thresholds.setdefault(target, level) != level:
                raise InputError(f"{place}: an earlier line gives {target} another threshold. Keep one.")
    if not arrows:
        raise InputError(f"{sheet.source} lists no arrows. {_LAYOUT}")
    network = regulatory_network(arrows, thresholds)
    _check_spelling(network.names, sheet.source)
    return network


def _cell(row: Row, column: int | None) -> str:
    return str(row.cells[column]) if column is not None and column < len(row.cells) else ""


def _spelt(sheet: Sheet, row: Row, cell: str) -> str:
    """A number as Python reads it, whatever the sheet's decimal mark."""
    return sheet.numbers([Row(row.line, (cell,))])[0][0]


def _layout(sheet: Sheet) -> tuple[_Columns, Sequence[Row]]:
    """The columns, and the rows under the header. A header may follow titles, or stand in a comment."""
    if not sheet.rows:
        raise InputError(f"{sheet.source} lists no arrows. {_LAYOUT}")
    for k, row in enumerate(sheet.rows):
        columns = _named_columns(row.cells, sheet.source)
        if columns:
            if any(len(earlier.cells) == len(row.cells) for earlier in sheet.rows[:k]):
                raise InputError(f"{sheet.source}, line {row.line}: a second table seems to begin here. Keep one.")
            return columns, _within(sheet.rows[k + 1 :], len(row.cells), sheet.source)
    for comment in sheet.comments:
        headings = " ".join(comment.cells).lstrip("#% ").split()
        columns = _named_columns(headings, sheet.source) if len(headings) == len(sheet.rows[0].cells) else None
        if columns:
            return columns, _within(sheet.rows, len(headings), sheet.source)
    rows = _within(sheet.rows, 3, sheet.source)
    if all(_effect_of(_cell(row, 1)) for row in rows if keyword(row.cells[0]) not in _THRESHOLD):
        return _SIF, rows
    if len(rows) == 3 and all(is_number(cell) for row in rows for cell in row.cells):
        raise InputError(
            f"{sheet.source} could be a 3 x 3 matrix or three arrows. Head a list of arrows with source,target,weight."
        )
    top = _cell(rows[0], 2)
    if top and not (is_number(top) or _effect_of(top)):
        raise InputError(
            f"{sheet.source}, line {rows[0].line}: {excerpt(top)!r} is no weight, and as a header the line does not "
            "say which way the arrows run. Name the columns source, target and weight."
        )
    return _PLAIN, rows


def _within(rows: Sequence[Row], width: int, source: str) -> Sequence[Row]:
    for row in rows:
        if len(row.cells) > width:
            raise InputError(
                f"{source}, line {row.line} has {len(row.cells)} cells. {_LAYOUT} Further columns need a header, and a "
                "matrix cannot be read, as it does not say whether its rows are the sources or the targets."
            )
    return rows


def _named_columns(headings: Sequence[str], source: str) -> _Columns | None:
    words = [keyword(heading) for heading in headings]
    sources, targets = ([k for k, word in enumerate(words) if end.fullmatch(word)] for end in (_SOURCE, _TARGET))
    if not (len(sources) == len(targets) == 1) or any(map(is_number, headings)):
        return None
    weight, effect, threshold = (
        next((words.index(name) for name in names if name in words), None) for names in (_WEIGHT, _EFFECT, _THRESHOLD)
    )
    if weight is None and effect is None:
        others = [name for k, name in enumerate(headings) if k not in (*sources, *targets) and not names_index(name)]
        remedy = f"If the column {others[0]!r} does, name it weight." if others else "Add a column named weight."
        raise InputError(f"{source}: no column says whether an arrow activates or inhibits. {remedy}")
    return _Columns(sources[0], targets[0], weight, effect, threshold)


def _effect_of(word: str) -> int:
    """1 for a word or sign of activation, -1 for one of inhibition, and otherwise 0."""
    return 1 if _ACTIVATES.fullmatch(word) else -1 if _INHIBITS.fullmatch(word) else 0


def _signed(weight: str, effect: str, place: str) -> Number:
    """An arrow's weight, from the text of its weight, of its effect, or of both. The effect gives the sign."""
    sign = _effect_of(effect) or {"1": 1, "+1": 1, "-1": -1, "−1": -1}.get(node_name(effect), 0)
    if effect and not sign:
        raise InputError(
            f"{place}: the effect {excerpt(effect)!r} is unknown. Write activation or inhibition, or 1 or -1. "
            "Any other number belongs in a column named weight."
        )
    if not weight and not sign:
        raise InputError(f"{place}: the arrow has no weight. Give it one, such as 1 to activate or -1 to inhibit.")
    if weight and not (is_number(weight) or _effect_of(weight)):
        raise InputError(f"{place}: {excerpt(weight)!r} is no weight. Write a number, activation or inhibition.")
    strength = read_number(weight) if is_number(weight) else _effect_of(weight) or 1
    if sign > 0 and strength < 0:
        raise InputError(f"{place}: the arrow activates, but its weight is negative. Correct one of the two.")
    return -strength if sign < 0 < strength else strength


def _check_spelling(names: Sequence[str], source: str) -> None:
    """A slip such as CLN3 for Cln3 would add a unit, and double the attractors."""
    seen: dict[str, str] = {}
    for name in names:
        if seen.setdefault(spelling(name), name) != name:
            raise InputError(
                f"{source} has both {seen[spelling(name)]!r} and {name!r}. Spell one unit in one way, or give two "
                "units names that differ in more than case and punctuation."
            )
