"""What the interval kernels share. They allocate nothing, which halves the time that they take to compile."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mads.common.runtime.jit import inner
from mads.models.game.game import Floats
from mads.numeric.intervals.rounding import TINY, down, up

STRIP_ROWS, VECTOR_ROWS = 7, 8


class Workspace(NamedTuple):
    x: Floats  # [2, unknown]: bounds on the probabilities in the box at hand
    strips: Floats
    vectors: Floats
    matrices: Floats
    scratch: Floats
    integers: NDArray[np.int64]


def workspace(size: int, spare: int) -> Workspace:
    shapes = (2, size), (STRIP_ROWS, size), (VECTOR_ROWS, size), (3, size, size)
    x, strips, vectors, matrices = map(np.empty, shapes)
    return Workspace(x, strips, vectors, matrices, np.empty(spare), np.empty(size + spare, dtype=np.int64))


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
