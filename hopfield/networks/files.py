"""Load networks from files, arrays and graphs, and save them without loss."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from decimal import Decimal, localcontext
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from hopfield.networks.network import Network, check_size, from_weights
from hopfield.networks.numbers import in_units, on_grid
from hopfield.networks.states import spell
from hopfield.networks.tables import is_edge_list, read_edge_list, read_frame, read_matrix
from mads.common.errors import InputError, excerpt, suggest
from mads.common.files import check_output, read_text, read_toml, write_whole
from mads.common.spreadsheet import split_sheet
from mads.common.workbooks import workbook_text

FORMAT_VERSION = 1
_SHEET_SUFFIXES = (".csv", ".xlsx", ".tsv", ".txt", ".dat", ".edges", ".edgelist")
_KEYS: dict[str, type] = {
    "format": int,
    "title": str,
    "names": list,
    "patterns": list,
    "weights": list,
    "fields": list,
    "original": dict,
    "made_by": dict,
}


def load(source: Any) -> Network:
    """A network from a .csv, .xlsx, .npy or .toml file, a matrix, a data frame or a networkx graph."""
    if isinstance(source, Network):
        return source
    if hasattr(source, "adj"):
        return from_graph(source)
    if hasattr(source, "columns") and hasattr(source, "index"):
        return read_frame(source)
    if not isinstance(source, str | os.PathLike):
        return from_weights(source)
    path = Path(source)
    suffix = path.suffix.lower()
    if suffix in _SHEET_SUFFIXES:
        sheet = split_sheet(workbook_text(path) if suffix == ".xlsx" else read_text(path), str(path))
        with _blaming(path):
            network = read_edge_list(sheet) if is_edge_list(sheet) else read_matrix(sheet)
    elif suffix in (".npy", ".toml"):
        with _blaming(path):
            network = from_weights(_read_array(path)) if suffix == ".npy" else _from_document(read_toml(path))
    else:
        raise InputError(f"Cannot tell the format of {path}. Save the network as .csv, .xlsx, .npy or .toml.")
    return replace(network, title=network.title or path.stem)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise (error if str(path) in str(error) else InputError(f"{path}: {error}")) from None


def from_graph(graph: Any) -> Network:
    """A network from a networkx graph, with the edge attribute `weight` (default 1) and the node attribute `field`.

    A directed edge from i to j is the weight that i puts on j. Parallel edges add up.
    """
    index = {node: k for k, node in enumerate(graph)}
    check_size(len(index))
    weights = np.zeros((len(index), len(index)))
    for source, target, weight in graph.to_directed(as_view=True).edges(data="weight", default=1):
        try:
            weights[index[source], index[target]] += float(weight)
        except (TypeError, ValueError):
            raise InputError(
                f"The edge {source!r}-{target!r} has weight {excerpt(weight)}. Give it a number."
            ) from None
    fields = [field for _, field in graph.nodes(data="field", default=0)]
    return from_weights(weights, fields, names=list(index), title=str(graph.name))


def _read_array(path: Path) -> np.ndarray:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (ValueError, EOFError) as error:
        raise InputError(f"{path} is not an array of numbers ({error}). Write it with numpy.save.") from None
    check_size(max((*array.shape, 1)))
    return np.array(array)


def _from_document(document: dict[str, Any]) -> Network:
    if isinstance(document.get("format"), int) and document["format"] > FORMAT_VERSION:
        raise InputError(f"Format {document['format']} comes from a later release. Upgrade mads-hopfield to read it.")
    for key, value in document.items():
        if key not in _KEYS:
            raise InputError(f"Unknown key {excerpt(key)!r}. {suggest(key, _KEYS)}")
        if not isinstance(value, _KEYS[key]):
            kind = {int: "a whole number", str: "text in quotes", list: "a list in brackets", dict: "a table"}
            raise InputError(f"{key!r} must be {kind[_KEYS[key]]}, not {excerpt(repr(value))}.")
    if "weights" not in document:
        raise InputError("There is no 'weights'. Add a square matrix, such as weights = [[0, 1], [1, 0]].")
    network = from_weights(
        _as_floats(document["weights"]),
        _as_floats(document.get("fields")),
        names=document.get("names"),
        patterns=document.get("patterns", ()),
        title=document.get("title", ""),
    )
    original = None
    if "original" in document:
        original = _from_document({"names": list(network.names), **document["original"]})
    return replace(network, original=original, made_by=_as_floats(document.get("made_by", {})))


def _as_floats(value: Any) -> Any:
    """Unquoted decimals are read as floats, so that a matrix means the same in every format."""
    if isinstance(value, list):
        return [_as_floats(item) for item in value]
    if isinstance(value, dict):
        return {key: _as_floats(item) for key, item in value.items()}
    return float(value) if isinstance(value, Decimal) else value


def save(network: Network, path: str | os.PathLike[str]) -> None:
    """Write a .toml file from which `load` gives the same network, with its true weights if it has learned."""
    check_output(Path(path), (".toml",))
    parts = [f"format = {FORMAT_VERSION}\n", _as_toml(network)]
    if network.original:
        parts += ["\n# The true weights, which decide utilities.\n[original]\n", _as_toml(network.original)]
    if network.made_by:
        parts += ["\n", tomli_w.dumps({"made_by": network.made_by})]
    write_whole(Path(path), "".join(parts))


def _as_toml(network: Network) -> str:
    *rows, fields = map(json.dumps, _lossless_rows(network))
    names = network.names if network.named else ()
    labels: Mapping[str, Any] = {"title": network.title, "names": names, "patterns": spell(network.patterns)}
    text = tomli_w.dumps({key: value for key, value in labels.items() if value})
    text += "weights = [\n" + "".join(f"    {row},\n" for row in rows) + "]\n"
    return text + f"fields = {fields}\n" * bool(network.biases.any())


def _lossless_rows(network: Network) -> list[list[Any]]:
    """The weights with the fields as a last row: plain numbers if they read back exactly, and otherwise quoted."""
    multiples = np.vstack([network.couplings, network.biases])
    floats = in_units(multiples, network.unit)
    # A longer unit is no float, and would give 3e30 as 3.0000000000000003e30.
    if max(network.unit.as_integer_ratio()) < 2**53:
        with suppress(InputError):  # as floats, the weights may range too widely
            grid = on_grid(floats.ravel())
            factor, rest = divmod(network.unit, grid.unit)
            if not (rest or grid.rounded) and (grid.multiples == multiples.ravel().astype(object) * factor).all():
                return (grid.multiples.reshape(multiples.shape) if grid.unit == 1 else floats).tolist()
    return [[_exact_text(k * network.unit) for k in row] for row in multiples.tolist()]


def _exact_text(number: Fraction) -> str:
    with localcontext(prec=40):
        decimal = Decimal(number.numerator) / number.denominator
    return str(decimal if decimal == number else number)
