"""The mathematics of a model without its names: agents and actions by position, and roles multiplied out.

A state is one flat vector of every agent's probabilities. Agent s owns `state[game.slices[s]]`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import accumulate, chain, pairwise
from typing import Any, TypeAlias

import numpy as np
import sympy as sp
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Exacts: TypeAlias = NDArray[Any]  # of sympy expressions, or other exact numbers
Face: TypeAlias = tuple[tuple[int, ...], ...]  # for each agent, the actions in use


@cache
def probability(index: int) -> sp.Symbol:
    """The symbol for an entry of the flat state. No parameter can have its name."""
    return sp.Symbol(f"x[{index}]", real=True)


@dataclass(frozen=True, eq=False)
class Term:
    """A payoff table. Its first axis is the receiving agent's action, and the others follow `against`."""

    agent: int
    against: tuple[int, ...]
    table: Exacts


@dataclass(frozen=True)
class Formula:
    """One reward for each action of an agent, in `probability` symbols and parameters."""

    agent: int
    rewards: tuple[sp.Expr, ...]


@dataclass(frozen=True, eq=False)
class Game:
    """Entries are sympy expressions. In an evaluated game they are exact numbers, except in formulas: those keep their
    parameters, whose values are in `constants`, so that a changed parameter compiles nothing."""

    sizes: tuple[int, ...]
    alpha: tuple[sp.Expr, ...]
    beta: tuple[sp.Expr, ...]
    terms: tuple[Term, ...]
    formulas: tuple[Formula, ...] = ()
    discrete: bool = False
    constants: Mapping[sp.Symbol, sp.Expr] = field(default_factory=dict)

    @cached_property
    def offsets(self) -> tuple[int, ...]:
        return tuple(accumulate(self.sizes, initial=0))

    @cached_property
    def slices(self) -> tuple[slice, ...]:
        return tuple(slice(first, last) for first, last in pairwise(self.offsets))

    @property
    def size(self) -> int:
        return self.offsets[-1]

    @property
    def dimension(self) -> int:
        return self.size - len(self.sizes)

    @property
    def interior(self) -> Face:
        return tuple(tuple(range(size)) for size in self.sizes)

    @property
    def state_symbols(self) -> list[sp.Symbol]:
        return [probability(index) for index in range(self.size)]

    @property
    def uniform_play(self) -> list[sp.Expr]:
        return [sp.Rational(1, size) for size in self.sizes for _ in range(size)]

    @property
    def table_entries(self) -> int:
        return sum(term.table.size for term in self.terms)

    @property
    def is_pairwise(self) -> bool:
        """Whether every reward comes from constant vectors and matrices, and so is affine in the state."""
        return not self.formulas and all(len(term.against) <= 1 for term in self.terms)

    @cached_property
    def is_rational(self) -> bool:
        tables = {id(term.table): term.table for term in self.terms}.values()
        return all(entry.is_Rational for entry in chain(self.alpha, self.beta, *(table.flat for table in tables)))

    @cached_property
    def has_self_play(self) -> bool:
        """Whether some agent's reward depends on its own state."""
        symbols = self.state_symbols if self.formulas else []
        return any(term.agent in term.against for term in self.terms) or any(
            not reward.free_symbols.isdisjoint(symbols[self.slices[formula.agent]])
            for formula in self.formulas
            for reward in formula.rewards
        )

    def rewards(self, state: Sequence[Any]) -> Exacts:
        """The expected reward of every action at a state of exact numbers or symbols, as a flat vector."""
        x = np.array(state, dtype=object)
        total = x * 0  # zeros of the state's own kind of number
        for term in self.terms:
            table = term.table
            for opponent in reversed(term.against):
                table = table @ x[self.slices[opponent]]
            total[self.slices[term.agent]] += table
        if self.formulas:
            values = {**self.constants, **dict(zip(self.state_symbols, state, strict=True))}
            at_state = cache(lambda reward: reward.xreplace(values))
            for formula in self.formulas:
                total[self.slices[formula.agent]] += np.array([at_state(r) for r in formula.rewards], dtype=object)
        return total

    def reward_gradient(self, state: Sequence[Any]) -> Exacts:
        """dR_i/dx_j at a state of exact numbers or symbols."""
        x = np.array(state, dtype=object)
        gradient = np.tile(x * 0, (self.size, 1))
        for term in self.terms:
            for axis, varied in enumerate(term.against):
                table = np.moveaxis(term.table, axis + 1, 1)
                for opponent in reversed(term.against[:axis] + term.against[axis + 1 :]):
                    table = table @ x[self.slices[opponent]]
                gradient[self.slices[term.agent], self.slices[varied]] += table
        if self.formulas:
            symbols = self.state_symbols
            values = {**self.constants, **dict(zip(symbols, state, strict=True))}
            slopes = cache(
                lambda reward: np.array([reward.diff(own).xreplace(values) for own in symbols], dtype=object)
            )
            for formula in self.formulas:
                gradient[self.slices[formula.agent]] += np.array([slopes(reward) for reward in formula.rewards])
        return gradient

    def indices(self, face: Face) -> list[int]:
        """Where a face's actions stand in the flat state."""
        return [offset + action for offset, actions in zip(self.offsets, face, strict=False) for action in actions]

    def face_of(self, present: NDArray[np.bool_]) -> Face:
        return tuple(tuple(np.flatnonzero(present[part]).tolist()) for part in self.slices)

    def restrict(self, face: Face) -> "Game":
        """The game on a face, without the absent actions. The dynamics never leaves a face."""
        if tuple(map(len, face)) == self.sizes:
            return self
        terms = tuple(
            replace(term, table=term.table[np.ix_(*(face[agent] for agent in (term.agent, *term.against)))])
            for term in self.terms
        )
        formulas = self.formulas
        if formulas:
            renamed = dict.fromkeys(self.state_symbols, sp.S.Zero)
            renamed.update({probability(old): probability(new) for new, old in enumerate(self.indices(face))})
            on_face = cache(lambda reward: reward.xreplace(renamed))
            formulas = tuple(Formula(f.agent, tuple(on_face(f.rewards[i]) for i in face[f.agent])) for f in formulas)
        return replace(self, sizes=tuple(map(len, face)), terms=terms, formulas=formulas)

    def mapped(self, function: Callable[[sp.Expr], sp.Expr]) -> "Game":
        """The game with `function` applied to each rate and table entry. Shared tables stay shared."""
        once = cache(function)
        distinct = {id(term.table): term.table for term in self.terms}
        tables = {key: np.frompyfunc(once, 1, 1)(table) for key, table in distinct.items()}
        return replace(
            self,
            alpha=tuple(map(once, self.alpha)),
            beta=tuple(map(once, self.beta)),
            terms=tuple(Term(term.agent, term.against, tables[id(term.table)]) for term in self.terms),
        )
