"""What a flip costs in any state of up to 32 agents, read from flip tables: all that the exact kernels know of energy.

Flip tables are an int64 array in one of two layouts, so that each kernel is compiled once for every kind of energy.
For pairs, tables[third, bits, agent] is what a third of a state's code adds to an agent's local field. For any other
energy, tables[0, state] holds the state's level and its two flip masks, packed.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from mads.common.runtime.jit import compiled

MAX_EXACT_AGENTS = 32
LEVEL, MASKS = 0, 1


@compiled(inline="always")
def thirds(tables: np.ndarray, state: int) -> tuple[int, int, int]:
    """The low, middle and high bits of a state's code."""
    width, mask = trailing_zeros(tables.shape[1]), tables.shape[1] - 1
    return state & mask, (state >> width) & mask, state >> (2 * width)


@compiled(inline="always")
def flip_masks(tables: np.ndarray, state: int) -> tuple[int, int]:
    """Bit masks of the agents who would gain by switching, and of those who would lose. The others are tied."""
    if len(tables) == 1:
        gainers, losers = tables[0, state, MASKS] & 0xFFFFFFFF, (tables[0, state, MASKS] >> 32) & 0xFFFFFFFF
    else:
        low, middle, high = thirds(tables, state)
        signs = 0  # the low 32 bits mark the positive local fields, and the high 32 the negative ones
        for agent in range(tables.shape[2]):
            field = tables[0, low, agent] + tables[1, middle, agent] + tables[2, high, agent]
            signs |= ((field > 0) | (field < 0) << 32) << agent
        positive, negative = signs & 0xFFFFFFFF, (signs >> 32) & 0xFFFFFFFF
        gainers, losers = (positive & ~state) | (negative & state), (positive & state) | (negative & ~state)
    return gainers, losers


@compiled(inline="always")
def margin(tables: np.ndarray, state: int, agent: int) -> int:
    """What an agent would lose by switching. The level would rise by four times as much."""
    if len(tables) == 1:
        loss = (tables[0, state ^ 1 << agent, LEVEL] - tables[0, state, LEVEL]) >> 2
    else:
        low, middle, high = thirds(tables, state)
        field = tables[0, low, agent] + tables[1, middle, agent] + tables[2, high, agent]
        loss = field if state >> agent & 1 else -field
    return loss


@compiled
def count_bits(mask: int) -> int:
    count = 0
    while mask:  # LLVM turns this loop into one instruction.
        mask &= mask - 1
        count += 1
    return count
