"""The conditions for rest on one face, as a program, from each agent's derived field."""

from collections.abc import Iterator, Sequence
from copy import copy
from fractions import Fraction
from functools import cache, cached_property
from itertools import combinations
from typing import Any

import numpy as np
import sympy as sp

from mads.compile.program import Program, logarithm_of
from mads.models.expressions.constants import applied, substituted
from mads.models.expressions.positions import depends_on_state, is_position, probability
from mads.models.game.game import Face, Floats, Game
from mads.models.game.learners import Learner
from mads.models.game.variables import VariableBlock
from mads.numeric.intervals.general.far_out import eliminants, for_large_values
from mads.numeric.intervals.general.markov import markov_rewards
from mads.numeric.intervals.general.units import natural_units
from mads.numeric.intervals.interpreter.affine import Code
from mads.numeric.intervals.interpreter.assembler import bounds_of
from mads.numeric.intervals.interpreter.lowering import Lowering
from mads.numeric.intervals.rounding import EPSILON, SLACK, TINY
from mads.rules import language
from mads.rules.calculus import Defined
from mads.rules.dynamics import Dynamics
from mads.symbolic.derive.equations import agents_of

_MOST_PAIRED = 5  # actions, up to which every two of them give an equation
_LARGEST_DENOMINATOR = 10_000  # of a fraction that is tried as an exact solution


