"""The conditions for rest on one face, on a tape, from each agent's derived field."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cache, cached_property
from itertools import combinations
from typing import Any

import numpy as np
import sympy as sp

from mads.common.runtime.budget import bounded
from mads.models.expressions.constants import substituted
from mads.models.expressions.positions import depends_on_state, is_position, probability
from mads.models.game.game import Face, Floats, Game
from mads.models.game.learners import Learner
from mads.numeric.intervals.general import intervals as op
from mads.numeric.intervals.general.affine import Code, enclose
from mads.numeric.intervals.general.lowering import Lowering
from mads.numeric.intervals.general.markov import markov_rewards
from mads.numeric.intervals.general.tape import Tape
from mads.numeric.intervals.rounding import SLACK, TINY
from mads.rules import language
from mads.rules.dynamics import Dynamics
from mads.symbolic.derive.equations import agents_of

_MOST_PAIRED = 5  # actions, up to which every two of them give an equation
_LARGEST_DENOMINATOR = 10_000


class RestEquations:
    """The inputs are the probabilities of the `actions`, then the logarithms of the `lifted` ones, then the parameter.

    An agent in the logarithmic chart rests where its field is the same for all the actions in use. The factor x, which
    makes the smaller faces rest too, is divided out there. Any other agent has all its actions in the face.
    `game` is evaluated, but for the `parameter`.
    """

    def __init__(
        self, game: Game, face: Face, parameter: sp.Symbol | None = None, lower: Lowering | None = None
    ) -> None:
        self.lower = lower = lower or Lowering(Tape())
        self.game, self.face, self.tape = game, face, lower.tape
        self.mixing = [agent for agent, own in enumerate(face) if len(own) > 1]
        self.blocks = [[game.offsets[agent] + action for action in own] for agent, own in enumerate(face)]
        self.actions = [index for agent in self.mixing for index in self.blocks[agent]]
        self.state = np.full(game.size, sp.S.Zero, dtype=object)
        self.state[game.indices(face)] = sp.S.One
        self.state[self.actions] = symbols = list(map(probability, self.actions))
        lower.steps |= {own: self.tape.input() for own in [*symbols, *filter(None, [parameter])]}
        lower.probabilities = set(symbols)
        limited = game.with_limits_on(face)
        self.rewards = (
            markov_rewards(limited, self.state, lower.name) if game.chain else limited.rewards(list(self.state))
        )
        self._named_rewards = np.array(list(map(lower.name, self.rewards)), dtype=object)

        in_logarithms = [agent for agent in self.mixing if _has_logarithms(game.learners[agent].dynamics)]
        lower.liftable = {probability(index) for agent in in_logarithms for index in self.blocks[agent]}
        self._changes: dict[int, sp.Expr] = {}  # the field of each action in the plain chart
        self._conditions, redundant = self._rest_conditions()
        self.equations, self._redundant = list(map(lower, self._conditions)), list(map(lower, redundant))
        lower.liftable = set()
        self.lifted = [index for index in self.actions if probability(index) in lower.logarithms]
        self.inputs = [lower(own) for own in symbols] + [lower.logarithms[probability(i)] for i in self.lifted]
        for index, logarithm in zip(self.lifted, self.inputs[len(symbols) :], strict=True):
            self.equations.append(self.tape.subtract(lower(probability(index)), self.tape.apply(op.EXP, logarithm)))
        self.unknowns = len(self.inputs)
        self.inputs += [lower(parameter)] if parameter else []
        self.partners = np.array([self.actions.index(index) for index in self.lifted], dtype=int)

    @cached_property
    def code(self) -> Code:
        """For `narrow`."""
        return self.tape.code(self.inputs, self.equations + self._redundant, on_simplex=True)

    @property
    def domain(self) -> Floats:
        """[2, unknown]."""
        return np.repeat([[0, -np.inf], [1, 0]], [len(self.actions), len(self.lifted)], axis=1)

    @cached_property
    def pays_by_logarithms(self) -> bool:
        """Whether a logarithm may matter to a reward even where its probability is negligible."""
        is_unbounded = any(variable.range is None for variable in self.game.variables)
        return is_unbounded or any(reward.has(sp.log) for own in self.game.formulas for reward in own.rewards)

    @property
    def is_underdetermined(self) -> bool:
        return self.tape.zero in self.equations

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
        return sp.S(
            substituted(formula, {**self.game.constants, **dict(zip(self.game.state_symbols, self.state, strict=True))})
        )

    def parts(
        self, agent: int, field: sp.Expr, actions: list[int], last_rewards: Any = None
    ) -> Iterator[tuple[Any, Any]]:
        """A field for some of an agent's actions, term by term: a shared factor, and a value for each action."""
        learner, name = self.game.learners[agent], self.lower.name
        rates = tuple(name(self.at_state(rate)) for rate in learner.rates)
        alone = Game((len(actions),), (learner._replace(rates=rates),), ())
        x, rewards = self.state[actions], self._named_rewards[actions]
        vectors = {language.x: x, language.log_x: list(map(sp.log, x)), language.reward: rewards}
        vectors[language.last_reward] = rewards if last_rewards is None else last_rewards
        ((_, at),) = agents_of(alone, vectors, shared=name, offset=lambda own: name(language.Offset(*own)))
        for part, factor in _terms(field).items():
            if (shared := at(factor)[0, 0]) != 0:
                # Rewards that stay in the open are subtracted from each other exactly, entry by entry.
                yield shared, self.rewards[actions] if part == language.reward else at(part)[:, 0]

    def difference(self, terms: list[tuple[Any, Any]], first: int, second: int) -> sp.Expr:
        return sp.Add(*(factor * self.lower.name(own[first] - own[second]) for factor, own in terms))

    def exact_solution(self, region: Floats, near: Floats) -> dict[sp.Expr, sp.Expr] | None:
        """Small fractions for the probabilities, `near` a point and inside a region, if they solve the equations."""
        guess = [Fraction(own).limit_denominator(_LARGEST_DENOMINATOR) for own in near[: len(self.actions)].tolist()]
        with np.errstate(divide="ignore", invalid="ignore"):
            point = np.append(x := np.array(guess, dtype=float), np.log(x[self.partners]))
            margin = 4e-16 * (np.abs(point) + (np.arange(len(point)) >= len(x)))
            if not ((region[0] < point - margin) & (point + margin < region[1])).all():
                return None
        values = dict(zip(self.state[self.actions], map(sp.Rational, guess), strict=True))
        return values if all(self.lower.exactly(own, values) == 0 for own in self._conditions) else None

    def on_piece(self, sides: Mapping[sp.Expr, int]) -> "RestEquations":
        return RestEquations(self.game, self.face, lower=self.lower.on_piece(sides))

    def stays_without(self, absent: set[int]) -> bool:
        """Whether it is shown that some actions in the plain chart, once they are all absent, stay so."""
        values: dict[sp.Expr, sp.Expr] = {probability(index): sp.S.Zero for index in absent}
        for block in self.blocks:
            if absent.intersection(block):
                last, *others = self.state[[index for index in block if index not in absent]]
                values[last] = 1 - sp.Add(*others)
        return absent <= self._changes.keys() and all(
            bounded(sp.expand, self.lower.exactly(self._changes[index], values), seconds=0.5) == 0 for index in absent
        )

    def equations_without(self, absent: set[int]) -> list[int]:
        """For actions that stay absent: equations whose solutions are those of the `equations` without them."""
        equations = self.equations.copy()
        for block in self.blocks:
            if absent.intersection(block):
                own = [probability(index) for index in block if index in absent]
                own += [self._changes[index] for index in block if index not in absent][1:]
                first = self.actions.index(block[0])
                equations[first : first + len(own)] = map(self.lower, own)
        return equations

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
                found = [sp.Add(*(factor * own[k] for factor, own in terms)) for k in range(count)]
                self._changes |= zip(actions, found, strict=True)
            conditions += [*found[: count - 1], sp.Add(*self.state[actions]) - 1]
            redundant += found[count - 1 :]
        return conditions, redundant


