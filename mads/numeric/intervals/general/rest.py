"""The conditions for rest on one face, as a program, from each agent's derived field."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache, cached_property
from itertools import combinations
from typing import Any

import numpy as np
import sympy as sp

from mads.common.runtime.budget import bounded
from mads.compile.program import Program, logarithm_of
from mads.models.expressions.constants import applied, substituted
from mads.models.expressions.positions import depends_on_state, is_position, probability
from mads.models.game.game import Face, Floats, Game
from mads.models.game.learners import Learner
from mads.numeric.intervals.general.markov import markov_rewards
from mads.numeric.intervals.interpreter.affine import Code
from mads.numeric.intervals.interpreter.lowering import Lowering
from mads.numeric.intervals.rounding import EPSILON, SLACK, TINY
from mads.rules import language
from mads.rules.dynamics import Dynamics
from mads.symbolic.derive.equations import agents_of

_MOST_PAIRED = 5  # actions, up to which every two of them give an equation
_LARGEST_DENOMINATOR = 10_000  # of a fraction that is tried as an exact solution


class RestEquations:
    """The inputs are the probabilities of the `actions`, then the logarithms of the `lifted` ones, then the parameter.

    An agent in the logarithmic chart rests where its field is the same for all the actions in use. The factor x, which
    makes the smaller faces rest too, is divided out there. Any other agent has all its actions in the face.
    A logarithm is an unknown of its own, tied to its probability by an equation, so that it survives an underflow.
    `game` is evaluated, but for the `parameter`.
    """

    def __init__(self, game: Game, face: Face, parameter: sp.Symbol | None = None) -> None:
        self.game, self.face, self.program = game, face, Program()
        self.mixing = [agent for agent, actions in enumerate(face) if len(actions) > 1]
        self.blocks = [[game.offsets[agent] + action for action in actions] for agent, actions in enumerate(face)]
        self.actions = [index for agent in self.mixing for index in self.blocks[agent]]
        probabilities = list(map(probability, self.actions))
        self.state = np.full(game.size, sp.S.Zero, dtype=object)
        self.state[game.indices(face)] = sp.S.One
        self.state[self.actions] = probabilities

        in_logarithms = [agent for agent in self.mixing if _has_logarithms(game.learners[agent].dynamics)]
        liftable = [probability(index) for agent in in_logarithms for index in self.blocks[agent]]
        self._logarithms = {x: self.program.name(sp.log(x), logarithm_of(x)) for x in liftable}
        self._by_logarithms = cache(self._through_logarithms)
        self.rewards = self._rewards()
        self._named_rewards = np.array(list(map(self.program.name, self.rewards)), dtype=object)

        self._changes: dict[int, sp.Expr] = {}  # the field of each action in the plain chart
        self._conditions, self._redundant = self._rest_conditions()
        used = self.program.needed([*self._conditions, *self._redundant]) if liftable else set()
        self.lifted = [index for index in self.actions if logarithm_of(probability(index)) in used]
        self.partners = np.array([self.actions.index(index) for index in self.lifted], dtype=int)
        lifted = list(map(probability, self.lifted))
        self.equations = self._conditions + [_tie(x) for x in lifted]
        self.unknowns = len(self.equations)
        self.inputs = [*probabilities, *map(logarithm_of, lifted), *([parameter] if parameter else [])]
        self.lowering = Lowering(self.program, self.inputs, probabilities)

    @cached_property
    def code(self) -> Code:
        """For `narrow`."""
        return self.lowering.code(self.equations + self._redundant, on_simplex=True)

    @property
    def whole_box(self) -> Floats:
        """[2, unknown]."""
        return np.repeat([[0, -np.inf], [1, 0]], [len(self.actions), len(self.lifted)], axis=1)

    @cached_property
    def pays_by_logarithms(self) -> bool:
        """Whether a logarithm may matter to a reward even where its probability is negligible."""
        is_unbounded = any(variable.range is None for variable in self.game.variables)
        return is_unbounded or any(reward.has(sp.log) for reward in self.game.distinct_rewards)

    @property
    def is_underdetermined(self) -> bool:
        return any(condition == 0 for condition in self._conditions)

    def box_of(self, logs: Floats) -> Floats:
        """From bounds [2, action of the game] on log x."""
        x = np.exp(logs[:, self.actions]) * [[1 - SLACK], [1 + SLACK]] + [[-TINY], [TINY]]
        return np.hstack([x.clip(0, 1), logs[:, self.lifted]])

    def logs_of(self, box: Floats) -> Floats:
        """The reverse. An end that is not positive has the logarithm -inf."""
        logs = np.tile(np.where(self.state == 0, -np.inf, 0), (2, 1))
        with np.errstate(divide="ignore"):
            logs[:, self.actions] = np.log(box[:, : len(self.actions)].clip(0))
        logs *= 1 - SLACK * np.sign(logs) * [[1], [-1]]
        logs[:, self.lifted] = box[:, len(self.actions) : self.unknowns]
        return logs

    def at_state(self, formula: sp.Expr) -> sp.Expr:
        """With the game's constants, and the probabilities that the face fixes."""
        return self._by_logarithms(sp.S(substituted(formula, self._values)))

    def parts(
        self, agent: int, field: sp.Expr, actions: list[int], last_rewards: Any = None
    ) -> Iterator[tuple[Any, Any]]:
        """A field for some of an agent's actions, term by term: a shared factor, and a value for each action."""
        learner, name = self.game.learners[agent], self.program.name
        rates = tuple(name(self.at_state(rate)) for rate in learner.rates)
        alone = Game((len(actions),), (learner._replace(rates=rates),), ())
        x, rewards = self.state[actions], self._named_rewards[actions]
        vectors = {
            language.x: x,
            language.log_x: list(map(self._logarithm, x)),
            language.reward: rewards,
            language.last_reward: rewards if last_rewards is None else last_rewards,
        }
        ((_, at),) = agents_of(alone, vectors, shared=name, offset=lambda values: name(language.Offset(*values)))
        for part, factor in _terms(field).items():
            shared = at(factor)[0, 0]
            if shared != 0:
                # Rewards that stay in the open are subtracted from each other exactly, entry by entry.
                yield shared, self.rewards[actions] if part == language.reward else at(part)[:, 0]

    def difference(self, terms: list[tuple[Any, Any]], first: int, second: int) -> sp.Expr:
        """Of two actions' fields, from their `parts`."""
        return sp.Add(*(factor * self.program.name(values[first] - values[second]) for factor, values in terms))

    def exact_solution(self, region: Floats, near: Floats) -> dict[sp.Expr, sp.Expr] | None:
        """Small fractions for the probabilities, `near` a point and inside a region, if they solve the equations."""
        guess = [Fraction(x).limit_denominator(_LARGEST_DENOMINATOR) for x in near[: len(self.actions)].tolist()]
        values = dict(zip(self.inputs, map(sp.Rational, guess), strict=False))
        low, high = self.box_around(values)
        if not ((region[0] < low) & (high < region[1])).all():
            return None
        return values if all(self.vanishes(condition, values) for condition in self._conditions) else None

    @np.errstate(divide="ignore", invalid="ignore")
    def box_around(self, values: dict[sp.Expr, sp.Expr]) -> Floats:
        """The unknowns at exact probabilities, with room for their rounding."""
        x = np.array(list(values.values()), dtype=float)
        point = np.append(x, np.log(x[self.partners]))
        is_logarithm = np.arange(len(point)) >= len(x)
        return point + 4 * EPSILON * (np.abs(point) + is_logarithm) * [[-1], [1]]

    def vanishes(self, expression: sp.Expr, values: dict[sp.Expr, sp.Expr]) -> bool:
        return bool(self.program.exactly([expression], values)[0] == 0)

    def stays_without(self, absent: set[int]) -> bool:
        """Whether it is shown that some actions in the plain chart, once they are all absent, stay so."""
        if not absent <= self._changes.keys():
            return False
        values: dict[sp.Expr, sp.Expr] = {probability(index): sp.S.Zero for index in absent}
        for block in self.blocks:
            if absent.intersection(block):
                last, *others = self.state[[index for index in block if index not in absent]]
                values[last] = 1 - sp.Add(*others)
        changes = self.program.exactly([self._changes[index] for index in absent], values)
        return all(bounded(sp.expand, change, seconds=0.5) == 0 for change in changes)

    def equations_without(self, absent: set[int]) -> list[sp.Expr]:
        """For actions that stay absent: equations whose solutions are those of the `equations` without them."""
        equations = self.equations.copy()
        for block in self.blocks:
            if absent.intersection(block):
                replacements = [probability(index) for index in block if index in absent]
                replacements += [self._changes[index] for index in block if index not in absent][1:]
                first = self.actions.index(block[0])
                equations[first : first + len(replacements)] = replacements
        return equations

    @cached_property
    def _values(self) -> dict[sp.Symbol, sp.Expr]:
        return {**self.game.constants, **dict(zip(self.game.state_symbols, self.state, strict=True))}

    def _rewards(self) -> np.ndarray:
        game = self.game.with_limits_on(self.face)
        if game.chain:
            rewards = markov_rewards(game, self.state, lambda part: self.program.name(self._by_logarithms(sp.S(part))))
        else:
            rewards = game.rewards(list(self.state))
        return np.array(list(map(self._by_logarithms, rewards)), dtype=object) if game.formulas else rewards

    def _rest_conditions(self) -> tuple[list[sp.Expr], list[sp.Expr]]:
        """As many as there are probabilities; and more that follow from those, but narrow a box sooner."""
        conditions, redundant = [], []
        for agent in self.mixing:
            dynamics, actions = self.game.learners[agent].dynamics, self.blocks[agent]
            terms, count = list(self.parts(agent, rest_field(dynamics), actions)), len(actions)
            if _has_logarithms(dynamics):
                pairs = combinations(range(count), 2) if count <= _MOST_PAIRED else ((0, k) for k in range(1, count))
                found = [self.difference(terms, *pair) for pair in pairs]
            else:
                found = [sp.Add(*(factor * values[k] for factor, values in terms)) for k in range(count)]
                self._changes |= zip(actions, found, strict=True)
            conditions += [*found[: count - 1], sp.Add(*self.state[actions]) - 1]
            redundant += found[count - 1 :]
        return conditions, redundant

    def _logarithm(self, value: sp.Expr) -> sp.Expr:
        return self._logarithms.get(value) or sp.log(value)

    def _through_logarithms(self, formula: sp.Expr) -> sp.Expr:
        """With each logarithm of a monomial, and each root of a probability, in the logarithms of the probabilities."""
        if not formula.args:
            return formula
        if isinstance(formula, sp.log):
            powers = [factor.as_base_exp() for factor in sp.Mul.make_args(formula.args[0])]
            if all(base in self._logarithms or (base.is_Rational and base > 0) for base, _ in powers):
                return sp.Add(*(self._by_logarithms(exponent) * self._logarithm(base) for base, exponent in powers))
        if formula.is_Pow and formula.base in self._logarithms and not formula.exp.is_Integer:
            return sp.exp(self._by_logarithms(formula.exp) * self._logarithms[formula.base])
        parts = tuple(map(self._by_logarithms, formula.args))
        return formula if parts == formula.args else applied(formula.func, *parts)


