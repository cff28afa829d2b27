"""How weights change: Hebb's rule, in single lessons and in their mean. A negative rate unlearns.

`columns[j, i]` is the weight that agent i puts on agent j, so that a flip of j reads one contiguous row.
"""

import numpy as np

from hopfield.updates.single_run import switches
from mads.common.runtime.jit import compiled


@compiled(inline="always")
def hebb(spin: int, amount: int) -> int:
    """Hebb's change s_i s_j r, from one of the spins and the `amount` that is the other times the rate."""
    return amount if spin > 0 else -amount


@compiled
def teach(
    columns: np.ndarray, spins: np.ndarray, local_fields: np.ndarray, agent: int, rate: int, mutual: bool
) -> None:
    """One agent's lesson. If it is `mutual`, the others' weights on the agent change too."""
    for other in range(len(spins)):
        if other != agent:
            change = hebb(spins[other], spins[agent] * rate)
            columns[other, agent] += change
            local_fields[agent] += change * spins[other]
            if mutual:
                columns[agent, other] += change
                local_fields[other] += change * spins[agent]


@compiled
def teach_all(
    columns: np.ndarray, taught: np.ndarray, amounts: np.ndarray, spins: np.ndarray, local_fields: np.ndarray
) -> None:
    """Add taught[j] amounts[i] to each weight of i on j, and add what the new weights give to the local fields.

    A large matrix is slow to fetch, so one pass serves both the last relaxation's lesson and the next one's `spins`.
    """
    for j in range(len(spins)):
        row, taught_spin, spin = columns[j], taught[j], spins[j]
        row[j] = -hebb(taught_spin, amounts[j])  # so that the diagonal ends at 0
        for i in range(len(spins)):
            row[i] += hebb(taught_spin, amounts[i])
            local_fields[i] += row[i] if spin > 0 else -row[i]


@compiled
def relax_and_learn(
    columns: np.ndarray,
    spins: np.ndarray,
    local_fields: np.ndarray,
    amounts: np.ndarray,
    moving: tuple[int, int],
    rate: int,
    stream: np.random.Generator,
) -> None:
    """One relaxation in which all weights change after every turn. A turn costs O(1), and a flip O(N).

    Let a_i be the rate times the sum of s_i over the turns so far. While j keeps its action, the weight of i on j grows
    by s_j a_i. That part is left out of `columns` and `local_fields`, and row j is corrected when j flips. In the end
    `amounts` holds the a_i, and `teach_all` must add them with the last spins.
    """
    (updates, ties), size = moving, len(spins)
    amounts[:] = 0  # until the end, a_i is amounts[i] + elapsed s_i
    for turn in range(updates):
        agent, elapsed = int(stream.random() * size), turn * rate
        spin, field = spins[agent], local_fields[agent]
        if switches(spin, field + (size - 1) * (amounts[agent] + elapsed * spin), ties, stream):
            row = columns[agent]
            for i in range(size):
                old = row[i]
                row[i] = old + 2 * hebb(spin, amounts[i] + hebb(spins[i], elapsed))
                local_fields[i] -= hebb(spin, old + row[i])
            row[agent], local_fields[agent] = 0, field
            amounts[agent] += 2 * elapsed * spin
            spins[agent] = -spin
    for i in range(size):
        amounts[i] += updates * rate * spins[i]


@compiled
def mean_lesson(spins: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The change of the weights for each unit of the rate, over states [state, agent] with these probabilities."""
    size = spins.shape[1]
    change = np.zeros((size, size))
    for state, share in zip(spins, shares):  # noqa: B905 (numba has no `strict`)
        for agent in range(size):
            for other in range(size):
                if other != agent:
                    change[agent, other] += share * hebb(state[agent], state[other])
    return change
