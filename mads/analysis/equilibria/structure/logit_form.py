"""The game of logit responses that has a model's fixed points. The exact and the interval methods work on that.

It is found from the form of each agent's derived rest condition, whatever its rule is called.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp
from flint import fmpq

from mads.models.expressions.constants import sign
from mads.models.game.game import AnyGame, Game
from mads.models.game.learners import Learner
from mads.models.game.terms import Formula
from mads.rules.dynamics import Response, dynamics_of
from mads.rules.language import alpha, beta, reward, x
from mads.rules.rule import Rule
from mads.symbolic.derive.equations import components

_MAX_RESHAPED_SIZE, _MAX_RESHAPED_ENTRIES = 60, 2000
_RESPONSE = Rule("logit response", growth={"": beta * reward - alpha * sp.log(x)})


@dataclass(frozen=True, eq=False)
class LogitForm(Game):
    """An agent rests where beta R - alpha log x is the same for all the actions that it uses. No rate is negative."""

    has_same_dynamics: bool = False  # as the model, and so the same stability
    has_same_rewards: bool = False

    @cached_property
    def alpha(self) -> tuple[sp.Expr, ...]:
        return tuple(learner.rates[0] for learner in self.learners)

    @cached_property
    def beta(self) -> tuple[sp.Expr, ...]:
        return tuple(learner.rates[1] for learner in self.learners)


def logit_form(game: Game) -> LogitForm | None:
    if game.chain or game.varying_rates or any(own.range is None for own in game.variables):
        return None
    responses = {learner: found for learner in set(game.learners) if (found := _response(learner))}
    if len(responses) < len(set(game.learners)):
        return None
    dynamics = dynamics_of(_RESPONSE, game.time, False, frozenset())
    learners = tuple(game.by_agent(lambda own: Learner(dynamics, responses[own][:2])))
    is_same = all(own.dynamics.response and sign(own.memory_loss) != -1 for own in responses)
    form = LogitForm(
        game.sizes, learners, game.terms, game.formulas, game.constants, is_same, True, variables=game.variables
    )
    shapes = {response.reward for response in responses.values()}
    if shapes == {reward}:
        return form
    if shapes == {-reward}:
        negated = form.mapped(lambda entry: -entry).with_formulas(lambda formula: -formula)
        return replace(negated, learners=learners, has_same_rewards=False)
    if game.size > _MAX_RESHAPED_SIZE or game.table_entries > _MAX_RESHAPED_ENTRIES:
        return None
    by_shape = {shape: _components(game, shape) for shape in shapes}
    agents = enumerate(zip(game.learners, game.slices, strict=True))
    formulas = tuple(Formula(agent, tuple(by_shape[responses[own].reward][part])) for agent, (own, part) in agents)
    return replace(form, terms=(), formulas=formulas, has_same_rewards=False)


def in_rationals(game: AnyGame) -> AnyGame | None:
    """The game in flint rationals, which are much faster than sympy's."""
    return None if game.formulas or not game.is_rational else game.mapped(lambda entry: fmpq(entry.p, entry.q))


def _components(game: Game, shape: sp.Expr) -> list[sp.Expr]:
    return components(game, lambda _: shape)


def _response(learner: Learner) -> Response | None:
    """With the signs of the rates moved into the reward. Nash equilibria are among the rest points at alpha = 0."""
    if learner.dynamics.rule.rests_at_nash:
        return Response(sp.S.Zero, learner.values.get(beta, sp.S.One), reward)
    if (rest := learner.rest) is None or None in (signs := [sign(rest.loss), sign(rest.gain)]):
        return None
    of_loss, of_gain = (own or 1 for own in signs)
    return Response(rest.loss * of_loss, rest.gain * of_gain, rest.reward * of_loss * of_gain)
