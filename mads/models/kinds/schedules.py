"""A model that depends on time, as a family of models that do not."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from mads.models.expressions.exact_tables import exact_table
from mads.models.expressions.parsing import symbol
from mads.models.kinds.domains import PayoffFunction
from mads.models.kinds.variables import CLOCK, Variable
from mads.models.spec.model import Model
from mads.models.spec.parts import Payoff, Reward, Task
from mads.models.spec.usage import entries_of


class Schedule(NamedTuple):
    """In `frozen`, the parameter `name` stands for `course`, an expression in the time and the other parameters."""

    frozen: Model
    name: str
    course: sp.Expr


def schedule_of(model: Model) -> Schedule:
    """The course is the largest expression through which alone the time enters, and at the least the time itself."""
    time = symbol(CLOCK)
    entries = [*filter(None, model.parameters.values()), *(entry for _, entry in entries_of(model))]
    entries = [entry for entry in dict.fromkeys(entries) if entry.has(time)]
    constants = {time, *(model.substitutions.keys() - model.moving_symbols)}
    course = next(
        part
        for part in sp.preorder_traversal(entries[0])
        if part.has(time)
        and part.free_symbols <= constants
        and not any(entry.xreplace({part: sp.Dummy()}).has(time) for entry in entries)
    )
    taken = {*model.parameters, *model.variable_names, *model.names}
    names = [name for name, value in model.parameters.items() if value == course]
    names += [rate for agent in model.agents for rate, value in agent.rates if value == course and rate not in taken]
    name = next(iter(names), CLOCK if course == time else "drive" + "_" * max(map(len, taken)) * ("drive" in taken))
    frozen = _rewritten(model, {course: symbol(name)})
    parameters = {key: value and value.xreplace({course: symbol(name)}) for key, value in model.parameters.items()}
    used = [*filter(None, parameters.values()), *(own.xreplace({course: symbol(name)}) for _, own in entries_of(model))]
    idle = {own.name for own in course.free_symbols.difference(*(entry.free_symbols for entry in used))}
    start = course.xreplace({time: sp.S.Zero}).xreplace(model.substitutions)
    parameters = {key: value for key, value in parameters.items() if key not in idle} | {name: start}
    return Schedule(replace(model, **frozen, parameters=parameters), name, course)


def _rewritten(model: Model, replacements: dict[sp.Expr, sp.Expr]) -> dict[str, Any]:
    def new(entry: sp.Expr) -> sp.Expr:
        return entry.xreplace(replacements)

    tables = {id(own.table): own.table for own in model.payoffs}
    tables = {
        key: exact_table(np.frompyfunc(new, 1, 1)(own).tolist(), own.ndim, "Payoffs") for key, own in tables.items()
    }
    return {
        "agents": [own.replace(**{rate: new(value) for rate, value in own.rates}) for own in model.agents],
        "payoffs": [Payoff(own.agent, own.against, tables[id(own.table)]) for own in model.payoffs],
        "rewards": [Reward(own.agent, list(map(new, own.formulas)), own.group) for own in model.rewards],
        "tasks": [
            Task(own.name, new(own.rate), new(own.kappa), {a: new(s) for a, s in own.supply}, own.agents)
            for own in model.tasks
        ],
        "variables": [Variable(own.name, new(own.change), own.start, own.range) for own in model.variables],
        "payoff_functions": [
            PayoffFunction(own.agent, own.against, new(own.formula)) for own in model.payoff_functions
        ],
    }
