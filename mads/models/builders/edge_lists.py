"""The edges of a game on a network, from a file, a data frame or a networkx graph."""

from pathlib import Path
from typing import Any

from mads.common.errors import InputError
from mads.common.tables import read_sheet, split_sheet
from mads.common.tables.graphs import GRAPH_SUFFIXES, graph_links, read_graph
from mads.common.tables.link_lists import read_links
from mads.common.tables.link_rows import lists_links
from mads.common.tables.links import Links
from mads.common.tables.sheets import Sheet

Edges = list[tuple[str, str, Any]]


def read_edges(path: Path, directed: bool | None) -> tuple[Edges, bool]:
    """A file's edges, each in every direction in which it holds, so that they are to be read as directed."""
    links = (
        graph_links(read_graph(path), str(path)) if path.suffix.lower() in GRAPH_SUFFIXES else _listed(read_sheet(path))
    )
    other = next((link for link in links.links if link.directed is (not directed)), None)
    if directed is not None and other:
        raise InputError(
            f"{path}, {other.place}: the file calls this link {'undirected' if directed else 'directed'}, but the "
            f"model has directed = {str(directed).lower()}. Delete that key, or change the file."
        )
    return arcs(links, directed), True


def frame_links(frame: Any) -> Links:
    return _listed(split_sheet(frame.to_csv(index=False), "The data frame"))


def arcs(links: Links, directed: bool | None) -> Edges:
    if links.problem or links.hint:
        raise InputError(
            f"{links.source}: {links.hint or 'the vartype'} suggests a problem to minimise, and no network of games. "
            "List the edges as source, target and weight, where a weight scales the table."
        )
    return [link[:3] for link in links.arcs(directed)]


def _listed(sheet: Sheet) -> Links:
    if sheet.rows and not lists_links(sheet):
        raise InputError(
            f"{sheet.source} is no list of edges. Give each edge a row, under the header source,target or "
            "source,target,weight."
        )
    return read_links(sheet)
