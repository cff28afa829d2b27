"""One test for each claim about habituating networks."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from hopfield.common.formats import share
from hopfield.comparison.course import follow
from hopfield.comparison.scores import depth_correlation, judge_by, rank_correlation
from hopfield.energy.search import minimum_codes
from hopfield.landscapes.basins import landscape
from hopfield.landscapes.result import Landscape
from hopfield.learning.habituation import learn
from hopfield.learning.slow_limit import reinforced, resting_states
from hopfield.networks.generators import gaussian, random_games
from hopfield.networks.network import Network
from hopfield.networks.states import decode
from hopfield.studies.classes import switching_classes
from hopfield.studies.paper import PUBLISHED_PERCENTILE, Experiment
from mads.common.estimates import Estimate, estimate
from mads.common.results import Record

AGENTS = 16
FAMILIES = {"±1": random_games, "Gaussian": gaussian}
_CLASS_COUNTS = [1, 1, 2, 3, 7, 16, 54, 243]
_WITHHELD_STRENGTH = 0.05  # the change of the weights in learning without the optimum: a twentieth of their size
# Percentiles have a long lower tail, which a few runs can miss. Their interval is then too narrow to judge by.
_FEWEST_RUNS = 20


@dataclass(frozen=True)
class ClaimCheck(Record):
    """`holds` is None where the evidence does not decide. `expected` is false for a claim that is known to fail."""

    name: str
    predicted: str
    measured: str
    holds: bool | None
    method: str = "sampled"
    expected: bool = True

    json_keys = ("passed",)

    @property
    def passed(self) -> bool | None:
        return None if self.holds is None else self.holds == self.expected


class NetworkSample(NamedTuple):
    """A seeded supply of random networks."""

    seed: int
    size: int

    def networks(self, generate: Callable[..., Network], agents: int = AGENTS) -> Iterator[Network]:
        return (generate(agents, seed=(self.seed, number)) for number in range(self.size))


def _agrees(found: Estimate, value: float, sharp_within: float) -> bool | None:
    """Agreement within twice the 95% interval, which chance all but never breaks. A wide interval confirms nothing."""
    if found.interval is None:
        return None
    slack = 2 * (found.mean - found.interval[0])
    if abs(found.mean - value) > slack:
        return False
    return True if slack <= sharp_within else None


def potential(sample: NetworkSample) -> ClaimCheck:
    """Count each agent's satisfied links in every state of one network, and compare with the energies."""
    size = 10
    network, spins = random_games(size, seed=sample.seed), decode(np.arange(2**size), size)
    payoffs = (network.weights * spins[:, :, None] * spins[:, None, :] > 0).sum(axis=2)
    energies = network.energies(spins)
    gap = np.abs(payoffs.sum(axis=1) - (size * (size - 1) / 2 - energies)).max()
    flipped = np.arange(2**size)[:, None] ^ 1 << np.arange(size)
    uphill = ((payoffs[flipped, np.arange(size)] > payoffs) & (energies[flipped] >= energies[:, None])).sum()
    measured = f"over {2**size} states, largest gap {gap:g}; {uphill} moves fail to lower E"
    name = "Selfish moves lower the energy, which mirrors total utility"
    return ClaimCheck(name, "G = N(N-1)/2 - E", measured, bool(gap == 0 and uphill == 0), "exact")


def _enough(result: Experiment) -> bool:
    return len(result.outcome.runs) >= _FEWEST_RUNS


def percentile(result: Experiment) -> ClaimCheck:
    name = "Utility after learning lies at a high percentile of utility before"
    holds = _agrees(result.percentile, PUBLISHED_PERCENTILE, sharp_within=10) if _enough(result) else None
    return ClaimCheck(name, str(PUBLISHED_PERCENTILE), result.percentile.text(), holds)


def one_attractor(result: Experiment) -> ClaimCheck:
    runs = result.outcome.runs
    holds = estimate([run.pairs_left == 1 for run in runs]).exceeds(0.5) if _enough(result) else None
    measured = f"in {result.outcome.single_attractor} of {len(runs)} runs"
    return ClaimCheck("One attractor is left, with its mirror image", "in most runs", measured, holds)


