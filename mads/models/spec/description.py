"""A model as data: for JSON, and as a data frame."""

from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy as sp

from mads.models.expressions.parameters import value_of
from mads.models.expressions.parsing import written
from mads.models.game.learners import Learner
from mads.models.kinds.parts import Agent
from mads.models.spec.lowering import learners_of
from mads.models.spec.specification import Specification

if TYPE_CHECKING:
    import pandas


def as_json(model: Specification) -> dict[str, Any]:
    """Expressions are text, as in a model file."""
    pairs = zip(model.agents, learners_of(model), strict=True)
    tables = [{"agent": p.agent, "against": p.against, "table": _written(p.table)} for p in model.payoffs]
    functions = [
        {"agent": p.agent, "against": p.against, "formula": written(p.formula)} for p in model.payoff_functions
    ]
    return {
        "title": model.title,
        "time": model.time,
        "symbols": [name for name, value in model.parameters.items() if value is None],
        "assume": model.assume,
        "definitions": {name: written(meaning) for name, meaning in model.definitions.items()},
        "agents": {agent.name: _agent(agent, learner) for agent, learner in pairs},
        "payoffs": tables + functions,
        "rewards": [
            {"agent": reward.agent, "formulas": _written(reward.formulas), "group": _written(reward.group)}
            for reward in model.rewards
        ],
        "tasks": [
            {"name": task.name, "rate": written(task.rate), "kappa": written(task.kappa), "agents": task.agents}
            | {"supply": {action: written(amount) for action, amount in task.supply}}
            for task in model.tasks
        ],
        "variables": {
            variable.name: {key: _written(getattr(variable, key)) for key in ("change", "start", "range")}
            for variable in model.variables
        },
        "states": model.states.names if model.states else (),
        "discounts": _written(model.states.discounts) if model.states else (),
        "transitions": _written(model.states.moves) if model.states and not model.states.is_memory else (),
    }


def _agent(agent: Agent, learner: Learner) -> dict[str, Any]:
    keys: dict[str, Any] = {"actions": agent.actions, "rule": learner.dynamics.rule.name}
    keys |= {rate.name: written(value) for rate, value in learner.values.items()}
    given = {"start": agent.start, "mutation": agent.mutation if learner.dynamics.mutates else None}
    if agent.domain:
        given |= {"start": agent.domain.start, "interval": agent.domain.ends}
    return keys | {key: _written(value) for key, value in given.items() if value is not None}


def _written(entries: sp.Expr | Sequence[Any] | np.ndarray | None) -> Any:
    if isinstance(entries, tuple | list | np.ndarray):
        return [_written(entry) for entry in entries]
    return None if entries is None else written(entries)


def as_frame(model: Specification) -> "pandas.DataFrame":
    import pandas

    rows = []
    for payoff in model.payoffs:
        profiles = product(*map(model.actions_of, (payoff.agent, *payoff.against)))
        for (action, *others), entry in zip(profiles, payoff.table.flat, strict=True):
            value = value_of(entry, model.substitutions, payoff.place)
            reward = value if value.free_symbols else float(value)
            rows.append((payoff.agent, action, payoff.against, tuple(others), reward))
    return pandas.DataFrame(rows, columns=["agent", "action", "against", "their_actions", "reward"])
