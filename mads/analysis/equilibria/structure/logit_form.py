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

_MAX_RESHAPED_SIZE, _MAX_RESHAPED_ENTRIES = 60, 2000  # actions and payoffs, which sympy then multiplies out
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
    if game.chain or game.variables:
        return None
    responses = {}
    for learner in set(game.learners):
        response = _response(learner)
        if response is None:
            return None
        responses[learner] = response
    dynamics = dynamics_of(_RESPONSE, game.time, False, frozenset())
    learners = tuple(
        game.by_agent(lambda learner: Learner(dynamics, (responses[learner].loss, responses[learner].gain)))
    )
    is_same = all(learner.dynamics.response and sign(learner.memory_loss) != -1 for learner in responses)
    form = LogitForm(game.sizes, learners, game.terms, game.formulas, game.constants, is_same, True)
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
    formulas = tuple(
        Formula(agent, tuple(by_shape[responses[learner].reward][part])) for agent, (learner, part) in agents
    )
    return replace(form, terms=(), formulas=formulas, has_same_rewards=False)


def without_kinks_at_rest(game: Game) -> Game:
    """A game whose fixed points include the game's own, for one that has no logit form.

    A rule that rests at Nash equilibria has a kink at each, which defeats Newton's and Krawczyk's methods. Selection is
    smooth, and rests there too.
    """
    selection = Learner(dynamics_of(_RESPONSE, game.time, False, frozenset()), (sp.S.Zero, sp.S.One))
    learners = tuple(game.by_agent(lambda learner: selection if learner.rests_only_at_nash else learner))
    return game if learners == game.learners else replace(game, learners=learners)


def in_rationals(game: AnyGame) -> AnyGame | None:
    """The game in flint rationals, which are much faster than sympy's."""
    return None if game.has_formulas or not game.is_rational else game.mapped(lambda entry: fmpq(entry.p, entry.q))


def _components(game: Game, shape: sp.Expr) -> list[sp.Expr]:
    return components(game, lambda _: shape)


def _response(learner: Learner) -> Response | None:
    """With the signs of the rates moved into the reward. Nash equilibria are among the rest points at alpha = 0."""
    if learner.dynamics.rule.rests_at_nash:
        return Response(sp.S.Zero, learner.values.get(beta, sp.S.One), reward)
    rest = learner.rest
    if rest is None:
        return None
    loss_sign, gain_sign = sign(rest.loss), sign(rest.gain)
    if loss_sign is None or gain_sign is None:
        return None
    # An agent that does not respond has no use for a reshaped reward.
    shaped = rest.reward * (loss_sign or 1) * gain_sign if gain_sign else reward
    return Response(rest.loss * loss_sign, rest.gain * gain_sign, shaped)
