"""Results as strict JSON, in which null stands for what is not finite."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from numbers import Integral, Real
from typing import Any

_NUMBERS_AT_ONCE = 2**14
_encode = json.JSONEncoder(allow_nan=False).encode


def strict(value: Any) -> Any:
    """Plain JSON data from nested results."""
    if value is None or isinstance(value, str | bool):
        return value
    if hasattr(value, "tolist"):
        return strict(value.tolist())
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, complex):
        return [strict(value.real), strict(value.imag)]
    if isinstance(value, Mapping):
        return {str(key): strict(item) for key, item in _entries(value)}
    return [strict(item) for item in value]


def json_pieces(value: Any) -> Iterator[str]:
    """The text of `strict(value)` bit by bit, so that a large result is never held a second time."""
    if isinstance(value, Mapping):
        yield "{"
        for position, (key, item) in enumerate(_entries(value)):
            yield f"{', ' if position else ''}{_encode(str(key))}: "
            yield from json_pieces(item)
        yield "}"
    elif getattr(value, "ndim", 0) and value.size <= _NUMBERS_AT_ONCE * len(value):
        rows = _NUMBERS_AT_ONCE * len(value) // value.size if value.size else _NUMBERS_AT_ONCE
        yield "["
        for first in range(0, len(value), rows):
            yield (", " if first else "") + _array_text(value[first : first + rows])[1:-1]
        yield "]"
    elif getattr(value, "ndim", 0) or isinstance(value, list | tuple):
        yield "["
        for position, item in enumerate(value):
            yield ", " if position else ""
            yield from json_pieces(item)
        yield "]"
    else:
        yield _encode(strict(value))


def _entries(record: Mapping[Any, Any]) -> Iterable[tuple[Any, Any]]:
    """A `state` brings along what belongs beside it in every result, such as a model's variables."""
    beside = getattr(record.get("state"), "beside", None)
    return ({**beside(), **record} if beside else record).items()


def _array_text(array: Any) -> str:
    try:
        return _encode(array.tolist())
    except (ValueError, TypeError):  # some entry is not finite, or is no plain number
        return _encode(strict(array))
