"""What the interval kernels share. They allocate nothing, which halves the time that they take to compile."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mads.models.game.game import Floats

STRIP_ROWS, VECTOR_ROWS = 7, 8


class Workspace(NamedTuple):
    x: Floats  # [2, unknown]: bounds on the probabilities in the box at hand
    strips: Floats
    vectors: Floats
    matrices: Floats
    reals: Floats
    integers: NDArray[np.int64]


def workspace(size: int, spare: int) -> Workspace:
    shapes = (2, size), (STRIP_ROWS, size), (VECTOR_ROWS, size), (3, size, size)
    x, strips, vectors, matrices = map(np.empty, shapes)
    return Workspace(x, strips, vectors, matrices, np.empty(spare), np.empty(size + spare, dtype=np.int64))
