"""What a column's values look like, whatever it is named."""

from enum import Enum

import numpy as np

# Activity hardly ever rises for so many observations without a pause, nor for the fewer ones in equal steps.
LONG_RISE, EVEN_RISE = 20, 5
_SHORTEST_BLOCK = 5  # observations under one label
_STEP_TOLERANCE = 0.02  # times are rounded when they are saved


class Kind(Enum):
    binary = "0 and 1, or -1 and 1"
    whole = "whole numbers"
    fractional = "fractions"


def is_binary(values: np.ndarray) -> bool:
    return bool(((values == 1) | (values == 0)).all() or (np.abs(values) == 1).all())


def kind_of(values: np.ndarray) -> Kind:
    if (values != np.rint(values)).any():
        return Kind.fractional
    return Kind.binary if is_binary(values) else Kind.whole


def changes(values: np.ndarray) -> int:
    return int(np.count_nonzero(values[1:] != values[:-1]))


def usual_step(steps: np.ndarray) -> float | None:
    """The step that most of them are, if it is not zero."""
    if not len(steps):
        return None
    median = float(np.quantile(steps, 0.5, method="lower"))
    agreeing = np.abs(steps - median) <= _STEP_TOLERANCE * abs(median)
    return median if median and agreeing.mean() > 0.6 else None


def only_rises(steps: np.ndarray) -> bool:
    """Whether the steps between a column's values can only be a clock's."""
    if not (len(steps) + 1 >= EVEN_RISE and (steps > 0).all()):
        return False
    return len(steps) + 1 >= LONG_RISE or bool(np.ptp(steps) <= _STEP_TOLERANCE * steps.min())


def mostly_counts(values: np.ndarray) -> bool:
    """Whether a column counts up or down, but for restarts."""
    steps = np.diff(values)
    if len(values) < 2 * EVEN_RISE:
        return False
    return usual_step(steps) is not None or (len(values) >= LONG_RISE and (steps > 0).mean() > 0.9)


def comes_in_blocks(values: np.ndarray) -> bool:
    """Whether each of several whole numbers fills one long stretch, as labels do."""
    if changes(values) * _SHORTEST_BLOCK > len(values) or kind_of(values) is Kind.fractional:
        return False
    counts = np.unique(values, return_counts=True)[1]
    return len(counts) == changes(values) + 1 > 1 and counts.min() >= _SHORTEST_BLOCK
