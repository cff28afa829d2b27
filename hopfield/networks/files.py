"""Load networks from files and from the objects of other libraries."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from hopfield.networks.dense import DenseMemory
from hopfield.networks.formats.dimacs import as_rows, is_dimacs
from hopfield.networks.formats.documents import as_text, read_document
from hopfield.networks.formats.links import (
    agreed_kind,
    from_dictionary,
    from_dimod_model,
    from_graph,
    from_links,
    has_linear_terms,
    is_dimod_model,
)
from hopfield.networks.formats.problems import from_problem_matrix
from hopfield.networks.labelled import aligned, is_frame
from hopfield.networks.network import MAX_AGENTS, Network, check_size, from_weights
from hopfield.networks.objectives import check_kind
from hopfield.networks.regulatory.network import RegulatoryNetwork, refuse_regulatory
from hopfield.networks.regulatory.reading import read_regulatory
from mads.common.errors import InputError, excerpt
from mads.common.files.outputs import check_output, write_output
from mads.common.floats import read_number
from mads.common.tables import labelled_table, split_sheet
from mads.common.tables.arrays import ARRAY_SUFFIXES, dense, only_array, read_arrays
from mads.common.tables.cells import Labels, common_labels
from mads.common.tables.declarations import declarations
from mads.common.tables.graphs import GRAPH_SUFFIXES, is_graph, read_graph
from mads.common.tables.konect import is_konect
from mads.common.tables.link_lists import read_links
from mads.common.tables.link_rows import link_rows, lists_links, named_ends
from mads.common.tables.links import Links
from mads.common.tables.sheets import Sheet, sheet_text

_PROBLEM_SUFFIXES = (".coo", ".qubo")
_SHEET_SUFFIXES = (".csv", ".xlsx", ".tsv", ".txt", ".dat", ".edges", ".edgelist", *_PROBLEM_SUFFIXES)
_COUNT_OF_PROBLEMS = re.compile(r"\s*\d+ *\n *\d+ +\d+ *\n *\d+ +\d+ +\S")  # and then `N E`, and a term
_REGULATORY = "regulatory"


class _Graph(Protocol):
    """As in networkx."""

    def is_directed(self) -> bool: ...


class _QuadraticModel(Protocol):
    """As in dimod."""

    @property
    def quadratic(self) -> Mapping[Any, float]: ...


# All that `load` takes, and so every function that asks for a network.
NetworkSource = Network | str | os.PathLike[str] | ArrayLike | Mapping[Any, Any] | _Graph | _QuadraticModel


def load(source: NetworkSource, as_: str | None = None) -> Network:
    """A network from a file, a square matrix (dense, sparse or a data frame), a networkx graph or a dimod model.

    Args:
        source: A path, or one of those objects. A network comes back as it is.
        as_: Read the terms of a problem: "ising", "qubo", "symmetric-qubo" or "maxcut". With "regulatory", read arrows
            from source to target, between units that are 0 or 1.

    >>> load({(0, 0): -1, (1, 1): -1, (0, 1): 3}, as_="qubo").objective("+-")
    -1.0
    """
    if as_ not in (None, _REGULATORY):
        check_kind(as_)
    if isinstance(source, Network):
        return _as_stored(source, as_)
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        with _blaming(path):
            network = _from_file(path, as_)
        network = replace(network, title=network.title or path.stem)
    else:
        network = _from_object(source, as_)
    tied = network.near_ties
    if tied:
        doubt = (
            f"In some states the choice of {excerpt(', '.join(tied))} rests on the last digits of computed weights, so "
            "results are not exact. Give fractions or short decimals to settle it."
        )
        return replace(network, notes=(*network.notes, doubt))
    return network


def load_pairwise(source: NetworkSource, job: str) -> Network:
    """`load`, for a `job` that needs weights between pairs of agents."""
    network = load(source)
    refuse_regulatory(network, job)
    if isinstance(network, DenseMemory):
        raise InputError(
            f"{job} needs weights between pairs, and a memory of order {network.order} has none. Store with order 2, "
            "or use landscape, barriers, recall or exact thermal, which take a dense memory."
        )
    return network


def save(network: NetworkSource, path: str | os.PathLike[str], *, force: bool = False) -> None:
    """Write a .toml file from which `load` gives the same network, with its true weights if it has learned.

    Args:
        network: A network, or anything that `load` takes. Beyond 500 agents its weights are written compressed.
        path: The file's name.
        force: Replace any file of that name. Otherwise only an untouched output of this program is replaced.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"{excerpt(repr(path))} is not the name of a file. Give one such as 'network.toml'.")
    check_output(Path(path), (".toml",), force=force)
    network = load(network)
    if isinstance(network, RegulatoryNetwork):
        raise InputError("A regulatory network has no .toml form. Keep it as a table of source, target and weight.")
    write_output(Path(path), as_text(network), force=force)


def _from_object(source: Any, kind: str | None) -> Network:
    if kind == _REGULATORY:
        return read_regulatory(source)
    if is_dimod_model(source):
        return from_dimod_model(source, kind)
    if is_graph(source):
        return from_graph(source, kind)
    if is_frame(source) and named_ends(list(map(str, source.columns))) and set(source.index) != set(source.columns):
        return from_links(read_links(split_sheet(source.to_csv(index=False), "The data frame")), kind)
    if isinstance(source, Mapping) and not hasattr(source, "toarray"):
        return from_dictionary(source, kind)
    matrix, _, names = aligned(source, None, None)
    return _from_matrix(matrix, kind, names)


