"""A Markov game's rewards, in a form whose intervals are narrow."""

from collections.abc import Callable

import numpy as np
import sympy as sp

from mads.models.game.game import Exacts, Game


def markov_rewards(game: Game, state: Exacts, name: Callable[[sp.Expr], sp.Expr]) -> Exacts:
    """The same as `game.rewards` on the simplices.

    Only the differences between the states' values matter to most rules, and they are far better conditioned than the
    values. Polynomials are taken without each block's last probability, so that its terms cancel at once.
    """
    chain = game.chain
    assert chain
    states, named = chain.states, np.frompyfunc(name, 1, 1)
    last = {own[-1]: 1 - sp.Add(*own[:-1]) for part in game.slices if (own := [x for x in state[part] if x.is_Symbol])}
    reduced = np.frompyfunc(lambda own: sp.expand(own.xreplace(last)) if own.is_polynomial() else own, 1, 1)
    stage = game.stage_rewards(list(state))
    strategies, stages = ([vector[part] for part in game.slices] for vector in (state, stage))
    transitions = chain.transitions(strategies)
    means = np.reshape([x @ own for x, own in zip(strategies, stages[: chain.blocks], strict=False)], (-1, states))
    gaps = np.full(means.shape, sp.S.Zero, dtype=object)
    levels = []
    for own, mean, discount in zip(gaps, means, chain.discounts, strict=True):
        matrix = np.eye(states, dtype=int) - (transitions - transitions[0]) * discount
        rows = named(reduced(np.column_stack([matrix[1:, 1:], (mean[1:] - mean[0]) * (1 - discount)])))
        for k in range(states - 1):  # each leading block is an M-matrix plus a positive one of rank 1, so no pivot is 0
            rows[k, k + 1 :] = named(rows[k, k + 1 :] * name(1 / rows[k, k]))
            for other in set(range(states - 1)) - {k}:
                rows[other, k + 1 :] = named(rows[other, k + 1 :] - rows[k, k + 1 :] * rows[other, k])
        own[1:] = rows[:, -1]
        levels.append(name(discount * (mean[0] + discount / (1 - discount) * (transitions[0] @ own))))
    found = [
        reduced(own) + levels[block // states] for block, own in enumerate(chain.rewards(strategies, stages, gaps))
    ]
    return np.concatenate([*found, *stages[chain.blocks :]])
