"""The TOML file of a network, which holds it without loss.

Format 1 writes out every weight. Format 2, for large networks, has the table `packed` in place of weights and fields.
"""

import json
import re
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal, localcontext
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from hopfield.networks.dense import DenseMemory
from hopfield.networks.formats.packing import packed_text, unpacked
from hopfield.networks.images import checked_shape
from hopfield.networks.network import Network, from_weights
from hopfield.networks.numbers import as_numbers, in_units, on_grid
from hopfield.networks.objectives import Problem
from hopfield.networks.states import as_patterns, spell
from hopfield.networks.storage import store
from mads.common.errors import InputError, excerpt, suggest
from mads.common.files.reading import parse_toml, read_text
from mads.common.floats import read_number

_WRITTEN_OUT, _PACKED = 1, 2  # the formats
_MOST_WRITTEN_OUT = 500  # agents. A learned network of this size takes a few megabytes.
# Above all that `save` writes: 10,000 agents with their true weights, at 15 digits that do not compress.
_MOST_BYTES = 2**31
# A matrix as `save` writes it out, with one row to a line.
_WRITTEN_MATRIX = re.compile(r"^weights = \[\n((?:    \[.*\],\n)+)\]$", re.MULTILINE)
_KEYS: dict[str, type] = {
    "format": int,
    "title": str,
    "names": list,
    "patterns": list,
    "shape": list,
    "storage": str,
    "order": int,
    "weights": list,
    "fields": list,
    "packed": dict,
    "objective": dict,
    "original": dict,
    "made_by": dict,
}


def read_document(path: Path) -> Network:
    return from_document(_parsed(read_text(path, _MOST_BYTES), str(path)))


def _parsed(text: str, source: str) -> dict[str, Any]:
    """`parse_toml`, except that the matrices that `save` wrote out go to the JSON parser, which is 20 times as fast."""
    matrices: dict[str, list[Any]] = {}

    def set_aside(match: re.Match[str]) -> str:
        try:
            rows = json.loads(f"[{match[1].rstrip().removesuffix(',')}]", parse_float=_decimal)
        except (ValueError, RecursionError):  # someone has edited it, in TOML that is no JSON
            return match[0]
        marker = f"matrix {len(matrices)}"
        matrices[marker] = rows
        return f'weights = "{marker}"' + "\n" * match[0].count("\n")  # so that messages keep their line numbers

    document = parse_toml(_WRITTEN_MATRIX.sub(set_aside, text), source)
    for table in (document, document.get("original")):
        if isinstance(table, dict) and isinstance(table.get("weights"), str):
            table["weights"] = matrices.pop(table["weights"], table["weights"])
    # A matrix that is left over stood in some other place, such as a string.
    return parse_toml(text, source) if matrices else document


def _decimal(text: str) -> float | Fraction:
    """A decimal of up to 15 digits is the same number as its float."""
    if len(text) <= 16 and "e" not in text and "E" not in text:
        return float(text)
    if len(text) > 30 or len(text.lower().partition("e")[2]) > 3:
        raise ValueError("`save` writes no such number")
    return read_number(text)


def from_document(document: dict[str, Any]) -> Network:
    if isinstance(document.get("format"), int) and document["format"] > _PACKED:
        raise InputError(f"Format {document['format']} comes from a later release. Upgrade mads-hopfield to read it.")
    for key, value in document.items():
        if key not in _KEYS:
            raise InputError(f"Unknown key {excerpt(key)!r}. {suggest(key, _KEYS)}")
        if not isinstance(value, _KEYS[key]):
            kind = {int: "a whole number", str: "text in quotes", list: "a list in brackets", dict: "a table"}
            raise InputError(f"{key!r} must be {kind[_KEYS[key]]}, not {excerpt(repr(value))}.")
    if "packed" in document:
        network = _from_packed(document)
    else:
        network = _stored(document) if "storage" in document else _weighted(document)
    original = None
    if "original" in document:
        original = from_document({"names": list(network.names), **document["original"]})
    problem = _problem(document["objective"]) if "objective" in document else None
    shape, made_by = checked_shape(document.get("shape"), network.size) or network.shape, document.get("made_by", {})
    return replace(network, original=original, problem=problem, shape=shape, made_by=_as_floats(made_by))


def _from_packed(document: dict[str, Any]) -> Network:
    strays = document.keys() & {"weights", "fields", "storage", "order"}
    if strays:
        raise InputError(f"'packed' holds the weights and the fields. Leave out {min(strays)!r}.")
    network = unpacked(document["packed"], document.get("names"))
    patterns = as_patterns(document.get("patterns", ()), network.size)
    return replace(network, patterns=patterns, title=document.get("title", ""))