def _from_file(path: Path, kind: str | None) -> Network:
    suffix = ".edges" if is_konect(path) else path.suffix.lower()  # KONECT names a file out.NAME
    if suffix == ".toml":
        return _as_stored(read_document(path), kind)
    if kind == _REGULATORY:
        return read_regulatory(path)
    if suffix in GRAPH_SUFFIXES:
        return from_graph(read_graph(path), kind, str(path))
    if suffix in ARRAY_SUFFIXES:
        return _from_arrays(read_arrays(path, sparse=True, most_entries=MAX_AGENTS**2), kind, path)
    if suffix in _SHEET_SUFFIXES or kind:  # collections of problems use any suffix, or none
        text = sheet_text(path)
        if kind and _COUNT_OF_PROBLEMS.match(text):
            raise InputError(
                f"{path} seems to begin with a count of problems. Save one problem by itself, from its line 'N E' on. "
                "If its collection maximises, negate the terms."
            )
        sheet = split_sheet(as_rows(text) if is_dimacs(text) else text, str(path))
        if suffix in _PROBLEM_SUFFIXES and not (kind or declarations(sheet).problem or link_rows(sheet).has_named_ends):
            raise InputError(
                f"A {suffix} file lists the terms of a problem, but {path} does not say whether of spins or of bits. "
                "Say which, with --as (in Python, as_) ising, qubo, symmetric-qubo or maxcut."
            )
        return _from_sheet(sheet, kind)
    known = ", ".join((*_SHEET_SUFFIXES, *ARRAY_SUFFIXES, *GRAPH_SUFFIXES))
    raise InputError(
        f"Cannot tell the format of {path}. Save the network as {known} or .toml. If it lists the terms of a problem, "
        "say which with --as ising, qubo, symmetric-qubo or maxcut."
    )


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Name the file in any message that does not."""
    try:
        yield
    except InputError as error:
        raise (error if str(path) in str(error) else InputError(f"{path}: {error}")) from None


def _as_stored(network: Network, kind: str | None) -> Network:
    if kind == _REGULATORY and isinstance(network, RegulatoryNetwork):
        return network
    problem = network.truth.problem
    if kind and (problem is None or problem.kind != kind):
        raise InputError(f"This is already a network, and not the terms of {kind}. Leave out --as (in Python, as_).")
    return network


def _from_matrix(matrix: Any, kind: str | None, names: Labels) -> Network:
    return from_problem_matrix(matrix, kind, names) if kind else from_weights(matrix, names=names)


def _from_arrays(arrays: dict[str, np.ndarray], kind: str | None, path: Path) -> Network:
    vectors = [name for name in ("h", "fields") if name in arrays]
    if len(arrays) == 2 and len(vectors) == 1 and not kind:
        fields = dense(arrays.pop(vectors[0]), str(path)).squeeze()
        return from_weights(only_array(arrays, path), fields)
    return _from_matrix(only_array(arrays, path), kind, None)


def _from_listed(links: Links, kind: str | None) -> Network:
    """Self-links mean nothing between players, so they hint that the list is of another kind."""
    if kind or links.problem or links.hint or not any(link.source == link.target for link in links.links):
        return from_links(links, kind)
    hint = "If these are arrows between units of 0 and 1, such as genes, add --as regulatory (in Python, as_)."
    try:
        network = from_links(links, kind)
    except InputError as error:
        raise InputError(f"{error} {hint}") from None
    return replace(network, notes=(*network.notes, hint))


def _from_sheet(sheet: Sheet, kind: str | None) -> Network:
    if lists_links(sheet, bool(kind)):
        links = read_links(sheet, bool(kind))
        if has_linear_terms(links) and not link_rows(sheet).header and declarations(sheet).directed is None:
            links = replace(links, hint=links.hint or "a row 'i i value' for most agents")
        network = _from_listed(links, kind)
        if network.problem:
            read_as = f"{network.problem.kind} terms"
        else:
            read_as = "mutual links" if network.symmetric else "the weights that sources put on targets"
        return replace(network, notes=(*network.notes, f"Read as a list of {read_as}."))
    table = labelled_table(sheet, "square")
    for i, (line, row) in enumerate(zip(table.lines, table.cells, strict=True)):
        gaps = [j for j, cell in enumerate(row) if not cell and j != i] if "" in row else []
        if gaps:
            raise InputError(f"{sheet.source}, line {line}: weight {gaps[0] + 1} is missing. Write 0 for no link.")
    rows, columns = len(table.cells), len(table.cells[0])
    if rows != columns:
        raise InputError(
            f"{sheet.source} is not square: it has {rows} rows and {columns} columns. Give one row and one column for "
            "each agent, or list links under the header source, target and weight."
        )
    check_size(rows)
    names, order = common_labels(table.row_labels, table.column_labels, sheet.source)
    number = cache(lambda cell: read_number(cell or "0"))
    matrix = np.array([list(map(number, row)) for row in table.cells])[:, order]
    return _from_matrix(matrix, agreed_kind(kind, declarations(sheet).problem, sheet.source), names)
