"""Agents who sample their actions and learn from what they receive, round by round.

The state is u = -beta Q, so that x = softmax(-u). Given its own action, what an agent receives has the mean R:

- A table pays its entry at the actions played. An agent that stands in a table once more, as in self-play, draws
  afresh for that axis, because the flow multiplies its probabilities as if they were independent.
- A formula pays its value at the current probabilities. At sampled actions, a nonlinear one would have another mean.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Literal, NamedTuple, get_args

import numpy as np
import sympy as sp

from mads.common.errors import ComputationError, InputError
from mads.common.runtime.jit import compiled
from mads.compile.binding import floats
from mads.compile.kernels.calling import REWARD, Kernel, X, field_at
from mads.compile.kernels.driver import fill_rewards, row_of
from mads.compile.kernels.tables import Integers, span
from mads.models.game.game import Floats, Game
from mads.models.game.learners import Learner
from mads.numeric.system import System
from mads.rules.dynamics import dynamics_of
from mads.rules.rule import named_rule

Update = Literal["weighted", "printed", "full"]
UPDATES: tuple[Update, ...] = get_args(Update)
_WORK_PER_CHUNK = 10_000_000  # about a tenth of a second


class _Tables(NamedTuple):
    entries: Floats
    heads: Integers  # for each table: the receiving agent, where its entries start, and where its axes end
    axes: Integers  # for each opponent of each table: the agent, and whether it draws afresh


class _Rule(NamedTuple):
    weighted: bool
    full: bool
    batch: int  # rounds between updates
    gain: Floats  # for each agent, the weight of one reward in u
    loss: Floats  # for each agent, the share of u that one update forgets


class StochasticLearners:
    """The sampling agents of an evaluated game.

    Under the weighted and the full update they average to the game's own equations, which are those of `weighted`.
    Under the printed update they average to those of `unweighted`.
    """

    def __init__(self, game: Game) -> None:
        for rule in {learner.dynamics.rule.name for learner in set(game.learners) if not learner.is_boltzmann}:
            raise InputError(f"Agents who sample their rewards average to the replicator rule, not to the rule {rule}.")
        # Only the action that is played earns, as in experience-weighted attraction with delta = 0.
        dynamics = dynamics_of(named_rule("ewa"), game.time, False, frozenset())
        learners = game.by_agent(lambda learner: Learner(dynamics, (*(learner.rest or ())[:2], sp.S.Zero)))
        self.weighted, self.unweighted = System(game), System(replace(game, learners=tuple(learners)))
        self.alpha, self.beta = (floats([learner.rates[k] for learner in learners]) for k in (0, 1))

    def mean_field(self, update: Update) -> System:
        return self.unweighted if update == "printed" else self.weighted

    @cached_property
    def work(self) -> int:
        """The cost of one round, in units of roughly 10 ns."""
        game = self.weighted.game
        operations = sum(reward.count_ops() for reward in game.distinct_rewards)
        return 2 * game.size + len(self._tables.axes) + (10 + int(operations) // 8 if game.formulas else 0)

    @cached_property
    def largest_payoff(self) -> Floats:
        """For each agent, a bound on the size of what its tables pay in one round."""
        entries, heads, _ = self._tables
        sizes = np.maximum.reduceat(np.abs(entries), heads[:, 1]) if len(heads) else entries
        return np.bincount(heads[:, 0], sizes, len(self.alpha)).astype(float)

    def rewards(self, u: Floats) -> Floats:
        """R at one state, with every payoff as it is given."""
        return _rewards(self.unweighted.kernel, u)

    def formula_rewards(self, u: Floats) -> Floats:
        """The part of R that does not come from tables."""
        return _rewards(self._formulas, u)

    def play(
        self,
        start: Floats,
        times: Floats,
        rounds: float,
        update: Update,
        generator: np.random.Generator,
        advanced: Callable[[float], None] = lambda _: None,
    ) -> Floats:
        """u at each of the ascending `times`, with `rounds` rounds to a unit of time: [time, N].

        The agents of a map keep their probabilities for the `rounds` rounds of a step, and then update once.
        """
        game = self.unweighted.game
        batch = int(rounds) if game.discrete else 1
        rule = _Rule(update == "weighted", update == "full", batch, self.beta / rounds, self.alpha / (rounds / batch))
        stops = np.floor(times * rounds * (1 + 1e-14)).astype(np.int64)  # 0.29 * 100 is just below 29
        u, earned, out = np.array(start, dtype=float), np.zeros(len(start)), np.empty((len(times), len(start)))
        done = 0
        for row, stop in enumerate(stops):
            while done < stop:
                count = min(stop - done, 1 + _WORK_PER_CHUNK // self.work)
                if not _play(self._tables, self._formulas, rule, generator, u, earned, done % batch, count):
                    raise ComputationError(
                        f"The learners met a reward that is not finite by t = {(done + count) / rounds:g}. "
                        "Check the reward formulas, or stop earlier."
                    )
                done += count
                advanced(count / rounds)
            out[row] = u
        return out

    @cached_property
    def _formulas(self) -> Kernel:
        return System(replace(self.unweighted.game, terms=())).kernel

    @cached_property
    def _tables(self) -> _Tables:
        terms, firsts = self.unweighted.game.terms, self.unweighted.binding.firsts.tolist()
        heads, axes, firsts = [], [], firsts[len(firsts) - len(terms) - 1 :]
        for term, first in zip(terms, firsts, strict=False):
            axes += [(agent, agent in (term.agent, *term.against[:k])) for k, agent in enumerate(term.against)]
            heads.append((term.agent, first - firsts[0], len(axes)))
        described = (np.array(listed, dtype=np.int64).reshape(-1, width) for listed, width in ((heads, 3), (axes, 2)))
        return _Tables(self.unweighted.parameters[firsts[0] :], *described)


def _rewards(kernel: Kernel, u: Floats) -> Floats:
    work = np.zeros(kernel.work)
    field_at(kernel, np.array(u), work, np.empty(len(u)))
    return work[REWARD * len(u) : (REWARD + 1) * len(u)]


@compiled(inline="always")
def _draw(x: Floats, first: int, last: int, chance: float) -> int:
    """An action, counted from `first`. Counting, where a search would branch, is faster on random input."""
    action, total = 0, 0.0
    for i in span(first, last - 1):
        total += x[i]
        action += total <= chance
    while action and x[first + action] == 0:  # rounding left the total short of 1
        action -= 1
    return action


@compiled
def _play(
    tables: _Tables,
    kernel: Kernel,
    rule: _Rule,
    generator: np.random.Generator,
    u: Floats,
    earned: Floats,
    waiting: int,
    count: int,
) -> bool:
    """Play `count` rounds, after `waiting` whose rewards are still in `earned`. False if a reward is not finite."""
    (entries, heads, axes), (weighted, full, batch, gain, loss) = tables, rule
    firsts, ends, parameters, integers = kernel.blocks[0], kernel.blocks[1], kernel.parameters, kernel.integers
    agents, work = len(firsts), np.zeros(kernel.work)
    x, formulas = row_of(work, X, len(u)), row_of(work, REWARD, len(u))
    actions, paid = np.empty(agents, np.int64), np.empty(len(u))
    seen = np.empty((agents, 2), np.int64)  # the range of entries whose rewards an agent learns of
    for played in range(count):
        if played == 0 or waiting == 0:
            fill_rewards(u, parameters, integers, work)
        for agent in range(agents):
            actions[agent] = _draw(x, firsts[agent], ends[agent], generator.random())
            seen[agent, 0] = firsts[agent] if full else firsts[agent] + actions[agent]
            seen[agent, 1] = ends[agent] if full else seen[agent, 0] + 1
            for i in span(seen[agent, 0], seen[agent, 1]):
                paid[i] = formulas[i]
        axis = 0
        for table in range(len(heads)):
            agent, column, columns = heads[table, 0], 0, 1
            while axis < heads[table, 2]:
                first, last = firsts[axes[axis, 0]], ends[axes[axis, 0]]
                action = _draw(x, first, last, generator.random()) if axes[axis, 1] else actions[axes[axis, 0]]
                column, columns, axis = column * (last - first) + action, columns * (last - first), axis + 1
            for i in span(seen[agent, 0], seen[agent, 1]):
                paid[i] += entries[heads[table, 1] + (np.int64(i) - firsts[agent]) * columns + column]
        waiting = waiting + 1 if waiting + 1 < batch else 0
        for agent in range(agents):
            for i in span(seen[agent, 0], seen[agent, 1]):
                if np.isfinite(paid[i]):
                    earned[i] += gain[agent] * (paid[i] / x[i] if weighted else paid[i])
                elif x[i] > 0:  # an absent action's formula may be undefined
                    return False
            if waiting == 0:
                for i in span(firsts[agent], ends[agent]):
                    u[i] = ((1 - loss[agent]) * u[i] if loss[agent] < 1 else 0.0) - earned[i]
                    earned[i] = 0.0
    return True
