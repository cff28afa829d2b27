"""Simulated annealing by Metropolis sweeps, with a run in each lane of a vector.

A visit adds up an agent's local field from its neighbours, for all lanes at once and without a branch. The agent flips
where the rise in energy is at most T times an exponential random number, which is Metropolis's rule. Those numbers
come from one table, which is scaled once for each sweep and read from a random place at each visit.
"""

from concurrent.futures import CancelledError
from threading import Event
from typing import NamedTuple

import numpy as np

from hopfield.common.machine import in_parallel, spans
from hopfield.networks.generators import random_spins, random_stream
from hopfield.networks.matrices import narrowest
from hopfield.solving.groups import Adjacency
from hopfield.solving.lanes import aligned_vectors, broadcast, lane_count, load, store
from mads.common.runtime.jit import compiled

_TABLE_BITS = 12  # 4096 places, so the table stays in the fastest cache
_LINK_VISITS_AT_ONCE = 2**27  # about a tenth of a second, after which Ctrl-C is heard
# Knuth's linear congruential generator, whose highest bits choose the place in the table.
_MULTIPLIER, _INCREMENT = np.uint64(6364136223846793005), np.uint64(1442695040888963407)

# Most agents freeze between these multiples of the typical pull of their neighbours. Three sweeps in four go there.
_HOT, _FROZEN, _MAIN_SHARE = 1.5, 1 / 8, 0.75
# The last sweeps are this many times colder than the weakest links, so that those settle too.
_FINAL_COOLING, _WEAKEST_SHARE = 4, 0.05

# Long integers are annealed to 30 bits, which doubles the lanes, if the last temperature is still this many units.
_FEWEST_UNITS, _LARGEST_ROUNDED_FIELD = 100, 2**30


class Annealed(NamedTuple):
    """The best `spins` of all runs, and the level in which each run ended."""

    spins: np.ndarray
    levels: np.ndarray


class _LaneWeights(NamedTuple):
    """Local fields in the lanes' type: `all_plus`, less `doubled` for each neighbour that plays -.

    The doubled weights may have wrapped around. That cancels, because every local field itself fits the type.
    """

    doubled: np.ndarray
    all_plus: np.ndarray
    scale: float  # of these weights to the exact ones


@compiled
def _sweep(
    adjacency: Adjacency,
    lane_weights: _LaneWeights,
    is_minus: np.ndarray,
    temperatures: np.ndarray,
    exponentials: np.ndarray,
    random_bits: np.uint64,
) -> None:
    """One sweep at each temperature. `is_minus` holds a vector for each agent: -1 in the runs where it plays -."""
    offsets, neighbours = adjacency.offsets, adjacency.neighbours
    doubled, all_plus, scale = lane_weights
    size = len(all_plus)
    lanes = len(is_minus) // size
    thresholds = np.empty(len(exponentials), is_minus.dtype)
    highest = np.float32(np.iinfo(is_minus.dtype).max * (1 - 1e-6))  # which must not round up
    for temperature in temperatures:
        # A flip raises the energy by twice the agent's margin.
        half = np.float32(temperature * scale / 2)
        for place in range(len(thresholds)):
            thresholds[place] = min(half * exponentials[place], highest)
        for agent in range(size):
            field = broadcast(all_plus, agent)
            for link in range(offsets[agent], offsets[agent + 1]):
                field = field - (load(is_minus, neighbours[link] * lanes) & broadcast(doubled, link))
            minus = load(is_minus, agent * lanes)
            margin = (field ^ minus) - minus  # the field, negated where the agent plays -
            random_bits = random_bits * _MULTIPLIER + _INCREMENT
            flips = margin <= load(thresholds, random_bits >> np.uint64(64 - _TABLE_BITS))
            store(is_minus, agent * lanes, minus ^ flips)


