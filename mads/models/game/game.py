"""The mathematics of a model without its names: agents and actions by position, and roles multiplied out.

A state is one flat vector of blocks, and block s is `state[game.slices[s]]`. Each agent's block has its probabilities.
After the agents, each variable has a block of one entry, its value. Where a state is given as `logs`, the probabilities
are replaced by their logarithms, and the values stay as they are.
"""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import accumulate, chain, compress, count, pairwise
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from mads.models.expressions.constants import substituted
from mads.models.expressions.positions import depends_on_state, probability
from mads.models.game import faces
from mads.models.game.chain import MarkovChain
from mads.models.game.learners import Learner
from mads.models.game.terms import Echo, EchoFormula, Formula, Future, Prior, PriorFormula, Term
from mads.models.game.variables import VariableBlock
from mads.rules.time import FLOW, Time

Value = TypeVar("Value")
AnyGame = TypeVar("AnyGame", bound="Game")
Floats: TypeAlias = NDArray[np.float64]
Exacts: TypeAlias = NDArray[Any]  # of sympy expressions, or other exact numbers
Face: TypeAlias = tuple[tuple[int, ...], ...]  # for each block, the entries in use. A variable's always is


@dataclass(frozen=True, eq=False)
class Game:
    """Entries are sympy expressions. In an evaluated game they are exact numbers, except in formulas and in rates that
    depend on variables: those keep their parameters, whose values are in `constants`, so that a changed parameter
    compiles nothing."""

    sizes: tuple[int, ...]
    learners: tuple[Learner, ...]
    terms: tuple[Term, ...]
    formulas: tuple[Formula, ...] = ()
    constants: Mapping[sp.Symbol, sp.Expr] = field(default_factory=dict)
    variables: tuple[VariableBlock, ...] = field(default=(), kw_only=True)
    chain: MarkovChain | None = field(default=None, kw_only=True)
    stated_time: Time = field(default=FLOW, kw_only=True)  # for a game without agents, whose rules would tell it

    @property
    def agents(self) -> int:
        """How many blocks come before those of the variables."""
        return len(self.sizes) - len(self.variables)

    @property
    def actions(self) -> int:
        """How many entries of the flat state come before those of the variables."""
        return self.offsets[self.agents]

    def linear(self, logs: Floats) -> Floats:
        """Flat states [..., entry] with probabilities in place of their logarithms. Variables stay as they are."""
        states = np.array(logs, dtype=float)
        np.exp(states[..., : self.actions], out=states[..., : self.actions])
        return states

    def from_linear(self, states: Floats) -> Floats:
        """The inverse of `linear`."""
        logs = np.array(states, dtype=float)
        with np.errstate(divide="ignore"):
            np.log(logs[..., : self.actions], out=logs[..., : self.actions])
        return logs

    @property
    def has_clock(self) -> bool:
        """Whether the equations depend on time. The clock is then the last variable."""
        return bool(self.variables) and self.variables[-1].is_clock

    @cached_property
    def variable_values(self) -> dict[str, sp.Expr]:
        """Each variable's symbol, by its name."""
        return {variable.name: variable.symbol for variable in self.variables}

    @cached_property
    def varying_rates(self) -> tuple[tuple[int, sp.Expr], ...]:
        """The rates that depend on variables, each with its place among all the agents' rates."""
        rates = chain.from_iterable(learner.rates for learner in self.learners) if self.variables else ()
        return tuple((place, rate) for place, rate in enumerate(rates) if depends_on_state(rate))

    @cached_property
    def distinct_rewards(self) -> frozenset[sp.Expr]:
        """The formulas' entries. Agents who are alike share them, so they may be far fewer than the actions."""
        return frozenset(reward for formula in self.formulas for reward in formula.rewards)

    @cached_property
    def state_expressions(self) -> frozenset[sp.Expr]:
        """All that a kernel works out from the state: the formulas' entries, the rates that vary, and the changes."""
        rates, changes = (rate for _, rate in self.varying_rates), (variable.change for variable in self.variables)
        return self.distinct_rewards.union(rates, changes)

    @property
    def has_formulas(self) -> bool:
        """Whether the equations hold more than tables: a formula for a reward, or a variable's change."""
        return bool(self.formulas or self.variables)

    @property
    def stage_formulas(self) -> tuple[Formula, ...]:
        return tuple(formula for formula in self.formulas if not isinstance(formula, Future))

    @property
    def time(self) -> Time:
        return self.learners[0].dynamics.time if self.learners else self.stated_time

    @property
    def discrete(self) -> bool:
        return self.time.discrete

    def by_agent(self, function: Callable[[Learner], Value]) -> list[Value]:
        """`function` of each agent's learner, worked out once for agents who are alike."""
        distinct, kinds = self._kinds
        return list(map(list(map(function, distinct)).__getitem__, kinds))

    def by_action(self, function: Callable[[Learner], Any], of_variables: Any = False) -> NDArray[Any]:
        """`function` of each entry's learner, as a flat vector. A variable has no learner, and gets `of_variables`."""
        return np.repeat(self.by_agent(function) + [of_variables] * len(self.variables), self.sizes)

    @cached_property
    def _kinds(self) -> tuple[list[Learner], list[int]]:
        numbers: dict[Learner, int] = {}
        by_identity = {id(learner): learner for learner in self.learners}  # which spares most of the hashing
        kinds = {key: numbers.setdefault(learner, len(numbers)) for key, learner in by_identity.items()}
        return list(numbers), [kinds[id(learner)] for learner in self.learners]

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
        return self.size - self.agents

    @cached_property
    def interior(self) -> Face:
        return tuple(tuple(range(size)) for size in self.sizes)

    @property
    def state_symbols(self) -> list[sp.Symbol]:
        return [*map(probability, range(self.actions)), *(variable.symbol for variable in self.variables)]

    @cached_property
    def simplices(self) -> faces.Simplices:
        symbols = self.state_symbols
        return tuple(tuple(symbols[part]) for part in self.slices[: self.agents])

    @property
    def uniform_play(self) -> list[sp.Expr]:
        """With each variable at its start, or else in the middle of its range."""
        play = [sp.Rational(1, size) for size in self.sizes[: self.agents] for _ in range(size)]
        return play + [variable.typical for variable in self.variables]

    @property
    def table_entries(self) -> int:
        return sum(term.table.size for term in self.terms) + sum(map(np.size, self.chain.tables if self.chain else ()))

    @property
    def is_pairwise(self) -> bool:
        """Whether every reward comes from constant vectors and matrices, and so is affine in the state."""
        return not self.has_formulas and all(len(term.against) <= 1 for term in self.terms)

    @cached_property
    def is_rational(self) -> bool:
        tables = {id(term.table): term.table for term in self.terms}.values()
        return all(
            entry.is_Rational
            for entry in chain(*(learner.rates for learner in set(self.learners)), *(table.flat for table in tables))
        )

    @cached_property
    def has_self_play(self) -> bool:
        """Whether some agent's reward depends on its own state."""
        symbols = self.state_symbols if self.formulas else []
        if self.chain:
            return True
        return any(term.agent in term.against for term in self.terms) or any(
            not reward.free_symbols.isdisjoint(symbols[self.slices[formula.agent]])
            for formula in self.formulas
            for reward in formula.rewards
        )

    def rewards(
        self, state: Sequence[Any], shared: Callable[[Any], Any] = lambda value: value, values: Exacts | None = None
    ) -> Exacts:
        """The expected reward of every action at a state of exact numbers or symbols, as a flat vector.

        A Markov game's `values` [player, state] are solved for unless they are given; `shared` sees each step of that.
        """
        return self.with_future(state, self.stage_rewards(state), shared, values)

    def with_future(
        self, state: Sequence[Any], stage: Exacts, shared: Callable[[Any], Any], values: Exacts | None = None
    ) -> Exacts:
        """The rewards, from those of a single round."""
        if not self.chain:
            return stage
        x = np.array(state, dtype=object)
        strategies, of_round = ([vector[part] for part in self.slices] for vector in (x, stage))
        values = self.chain.values(strategies, of_round, shared) if values is None else values
        return np.concatenate([*self.chain.rewards(strategies, of_round, values), *of_round[self.chain.blocks :]])

    def stage_rewards(self, state: Sequence[Any]) -> Exacts:
        """Those of a single round, which are all there is outside a Markov game."""
        x = np.array(state, dtype=object)
        total = x * 0  # zeros of the state's own kind of number
        for term in self.terms:
            table = term.table
            for opponent in reversed(term.against):
                table = table @ x[self.slices[opponent]]
            total[self.slices[term.agent]] += table
        if self.formulas:
            values = {**self.constants, **dict(zip(self.state_symbols, state, strict=True))}
            at_state = cache(lambda reward: substituted(reward, values))
            for formula in self.stage_formulas:
                total[self.slices[formula.agent]] += np.array([at_state(r) for r in formula.rewards], dtype=object)
        return total

    def reward_gradient(self, state: Sequence[Any]) -> Exacts:
        """dR_i/dx_j at a state of exact numbers or symbols."""
        x = np.array(state, dtype=object)
        if self.chain:
            values = dict(zip(self.state_symbols, state, strict=True))
            general = sp.Matrix(self.rewards(self.state_symbols)).jacobian(self.state_symbols)
            return np.array(general.xreplace(values), dtype=object)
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
            slopes = cache(lambda reward: np.array([substituted(reward.diff(s), values) for s in symbols], object))
            for formula in self.formulas:
                gradient[self.slices[formula.agent]] += np.array([slopes(reward) for reward in formula.rewards])
        return gradient

    def without_priors(self) -> Self:
        """With the true rewards alone."""
        terms = tuple(term for term in self.terms if not isinstance(term, Prior))
        return replace(self, terms=terms, formulas=tuple(f for f in self.formulas if not isinstance(f, PriorFormula)))

    @cached_property
    def for_welfare(self) -> Self:
        """The game in which the payoffs add up to the welfare: a costly link's game counts once."""
        terms = tuple(term for term in self.terms if not isinstance(term, Echo))
        formulas = tuple(formula for formula in self.formulas if not isinstance(formula, EchoFormula))
        has_echoes = len(terms) + len(formulas) < len(self.terms) + len(self.formulas)
        return replace(self, terms=terms, formulas=formulas) if has_echoes else self

    def with_rates_at(self, state: Sequence[Any]) -> Self:
        """With the values that varying rates have at a state of exact numbers or symbols."""
        if not self.varying_rates:
            return self
        return self._with_rates({**self.constants, **dict(zip(self.state_symbols, state, strict=True))})

    def place_of(self, entry: int) -> tuple[int, int]:
        """The block that holds an entry of the flat state, and the entry's position in it."""
        block = bisect_right(self.offsets, entry) - 1
        return block, entry - self.offsets[block]

    def indices(self, face: Face) -> list[int]:
        """Where a face's actions stand in the flat state."""
        return [offset + action for offset, actions in zip(self.offsets, face, strict=False) for action in actions]

    def face_of(self, present: NDArray[np.bool_]) -> Face:
        flags = present[: self.actions].tolist() + [True] * len(self.variables)
        return tuple(tuple(compress(count(), flags[part])) for part in self.slices)

    def absent_from(self, face: Face) -> frozenset[sp.Symbol]:
        return frozenset(map(probability, set(range(self.actions)).difference(self.indices(face))))

    def with_limits_on(self, face: Face) -> Self:
        """The game whose formulas can be evaluated on a face. One that is 0/0 there gives way to its limit."""
        if not self.has_formulas or tuple(map(len, face)) == self.sizes:
            return self
        absent = self.absent_from(face)
        return self.with_formulas(lambda reward: faces.limit_on_face(reward, self.simplices, absent, self.constants))

    def restrict(self, face: Face) -> Self:
        """The game on a face, without the absent actions. Their agents must keep their faces."""
        if tuple(map(len, face)) == self.sizes:
            return self
        terms = tuple(
            replace(term, table=term.table[np.ix_(*(face[agent] for agent in (term.agent, *term.against)))])
            for term in self.terms
        )
        game = replace(self, formulas=tuple(_of_actions(formula, face[formula.agent]) for formula in self.formulas))
        if game.has_formulas:
            renamed = dict.fromkeys(self.absent_from(face), sp.S.Zero)
            renamed.update({probability(old): probability(new) for new, old in enumerate(self.indices(face))})
            game = game.with_limits_on(face).with_formulas(lambda reward: substituted(reward, renamed))
            game = game._with_rates(renamed) if self.varying_rates else game
        return replace(game, sizes=tuple(map(len, face)), terms=terms, chain=self.chain and self.chain.restricted(face))

    def regularised(self) -> Self:
        """With formulas in the form that is best to compute with."""
        return self.with_formulas(lambda reward: faces.regularised(reward, self.simplices))

    def with_formulas(self, function: Callable[[sp.Expr], sp.Expr]) -> Self:
        """With `function` applied to each formula: those of the rewards, and those of the variables' changes."""
        once = cache(function)
        formulas = tuple(type(formula)(formula.agent, tuple(map(once, formula.rewards))) for formula in self.formulas)
        variables = tuple(variable._replace(growth=once(variable.growth)) for variable in self.variables)
        return replace(self, formulas=formulas, variables=variables)

    def mapped(self, function: Callable[[sp.Expr], sp.Expr]) -> Self:
        """The game with `function` applied to each rate and table entry. Shared tables stay shared."""
        once = cache(function)
        distinct = {id(term.table): term.table for term in self.terms}
        tables = {key: np.frompyfunc(once, 1, 1)(table) for key, table in distinct.items()}
        return replace(
            self,
            learners=tuple(self.by_agent(lambda learner: learner.mapped(once))),
            terms=tuple(type(term)(term.agent, term.against, tables[id(term.table)]) for term in self.terms),
            variables=tuple(variable.mapped(once) for variable in self.variables),
            chain=self.chain and self.chain.mapped(once),
        )

    def at(self, values: Mapping[sp.Symbol, sp.Expr]) -> Self:
        """With values for the parameters that are still symbols. The form of the equations stays as it is."""
        constants = {name: substituted(value, values) for name, value in self.constants.items()}
        return replace(self.mapped(lambda entry: substituted(entry, values)), constants=constants)

    def _with_rates(self, values: Mapping[sp.Symbol, Any]) -> Self:
        def at_values(learner: Learner) -> Learner:
            return learner._replace(rates=tuple(substituted(rate, values) for rate in learner.rates))

        return replace(self, learners=tuple(self.by_agent(at_values)))


def _of_actions(formula: Formula, actions: Sequence[int]) -> Formula:
    return type(formula)(formula.agent, tuple(formula.rewards[action] for action in actions))
