"""The rule of `mads.common.floats`, applied to what a model is given: floats among expressions, text and fractions."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import sympy as sp

from mads.common.floats import Rounding, read_number, restore, restore_one

_SMALLEST, _LARGEST = 1e-200, 1e200  # beyond these, the model's own limits speak


def as_float(value: Any) -> Any:
    """The float that a value is, or None. A model file's unquoted decimal is one if a float prints so."""
    if isinstance(value, Decimal) and value.is_finite() and abs(value.adjusted()) < 200:
        value = read_number(str(value))
    elif isinstance(value, sp.Float):
        value = float(value)
    return value if isinstance(value, float | np.floating) and _SMALLEST < abs(float(value)) < _LARGEST else None


def restored_entries(entries: Sequence[Any]) -> tuple[list[Any], Rounding]:
    """The entries of one table, with fractions in place of the floats."""
    floats = {k: number for k, number in enumerate(map(as_float, entries)) if number is not None}
    if not floats:
        return list(entries), Rounding()
    numbers = np.array(list(floats.values()))
    # Whole numbers never move, but they show the table's scale.
    whole = {entry for entry in entries if type(entry) is int and abs(entry) < 2**24}
    found = restore(np.append(numbers, np.array(list(whole), numbers.dtype)))
    exact = dict(zip(floats, map(found.exact, found.floats), strict=False))
    return [exact.get(k, entry) for k, entry in enumerate(entries)], found.rounding


def rounding_of(values: Iterable[Any]) -> Rounding:
    """What `exact` does to these values, each on its own."""
    return Rounding.worst(restore_one(number)[1] for number in map(as_float, values) if number is not None)
