"""Turn weights into whole multiples of one unit, so that a tie is decided in integers and never by rounding."""

import math
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from mads.common.errors import InputError
from mads.common.floats import Rounding, read_number, restore, shortest_decimal
from mads.common.tables.arrays import dense

# Sums of integer weights stay below this, so that energies and their differences fit in 64 bits.
LARGEST_TOTAL = 2**59
# Rounded weights stay well below it, which leaves them room to grow by learning.
_ROUNDED_TOTAL = 2**55
# Weights that are all multiples of one number, up to this many times, stand in simple ratios that are meant exactly.
LARGEST_MULTIPLE = 1000


class Grid(NamedTuple):
    """Numbers as whole `multiples` of one `unit`, and what `rounding` that took."""

    multiples: np.ndarray
    unit: Fraction
    rounding: Rounding = Rounding()


def as_numbers(values: Any, what: str, first_row: int = 0) -> np.ndarray:
    """An array of finite floats, among which fractions, quoted numbers and long integers are Fractions.

    Messages call the values `what`, and count their rows from `first_row`.
    """
    given = dense(values, f"The array of {what}") if hasattr(values, "toarray") else values
    try:
        array = np.asarray(given)
        if array.dtype.kind not in "biufUO":
            raise TypeError(f"they are of type {array.dtype}")
        all_floats = array is given and array.dtype.kind == "f"
        if array.dtype.kind in "UO" or not (all_floats or (np.abs(array.astype(float)) < 2**53).all()):
            array = np.asarray(np.frompyfunc(_as_number, 1, 1)(np.asarray(given, dtype=object)))
        elif array.dtype.kind != "f" or array.itemsize > 8:
            array = array.astype(float)
        size = np.abs(array.astype(float))
    except OverflowError:
        raise InputError(f"One of the {what} is too large. Use numbers of size 1e-100 to 1e100.") from None
    except (TypeError, ValueError, ArithmeticError) as error:
        raise InputError(f"The {what} must be real numbers, in rows of equal length: {error}") from error
    for wrong, fault in (
        (~np.isfinite(size), "not finite"),
        ((size > 1e100) | ((size < 1e-100) & (array != 0)), "extreme"),
    ):
        if wrong.any():
            place = tuple(np.argwhere(wrong)[0])
            indices = [index + first_row for index in place[:1]] + list(place[1:])
            raise InputError(
                f"{what}{''.join(f'[{k}]' for k in indices)} is {float(array[place])}, which is {fault}. "
                "Use 0, or a number of size 1e-100 to 1e100. NaN and infinity are not allowed."
            )
    return array


def _as_number(value: Any) -> float | Fraction:
    if isinstance(value, Fraction):
        return value
    if isinstance(value, bool | np.bool_):
        return float(value)
    text = str(value)
    # Fraction would expand an exponent of any size.
    if len(text) > 250 or len(text.lower().partition("e")[2]) > 4:
        raise ValueError(f"{text[:30]!r} is not a usable number")
    if isinstance(value, float | np.floating):
        return float(text)
    return read_number(text) if isinstance(value, Decimal) else Fraction(text)


