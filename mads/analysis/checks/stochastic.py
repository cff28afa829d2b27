"""Stochastic agents against the equations that they average to.

The comparison spans too short a time for chaos or stiffness to amplify noise. Each agent's gap is measured in units of
its own speed, and is held to a bound on the noise, which falls as the square root of the number of rounds.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mads.analysis.checks.check import Check, Skipped
from mads.common.errors import ComputationError
from mads.common.runtime.threads import in_threads
from mads.models.game.game import Floats, Game
from mads.models.game.terms import Term
from mads.models.spec.model import Model
from mads.numeric.integrate.orbits import orbit
from mads.numeric.integrate.stochastic import StochasticLearners, Update

MAX_AGENTS = 12
_WORK = 5_000_000  # of one run, in the units of `StochasticLearners.work`
_RUNS = 4
_SLOWING = 16
_SPREAD = 3.5  # the gap allowed, over the bound on its standard deviation
_ROUNDING = 1e-4  # in an agent's units, which are never below _SMALLEST_UNIT
_SMALLEST_UNIT = 1e-6
_LOOSEST = 0.5  # a larger tolerance, as a share of the motion, would pass learners that hardly learn
_MAX_ENTRIES = 100_000
_HABITS = {
    "weighted": "divide each reward by the probability of its action",
    "printed": "take each reward as it comes",
    "full": "see what each action would have earned",
}


@dataclass(frozen=True)
class _Trial:
    learners: StochasticLearners
    start: Floats
    span: float
    units: Floats  # for each entry of u, about the most that it can move within the span
    kicks: Floats  # the share of that which comes from rewards
    scope: str

    def size(self, change: Floats) -> float:
        return float(np.sqrt(np.mean((self.learners.weighted.centred(change) / self.units) ** 2)))


def learner_checks(model: Model, seed: int = 0) -> Iterator[Check | Skipped]:
    """Under each rule, the learners' gap from the mean field at two speeds of learning, as a share of its motion."""
    if not model.is_plain or not all(learner.is_boltzmann for learner in set(model.evaluated.learners)):
        return
    target = model.game.time.noun
    names: dict[Update, str] = {
        "weighted": f"Sampling agents follow the {target}",
        "printed": "Unweighted sampling agents follow their average",
        "full": f"Fully informed agents follow the {target}",
    }
    generator = np.random.default_rng(seed)
    trial = _trial(model, generator)
    for update, name in names.items():
        try:
            yield from [Skipped(name, trial)] if isinstance(trial, str) else _compare(trial, update, name, generator)
        except ComputationError as error:
            yield Skipped(name, str(error))


