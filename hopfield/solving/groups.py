"""The connected groups of a symmetric network, and the best state of each one that is balanced."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hopfield.networks.matrices import as_sparse
from hopfield.networks.network import Network
from mads.common.runtime.jit import compiled


class Adjacency(NamedTuple):
    """Whole weights in compressed rows: agent i has the links from `offsets[i]` up to `offsets[i + 1]`."""

    offsets: np.ndarray
    neighbours: np.ndarray
    weights: np.ndarray
    fields: np.ndarray

    @property
    def size(self) -> int:
        return len(self.fields)

    def matrix(self) -> np.ndarray:
        matrix = np.zeros((self.size, self.size), np.int64)
        matrix[np.repeat(np.arange(self.size), np.diff(self.offsets)), self.neighbours] = self.weights
        return matrix


def adjacency_of(network: Network) -> Adjacency:
    links = as_sparse(network.stored_weights)
    # Unsigned indices spare numba its test for negative ones.
    return Adjacency(
        links.indptr.astype(np.uint32), links.indices.astype(np.uint32), links.data, network.fields_int.copy()
    )


class Groups(NamedTuple):
    """`members` lists the agents group by group, and group g has those from `offsets[g]` up to `offsets[g + 1]`.

    A group is `balanced` if some state satisfies all its links and fields at once. `spins` holds that state.
    """

    members: np.ndarray
    offsets: np.ndarray
    balanced: np.ndarray
    spins: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.offsets)


@compiled
def _search(adjacency: Adjacency) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Breadth-first search, which gives each agent the spin that satisfies the link by which it is reached."""
    offsets, neighbours, weights, fields = adjacency
    size = len(fields)
    spins, queue = np.zeros(size, np.int8), np.empty(size, np.int64)
    group_offsets, balanced = np.zeros(size + 1, np.int64), np.ones(size, np.bool_)
    group = visited = queued = 0
    for root in range(size):
        if spins[root]:
            continue
        spins[root], queue[queued] = 1, root
        queued += 1
        follows_a_field = opposes_a_field = False
        while visited < queued:
            agent = queue[visited]
            visited += 1
            follows_a_field |= spins[agent] * fields[agent] > 0
            opposes_a_field |= spins[agent] * fields[agent] < 0
            for link in range(offsets[agent], offsets[agent + 1]):
                neighbour, wanted = neighbours[link], spins[agent] * np.sign(weights[link])
                if not spins[neighbour]:
                    spins[neighbour], queue[queued] = wanted, neighbour
                    queued += 1
                balanced[group] &= spins[neighbour] == wanted
        # The links leave only this state and its mirror image.
        balanced[group] &= not (follows_a_field and opposes_a_field)
        if opposes_a_field:
            for agent in queue[group_offsets[group] : queued]:
                spins[agent] = -spins[agent]
        group += 1
        group_offsets[group] = queued
    return queue, group_offsets[: group + 1], balanced[:group], spins


def groups_of(adjacency: Adjacency) -> Groups:
    """Each group's first member is its lowest agent."""
    return Groups(*_search(adjacency))


def unbalanced_groups(adjacency: Adjacency, groups: Groups) -> Iterator[tuple[np.ndarray, Adjacency]]:
    """The members of each unbalanced group and their links among themselves, the smallest group first."""
    offsets = adjacency.offsets.astype(np.int64)
    position_in_group = np.empty(adjacency.size, np.uint32)
    unbalanced = np.flatnonzero(~groups.balanced)
    for group in unbalanced[np.argsort(groups.sizes[unbalanced], kind="stable")]:
        members = np.sort(groups.members[groups.offsets[group] : groups.offsets[group + 1]])
        if len(members) == adjacency.size:
            yield members, adjacency
            return
        position_in_group[members] = np.arange(len(members))
        degrees = offsets[members + 1] - offsets[members]
        new_offsets = np.append(0, degrees.cumsum())
        links = np.arange(new_offsets[-1]) + np.repeat(offsets[members] - new_offsets[:-1], degrees)
        neighbours, weights = position_in_group[adjacency.neighbours[links]], adjacency.weights[links]
        yield members, Adjacency(new_offsets.astype(np.uint32), neighbours, weights, adjacency.fields[members])