@compiled
def _descend(adjacency: Adjacency, runs: np.ndarray) -> np.ndarray:
    """Move each run [run, agent] down to a local minimum of the exact weights, and return their levels."""
    offsets, neighbours, weights, fields = adjacency
    levels = np.empty(len(runs), np.int64)
    for run, spins in enumerate(runs):
        moved = True
        while moved:
            moved, level = False, 0
            for agent in range(len(fields)):
                field = fields[agent]
                for link in range(offsets[agent], offsets[agent + 1]):
                    field += weights[link] * spins[neighbours[link]]
                if spins[agent] * field < 0:
                    spins[agent], moved = -spins[agent], True
                level -= spins[agent] * (field + fields[agent])
        levels[run] = level
    return levels


def cooling_schedule(adjacency: Adjacency, sweeps: int) -> np.ndarray:
    """A temperature for each sweep, in the weights' units. It falls geometrically, in two stretches."""
    terms = np.abs(np.concatenate([adjacency.weights, adjacency.fields[adjacency.fields != 0]]), dtype=float)
    # The root mean square in a random state. Fields pin agents, but build no barriers between states.
    weights = terms[: len(adjacency.weights)]
    pull = np.sqrt(np.einsum("i,i", weights, weights) / adjacency.size)
    hot, frozen = _HOT * pull, _FROZEN * pull
    cold = min(frozen, np.quantile(terms, _WEAKEST_SHARE, overwrite_input=True) / _FINAL_COOLING)
    progress = np.arange(1, sweeps + 1) / sweeps
    return np.exp(np.interp(progress, [0, _MAIN_SHARE, 1], np.log([hot, frozen, cold])))


def _lane_weights(adjacency: Adjacency, coldest: float) -> _LaneWeights:
    """In the narrowest integers that hold every local field. Each agent must have a link."""
    weights, fields, first_links = adjacency.weights, adjacency.fields, adjacency.offsets[:-1]
    largest_field = int((np.add.reduceat(np.abs(weights), first_links) + np.abs(fields)).max())
    kind, scale = narrowest(largest_field), 1.0
    if kind is np.int64 and coldest * _LARGEST_ROUNDED_FIELD / largest_field >= _FEWEST_UNITS:
        kind, scale = np.int32, _LARGEST_ROUNDED_FIELD / largest_field
        weights, fields = (np.rint(exact * scale).astype(np.int64) for exact in (weights, fields))
    return _LaneWeights(
        (2 * weights).astype(kind), (np.add.reduceat(weights, first_links) + fields).astype(kind), scale
    )


def anneal(adjacency: Adjacency, starts: int, sweeps: int, seed: int) -> Annealed:
    """Cool a connected symmetric network from `starts` random states, and finish each run by exact descent."""
    size, temperatures = adjacency.size, cooling_schedule(adjacency, sweeps)
    lane_weights = _lane_weights(adjacency, temperatures[-1])
    kind = lane_weights.doubled.dtype
    lanes, stop = lane_count(kind), Event()

    def run_batch(batch: tuple[int, int]) -> Annealed:
        first, last = batch
        stream = random_stream(seed, 4, first)
        is_minus = aligned_vectors(size, kind)
        is_minus[:] = random_spins(stream, size, lanes).ravel() >> 1
        exponentials = stream.standard_exponential(2**_TABLE_BITS + lanes, np.float32)
        for begin, end in spans(sweeps, 1 + _LINK_VISITS_AT_ONCE // len(adjacency.weights)):
            if stop.is_set():
                raise CancelledError
            random_bits = stream.integers(2**64, dtype=np.uint64)
            _sweep(adjacency, lane_weights, is_minus, temperatures[begin:end], exponentials, random_bits)
        runs = is_minus.reshape(size, lanes)[:, : last - first].T.astype(np.int8, order="C") | 1
        levels = _descend(adjacency, runs)
        return Annealed(runs[levels.argmin()].copy(), levels)

    batches = in_parallel(run_batch, spans(starts, lanes), "Annealing", stop)
    best = next(batches)
    levels = [best.levels]
    for batch in batches:
        levels.append(batch.levels)
        if batch.levels.min() < best.levels.min():
            best = batch
    return Annealed(best.spins, np.concatenate(levels))
