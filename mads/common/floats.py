"""The one rule for computed floats, whose last digits are noise and must not decide a tie or a sign.

A short decimal was typed, and is exact. Floats that use all their digits were computed. Within their noise they are
fractions with a common denominator, or whole multiples of one number, or else they keep their digits and are uncertain.
"""

import math
from collections.abc import Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from mads.common.denominators import large_denominator, small_denominator

_LARGEST_NOISE = 1e-9  # or a payoff of 1e15/3 would turn its neighbour pi into 0
_SAFE_DENOMINATOR = 10**6


class _Precision(NamedTuple):
    full_digits: int  # one float with this many digits shows that a table was computed
    long_digits: int  # and then so were those with this many, whose last digits happen to be zeros
    epsilon: float
    noises: tuple[float, ...]  # of longer computations, relative to the largest number
    uncertainty: float


_DOUBLE = _Precision(15, 13, 2.0**-52, (4e-15, 1e-12), 1e-12)
_SINGLE = _Precision(7, 4, 2.0**-23, (1e-6,), 1e-6)
_ALONE = _DOUBLE._replace(noises=(0,), uncertainty=1e-14)


class Rounding(NamedTuple):
    """How the numbers in use relate to those that were given.

    No number was moved by more than `change`. If some kept digits that may be noise, `uncertainty` is the size of that
    noise, relative to the largest of them.
    """

    change: float = 0.0
    uncertainty: float = 0.0

    @classmethod
    def worst(cls, roundings: Iterable["Rounding"]) -> "Rounding":
        return cls(*map(max, zip(cls(), *roundings, strict=True)))

    def tolerances(self) -> dict[str, float]:
        """The entries for a result's provenance. Exact input has none."""
        named = {"input rounding": self.change, "input uncertainty": self.uncertainty}
        return {name: size for name, size in named.items() if size}


class Restored(NamedTuple):
    """Floats without their noise. Each stands for its entry in `fractions`, or else for its shortest decimal."""

    floats: np.ndarray
    fractions: dict[float, Fraction]
    rounding: Rounding

    def exact(self, number: float) -> Fraction:
        return self.fractions.get(number) or shortest_decimal(number)


def shortest_decimal(number: float) -> Fraction:
    return Fraction(repr(float(number)))


def read_number(text: str) -> float | Fraction:
    """A number in a file: a float if it is how a float prints, and otherwise exact, as 1/3 and 2^53 + 1 are."""
    if "/" in text:
        return Fraction(text)
    number = float(text)
    # How Python and numpy print, which spares most numbers the slow test.
    if math.isfinite(number) and abs(number) < 2**53 and (text == f"{number:.18e}" or text == repr(number)):
        return number
    decimal = Decimal(text)
    if not decimal.is_finite():
        return number
    _, digits, exponent = decimal.as_tuple()
    is_long_integer = exponent == 0 and abs(number) >= 2**53
    prints = decimal == Decimal(repr(number)) or decimal == Decimal(f"{number:.{len(digits) - 1}e}")
    return number if prints and not is_long_integer else Fraction(decimal)


def restore_one(number: float) -> tuple[Fraction, Rounding]:
    """A finite float that stands alone, such as a parameter. Only its last digit can move."""
    if isinstance(number, np.float32 | np.float16) or float(f"{number:.{_ALONE.full_digits - 1}g}") != number:
        found = restore(np.array([number]), _ALONE)
        return found.exact(found.floats[0]), found.rounding
    return shortest_decimal(number), Rounding()


def restore(numbers: np.ndarray, double: _Precision = _DOUBLE) -> Restored:
    """Remove the noise from finite floats of any shape that belong together, such as a table.

    >>> found = restore(np.array([0.1 + 0.2, 2 / 3, 0.25]))
    >>> [str(found.exact(number)) for number in found.floats]
    ['3/10', '2/3', '1/4']
    """
    magnitudes = np.abs(numbers)
    given = np.unique(magnitudes)
    precision = _SINGLE if numbers.itemsize == 4 else double
    sizes = (given.astype(str) if numbers.itemsize < 8 else given).astype(float)
    fractions: dict[float, Fraction] = {}
    rounding = Rounding()
    if _has_digits(sizes, precision.full_digits).any():
        computed = _has_digits(sizes, precision.long_digits)
        sizes[computed], fractions, rounding = _without_noise(sizes[computed], sizes[~computed], precision)
    fractions |= {-size: -fraction for size, fraction in fractions.items()}
    floats, moved = numbers.astype(float), sizes != given
    if moved.any():
        places = given[moved].searchsorted(magnitudes).clip(max=moved.sum() - 1)
        floats = np.where(given[moved][places] == magnitudes, np.copysign(sizes[moved][places], floats), floats)
    return Restored(floats + 0.0, fractions, rounding)


