"""One network seen both ways: by best responses, and by smooth learning at several ratios L = beta/alpha."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hopfield.bridging.branches import Branch, follow_down, threshold
from hopfield.bridging.model import as_model
from hopfield.landscapes.attractors import Attractor
from hopfield.landscapes.result import Landscape
from hopfield.networks.network import Network
from mads.analysis.equilibria.result import FixedPoints
from mads.analysis.equilibria.search import fixed_points
from mads.common.runtime import progress

_UNDECIDED = 1e-9  # an agent with a smaller mean spin leans to neither action
_SAME_POINT = 1e-6


class Counterpart(NamedTuple):
    """A strict attractor, and the stable smooth fixed points that tend to it as L grows."""

    attractor: Attractor
    branch: Branch


@dataclass(frozen=True, eq=False)
class Search:
    """The fixed points known at one ratio: those `found` by `mads.fixed_points`, then any it missed on the branches.

    `means` holds their mean spins [point, agent]. `beside` is "strict" for a point on a strict attractor's branch,
    "tied" where the agents' likelier actions make a minimum with a tie, and otherwise "neither".
    """

    ratio: float
    found: FixedPoints
    means: np.ndarray
    stability: tuple[str, ...]
    beside: tuple[str, ...]

    @property
    def stable(self) -> np.ndarray:
        return np.array([verdict == "stable" for verdict in self.stability], dtype=bool)

    def tally(self) -> Counter[str]:
        """The stable points, by what they lie beside."""
        return Counter(kind for kind, stable in zip(self.beside, self.stable, strict=True) if stable)

    def as_record(self) -> dict[str, Any]:
        rows = zip(self.means, self.stability, self.beside, strict=True)
        points = [dict(zip(("means", "stability", "beside"), row, strict=True)) for row in rows]
        return {"ratio": self.ratio, "complete": self.found.complete, "fixed_points": points}


@dataclass(frozen=True, eq=False)
class Side:
    landscape: Landscape
    counterparts: tuple[Counterpart, ...]
    searches: tuple[Search, ...]

    @property
    def threshold(self) -> float | None:
        return threshold(self.landscape.network)

    @property
    def onsets(self) -> np.ndarray:
        return np.array([each.branch.onset for each in self.counterparts])

    def followed(self, ratio: float) -> int:
        """How many strict attractors have their stable point at this ratio."""
        return int((self.onsets <= ratio).sum())

    def as_record(self, numbers: Mapping[frozenset[str], int]) -> dict[str, Any]:
        onsets = {id(attractor): branch.onset for attractor, branch in self.counterparts}
        return {
            "threshold": self.threshold,
            "attractors": [
                {**a.as_record(), "number": numbers[frozenset(a.states)], "onset": onsets.get(id(a))}
                for a in self.landscape.attractors
            ],
            "searches": [search.as_record() for search in self.searches],
        }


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
    landscape: Landscape, followed: tuple[Counterpart, ...], ratios: Sequence[float], time_limit: float, seed: int
) -> Side:
    model, searches = as_model(landscape.network), []
    with progress.task("Searching at each ratio", len(ratios)) as advance:
        for ratio in ratios:
            found = fixed_points(model.with_parameters(beta=ratio), time_limit=time_limit, seed=seed)
            on_branches = [branch.means_at(ratio) for _, branch in followed if branch.onset <= ratio]
            searches.append(_merged(landscape.network, ratio, found, on_branches))
            advance(1)
    return Side(landscape, followed, tuple(searches))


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
