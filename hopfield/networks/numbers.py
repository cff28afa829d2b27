"""Turn weights into whole multiples of one unit, so that a tie is decided in integers and never by rounding."""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from mads.common.errors import InputError

# Sums of integer weights stay below this, so that energies and their differences fit in 64 bits.
LARGEST_TOTAL = 2**59
# Rounded weights stay well below it, which leaves them room to grow by learning.
_ROUNDED_TOTAL = 2**55
_LARGEST_DENOMINATOR = 10**6
LARGEST_MULTIPLE = 1000
_FLOAT_NOISE, _SINGLE_NOISE = 2 * np.finfo(float).eps, 2 * float(np.finfo(np.float32).eps)
_PRODUCT_NOISE = 1e-14


class Grid(NamedTuple):
    multiples: np.ndarray
    unit: Fraction
    rounded: bool = False


def as_numbers(values: Any, what: str) -> np.ndarray:
    """An array of finite floats, or of fractions where `values` holds fractions or quoted numbers."""
    try:
        array = np.asarray(values)
        if array.dtype.kind in "UO":
            array = np.frompyfunc(_as_fraction, 1, 1)(np.asarray(values, dtype=object))
        elif array.dtype.kind in "biuf":
            array = _widened(array) if array.dtype.kind == "f" and array.itemsize < 8 else array.astype(float)
        else:
            raise TypeError(f"they are of type {array.dtype}")
        size = np.abs(np.asarray(array, dtype=float))
    except (TypeError, ValueError, ArithmeticError) as error:
        raise InputError(f"The {what} must be real numbers, in rows of equal length: {error}") from error
    for wrong, fault in (
        (~np.isfinite(size), "not finite"),
        ((size > 1e100) | ((size < 1e-100) & (size > 0)), "extreme"),
    ):
        if wrong.any():
            place = tuple(np.argwhere(wrong)[0])
            raise InputError(
                f"{what}{''.join(f'[{k}]' for k in place)} is {float(array[place])}, which is {fault}. "
                "Use 0, or a number of size 1e-100 to 1e100. NaN and infinity are not allowed."
            )
    return np.asarray(array)


def _widened(short: np.ndarray) -> np.ndarray:
    """A float32 0.1 means 0.1, not 0.10000000149, and its 3/7 is three times its 1/7."""
    decimals = short.astype(str).astype(float)
    multiples = _small_multiples(decimals, _SINGLE_NOISE) if np.isfinite(decimals).all() else None
    return decimals if multiples is None else multiples * np.abs(decimals).max() / np.abs(multiples).max()


def _small_multiples(numbers: np.ndarray, noise: float) -> np.ndarray | None:
    """The whole numbers that `numbers` were before they were all scaled by one factor, if they were small."""
    sizes = np.unique(np.abs(numbers[numbers != 0]))
    if not 0 < len(sizes) <= LARGEST_MULTIPLE:
        return None
    scaled = np.outer(np.arange(1, LARGEST_MULTIPLE + 1), sizes / sizes[-1])
    fits = (np.abs(scaled - np.rint(scaled)) <= noise * scaled).all(axis=1)
    return np.rint(numbers / sizes[-1] * (fits.argmax() + 1)) if fits.any() else None


def _as_fraction(value: Any) -> Fraction:
    text = str(value)
    # Fraction would expand an exponent of any size.
    if len(text) > 250 or len(text.lower().partition("e")[2]) > 4:
        raise ValueError(f"{text[:30]!r} is not a usable number")
    return Fraction(text)


def on_grid(numbers: np.ndarray) -> Grid:
    """Write the output of `as_numbers` as int64 multiples of a common unit.

    Fractions are kept exactly. Floats that lie within rounding noise of multiples of 1/D, for one D up to a million,
    are those multiples. Other floats are decimals, rounded to 15 significant digits of the largest where they must be.
    """
    if numbers.dtype == object:
        return _as_exact(numbers, LARGEST_TOTAL) or on_grid(numbers.astype(float))._replace(rounded=True)
    return _as_simple_fractions(numbers) or _as_decimals(numbers)


