"""Draw states at a temperature, in independent batches whose spread gives the intervals."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from hopfield.common.machine import in_parallel
from hopfield.networks.generators import random_spins, random_stream
from hopfield.networks.network import Network
from hopfield.updates.glauber import equilibrate, sharpness_at

BATCHES = 20  # enough for their spread to be known within a sixth
_SWEEPS_A_STAGE, _SETTLING_SWEEPS = 10, 200
# The standard deviation of the log weights in one stage of cooling. Resampling then keeps about nine states in ten.
_LOG_WEIGHT_SPREAD = 0.3
_LARGEST_COOLING = 1.5  # the factor by which one stage may raise the inverse temperature
_SIGNIFICANT_ERRORS = 4  # standard errors, which chance exceeds once in 16,000 times


class Populations(NamedTuple):
    """`spins` is [batch, run, agent]. Each batch estimates the partition function, which is also its weight."""

    spins: np.ndarray
    log_partitions: np.ndarray
    converged: bool


def annealed(network: Network, temperature: float, count: int, seed: int) -> Populations:
    """Population annealing: cool in stages, and at each one copy the states in proportion to their gain in weight."""
    coldness = [0.0]
    # A pilot chooses the stages, so that the batches which count are not biased by that choice.
    _cool(network, coldness, 1 / temperature, max(count, 100), random_stream(seed, 5, BATCHES))

    def batch(number: int) -> tuple[np.ndarray, float]:
        return _cool(network, coldness, 1 / temperature, count, random_stream(seed, 5, number))

    spins, logs = map(np.array, zip(*in_parallel(batch, range(BATCHES), "Annealing"), strict=True))
    effective_batches = np.exp(2 * logsumexp(logs) - logsumexp(2 * logs))
    return Populations(spins, logs, bool(effective_batches >= BATCHES / 2))


def _cool(
    network: Network, stages: list[float], goal: float, count: int, stream: np.random.Generator
) -> tuple[np.ndarray, float]:
    """Go through the inverse temperatures `stages`, and extend them if they stop short of the `goal`."""
    spins, columns = random_spins(stream, count, network.size), network.weights_int.T.copy()
    log_partition, stage = network.size * np.log(2), 0
    while stages[stage] < goal:
        now, energies = stages[stage], network.energies(spins)
        stage += 1
        if stage == len(stages):
            spread = energies.std()
            step = _LOG_WEIGHT_SPREAD / spread if spread else np.inf
            stages.append(min(now + step, _LARGEST_COOLING * now or np.inf, goal))
        gains = (now - stages[stage]) * energies
        total = logsumexp(gains)
        log_partition += total - np.log(count)
        # Systematic resampling: evenly spaced marks on the cumulative weights.
        marks = (stream.random() + np.arange(count)) / count
        spins = spins[np.exp(gains - total).cumsum().searchsorted(marks).clip(max=count - 1)]
        sharpness = np.array([sharpness_at(network, 1 / stages[stage])])
        equilibrate(columns, network.fields_int, spins, sharpness, _SWEEPS_A_STAGE * network.size, stream)
    return spins, float(log_partition)


def settled(network: Network, temperature: float, count: int, seed: int) -> Populations:
    """For asymmetric weights: long runs from random starts. They converged if they forgot where they were halfway."""
    columns, sharpness = network.weights_int.T.copy(), np.array([sharpness_at(network, temperature)])

    def batch(number: int) -> list[np.ndarray]:
        stream = random_stream(seed, 5, number)
        spins, seen = random_spins(stream, count, network.size), []
        for _ in range(2):
            equilibrate(columns, network.fields_int, spins, sharpness, _SETTLING_SWEEPS * network.size, stream)
            seen.append(spins.copy())
        return seen

    halfway, ends = map(np.array, zip(*in_parallel(batch, range(BATCHES), "Running"), strict=True))
    memory = ((halfway - halfway.mean(axis=(0, 1))) * (ends - ends.mean(axis=(0, 1)))).sum(axis=2)
    forgot = abs(memory.mean()) <= _SIGNIFICANT_ERRORS * memory.std() / np.sqrt(memory.size)
    return Populations(ends, np.zeros(BATCHES), bool(forgot))