class RestEquations:
    """The inputs are the probabilities of the `actions`, the `variables`, the `logarithms`, and last the parameter.

    An agent in the logarithmic chart rests where its field is the same for all the actions in use. The factor x, which
    makes the smaller faces rest too, is divided out there. Any other agent has all its actions in the face.
    The logarithm of a `lifted` action is an unknown of its own, tied to its probability by an equation, so that it
    survives an underflow.

    game       evaluated, but for the `parameter`
    domain     formulas that must be defined at a solution. They may have cancelled from the equations
    units      the size of each variable, if the game's `natural_units` are known already
    unbeaten   agents whose solutions are of no interest where an absent action earns more
    """

    def __init__(
        self,
        game: Game,
        face: Face,
        parameter: sp.Symbol | None = None,
        domain: Sequence[sp.Expr] = (),
        units: Floats | None = None,
        unbeaten: Sequence[int] = (),
    ) -> None:
        self.game, self.face, self.program = game, face, Program()
        self.units = natural_units(game) if units is None else units
        self.blocks = [[game.offsets[agent] + action for action in face[agent]] for agent in range(game.agents)]
        self.mixing = [agent for agent, block in enumerate(self.blocks) if len(block) > 1]
        self.actions = [index for agent in self.mixing for index in self.blocks[agent]]
        self.entries = [*self.actions, *range(game.actions, game.size)]  # of the state, which are unknown
        self.variables = slice(len(self.actions), len(self.entries))
        symbols = np.array(game.state_symbols, dtype=object)
        self.state = np.full(game.size, sp.S.Zero, dtype=object)
        self.state[game.indices(face)] = sp.S.One
        self.state[self.entries] = symbols[self.entries]

        in_logarithms = [agent for agent in self.mixing if _has_logarithms(game.learners[agent].dynamics)]
        liftable = [probability(index) for agent in in_logarithms for index in self.blocks[agent]]
        self._logarithms = {x: self.program.name(sp.log(x, evaluate=False), logarithm_of(x)) for x in liftable}
        self._by_logarithms = cache(self._through_logarithms)
        self._limited = game.with_limits_on(face)
        self.rewards = self._rewards()
        self._named_rewards = np.array(list(map(self.program.name, self.rewards)), dtype=object)
        self.domain = [Defined(self.at_state(part)) for part in domain]

        self.changes: dict[int, sp.Expr] = {}  # the field of each unknown that is not in the logarithmic chart
        self._conditions: list[sp.Expr] = []  # one for each of the entries
        self._redundant = list(self.domain)  # these follow from the conditions, but narrow a box sooner
        for agent in self.mixing:
            self._add_agent(agent)
        for variable in self._limited.variables:
            self._add_variable(variable)
        if not self.mixing and parameter is None and any(variable.range is None for variable in game.variables):
            self._redundant += eliminants(self._conditions, list(symbols[self.entries]))
        for agent in unbeaten:
            self._add_best_replies(agent)
        used = self.program.needed([*self._conditions, *self._redundant]) if liftable else set()
        self.lifted = [index for index in self.actions if logarithm_of(probability(index)) in used]
        self.partners = np.array([self.actions.index(index) for index in self.lifted], dtype=int)
        self.unknowns = len(self.entries) + len(self.lifted)
        self.logarithms = slice(len(self.entries), self.unknowns)
        self.inputs = [*symbols[self.entries], *map(logarithm_of, symbols[self.lifted]), *filter(None, [parameter])]
        self.lowering = Lowering(self.program, self.inputs, list(symbols[self.actions]))

    @property
    def equations(self) -> list[sp.Expr]:
        """One for each unknown."""
        return self._conditions + [_tie(probability(index)) for index in self.lifted]

    def code(self, *more: sp.Expr) -> Code:
        """For `narrow`, with any `more` equations after those for the unknowns."""
        return self.lowering.code([*self.equations, *more, *self._redundant], on_simplex=True)

    def whole_box(self, stretch: Sequence[float] = ()) -> Floats:
        """[2, input], with a `stretch` of the parameter's values if there is one."""
        counts = [len(self.actions), len(self.game.variables), len(self.lifted)]
        box = np.column_stack(
            [np.repeat([[0, -np.inf, -np.inf], [1, np.inf, 0]], counts, axis=1), *filter(len, [stretch])]
        )
        for unknown, variable in enumerate(self.game.variables, self.variables.start):
            if variable.range:
                (low, _), (_, high) = self.lowering.ranges(variable.range, box[None])[0]
                box[:, unknown] = np.fmax(low, -np.inf), np.fmin(high, np.inf)
        return box

    @cached_property
    def pays_by_logarithms(self) -> bool:
        """Whether a logarithm may matter to a formula even where its probability is negligible."""
        return any(formula.has(sp.log) for formula in self.game.state_expressions)

    @property
    def is_underdetermined(self) -> bool:
        return any(condition == 0 for condition in self._conditions)

    def factors(self) -> list[list[sp.Expr]]:
        """For each variable, those of its change: the distance from each invariant end, and last what is left."""
        return [
            [*(variable.symbol - self.at_state(end) for end in variable.ends), self.at_state(variable.growth)]
            for variable in self._limited.variables
        ]

    def with_changes(self, changes: Sequence[sp.Expr]) -> "RestEquations":
        """With other equations for the variables, whose solutions are among those of their changes."""
        other = copy(self)
        other._conditions = [*self._conditions[: self.variables.start], *changes]
        other.changes = self.changes | dict(enumerate(changes, self.variables.start))
        return other

    def box_of(self, logs: Floats) -> Floats:
        """From bounds [2, entry of the state] on log x, and on the variables."""
        x = np.exp(logs[:, self.actions]) * [[1 - SLACK], [1 + SLACK]] + [[-TINY], [TINY]]
        return np.hstack([x.clip(0, 1), logs[:, self.game.actions :], logs[:, self.lifted]])

    def logs_of(self, box: Floats) -> Floats:
        """The reverse. An end that is not positive has the logarithm -inf."""
        logs = np.tile(np.where(self.state == 0, -np.inf, 0), (2, 1))
        with np.errstate(divide="ignore"):
            logs[:, self.actions] = np.log(box[:, : len(self.actions)].clip(0))
        logs *= 1 - SLACK * np.sign(logs) * [[1], [-1]]
        logs[:, self.lifted], logs[:, self.game.actions :] = box[:, self.logarithms], box[:, self.variables]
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
        """Small fractions for the entries, `near` a point and inside a region, if they solve the equations."""
        if not np.isfinite(near).all():
            return None
        guess = [Fraction(x).limit_denominator(_LARGEST_DENOMINATOR) for x in near[: len(self.entries)].tolist()]
        values = dict(zip(self.inputs, map(sp.Rational, guess), strict=False))
        low, high = self.box_around(values)
        if not ((region[0] < low) & (high < region[1])).all():
            return None
        return values if all(self.vanishes(condition, values) for condition in self._conditions) else None

    @np.errstate(divide="ignore", invalid="ignore")
    def box_around(self, values: dict[sp.Expr, sp.Expr]) -> Floats:
        """The unknowns at exact entries, with room for their rounding."""
        x = np.array(list(values.values()), dtype=float)
        point = np.append(x, np.log(x[self.partners]))
        is_logarithm = np.arange(len(point)) >= len(x)
        return point + 4 * EPSILON * (np.abs(point) + is_logarithm) * [[-1], [1]]

    def vanishes(self, expression: sp.Expr, values: dict[sp.Expr, sp.Expr]) -> bool:
        return bool(self.program.exactly([expression], values)[0] == 0)

    @cached_property
    def _values(self) -> dict[sp.Symbol, sp.Expr]:
        return {**self.game.constants, **dict(zip(self.game.state_symbols, self.state, strict=True))}

    def _rewards(self) -> np.ndarray:
        game = self._limited
        if game.chain:
            rewards = markov_rewards(game, self.state, lambda part: self.program.name(self._by_logarithms(sp.S(part))))
        else:
            rewards = game.rewards(list(self.state))
        return np.array(list(map(self._by_logarithms, rewards)), dtype=object) if game.formulas else rewards

    def _add_agent(self, agent: int) -> None:
        dynamics, actions = self.game.learners[agent].dynamics, self.blocks[agent]
        terms, count = list(self.parts(agent, rest_field(dynamics), actions)), len(actions)
        if _has_logarithms(dynamics):
            pairs = combinations(range(count), 2) if count <= _MOST_PAIRED else ((0, k) for k in range(1, count))
            found = [self.difference(terms, *pair) for pair in pairs]
        else:
            found = [sp.Add(*(factor * values[k] for factor, values in terms)) for k in range(count)]
            self.changes |= enumerate(found, len(self._conditions))
        self._conditions += [*found[: count - 1], sp.Add(*self.state[actions]) - 1]
        self._redundant += found[count - 1 :]

    def _add_best_replies(self, agent: int) -> None:
        """This rules out early what is no Nash equilibrium, whole continua too."""
        present, part = self.blocks[agent], self.game.slices[agent]
        for index in set(range(part.start, part.stop)).difference(present):
            gain = self.rewards[index] - self.rewards[present[0]]
            if not gain.has(sp.nan, sp.zoo, sp.oo, -sp.oo):
                self._redundant.append(sp.Max(0, gain, evaluate=False))

    def _add_variable(self, variable: VariableBlock) -> None:
        change = self.changes[len(self._conditions)] = self.at_state(variable.change)
        # An exponential never vanishes, but far out its enclosure underflows to 0.
        condition = sp.Mul(*(factor for factor in sp.Mul.make_args(change) if not isinstance(factor, sp.exp)))
        self._conditions.append(condition)
        if variable.range is None:
            self._redundant += for_large_values(condition, variable.symbol)
            return
        low, high = variable.range
        if low.free_symbols or high.free_symbols:  # the range moves with the parameter
            excesses = low - variable.symbol, variable.symbol - high
            self._redundant += [sp.Max(0, excess, evaluate=False) for excess in excesses]

    def _logarithm(self, value: sp.Expr) -> sp.Expr:
        return self._logarithms.get(value) or sp.log(value, evaluate=not value.is_Symbol)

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
    loss = substituted(learner.memory_loss, game.constants)
    ranges = {variable.symbol: variable.range or (-sp.oo, sp.oo) for variable in game.variables}
    symbols = list(loss.free_symbols)
    ends = [ranges.get(symbol, (sp.S.Zero, sp.S.One) if is_position(symbol) else (-sp.oo, sp.oo)) for symbol in symbols]
    box = np.array([(_bounds(low)[0], _bounds(high)[1]) for low, high in ends]).reshape(-1, 2).T
    return not Lowering(Program(), symbols).ranges([loss], box[None])[0, 0, 0] > 0


def _bounds(end: sp.Expr) -> tuple[float, float]:
    return (-np.inf, np.inf) if end.free_symbols or end.is_infinite else bounds_of(end)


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
