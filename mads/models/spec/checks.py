"""What a model must meet as a whole, once its parameters are known."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import sympy as sp

from mads.common.errors import InputError
from mads.models.expressions.constants import sign
from mads.models.expressions.parameters import value_of
from mads.models.expressions.parsing import exact, symbol, written
from mads.models.game.simplex_check import check_stays_on_simplex
from mads.models.game.terms import VariableBlock
from mads.models.kinds.domains import MAX_NODES, OTHER, OWN
from mads.models.kinds.variables import MAX_VARIABLES
from mads.models.spec.rates import check_rates
from mads.models.spec.usage import entries_of
from mads.rules.rule import rule_names

if TYPE_CHECKING:
    from mads.models.spec.model import Model


def check_variables(model: "Model") -> None:
    """Their names, and that nothing which must be a constant depends on them."""
    if len(model.variables) > MAX_VARIABLES:
        raise InputError(f"The model has {len(model.variables):,} variables, and the limit is {MAX_VARIABLES:,}.")
    taken = Counter([*model.variable_names, *model.parameters, *model.names * bool(model.variables)])
    for name in model.variable_names:
        if taken[name] > 1:
            raise InputError(
                f"The variable '{name}' has the name of a parameter, an agent or another variable. Rename it."
            )
    for name in {OWN.name, OTHER.name} & taken.keys() - set(model.names) if model.payoff_functions else ():
        raise InputError(f"'{name}' is an action in the formulas of payoffs. Give the parameter another name.")
    if not model.moving_symbols:
        return
    constants = [(own.place, entry) for own in model.variables for entry in own.numbers]
    constants += [(own.place, own.group) for own in model.rewards if own.group is not None]
    constants += model.states.entries() if model.states else []
    for agent in model.agents:
        own = agent.domain.entries if agent.domain else agent.start or ()
        constants += [(f"Agent '{agent.name}'", entry) for entry in (*own, *sum(agent.mutation or (), ()))]
    for place, entry in constants:
        for name in sorted(entry.free_symbols & model.moving_symbols, key=str):
            raise InputError(f"{place}: {name} changes over time, but a constant is needed here. Use a parameter.")


def check_values(model: "Model") -> None:
    for place, entry in entries_of(model):
        value_of(entry, model.substitutions, place)
    starts = {}
    for block in model.variable_blocks:
        block = block.mapped(lambda entry: value_of(entry, model.substitutions, ""))
        check_in_range(block)
        starts[symbol(block.name)] = sum(block.range) / 2 if block.start is None and block.range else block.start
    if model.states:
        model.states.check(model.substitutions)
    stated = model.stated
    values = {name: value_of(own, starts, f"Parameter '{name}'") for name, own in model.substitutions.items()} | starts
    kinds = {key: position for position, key in enumerate(zip(stated.learners, stated.sizes, strict=True))}
    for (learner, _), position in kinds.items():
        place = f"Agent '{model.names[position]}'"
        check_rates(learner, values, place)
        if model.is_numeric and learner.dynamics.rule.name not in rule_names():
            check_stays_on_simplex(model.evaluated, position, place)
    if not model.is_plain:
        model.game  # noqa: B018  (it refuses what cannot be lowered)
    if model.is_numeric:
        for agent in {agent.start: agent for agent in model.agents}.values():
            model.exact_start(agent)


def check_in_range(block: VariableBlock) -> None:
    if block.range is None:
        return
    (low, high), place = block.range, f"Variable '{block.name}'"
    if (high - low).is_number and sign(high - low) != 1:
        raise InputError(f"{place}: the range is empty. Put its lower end first.")
    if block.start is not None and -1 in (sign(block.start - low), sign(high - block.start)):
        raise InputError(
            f"{place}: the start, {written(block.start)}, is outside the range, {written(low)} to {written(high)}. "
            "Change one of them."
        )


def checked_nodes(given: Any) -> int:
    nodes: sp.Expr = exact(given, "nodes")
    if not (nodes.is_Integer and 2 <= nodes <= MAX_NODES):
        raise InputError(f"nodes = {written(nodes)} is out of range. Use a whole number from 2 to {MAX_NODES}.")
    return int(nodes)