def may_stop_forgetting(game: Game, learner: Learner) -> bool:
    """Whether its memory loss depends on the state, and is not plainly positive. Its faces may then not repel."""
    if not depends_on_state(loss := learner.memory_loss):
        return False
    firsts = game.offsets[game.agents : -1]
    loss = substituted(loss, {**game.constants, **{probability(k + 1): 1 - probability(k) for k in firsts}})
    lower = Lowering(Tape())
    lower.steps |= {name: lower.tape.input() for name in loss.free_symbols}
    inputs = list(lower.steps.values())
    box = np.array([[(0, 1) if is_position(name) else (-np.inf, np.inf) for name in lower.steps]], dtype=float)
    return not enclose(lower.tape.code(inputs, [lower(loss)]), box.swapaxes(1, 2))[0][0, 0, 0] > 0


def _has_logarithms(dynamics: Dynamics) -> bool:
    """Whether it rests only where its `rest_field` is level, and all the actions of its face are in use."""
    return dynamics.is_logarithmic or dynamics.rest is not None


@cache
def rest_field(dynamics: Dynamics) -> sp.Expr:
    """It is one function for all boxes, so the mean reward stands for an offset."""
    if not dynamics.is_logarithmic and (rest := dynamics.rest):
        return rest.gain * rest.reward - rest.loss * language.log_x
    field = dynamics.fields[0].xreplace({language.last_reward: language.reward})
    return field.replace(language.Offset, language.mean)


@cache
def _terms(field: sp.Expr) -> dict[sp.Expr, sp.Expr]:
    """Up to a constant for the agent, if the field is centred."""
    return language.linear_terms(
        field.xreplace({language.u: -language.log_x}).replace(language.Centred, lambda own: own)
    )
