"""The weights and fields of a large network as compressed whole numbers, in the TOML table `packed`.

Each array is written as "TYPE:DATA", where TYPE is int8, int16, int32 or int64, and DATA is base64 of zlib of its
little-endian bytes. The key `layout` says which arrays hold the weights:

| full | `weights`, row by row |
| triangle | `weights`, those left of the diagonal of a symmetric matrix, row by row |
| links | `degrees`, the number of each agent's links; and link by link, its `targets` and `weights` |
"""

import base64
import zlib
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from hopfield.networks.matrices import Matrix, from_entries, is_sparse, largest_size, narrowest, row_blocks
from hopfield.networks.network import Network, check_size, from_grid
from hopfield.networks.numbers import LARGEST_TOTAL, as_numbers
from mads.common.errors import InputError
from mads.common.floats import Rounding

_TYPES = ("int8", "int16", "int32", "int64")
_MOST_LINKS = 10**8


def packed_text(network: Network) -> str:
    """The lines of `packed`, as dotted keys."""
    matrix = network.stored_weights
    largest = largest_size(matrix)
    if is_sparse(matrix):
        layout = "links"
        arrays = {
            "degrees": _encoded([np.diff(matrix.indptr)], network.size),
            "targets": _encoded([matrix.indices], network.size),
            "weights": _encoded([matrix.data], largest),
        }
    elif network.symmetric:
        layout = "triangle"
        arrays = {"weights": _encoded((row[:agent] for agent, row in enumerate(matrix)), largest)}
    else:
        layout = "full"
        arrays = {"weights": _encoded(matrix, largest)}
    arrays["fields"] = _encoded([network.fields_int], largest_size(network.fields_int))
    lines = [
        f"packed.agents = {network.size}\n",
        f'packed.unit = "{network.unit}"\n',
        f"packed.rounding = {[float(amount) for amount in network.rounding]}\n",
        f'packed.layout = "{layout}"\n',
    ]
    # tomllib skips through a string in single quotes, but reads one in double quotes letter by letter.
    return "".join([*lines, *(f"packed.{name} = '{text}'\n" for name, text in arrays.items())])


def _encoded(parts: Iterable[np.ndarray], largest: int) -> str:
    kind = np.dtype(narrowest(largest))
    compressor = zlib.compressobj(level=1)  # higher levels take several times as long, to save a tenth
    pieces = [compressor.compress(part.astype(kind.newbyteorder("<")).tobytes()) for part in parts]
    return f"{kind.name}:{base64.b64encode(b''.join([*pieces, compressor.flush()])).decode()}"


def unpacked(packed: dict[str, Any], names: Sequence[str] | None) -> Network:
    try:
        size = packed["agents"]
        check_size(size, sparse=packed["layout"] == "links")
        weights, fields = _matrix(packed, size), _decoded(packed["fields"], size).astype(np.int64)
        unit, rounding = _unit(packed["unit"]), Rounding(*as_numbers(packed["rounding"], "rounding").tolist())
        if _summed_size(weights) + np.abs(fields.astype(float)).sum() >= LARGEST_TOTAL:
            raise ValueError("the weights are too large to add exactly")
    except (KeyError, TypeError, ValueError, AttributeError, ZeroDivisionError, zlib.error) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise InputError(f"The table 'packed' is damaged ({cause}). Copy or save the network again.") from None
    return from_grid(weights, fields, unit, rounding, names)


def _unit(text: str) -> Fraction:
    numerator, _, denominator = text.partition("/")
    unit = Fraction(int(numerator), int(denominator or 1))
    if not 1e-200 < unit < 1e200:
        raise ValueError("its unit is not a positive number of a usable size")
    return unit


def _matrix(packed: dict[str, Any], size: int) -> Matrix:
    match packed["layout"]:
        case "full":
            return _decoded(packed["weights"], size**2).reshape(size, size)
        case "triangle":
            entries = _decoded(packed["weights"], size * (size - 1) // 2)
            matrix = np.zeros((size, size), entries.dtype)
            for agent in range(size):
                first = agent * (agent - 1) // 2
                matrix[agent, :agent] = matrix[:agent, agent] = entries[first : first + agent]
            return matrix
        case "links":
            degrees = _decoded(packed["degrees"], size)
            count = int(degrees.sum())
            if degrees.min() < 0 or degrees.max() > size or count > _MOST_LINKS:
                raise ValueError("its degrees are impossible")
            targets, weights = _decoded(packed["targets"], count), _decoded(packed["weights"], count)
            if count and not 0 <= targets.min() <= targets.max() < size:
                raise ValueError("a link leads to no agent")
            return from_entries(np.repeat(np.arange(size), degrees), targets, weights, size)
    raise ValueError(f"the layout {packed['layout']!r} is unknown")


def _decoded(text: str, count: int) -> np.ndarray:
    """`count` numbers. No more than those are inflated, and zlib's checksum shows damage."""
    name, _, data = text.partition(":")
    if name not in _TYPES:
        raise ValueError("an array does not begin with its type")
    kind, inflater = np.dtype(name), zlib.decompressobj()
    content = inflater.decompress(base64.b64decode(data, validate=True), count * kind.itemsize + 1)
    if len(content) != count * kind.itemsize or not inflater.eof:
        raise ValueError(f"an array does not hold {count:,} numbers")
    numbers = np.frombuffer(content, kind.newbyteorder("<")).astype(kind, copy=False)
    if numbers.min(initial=0) == np.iinfo(kind).min:  # which has no negative
        raise ValueError("a number is out of range")
    return numbers


def _summed_size(matrix: Matrix) -> float:
    """In floats, which cannot overflow."""
    parts = [matrix.data] if is_sparse(matrix) else [matrix[rows] for rows in row_blocks(len(matrix))]
    return sum(np.abs(part).sum(dtype=float) for part in parts)
