"""Where each basin's probability went: the joint fate of one random start in two networks."""

from dataclasses import dataclass

import numpy as np

from hopfield.landscapes.chains.choice import Chain
from hopfield.landscapes.result import Landscape
from hopfield.networks.states import spell
from mads.common.runtime import progress

SOURCES, TARGETS = 6, 6  # groups that are told apart, before and after


@dataclass(frozen=True, eq=False)
class Flows:
    """mass[i, j] is the probability that a start ends in group i before and, in an independent run, in group j after.

    A group lists positions in a landscape: one attractor, or a mirror pair. Only the largest groups are told apart;
    the last row and column hold everything else.
    """

    sources: tuple[tuple[int, ...], ...]
    targets: tuple[tuple[int, ...], ...]
    mass: np.ndarray


def largest_groups(landscape: Landscape, paired: bool, count: int) -> tuple[tuple[int, ...], ...]:
    """The `count` groups with the largest basins. If `paired`, an attractor and its mirror image make one group."""
    groups: dict[str, list[int]] = {}
    for position, attractor in enumerate(landscape.attractors):
        key = min(attractor.states + (spell(-attractor.spins) if paired else ()))
        groups.setdefault(key, []).append(position)
    basins = landscape.basins
    return tuple(sorted(map(tuple, groups.values()), key=lambda group: -basins[list(group)].sum().round(12))[:count])


def _group_of(groups: tuple[tuple[int, ...], ...], attractors: int) -> np.ndarray:
    """The place of each attractor's group. The place after the last stands for all others."""
    places = np.full(attractors, len(groups))
    for place, group in enumerate(groups):
        places[list(group)] = place
    return places


def exact_flows(
    landscapes: tuple[Landscape, ...], chains: tuple[Chain, ...], orders: tuple[np.ndarray, ...], paired: bool
) -> Flows:
    """One pass back through the first chain and one forward through the second, for each source."""
    before, after = landscapes
    sources, targets = largest_groups(before, paired, SOURCES), largest_groups(after, paired, TARGETS)
    target_of = _group_of(targets, len(after.attractors))
    mass = np.zeros((len(sources) + 1, len(targets) + 1))
    with progress.task("Tracing basins", len(sources)) as advance:
        for row, group in enumerate(sources):
            start = chains[0].reach(np.isin(np.arange(len(orders[0])), orders[0][list(group)]))
            start /= 2**before.network.size
            mass[row] = np.bincount(target_of, chains[1].basins(start)[0][orders[1]], len(targets) + 1)
            del start  # or three such vectors would be alive at once
            advance(1)
    if sum(map(len, sources)) < len(before.attractors):
        mass[-1] = (np.bincount(target_of, after.basins, len(targets) + 1) - mass.sum(axis=0)).clip(0)
    return Flows(sources, targets, mass)


def sampled_flows(before: Landscape, after: Landscape, paired: bool) -> Flows:
    """Count the runs, which share their starts."""
    sources, targets = largest_groups(before, paired, SOURCES), largest_groups(after, paired, TARGETS)
    mass = np.zeros((len(sources) + 1, len(targets) + 1))
    rows = _group_of(sources, len(before.attractors) + 1)[before.ends]
    columns = _group_of(targets, len(after.attractors) + 1)[after.ends]
    np.add.at(mass, (rows, columns), 1)
    return Flows(sources, targets, mass / len(rows))