def _weighted(document: dict[str, Any]) -> Network:
    if "order" in document or ("patterns" in document and "weights" not in document):
        raise InputError("There is no 'storage' to make the weights from patterns. Add storage = \"hebb\".")
    if "weights" not in document:
        raise InputError("There is no 'weights'. Add a square matrix, such as weights = [[0, 1], [1, 0]].")
    labels = {key: document[key] for key in ("names", "patterns", "title") if key in document}
    return from_weights(document["weights"], document.get("fields"), **labels)


def _stored(document: dict[str, Any]) -> Network:
    if "weights" in document:
        raise InputError("'storage' makes the weights from the patterns. Leave out 'storage' or 'weights'.")
    order, names = document.get("order", 2), document.get("names")
    network = store(document.get("patterns", []), document["storage"], order=order, names=names)
    strays = document.keys() & {"fields", "original", "objective"}
    if order > 2 and strays:
        raise InputError(f"A memory of order {order} has no {min(strays)!r}. Leave that out, or leave out 'order'.")
    if "fields" in document:
        weights = network.weights if network.rounding.uncertainty else network.weights_int.astype(object) * network.unit
        network = from_weights(weights, document["fields"], names=names, patterns=network.patterns)
    return replace(network, title=document.get("title", ""))


def _problem(objective: dict[str, Any]) -> Problem:
    if set(objective) != {"kind", "offset"} or not isinstance(objective["offset"], str):
        raise InputError('\'objective\' must be like { kind = "maxcut", offset = "9/2" }, as hopfield writes it.')
    return Problem(objective["kind"], as_numbers([objective["offset"]], "offset")[0])


def _as_floats(value: Any) -> Any:
    if isinstance(value, list):
        return [_as_floats(item) for item in value]
    if isinstance(value, dict):
        return {key: _as_floats(item) for key, item in value.items()}
    return float(value) if isinstance(value, Decimal) else value


def as_text(network: Network) -> str:
    is_packed = network.size > _MOST_WRITTEN_OUT and not isinstance(network, DenseMemory)
    as_toml = _as_packed if is_packed else _as_written_out
    parts = [f"format = {_PACKED if is_packed else _WRITTEN_OUT}\n", _labels(network), as_toml(network)]
    if network.original:
        heading = "\n# The true weights, which decide utilities.\n[original]\n"
        parts += [heading, _labels(network.original), as_toml(network.original)]
    if network.made_by:
        parts += ["\n", tomli_w.dumps({"made_by": network.made_by})]
    return "".join(parts)


def _labels(network: Network) -> str:
    names = network.names if network.named else ()
    labels = {"title": network.title, "names": names, "patterns": spell(network.patterns), "shape": network.shape}
    return tomli_w.dumps({key: value for key, value in labels.items() if value})


def _objective(network: Network) -> str:
    problem = network.problem
    return f'objective = {{ kind = "{problem.kind}", offset = "{problem.offset}" }}\n' if problem else ""


def _as_packed(network: Network) -> str:
    return _objective(network) + packed_text(network)


def _as_written_out(network: Network) -> str:
    if isinstance(network, DenseMemory):
        return f'storage = "hebb"\norder = {network.order}\n'
    *rows, fields = map(json.dumps, _lossless_rows(network))
    text = "weights = [\n" + "".join(f"    {row},\n" for row in rows) + "]\n" + _objective(network)
    return f"{text}fields = {fields}\n" if network.fields_int.any() else text


def _lossless_rows(network: Network) -> list[list[Any]]:
    """The weights with the fields as a last row: plain numbers if they read back exactly, and otherwise quoted."""
    multiples = np.vstack([network.weights_int, network.fields_int])
    floats = in_units(multiples, network.unit)
    # A longer unit is no float, and would give 3e30 as 3.0000000000000003e30.
    if max(network.unit.as_integer_ratio()) < 2**53:
        with suppress(InputError):  # as floats, the weights may range too widely
            grid = on_grid(floats)
            if grid.unit == network.unit and (grid.multiples == multiples.ravel()).all():
                whole = network.unit.denominator == 1 and np.abs(floats).max() < 2**53
                return (floats.astype(np.int64) if whole else floats).tolist()
    return [[_exact_text(k * network.unit) for k in row] for row in multiples.tolist()]


def _exact_text(number: Fraction) -> str:
    with localcontext(prec=40):
        decimal = Decimal(number.numerator) / number.denominator
    return str(decimal if decimal == number else number)
