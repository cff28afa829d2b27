"""Let a network learn many times."""

from typing import Any

import numpy as np

from hopfield.common.machine import in_parallel
from hopfield.comparison.scores import NetworkJudge, all_states, judge_by
from hopfield.comparison.trials import EXACT_AGENTS, STARTS, Trial, Trials
from hopfield.landscapes.basins import landscape
from hopfield.landscapes.listing import over_states
from hopfield.landscapes.result import Landscape
from hopfield.learning.convergence import leading_share
from hopfield.learning.habituation import learn, learner_of
from hopfield.learning.protocols import SLOW_LIMIT
from hopfield.networks.files import NetworkSource
from hopfield.networks.generators import random_spins, random_stream
from hopfield.networks.network import Network
from hopfield.networks.states import spell
from hopfield.updates.rules import UpdateRule
from hopfield.updates.runs import relax
from mads.common.arguments import check_count, check_keywords
from mads.common.errors import InputError
from mads.common.provenance import Provenance

MOST_RUNS = 10**4
# The landscape before learning is found only once, so it is exact up to more agents, or has more starts.
_EXACT_BEFORE, _STARTS_BEFORE = 24, 2000
_RUNS, _RUNS_IF_LARGE = 40, 10
_LARGE = 200  # agents


def trials(
    network: NetworkSource,
    *,
    runs: int | None = None,
    update: str = "random",
    ties: str = "stay",
    seed: int = 0,
    **learning: Any,
) -> Trials:
    """Let a network learn many times from the same weights, and judge the landscape after each run.

    The optimum is found as in `solve`, apart from learning.

    Args:
        network: A network, or anything that `load` takes.
        runs: By default 40, and 10 beyond 200 agents.
        seed: That of the first run. It draws the seeds of the others.
        update, ties: The rule of the landscapes, as in `landscape`.
        learning: Other keywords of `learn`.
    """
    check_keywords(learning, learn)
    network = learner_of(network, learning.get("field_agent", False))
    samples = None if network.size <= (_EXACT_BEFORE if network.symmetric else EXACT_AGENTS) else _STARTS_BEFORE
    return repeat(landscape(network, update=update, ties=ties, samples=samples, seed=seed), runs, seed, learning)


def repeat(before: Landscape, runs: int | None, seed: int, learning: dict[str, Any], *seen: Landscape) -> Trials:
    """`trials` from a known landscape. Where the optimum is not proved, the landscapes `seen` may improve on it."""
    network, rule = before.network, before.rule
    if learning.get("protocol") == SLOW_LIMIT:
        raise InputError("The slow limit has no noise, so all its runs are the same. Use 'hopfield learn' for it.")
    if runs is None:
        runs = _RUNS if network.size <= _LARGE else _RUNS_IF_LARGE
    runs = check_count("runs", runs, MOST_RUNS)
    seeds = [seed, *random_stream(seed, 7).integers(10**9, size=runs - 1).tolist()]

    def run(run_seed: int) -> tuple[np.ndarray, np.ndarray, Provenance]:
        learned = learn(network, seed=run_seed, ties=rule.ties, **learning)
        return *_end_states(learned.network, rule, run_seed), learned.provenance

    ends, shares, records = zip(*in_parallel(run, seeds, "Learning many times"), strict=True)
    judge = judge_by(network.truth, [before, *seen], ends)
    found = [_judged(judge, *each) for each in zip(seeds, ends, shares, strict=True)]
    settings = {**before.provenance.parameters, **records[0].parameters, "runs": runs}
    met = np.concatenate([*map(all_states, (before, *seen)), *ends])
    qualities = over_states(judge.yardstick.measure, met)
    (best,) = spell(met[qualities.argmax() if judge.yardstick.maximised else qualities.argmin()])
    return Trials(before, judge, tuple(found), best, Provenance(settings, records[0].tolerances, seed))


def _end_states(network: Network, rule: UpdateRule, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The states [state, agent] in which play ends, and their probabilities."""
    if network.size <= EXACT_AGENTS:
        found = landscape(network, update=rule.update, ties=rule.ties)
        lengths = [len(attractor.spins) for attractor in found.attractors]
        return all_states(found), np.repeat(found.basins / lengths, lengths)
    ends = random_spins(random_stream(seed, 1), STARTS, network.size)
    relax(network, rule, ends, seed)
    return ends, np.full(STARTS, 1 / STARTS)


def _judged(judge: NetworkJudge, seed: int, ends: np.ndarray, shares: np.ndarray) -> Trial:
    optimal, mirrored = None, 0.0
    if judge.surface:
        best, images = (over_states(judge.surface.levels, spins) == judge.level for spins in (ends, -ends))
        optimal, mirrored = (min(round(float(shares[chosen].sum()), 12), 1.0) for chosen in (best, images & ~best))
    quality = float(np.average(over_states(judge.yardstick.measure, ends), weights=shares))
    return Trial(seed, optimal, quality, round(leading_share(ends, shares), 12), mirrored)