def may_stop_forgetting(game: Game, learner: Learner) -> bool:
    """Whether its memory loss depends on the state, and is not plainly positive. Its faces may then not repel."""
    if not depends_on_state(learner.memory_loss):
        return False
    firsts = game.offsets[game.agents : -1]
    complements = {probability(first + 1): 1 - probability(first) for first in firsts}
    loss = substituted(learner.memory_loss, {**game.constants, **complements})
    symbols = list(loss.free_symbols)
    box = np.array([(0, 1) if is_position(symbol) else (-np.inf, np.inf) for symbol in symbols], dtype=float)
    return not Lowering(Program(), symbols).ranges([loss], box.reshape(-1, 2).T[None])[0, 0, 0] > 0


@cache
def rest_field(dynamics: Dynamics) -> sp.Expr:
    """It is one function for all boxes, so the mean reward stands for an offset."""
    rest = None if dynamics.is_logarithmic else dynamics.rest
    if rest:
        return rest.gain * rest.reward - rest.loss * language.log_x
    field = dynamics.fields[0].xreplace({language.last_reward: language.reward})
    return field.replace(language.Offset, language.mean)


def _has_logarithms(dynamics: Dynamics) -> bool:
    """Whether it rests only where its `rest_field` is level, and all the actions of its face are in use."""
    return dynamics.is_logarithmic or dynamics.rest is not None


@cache
def _tie(x: sp.Symbol) -> sp.Expr:
    return x - sp.exp(logarithm_of(x))


@cache
def _terms(field: sp.Expr) -> dict[sp.Expr, sp.Expr]:
    """Up to a constant for the agent, if the field is centred."""
    uncentred = field.xreplace({language.u: -language.log_x}).replace(language.Centred, lambda part: part)
    return language.linear_terms(uncentred)
