"""Updates at a temperature: an agent drawn uniformly plays + with probability 1/(1 + exp(-2 f/T)).

`sharpness` is 2/T in the units of the network's whole numbers.
"""

import numpy as np
from scipy.special import expit

from hopfield.networks.network import Network
from hopfield.updates.single_run import flip, set_local_fields
from mads.common.runtime.jit import compiled


def sharpness_at(network: Network, temperature: float) -> float:
    return 2 * float(network.unit) / temperature


def flip_chances(network: Network, spins: np.ndarray, temperature: float) -> np.ndarray:
    """For spins [..., agent], the probability that the next step flips each agent."""
    return expit(-sharpness_at(network, temperature) * network.margins(spins)) / network.size


@compiled(inline="always")
def _step(
    columns: np.ndarray, spins: np.ndarray, local_fields: np.ndarray, sharpness: float, stream: np.random.Generator
) -> int:
    """Returns the agent who flipped, or -1."""
    agent = int(stream.random() * len(spins))
    if stream.random() * (1 + np.exp(sharpness * spins[agent] * local_fields[agent])) >= 1:
        return -1
    flip(columns, spins, local_fields, agent)
    return agent


@compiled
def equilibrate(
    columns: np.ndarray,
    fields_int: np.ndarray,
    runs: np.ndarray,
    sharpnesses: np.ndarray,
    steps: int,
    stream: np.random.Generator,
) -> None:
    """Give each row of `runs` a number of `steps` at each sharpness in turn."""
    local_fields = np.empty(len(fields_int), np.int64)
    for spins in runs:
        set_local_fields(columns, fields_int, spins, local_fields)
        for sharpness in sharpnesses:
            for _ in range(steps):
                _step(columns, spins, local_fields, sharpness, stream)


@compiled
def record_run(
    columns: np.ndarray,
    fields_int: np.ndarray,
    course: np.ndarray,
    sharpness: float,
    steps: int,
    stream: np.random.Generator,
) -> None:
    """Fill the later rows of `course` [observation, agent] with the states of a run from its first, `steps` apart."""
    spins, local_fields = course[0].copy(), np.empty(len(fields_int), np.int64)
    set_local_fields(columns, fields_int, spins, local_fields)
    for observation in range(1, len(course)):
        for _ in range(steps):
            _step(columns, spins, local_fields, sharpness, stream)
        for agent in range(len(spins)):
            course[observation, agent] = spins[agent]


@compiled
def first_visits(
    columns: np.ndarray,
    fields_int: np.ndarray,
    start: np.ndarray,
    targets: np.ndarray,
    sharpness: float,
    limit: int,
    stream: np.random.Generator,
) -> np.ndarray:
    """The step at which one run first visits each of the `targets` [target, agent], or 0 if not within `limit`."""
    spins, local_fields = start.copy(), np.empty(len(fields_int), np.int64)
    set_local_fields(columns, fields_int, spins, local_fields)
    distances, visits, waiting = np.zeros(len(targets), np.int64), np.zeros(len(targets), np.int64), len(targets)
    for k in range(len(targets)):
        for agent in range(len(spins)):
            distances[k] += targets[k, agent] != spins[agent]
    for step in range(1, limit + 1):
        agent = _step(columns, spins, local_fields, sharpness, stream)
        for k in range(len(targets) if agent >= 0 else 0):
            distances[k] -= targets[k, agent] * spins[agent]
            if not (distances[k] or visits[k]):
                visits[k], waiting = step, waiting - 1
        if not waiting:
            break
    return visits
