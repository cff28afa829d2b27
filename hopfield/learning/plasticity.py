"""How weights change: Hebb's rule, in single lessons and in their mean. A negative rate unlearns."""

import numpy as np

from mads.common.runtime.jit import compiled


@compiled(inline="always")
def hebb(spin: int, other: int, rate: int) -> int:
    """The change of an agent's weight on another, given both spins."""
    return rate if spin == other else -rate


@compiled
def teach(
    columns: np.ndarray, spins: np.ndarray, local_fields: np.ndarray, agent: int, rate: int, mutual: bool
) -> None:
    """One agent's lesson. If it is `mutual`, the others' weights on the agent change too."""
    for other in range(len(spins)):
        if other != agent:
            change = hebb(spins[agent], spins[other], rate)
            columns[other, agent] += change
            local_fields[agent] += change * spins[other]
            if mutual:
                columns[agent, other] += change
                local_fields[other] += change * spins[agent]


@compiled
def mean_lesson(spins: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The change of the weights for each unit of the rate, over states [state, agent] with these probabilities."""
    size = spins.shape[1]
    change = np.zeros((size, size))
    for state, share in zip(spins, shares):  # noqa: B905 (numba has no `strict`)
        for agent in range(size):
            for other in range(size):
                change[agent, other] += share * hebb(state[agent], state[other], 1) * (agent != other)
    return change
