"""Costly links: each end of an edge learns whether to stay open, and the game is played when both do."""

from collections.abc import Sequence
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
    charge = exact_table(-exact_table([cost, 0], 1, f"{place}, cost"), 1, place)
    tables = {id(payoff.table): payoff.table for payoff in played}
    when_open = {key: _when_open(table, place) for key, table in tables.items()}
    ends: dict[str, None] = {}
    payoffs = []
    for payoff in played:
        agent, other = payoff.agent, payoff.against[0]
        if agent == other:
            raise InputError(
                f"{place}: an edge joins '{agent}' to itself, and so has no two ends to pay for. Remove it."
            )
        near, far = f"{agent}~{other}", f"{other}~{agent}"
        ends |= {near: None, far: None}
        to_agent, to_end = when_open[id(payoff.table)]
        payoffs += [Payoff(agent, [other, near, far], to_agent), Payoff(near, [agent, other, far], to_end)]
    return [Agent(name, ENDS) for name in ends], payoffs + [Payoff(name, [], charge) for name in ends]


def _when_open(table: Exacts, place: str) -> tuple[Exacts, Exacts]:
    """[own action, other's action, own end, other's end], and the same with the own end first."""
    both = np.full_like(table, sp.S.Zero, shape=(*table.shape, 2, 2))
    both[:, :, 0, 0] = table
    return exact_table(both, 4, place), exact_table(np.moveaxis(both, 2, 0).copy(), 4, place)


def is_echo(payoff: Payoff) -> bool:
    """Whether this is what an end earns from its link's game. The names tell, as they are all that a file keeps.

    In a Markov game each name also carries its state, as a~b.good does.
    """
    if len(payoff.against) != 3:
        return False
    agent, other, far = payoff.against
    for state in ("", "." + agent.rpartition(".")[2]):
        first, second = agent.removesuffix(state), other.removesuffix(state)
        if (payoff.agent, far) == (f"{first}~{second}{state}", f"{second}~{first}{state}"):
            return True
    return False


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
