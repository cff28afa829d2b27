"""The links of networkx graphs, and of the files that networkx reads."""

import io
import re
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

from mads.common.errors import InputError, excerpt
from mads.common.files.reading import read_text
from mads.common.floats import read_number
from mads.common.tables.cells import PLAIN_NUMBER
from mads.common.tables.links import COSTS, Link, Links, check_sign, in_order, keyword, weight_heading

_FORMATS = {".graphml": "GraphML", ".gml": "GML", ".net": "Pajek"}
GRAPH_SUFFIXES = tuple(_FORMATS)


def is_graph(source: Any) -> bool:
    return hasattr(source, "is_directed") and hasattr(source, "edges")


def graph_links(graph: Any, source: str = "The graph") -> Links:
    """An edge without a weight has the weight 1, as everywhere in networkx."""
    names = {node: str(node) for node in graph}
    if len(set(names.values())) < len(names):
        raise InputError(f"{source} has two nodes that print alike, as 1 and '1' do. Use one kind of name.")
    defaults = graph.graph.get("edge_default", {})  # of GraphML
    edges = [(names[first], names[second], defaults | own) for first, second, own in graph.edges(data=True)]
    attributes = dict.fromkeys(str(attribute) for _, _, own in edges for attribute in own if own[attribute] != "")
    chosen = weight_heading(attributes, source, "edge attribute")
    signs = [attribute for attribute in attributes if keyword(attribute) == "sign" and attribute != chosen]
    links = []
    for first, second, own in edges:
        place = f"edge {first}-{second}"
        if chosen not in (None, "weight", *own):
            raise InputError(f"{source}, {place} has no {chosen!r}, as the others have. Give it one.")
        links.append(
            Link(first, second, as_weight(own.get(chosen, 1), f"{source}, {place}"), graph.is_directed(), place)
        )
        for sign in signs:
            check_sign(own.get(sign), links[-1].weight, f"{source}, {place}")
    hint = f"the edge attribute {chosen!r}" if keyword(chosen) in COSTS else None
    return Links(source, links, list(names.values()), hint=hint, parallel=True)


def as_weight(value: Any, place: str) -> Any:
    """Files may store a number as text. What is neither text nor a number, such as a symbol, is left to the caller."""
    if isinstance(value, str):
        text = value.strip() + "1" * (value.strip() in ("+", "-"))
        return read_number(text) if len(text) < 250 and PLAIN_NUMBER.fullmatch(text) else value
    if isinstance(value, Real) or hasattr(value, "is_number") or hasattr(value, "as_tuple"):
        return int(value) if isinstance(value, bool) else value
    raise InputError(f"{place} has the weight {excerpt(value)}. Give it a number.")


def read_graph(path: Path) -> Any:
    import networkx as nx

    text, kind = read_text(path), _FORMATS[path.suffix.lower()]
    try:
        if kind == "Pajek":
            return _parse_pajek(text)
        if kind == "GraphML":
            return nx.parse_graphml(text)
        graph = nx.parse_gml(text, label=None)  # not every program writes labels
        labels = dict(graph.nodes(data="label"))
        return nx.relabel_nodes(graph, labels) if len(set(labels.values()) - {None, ""}) == len(graph) else graph
    except Exception as error:  # networkx passes on whatever its parsers run into
        raise InputError(f"Cannot read {path} as {kind} ({excerpt(error)}). Export it again.") from None


def _parse_pajek(text: str) -> Any:
    """networkx reads every section of links like the first, so it is given one at a time."""
    import networkx as nx

    start, *sections = re.split(r"(?im)^(?=\*(?:arcs|edges|matrix))", re.sub(r"(?m)^(%.*)?\n", "", text))
    parts = []
    for section in sections:
        if re.match(r"(?i)\*\w+list", section):
            raise ValueError("it lists neighbours, and not one link in each line")
        parts.append(nx.parse_pajek(start + section))
    if not (parts := [part for part in parts if part.number_of_edges()]):
        raise ValueError("it has no links")
    return parts[0] if len(parts) == 1 else _joined(parts)


def _joined(graphs: list[Any]) -> Any:
    import networkx as nx

    joined = nx.MultiDiGraph()
    for graph in graphs:
        joined.add_nodes_from(graph)
        joined.add_edges_from(graph.to_directed().edges(data=True))
    return joined


def networkx_list(text: str, source: str, directed: bool | None) -> Links:
    """The lines that `networkx.write_edgelist` writes, which do not say whether the graph was directed."""
    import networkx as nx

    try:
        graph = nx.parse_edgelist(io.StringIO(text), create_using=nx.MultiDiGraph)
    except TypeError as error:
        raise InputError(f"Cannot read {source} ({excerpt(error)}). Use networkx.write_weighted_edgelist.") from None
    found = graph_links(graph, source)
    links = [link._replace(directed=directed) for link in found.links]
    return replace(found, links=links, nodes=in_order(found.nodes), parallel=False)
