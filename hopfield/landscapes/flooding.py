"""Saddles and lowest paths, found by raising a flood until the pools of all minima have joined.

States are taken in order of energy, and a union-find structure keeps the pools, each named by its deepest minimum.
"""

import numpy as np
from numba import int64

from hopfield.common.machine import spans
from hopfield.energy.flips import margin
from hopfield.energy.kinds import Energy
from mads.common.runtime import progress
from mads.common.runtime.jit import compiled

BYTES_PER_STATE = 12
_STATES_AT_ONCE = 2**18


@compiled
def _root(parents: np.ndarray, pool: int) -> int:
    while parents[pool] != pool:
        parents[pool] = parents[parents[pool]]
        pool = parents[pool]
    return pool


@compiled
def _flood(tables: np.ndarray, size: int, states: np.ndarray, pools: np.ndarray, parents: np.ndarray) -> list[tuple]:
    """Flood states in rising order, and return (deep, shallow, index of the state) for each merge. Pool 0 is dry."""
    merges = []
    for k in range(len(states)):
        state = int64(states[k])
        for agent in range(size):
            neighbour = int64(pools[state ^ 1 << agent])
            if not neighbour or margin(tables, state, agent) > 0:
                continue
            other = _root(parents, neighbour)
            pool = _root(parents, int64(pools[state])) or other
            pools[state] = parents[max(pool, other)] = min(pool, other)
            if pool != other:
                merges.append((min(pool, other) - 1, max(pool, other) - 1, k))
    return merges


def flood(energy: Energy, minima: np.ndarray) -> list[tuple[int, int, int]]:
    """Each merge as (deep, shallow, saddle): two positions in the codes `minima`, deepest first, and a state's code."""
    size = energy.network.size
    tables, (order, ends) = energy.flip_tables, energy.in_bands(size)
    pools, parents = np.zeros(len(order), np.int32), np.arange(len(minima) + 1)
    pools[minima] = parents[1:]
    merges: list[tuple[int, int, int]] = []
    with progress.task("Flooding", len(minima) - 1) as advance:
        for band in np.split(order, np.unique(ends)):
            if len(merges) == len(minima) - 1:
                break
            rising = band[np.argsort(energy.levels_of(band), kind="stable")]
            for start, stop in spans(len(band), _STATES_AT_ONCE):
                joined = _flood(tables, size, rising[start:stop], pools, parents)
                merges += [(deep, shallow, int(rising[start + k])) for deep, shallow, k in joined]
                advance(len(joined))
    return merges


@compiled
def _widen(tables: np.ndarray, size: int, shore: np.ndarray, room: np.ndarray, flipped: np.ndarray) -> np.ndarray:
    """The new states one flip from the `shore`, whose levels may rise by `room`. `flipped` keeps that agent, plus 1."""
    reached = [0][:0]  # empty, but with a type that numba can infer
    for k, state in enumerate(shore):
        for agent in range(size):
            if 4 * margin(tables, state, agent) <= room[k] and not flipped[state ^ 1 << agent]:
                flipped[state ^ 1 << agent] = agent + 1
                reached.append(state ^ 1 << agent)
    return np.array(reached)


def shortest_path(energy: Energy, origin: int, destination: int, ceiling: int) -> list[int]:
    """The codes along a path of fewest flips that never rises above the level `ceiling`, which must exist.

    It is a breadth-first search back from the destination.
    """
    size = energy.network.size
    flipped, shore = np.zeros(2**size, np.uint8), np.array([destination])
    flipped[destination] = size + 1
    while len(shore) and not flipped[origin]:
        shore = _widen(energy.flip_tables, size, shore, ceiling - energy.levels_of(shore.astype(np.uint32)), flipped)
    path = [origin]
    while path[-1] != destination:
        agent = int(flipped[path[-1]]) - 1
        path.append(path[-1] ^ (1 << agent))
    return path
