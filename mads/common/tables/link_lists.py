"""Read a sheet whose rows are links: source, target and perhaps weight."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from operator import itemgetter
from typing import NamedTuple

from mads.common.errors import InputError
from mads.common.floats import read_number
from mads.common.tables.cells import is_number, node_name, spelling
from mads.common.tables.declarations import DIRECTIONS, Declared, declarations
from mads.common.tables.graphs import networkx_list
from mads.common.tables.link_rows import LinkRows, check_first_link, link_rows
from mads.common.tables.links import COSTS, Link, Links, check_sign, holds_signs, in_order, keyword, weight_heading
from mads.common.tables.sheets import Row, Sheet

_YEARS = range(1800, 2101)
_MAX_COUNTED = 1_000_001  # agents: one more than any caller takes, so that a larger count is refused and not cut short


class _Columns(NamedTuple):
    weight: int | None = None
    sign: int | None = None
    direction: int | None = None


def read_links(sheet: Sheet, is_problem: bool = False) -> Links:
    """If the links are known to state a problem, a first line of two numbers may count its agents and links."""
    found = link_rows(sheet)
    declared = declarations(sheet, found.titles)
    if found.has_dictionaries:
        return networkx_list(sheet.text, sheet.source, declared.directed)
    check_first_link(found, sheet.source)
    count, rows = _counted(found, is_problem or bool(declared.problem), sheet.source)
    if not rows:
        raise InputError(f"{sheet.source} lists no links. Add a row of source, target and weight for each.")
    columns = _named(found, sheet.source) if found.header else _unnamed(rows, declared, sheet.source)
    needed = [column for column in (*found.ends, columns.weight) if column is not None]
    width = len(found.header.cells if found.header else rows[0].cells)
    pick, last = itemgetter(*needed), max(needed)
    for row in rows:
        if not (last < len(row.cells) <= width and all(pick(row.cells))):
            parts = "two agents and one weight" if columns.weight is not None else "two agents, as the first one has"
            raise InputError(f"{sheet.source}, line {row.line}: a link needs {parts}.")
    links = _links(sheet, rows, found.ends, columns, declared.directed)
    nodes = in_order(name for link in links for name in link[:2])
    _check_spelling(nodes, sheet.source)
    listed = Links(sheet.source, links, nodes, declared.problem, parallel=declared.parallel)
    if count:
        return replace(listed, nodes=_numbered(count, nodes, sheet.source), hint=f"the count in line {count.line}")
    heading = _cell(found.header, columns.weight) if found.header else ""
    return replace(listed, hint=f"the column {heading!r}" if keyword(heading) in COSTS else None)


def _links(
    sheet: Sheet, rows: Sequence[Row], ends: tuple[int, int], columns: _Columns, directed: bool | None
) -> list[Link]:
    """Names and weights repeat, so each is read once."""
    written = [_weight(row, columns.weight) for row in rows]
    first_lines = {cell: row.line for cell, row in zip(written[::-1], rows[::-1], strict=True)}
    spelt = sheet.numbers([Row(line, (cell,)) for cell, line in first_lines.items()])
    weights = {cell: read_number(text) for cell, (text,) in zip(first_lines, spelt, strict=True)}
    name, (source, target), links = cache(node_name), ends, []
    for row, cell in zip(rows, written, strict=True):
        one_way = DIRECTIONS.get(_cell(row, columns.direction).lower(), directed)
        links.append(Link(name(row.cells[source]), name(row.cells[target]), weights[cell], one_way, f"line {row.line}"))
        if columns.sign is not None:
            check_sign(_cell(row, columns.sign), weights[cell], f"{sheet.source}, line {row.line}")
    return links


def _cell(row: Row, column: int | None) -> str:
    return row.cells[column] if column is not None and column < len(row.cells) else ""


def _weight(row: Row, column: int | None) -> str:
    """No weight, or a bare sign, stands for a weight of size 1."""
    cell = _cell(row, column)
    return cell + "1" if cell in ("", "+", "-", "−") else cell


def _named(found: LinkRows, source: str) -> _Columns:
    """The columns beside source and target, by their headings."""
    assert found.header
    names = found.header.cells
    values = {k: {_cell(row, k).lower() for row in found.rows} - {""} for k in range(len(names)) if k not in found.ends}
    headings = {k: names[k] for k in values if values[k] or keyword(names[k]) == "weight"}
    direction = None
    for k, heading in list(headings.items()):
        says_so = keyword(heading) == "directed" or values[k] & {"directed", "undirected", "mutual"}
        unknown = values[k] - set(DIRECTIONS)
        if says_so and unknown:
            raise InputError(f"{source}: the column {heading!r} has {min(unknown)!r}. Use directed or undirected.")
        if says_so:
            direction = k
            del headings[k]
    chosen = weight_heading(headings.values(), source, "column")
    weight = next((k for k, heading in headings.items() if heading == chosen), None)
    sign = next((k for k, heading in headings.items() if k != weight and holds_signs(heading, values[k])), None)
    return _Columns(weight, sign, direction)


def _unnamed(rows: Sequence[Row], declared: Declared, source: str) -> _Columns:
    width = len(rows[0].cells)
    dated = width == 3 and all(_cell(row, 2).isdecimal() and float(row.cells[2]) in _YEARS for row in rows)
    if (dated or width > 3) and not declared.konect:
        doubt = "the third column could hold years or weights" if dated else f"a link has {width} cells"
        raise InputError(
            f"{source}, line {rows[0].line}: {doubt}. Add a header that names the columns: source, target, weight "
            "and any others."
        )
    return _Columns(2 if width > 2 else None)


def _counted(found: LinkRows, is_problem: bool, source: str) -> tuple[Row | None, Sequence[Row]]:
    """The line `N E`, if there is one, and the links."""
    if found.header or len(found.rows) < 2:
        return None, found.rows
    first, *rest = found.rows
    if len(first.cells) != 2 or not all(re.fullmatch("[0-9]{1,9}", cell) for cell in first.cells):
        return None, found.rows
    agents, links = map(int, first.cells)
    if len(rest[0].cells) > 2:
        if links != len(rest):
            raise InputError(
                f"{source}, line {first.line} announces {links} links, but {len(rest)} follow. Check that the file is "
                "whole. If this line is a link, give it a weight."
            )
        return first, rest
    if links != len(rest) or not all(cell.isdecimal() and float(cell) <= agents for row in rest for cell in row.cells):
        return None, found.rows
    if not is_problem:
        raise InputError(
            f"{source}, line {first.line} could be a link, or count the agents and the links. Put the line "
            "'source target' above a link, or in place of a count."
        )
    return first, rest


def _numbered(count: Row, nodes: list[str], source: str) -> list[str]:
    """All the agents that the line `N E` announces, also those without a link."""
    first = 0 if "0" in nodes else 1
    numbered = [str(k) for k in range(first, first + min(int(count.cells[0]), _MAX_COUNTED))]
    strays = set(nodes) - set(numbered)
    if strays:
        raise InputError(
            f"{source}, line {count.line} announces {count.cells[0]} agents, but a link names {min(strays)!r}. "
            "Number the agents from 1."
        )
    return numbered


def _check_spelling(names: list[str], source: str) -> None:
    """A second spelling of a name would silently become another agent."""
    seen: dict[str, str] = {}
    for name in names:
        if is_number(name):
            key = name.lstrip("0")
        elif re.search(r"\d[-_ ]\d", name):  # 1-11 and 11-1 differ, though `spelling` drops their hyphens
            key = name
        else:
            key = spelling(name)
        if seen.setdefault(key, name) != name:
            raise InputError(
                f"{source} names both {seen[key]!r} and {name!r}. Spell one agent alike, or two more distinctly."
            )
