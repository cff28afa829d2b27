"""The limit on a step that no error estimate can see."""

import numpy as np
from numpy.typing import NDArray

from mads.common.runtime.jit import inner
from mads.models.game.game import Floats

_INVISIBLE = 30.0  # an action this far behind the leader, in u, has no effect on a step's error estimate


@inner
def safe_step(u: Floats, slope: Floats, offsets: NDArray[np.int64]) -> float:
    """The longest step within which no nearly extinct action can surface unseen, as it does on a heteroclinic cycle."""
    longest = np.inf
    for agent in range(len(offsets) - 1):
        leader = offsets[agent]
        for i in range(leader + 1, offsets[agent + 1]):
            if u[i] < u[leader]:
                leader = i
        for i in range(offsets[agent], offsets[agent + 1]):
            closing = slope[leader] - slope[i]
            if closing > 0:
                longest = min(longest, max(u[i] - u[leader] - _INVISIBLE, 3.0) / closing)
    return longest
