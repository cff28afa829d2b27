"""A model's parts with other expressions in them: definitions written out, and probabilities moved out of tables."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import sympy as sp

from mads.common.errors import InputError
from mads.models.expressions.exact_tables import exact_table, table_rounding
from mads.models.expressions.parsing import is_probability, symbol
from mads.models.game.game import Exacts
from mads.models.kinds.domains import PayoffFunction
from mads.models.kinds.links import is_echo
from mads.models.kinds.parts import Agent, Payoff, Reward, Task
from mads.models.kinds.variables import Variable
from mads.models.spec.specification import Specification

Rewrite = Callable[[sp.Expr], sp.Expr]


def rewritten(model: Specification, rewrite: Rewrite) -> dict[str, Any]:
    """The model's parts, as its keywords, with `rewrite` applied to every expression. Shared tables stay shared."""
    new = cache(lambda entry: entry if entry is None or entry.is_Rational else rewrite(entry))
    distinct = {id(payoff.table): payoff for payoff in model.payoffs}
    tables = {key: _table(payoff.table, new, payoff.place) for key, payoff in distinct.items()}
    states = model.states
    if states:
        moves = tuple(np.frompyfunc(new, 1, 1)(table) for table in states.moves)
        states = replace(states, discounts=tuple(map(new, states.discounts)), moves=moves)
    return {
        "agents": tuple(_agent(agent, new) for agent in model.agents),
        "payoffs": tuple(Payoff(payoff.agent, payoff.against, tables[id(payoff.table)]) for payoff in model.payoffs),
        "rewards": tuple(reward.mapped(new) for reward in model.rewards),
        "tasks": tuple(_task(task, new) for task in model.tasks),
        "variables": tuple(_variable(variable, new) for variable in model.variables),
        "payoff_functions": tuple(
            PayoffFunction(function.agent, function.against, new(function.formula))
            for function in model.payoff_functions
        ),
        "states": states,
        "learning": {name: new(value) for name, value in model.learning.items()},
    }


def without_probabilities_in_tables(model: Specification) -> dict[str, Any]:
    """The model's `payoffs` and `rewards`, in which each table that names a probability has become formulas."""
    tables = {id(payoff.table): payoff.table for payoff in model.payoffs}
    nonlinear = {key for key, table in tables.items() if _names_a_probability(table)}
    if not nonlinear:
        return {}
    return {
        "payoffs": tuple(payoff for payoff in model.payoffs if id(payoff.table) not in nonlinear),
        "rewards": (*model.rewards, *(_expected(model, p) for p in model.payoffs if id(p.table) in nonlinear)),
    }


def _names_a_probability(table: Exacts) -> bool:
    entries = {entry for entry in table.flat if not entry.is_Rational}
    return any(is_probability(name.name) for entry in entries for name in entry.free_symbols)


def _expected(model: Specification, payoff: Payoff) -> Reward:
    if is_echo(payoff):
        raise InputError(f"{payoff.place}: the table of a costly link cannot name a probability. Use [[rewards]].")
    payoff.check_shape([len(model.actions_of(name, payoff.place)) for name in (payoff.agent, *payoff.against)])
    table = np.asarray(payoff.table)
    for name in reversed(payoff.against):
        table = table @ np.array([symbol(f"{name}[{action}]") for action in model.actions_of(name)])
    return Reward(payoff.agent, list(table))


def _table(table: Exacts, new: Rewrite, place: str) -> Exacts:
    return exact_table(np.frompyfunc(new, 1, 1)(table).tolist(), table.ndim, place, prior=table_rounding(table))


def _agent(agent: Agent, new: Rewrite) -> Agent:
    changes: dict[str, Any] = {rate: new(value) for rate, value in agent.rates}
    if agent.start:
        changes["start"] = list(map(new, agent.start))
    if agent.mutation:
        changes["mutation"] = [list(map(new, row)) for row in agent.mutation]
    if agent.domain:
        changes |= {
            "interval": agent.domain.ends and list(map(new, agent.domain.ends)),
            "start": new(agent.domain.start),
        }
    return agent.replace(**changes) if changes else agent


def _task(task: Task, new: Rewrite) -> Task:
    supply: Mapping[str, sp.Expr] = {action: new(amount) for action, amount in task.supply}
    return Task(task.name, new(task.rate), new(task.kappa), supply, task.agents)


def _variable(variable: Variable, new: Rewrite) -> Variable:
    ends = variable.range and list(map(new, variable.range))
    return Variable(variable.name, new(variable.change), new(variable.start), ends)
