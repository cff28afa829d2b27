"""The cells of a sweep: every combination of the values on its axes."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from fractions import Fraction
from itertools import islice
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from mads.common.errors import InputError, excerpt, suggest

MAX_CELLS = 1_000_000
Value: TypeAlias = int | float | str
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?|[+-]?\d+/0*[1-9]\d*")
_FORMS = "Write LOW:HIGH:COUNT, LOW:HIGH:COUNT:log or a list such as 0.1,0.2,0.5, with decimal points."


class Grid:
    """`vary` gives each axis as a sequence or as text, and `kinds` the type of every name that may be varied.

    Cells are numbered with the last axis fastest.

    >>> Grid({"rate": "0:0.3:4", "seed": "1:2"}, {"rate": float, "seed": int}).cell(7)
    {'rate': 0.3, 'seed': 2}
    """

    def __init__(self, vary: Mapping[str, Any], kinds: Mapping[str, type]) -> None:
        if not vary:
            raise InputError(f"Nothing is varied. Name at least one axis. {suggest('', kinds)}")
        for name in vary:
            if name not in kinds:
                raise InputError(f"'{excerpt(name)}' cannot be varied here. {suggest(str(name), kinds)}")
        self.axes = {name: _axis(name, given, kinds[name]) for name, given in vary.items()}
        self.shape = tuple(map(len, self.axes.values()))
        self.size = math.prod(self.shape)
        if self.size > MAX_CELLS:
            raise InputError(f"The grid has {self.size:,} cells, and the limit is {MAX_CELLS:,}. Use fewer values.")

    def cell(self, number: int) -> dict[str, Value]:
        places = np.unravel_index(number, self.shape)
        return {name: values[place] for (name, values), place in zip(self.axes.items(), places, strict=True)}

    def refuse_fixed(self, fixed: Collection[str]) -> None:
        for name in self.axes:
            if name in fixed:
                raise InputError(f"'{name}' is both varied and given one value. Leave out one of the two.")


def _axis(name: str, given: Any, kind: type) -> tuple[Value, ...]:
    try:
        if isinstance(given, str):
            given = _range(given, kind) if ":" in given else [part.strip() for part in given.split(",")]
        if not isinstance(given, Iterable):
            raise InputError("give a sequence of values, such as [0.1, 0.2].")
        values = tuple(_value(item, kind) for item in islice(given, MAX_CELLS + 1))
        if not values or len(set(values)) < len(values):
            raise InputError("give one or more values, each once.")
    except InputError as error:
        raise InputError(f"Varying '{name}': {error}") from None
    return values


def _range(text: str, kind: type) -> Iterable[Any]:
    parts = [part.strip() for part in text.split(":")]
    if len(parts) == 2 and kind is int:
        first, last = (int(_value(part, int)) for part in parts)
        return range(first, last + 1)
    if len(parts) < 3 or parts[3:] not in ([], ["log"]):
        raise InputError(f"'{excerpt(text)}' is not a range. {_FORMS}")
    (low, high), count = map(_number, parts[:2]), int(_value(parts[2], int))
    if not 2 <= count <= MAX_CELLS:
        raise InputError(f"a range has 2 to {MAX_CELLS:,} values, not {count:,}. {_FORMS}")
    if len(parts) == 3:
        # Exact arithmetic puts 0 and 0.3 on the grid, and not their neighbours.
        return (low + (high - low) * step / (count - 1) for step in range(count))
    if low * high <= 0:
        raise InputError("a logarithmic range cannot reach 0. Give two ends of one sign.")
    values = np.geomspace(float(low), float(high), count)
    return dict.fromkeys(map(round, values)) if kind is int else (float(f"{value:.12g}") for value in values)


def _number(item: Any) -> Fraction:
    try:
        if not isinstance(item, str):
            return Fraction(int(item)) if isinstance(item, Integral) else Fraction(str(item))
        if _NUMBER.fullmatch(text := item.replace("−", "-")) and len(text) < 100:
            return Fraction(text)
    except ValueError:
        pass
    raise InputError(f"'{excerpt(item)}' is not a finite number. {_FORMS}")


def _value(item: Any, kind: type) -> Value:
    if kind is str:
        return str(item)
    number = _number(item)
    if kind is int and (number.denominator != 1 or not 0 <= number < 2**63):
        raise InputError(f"{float(number):g} is not a whole number, 0 or more. Write a range of them as 1:10.")
    return kind(number)
