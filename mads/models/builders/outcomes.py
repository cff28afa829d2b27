"""Games from one table of outcomes: for each joint action, every agent's payoff."""

from collections.abc import Mapping, Sequence
from itertools import islice, product
from math import prod
from typing import Any, NamedTuple

import numpy as np

from mads.common.errors import InputError, excerpt, suggest
from mads.models.builders.games import with_symbols
from mads.models.expressions.exact_tables import MAX_TABLE_ENTRIES
from mads.models.expressions.parsing import Value, exact
from mads.models.kinds.parts import Agent, Payoff
from mads.models.spec.model import Model

_MOST_NAMED = 4  # missing outcomes in one message


class Outcome(NamedTuple):
    """The agents' actions and their payoffs, in the agents' order. `place` names the row in messages."""

    actions: Sequence[str]
    payoffs: Sequence[Any]
    place: str


def outcome_game(
    agents: Mapping[str, int | Sequence[str]] | Sequence[Agent],
    outcomes: Mapping[str, Sequence[Value]] | Mapping[tuple[str, ...], Sequence[Value]],
    *,
    title: str = "",
    **parameters: object,
) -> Model:
    """A game of any number of agents, from the table of outcomes that a paper prints.

    agents       each agent's actions by its name, or a list of `Agent`
    outcomes     for every joint action, as "fight, yield" or ("fight", "yield"), the agents' payoffs in their order
    title        for reports
    parameters   values, as in `load`, and `learning`, `definitions` and `assume`. Other names stay symbols

    >>> outcomes = {"in, on": ["b - c", 1], "in, off": ["-c", 0], "out, on": [0, -1], "out, off": [0, 0]}
    >>> outcome_game({"X": ["in", "out"], "Y": ["on", "off"]}, outcomes, assume=["b > c > 0"]).payoffs[0].table[0, 0]
    b - c
    """
    players = [Agent(*pair) for pair in agents.items()] if isinstance(agents, Mapping) else agents
    is_listed = isinstance(players, Sequence) and all(isinstance(player, Agent) for player in players)
    if not (is_listed and players and isinstance(outcomes, Mapping)):
        raise InputError('Give the actions and payoffs by name, as outcome_game({"X": ["a", "b"]}, {"a": [1], ...}).')
    payoffs = outcome_payoffs(players, listed_outcomes(outcomes, players, "The outcomes"), "The outcomes")
    return Model(players, payoffs, with_symbols(parameters, *(payoff.table for payoff in payoffs)), title)


def listed_outcomes(outcomes: Mapping[Any, Any], agents: Sequence[Agent], place: str) -> list[Outcome]:
    """From payoffs by joint action. That is a tuple, or a text with commas between the actions."""
    listed = []
    for key, payoffs in outcomes.items():
        actions = key if isinstance(key, tuple) else split_actions(str(key)) if len(agents) > 1 else [key]
        in_order = list(payoffs) if isinstance(payoffs, list | tuple | np.ndarray) else [payoffs]
        listed.append(Outcome(list(map(str, actions)), in_order, f'{place}, "{excerpt(key)}"'))
    return listed


def split_actions(text: str) -> list[str]:
    """Those in "fight, yield" or "(fight, yield)"."""
    text = text.strip()
    if text.startswith("(") and text.endswith(")"):
        text = text[1:-1]
    return [action.strip() for action in text.split(",")]


def outcome_payoffs(agents: Sequence[Agent], outcomes: Sequence[Outcome], place: str) -> list[Payoff]:
    """Each agent's table against all the others. Every joint action must be listed once."""
    names, sizes = [agent.name for agent in agents], [len(agent.actions) for agent in agents]
    for agent in agents:
        if agent.domain:
            raise InputError(f"{place}: '{agent.name}' has continuous actions, which no table lists. Give a formula.")
    if prod(sizes) * len(sizes) > MAX_TABLE_ENTRIES:
        raise InputError(f"{place}: the table would have over {MAX_TABLE_ENTRIES:,} payoffs. Use [[payoffs]].")
    tables = np.empty([len(agents), *sizes], dtype=object)
    seen: dict[tuple[int, ...], Outcome] = {}
    for outcome in outcomes:
        profile = _profile(outcome, agents)
        if profile in seen:
            raise InputError(
                f'{outcome.place}: the outcome "{", ".join(outcome.actions)}" is repeated; it is also at '
                f"{seen[profile].place}. Keep one, or correct an action."
            )
        seen[profile] = outcome
        for position, (name, payoff) in enumerate(zip(names, outcome.payoffs, strict=True)):
            exact(payoff, f"{outcome.place}, the payoff of '{name}'")  # for the message; a table's floats go together
            tables[position, *profile] = payoff
    count = prod(sizes) - len(seen)
    if count:
        missing = islice((profile for profile in product(*map(range, sizes)) if profile not in seen), _MOST_NAMED)
        rows = [", ".join(agent.actions[k] for agent, k in zip(agents, profile, strict=True)) for profile in missing]
        listed = " and ".join(f'"{row}"' for row in rows) + (
            f" and {count - len(rows)} more" if count > len(rows) else ""
        )
        subject = f"the outcome {listed} is" if count == 1 else f"the outcomes {listed} are"
        raise InputError(f"{place}: {subject} missing. Add a row for every joint action.")
    return [
        Payoff(name, names[:position] + names[position + 1 :], np.moveaxis(tables[position], position, 0))
        for position, name in enumerate(names)
    ]


def _profile(outcome: Outcome, agents: Sequence[Agent]) -> tuple[int, ...]:
    """The position of each agent's action."""
    for kind, given in (("actions", outcome.actions), ("payoffs", outcome.payoffs)):
        if len(given) != len(agents):
            raise InputError(
                f"{outcome.place}: {len(given)} {kind} for {len(agents)} agents. Give one for each of "
                f"{excerpt(', '.join(agent.name for agent in agents))}, in that order, with commas between them."
            )
    for agent, action in zip(agents, outcome.actions, strict=True):
        if action not in agent.actions:
            raise InputError(
                f"{outcome.place}: '{agent.name}' has no action '{action}'. {suggest(action, agent.actions)} "
                "The actions come in the agents' order."
            )
    return tuple(agent.actions.index(action) for agent, action in zip(agents, outcome.actions, strict=True))
