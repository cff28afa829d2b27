"""Costly links: each end of an edge learns whether to stay open, and the game is played when both do."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import sympy as sp

from mads.common.errors import InputError
from mads.models.expressions.exact_tables import exact_table
from mads.models.game.game import Exacts
from mads.models.kinds.parts import Agent, Payoff

ENDS = ("open", "closed")


def with_costs(played: Sequence[Payoff], cost: Any, place: str) -> tuple[list[Agent], list[Payoff]]:
    """The learners at the ends of the edges on which these payoffs are received, and all the payoffs."""
    charge = exact_table([cost, 0], 1, f"{place}, cost")
    charge = exact_table(-charge, 1, place)
    tables = {id(own.table): own.table for own in played}

    @cache
    def when_open(key: int) -> tuple[Exacts, Exacts]:
        """[own action, other's action, own end, other's end], and the same with the own end first."""
        table = tables[key]
        both = np.full_like(table, sp.S.Zero, shape=(*table.shape, 2, 2))
        both[:, :, 0, 0] = table
        return exact_table(both, 4, place), exact_table(np.moveaxis(both, 2, 0).copy(), 4, place)

    ends, payoffs = dict[str, None](), []
    for own in played:
        if (agent := own.agent) == (other := own.against[0]):
            raise InputError(
                f"{place}: an edge joins '{agent}' to itself, and so has no two ends to pay for. Remove it."
            )
        near, far = f"{agent}~{other}", f"{other}~{agent}"
        ends |= {near: None, far: None}
        to_agent, to_end = when_open(id(own.table))
        payoffs += [Payoff(agent, [other, near, far], to_agent), Payoff(near, [agent, other, far], to_end)]
    return [Agent(name, ENDS) for name in ends], payoffs + [Payoff(name, [], charge) for name in ends]


def costly_edges(agents: Sequence[Agent]) -> list[tuple[str, str]]:
    """Each pair of agents whose two ends learn, once."""
    positions = {agent.name: position for position, agent in enumerate(agents)}
    ends = [agent.name for agent in agents if agent.actions == ENDS and agent.name.count("~") == 1]
    pairs = dict.fromkeys((first, second) for first, second in (end.split("~") for end in ends))
    return [
        (first, second)
        for first, second in pairs
        if (second, first) in pairs and {first, second} <= positions.keys() and positions[first] < positions[second]
    ]
