"""Tell a list of links from a matrix, and find its header and its rows."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from mads.common.errors import InputError
from mads.common.tables.cells import Quoted, counts_up, is_number, node_name
from mads.common.tables.declarations import declarations
from mads.common.tables.layout import is_hollow
from mads.common.tables.links import COSTS, WEIGHTS, keyword
from mads.common.tables.sheets import Row, Sheet

_ENDS = (
    re.compile(r"(source|src|from)(node)?(id)?|(node|agent|vertex|id)1"),
    re.compile(r"(target|dst|to)(node)?(id)?|(node|agent|vertex|id)2"),
)
_SHORT_ENDS = (("i", "j"), ("u", "v"), ("row", "col"))
_HEADER_WITHIN = 30  # rows


class LinkRows(NamedTuple):
    """`ends` are the columns of source and target. `has_named_ends` says whether the header names them."""

    titles: Sequence[Row]
    header: Row | None
    rows: Sequence[Row]
    ends: tuple[int, int] = (0, 1)
    has_named_ends: bool = False

    @property
    def has_dictionaries(self) -> bool:
        """Whether rows end like 0 1 {'weight': 2}, as networkx writes them."""
        return not self.header and any(row.cells[-1].endswith("}") for row in self.rows[:1])


def named_ends(headings: Sequence[str]) -> tuple[int, int] | None:
    """The columns that a header calls source and target."""
    words = list(map(keyword, headings))
    sources, targets = ([k for k, word in enumerate(words) if end.fullmatch(word)] for end in _ENDS)
    # The columns Agent 1, Agent 2 and Agent 3 head a matrix.
    numbered = bool(sources) and words[sources[0]].endswith("1")
    if numbered and (not words[0] or len(words) == 2 or words[sources[0]][:-1] + "3" in words):
        return None
    if len(sources) == len(targets) == 1:
        return sources[0], targets[0]
    return (0, 1) if len(words) == 3 and tuple(words[:2]) in _SHORT_ENDS and words[2] != "k" else None


def link_rows(sheet: Sheet) -> LinkRows:
    """The sheet's parts, if it is a list of links."""
    rows = list(sheet.rows)
    while len(rows) > 1 and len(rows[-1].cells) == 1 and _is_remark(rows[-1], rows):
        rows.pop()
    for k, row in enumerate(rows[:_HEADER_WITHIN]):
        ends = named_ends(row.cells)
        if ends and not any(map(is_number, row.cells)):
            return LinkRows(rows[:k], row, _without_row_names(rows[k + 1 :], len(row.cells)), ends, True)
    if not rows:
        return LinkRows((), None, ())
    width = Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0]
    start = next(k for k, row in enumerate(rows) if len(row.cells) == width or is_number(row.cells[0]))
    if start and not _is_remark(rows[start - 1], rows[start:]):
        start -= 1
    titles, (top, *rest) = rows[:start], rows[start:]
    for comment in [row for row in sheet.comments if row.line < top.line][-1:]:
        headings = tuple(" ".join(comment.cells).lstrip("#% ").split())
        ends = named_ends(headings)
        if ends and len(headings) == width:
            return LinkRows(titles, Row(comment.line, headings), rows[start:], ends, True)
    if rest and _heads(top, rest):
        return LinkRows(titles, top, rest)
    return LinkRows(titles, None, rows[start:])


def _without_row_names(rows: list[Row], width: int) -> list[Row]:
    """R's write.table numbers the rows, in quotes, and gives that column no heading."""
    numbered = all(len(row.cells) == width + 1 and isinstance(row.cells[0], Quoted) for row in rows)
    if numbered and counts_up([row.cells[0] for row in rows]):
        return [Row(row.line, row.cells[1:]) for row in rows]
    return rows


def _is_remark(row: Row, rows: Sequence[Row]) -> bool:
    """Whether a row is a title or a footnote. If it begins with an agent, it is rather a damaged link."""
    words = re.split(r"[,;\s]+", row.cells[0])
    names = {cell for other in rows if len(other.cells) > 1 for cell in other.cells[:2]}
    possible_agents = words[:2] if len(words) <= 3 else words[:1]  # a longer row is a sentence
    return names.isdisjoint((*row.cells, *possible_agents)) and not is_number(words[0])


