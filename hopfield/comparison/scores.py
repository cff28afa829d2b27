"""Score attractors and landscapes with one network's weights, whichever weights made them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hopfield.energy.flips import MAX_EXACT_AGENTS
from hopfield.energy.kinds import energy_of
from hopfield.energy.sizes import potential
from hopfield.energy.yardsticks import Yardstick, yardstick
from hopfield.landscapes.listing import over_states
from hopfield.landscapes.result import Landscape
from hopfield.networks.dense import DenseMemory
from hopfield.networks.matrices import count_links
from hopfield.networks.network import Network
from hopfield.networks.numbers import in_units
from hopfield.solving.ground_states import MOST_TABULATED, SWEEPS, Effort, ground_state
from mads.common.estimates import Estimate, estimate

# A dense network of over 1400 agents is annealed for fewer sweeps, to keep to this many visits of a link in each run.
_MOST_LINK_VISITS, _FEWEST_SWEEPS = 2 * 10**9, 100
# Among fewer attractors, a rank correlation says nothing.
FEWEST_TO_CORRELATE = 10


class Scores(NamedTuple):
    """For each attractor, the means over its states, and whether all of them are global minima.

    `quality` is by the judge's yardstick. `energy` is NaN where the judge has none.
    """

    energy: np.ndarray
    utility: np.ndarray
    quality: np.ndarray
    optimal: np.ndarray


class Measures(NamedTuple):
    """Expected values are over the runs that settle. What is unknown, or has no meaning, is None."""

    attractors: int
    optimum_share: float | None
    expected_utility: float | None
    entropy: float | None
    expected_energy: float | None


class Optimum(NamedTuple):
    """The lowest energy, or the lowest known if it is not `proved`. None where there is no energy."""

    energy: float | None
    proved: bool


@dataclass(frozen=True)
class NetworkJudge:
    """A network and its lowest level, which is `proved` or else the lowest known. Without an energy there is none.

    `annealed` says that simulated annealing reached that level, so that it does not rest on the runs being judged.
    """

    network: Network
    level: int | None
    proved: bool
    annealed: bool = False

    @cached_property
    def surface(self) -> Network | None:
        return potential(self.network)

    @cached_property
    def yardstick(self) -> Yardstick:
        return yardstick(self.network)

    @property
    def optimum(self) -> float | None:
        if self.level is None or not self.surface:
            return None
        return float(in_units(np.array(self.level), self.surface.unit / 2))

    @property
    def best(self) -> float | None:
        """The optimum by the yardstick."""
        problem = self.network.problem
        if problem and self.level is not None:
            return float(problem.objectives(np.array([self.level]), self.network.unit / 2)[0])
        return self.optimum

    @property
    def goal(self) -> str:
        return "a global optimum" if self.proved else "the best state known"

    def scores(self, landscape: Landscape) -> Scores:
        if not landscape.attractors:
            return Scores(np.empty(0), np.empty(0), np.empty(0), np.empty(0, bool))
        spins, lengths = all_states(landscape), np.array([len(attractor.spins) for attractor in landscape.attractors])
        firsts = lengths.cumsum() - lengths

        def mean(measure: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
            return np.add.reduceat(over_states(measure, spins), firsts) / lengths

        energy, optimal = np.full(len(lengths), np.nan), np.zeros(len(lengths), bool)
        if self.surface:
            energy, optimal = mean(self.surface.energies), self._optimal(self.surface, landscape)
        return Scores(energy, mean(self.network.utilities), mean(self.yardstick.measure), optimal)

    def optimum_share(self, landscape: Landscape) -> float:
        if not (self.surface and landscape.attractors):
            return 0.0
        return min(float(landscape.basins[self._optimal(self.surface, landscape)].sum()), 1.0)

    def _optimal(self, surface: Network, landscape: Landscape) -> np.ndarray:
        firsts = np.cumsum([0, *(len(attractor.spins) for attractor in landscape.attractors[:-1])])
        return np.maximum.reduceat(over_states(surface.levels, all_states(landscape)), firsts) == self.level

    def measure(self, landscape: Landscape) -> Measures:
        scores, basins = self.scores(landscape), landscape.basins
        share = self.optimum_share(landscape) if self.surface else None
        utility, energy = (_expected(values, basins) for values in (scores.utility, scores.energy))
        return Measures(len(basins), share, utility, landscape.entropy, energy)

    def quality(self, landscape: Landscape) -> Estimate | None:
        """The expected quality where play ends, with an interval if it is sampled."""
        qualities = self.scores(landscape).quality
        if not len(qualities):
            return None
        if landscape.exact:
            return Estimate(float(np.average(qualities, weights=landscape.basins)), None)
        return estimate(qualities[landscape.ends[landscape.ends < len(qualities)]])

    def optimum_is_largest(self, landscape: Landscape) -> bool:
        """Whether no attractor has a larger basin than the largest among the global minima."""
        basins = landscape.basins
        return bool(basins[self.scores(landscape).optimal].max(initial=0) >= basins.max(initial=0) - 1e-12)


def _expected(values: np.ndarray, basins: np.ndarray) -> float | None:
    return float(np.average(values, weights=basins)) if len(values) and np.isfinite(values).all() else None


def all_states(landscape: Landscape) -> np.ndarray:
    """The states [state, agent] of all attractors, in their order."""
    none = np.empty((0, landscape.network.size), np.int8)
    return np.concatenate([none, *(attractor.spins for attractor in landscape.attractors)])


def judge_by(network: Network, seen: Sequence[Landscape] = (), states: Sequence[np.ndarray] = ()) -> NetworkJudge:
    """Find the optimum as `solve` does. If that is no proof, the attractors `seen` and other `states` may beat it."""
    surface = potential(network)
    if surface is None:
        return NetworkJudge(network, None, proved=False)
    is_dense_memory = isinstance(surface, DenseMemory)
    if network.size <= (MOST_TABULATED if is_dense_memory else MAX_EXACT_AGENTS):
        return NetworkJudge(network, energy_of(surface).lowest_level(), proved=True)
    met = [int(over_states(surface.levels, some).min()) for some in (*map(all_states, seen), *states) if len(some)]
    if is_dense_memory:
        return NetworkJudge(network, min(met, default=None), proved=False)
    affordable = _MOST_LINK_VISITS // max(count_links(surface.stored_weights), 1)
    found = ground_state(surface, Effort(sweeps=min(SWEEPS, max(affordable, _FEWEST_SWEEPS))))
    level = int(surface.levels(found.spins))
    lowest = min([level, *met])
    return NetworkJudge(network, lowest, found.proved, annealed=not found.proved and lowest == level)


def rank_correlation(first: np.ndarray, second: np.ndarray) -> float | None:
    """Spearman's coefficient, or None where one of the two does not vary."""
    ranks = []
    for values in (first, second):
        _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
        if len(counts) < 2:
            return None
        ranks.append((counts.cumsum() - counts / 2)[places])
    return float(np.corrcoef(*ranks)[0, 1])


def depth_correlation(judge: NetworkJudge, landscape: Landscape) -> float | None:
    """How well depth ranks the basins."""
    return rank_correlation(-judge.scores(landscape).energy, landscape.basins.round(13)) if judge.surface else None
