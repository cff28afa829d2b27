"""Where a model's expressions stand, and which names they use."""

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

import sympy as sp

from mads.models.kinds.domains import OTHER, OWN
from mads.models.spec.lowering import WELFARE, is_outcome

if TYPE_CHECKING:
    from mads.models.spec.model import Model


def entries_of(model: "Model", with_rates: bool = True) -> Iterator[tuple[str, sp.Expr]]:
    """Each distinct expression of the model, with a place where it stands."""
    for agent in {(a.rule, a.rates, a.mutation, a.start, a.domain): a for a in model.agents}.values():
        names = [own.name for own in (agent.rule or model.rule).parameters]
        entries = chain(map(agent.rate, names if with_rates else ()), agent.start or (), *agent.mutation or ())
        on_domain = agent.domain.entries if agent.domain else []
        yield from ((f"Agent '{agent.name}'", entry) for entry in chain(entries, on_domain))
    in_rewards = {entry: own for own in model.rewards for entry in (*own.formulas, *filter(None, [own.group]))}
    yield from ((reward.place, formula) for formula, reward in in_rewards.items())
    yield from ((t.place, entry) for t in model.tasks for entry in (t.rate, t.kappa, *dict(t.supply).values()))
    for payoff in {id(payoff.table): payoff for payoff in model.payoffs}.values():
        yield from ((payoff.place, entry) for entry in dict.fromkeys(payoff.table.flat) if not entry.is_Rational)
    yield from ((own.place, own.formula) for own in model.payoff_functions)
    yield from ((own.place, entry) for own in model.variables for entry in (own.change, *own.numbers))
    yield from model.states.entries() if model.states else ()


def names_in_use(model: "Model") -> dict[str, str]:
    """Each parameter or variable that the model needs, with a place where it stands."""
    formulas = {formula for reward in model.rewards for formula in reward.formulas}
    functions = {own.formula for own in model.payoff_functions}
    functions |= {agent.domain.start for agent in model.agents if agent.domain}
    changes, used = {variable.change for variable in model.variables}, {}
    for place, entry in entries_of(model):
        for name in (own.name for own in entry.free_symbols):
            is_own = name.endswith("]") and (entry in formulas or entry in functions)
            is_own |= entry in functions and name in (OWN.name, OTHER.name)
            is_welfare = name == WELFARE and name not in model.parameters
            if not (is_own or (entry in changes and (is_outcome(name) or is_welfare))):
                used[name] = place
    return used


def pays_by(model: "Model", name: str) -> bool:
    """Whether a parameter serves as anything but a rate."""
    entries = [entry for _, entry in entries_of(model, with_rates=False)] + list(
        filter(None, model.parameters.values())
    )
    return any(own.name == name for entry in entries for own in entry.free_symbols)
