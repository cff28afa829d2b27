"""The lowest state of a symmetric network. Groups without links between them are solved one by one."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from hopfield.common.machine import in_parallel, spans
from hopfield.energy.flips import MAX_EXACT_AGENTS
from hopfield.energy.kinds import energy_of
from hopfield.networks.dense import DenseMemory
from hopfield.networks.network import Network, from_grid
from hopfield.networks.states import decode
from hopfield.solving.annealing import anneal
from hopfield.solving.groups import adjacency_of, groups_of, unbalanced_groups
from mads.common.arguments import check_count
from mads.common.floats import Rounding

STARTS, SWEEPS = 64, 1000
MOST_TABULATED = 24  # agents of a dense memory that is scanned, whose energies all have to be held at once
_MOST_STARTS, _MOST_SWEEPS = 10**6, 10**7
_STATES_AT_ONCE = 2**16  # half a megabyte of levels, which stays in the cache
_STATES_IN_A_TASK = 2**22
_MOST_SCANNED = 2**36  # states in all groups together, which take about a minute

SPANNING_TREE, SCAN, ANNEALING = "a spanning tree", "scan of all states", "simulated annealing"


class Effort(NamedTuple):
    """How many runs of annealing a group gets, how long each is, and what draws them."""

    starts: int = STARTS
    sweeps: int = SWEEPS
    seed: int = 0

    def checked(self) -> "Effort":
        starts = check_count("starts", self.starts, _MOST_STARTS)
        return Effort(starts, check_count("sweeps", self.sweeps, _MOST_SWEEPS), self.seed)


class GroundState(NamedTuple):
    """The lowest `spins` found, and the least sure `method` that any group needed.

    `multiplicities` counts the lowest states of each scanned group. A state and its mirror image count once if the
    group has no fields. `reached` counts the runs that ended as low, in the annealed group where they are fewest.
    """

    spins: np.ndarray
    method: str
    multiplicities: tuple[int, ...]
    reached: int | None

    @property
    def proved(self) -> bool:
        return self.method != ANNEALING


def ground_state(network: Network, effort: Effort) -> GroundState:
    """For symmetric weights, or a dense memory that is small enough to scan."""
    if isinstance(network, DenseMemory):
        spins, multiplicity = _scan(network)
        return GroundState(spins, SCAN, (multiplicity,), None)
    adjacency = adjacency_of(network)
    groups = groups_of(adjacency)
    spins, multiplicities, reached, scanned = groups.spins, [], [], 0
    for members, group in unbalanced_groups(adjacency, groups):
        if group.size <= MAX_EXACT_AGENTS and scanned + 2**group.size <= _MOST_SCANNED:
            scanned += 2**group.size
            best, multiplicity = _scan(from_grid(group.matrix(), group.fields.copy(), Fraction(1), Rounding(), None))
            multiplicities.append(multiplicity)
        else:
            best, levels = anneal(group, *effort)
            reached.append(int(np.count_nonzero(levels == levels.min())))
        # Of two mirror images that are equally good, take the one whose first agent plays +.
        spins[members] = best if group.fields.any() else best * best[0]
    method = ANNEALING if reached else SCAN if multiplicities else SPANNING_TREE
    return GroundState(spins, method, tuple(multiplicities), min(reached, default=None))


def _scan(network: Network) -> tuple[np.ndarray, int]:
    """The first of the lowest states, and their number. Only one of two equal mirror images is visited."""
    energy = energy_of(network)
    energy.consecutive_levels(0, 1)  # so that a tabulated energy is made once, and not by each thread

    def lowest_in(task: tuple[int, int]) -> tuple[int, int, int]:
        found = []
        for start, stop in spans(task[1] - task[0], _STATES_AT_ONCE):
            levels = energy.consecutive_levels(task[0] + start, stop - start)
            place = int(levels.argmin())
            found.append((int(levels[place]), task[0] + start + place, int(np.count_nonzero(levels == levels[place]))))
        return _merged(found)

    tasks = spans(2 ** (network.size - energy.mirror_symmetric), _STATES_IN_A_TASK)
    _, code, count = _merged(list(in_parallel(lowest_in, tasks, "Scanning states")))
    return decode(code, network.size)[0], count


def _merged(found: list[tuple[int, int, int]]) -> tuple[int, int, int]:
    """From the lowest level, its first state and its number of states in each of several parts: those of the whole."""
    lowest, code, _ = min(found)
    return lowest, code, sum(count for level, _, count in found if level == lowest)
