"""A model as tables. Every payoff table names both its axes, so that a transposed matrix shows."""

from collections.abc import Iterator
from itertools import islice, product
from typing import TYPE_CHECKING, Any

import numpy as np

from mads.common.documents.document import Block, Code, Paragraph, Table, Text
from mads.common.errors import excerpt
from mads.common.wording import counted
from mads.models.expressions.parameters import value_of
from mads.models.expressions.parsing import symbol, written
from mads.models.expressions.printing import as_text
from mads.models.kinds.parts import Payoff
from mads.rules.rule import known_rates, rule_names

if TYPE_CHECKING:
    import pandas

    from mads.models.spec.model import Model

_SHOWN_AGENTS, _SHOWN_TABLES, _SHOWN_PARAMETERS = 8, 8, 40
_SHOWN_ROWS, _SHOWN_COLUMNS = 30, 12


def describe(model: "Model") -> list[Block]:
    kind = f"a {model.game.time.noun} in {model.game.time.name} time"
    who = counted(len(model.states.players if model.states else model.agents), "agent")
    who += f" in {counted(len(model.states.names), 'state')}" if model.states else ""
    who += f" and {counted(len(model.variables), 'variable')}" * bool(model.variables)
    size = (
        f"on a grid of {model.resolution} nodes"
        if model.grids
        else f"of dimension {model.game.dimension - model.depends_on_time:,}"
    )
    opening = f"{who}: {kind}, {size}{', that depends on the time t' * model.depends_on_time}."
    return [
        Paragraph(opening),
        _agents(model),
        *_variables(model),
        *_parameters(model),
        *payoff_tables(model),
        *_moves(model),
    ]


def as_json(model: "Model") -> dict[str, Any]:
    as_written = np.frompyfunc(written, 1, 1)
    agents = {
        agent.name: {"actions": agent.actions, "rule": learner.dynamics.rule.name}
        | {rate.name: written(value) for rate, value in learner.values.items()}
        for agent, learner in zip(model.agents, model.stated.learners, strict=True)
    }
    payoffs = [{"agent": p.agent, "against": p.against, "table": as_written(p.table).tolist()} for p in model.payoffs]
    payoffs += [{"agent": p.agent, "against": p.against, "formula": written(p.formula)} for p in model.payoff_functions]
    variables = {
        own.name: {
            "change": written(own.change),
            "start": None if own.start is None else written(own.start),
            "range": own.range and list(map(written, own.range)),
        }
        for own in model.variables
    }
    more = {"variables": variables, "states": model.states.names if model.states else ()}
    return {"title": model.title, "time": model.time, "agents": agents, "payoffs": payoffs, **more}


def as_frame(model: "Model") -> "pandas.DataFrame":
    import pandas

    rows = [
        (payoff.agent, own, payoff.against, tuple(others), float(value) if not value.free_symbols else value)
        for payoff in model.payoffs
        for (own, *others), entry in zip(
            product(*map(model.actions_of, (payoff.agent, *payoff.against))), payoff.table.flat, strict=True
        )
        for value in [value_of(entry, model.substitutions, payoff.place)]
    ]
    return pandas.DataFrame(rows, columns=["agent", "action", "against", "their_actions", "reward"])


def payoff_tables(model: "Model") -> list[Block]:
    payoffs = list(model.payoffs)
    if len(payoffs) > _SHOWN_TABLES:
        payoffs = list({(p.table.shape, *p.table.flat[:100]): p for p in payoffs[::-1]}.values())[::-1][:_SHOWN_TABLES]
    blocks: list[Block] = [_table(model, payoff) for payoff in payoffs]
    if len(payoffs) < len(model.payoffs):
        blocks.append(
            Paragraph(f"These are {len(payoffs)} of the model's {len(model.payoffs):,} tables; repeats are left out.")
        )
    if model.payoff_functions:
        rows = [[own.agent, "".join(own.against), as_text(own.formula)] for own in model.payoff_functions]
        blocks.append(Table(["Agent", "Against", "Reward"], rows[:_SHOWN_ROWS]))
    if model.tasks:
        blocks.append(_tasks(model))
    if model.rewards:
        blocks.append(
            Paragraph(f"Reward formulas are given for {counted(len({r.agent for r in model.rewards}), 'agent')}.")
        )
    return blocks


