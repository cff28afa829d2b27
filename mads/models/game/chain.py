"""The states of a Markov game, by position, and what they make of the rewards of a single round."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]  # of sympy expressions, or numbers of any kind


@dataclass(frozen=True, eq=False)
class MarkovChain:
    """Player p's strategy in state s is the game's block p * states + s. `strategies` and `stage` list those blocks.

    discounts   [player]
    tables      for each state [the first player's action, ..., the last player's action, next state]
    """

    discounts: tuple[Any, ...]
    tables: tuple[Array, ...]

    @property
    def states(self) -> int:
        return len(self.tables)

    @property
    def players(self) -> int:
        return len(self.discounts)

    @property
    def blocks(self) -> int:
        return self.players * self.states

    def mapped(self, function: Callable[[Any], Any]) -> "MarkovChain":
        tables = tuple(np.frompyfunc(function, 1, 1)(table) for table in self.tables)
        return MarkovChain(tuple(map(function, self.discounts)), tables)

    def restricted(self, face: Sequence[Sequence[int]]) -> "MarkovChain":
        tables = (table[np.ix_(*face[s : self.blocks : self.states])] for s, table in enumerate(self.tables))
        return MarkovChain(self.discounts, tuple(tables))

    def transitions(self, strategies: Sequence[Array]) -> Array:
        """[state, next state] under these strategies."""
        return np.array([self._next_states(strategies, state) for state in range(self.states)])

    def rewards(self, strategies: Sequence[Array], stage: Sequence[Array], values: Array) -> list[Array]:
        """(1 - g) r(s, a) + g sum_z T(z | s, a) V(z) for each block, given the `values` V [player, state]."""
        return [
            stage[player * self.states + state] * (1 - discount)
            + self._next_states(strategies, state, player) @ values[player] * discount
            for player, discount in enumerate(self.discounts)
            for state in range(self.states)
        ]

    def values(self, strategies: Sequence[Array], stage: Sequence[Array], shared: Callable[[Any], Any]) -> Array:
        """V [player, state], at which each strategy's expected reward is its V. `shared` sees what is used again."""
        name = np.frompyfunc(shared, 1, 1)
        transitions, identity = name(self.transitions(strategies)), np.eye(self.states, dtype=int).astype(object)
        means = np.reshape(
            [x @ rewards for x, rewards in zip(strategies, stage[: self.blocks], strict=False)], (-1, self.states)
        )
        values = []
        for mean, discount in zip(means, self.discounts, strict=True):
            rows = name(np.column_stack([identity - transitions * discount, mean * (1 - discount)]))
            for k in range(self.states):  # the diagonal dominates, so no pivot is ever 0
                rows[k, k + 1 :] = name(rows[k, k + 1 :] * shared(1 / rows[k, k]))
                for other in set(range(self.states)) - {k}:
                    rows[other, k + 1 :] = name(rows[other, k + 1 :] - rows[k, k + 1 :] * rows[other, k])
            values.append(rows[:, -1])
        return np.array(values)

    def _next_states(self, strategies: Sequence[Array], state: int, deviating: int | None = None) -> Array:
        """[next state], or [action, next state] for each action of one player."""
        table = self.tables[state]
        for player in reversed(range(self.players)):
            if player != deviating:
                table = np.moveaxis(table, player, -1) @ strategies[player * self.states + state]
        return table
