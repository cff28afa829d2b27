"""Networks from links: the rows of a table, the edges of a graph, or the terms of a dimod model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hopfield.networks.formats.problems import from_terms, with_reading
from hopfield.networks.matrices import from_entries
from hopfield.networks.network import Network, check_size, from_grid
from hopfield.networks.numbers import Grid, as_numbers, on_grid
from mads.common.errors import InputError, excerpt
from mads.common.floats import restore_one
from mads.common.tables.cells import node_name
from mads.common.tables.graphs import as_weight, graph_links
from mads.common.tables.links import PROBLEMS, Link, Links, in_order


def from_links(links: Links, kind: str | None, fields: Sequence[Any] | None = None, offset: float = 0) -> Network:
    """`kind` is the problem that the user takes them for. `fields` follow `links.nodes`."""
    size = len(links.nodes)
    check_size(size, sparse=True)
    kind = agreed_kind(kind, links.problem, links.source)
    if kind:
        terms, _ = _summed(_counted_terms(links, kind), links, np.zeros(size))
        network = from_terms(terms, kind, links.nodes, restore_one(float(as_numbers(offset, "offset")))[0])
        return network if kind == links.problem else with_reading(network, terms, kind)
    if links.hint:
        raise InputError(
            f"{links.source}: {links.hint} suggests a problem, whose terms are not weights. Say which, with --as (in "
            "Python, as_) ising, qubo, symmetric-qubo or maxcut. If a positive number does make two agents agree, list "
            "the links under the names source, target and weight alone."
        )
    grid, fields_int = _summed(links.arcs(), links, as_numbers(np.zeros(size) if fields is None else fields, "fields"))
    return from_grid(grid.multiples, fields_int, grid.unit, grid.rounding, links.nodes)


def agreed_kind(asked: str | None, declared: str | None, source: str) -> str | None:
    """The kind of problem, by the user's word or the source's. A source that declares bits leaves the triangle open."""
    if asked and declared and asked.removeprefix("symmetric-") != declared:
        raise InputError(f"{source} declares itself {declared}, not {asked}. Leave out --as (in Python, as_).")
    return asked or declared


def has_linear_terms(links: Links) -> bool:
    """Whether links are one triangle over numbered agents, most of whom have a row to themselves, as in a problem."""
    loops = sum(link.source == link.target and bool(link.weight) for link in links.links)
    if 2 * loops <= len(links.nodes) or not all(map(str.isdecimal, links.nodes)):
        return False
    pairs = {link[:2] for link in links.links if link.source != link.target}
    return not any((target, source) in pairs for source, target in pairs)


def _summed(listed: Sequence[Link], links: Links, fields: np.ndarray) -> tuple[Grid, np.ndarray]:
    """The matrix [source, target] and the fields, in one unit. Parallel links add up as integers."""
    for link in listed:
        if isinstance(link.weight, str):
            raise InputError(f"{links.source}, {link.place} has the weight {excerpt(link.weight)!r}. Give it a number.")
    index = {name: k for k, name in enumerate(links.nodes)}
    grid = on_grid(as_numbers([link.weight for link in listed], "weights"), fields)
    sources = np.array([index[link.source] for link in listed], np.intp)
    targets = np.array([index[link.target] for link in listed], np.intp)
    weights_int, fields_int = np.split(grid.multiples, [len(listed)])
    return grid._replace(multiples=from_entries(sources, targets, weights_int, len(index))), fields_int


def _counted_terms(links: Links, kind: str) -> Sequence[Link]:
    """A graph's edges, or a symmetric Q, may be listed from both ends, and still name each pair only once."""
    if kind in ("ising", "qubo"):
        return links.links
    if any(link.directed for link in links.links):
        raise InputError(f"{links.source} has directed links, but {kind} has no direction. Make them undirected.")
    return [arc for arc in links.arcs(directed=False) if arc.source <= arc.target]


def from_graph(graph: Any, kind: str | None, source: str = "The graph") -> Network:
    """The node attribute `field` is an agent's leaning. In a problem, `bias` is its own term, as dimod has it."""
    links = replace(graph_links(graph, source), problem=_problem(graph) if hasattr(graph, "vartype") else None)
    fields, biases = _node_numbers(graph, "field", source), _node_numbers(graph, "bias", source)
    if fields and (kind or links.problem):
        raise InputError(f"{source}: a problem has no node attribute 'field'. Give each node's term as 'bias'.")
    if biases:
        linear_terms = [Link(name, name, bias, None, f"node {name}") for name, bias in biases.items()]
        links = replace(links, links=[*links.links, *linear_terms], hint=links.hint or "the node attribute 'bias'")
    network = from_links(links, kind, [fields.get(name, 0) for name in links.nodes], getattr(graph, "offset", 0))
    return replace(network, title=str(graph.name))


def _node_numbers(graph: Any, attribute: str, source: str) -> dict[str, Any]:
    """The values other than 0 of a node attribute, by the node's name."""
    defaults = graph.graph.get("node_default", {})  # of GraphML
    return {
        str(node): as_weight(value, f"{source}, node {node}")
        for node, attributes in graph.nodes(data=True)
        for name, value in (defaults | attributes).items()
        if str(name).lower() == attribute and value
    }


def is_dimod_model(source: Any) -> bool:
    return all(hasattr(source, part) for part in ("linear", "quadratic", "vartype", "offset"))


def from_dimod_model(model: Any, kind: str | None) -> Network:
    terms = {(variable, variable): bias for variable, bias in model.linear.items()} | dict(model.quadratic)
    return from_links(replace(_terms(terms, "The model"), problem=_problem(model)), kind, offset=model.offset)


def from_dictionary(terms: Mapping[Any, Any], kind: str | None) -> Network:
    """Terms by pairs of variables, as in dimod's `sample_qubo`."""
    return from_links(replace(_terms(terms, "The dictionary"), hint="a dictionary of pairs"), kind)


def _terms(terms: Mapping[Any, Any], source: str) -> Links:
    if not all(isinstance(pair, tuple) and len(pair) == 2 for pair in terms):
        raise InputError(f"{source} must have pairs as keys, as in {{(0, 0): -1, (0, 1): 2}}.")
    links = [Link(node_name(i), node_name(j), term, None, f"term {(i, j)}") for (i, j), term in terms.items()]
    nodes = in_order(name for link in links for name in link[:2])
    if len(nodes) != len({variable for pair in terms for variable in pair}):
        raise InputError(f"{source} has two variables that print alike, as 1 and '1' do. Use one kind of name.")
    return Links(source, links, nodes)


def _problem(model: Any) -> str:
    kind = PROBLEMS.get(str(getattr(model.vartype, "name", model.vartype)).lower())
    if kind is None:
        raise InputError("The model's variables are not all SPIN or all BINARY. Give a BinaryQuadraticModel.")
    return kind
