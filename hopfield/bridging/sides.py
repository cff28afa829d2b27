"""One network seen both ways: by best responses, and by smooth learning at several ratios L = beta/alpha."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from hopfield.bridging.branches import Branch, follow_down, threshold
from hopfield.bridging.model import as_model
from hopfield.landscapes.attractors import Attractor
from hopfield.landscapes.result import Landscape
from hopfield.networks.network import Network
from mads.analysis.equilibria.result import FixedPoints
from mads.analysis.equilibria.search import fixed_points
from mads.common.results import Record
from mads.common.runtime import progress

_UNDECIDED = 1e-9  # an agent with a smaller mean spin leans to neither action
_SAME_POINT = 1e-6


class Counterpart(NamedTuple):
    """A strict attractor, and the stable smooth fixed points that tend to it as L grows."""

    attractor: Attractor
    branch: Branch


class SmoothPoint(NamedTuple):
    """One of the fixed points of a `Search`."""

    means: np.ndarray
    stability: str
    beside: str


@dataclass(frozen=True, eq=False)
class Search(Record):
    """The fixed points known at one ratio: those `found` by `mads.fixed_points`, then any it missed on the branches.

    `means` holds their mean spins [point, agent]. `beside` is "strict" for a point on a strict attractor's branch,
    "tied" where the agents' likelier actions make a minimum with a tie, and otherwise "neither".
    """

    ratio: float
    found: FixedPoints = field(repr=False)
    means: np.ndarray = field(repr=False)
    stability: tuple[str, ...] = field(repr=False)
    beside: tuple[str, ...] = field(repr=False)

    json_keys = ("complete", "fixed_points")

    @property
    def complete(self) -> bool:
        return self.found.complete

    @property
    def fixed_points(self) -> list[SmoothPoint]:
        return list(map(SmoothPoint, self.means, self.stability, self.beside))

    @property
    def stable(self) -> np.ndarray:
        return np.array([verdict == "stable" for verdict in self.stability], dtype=bool)

    def tally(self) -> Counter[str]:
        """The stable points, by what they lie beside."""
        return Counter(kind for kind, stable in zip(self.beside, self.stable, strict=True) if stable)


@dataclass(frozen=True, eq=False)
class Side(Record):
    """A network before or after learning: its attractors, the strict ones' branches, and a search at each ratio.

    `numbers` gives each attractor's number by its states. Those that learning created count on from those before it.
    """

    landscape: Landscape = field(repr=False)
    counterparts: tuple[Counterpart, ...] = field(repr=False)
    searches: tuple[Search, ...]
    numbers: Mapping[frozenset[str], int] = field(repr=False)

    json_keys = ("threshold", "attractors")

    @property
    def attractors(self) -> list[dict[str, Any]]:
        """The JSON of each attractor, with its number on both sides and its onset."""
        onsets = {attractor.states: branch.onset for attractor, branch in self.counterparts}
        return [
            each.as_record() | {"number": self.numbers[frozenset(each.states)], "onset": onsets.get(each.states)}
            for each in self.landscape.attractors
        ]

    @property
    def threshold(self) -> float | None:
        return threshold(self.landscape.network)

    @property
    def onsets(self) -> np.ndarray:
        return np.array([each.branch.onset for each in self.counterparts])

    def followed(self, ratio: float) -> int:
        """How many strict attractors have their stable point at this ratio."""
        return int((self.onsets <= ratio).sum())


def counterparts(landscape: Landscape, lowest: float) -> tuple[Counterpart, ...]:
    """The branch of each strict attractor, down to the ratio `lowest` at most."""
    strict = [attractor for attractor in landscape.attractors if attractor.strict]
    found = []
    with progress.task("Following stable points", len(strict)) as advance:
        for attractor in strict:
            found.append(Counterpart(attractor, follow_down(landscape.network, attractor.spins[0], lowest)))
            advance(1)
    return tuple(found)


def survey(
    network: Network, followed: tuple[Counterpart, ...], ratios: Sequence[float], time_limit: float, seed: int
) -> tuple[Search, ...]:
    model, searches = as_model(network), []
    with progress.task("Searching at each ratio", len(ratios)) as advance:
        for ratio in ratios:
            found = fixed_points(model.with_parameters(beta=ratio), time_limit=time_limit, seed=seed)
            on_branches = [branch.means_at(ratio) for _, branch in followed if branch.onset <= ratio]
            searches.append(_merged(network, ratio, found, on_branches))
            advance(1)
    return tuple(searches)


def _merged(network: Network, ratio: float, found: FixedPoints, on_branches: list[np.ndarray]) -> Search:
    means = np.array([point.state.flat for point in found]).reshape(-1, network.size, 2) @ [1, -1]
    least_margin = network.margins(np.where(means > 0, 1, -1)).min(axis=1)
    tied = (least_margin == 0) & (np.abs(means) > _UNDECIDED).all(axis=1)
    beside, missed = np.where(tied, "tied", "neither"), []
    for point in on_branches:
        same = np.abs(means - point).max(axis=1) < _SAME_POINT
        beside[same] = "strict"
        if not same.any():
            missed.append(point)
    stability = (*(point.stability for point in found), *["stable"] * len(missed))
    return Search(ratio, found, np.vstack([means, *missed]), stability, (*beside.tolist(), *["strict"] * len(missed)))
