"""A model that depends on time, as a family of models that do not."""

from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from mads.models.expressions.parsing import symbol
from mads.models.kinds.variables import CLOCK
from mads.models.spec.model import Model
from mads.models.spec.rewriting import rewritten


class Schedule(NamedTuple):
    """In `frozen`, the parameter `name` stands for `course`, an expression in the time and the other parameters."""

    frozen: Model
    name: str
    course: sp.Expr


def schedule_of(model: Model) -> Schedule:
    """The course is the largest expression through which alone the time enters, and at the least the time itself."""
    time = symbol(CLOCK)
    entries = [*filter(None, model.parameters.values()), *(entry for _, entry in model.entries())]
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
    unused = "drive" + "_" * max(map(len, taken)) if "drive" in taken else "drive"
    name = next(iter(names), CLOCK if course == time else unused)
    frozen = rewritten(model, lambda entry: entry.xreplace({course: symbol(name)}))
    parameters = {key: value and value.xreplace({course: symbol(name)}) for key, value in model.parameters.items()}
    used = [
        *filter(None, parameters.values()),
        *(entry.xreplace({course: symbol(name)}) for _, entry in model.entries()),
    ]
    idle = {unused.name for unused in course.free_symbols.difference(*(entry.free_symbols for entry in used))}
    start = course.xreplace({time: sp.S.Zero}).xreplace(model.substitutions)
    parameters = {key: value for key, value in parameters.items() if key not in idle} | {name: start}
    return Schedule(replace(model, **frozen, parameters=parameters, definitions={}, assume=()), name, course)
