"""What the agents earn at any states."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import sympy as sp

from mads.models.expressions.constants import to_float
from mads.models.game.game import Face, Floats, Game
from mads.models.game.learners import Learner
from mads.models.grids.density import Density
from mads.models.spec.model import Model
from mads.numeric.chart import ABSENT
from mads.numeric.system import System
from mads.rules import language
from mads.rules.dynamics import Dynamics
from mads.rules.rule import Rule
from mads.rules.time import FLOW


class Earnings(NamedTuple):
    """`payoffs` and `regret` are [..., agent], and `welfare` is [...]. They are NaN where a reward has no value.

    Regret is the best action's reward less the payoff. In a Markov game a strategy's payoff is its state's value, and
    the welfare is the players' average reward in the long run. A costly link's game counts once in the welfare.
    """

    payoffs: Floats
    regret: Floats
    welfare: Floats


class _Readout(Dynamics):
    """Its field is the reward itself, so the kernels that run the equations give the rewards too."""

    fields, is_logarithmic, ignores_common_reward = (language.reward,), True, False


_READER = Learner(_Readout(Rule("readout", change=language.reward), FLOW), ())


def earnings_in(model: Model, logs: Floats) -> Earnings:
    return earnings(model.evaluated, logs, {model.position(name): density for name, density in model.densities.items()})


def earnings(game: Game, logs: Floats, densities: Mapping[int, Density] | None = None) -> Earnings:
    """At log x [..., entry], in an evaluated game. An agent in `densities` may play any action of its interval."""
    if not game.agents:
        nobody = np.zeros((*logs.shape[:-1], 0))
        return Earnings(nobody, nobody, nobody.sum(axis=-1))
    firsts, x = game.offsets[: game.agents], np.exp(logs[..., : game.actions])
    paid = rewards(game, logs)[..., : game.actions]
    payoffs = np.add.reduceat(np.where(x > 0, paid, 0) * x, firsts, axis=-1)
    with np.errstate(invalid="ignore"):
        # As a sum of shortfalls, the regret keeps its digits where it is tiny.
        shortfalls = np.repeat(np.maximum.reduceat(paid, firsts, axis=-1), game.sizes[: game.agents], axis=-1) - paid
        regret = np.add.reduceat(np.where(x > 0, shortfalls, 0) * x, firsts, axis=-1)
    for agent, density in (densities or {}).items():
        regret[..., agent] = np.maximum(
            regret[..., agent], density.largest(paid[..., density.part]) - payoffs[..., agent]
        )
    weights = np.tile(time_in_states(game, logs), game.chain.players) if game.chain else 1
    welfare = (payoffs * weights).sum(axis=-1) if game.for_welfare is game else earnings(game.for_welfare, logs).welfare
    return Earnings(payoffs, regret, welfare)


def rewards(game: Game, logs: Floats) -> Floats:
    """Each action's expected reward [..., entry]. On a face, a formula gives way to its limit."""
    rows, absent = logs.reshape(-1, game.size), np.isinf(logs).reshape(-1, game.size)
    if not (game.stage_formulas and absent.any()):
        return _on_face(game, game.interior, rows).reshape(logs.shape)
    patterns, which = np.unique(absent, axis=0, return_inverse=True)
    out = np.empty(rows.shape)
    for number, pattern in enumerate(patterns):
        out[which.ravel() == number] = _on_face(game, game.face_of(~pattern), rows[which.ravel() == number])
    return out.reshape(logs.shape)


def time_in_states(game: Game, logs: Floats) -> Floats:
    """The share of rounds that a Markov game spends in each state [..., state], if the strategies stay as they are.

    Where that depends on the first state, each is taken as equally likely.
    """
    assert game.chain
    states, x = game.chain.states, game.linear(logs.reshape(-1, game.size))
    moves = np.empty((states, states, len(x)))
    for state, table in enumerate(_chances(game)):
        joint = np.ones((1, len(x)))
        for part in game.slices[state : game.chain.blocks : states]:
            joint = (joint[:, None] * x[:, part].T).reshape(len(joint) * (part.stop - part.start), len(x))
        moves[state] = table.reshape(-1, states).T @ joint
    # The elimination of Grassmann, Taksar and Heyman never subtracts, so even a tiny chance of a restart counts.
    moves.clip(0, out=moves)
    moves += 1e-150
    for last in range(states - 1, 0, -1):
        moves[:last, last] /= moves[last, :last].sum(axis=0)
        for row in moves[:last]:  # one at a time stays in the processor's cache
            row[:last] += row[last] * moves[last, :last]
    shares = np.ones((states, len(x)))
    for state in range(1, states):
        shares[state] = (shares[:state] * moves[:state, state]).sum(axis=0)
        shares[: state + 1] /= shares[: state + 1].sum(axis=0)
    return np.where(shares > 1e-100, shares, 0).T.reshape(*logs.shape[:-1], states)


@lru_cache(4)
def _chances(game: Game) -> list[Floats]:
    return [np.vectorize(to_float)(table) for table in game.chain.tables] if game.chain else []


def _on_face(game: Game, face: Face, logs: Floats) -> Floats:
    system, infinite = _reader(game, face)
    u = np.hstack([np.minimum(-logs[:, : game.actions], ABSENT), logs[:, game.actions :]])
    return system.field(u) + infinite


@lru_cache(16)
def _reader(game: Game, face: Face) -> tuple[System, Floats]:
    """And for each action the part of its reward that is no finite number."""
    game, infinite = game.without_priors().with_limits_on(face), np.zeros(game.size)
    for formula in game.formulas:
        for entry, reward in enumerate(formula.rewards, game.offsets[formula.agent]):
            if reward.has(sp.nan, sp.oo, -sp.oo):
                infinite[entry] += float(reward) if reward in (sp.oo, -sp.oo) else np.nan
    game = game.with_formulas(lambda reward: sp.S.Zero if reward.has(sp.nan, sp.oo, -sp.oo) else reward)
    still = tuple(variable._replace(growth=sp.S.Zero, ends=()) for variable in game.variables)
    return System(replace(game, learners=(_READER,) * game.agents, variables=still), measure=False), infinite