def on_grid(*parts: np.ndarray, beside: float = 0) -> Grid:
    """Write outputs of `as_numbers`, flattened and joined, as int64 multiples of a common unit.

    Floats follow `mads.common.floats`; `beside` is the size of numbers that were computed with them and left out. What
    then has no common unit that leaves room for sums is rounded to 15 significant digits of the largest.
    """
    exact: list[Fraction] = []
    doubles, places_in_exact, roundings = zip(*(_set_exact_aside(part.ravel(), exact) for part in parts), strict=True)
    floats, codes = np.concatenate(doubles), np.concatenate(places_in_exact)
    is_float = codes < 0
    # Exact numbers never move, but they show the scale.
    scale = float(f"{max(beside, np.abs(floats[~is_float]).max(initial=0)):.1g}")
    found = restore(np.append(floats[is_float], scale))
    floats[is_float] = found.floats[:-1]
    rounding = Rounding.worst((*roundings, found.rounding))
    grid = None if exact or found.fractions else _as_short_decimals(floats)
    if grid is None and (found.fractions or not found.rounding.uncertainty):
        distinct, places = np.unique(floats[is_float], return_inverse=True)
        codes[is_float] = len(exact) + places
        grid = _as_exact([*exact, *map(found.exact, distinct.tolist())], codes)
    grid = grid or _rounded(floats, may_vanish=bool(rounding.uncertainty))
    common = int(np.gcd.reduce(grid.multiples)) or 1
    change, uncertainty = rounding.change + grid.rounding.change, max(rounding.uncertainty, grid.rounding.uncertainty)
    return Grid(grid.multiples // common, grid.unit * common, Rounding(change, uncertainty))


def _set_exact_aside(numbers: np.ndarray, exact: list[Fraction]) -> tuple[np.ndarray, np.ndarray, Rounding]:
    """The numbers as doubles, and the place in `exact` to which each is added, or -1 if it is a double itself."""
    codes = np.full(len(numbers), -1)
    if numbers.dtype == object:
        is_exact = np.array([isinstance(number, Fraction) for number in numbers], bool)
        codes[is_exact] = len(exact) + np.arange(is_exact.sum())
        exact += list(numbers[is_exact])
    elif numbers.itemsize < 8:  # a float32 0.1 means 0.1, not 0.10000000149, and its 3/7 is three times its 1/7
        found = restore(numbers)
        if found.fractions:
            distinct, places = np.unique(found.floats, return_inverse=True)
            codes = len(exact) + places
            exact += map(found.exact, distinct.tolist())
        return found.floats, codes, found.rounding
    return numbers.astype(float), codes, Rounding()


def _as_exact(numbers: list[Fraction], codes: np.ndarray) -> Grid | None:
    """The grid of `numbers[codes]`, if its sums have room."""
    denominator = 1
    smallest = min(filter(None, map(abs, numbers)), default=Fraction(1))
    for factor in {(number / smallest).denominator for number in numbers}:
        denominator = math.lcm(denominator, factor)
        if denominator >= LARGEST_TOTAL:
            return None
    unit = smallest / denominator
    multiples = [int(number / unit) for number in numbers]
    if sum(abs(k) * int(count) for k, count in zip(multiples, np.bincount(codes), strict=True)) >= LARGEST_TOTAL:
        return None
    return Grid(np.array(multiples, dtype=np.int64)[codes], unit)


def decimal_places(largest: float, total: float) -> int:
    """The decimal places that leave 15 digits to the `largest` of some sizes, and room to their `total`."""
    if not largest:
        return 0
    return min(14 - math.floor(math.log10(largest)), math.floor(math.log10(_ROUNDED_TOTAL / total)))


def _as_short_decimals(floats: np.ndarray) -> Grid | None:
    """What `_as_exact` would give for the usual numbers, without a Fraction for each."""
    sizes = np.abs(floats)
    places = decimal_places(sizes.max(initial=0), sizes.sum())
    if not 0 <= places <= 22:  # the powers of ten that are floats
        return None
    multiples = np.rint(floats * 10.0**places)
    fits = (multiples / 10.0**places == floats).all()
    return Grid(multiples.astype(np.int64), Fraction(1, 10**places)) if fits else None


def _rounded(floats: np.ndarray, may_vanish: bool) -> Grid:
    """The nearest decimals that leave room for sums. Unless they `may_vanish` as noise, no weight may become 0."""
    size = np.abs(floats)
    unit = Fraction(10) ** -decimal_places(size.max(), size.sum())
    multiples = np.rint(floats * float(1 / unit))
    lost = (multiples == 0) & (floats != 0)
    if lost.any() and not may_vanish:
        raise InputError(
            f"The weights range from {size[lost].min():.3g} to {size.max():.3g}, too widely to add exactly. "
            "Make the largest smaller, or write 0 for the smallest if they mean no link."
        )
    change = float(unit / 2) + float(np.spacing(size.max()))
    return Grid(multiples.astype(np.int64), unit, Rounding(change, float(unit / shortest_decimal(size.max()))))


def in_units(multiples: np.ndarray, unit: Fraction) -> np.ndarray:
    """`multiples * unit` as floats. Dividing last makes three tenths 0.3."""
    return multiples * float(unit.numerator) / float(unit.denominator)
