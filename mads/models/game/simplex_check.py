"""The test that a typed rule keeps an agent's probabilities on the simplex."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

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
    terms = tuple(term for term in game.terms if term.agent == agent)
    formulas = tuple(formula for formula in game.formulas if formula.agent == agent)
    game = replace(game, terms=terms, formulas=formulas, chain=None)
    for state in _states(game, agent):
        # In floats, as sympy can take minutes over the exponential of a long exact constant.
        rates = {name: _rounded(rate) for name, rate in game.with_rates_at(state).learners[agent].values.items()}
        shares, rewards = list(map(_rounded, state[part])), list(map(_rounded, game.rewards(state)[part]))
        values = {language.x: shares, language.reward: rewards, **rates}
        if sp.nan in rewards:
            continue
        changes = [each.evalf(_DIGITS) for each in Components(size, values)(change).flat]
        if not all(each.is_real for each in changes):
            continue
        where = f"at x = ({', '.join(f'{round(float(x), 3):g}' for x in state[part][:8])})"
        total = sum(changes)
        if abs(total) > _NOISE * (1 + max(map(abs, changes))):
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
    generator = np.random.default_rng(0)
    blocks = [range(part.start, part.stop) for part in game.slices[: game.agents]]
    actions, others = blocks[agent], blocks[:agent] + blocks[agent + 1 :]
    tried = actions[:_TRIED_ACTIONS] if len(actions) > 1 else ()
    lacking = [set(), *({action} for action in tried), *(set(actions) - {action} for action in tried)]
    others_lacking: list[set[int]] = [set()]
    if game.discrete:  # only a map's step can be too long, and it is longest where the rewards are extreme
        for played in range(_TRIED_ACTIONS):
            others_lacking.append({entry for block in others for entry in block if entry != block[played % len(block)]})
    for ours, theirs in product(lacking, others_lacking):
        drawn = list(map(sp.Integer, generator.integers(1, 100, game.size).tolist()))
        weights = [_NEARLY_ABSENT if entry in ours or entry in theirs else weight for entry, weight in enumerate(drawn)]
        totals = [sum(weights[entry] for entry in block) for block in blocks]
        state = [weights[entry] / total for block, total in zip(blocks, totals, strict=True) for entry in block]
        for variable, percent in zip(game.variables, drawn[game.actions :], strict=True):
            low, high = variable.range or (variable.typical, variable.typical)
            state.append(low + (high - low) * percent / 100)
        yield state
