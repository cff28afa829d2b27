"""The states of a Markov game as users name them, and the moves between them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

import numpy as np
import sympy as sp

from mads.common.errors import InputError, suggest
from mads.models.expressions.constants import sign, to_float
from mads.models.expressions.exact_tables import MAX_TABLE_ENTRIES, exact_table
from mads.models.expressions.parameters import value_of
from mads.models.expressions.parsing import written
from mads.models.game.chain import MarkovChain
from mads.models.game.game import Exacts
from mads.models.kinds.parts import Agent

MAX_STATES = 500
_ROUNDING = 1e-14  # by which typed or computed chances may sum above 1


@dataclass(frozen=True, init=False, eq=False)
class Transition:
    """The chance of a move from one state to another. The table's axes are the actions of the agents in `on`."""

    source: str
    target: str
    on: tuple[str, ...]
    table: Exacts

    def __init__(self, source: str, target: str, table: Any, on: str | Sequence[str] = ()) -> None:
        vars(self).update(source=source, target=target, on=(on,) if isinstance(on, str) else tuple(on))
        if not self.on and isinstance(table, list | tuple):
            raise InputError(f'{self.place}: a table needs its axes. Name them, as on = ["X", "Y"].')
        vars(self).update(table=exact_table(table if self.on else [table], len(self.on) or 1, self.place))

    @property
    def place(self) -> str:
        return f"The transition from '{self.source}' to '{self.target}'"


@dataclass(frozen=True, eq=False)
class States:
    """The model's agents are the strategies `player.state`, with the first player's first.

    moves   for each state [the first player's action, ..., next state]. What they leave over stays in the state
    """

    names: tuple[str, ...]
    players: tuple[Agent, ...]
    discounts: tuple[sp.Expr, ...]
    moves: tuple[Exacts, ...]
    is_memory: bool = False  # whether the states are the last joint actions

    @property
    def chain(self) -> MarkovChain:
        tables = [np.array(table, dtype=object) for table in self.moves]
        for state, table in enumerate(tables):
            for row in table.reshape(-1, len(tables)):
                row[state] += 1 - sp.Add(*row)
        return MarkovChain(self.discounts, tuple(tables))

    def entries(self) -> Iterator[tuple[str, sp.Expr]]:
        yield from (
            (f"Agent '{player.name}', discount", g) for player, g in zip(self.players, self.discounts, strict=True)
        )
        for name, table in zip(self.names, self.moves, strict=True):
            yield from ((f"The transitions from '{name}'", entry) for entry in set(table.flat) if not entry.is_Rational)

    def check(self, values: Mapping[sp.Symbol, sp.Expr]) -> None:
        for player, discount in zip(self.players, self.discounts, strict=True):
            place = f"Agent '{player.name}'"
            value = value_of(discount, values, place)
            if value.is_number and (sign(value) == -1 or sign(1 - value) != 1):
                raise InputError(f"{place}: discount = {written(value)} is out of range. Use 0 or more, and below 1.")
        for name, table in zip(self.names, self.moves, strict=True):
            profiles = product(
                *([f"{player.name} plays {action}" for action in player.actions] for player in self.players)
            )
            for profile, row in zip(profiles, table.reshape(-1, len(self.names)), strict=True):
                place = f"The transitions from '{name}', when {' and '.join(profile)}"
                chances = [entry if entry.is_Rational else value_of(entry, values, place) for entry in row]
                if not all(chance.is_number for chance in chances):
                    continue
                numbers = list(map(to_float, chances))
                least, total = min(numbers), sum(numbers)
                if least < 0:
                    target = self.names[numbers.index(least)]
                    raise InputError(f"{place}: the chance of '{target}' is {least:g}. Give probabilities.")
                if total > 1 + _ROUNDING * len(numbers):
                    raise InputError(f"{place}, sum to {total:.12g}. Make them sum to 1 at most; the rest stays.")


def check_names(names: Any, players: Sequence[Agent]) -> tuple[str, ...]:
    if not (isinstance(names, list | tuple) and names and all(isinstance(name, str) and name for name in names)):
        raise InputError('states must list names, such as states = ["good", "bad"].')
    if len(set(names)) < len(names):
        raise InputError(f"The state '{max(names, key=names.count)}' is listed twice. Rename one.")
    check_size(len(names), players)
    return tuple(names)


def check_size(states: int, players: Sequence[Agent]) -> None:
    if states > MAX_STATES or states**2 * prod(len(player.actions) for player in players) > MAX_TABLE_ENTRIES:
        raise InputError(
            f"{states:,} states are too many for these agents. The limits are {MAX_STATES} states, and "
            f"{MAX_TABLE_ENTRIES:,} for their number squared times that of the joint actions."
        )


def position_of(state: Any, names: Sequence[str], place: str) -> int:
    if state not in names:
        raise InputError(f"{place}: there is no state '{state}'. {suggest(str(state), names)}")
    return names.index(state)


def moves_of(transitions: Sequence[Transition], names: Sequence[str], players: Sequence[Agent]) -> tuple[Exacts, ...]:
    """Transitions between the same two states add up."""
    sizes, known = [len(player.actions) for player in players], [player.name for player in players]
    moves = np.full((len(names), *sizes, len(names)), sp.S.Zero, dtype=object)
    for move in transitions:
        for name in move.on:
            if name not in known:
                raise InputError(f"{move.place}: there is no agent '{name}'. {suggest(str(name), known)}")
            if move.on.count(name) > 1:
                raise InputError(f"{move.place}: `on` names '{name}' twice. An agent has one action a round.")
        axes = list(map(known.index, move.on))
        shape = tuple(sizes[axis] for axis in axes)
        if axes and move.table.shape != shape:
            raise InputError(
                f"{move.place}: the table is {' x '.join(map(str, move.table.shape))}, but must be "
                f"{' x '.join(map(str, shape))}, with an axis for each agent in `on`."
            )
        in_order = move.table.transpose(np.argsort(axes)) if axes else move.table
        spread = in_order.reshape([size if axis in axes else 1 for axis, size in enumerate(sizes)])
        moves[position_of(move.source, names, move.place), ..., position_of(move.target, names, move.place)] += spread
    return tuple(moves)


def last_actions(players: Sequence[Agent]) -> tuple[tuple[str, ...], tuple[Exacts, ...]]:
    """The states of memory 1, and their moves."""
    sizes = [len(player.actions) for player in players]
    count = prod(sizes)
    check_size(count, players)
    names = check_names(["_".join(profile) for profile in product(*(player.actions for player in players))], players)
    return names, (np.array(sp.eye(count), dtype=object).reshape(*sizes, count),) * count
