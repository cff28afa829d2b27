"""Markov games and repeated games: a game of one round becomes a model with a strategy for each agent and state."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp

from mads.common.errors import InputError
from mads.models.builders.games import with_symbols
from mads.models.expressions.exact_tables import TableLike, exact_table
from mads.models.expressions.parsing import exact, symbol
from mads.models.kinds.parts import Agent, Payoff, Reward
from mads.models.kinds.states import States, Transition, check_names, last_actions, moves_of, position_of
from mads.models.spec.model import Model

DISCOUNT = "discount"


def markov_game(
    transitions: TableLike,
    rewards: TableLike,
    *,
    states: Sequence[str] | None = None,
    names: Sequence[str] | None = None,
    actions: Sequence[Sequence[str]] | None = None,
    title: str = "",
    **parameters: object,
) -> Model:
    """Agents who learn a strategy for each state of their environment.

    transitions   [state, the first agent's action, ..., the last agent's action, next state] probabilities
    rewards       [agent, state, the first agent's action, ..., the last agent's action], perhaps with a last axis for
                  the next state
    states        [state] names; by default numbers
    names         [agent]; by default X, Y, Z, and beyond three A1, A2, ...
    actions       [agent][action] names
    title         for reports
    parameters    values, as in `load`. `discount` is needed

    >>> markov_game([[[0.9, 0.1], [0.5, 0.5]], [[0, 1], [1, 0]]], [[[1, 2], [0, 0]]], discount=0.9).names
    ('X.1', 'X.2')
    """
    shape = np.shape(np.array(transitions, dtype=object))
    if len(shape) < 3 or shape[0] != shape[-1]:
        raise InputError(f"The transitions have the shape {shape}. Give [state, each agent's action, next state].")
    count, given = len(shape) - 2, np.shape(np.array(rewards, dtype=object))
    if given not in ((count, *shape[:-1]), (count, *shape)):
        raise InputError(f"The rewards have the shape {given}, but must have {(count, *shape[:-1])}, agents first.")
    moves, paid = (
        exact_table(transitions, len(shape), "The transitions"),
        exact_table(rewards, len(given), "The rewards"),
    )
    names = names or ("XYZ"[:count] if count <= 3 else [f"A{number}" for number in range(1, count + 1)])
    if len(names) != count or list(map(len, actions or ())) not in ([], list(shape[1:-1])):
        raise InputError(f"The arrays have {count} agents, with {shape[1:-1]} actions. Give as many names.")
    players = [Agent(name, choices) for name, choices in zip(names, actions or shape[1:-1], strict=True)]
    labels = check_names(list(states or map(str, range(1, shape[0] + 1))), players)
    if len(labels) != shape[0]:
        raise InputError(f"The arrays have {shape[0]} states, but {len(labels)} are named. Name each.")
    if len(given) > len(shape):
        paid = (paid * np.array(States(labels, tuple(players), (), tuple(moves)).chain.tables)).sum(axis=-1)
    payoffs = [
        (state, Payoff(name, [other for other in names if other != name], np.moveaxis(paid[agent, s], agent, 0).copy()))
        for agent, name in enumerate(names)
        for s, state in enumerate(labels)
    ]
    parts = in_states(players, labels, tuple(moves), payoffs, [])
    return Model(**parts, parameters=with_symbols(parameters, moves, paid), title=title)


def repeated(stage: Model, parameters: Mapping[str, Any]) -> Model:
    """The stage game's agents, each with a strategy for every last joint action."""
    if stage.states or stage.tasks or stage.variables:
        raise InputError("Only a game of tables and formulas can be repeated, without states, tasks or variables.")
    if DISCOUNT not in {*parameters, *stage.parameters}:
        raise InputError("A repeated game needs a discount, such as discount=0.9.")
    others = dict(parameters)
    discount = others.pop(DISCOUNT, stage.parameters.get(DISCOUNT))
    payoffs, rewards = ([(None, part) for part in parts] for parts in (stage.payoffs, stage.rewards))
    return replace(
        stage,
        **in_states(stage.agents, None, (), payoffs, rewards),
        parameters={**stage.parameters, DISCOUNT: discount},
        title=f"{stage.title}, repeated" if stage.title else "",
    ).with_parameters(**others)


def in_states(
    players: Sequence[Agent],
    names: Sequence[str] | None,
    transitions: Sequence[Any],
    payoffs: Sequence[tuple[Any, Any]],
    rewards: Sequence[tuple[Any, Any]],
    starts: Mapping[str, Mapping[str, Any]] | None = None,
    discounts: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """The arguments of a `Model`. Without `names`, the states are the last joint actions.

    `transitions` are `Transition`s or the moves themselves. Each payoff and reward comes with its state, or with None
    for all. `starts` are by agent and state, and `discounts` by agent.
    """
    if names is None:
        labels, moves = last_actions(players)
    else:
        labels = check_names(names, players)
        are_listed = all(isinstance(move, Transition) for move in transitions)
        moves = moves_of(transitions, labels, players) if are_listed else tuple(transitions)
    agents = []
    for player in players:
        if player.domain:
            raise InputError(f"Agent '{player.name}' has continuous actions, which do not go with states. List some.")
        by_state = (starts or {}).get(player.name, {})
        for state in by_state:
            position_of(state, labels, f"Agent '{player.name}', start")
        agents += [player.replace(name=f"{player.name}.{s}", start=by_state.get(s, player.start)) for s in labels]
    known = {player.name for player in players}

    def at(name: str, state: str) -> str:
        """X is X.good, and its role X.coin is X.good.coin. A name that already has its state stays."""
        owner, _, role = name.rpartition(".")
        if name in known or owner not in known or role in labels:
            return f"{name}.{state}" if name in known else name
        return f"{owner}.{state}.{role}"

    def formula_at(formula: sp.Expr, state: str) -> sp.Expr:
        found = ((name, re.fullmatch(r"(.+)(\[.*\])", name.name)) for name in formula.free_symbols)
        return formula.xreplace({name: symbol(at(match[1], state) + match[2]) for name, match in found if match})

    def chosen(state: Any, place: str) -> Sequence[str]:
        listed = labels if state is None else state if isinstance(state, list) else [state]
        return [labels[position_of(name, labels, place)] for name in listed]

    exact_discounts = tuple(exact((discounts or {}).get(player.name, DISCOUNT), "The discount") for player in players)
    return {
        "agents": agents,
        "payoffs": [
            Payoff(at(payoff.agent, s), [at(name, s) for name in payoff.against], payoff.table)
            for state, payoff in payoffs
            for s in chosen(state, payoff.place)
        ],
        "rewards": [
            Reward(at(reward.agent, s), [formula_at(formula, s) for formula in reward.formulas], reward.group)
            for state, reward in rewards
            for s in chosen(state, reward.place)
        ],
        "states": States(labels, tuple(players), exact_discounts, moves, names is None),
    }
