"""Agents who sample their actions and learn from what they receive, round by round.

The state is v = beta Q, so that x = softmax(v). Given its own action, what an agent receives has the mean R:

- A table pays its entry at the actions played. An agent that stands in a table once more, as in self-play, draws
  afresh for that axis, because the flow multiplies its probabilities as if they were independent.
- A formula pays its value at the current probabilities. At sampled actions, a nonlinear one would have another mean.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.integrate import solve_ivp

from mads.common.errors import ComputationError
from mads.common.jit import compiled
from mads.models.game import Floats, Game
from mads.numeric.arrays import Integers, rewards_at
from mads.numeric.system import System

_WORK_PER_SPELL = 10_000_000  # about a tenth of a second


class _Uncentred(System):
    """The flow ignores a payoff that all of an agent's actions share. Learners do not."""

    @cached_property
    def tables(self) -> list[Floats]:
        distinct = {id(term.table): term.table for term in self.game.terms}
        floats = {key: np.asarray(table, dtype=float) for key, table in distinct.items()}
        return [floats[id(term.table)] for term in self.game.terms]


class _Tables(NamedTuple):
    entries: Floats
    heads: Integers  # for each table: the receiving agent, where its entries start, and where its axes end
    axes: Integers  # for each opponent of each table: the agent, and whether it draws afresh


class _Rule(NamedTuple):
    weighted: bool
    batch: int  # rounds between updates
    gain: Floats  # for each agent, the weight of one reward in v
    loss: Floats  # for each agent, the share of v that one update forgets