def _heads(top: Row, rest: list[Row]) -> bool:
    """Whether a first row in unknown words is a header."""
    if any(map(is_number, top.cells)) or top.cells[-1].endswith("}") or top.cells[-1] in ("+", "-"):
        return False
    names = {cell for row in rest for cell in row.cells[:2]}
    return names.isdisjoint(top.cells[:2]) and (len(top.cells) > 2 or all(map(is_number, names)))


def check_first_link(found: LinkRows, source: str) -> None:
    """Among pairs of words, a header that is not known looks like a link between two agents with no other."""
    if found.header or len(found.rows) < 2 or len(found.rows[0].cells) != 2:
        return
    top, *rest = found.rows
    if not any(map(is_number, top.cells)) and {cell for row in rest for cell in row.cells}.isdisjoint(top.cells):
        raise InputError(
            f"{source}, line {top.line} could be a header or a link. Begin the list with the header source,target."
        )


def lists_links(sheet: Sheet, is_problem: bool = False) -> bool:
    """Whether a sheet lists links rather than a matrix. A problem is a list unless it cannot be."""
    found = link_rows(sheet)
    declared = declarations(sheet, found.titles)
    if found.has_named_ends or found.has_dictionaries or declared.konect:
        return True
    cells = [row.cells for row in found.rows]
    headings = found.header.cells if found.header else ()
    if not cells or "" in headings or not all(all(row[:2]) and len(row) > 1 for row in cells[:2]):
        return False
    if all(any(not is_number(row[end]) for row in cells[1:] or cells) for end in (0, 1)) and _mostly_words(cells):
        return True
    if len(cells[-1]) > 3 or not all(node_name(cell).isdecimal() for row in cells for cell in row[:2]):
        return False
    if headings and (len(cells) != len(headings) or keyword(headings[-1]) in WEIGHTS + COSTS):
        return len(cells) > 2 or keyword(headings[-1]) in WEIGHTS + COSTS
    says_so = declared.problem or (declared.directed is not None and not _is_plain_matrix(cells))
    return bool(says_so) or _numbers_list_links(cells, is_problem, sheet.source)


def _mostly_words(cells: list[tuple[str, ...]]) -> bool:
    """Whether the second column names agents, rather than holding a weight that is mistyped."""
    sources = {row[0] for row in cells}
    return len(cells[-1]) <= 3 or all(len(row) > 1 and (row[1] in sources or not is_number(row[1])) for row in cells)


def _numbers_list_links(cells: list[tuple[str, ...]], is_problem: bool, source: str) -> bool:
    """For two or three columns of which the first two hold whole numbers."""
    under_numbers = counts_up(cells[0]) and len(cells) > 2 and _is_plain_matrix(cells[1:])
    beside_numbers = len(cells) == 2 and counts_up([row[0] for row in cells]) and is_hollow([row[1:] for row in cells])
    pairs = [row[:2] for row in cells]
    if any(len(row) != len(cells) for row in cells):
        if is_problem:
            return True
        few_agents = len(cells) > 1 and len({cell for pair in pairs for cell in pair}) <= 2
        return not (under_numbers or beside_numbers or few_agents)
    symmetric = cells == list(zip(*cells, strict=True))
    if is_problem and len(cells) == 3 and not is_hollow(cells) and not symmetric:
        return True
    if len(set(pairs)) < len(pairs) or (
        _is_plain_matrix(cells) and (not is_problem or (symmetric and is_hollow(cells)))
    ):
        return False
    size, count = len(cells), "two" if len(cells) == 2 else "three"
    raise InputError(
        f"{source} could be a {size} x {size} matrix or a list of {count} links. Name the rows and columns of a "
        f"matrix, or head links with {','.join(('source', 'target', 'weight')[:size])}."
    )


def _is_plain_matrix(cells: list[tuple[str, ...]]) -> bool:
    """Whether cells make a square with nothing on its diagonal, or a symmetric one with the same all along it."""
    if any(len(row) != len(cells) for row in cells):
        return False
    even = len({row[k] for k, row in enumerate(cells)}) == 1
    return is_hollow(cells) or (even and cells == list(zip(*cells, strict=True)))
