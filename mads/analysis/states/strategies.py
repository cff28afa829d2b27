"""The names of memory-one strategies in repeated games of two agents with two actions each."""

from functools import lru_cache
from itertools import product

import numpy as np
import sympy as sp

from mads.models.expressions.constants import to_float
from mads.models.game.game import Floats, Game
from mads.models.spec.model import Model

NEARLY = 0.1  # how far each probability may be from that of the named strategy
_COOPERATION = ("c", "cooperate", "cooperation")
# The chance of cooperating after the own and the other's last actions CC, CD, DC and DD.
_KNOWN = {
    "always cooperate": (1, 1, 1, 1),
    "always defect": (0, 0, 0, 0),
    "tit-for-tat": (1, 0, 1, 0),
    "win-stay lose-shift": (1, 0, 0, 1),
    "grim trigger": (1, 0, 0, 0),
    "alternation": (0, 0, 1, 1),
}


def known_strategies(model: Model, x: Floats) -> dict[str, str]:
    """For each agent whose play at the flat state x is nearly a known strategy, its name."""
    states = model.states
    if not (states and states.is_memory and [len(player.actions) for player in states.players] == [2, 2]):
        return {}
    orders = _cooperation_first(model)
    if orders is None:
        return {}
    chances = x[:16].reshape(2, 2, 2, 2)  # [agent, the first's last action, the second's, action]
    named = {}
    for position, player in enumerate(states.players):
        cooperation = chances[position][np.ix_(*orders)][..., orders[position][0]]
        own_first = (cooperation.T if position else cooperation).ravel()
        for name, known in _KNOWN.items():
            if np.abs(own_first - known).max() < NEARLY:
                named[player.name] = name
    return named


@lru_cache(4)
def _cooperation_first(model: Model) -> list[list[int]] | None:
    """Each agent's two actions. To cooperate is to do what pays the other agent more, whatever that one does.

    Where the payoffs single out no such action, its name must.
    """
    assert model.states
    rewards = np.full((2, 2, 2), np.nan) if model.variable_blocks else _rewards_of_a_round(model.evaluated)
    orders = []
    for position, player in enumerate(model.states.players):
        to_the_other = np.moveaxis(rewards[1 - position], position, 0)  # [own action, the other's action]
        gifts = to_the_other[0] - to_the_other[1]
        by_payoffs = [action for action, gift in enumerate((gifts, -gifts)) if gift.min() >= 0 and gift.max() > 0]
        by_name = [action for action, name in enumerate(player.actions) if name.lower() in _COOPERATION]
        if not (by_payoffs or by_name):
            return None
        cooperation = (by_payoffs or by_name)[0]
        orders.append([cooperation, 1 - cooperation])
    return orders


def _rewards_of_a_round(game: Game) -> Floats:
    """[agent, the first's action, the second's action], in the state that those actions lead to."""
    rewards = np.empty((2, 2, 2))
    for actions in product(range(2), repeat=2):
        pure = [sp.Integer(int(action == played)) for played in actions for _ in range(4) for action in range(2)]
        paid = game.stage_rewards(pure).reshape(2, 2, 2, 2)
        for agent, played in enumerate(actions):
            rewards[agent, *actions] = to_float(paid[agent, *actions, played])
    return rewards
