"""A network at a temperature, from samples."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import logsumexp, softmax, stdtrit

from hopfield.common.machine import in_parallel, require_memory
from hopfield.common.results import provenance_of
from hopfield.landscapes.listing import over_states
from hopfield.landscapes.sampling import landscape_of_runs
from hopfield.networks.generators import random_stream
from hopfield.networks.network import Network
from hopfield.temperature.boltzmann import Averages
from hopfield.temperature.populations import BATCHES, Populations, annealed, settled
from hopfield.temperature.result import Passage, Thermal, Weight
from hopfield.updates.glauber import first_visits, sharpness_at
from hopfield.updates.rules import UpdateRule
from mads.common.estimates import binomial_interval, estimate
from mads.common.frozen import FrozenMapping

PASSAGE_MINIMA, PASSAGE_RUNS, PASSAGE_STEPS = 4, 200, 10**7


def sampled_thermal(network: Network, temperature: float, samples: int, seed: int, times: bool) -> Thermal:
    count = -(-samples // BATCHES)
    require_memory(samples * (20 * network.size + 1500), f"{samples:,} samples", "Take fewer.")
    drawn = (annealed if network.symmetric else settled)(network, temperature, count, seed)
    found, intervals = _averages(network, temperature, drawn)
    minima = _weights(network, drawn, seed)
    elsewhere = 1 - sum(minimum.weight for minimum in minima)
    passages = _passages(network, temperature, minima, seed) if times else None
    remarks = []
    if elsewhere > 0.5 / samples:
        remarks.append(f"With probability {elsewhere:.2g}, cooling reached no fixed point.")
    if times:
        remarks.append("The relaxation time is not sampled.")
    if any(passage.time is None for passage in passages or ()):
        remarks.append(f"A passage is too long to sample if one run has not made it in {PASSAGE_STEPS:,} steps.")
    return Thermal(
        network,
        temperature,
        minima,
        "population annealing" if network.symmetric else "long runs from random starts",
        provenance_of(network, {"temperature": temperature, "samples": count * BATCHES}, seed=seed),
        *Averages(**found),
        passage_times=passages,
        intervals=FrozenMapping(intervals),
        converged=drawn.converged,
        remarks=tuple(remarks),
    )


def _jackknife(statistic: Callable[[np.ndarray], Any], logs: np.ndarray) -> tuple[Any, np.ndarray]:
    """A statistic of the batches' log weights, and its interval [..., 2] from leaving out each batch in turn."""
    value = statistic(logs)
    partial = np.array([statistic(np.where(np.arange(BATCHES) == gone, -np.inf, logs)) for gone in range(BATCHES)])
    half = stdtrit(BATCHES - 1, 0.975) * np.sqrt((BATCHES - 1) * partial.var(axis=0))
    return value, np.stack([value - half, value + half], axis=-1)


def _shares(by_batch: np.ndarray, drawn: Populations) -> tuple[np.ndarray, np.ndarray]:
    """No interval is narrower than that of independent draws: batches that all agree do not prove a share of 0 or 1."""
    shares, spread = _jackknife(lambda logs: softmax(logs) @ by_batch, drawn.log_partitions)
    shares, runs = shares.clip(0, 1), drawn.spins[..., 0].size
    both = np.concatenate([spread, binomial_interval(np.rint(shares * runs), runs)], axis=-1)
    return shares, np.stack([both.min(axis=-1), both.max(axis=-1)], axis=-1).clip(0, 1)


def _averages(network: Network, temperature: float, drawn: Populations) -> tuple[dict[str, Any], dict[str, Any]]:
    def energies(judge: Network) -> np.ndarray:
        return over_states(judge.energies, drawn.spins.reshape(-1, network.size)).reshape(BATCHES, -1)

    statistics: dict[str, Callable[[np.ndarray], Any]] = {}
    if network.symmetric:
        perceived = energies(network)
        heights = perceived - perceived.min()
        first, second = heights.mean(axis=1), (heights**2).mean(axis=1)
        statistics = {
            "log_partition": lambda logs: logsumexp(logs) - np.log(np.isfinite(logs).sum()),
            "mean_energy": lambda logs: perceived.min() + softmax(logs) @ first,
            "heat_capacity": lambda logs: (softmax(logs) @ second - (softmax(logs) @ first) ** 2) / temperature**2,
        }
    if network.original and network.original.symmetric:
        true_energies = energies(network.original).mean(axis=1)
        statistics["true_energy"] = lambda logs: softmax(logs) @ true_energies
    found, intervals = {}, {}
    for name, statistic in statistics.items():
        value, interval = _jackknife(statistic, drawn.log_partitions)
        found[name], intervals[name] = float(value), tuple(interval.tolist())
    if network.fields_int.any():
        plus, interval = _shares((drawn.spins > 0).mean(axis=1), drawn)
        means, ends = 2 * plus - 1, 2 * interval - 1
    else:  # mirror symmetry makes every mean exactly zero
        means, ends = np.zeros(network.size), np.zeros((network.size, 2))
    return found | {"means": means}, intervals | {"means": tuple(map(tuple, ends.tolist()))}


def _weights(network: Network, drawn: Populations, seed: int) -> tuple[Weight, ...]:
    cooled = landscape_of_runs(network, UpdateRule(), drawn.spins.reshape(-1, network.size).copy(), seed)
    ends = cooled.ends.reshape(BATCHES, -1)
    hits = np.array([np.bincount(batch, minlength=len(cooled.attractors) + 1)[:-1] for batch in ends])
    weights, intervals = _shares(hits / ends.shape[1], drawn)
    rows = map(Weight, cooled.attractors, weights.tolist(), map(tuple, intervals.tolist()))
    return tuple(row for row in rows if len(row.attractor.spins) == 1)


def _passages(network: Network, temperature: float, minima: tuple[Weight, ...], seed: int) -> tuple[Passage, ...]:
    """Among the heaviest minima. A mean is given only if every run arrived, as the others would be the slowest."""
    heaviest = sorted(minima, key=lambda end: -end.weight)[:PASSAGE_MINIMA]
    ends = sorted(heaviest, key=lambda end: end.number)
    columns, sharpness = network.weights_int.T.copy(), sharpness_at(network, temperature)

    def leave(place: int) -> list[Passage]:
        origin, stream = ends[place], random_stream(seed, 6, place)
        others, start = ends[:place] + ends[place + 1 :], origin.attractor.spins[0].copy()
        targets = np.array([end.attractor.spins[0] for end in others], np.int8).reshape(-1, network.size)
        steps, reachable = np.zeros((PASSAGE_RUNS, len(others))), np.ones(len(others), bool)
        for run in steps:
            if reachable.any():
                sought = targets[reachable]
                run[reachable] = first_visits(
                    columns, network.fields_int, start, sought, sharpness, PASSAGE_STEPS, stream
                )
                reachable &= run > 0
        return [
            Passage(origin.state, end.state, *(estimate(times, (0, np.inf)) if arrived else (None, None)))
            for end, times, arrived in zip(others, steps.T, reachable, strict=True)
        ]

    return tuple(passage for row in in_parallel(leave, range(len(ends)), "Timing passages") for passage in row)