class Learners:
    """The stochastic agents of an evaluated game."""

    def __init__(self, game: Game) -> None:
        self.system = _Uncentred(game, "arrays")
        self._formulas = System(replace(game, terms=()), "arrays") if game.formulas else None

    @cached_property
    def work(self) -> int:
        """The cost of one round, in units of roughly 10 ns."""
        game = self.system.game
        operations = sum(reward.count_ops() for reward in {r for formula in game.formulas for r in formula.rewards})
        return 2 * game.size + len(self._tables.axes) + (10 + int(operations) // 8 if game.formulas else 0)

    @cached_property
    def largest_payoff(self) -> Floats:
        """For each agent, a bound on the size of what its tables pay in one round."""
        sizes = [np.abs(table).max() for table in self.system.tables]
        return np.bincount(self._tables.heads[:, 0], sizes, len(self.system.sizes)).astype(float)

    def rewards(self, v: Floats) -> Floats:
        """R at one state, with every payoff as it is given."""
        out = np.empty(len(v))
        rewards_at(self.system.reals, self.system.layout, self.probabilities(v), out)
        return out

    def probabilities(self, v: Floats) -> Floats:
        x = np.empty(len(v))
        _softmax(np.array(v), self.system.offsets, x)
        return x

    def play(
        self,
        start: Floats,
        times: Floats,
        rounds: float,
        weighted: bool,
        generator: np.random.Generator,
        advanced: Callable[[float], None] = lambda _: None,
    ) -> Floats:
        """v at each of the ascending `times`, with `rounds` rounds to a unit of time: [time, N].

        The agents of a map keep their probabilities for the `rounds` rounds of a step, and then update once.
        """
        system = self.system
        batch = int(rounds) if system.game.discrete else 1
        rule = _Rule(weighted, batch, system.beta / rounds, system.alpha / (rounds / batch))
        stops = np.floor(times * rounds * (1 + 1e-14)).astype(np.int64)  # 0.29 * 100 is just below 29
        formulas = (self._formulas.reals, self._formulas.layout) if self._formulas else (np.empty(0), stops[:0])
        v, earned, out = np.array(start, dtype=float), np.zeros(len(start)), np.empty((len(times), len(start)))
        done = 0
        for row, stop in enumerate(stops):
            while done < stop:
                count = min(stop - done, 1 + _WORK_PER_SPELL // self.work)
                if not _play(self._tables, *formulas, system.offsets, rule, generator, v, earned, done % batch, count):
                    raise ComputationError(_not_finite("learners", (done + count) / rounds))
                done += count
                advanced(count / rounds)
            out[row] = v
        return out

    def printed_mean_field(self, start: Floats, times: Floats, tolerance: float) -> Floats:
        """v at each time under dv/dt = beta x R - alpha v, or for a map under steps of that size: [time, N]."""
        alpha, beta = self.system.alpha[self.system.owner], self.system.beta[self.system.owner]
        # An absent action has v = -inf, which no solver takes. Only a map that forgets everything brings it back.
        absent = np.isinf(start)
        lasting = absent & ~(self.system.game.discrete & (alpha == 1))

        def drift(time: float, v: Floats) -> Floats:
            state = np.where(lasting if time else absent, -np.inf, v)
            if not np.isfinite(rewards := self.rewards(state)).all():
                raise ComputationError(_not_finite("mean field", time))
            return beta * self.probabilities(state) * rewards - alpha * v

        follow = _iterate if self.system.game.discrete else _integrate
        out = follow(drift, np.where(absent, 0.0, start), times, tolerance)
        return np.where(np.where(times[:, None] > 0, lasting, absent), -np.inf, out)

    @cached_property
    def _tables(self) -> _Tables:
        distinct = {id(table): table for table in self.system.tables}
        first = dict(zip(distinct, np.cumsum([0, *(table.size for table in distinct.values())]), strict=False))
        heads, axes = [], []
        for term, table in zip(self.system.game.terms, self.system.tables, strict=True):
            axes += [(agent, agent in (term.agent, *term.against[:k])) for k, agent in enumerate(term.against)]
            heads.append((term.agent, first[id(table)], len(axes)))
        return _Tables(
            np.concatenate([np.empty(0), *(table.ravel() for table in distinct.values())]),
            np.array(heads, dtype=np.int64).reshape(-1, 3),
            np.array(axes, dtype=np.int64).reshape(-1, 2),
        )


def _not_finite(what: str, time: float) -> str:
    return f"The {what} met a reward that is not finite by t = {time:g}. Check the reward formulas, or stop earlier."


def _iterate(drift: Callable[[float, Floats], Floats], v: Floats, times: Floats, _tolerance: float) -> Floats:
    out, step = np.empty((len(times), len(v))), 0
    for row, time in enumerate(times):
        while step < time:
            v, step = v + drift(step, v), step + 1
        out[row] = v
    return out


def _integrate(drift: Callable[[float, Floats], Floats], v: Floats, times: Floats, tolerance: float) -> Floats:
    if times[-1] == 0:
        return np.tile(v, (len(times), 1))
    # scipy's first step assumes that time is of order 1, so the whole span is made so.
    span = times[-1]
    shares, rows = np.unique(times / span, return_inverse=True)
    solution = solve_ivp(
        lambda share, v: span * drift(span * share, v), (0, 1), v, "DOP853", shares, rtol=1e-13, atol=tolerance
    )
    if not solution.success:
        raise ComputationError(f"The mean field cannot be followed to t = {span:g}. {solution.message} Stop earlier.")
    return solution.y.T[rows]


@compiled
def _softmax(v: Floats, offsets: Integers, x: Floats) -> None:
    for agent in range(len(offsets) - 1):
        most, total = -np.inf, 0.0
        for i in range(offsets[agent], offsets[agent + 1]):
            most = max(most, v[i])
        for i in range(offsets[agent], offsets[agent + 1]):
            x[i] = np.exp(v[i] - most)
            total += x[i]
        for i in range(offsets[agent], offsets[agent + 1]):
            x[i] /= total


@compiled(inline="always")
def _draw(x: Floats, first: int, last: int, chance: float) -> int:
    """An action, counted from `first`. Counting, where a search would branch, is faster on random input."""
    action, total = 0, 0.0
    for i in range(first, last - 1):
        total += x[i]
        action += total <= chance
    while action and x[first + action] == 0:  # rounding left the total short of 1
        action -= 1
    return action


@compiled
def _play(
    tables: _Tables,
    reals: Floats,
    integers: Integers,
    offsets: Integers,
    rule: _Rule,
    generator: np.random.Generator,
    v: Floats,
    earned: Floats,
    waiting: int,
    count: int,
) -> bool:
    """Play `count` rounds, after `waiting` whose rewards are still in `earned`. False if a reward is not finite."""
    (entries, heads, axes), (weighted, batch, gain, loss), agents = tables, rule, len(offsets) - 1
    x, formulas, actions, paid = np.empty(len(v)), np.zeros(len(v)), np.empty(agents, np.int64), np.empty(agents)
    for played in range(count):
        if played == 0 or waiting == 0:
            _softmax(v, offsets, x)
            if len(integers):
                rewards_at(reals, integers, x, formulas)
        for agent in range(agents):
            actions[agent] = _draw(x, offsets[agent], offsets[agent + 1], generator.random())
            paid[agent] = formulas[offsets[agent] + actions[agent]]
        axis = 0
        for table in range(len(heads)):
            entry = actions[heads[table, 0]]
            while axis < heads[table, 2]:
                first, last = offsets[axes[axis, 0]], offsets[axes[axis, 0] + 1]
                action = _draw(x, first, last, generator.random()) if axes[axis, 1] else actions[axes[axis, 0]]
                entry, axis = entry * (last - first) + action, axis + 1
            paid[heads[table, 0]] += entries[heads[table, 1] + entry]
        waiting = waiting + 1 if waiting + 1 < batch else 0
        for agent in range(agents):
            if not np.isfinite(paid[agent]):
                return False
            own = offsets[agent] + actions[agent]
            earned[own] += gain[agent] * (paid[agent] / x[own] if weighted else paid[agent])
            if waiting == 0:
                for i in range(offsets[agent], offsets[agent + 1]):
                    v[i] = earned[i] + ((1 - loss[agent]) * v[i] if loss[agent] < 1 else 0.0)
                    earned[i] = 0.0
    return True
