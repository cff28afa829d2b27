"""Bounds on the Jacobian and on each action's advantage, over boxes of states."""

from itertools import chain

import numpy as np

from mads.models.game.game import Floats
from mads.numeric.intervals.matrices import Enclosed
from mads.numeric.intervals.rounding import EPSILON, SLACK, TINY
from mads.numeric.intervals.tables.equations import ScaledTables


def linearise(tables: ScaledTables, present: list[int], logs: Floats) -> tuple[Enclosed, Enclosed]:
    """For boxes [box, 2, present action] of log x: the field's Jacobians, and R_i - x.R on the tables' scale.

    The Jacobians are on the tangent space of the face, in log-ratios to each agent's most likely action.
    """
    game = tables.game
    ends = np.zeros((2, len(logs), game.size))
    ends[0][:, present] = np.maximum(np.exp(logs[:, 0]) * (1 - SLACK) - TINY, 0)
    ends[1][:, present] = np.exp(logs[:, 1]) * (1 + SLACK) + TINY
    x = Enclosed.between(*ends)
    rewards, gradients = _rewards_and_gradients(tables, ends)
    owner = np.repeat(np.arange(len(game.sizes)), game.sizes)
    totals = Enclosed.exactly((owner[:, None] == owner).astype(float))

    leaders = np.stack([part.start + ends[1][:, part].argmax(axis=1) for part in game.slices], axis=1)[:, owner]
    is_coordinate = (ends[1] > 0) & (leaders != np.arange(game.size))
    rest = np.nonzero(is_coordinate)[1].reshape(len(logs), -1)
    box = np.arange(len(logs))[:, None]
    leads, weights = gradients[box, rest] - gradients[box, leaders[box, rest]], x[:, None, :]
    responses = (leads - (leads * weights) @ totals) * weights
    responses = responses[box[:, :, None], np.arange(rest.shape[1])[:, None], rest[:, None, :]]
    forgetting = Enclosed.exactly(tables.forgets[owner[rest], None] * np.eye(rest.shape[1]))
    speeds = Enclosed.rounded(tables.speeds[owner[rest], None])
    return speeds * (responses - forgetting), rewards - (rewards * x) @ totals


def _rewards_and_gradients(tables: ScaledTables, ends: Floats) -> tuple[Enclosed, Enclosed]:
    """No entry of a table is positive and no probability negative, so each sum is monotone and nothing cancels."""
    game, x = tables.game, ends.reshape(-1, ends.shape[-1])
    rewards, gradients = np.zeros(x.shape), np.zeros((*x.shape, game.size))
    operations = 8
    for (agent, *against), table in tables.tables.items():
        state = len(against) + 1
        whole: list = [np.ones(len(x)), [state], np.minimum(table, 0), list(range(state))]
        factors: list = [(x[:, game.slices[opponent]], [state, axis]) for axis, opponent in enumerate(against, 1)]
        rewards[:, game.slices[agent]] += np.einsum(*whole, *chain(*factors), [state, 0])
        for axis, opponent in enumerate(against, 1):
            others = chain(*factors[: axis - 1], *factors[axis:])
            gradients[:, game.slices[agent], game.slices[opponent]] += np.einsum(*whole, *others, [state, 0, axis])
        operations += table[0].size + 2 * state
    slack = operations * EPSILON
    rewards_at, gradients_at = rewards.reshape(ends.shape), gradients.reshape(*ends.shape, game.size)
    return (
        Enclosed.between(rewards_at[1] * (1 + slack), rewards_at[0] * (1 - slack)),
        Enclosed.between(gradients_at[1] * (1 + slack), gradients_at[0] * (1 - slack)),
    )
