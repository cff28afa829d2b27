"""Pajek's .net files. networkx loses the weights of unlabelled vertices and merges namesakes, so they are read here."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, product
from typing import Any, NamedTuple

from mads.common.errors import InputError, excerpt
from mads.common.tables.cells import PLAIN_NUMBER

_WORD = re.compile(r'"([^"]*)"|(\S+)')
_LINK_SECTIONS = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")
_MOST_VERTICES = 1_000_000


class _Line(NamedTuple):
    place: str
    words: list[str]


class _Section(NamedTuple):
    kind: str
    heading: _Line
    lines: list[_Line]


class _Link(NamedTuple):
    source: str
    target: str
    attributes: dict[str, str]


def parse_pajek(text: str, source: str) -> Any:
    """A networkx multigraph, which is directed if the file has arcs or a matrix. Its weights are still text."""
    import networkx as nx

    sections = [section for section in _sections(text, source) if section.kind != "*network"]
    if not sections or sections[0].kind != "*vertices":
        raise InputError(f"{source} does not begin with '*Vertices N', as a Pajek file does. Export it again.")
    vertices, *rest = sections
    _check_one_network(rest)
    names, attributes = _vertices(vertices)
    directed = any(section.lines and not section.kind.startswith("*edges") for section in rest)
    graph = nx.MultiDiGraph() if directed else nx.MultiGraph()
    graph.add_nodes_from((name, attributes.get(number, {})) for number, name in names.items())
    ends = {name: name for name in names.values()} | names  # a link may call a vertex by its label
    for section in rest:
        for link in _links(section, ends, list(names.values())):
            graph.add_edges_from([link])
            if directed and section.kind.startswith("*edges") and link.source != link.target:
                graph.add_edges_from([(link.target, link.source, link.attributes)])
    if not graph.number_of_edges():
        raise InputError(f"{source} has no links. List them under *Edges or *Arcs.")
    return graph


def _sections(text: str, source: str) -> list[_Section]:
    sections: list[_Section] = []
    for number, content in enumerate(map(str.strip, text.splitlines()), start=1):
        if not content or content.startswith(("%", "#", "/*")):
            continue
        line = _Line(f"{source}, line {number}", [quoted or bare for quoted, bare in _WORD.findall(content)])
        if content.startswith("*"):
            sections.append(_Section(line.words[0].lower(), line, []))
        elif sections:
            sections[-1].lines.append(line)
        else:
            raise InputError(f"{line.place}: a Pajek file begins with '*Vertices N'. Export it again.")
    return sections


def _check_one_network(sections: list[_Section]) -> None:
    relations = set()
    for kind, heading, lines in sections:
        if kind not in _LINK_SECTIONS:
            raise InputError(f"{heading.place}: {excerpt(heading.words[0])} lists no links. Save the network alone.")
        if lines:
            relations.add(tuple(heading.words[1:2]) if "".join(heading.words[1:]).startswith(":") else ())
        if len(relations) > 1:
            raise InputError(f"{heading.place}: a second relation begins here. Save one relation by itself.")


def _vertices(section: _Section) -> tuple[dict[str, str], dict[str, dict[str, str]]]:
    """Each vertex's name and attributes, by its number. Namesakes get their numbers, as in "Kim (3)"."""
    count = "".join(section.heading.words[1:2])
    if not (re.fullmatch("[0-9]{1,7}", count) and int(count) <= _MOST_VERTICES):
        raise InputError(f"{section.heading.place}: give the number of vertices, up to {_MOST_VERTICES:,}.")
    first = 0 if any(line.words[0] == "0" for line in section.lines) else 1
    labels = {str(number): str(number) for number in range(first, first + int(count))}
    attributes: dict[str, dict[str, str]] = {}
    for place, (number, *words) in section.lines:
        if number not in labels or number in attributes:
            raise InputError(f"{place}: {excerpt(number)!r} is no new vertex of the {count}. Number them from 1.")
        labels[number] = "".join(words[:1]) or number
        # Coordinates, a shape and colours say nothing about the network.
        attributes[number] = {key: value for key, value in pairwise(words[1:]) if key in ("field", "bias", "threshold")}
    bearers = Counter(labels.values())
    names = {number: label if bearers[label] == 1 else f"{label} ({number})" for number, label in labels.items()}
    if len(set(names.values())) < len(names):
        raise InputError(f"{section.heading.place}: some vertices share a label. Give each its own.")
    return names, attributes


def _links(section: _Section, ends: dict[str, str], names: list[str]) -> Iterator[_Link]:
    if section.kind == "*matrix":
        yield from _matrix_links(section, names)
        return
    neighbours = set()
    for place, words in section.lines:
        named = words if section.kind.endswith("list") else words[:2]
        for word in named:
            if word not in ends:
                raise InputError(f"{place}: {excerpt(word)!r} is none of the vertices. Check the line '*Vertices N'.")
        if section.kind.endswith("list"):
            source = ends[words[0]]
            for target in map(ends.__getitem__, words[1:]):
                # Lists of neighbours may name an edge at both its ends.
                if section.kind == "*arcslist" or (target, source) not in neighbours:
                    neighbours.add((source, target))
                    yield _Link(source, target, {})
        elif len(words) < 2:
            raise InputError(f"{place}: a link needs two vertices.")
        else:
            yield _Link(ends[words[0]], ends[words[1]], _link_attributes(words[2:], place))


def _link_attributes(words: list[str], place: str) -> dict[str, str]:
    """From what follows a link's ends: perhaps a weight, and then pairs such as `c Blue`."""
    has_weight = bool(words) and bool(PLAIN_NUMBER.fullmatch(words[0]))
    weight, pairs = (words[0], words[1:]) if has_weight else ("1", words)
    if any(re.fullmatch(r"\[[\d,*-]+\]", word) for word in words):
        raise InputError(f"{place}: this link exists only at some times. Save the network at one time.")
    if len(pairs) % 2 or not all(key.isidentifier() for key in pairs[::2]):
        raise InputError(f"{place}: cannot read {excerpt(' '.join(words))!r} as a weight. Write it like -1.5.")
    return {"weight": weight} | dict(zip(pairs[::2], pairs[1::2], strict=True))


def _matrix_links(section: _Section, names: list[str]) -> Iterator[_Link]:
    cells = [(place, word) for place, words in section.lines for word in words]
    if len(cells) != len(names) ** 2:
        raise InputError(
            f"{section.heading.place}: the matrix has {len(cells):,} numbers for {len(names):,} vertices. "
            "Give one row and one column for each."
        )
    for (source, target), (place, cell) in zip(product(names, repeat=2), cells, strict=True):
        if not PLAIN_NUMBER.fullmatch(cell):
            raise InputError(f"{place}: cannot read {excerpt(cell)!r} as a weight. Write it like -1.5.")
        if cell.strip("+-0."):
            yield _Link(source, target, {"weight": cell})
