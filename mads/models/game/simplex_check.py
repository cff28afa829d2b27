"""The test that a typed rule keeps an agent's probabilities on the simplex."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import flint
import numpy as np
import sympy as sp

from mads.common.errors import InputError
from mads.models.expressions.constants import ball
from mads.models.game.game import Game
from mads.rules import language
from mads.rules.components import Components

_DIGITS = 60
_NEARLY_ABSENT, _NOISE = sp.Rational(1, 10**40), 1e-25
_TRIED_ACTIONS = 4


def check_stays_on_simplex(game: Game, agent: int, place: str) -> None:
    """By algebra where that settles it, and else at states near the faces. An orbit that still leaves is stopped."""
    learner, size, part = game.learners[agent], game.sizes[agent], game.slices[agent]
    change = learner.dynamics.rule.statement
    keeps_sum = language.normal_form(language.Total(change)) == 0
    if keeps_sum and learner.dynamics.is_logarithmic and (not game.discrete or learner.dynamics.response):
        return
    own: dict[str, Any] = {
        part: tuple(each for each in getattr(game, part) if each.agent == agent) for part in ("terms", "formulas")
    }
    game = replace(game, **own, chain=None)
    for state in _states(game, agent):
        rates = game.with_rates_at(state).learners[agent].values
        # In floats, as sympy can take minutes over the exponential of a long exact constant.
        shares, rewards = (list(map(_rounded, own)) for own in (state[part], game.rewards(state)[part]))
        values = {language.x: shares, language.reward: rewards, **{rate: _rounded(own) for rate, own in rates.items()}}
        if sp.nan in rewards:
            continue
        changes = [each.evalf(_DIGITS) for each in Components(size, values)(change).flat]
        if not all(each.is_real for each in changes):
            continue
        where = f"at x = ({', '.join(f'{round(float(x), 3):g}' for x in state[part][:8])})"
        if abs(total := sum(changes)) > _NOISE * (1 + max(map(abs, changes))):
            raise InputError(
                f"{place}: the rule leaves the simplex: {where} the changes add up to {float(total):.3g}, not to 0. "
                'Subtract their sum, as "x*(reward - mean(reward))" does.'
            )
        for x, step in zip(state[part], changes, strict=True):
            if (1 + step / x if game.discrete else step if x < 1e-30 else 0) < -1e-15:
                raise InputError(
                    f"{place}: the rule leaves the simplex: {where} a probability would fall below 0. "
                    + ("Take smaller steps." if game.discrete else "Let each loss be in proportion to x.")
                )


def _rounded(constant: sp.Expr) -> sp.Expr:
    with flint.ctx.workdps(2 * _DIGITS):
        value = ball(sp.S(constant))
        return sp.Float(value.mid().str(2 * _DIGITS, radius=False), 2 * _DIGITS) if value.is_finite() else sp.nan


def _states(game: Game, agent: int) -> Iterator[list[sp.Expr]]:
    """States in which the agent mixes, lacks one action or has only one, while the others mix or play one action."""
    generator, part = np.random.default_rng(0), game.slices[agent]
    actions = range(part.start, part.stop)
    tried = actions[:_TRIED_ACTIONS] if len(actions) > 1 else ()
    others = [range(own.start, own.stop) for own in game.slices[: game.agents] if own != part]
    # Only a map's step can be too long, and it is longest where the rewards are extreme.
    pure = [{i for own in others for i in own if i != own[k % len(own)]} for k in range(_TRIED_ACTIONS * game.discrete)]
    for own, theirs in product([(), *({a} for a in tried), *(set(actions) - {a} for a in tried)], [set(), *pure]):
        drawn, lacking = generator.integers(1, 100, game.size).tolist(), theirs.union(own)
        weights = [_NEARLY_ABSENT if i in lacking else sp.Integer(weight) for i, weight in enumerate(drawn)]
        yield [weight / total for own in game.slices for total in [sum(weights[own])] for weight in weights[own]]