def _as_exact(numbers: np.ndarray, largest_total: int) -> Grid | None:
    exact = [_as_fraction(number) for number in numbers]
    denominator = math.lcm(*{number.denominator for number in exact})
    multiples = [number.numerator * (denominator // number.denominator) for number in exact]
    common = math.gcd(*multiples) or 1
    if sum(map(abs, multiples)) // common >= largest_total:
        return None
    return Grid(np.array([k // common for k in multiples], dtype=np.int64), Fraction(common, denominator))


def _as_simple_fractions(numbers: np.ndarray) -> Grid | None:
    denominator = 1
    while denominator <= _LARGEST_DENOMINATOR and np.abs(numbers).sum() * denominator < _ROUNDED_TOTAL:
        scaled = numbers * denominator
        off_grid = np.abs(scaled - np.rint(scaled)) > _FLOAT_NOISE * np.abs(scaled)
        if not off_grid.any():
            # Beyond 1e12, noise is too large a part of a grid step for a fit to be more than chance.
            convincing = denominator == 1 or np.abs(scaled).max() < 1e12
            return Grid(np.rint(scaled).astype(np.int64), Fraction(1, denominator)) if convincing else None
        needed = Fraction(numbers[off_grid.argmax()]).limit_denominator(_LARGEST_DENOMINATOR).denominator
        if denominator % needed == 0:
            break
        denominator = math.lcm(denominator, needed)
    return None


def _as_decimals(numbers: np.ndarray) -> Grid:
    size = np.abs(numbers)
    places = min(14 - math.floor(math.log10(size.max())), math.floor(math.log10(_ROUNDED_TOTAL / size.sum())))
    unit = Fraction(10) ** -places
    scaled = numbers * float(1 / unit)
    multiples = np.rint(scaled)
    if (np.abs(scaled - multiples) <= _FLOAT_NOISE * np.abs(scaled)).all():
        return Grid(multiples.astype(np.int64), unit)
    lost = (multiples == 0) & (numbers != 0)
    if _look_typed(numbers) and (exact := _as_exact(numbers, LARGEST_TOTAL if lost.any() else _ROUNDED_TOTAL)):
        return exact
    if lost.any():
        raise InputError(
            f"The weights range from {size[lost].min():.3g} to {size.max():.3g}, too widely to add exactly. "
            f"Round them to multiples of {float(unit):.0e}, for example with numpy.round(weights, {places})."
        )
    # Rounding x, 2x and 3x one by one would break their ties, so round x alone.
    if (whole := _small_multiples(numbers, _FLOAT_NOISE)) is not None:
        step = round(np.abs(scaled).max() / np.abs(whole).max())
        return Grid(whole.astype(np.int64) * step, unit, rounded=True)
    return Grid(multiples.astype(np.int64), unit, rounded=True)


def _look_typed(numbers: np.ndarray) -> bool:
    """Whether 15 digits spell each float, which is rare for the results of arithmetic."""
    return all(float(f"{number:.15g}") == number for number in numbers)


def mended_symmetry(matrix: np.ndarray) -> np.ndarray:
    """The symmetric part of floats that differ from it only by noise, as those of `numpy.corrcoef` do."""
    if matrix.dtype == object or _look_typed(matrix[matrix != matrix.T]):
        return matrix
    noisy = np.abs(matrix - matrix.T).max() <= _PRODUCT_NOISE * np.abs(matrix).max()
    return (matrix + matrix.T) / 2 if noisy else matrix


def in_units(multiples: np.ndarray, unit: Fraction) -> np.ndarray:
    """`multiples * unit` as floats. Dividing last makes three tenths 0.3."""
    return multiples * float(unit.numerator) / float(unit.denominator)
