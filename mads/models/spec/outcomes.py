"""A model's payoffs as one table of outcomes, where it has that form."""

from itertools import product
from math import prod

import numpy as np
import sympy as sp

from mads.models.spec.specification import Specification

_FEWEST_AGENTS = 3  # two agents' payoffs read better as matrices


def outcomes_of(model: Specification, most_rows: int) -> dict[tuple[str, ...], list[sp.Expr]] | None:
    """Every agent's payoff by joint action, if each agent has one table against all the others in their order."""
    names, sizes = model.names, [len(agent.actions) for agent in model.agents]
    if model.states or not _FEWEST_AGENTS <= len(names) == len(model.payoffs) <= most_rows or prod(sizes) > most_rows:
        return None
    tables = []
    for position, payoff in enumerate(model.payoffs):
        if (payoff.agent, payoff.against) != (names[position], names[:position] + names[position + 1 :]):
            return None
        tables.append(np.moveaxis(np.asarray(payoff.table), 0, position).ravel())
    profiles = product(*(agent.actions for agent in model.agents))
    return dict(zip(profiles, map(list, zip(*tables, strict=True)), strict=True))
