"""Outward rounding of doubles, without changing the processor's rounding mode. Every compiled proof rounds by these.

An interval's end may be infinite, but a lower end is never +inf, nor an upper end -inf.
"""

import numpy as np

from mads.common.runtime.jit import inner

EPSILON = 2.0**-52  # relative: twice the error of one correctly rounded operation
SLACK = 8 * EPSILON  # relative: an operation that is off by 4 ulp, and the rounding of the slack's own addition
TINY = 1e-120  # absolute: far above anything that underflow can lose
PADDING = 1 + 1e-9  # for the rounding in sums and products of radii
_HUGE = 1e300  # stands for a lower end that has overflowed


@inner
def below(value: float) -> float:
    """A lower bound on a result that cannot have underflowed, such as a sum. It keeps the sign."""
    value = min(value, _HUGE)
    return value - abs(value) * SLACK


@inner
def above(value: float) -> float:
    """The upper bound that goes with `below`."""
    value = max(value, -_HUGE)
    return value + abs(value) * SLACK


@inner
def down(value: float) -> float:
    """A lower bound on a result that may have underflowed. Overflow gives NaN, which callers read as no bound."""
    return value - (abs(value) * SLACK + TINY)


@inner
def up(value: float) -> float:
    """The upper bound that goes with `down`."""
    return value + (abs(value) * SLACK + TINY)


@inner
def product(a_low: float, a_high: float, b_low: float, b_high: float) -> tuple[float, float]:
    low, high = np.inf, -np.inf
    for corner in (a_low * b_low, a_low * b_high, a_high * b_low, a_high * b_high):
        value = corner if corner == corner else 0.0  # 0 times an end that is never reached
        low, high = min(low, value), max(high, value)
    low, high = below(low) - TINY, above(high) + TINY
    if (a_low >= 0 and b_low >= 0) or (a_high <= 0 and b_high <= 0):
        low = max(low, 0.0)
    if (a_low >= 0 and b_high <= 0) or (a_high <= 0 and b_low >= 0):
        high = min(high, 0.0)
    return low, high


@inner
def reciprocal(low: float, high: float) -> tuple[float, float]:
    """Of all but 0 in an interval."""
    if low >= 0 and high > 0:
        return max(below(1 / high) - 1 / _HUGE, 0.0), above(1 / abs(low)) + 1 / _HUGE
    if high <= 0 and low < 0:
        return below(-1 / abs(high)) - 1 / _HUGE, min(above(1 / low) + 1 / _HUGE, 0.0)
    return -np.inf, np.inf
