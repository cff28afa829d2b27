"""The Gram-Schmidt step of the Lyapunov spectrum, and how often it is due."""

import numpy as np
from numpy.typing import NDArray

from mads.common.runtime.jit import compiled, inner
from mads.compile.kernels.calling import CLOCK, SIMPLEX
from mads.models.game.game import Floats

_COLLAPSED = 1e-16  # of a unit vector, nothing but rounding is left


@inner(fastmath={"reassoc", "contract"})
def orthonormalise(vectors: Floats, growth: Floats, length: float, rows: int) -> float:
    """Make the first len(growth) columns orthogonal and of this length, and add the logarithm of each one's stretch.

    Only the first `rows` count. Returns the largest of those logarithms, without its sign.
    """
    largest = 0.0
    for column in range(len(growth)):
        is_measured, attempt = False, 0
        while True:
            before = after = 0.0
            for i in range(rows):
                before += vectors[i, column] * vectors[i, column]
            for earlier in range(column):
                overlap = 0.0
                for i in range(rows):
                    overlap += vectors[i, earlier] * vectors[i, column]
                overlap *= 1 / (length * length)
                for i in range(rows):
                    vectors[i, column] -= overlap * vectors[i, earlier]
            for i in range(rows):
                after += vectors[i, column] * vectors[i, column]
            norm = np.sqrt(after) / length
            if after < 1e-6 * before and norm >= _COLLAPSED:
                continue  # another pass repairs what cancellation has spoilt in this one
            if not is_measured:
                stretch, is_measured = np.log(max(norm, _COLLAPSED)), True
                growth[column], largest = growth[column] + stretch, max(largest, abs(stretch))
            if not norm < _COLLAPSED:
                break
            attempt += 1  # a singular map has wiped the vector out: any other direction will do
            for i in range(rows):
                vectors[i, column] = length * np.sin(attempt * (i + 1.0) * (i + column + 2.0))
        for i in range(rows):
            vectors[i, column] *= 1 / norm
    return largest


@compiled
def renew(blocks: NDArray[np.int64], state: Floats, growth: Floats, length: float) -> float:
    """`orthonormalise` the vectors that follow u in a state, one for each entry of `growth`.

    A vector's part along (1, ..., 1) of a simplex changes no state, and neither does a shift of the clock. Those would
    pose as exponents, so they go first.
    """
    vectors = state.reshape(1 + len(growth), -1)[1:]
    for vector in vectors:
        for block in range(blocks.shape[1]):
            if blocks[2, block] in (SIMPLEX, CLOCK):
                for i in range(blocks[0, block], blocks[1, block]):
                    vector[i] -= vector[blocks[1, block] - 1]
    return orthonormalise(vectors.T, growth, length, vectors.shape[1])


@inner
def next_interval(steps: int, stretch: float, wanted: float, most: int) -> int:
    """How many steps may pass before the next orthonormalisation, if the last `steps` brought this `stretch`."""
    return max(1, int(min(2.0 * steps, most, steps * wanted / (stretch + 1e-300))))