def _agents(model: "Model") -> Table:
    shown = list(zip(model.agents[:_SHOWN_AGENTS], model.stated.learners, strict=False))
    rates = sorted({rate for _, learner in shown for rate in learner.values if rate.name in known_rates()}, key=str)
    rows: list[list[Text]] = []
    for agent, learner in shown:
        actions = ", ".join(agent.actions[:_SHOWN_ROWS]) + ", …" * (len(agent.actions) > _SHOWN_ROWS)
        if agent.domain:
            actions = " to ".join(map(written, agent.domain.ends)) if agent.domain.ends else "angles"
        roles = " × ".join(role for role, _ in agent.roles)
        rule = learner.dynamics.rule.name
        own = [as_text(learner.values[rate]) if rate in learner.values else "" for rate in rates]
        rows.append(
            [agent.name, actions + f" ({roles})" * bool(roles), rule if rule in rule_names() else "formula", *own]
        )
    caption = f"The first {len(rows)} agents." if len(rows) < len(model.agents) else ""
    meanings = [known_rates()[rate.name].meaning.capitalize() for rate in rates]
    return Table(["Agent", "Actions", "Rule", *meanings], rows, caption, "lll" + "r" * len(rates))


def _variables(model: "Model") -> list[Block]:
    rows: list[list[Text]] = [
        [
            as_text(symbol(own.name)),
            "at random" if own.start is None else as_text(own.start),
            " to ".join(map(written, own.range)) if own.range else "none",
            Code(written(own.change)),
        ]
        for own in model.variables[:_SHOWN_ROWS]
    ]
    return [Table(["Variable", "Start", "Range", "Change"], rows)] if rows else []


def _moves(model: "Model") -> list[Block]:
    if not (states := model.states):
        return []
    discounts: list[Text] = [
        [", " if k else "Discounts: ", as_text(discount), f" for {player.name}"]
        for k, (player, discount) in enumerate(zip(states.players, states.discounts, strict=True))
    ]
    if states.is_memory:
        return [Paragraph(["The state is the last joint action. ", discounts[:_SHOWN_AGENTS], "."])]
    actions = ([f"{own.name}: {action}" for action in own.actions] for own in states.players)
    profiles = [", ".join(profile) for profile in islice(product(*actions), _SHOWN_COLUMNS // 2)]
    rows: Iterator[list[Text]] = (
        [source, target, *map(as_text, chances[: len(profiles)])]
        for source, moves in zip(states.names, states.moves, strict=True)
        for target, chances in zip(states.names, moves.reshape(-1, len(states.names)).T, strict=True)
        if source != target and any(chances)
    )
    shown = list(islice(rows, _SHOWN_ROWS))
    is_cut = next(rows, None) is not None or len(profiles) < states.moves[0][..., 0].size
    caption = "The chances of leaving each state." + " The model has more." * is_cut
    table = Table(["From", "To", *profiles], shown, caption, "ll" + "r" * len(profiles))
    return [table, Paragraph([discounts[:_SHOWN_AGENTS], "."])]


def _tasks(model: "Model") -> Table:
    rows: list[list[Text]] = []
    for task in model.tasks[:_SHOWN_ROWS]:
        supply = [[", " if k else "", action, ": ", as_text(amount)] for k, (action, amount) in enumerate(task.supply)]
        servers = "all" if task.agents is None else excerpt(", ".join(task.agents))
        rows.append([task.name, as_text(task.rate), as_text(task.kappa), supply, servers])
    return Table(["Task", "Desired rate", "Charge for waiting", "Service by action", "Agents"], rows, align="lrr")


def _parameters(model: "Model") -> list[Block]:
    valued = [(name, value) for name, value in model.parameters.items() if value is not None][:_SHOWN_PARAMETERS]
    parts = [
        [", " if k else "", as_text(symbol(name)), " = ", as_text(value)] for k, (name, value) in enumerate(valued)
    ]
    return [Paragraph(["Parameters: ", parts, "."])] if parts else []


def _table(model: "Model", payoff: Payoff) -> Table:
    own = [f"{payoff.agent}: {action}" for action in model.actions_of(payoff.agent)]
    profiles = product(*([f"{name}: {action}" for action in model.actions_of(name)] for name in payoff.against))
    others = [", ".join(profile) or "Reward" for profile in profiles]
    entries, rows, columns = payoff.table.reshape(len(own), -1), own, others
    caption = f"Reward to {payoff.agent}" + (f" against {' and '.join(payoff.against)}." if payoff.against else ".")
    if len(payoff.against) > 1 and len(others) > 4:
        entries, rows, columns = entries.T, others, own
    if len(rows) > _SHOWN_ROWS or len(columns) > _SHOWN_COLUMNS:
        caption += f" The top left corner of {len(rows)} × {len(columns)} entries."
    shown = entries[:_SHOWN_ROWS, :_SHOWN_COLUMNS]
    body = [[label, *map(as_text, row)] for label, row in zip(rows, shown, strict=False)]
    return Table(["", *columns[:_SHOWN_COLUMNS]], body, caption, "l" + "r" * shown.shape[1])
