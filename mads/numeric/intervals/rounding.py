"""Outward rounding without changing the processor's rounding mode."""

import numpy as np

from mads.common.runtime.jit import inner
from mads.models.game.game import Floats

SLACK = 2.0**-49  # relative: an operation that is off by 4 ulp, and the rounding of the slack's own addition
TINY = 1e-120  # absolute: far above anything that underflow can lose
PADDING = 1 + 1e-9  # for the rounding in sums and products of radii


@inner
def up(value: float) -> float:
    return value + (abs(value) * SLACK + TINY)


@inner
def down(value: float) -> float:
    return value - (abs(value) * SLACK + TINY)


@inner
def narrow_to_probabilities(box: Floats, x: Floats, i: int, logarithmic: bool) -> bool:
    """Narrow an unknown to the bounds x on its probability, then make x its range's image. False if it is empty."""
    least, most = x[0, i], x[1, i]
    if least > most:
        return False
    if logarithmic:
        least, most = down(np.log(least)), up(np.log(most + TINY))
    low, high = box[0, i], box[1, i] = max(box[0, i], least), min(box[1, i], most)
    x[0, i], x[1, i] = (max(0.0, down(np.exp(low))), up(np.exp(high))) if logarithmic else (low, high)
    return low <= high