def _compare(trial: _Trial, update: Update, name: str, generator: np.random.Generator) -> Iterator[Check | Skipped]:
    learners, start, times = trial.learners, trial.start, np.array([trial.span])
    system = learners.mean_field(update)
    end = orbit(system, start, times, 1e-12)[0]
    motion, x = trial.size(end - start), np.exp(system.log_state(start))
    squared_weights = {"weighted": 1 / x, "printed": x, "full": np.ones(len(x))}[update]  # of a reward, on average
    noise = float(np.sqrt(np.mean(trial.kicks**2 * squared_weights)))
    most = max(_SLOWING, _WORK // learners.work)
    # The second term is the error of taking finite steps.
    allowed = {count: _SPREAD * noise / count**0.5 + 2 / count + _ROUNDING for count in (most // _SLOWING, most)}
    if not allowed[most] <= _LOOSEST * motion:
        yield Skipped(name, f"Over {most:,} rounds, the noise of sampling would hide what the agents learn.")
    for count, gap in allowed.items():
        if gap <= _LOOSEST * motion:
            play = partial(learners.play, start, times, count / trial.span, update)
            ends = np.vstack(in_threads(play, generator.spawn(_RUNS)))
            method = (
                f"{_RUNS} runs to t = {trial.span:.3g} of {trial.scope}, who sample their actions and "
                f"{_HABITS[update]}. Their root-mean-square gap from the averaged equation, as a share of its motion, "
                "must stay within a bound on the noise, which falls as the square root of the rounds."
            )
            yield Check(f"{name} ({count:,} rounds)", 0.0, trial.size(ends - end) / motion, gap / motion, method)


def _trial(model: Model, generator: np.random.Generator) -> _Trial | str:
    """Where and for how long to compare, or else why that cannot be done."""
    game, scope = model.evaluated, "the agents"
    if len(game.sizes) > MAX_AGENTS and not game.formulas:
        game = _patch(game)
        scope = f"{len(game.sizes)} of the {len(model.agents):,} agents, with the payoffs among them"
    if game.size + game.table_entries > _MAX_ENTRIES:
        return "The model has too many actions to sample them all in a quick check. `mads learn` takes the time."
    learners = StochasticLearners(game)
    system = learners.weighted
    alpha, beta = learners.alpha[system.owner], learners.beta[system.owner]
    starts = [u for u in -generator.uniform(-1, 1, (8, game.size)) if np.isfinite(learners.rewards(u)).all()]
    if not starts:
        return "The reward formulas are not finite at the random starts that were tried."
    start = max(starts, key=lambda u: _least_pull(learners, u))
    expected = np.maximum.reduceat(np.abs(learners.rewards(start)), system.offsets[:-1])
    kicks = beta * np.hypot(learners.largest_payoff, expected)[system.owner]
    if not (kicks * (system.sizes[system.owner] > 1)).any():
        return "No agent learns from a reward."
    span = 1.0 if game.discrete else _calm_span(learners, start, kicks + alpha, generator)
    if span is None:
        return "The reward formulas change too sharply for a quick check."
    units = np.maximum(span * (kicks + alpha), _SMALLEST_UNIT)
    return _Trial(learners, start, span, units, span * kicks / units, scope)


def _drifts(learners: StochasticLearners, u: Floats) -> list[Floats]:
    return [system.field(u) for system in (learners.weighted, learners.unweighted)]


def _least_pull(learners: StochasticLearners, u: Floats) -> float:
    """A good start is one from which both mean fields move, and not by forgetting alone."""
    system = learners.weighted
    pulls = [learners.beta[system.owner] * learners.rewards(u), *_drifts(learners, u)]
    return float(np.abs(system.centred(np.array(pulls))).sum(axis=1).min())


def _calm_span(
    learners: StochasticLearners, start: Floats, speeds: Floats, generator: np.random.Generator
) -> float | None:
    """A time within which no reward changes by much, along either mean field or wherever noise may lead."""
    beta, rewards = learners.beta[learners.weighted.owner], learners.rewards(start)
    directions = [share * drift for drift in _drifts(learners, start) for share in (0.25, 0.5, 1, 1.5)]
    directions += list(speeds * generator.uniform(-0.5, 0.5, (8, len(start))))
    for span in 0.5 / speeds.max() / 2.0 ** np.arange(16):
        changes = (beta * np.abs(learners.rewards(start + span * direction) - rewards) for direction in directions)
        if all((change <= speeds / 4).all() for change in changes):
            return float(span)
    return None


def _patch(game: Game) -> Game:
    """The first agents that the tables join, with the tables among them."""
    kept: dict[int, int] = {}
    terms = []
    for term in game.terms:
        new = [agent for agent in dict.fromkeys((term.agent, *term.against)) if agent not in kept]
        if not kept or not new or len(kept) + len(new) <= MAX_AGENTS:
            kept |= {agent: position for position, agent in enumerate(new, len(kept))}
            terms.append(Term(kept[term.agent], tuple(kept[agent] for agent in term.against), term.table))
    sizes, learners = zip(*((game.sizes[agent], game.learners[agent]) for agent in kept or [0]), strict=True)
    return replace(game, sizes=sizes, learners=learners, terms=tuple(terms))
