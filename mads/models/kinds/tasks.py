"""The rewards that tasks give to the agents who serve them."""

from collections.abc import Sequence
from functools import cache

import sympy as sp

from mads.common.errors import InputError, suggest
from mads.models.expressions.positions import probability
from mads.models.game.terms import Formula
from mads.models.kinds.parts import Agent, Task

MAX_SERVERS = 2000  # pairs of an agent's action and a task that it serves; each is a term to derive and compile


def servers(agents: Sequence[Agent], task: Task) -> dict[int, sp.Expr]:
    """The service that each entry of the flat state gives to a task."""
    names = {agent.name: agent for agent in agents}
    for name in task.agents or ():
        if name not in names:
            raise InputError(f"{task.place}: there is no agent '{name}'. {suggest(str(name), names)}")
    members, supply = set(names if task.agents is None else task.agents), dict(task.supply)
    known = {action for name in members for action in names[name].actions}
    for action in supply.keys() - known:
        raise InputError(f"{task.place}: none of its agents has an action '{action}'. {suggest(action, sorted(known))}")
    entries = enumerate((agent.name, action) for agent in agents for action in agent.actions)
    return {index: supply[action] for index, (name, action) in entries if name in members and action in supply}


def task_deficits(agents: Sequence[Agent], tasks: Sequence[Task]) -> list[sp.Expr]:
    return [_deficit(task, servers(agents, task)) for task in tasks]


def _deficit(task: Task, served: dict[int, sp.Expr]) -> sp.Expr:
    return task.rate - sp.Add(*(amount * probability(i) for i, amount in served.items()))


def task_formulas(
    agents: Sequence[Agent], tasks: Sequence[Task], stand_ins: Sequence[sp.Symbol] = ()
) -> tuple[Formula, ...]:
    """`stand_ins` take the place of the deficits, for print."""
    if not tasks:
        return ()
    served = [servers(agents, task) for task in tasks]
    count = sum(map(len, served))
    if count > MAX_SERVERS:
        raise InputError(
            f"The tasks are served by {count:,} actions, and the limit is {MAX_SERVERS:,}. Use fewer agents."
        )
    deficits = stand_ins or list(map(_deficit, tasks, served))
    pay = [
        deficit + task.kappa * sp.Max(deficit, 0, evaluate=False) for task, deficit in zip(tasks, deficits, strict=True)
    ]
    reward = cache(lambda amounts: sp.Add(*(amount * each for amount, each in zip(amounts, pay, strict=True))))
    formulas, offset = [], 0
    for position, agent in enumerate(agents):
        entries = range(offset, offset + len(agent.actions))
        offset = entries.stop
        formulas.append(Formula(position, tuple(reward(tuple(by.get(i, 0) for by in served)) for i in entries)))
    return tuple(formulas)
