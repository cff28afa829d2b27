"""Every complete +-1 network of a few agents, up to relabelling agents and swapping an agent's two actions."""

from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from hopfield.common.results import data_frame
from hopfield.comparison.scores import judge_by
from hopfield.landscapes.basins import landscape
from hopfield.learning.habituation import learn
from hopfield.learning.protocols import SLOW_LIMIT
from hopfield.networks.generators import complete_games, random_stream
from hopfield.networks.network import Network
from hopfield.networks.states import spell
from mads.common.arguments import check_count
from mads.common.estimates import Estimate, estimate
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.runtime import progress
from mads.common.status import Status
from mads.common.wording import counted

if TYPE_CHECKING:
    import pandas as pd

MAX_AGENTS = 8
RUNS = 10  # of learning, for each class


@dataclass(frozen=True)
class NetworkClass:
    """`size` networks that all behave as `network` does. The shares are the optimum's."""

    network: Network
    size: int
    attractors: int
    optimum: float
    share: float
    optimum_is_largest: bool
    attractors_after: int
    share_after: float
    share_after_runs: Estimate

    @property
    def links(self) -> str:
        """The signs of the representative's upper triangle, row by row. Its first row, all -1, is left out."""
        return " ".join(spell(self.network.weights_int[k, k + 1 :])[0] for k in range(1, self.network.size - 1))

    def as_record(self) -> dict[str, Any]:
        return {
            "weights": self.network.weights_int,
            "size": self.size,
            "attractors": self.attractors,
            "optimum_energy": self.optimum,
            "optimum_share": self.share,
            "optimum_is_largest": self.optimum_is_largest,
            "slow_limit": {"attractors": self.attractors_after, "optimum_share": self.share_after},
            "habituation": {"optimum_share": self.share_after_runs._asdict()},
        }


@dataclass(frozen=True, eq=False, repr=False)
class Census(Result):
    """Every class of complete +-1 networks of so many `agents`, by rising energy of its optimum."""

    agents: int
    classes: tuple[NetworkClass, ...]
    provenance: Provenance

    status = Status.sampled
    method = "exact basins of every class, and simulated learning"
    described_in = "hopfield.text.studies.census"

    def __repr__(self) -> str:
        return f"<Census of {self.agents} agents: {counted(len(self.classes), 'class', 'classes')}>"

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each class."""
        return data_frame({"links": each.links, **each.as_record()} for each in self.classes).drop(columns="weights")


def switching_classes(agents: int) -> list[tuple[Network, int]]:
    """A representative and the size of each class.

    Swapping actions can turn all links of agent 0 into -1 in just one way, which leaves a graph on the others. A swap
    and a rotation of the labels generate all relabellings, so classes are the components that these two maps make.
    """
    links = list(combinations(range(1, agents), 2))
    count = 2 ** len(links)
    relabellings = [1, 0, *range(2, agents)], [*range(1, agents), 0]
    images = np.stack([_relabelled(links, labels) for labels in relabellings], axis=1).ravel()
    graph = csr_array((np.ones(2 * count), images, 2 * np.arange(count + 1)), shape=(count, count))
    _, codes, sizes = np.unique(connected_components(graph)[1], return_index=True, return_counts=True)
    # The links of agent 0 are a code's lowest bits. Each graph stands for a network with any choice of them.
    first_links = agents - 1
    return [
        (complete_games(code << first_links, agents), size << first_links)
        for code, size in zip(codes.tolist(), sizes.tolist(), strict=True)
    ]


def _relabelled(links: list[tuple[int, int]], labels: list[int]) -> np.ndarray:
    """The image of every graph's code. A new link is the parity of a triangle with agent 0, so the map is linear."""
    images = np.zeros(1, np.int32)
    for link in links:
        inside = [set(link) <= {labels[0], labels[i], labels[j]} for i, j in links]
        images = np.concatenate([images, images ^ sum(bit << place for place, bit in enumerate(inside))])
    return images


def _examine(network: Network, size: int, seeds: list[int]) -> NetworkClass:
    judge, before = judge_by(network), landscape(network)
    slow = landscape(learn(network, protocol=SLOW_LIMIT).network)
    runs = [judge.optimum_share(landscape(learn(network, seed=seed).network)) for seed in seeds]
    return NetworkClass(
        network,
        size,
        attractors=len(before.attractors),
        optimum=float(judge.scores(before).energy[0]),
        share=judge.optimum_share(before),
        optimum_is_largest=judge.optimum_is_largest(before),
        attractors_after=len(slow.attractors),
        share_after=judge.optimum_share(slow),
        share_after_runs=estimate(runs, within=(0, 1)),
    )


def census(agents: int, *, seed: int = 0) -> Census:
    """Each class of complete +-1 networks: its size, its attractors, the optimum's share, and what learning does.

    Args:
        agents: Up to 8.
        seed: Draws the sampled runs of learning.

    >>> [each.size for each in census(3).classes]
    [4, 4]
    """
    agents = check_count("agents in a census", agents, MAX_AGENTS)
    seeds, found = random_stream(seed).integers(2**62, size=RUNS).tolist(), switching_classes(agents)
    classes = []
    with progress.task("Examining classes", len(found)) as advance:
        for network, size in found:
            classes.append(_examine(network, size, seeds))
            advance(1)
    classes.sort(key=lambda each: (each.optimum, -round(each.share, 9)))
    return Census(agents, tuple(classes), Provenance({"agents": agents, "runs": RUNS}, seed=seed))
