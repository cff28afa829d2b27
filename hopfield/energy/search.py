"""Find every state of a network that no single flip improves, without visiting all states.

A depth-first search fixes the high agents, and backs off where one of them can no longer be content. The last few
agents, the low ones, are settled together: each agent rules out a precomputed set of their joint choices, kept as a
bit set, and the few choices that survive are checked exactly.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from hopfield.common.machine import in_parallel
from hopfield.networks.network import Network
from hopfield.networks.states import decode
from mads.common.errors import ComputationError
from mads.common.runtime.jit import compiled

MAX_LISTED = 1_000_000
_LOW_AGENTS = 12  # whose joint choices make a bit set of 64 words
_AGENTS_PER_TASK = 18  # high agents that one task searches through, which takes a moment
_MAX_TASK_BITS = 16  # there are at most 2^16 tasks
_GRADES = 64  # bands into which the high agents' part of a local field is sorted, each with a bit set


@compiled
def _sieves(low_fields: np.ndarray, reach: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """[agent, its action, grade, word]: the low choices that may leave an agent content, given a graded high field."""
    choices, size = low_fields.shape
    sieves = np.zeros((size, 2, _GRADES, (choices + 63) // 64), np.uint64)
    for agent in range(size):
        is_low = 1 << agent < choices
        for choice in range(choices):
            bit = np.uint64(1) << np.uint64(choice % 64)
            # + is content from the grade of the balancing field upward, and - from there downward.
            balance = (reach[agent] + 1 - low_fields[choice, agent]) >> shifts[agent]
            if not is_low or choice >> agent & 1:
                sieves[agent, 1, balance, choice // 64] |= bit
            if not is_low or not choice >> agent & 1:
                sieves[agent, 0, balance, choice // 64] |= bit
        for word in range(sieves.shape[3]):
            for grade in range(1, _GRADES):
                sieves[agent, 1, grade, word] |= sieves[agent, 1, grade - 1, word]
                sieves[agent, 0, _GRADES - 1 - grade, word] |= sieves[agent, 0, _GRADES - grade, word]
            for grade in range(_GRADES if is_low else 0):
                sieves[agent, 0, grade, word] |= sieves[agent, 1, grade, word]
    return sieves


@compiled(inline="always")
def _sift(
    sieves: np.ndarray, reach: np.ndarray, shifts: np.ndarray, local_fields: np.ndarray, state: int, work: tuple
) -> bool:
    """Leave in work[0] the low choices that no agent rules out, and say whether there is one."""
    alive, queue = work
    size, front, back = len(reach), 0, len(reach) - 1
    # Agents that the high choices already displease rule out the most, so they go first.
    for agent in range(size - 1, -1, -1):
        displeased = 3 * local_fields[agent] * (2 * (state >> agent & 1) - 1) < -reach[agent]
        queue[np.uint64(front)] = queue[np.uint64(back)] = agent
        front, back = front + displeased, back - (not displeased)
    alive[:] = ~np.uint64(0)
    for place in range(size):
        agent = queue[place]
        limit = reach[agent] + 1
        grade = (min(max(local_fields[agent], -limit), limit) + limit) >> shifts[agent]
        left = np.uint64(0)
        for word in range(len(alive)):
            alive[word] &= sieves[agent, state >> agent & 1, grade, word]
            left |= alive[word]
        if not left:
            return False
    return True


@compiled(inline="always")
def _collect(low_fields: np.ndarray, local_fields: np.ndarray, state: int, alive: np.ndarray, found: list[int]) -> None:
    for word in range(len(alive)):
        left = np.int64(alive[word])
        while left:
            choice = 64 * word + trailing_zeros(left)
            left &= left - 1
            content = True
            for agent in range(len(local_fields)):
                spin = 2 * ((state | choice) >> agent & 1) - 1
                content &= spin * (local_fields[agent] + low_fields[choice, agent]) >= 0
            if content:
                found.append(state | choice)


@compiled
def _search(
    columns: np.ndarray, fields_int: np.ndarray, slack: np.ndarray, sieve: tuple, prefix: int, fixed: int
) -> np.ndarray:
    """The minima whose `fixed` highest agents play `prefix`. slack[k] is the most that agents below k can add."""
    low_fields, sieves, shifts = sieve
    size, low = len(fields_int), trailing_zeros(len(low_fields))
    local_fields = np.empty((size + 1, size), np.int64)
    for agent in range(size):
        local_fields[size, agent] = fields_int[agent]
    work = np.empty(sieves.shape[3], np.uint64), np.empty(size, np.int64)
    found = [0][:0]  # an empty list whose type numba can infer
    state, depth = prefix << (size - fixed), size - 1
    while state >> (size - fixed) == prefix and len(found) <= MAX_LISTED:
        spin, hopeless = 2 * (state >> depth & 1) - 1, False
        for agent in range(size):
            field = local_fields[depth + 1, agent] + (columns[depth, agent] if spin > 0 else -columns[depth, agent])
            local_fields[depth, agent] = field
            hopeless |= (agent >= depth) & ((field if state >> agent & 1 else -field) < -slack[depth, agent])
        if not hopeless and depth > low:
            depth -= 1
            continue
        if not hopeless and _sift(sieves, slack[low], shifts, local_fields[low], state, work):
            _collect(low_fields, local_fields[low], state, work[0], found)
        # Go on to the next branch at this depth. A carry backs up to the agent whose action it changes.
        state += 1 << depth
        depth = trailing_zeros(state)
    return np.array(found)


def minimum_codes(network: Network) -> np.ndarray:
    """The sorted codes of all states in which no agent gains by switching. The weights need not be symmetric."""
    size, mirrored = network.size, not network.fields_int.any()
    low = min(_LOW_AGENTS, size // 2)
    columns = np.ascontiguousarray(network.weights_int.T).copy()
    slack = np.vstack([np.zeros(size, np.int64), np.abs(columns).cumsum(axis=0)])
    low_fields = decode(np.arange(2**low), size)[:, :low] @ columns[:low]
    shifts = np.array([((2 * reach + 2) // _GRADES).bit_length() for reach in slack[low].tolist()])
    sieve = low_fields, _sieves(low_fields, slack[low], shifts), shifts
    fixed = min(max(int(mirrored), size - low - _AGENTS_PER_TASK), _MAX_TASK_BITS)

    def search(prefix: int) -> np.ndarray:
        return _search(columns, network.fields_int, slack, sieve, prefix, fixed)

    pieces, count = [], 0
    # Without fields, the last agent plays - in the search, and each minimum stands for its mirror image too.
    copies = 2 if mirrored else 1
    for piece in in_parallel(search, range(2**fixed // copies), "Searching for minima"):
        pieces.append(piece)
        count += copies * len(piece)
        check_listable(count, "minima")
    codes = np.concatenate(pieces)
    return np.concatenate([codes, 2**size - 1 - codes[::-1]]) if mirrored else codes


def check_listable(count: int, what: str) -> None:
    if count > MAX_LISTED:
        raise ComputationError(
            f"This network has more than {MAX_LISTED:,} {what}, too many to list. "
            "Each agent without links doubles their number, so leave such agents out."
        )
