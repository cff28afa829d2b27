"""What an error estimate cannot see: a quantity that is about to surface, and a variable that leaves its range."""

import numpy as np
from numpy.typing import NDArray

from mads.common.runtime.jit import inner
from mads.compile.kernels.calling import LOGARITHM, SIMPLEX
from mads.models.game.game import Floats

NO_BOUNDS = np.empty((2, 0))
_INVISIBLE = 30.0  # an action this far behind the leader, in u, has no effect on a step's error estimate
_VISIBLE_RISE = 3.0  # in u. A step may always raise an action by so much, as the estimate sees that


@inner
def safe_step(u: Floats, slope: Floats, blocks: NDArray[np.int64]) -> float:
    """The longest step within which nothing nearly extinct can surface unseen, as it does on a heteroclinic cycle."""
    longest = np.inf
    for block in range(blocks.shape[1]):
        first, end, kind = blocks[0, block], blocks[1, block], blocks[2, block]
        if kind == LOGARITHM and u[first] * slope[first] < 0:
            longest = min(longest, max(abs(u[first]) - _INVISIBLE, _VISIBLE_RISE) / abs(slope[first]))
        if kind != SIMPLEX:
            continue
        leader = first
        for i in range(first + 1, end):
            if u[i] < u[leader]:
                leader = i
        for i in range(first, end):
            closing = slope[leader] - slope[i]
            if closing > 0:
                longest = min(longest, max(u[i] - u[leader] - _INVISIBLE, _VISIBLE_RISE) / closing)
    return longest


@inner
def is_outside(u: Floats, bounds: Floats) -> bool:
    """`bounds` [2, entry] has the least and the most for each entry of u, or for none."""
    for i in range(bounds.shape[1]):  # noqa: SIM110  (numba compiles no generator)
        if u[i] < bounds[0, i] or u[i] > bounds[1, i]:
            return True
    return False
