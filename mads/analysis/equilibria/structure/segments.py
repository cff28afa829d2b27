"""A model whose variables each lie between two invariant ends, reduced to a game of tables.

If v' = (v - low)(v - high) g, then the share s = (v - low)/(high - low) has s' = s (1 - s)(low - high) g. That is the
replicator equation of a population with two actions. So where every formula is a polynomial, the fixed points and their
eigenvalues are those of a game of tables, which the exact methods solve whole, continua included.
"""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import sympy as sp

from mads.analysis.equilibria.point import FixedPoint
from mads.analysis.equilibria.structure.tabulation import tabulated
from mads.analysis.states.by_agent import ByAgent
from mads.models.expressions.constants import substituted
from mads.models.expressions.positions import probability
from mads.models.game.game import Exacts, Game
from mads.models.game.terms import Formula
from mads.models.game.variables import VariableBlock
from mads.models.kinds.parts import Agent, Payoff
from mads.models.spec.model import Model
from mads.rules.rule import rule_names
from mads.symbolic.derive.domain import Domain

_ENDS = ("high", "low")


def as_tables(model: Model) -> Model | None:
    """The model with a population for each variable, or None if it has no such form."""
    game = model.evaluated
    if not game.variables or game.varying_rates or game.time.step or model.states or model.densities:
        return None
    if any(learner.dynamics.rule.name not in rule_names() for learner in set(game.learners)):
        return None  # a typed rule may name parameters, which no agent can state as its rates
    if model.rounding.uncertainty or not all(_fills_its_range(game, variable) for variable in game.variables):
        return None
    tables = tabulated(_with_shares(game))
    if tables.formulas or Domain(model, game):
        return None
    agents = [_with_numbers(model, position) for position in range(game.agents)]
    agents += [Agent(name, _ENDS, rule="replicator", alpha=0, beta=1) for name in model.variable_names]
    names = [agent.name for agent in agents]
    payoffs = [Payoff(names[term.agent], [names[other] for other in term.against], term.table) for term in tables.terms]
    return Model(agents, payoffs)


def with_variables(model: Model, point: FixedPoint) -> FixedPoint:
    """A fixed point of `as_tables(model)` as one of the model."""
    actions = model.game.actions
    ranges = np.array(
        [[Fraction(end.p, end.q) for end in variable.range or ()] for variable in model.evaluated.variables]
    )

    def values(shares: Exacts, ends: Exacts) -> Exacts:
        return np.asarray(shares[..., 0::2] * ends[:, 1] + shares[..., 1::2] * ends[:, 0])

    def exactly(states: ByAgent | None) -> ByAgent | None:
        if states is None:
            return None
        return ByAgent(model, np.hstack([states.flat[..., :actions], values(states.flat[..., actions:], ranges)]))

    logs, exact = point.log_state.flat, exactly(point.exact_state)
    rounded = values(np.exp(logs[actions:]), ranges.astype(float)) if exact is None else exact.flat[actions:]
    return replace(
        point,
        model=model,
        log_state=ByAgent(model, np.append(logs[:actions], rounded.astype(float))),
        exact_state=exact,
        corners=exactly(point.corners),
        nash_corners=None,  # a variable is no player, but was taken for one there
        error=point.error and point.error * max(1.0, 2 * float(np.abs(ranges).max())),
    )


def _fills_its_range(game: Game, variable: VariableBlock) -> bool:
    ends = {substituted(end, game.constants) for end in variable.ends}
    return variable.range is not None and all(end.is_Rational and end in ends for end in variable.range)


def _with_shares(game: Game) -> Game:
    """A game without learners for the new populations, whose formulas are all that counts."""
    values, formulas = {}, list(game.formulas)
    for number, variable in enumerate(game.variables):
        assert variable.range
        (low, high), first = variable.range, game.actions + 2 * number
        values[variable.symbol] = high * probability(first) + low * probability(first + 1)
        other_ends = [substituted(end, game.constants) for end in variable.ends]
        other_ends.remove(low)
        other_ends.remove(high)
        advantage = sp.Mul(low - high, variable.growth, *(variable.symbol - end for end in other_ends))
        formulas.append(Formula(game.agents + number, (advantage, sp.S.Zero)))
    sizes = game.sizes[: game.agents] + (2,) * len(game.variables)
    shares = replace(game, sizes=sizes, formulas=tuple(formulas), variables=())
    return shares.with_formulas(lambda formula: formula.xreplace(values))


def _with_numbers(model: Model, position: int) -> Agent:
    """An agent without roles or parameters."""
    agent, learner = model.agents[position], model.evaluated.learners[position]
    matrix = np.reshape(learner.rates[len(learner.dynamics.rates) :], (-1, len(agent.actions))).tolist()
    rates = {rate.name: value for rate, value in learner.values.items()}
    return Agent(agent.name, agent.actions, rule=learner.dynamics.rule, mutation=matrix or None, **rates)
