"""How weights change: Hebb's rule, in single lessons and in their mean. A negative rate unlearns.

`columns[j, i]` is the weight that agent i puts on agent j, so that a flip of j reads one contiguous row.
"""

import numpy as np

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
    columns: np.ndarray,
    fields: np.ndarray,
    taught: np.ndarray,
    amounts: np.ndarray,
    spins: np.ndarray,
    local_fields: np.ndarray,
) -> None:
    """Add taught[j] amounts[i] to each weight of i on j, and set the local fields of `spins` under the new weights.

    A large matrix is slow to fetch, so one pass serves both the last relaxation's lesson and the next one's start.
    """
    for i in range(len(spins)):
        local_fields[i] = fields[i]
    for j in range(len(spins)):
        row, taught_spin, spin = columns[j], taught[j], spins[j]
        row[j] = -hebb(taught_spin, amounts[j])  # so that the diagonal ends at 0
        for i in range(len(spins)):
            row[i] += hebb(taught_spin, amounts[i])
            local_fields[i] += row[i] if spin > 0 else -row[i]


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
