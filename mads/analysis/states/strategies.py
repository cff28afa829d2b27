"""The names of memory-one strategies in repeated games of two agents with two actions each."""

import numpy as np

from mads.models.game.game import Floats
from mads.models.spec.model import Model

NEARLY = 0.1  # how far each probability may be from that of the named strategy
_DEFECTION = ("d", "defect", "defection")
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
    """For each agent whose play at the flat state x is nearly a known strategy, its name.

    The first action counts as cooperation, unless it is called D or defect.
    """
    states = model.states
    if not (states and states.is_memory and [len(own.actions) for own in states.players] == [2, 2]):
        return {}
    chances = x[:16].reshape(2, 2, 2, 2)  # [agent, the first's last action, the second's, action]
    orders = [[1, 0] if own.actions[0].lower() in _DEFECTION else [0, 1] for own in states.players]
    named = {}
    for position, player in enumerate(states.players):
        cooperation = chances[position][np.ix_(*orders)][..., orders[position][0]]
        own_first = (cooperation.T if position else cooperation).ravel()
        for name, known in _KNOWN.items():
            if np.abs(own_first - known).max() < NEARLY:
                named[player.name] = name
    return named
