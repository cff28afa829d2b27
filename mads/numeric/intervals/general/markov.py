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
    mixed = ([x for x in state[part] if x.is_Symbol] for part in game.slices[: game.agents])
    lasts = {block[-1]: 1 - sp.Add(*block[:-1]) for block in mixed if block}
    reduced = np.frompyfunc(lambda entry: sp.expand(entry.xreplace(lasts)) if entry.is_polynomial() else entry, 1, 1)
    stage = game.stage_rewards(list(state))
    strategies, stages = ([vector[part] for part in game.slices] for vector in (state, stage))
    transitions, states = chain.transitions(strategies), chain.states
    payoffs = [x @ rewards for x, rewards in zip(strategies, stages[: chain.blocks], strict=False)]
    gaps, levels = [], []  # for each player: the values less that of the first state, and what that one adds
    for means, discount in zip(np.reshape(payoffs, (-1, states)), chain.discounts, strict=True):
        matrix = np.eye(states, dtype=int) - (transitions - transitions[0]) * discount
        augmented = reduced(np.column_stack([matrix[1:, 1:], (means[1:] - means[0]) * (1 - discount)]))
        gaps.append(np.append(sp.S.Zero, _solved(augmented, name)))
        levels.append(name(discount * (means[0] + discount / (1 - discount) * (transitions[0] @ gaps[-1]))))
    by_block = enumerate(chain.rewards(strategies, stages, np.array(gaps)))
    found = [reduced(rewards) + levels[block // states] for block, rewards in by_block]
    return np.concatenate([*found, *stages[chain.blocks :]])


def _solved(augmented: Exacts, name: Callable[[sp.Expr], sp.Expr]) -> Exacts:
    """Gauss-Jordan elimination. Each leading block is an M-matrix plus a positive one of rank 1, so no pivot is 0."""
    named = np.frompyfunc(name, 1, 1)
    rows = named(augmented)
    for k in range(len(rows)):
        rows[k, k + 1 :] = named(rows[k, k + 1 :] * name(1 / rows[k, k]))
        for other in set(range(len(rows))) - {k}:
            rows[other, k + 1 :] = named(rows[other, k + 1 :] - rows[k, k + 1 :] * rows[other, k])
    return rows[:, -1]