def _has_digits(sizes: np.ndarray, digits: int) -> np.ndarray:
    """Which floats need at least so many significant digits. Whole numbers that a float holds exactly need none."""
    shift = digits - 2 - np.floor(np.log10(np.where(sizes > 0, sizes, 1)))
    power = 10.0 ** np.clip(shift, 0, 22)  # the powers of ten that are floats
    shorter = np.rint(sizes * power) / power
    beyond = (shift < 0) | (shift > 22)
    shorter[beyond] = [float(f"{size:.{digits - 1}g}") for size in sizes[beyond]]
    return (shorter != sizes) & ((sizes % 1 != 0) | (sizes > 2**53))


def _without_noise(
    sizes: np.ndarray, typed: np.ndarray, precision: _Precision
) -> tuple[np.ndarray, dict[float, Fraction], Rounding]:
    """For rising positive `sizes`: what they become, the fractions among those, and the record of it."""
    # cos(pi/2) is noise beside a typed 1, but pi is not beside a typed penalty of 1e15.
    scale = max(sizes[-1], min(typed.max(initial=0), 1))
    cap = _LARGEST_NOISE * precision.epsilon / _DOUBLE.epsilon
    noises = [np.maximum(min(noise * scale, cap), 4 * precision.epsilon * sizes) for noise in precision.noises]
    for base, denominator, uncertain in _trials(sizes, typed, noises, precision):
        if denominator:
            multiples, places = np.unique(np.rint(sizes / float(base) * denominator), return_inverse=True)
            exact = [int(multiple) * base / denominator for multiple in multiples]
            floats = np.array(exact, dtype=float)
            change = float((np.abs(floats[places] - sizes) + np.spacing(sizes)).max())
            rounding = Rounding(change, precision.uncertainty * uncertain)
            return floats[places], dict(zip(floats.tolist(), exact, strict=True)), rounding
    # Sizes that differ only by noise, such as w_ij and w_ji of a fit, take the value of the smallest.
    starts = np.diff(sizes, prepend=0) > noises[-1]
    merged = np.maximum.accumulate(np.where(starts, sizes, 0))
    return merged, {}, Rounding(float((sizes - merged).max()), precision.uncertainty)


def _trials(
    sizes: np.ndarray, typed: np.ndarray, noises: list[np.ndarray], precision: _Precision
) -> Iterator[tuple[Fraction, int | None, bool]]:
    """Numbers of which `sizes` may be fractions, the least daring first.

    With each come the denominator, if one fits, and whether the fractions would still be uncertain.
    """

    def fitted(base: Fraction, noise: np.ndarray, safe: int = 0) -> tuple[Fraction, int | None]:
        return base, small_denominator(sizes / float(base), noise / float(base), safe)

    one = Fraction(1)
    # Several doubles that fit one denominator to their last digit vouch for each other.
    vouched = precision is _DOUBLE and len(sizes) > 1 and sizes[-1] < _SAFE_DENOMINATOR
    yield *fitted(one, 2 * precision.epsilon * sizes, _SAFE_DENOMINATOR * vouched), False
    bases = [one, Fraction(10) ** math.floor(math.log10(sizes[-1])), *map(shortest_decimal, typed[-1:])]
    for noise in noises:
        yield from ((*fitted(base, noise), False) for base in dict.fromkeys(bases) if base)
    if len(sizes) > 1:
        yield from ((*fitted(shortest_decimal(sizes[-1]), noise), True) for noise in noises)
    # Saved networks hold decimals of 15 digits, which must not move.
    if precision is _DOUBLE and _has_digits(sizes[-1000:], precision.full_digits + 1).any():
        yield one, large_denominator(sizes, 4 * noises[0]), True
