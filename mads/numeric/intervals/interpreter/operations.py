"""The elementary operations of the interpreter, and the images and preimages of intervals under its functions."""

import numpy as np

from mads.common.runtime.jit import inner
from mads.numeric.intervals.rounding import SLACK, TINY, above, below, reciprocal

# WITHIN is its first operand, which is known to lie in its second. RAMP is max(v, 0), and STEP the slope of that.
# OFFSET is a constant near the larger operand, for where any constant would do.
CONSTANT, ADD, SUBTRACT, MULTIPLY, WITHIN, OFFSET, SQUARE, RECIPROCAL, EXP, LOG, TANH, SINE, RAMP, STEP = range(14)


@inner
def value_at(operation: int, v: float) -> float:
    if operation == SQUARE:
        return v * v
    if operation == RECIPROCAL:
        return 1 / v
    if operation == EXP:
        return np.exp(v)
    if operation == LOG:
        return np.log(max(v, 0.0))
    if operation == TANH:
        return np.tanh(v)
    return np.sin(v) if operation == SINE else max(v, 0.0)


@inner
def image(operation: int, low: float, high: float, first: float, last: float) -> tuple[float, float]:
    """Of the part of an interval where a function is defined. `first` and `last` are its `value_at` the ends."""
    if operation == RECIPROCAL:
        return reciprocal(low, high)
    if operation == STEP:
        return 1.0 if low > 0 else 0.0, 0.0 if high < 0 else 1.0
    if operation == RAMP:
        return first, last
    least, most = below(min(first, last)) - TINY, above(max(first, last)) + TINY
    if operation == SINE:
        return (
            -1.0 if _holds_phase(low, high, 0.75) else max(least, -1.0),
            1.0 if _holds_phase(low, high, 0.25) else min(most, 1.0),
        )
    if operation == SQUARE and low <= 0 <= high:
        return 0.0, most
    return max(least, 0.0) if operation in (SQUARE, EXP) else least, most


@inner
def preimage(operation: int, least: float, most: float, low: float, high: float) -> tuple[float, float]:
    """An interval that holds every point of [low, high] at which a function lies between `least` and `most`."""
    if operation == SQUARE:
        near, far = below(np.sqrt(max(least, 0.0))), above(np.sqrt(max(most, 0.0)))
        return near if low > -near else -far, -near if high < near else far
    if operation == RECIPROCAL:
        return reciprocal(least, most)
    if operation == EXP:
        return below(np.log(max(least, 0.0))), above(np.log(max(most, 0.0)))
    if operation == LOG:
        return max(below(np.exp(least)) - TINY, 0.0), above(np.exp(most)) + TINY
    if operation == TANH:
        return (
            below(0.5 * np.log((1 + least) / (1 - least))) - SLACK if abs(least) < 1 else low,
            above(0.5 * np.log((1 + most) / (1 - most))) + SLACK if abs(most) < 1 else high,
        )
    if operation == RAMP:
        return least if least > 0 else low, most
    return low, high


@inner
def _holds_phase(low: float, high: float, phase: float) -> bool:
    """Whether an interval of angles may hold this share of a turn, give or take whole turns."""
    first, last = below(low / (2 * np.pi)) - phase - 1e-12, above(high / (2 * np.pi)) - phase + 1e-12
    return not (last - first < 1 and np.floor(last) < first)
