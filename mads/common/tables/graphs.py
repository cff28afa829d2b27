"""The links of networkx graphs, and of GraphML, GML and Pajek files."""

import io
import re
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from mads.common.errors import InputError, excerpt
from mads.common.files.reading import read_text
from mads.common.floats import read_number
from mads.common.tables.cells import PLAIN_NUMBER
from mads.common.tables.links import (
    COSTS,
    WEIGHTS,
    Link,
    Links,
    check_sign,
    holds_signs,
    in_order,
    keyword,
    weight_heading,
)
from mads.common.tables.pajek import parse_pajek

_FORMATS = {".graphml": "GraphML", ".gml": "GML", ".net": "Pajek"}
GRAPH_SUFFIXES = tuple(_FORMATS)
# A string, a comment, a key, or else (captured) all of a word that begins like a number.
_GML_TOKEN = re.compile(r'"[^"]*"|#.*|[A-Za-z_]\w*|([+-]?[\d.][^\s\[\]"#]*)')


def is_graph(source: Any) -> bool:
    return hasattr(source, "is_directed") and hasattr(source, "edges")


def graph_links(graph: Any, source: str = "The graph") -> Links:
    """An edge without a weight has the weight 1, as everywhere in networkx."""
    names = {node: str(node) for node in graph}
    if len(set(names.values())) < len(names):
        raise InputError(f"{source} has two nodes that print alike, as 1 and '1' do. Use one kind of name.")
    defaults = graph.graph.get("edge_default", {})  # of GraphML
    edges = [(names[first], names[second], defaults | given) for first, second, given in graph.edges(data=True)]
    attributes = dict.fromkeys(str(name) for _, _, values in edges for name in values if values[name] != "")
    chosen = weight_heading(attributes, source, "edge attribute")
    signs = [
        attribute
        for attribute in attributes
        if attribute != chosen and holds_signs(attribute, (values.get(attribute, "") for _, _, values in edges))
    ]
    links = []
    for first, second, values in edges:
        place = f"edge {first}-{second}"
        if chosen and chosen not in values and (chosen != "weight" or any(keyword(name) in WEIGHTS for name in values)):
            raise InputError(f"{source}, {place} has no {chosen!r}, as the others have. Give it one.")
        weight = as_weight(values.get(chosen, 1), f"{source}, {place}")
        links.append(Link(first, second, weight, graph.is_directed(), place))
        for sign in signs:
            check_sign(values.get(sign), weight, f"{source}, {place}")
    hint = f"the edge attribute {chosen!r}" if keyword(chosen) in COSTS else None
    return Links(source, links, list(names.values()), hint=hint, parallel=True)


def as_weight(value: Any, place: str) -> Any:
    """Files may store a number as text. What is neither text nor a number, such as a symbol, is left to the caller."""
    if isinstance(value, str):
        text = {"+": "1", "-": "-1"}.get(value.strip(), value.strip())
        return read_number(text) if len(text) < 250 and PLAIN_NUMBER.fullmatch(text) else value
    if isinstance(value, Real) or hasattr(value, "is_number") or hasattr(value, "as_tuple"):
        return int(value) if isinstance(value, bool) else value
    raise InputError(f"{place} has the weight {excerpt(value)}. Give it a number.")


def read_graph(path: Path) -> Any:
    """The networkx graph in a file with one of the `GRAPH_SUFFIXES`."""
    text, kind = read_text(path), _FORMATS[path.suffix.lower()]
    if kind == "Pajek":
        return parse_pajek(text, str(path))
    try:
        return _parse_graphml(text) if kind == "GraphML" else _parse_gml(text)
    except Exception as error:  # networkx passes on whatever its parsers run into
        raise InputError(f"Cannot read {path} as {kind} ({excerpt(error)}). Export it again.") from None


def _parse_graphml(text: str) -> Any:
    """networkx reads much of what it does not understand as something else, without a word. So that is checked."""
    import networkx as nx

    graph, root = nx.parse_graphml(text), ElementTree.fromstring(text)
    if len(root.findall(".//{*}graph")) > 1:
        raise ValueError("it holds several graphs, or one within another")
    if len(root.findall(".//{*}edge")) != graph.number_of_edges():
        raise ValueError("two edges between the same nodes have the same id")
    if len(root.findall(".//{*}node")) != len(graph):
        raise ValueError("an edge names a node that is not listed, or two nodes have the same id")
    for edge in root.findall(".//{*}edge"):
        _check_direction(edge.get("directed"), graph)
        if any(keyword(name) in WEIGHTS for name in edge.attrib):
            raise ValueError("an edge has its weight in its tag, and not in a data element")
    for key in root.findall("{*}key"):  # networkx skips the default of a key that is for nodes and edges alike
        default = key.findtext("{*}default")
        if default and key.get("for", "all") == "all":
            for defaults in ("node_default", "edge_default"):
                graph.graph.setdefault(defaults, {})[key.get("attr.name")] = default
    return graph


def _parse_gml(text: str) -> Any:
    import networkx as nx

    graph = nx.parse_gml(_GML_TOKEN.sub(_with_decimal_point, text), label=None)  # not every program writes labels
    if re.search(r'\bdirected\s+"', text):
        raise ValueError("directed must be 0 or 1, without quotes")
    for _, _, direction in graph.edges(data="directed"):
        _check_direction(direction, graph)
    labels = dict(graph.nodes(data="label"))
    all_distinct = len(set(labels.values()) - {None, ""}) == len(graph)
    return nx.relabel_nodes(graph, labels) if all_distinct else graph


def _check_direction(of_an_edge: object, graph: Any) -> None:
    if of_an_edge is not None and (str(of_an_edge).lower() in ("1", "true")) != graph.is_directed():
        raise ValueError("an edge and the whole graph disagree on whether it is directed")


def _with_decimal_point(token: re.Match[str]) -> str:
    """networkx takes 2e-05 for the number 2 and then a key `e`, and so any other letter after a digit too."""
    number = token[1]
    if number is None:
        return token[0]
    if "/" in number or not PLAIN_NUMBER.fullmatch(number):
        line = token.string.count("\n", 0, token.start()) + 1
        raise ValueError(f"line {line}: {number[:20]!r} is not a number like -1.5 or 2e-05")
    return re.sub(r"^([+-]?\d+)(?=[eE])", r"\1.0", number)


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
