"""The cells of a sweep: every combination of the values on its axes."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from itertools import islice
from numbers import Rational
from typing import Any, TypeAlias

import numpy as np

from mads.common.errors import InputError, excerpt, suggest

MAX_CELLS = 1_000_000
Value: TypeAlias = int | float | str
Span: TypeAlias = tuple[int, Iterable[Any]]  # how many values an axis has, and those values, made on demand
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
        spans = {name: _span(name, given, kinds[name]) for name, given in vary.items()}
        size = math.prod(count for count, _ in spans.values())
        if size > MAX_CELLS:  # before any value is made
            raise InputError(f"The grid has {size:,} cells, and the limit is {MAX_CELLS:,}. Use fewer values.")
        self.axes = {name: _axis(name, items, kinds[name]) for name, (_, items) in spans.items()}
        self.shape = tuple(map(len, self.axes.values()))
        self.size = math.prod(self.shape)

    def cell(self, number: int) -> dict[str, Value]:
        places = np.unravel_index(number, self.shape)
        return {name: values[place] for (name, values), place in zip(self.axes.items(), places, strict=True)}

    def refuse_fixed(self, fixed: Collection[str]) -> None:
        for name in self.axes:
            if name in fixed:
                raise InputError(f"'{name}' is both varied and given one value. Leave out one of the two.")


@contextmanager
def _varying(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Varying '{name}': {error}") from None


def _span(name: str, given: Any, kind: type) -> Span:
    with _varying(name):
        if isinstance(given, str):
            if ":" in given:
                return _range(given, kind)
            given = [part.strip() for part in given.split(",")]
        try:
            items = list(islice(given, MAX_CELLS + 1))
        except TypeError:
            raise InputError("give a sequence of values, such as [0.1, 0.2].") from None
        if not items or len(items) > MAX_CELLS:
            raise InputError(f"give 1 to {MAX_CELLS:,} values.")
        return len(items), items


def _axis(name: str, items: Iterable[Any], kind: type) -> tuple[Value, ...]:
    with _varying(name):
        values = tuple(_value(item, kind) for item in items)
        if len(set(values)) < len(values):
            raise InputError("give one or more values, each once.")
    return values


def _range(text: str, kind: type) -> Span:
    parts = [part.strip() for part in text.split(":")]
    if len(parts) == 2 and kind is int:
        first, last = (int(_value(part, int)) for part in parts)
        if last < first:
            raise InputError(f"'{excerpt(text)}' holds no value. Put the lower end first.")
        return last + 1 - first, range(first, last + 1)
    if len(parts) < 3 or parts[3:] not in ([], ["log"]):
        raise InputError(f"'{excerpt(text)}' is not a range. {_FORMS}")
    (low, high), count = map(_number, parts[:2]), int(_value(parts[2], int))
    if not 2 <= count <= MAX_CELLS:
        raise InputError(f"a range has 2 to {MAX_CELLS:,} values, not {count:,}. {_FORMS}")
    if len(parts) == 3:
        # Exact arithmetic puts 0 and 0.3 on the grid, and not their neighbours.
        return count, (low + (high - low) * step / (count - 1) for step in range(count))
    if low * high <= 0:
        raise InputError("a logarithmic range cannot reach 0. Give two ends of one sign.")
    values = np.geomspace(float(low), float(high), count)
    if kind is int:
        whole = dict.fromkeys(map(round, values.tolist()))
        return len(whole), whole
    return count, (float(f"{value:.12g}") for value in values)


def _number(item: Any) -> Fraction:
    try:
        if not isinstance(item, str):
            return (
                Fraction(int(item.numerator), int(item.denominator))
                if isinstance(item, Rational)
                else Fraction(str(item))
            )
        text = item.replace("−", "-")
        if _NUMBER.fullmatch(text) and len(text) < 100:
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