def slower_is_better(result: Experiment) -> ClaimCheck:
    slow, fast = result.sweep[0], result.sweep[len(result.sweep) // 2]
    gain = estimate([a.percentile - b.percentile for a, b in zip(slow.runs, fast.runs, strict=True)])
    measured = (
        f"{gain.text()} percentiles higher at rate {float(slow.schedule.rate):g} than {float(fast.schedule.rate):g}"
    )
    return ClaimCheck(
        "Slower learning finds better optima", "a gain", measured, gain.exceeds(0) if _enough(result) else None
    )


def find_counterexample(seed: int) -> Landscape | None:
    """A small +-1 network in which an attractor that is no optimum has the largest basin."""
    for agents, offset in product((8, 10, 12), range(200)):
        found = landscape(random_games(agents, seed=seed + offset))
        if not judge_by(found.network).optimum_is_largest(found):
            return found
    return None


def basin_claims(sample: NetworkSample, counterexample: Landscape | None) -> list[ClaimCheck]:
    shares, correlations = [], {}
    for family, generate in FAMILIES.items():
        cases = [(judge_by(network), landscape(network)) for network in sample.networks(generate)]
        largest = np.mean([judge.optimum_is_largest(found) for judge, found in cases])
        shares.append(f"{largest:.0%} of {family}")
        values = [depth_correlation(judge, found) for judge, found in cases]
        correlations[family] = estimate([value for value in values if value is not None] or [0], within=(-1, 1))
    measured = f"in {' and '.join(shares)} networks"
    refuted = False if counterexample else None
    verdicts = [each.exceeds(0) for each in correlations.values()]
    weakest_verdict = min(verdicts, key=[False, None, True].index)
    return [
        ClaimCheck(
            "The optimum has the largest basin", "always", measured, refuted, "exact counterexample", expected=False
        ),
        ClaimCheck(
            "Deeper attractors have larger basins",
            "rank correlation above 0",
            "; ".join(f"{family}: {each.text(2)}" for family, each in correlations.items()),
            weakest_verdict,
        ),
    ]


def learning_claims(sample: NetworkSample) -> list[ClaimCheck]:
    ends, correlations = [], []
    for number, network in enumerate(sample.networks(random_games)):
        course = follow(learn(network, seed=sample.seed + number, stages=15))
        sides = course.landscapes[0], course.landscapes[-1]
        ends.append([(course.judge.optimum_share(side), len(side.attractors) / 2) for side in sides])
        correlations.append(rank_correlation(course.landscapes[0].basins.round(13), np.array(course.lifetimes())))
    (share_before, pairs_before), (share_after, pairs_after) = np.mean(ends, axis=0)
    gain = estimate([after[0] - before[0] for before, after in ends])
    order = estimate([value for value in correlations if value is not None] or [0], within=(-1, 1))
    measured = f"{share(share_before)} to {share(share_after)}; attractor pairs {pairs_before:.1f} to {pairs_after:.1f}"
    return [
        ClaimCheck("Learning raises the optimum's share", "a gain", measured, gain.exceeds(0)),
        ClaimCheck("Rare attractors vanish first", "basin and lifetime correlate", order.text(2), order.exceeds(0)),
    ]


def generalisation(sample: NetworkSample) -> list[ClaimCheck]:
    """Learn a little from every attractor except the optimum, in proportion to its basin, and see what that gains.

    The weights are Gaussian, because a change this small alters no decision in a +-1 network of even size.
    """
    gains = []
    for network in sample.networks(gaussian):
        judge, (spins, basins) = judge_by(network), resting_states(network, "stay")
        others = network.levels(spins) != judge.level
        if others.any():
            learned = reinforced(network, spins[others], basins[others] / basins[others].sum(), _WITHHELD_STRENGTH)
            gains.append(judge.optimum_share(landscape(learned)) - basins[~others].sum())
    grown, mean = sum(gain > 1e-9 for gain in gains), estimate(gains)
    measured = f"in {grown} of {len(gains)} Gaussian networks"
    return [
        ClaimCheck(
            "The optimum's basin can grow before any visit", "in some", measured, bool(grown) or None, "exact examples"
        ),
        ClaimCheck(
            f"An unvisited optimum's basin grows on average, at N = {AGENTS}",
            "a gain",
            f"{mean.text(1, 100)} percentage points",
            mean.exceeds(0),
            expected=False,
        ),
    ]


def number_of_minima(sample: NetworkSample) -> ClaimCheck:
    """Tanaka and Edwards's mean number of local minima."""
    agents = 20
    predicted = 1.07 * math.exp(0.1992 * agents)
    found = estimate([len(minimum_codes(network)) for network in sample.networks(gaussian, agents)])
    name = "Gaussian networks have about 1.07 exp(0.1992 N) minima"
    return ClaimCheck(name, f"{predicted:.1f} at N = {agents}", found.text(), _agrees(found, predicted, predicted / 4))


def number_of_classes() -> ClaimCheck:
    counts = [len(switching_classes(agents)) for agents in range(1, len(_CLASS_COUNTS) + 1)]
    predicted, measured = (", ".join(map(str, numbers)) for numbers in (_CLASS_COUNTS, counts))
    return ClaimCheck(
        "Classes of complete ±1 networks, N = 1 to 8", predicted, measured, counts == _CLASS_COUNTS, "exact"
    )
