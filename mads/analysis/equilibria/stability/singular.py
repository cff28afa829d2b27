"""Points on a face, or at the end of a range, at which a reward or a rule has no value, such as 0/0 or log 0.

Limits stand in for the values. Such a point is a fixed point if the field goes to 0 on every way in. An absent action's
eigenvalue is then the limit of its growth rate, in which the rewards and the memory loss count together: either may
outweigh the other.
"""

from collections.abc import Callable, Iterator, Mapping
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np
import sympy as sp
from flint import arb

from mads.analysis.equilibria.stability.invasion import Signed
from mads.common.runtime.budget import bounded
from mads.models.expressions.constants import ball, in_sympy, sign, substituted, to_float
from mads.models.game.faces import limit_on_face, may_be_singular
from mads.models.game.game import Exacts, Floats, Game
from mads.models.game.learners import Learner
from mads.models.game.limits import INFINITIES, Approach, End
from mads.rules import language
from mads.rules.dynamics import Dynamics
from mads.symbolic.derive.equations import components

_DERIVING_SECONDS = 5  # for the whole field in symbols, which a Markov game makes long
_ROUNDING = 1e-14  # of a probability that is computed from its logarithm, relative to that


class Rest(Enum):
    """What is known of the field's limit at a point."""

    SHOWN = auto()  # it is 0 on every way in
    ALONG_A_RAY = auto()  # it is 0 on the one way that was followed
    UNKNOWN = auto()
    REFUTED = auto()  # on some way in it is not 0


class Place(NamedTuple):
    """A located point: a ball for each state symbol, and its `exact` values where they are known."""

    absent: frozenset[sp.Symbol]
    ends: tuple[End, ...]
    balls: Mapping[sp.Symbol, arb]
    exact: Mapping[sp.Symbol, sp.Expr]

    @classmethod
    def around(cls, game: Game, logs: Floats, errors: Floats) -> "Place":
        """From a flat state. The `errors` of its variables are relative."""
        balls = {}
        for entry, (name, value, error) in enumerate(zip(game.state_symbols, logs, errors, strict=True)):
            if entry >= game.actions:
                balls[name] = arb(value, (error + _ROUNDING) * abs(value))
            else:
                balls[name] = arb(0) if value == -np.inf else arb(value, error + _ROUNDING * (1 - value)).exp()
        absent = frozenset(name for simplex in game.simplices for name in simplex if balls[name].is_zero())
        ends = tuple(end for end in _ends(game) if float(balls[end.variable].mid()) == to_float(end.value))
        return cls(absent, ends, balls, {})

    @classmethod
    def exactly(cls, game: Game, state: Exacts) -> "Place":
        """`state` is in flint rationals."""
        values = dict(zip(game.state_symbols, map(in_sympy, state), strict=True))
        absent = frozenset(name for simplex in game.simplices for name in simplex if values[name] == 0)
        ends = tuple(end for end in _ends(game) if values[end.variable] == end.value)
        return cls(absent, ends, dict(zip(values, map(arb, state), strict=True)), values)

    def has_value(self, formula: sp.Expr) -> bool:
        return bool(ball(formula, self.balls).is_finite())

    def sign(self, formula: sp.Expr) -> int | None:
        if self.exact or formula.is_number:
            return sign(sp.S(substituted(formula, self.exact)))
        value = ball(formula, self.balls)
        return 1 if value > 0 else -1 if value < 0 else None

    def signed(self, formulas: list[sp.Expr]) -> Signed:
        values = [to_float(formula) if formula.is_number else float(ball(formula, self.balls)) for formula in formulas]
        return Signed.of_signs(np.array(values), list(map(self.sign, formulas)))


class SingularPoints:
    def __init__(self, game: Game) -> None:
        self.game = game
        state = set(game.state_symbols) if game.has_formulas else set()
        formulas = (
            substituted(formula, game.constants) for formula in game.state_expressions if _may_divide(formula, game)
        )
        self._delicate_formulas = [formula for formula in formulas if may_be_singular(formula, state)]
        self._has_delicate_rule = any(_is_delicate(learner.dynamics) for learner in set(game.learners))
        # In a map that forgets all or more, x^(1 - alpha) does not vanish with x.
        self._retentions = [
            substituted(1 - learner.memory_loss, game.constants)
            for learner in set(game.learners)
            if learner.dynamics.time.step and learner.memory_loss != 0 and sign(1 - learner.memory_loss) != 1
        ]

    @property
    def may_exist(self) -> bool:
        return bool(self._delicate_formulas or self._has_delicate_rule or self._retentions)

    def includes(self, place: Place) -> bool:
        if not (place.absent or place.ends):
            return False
        if not all(map(place.has_value, self._delicate_formulas)):
            return True
        if any(place.sign(retention) != 1 for retention in self._retentions):
            return True
        return self._has_delicate_rule and not all(map(place.has_value, self._drives))

    def rest_at(self, place: Place) -> Rest:
        approach, weakest = self._approach(place), Rest.SHOWN
        for residual, must_vanish in self._residuals(place):
            limit = approach.limit(residual)
            if limit is not sp.nan:
                known = place.sign(limit)
                if known:
                    return Rest.REFUTED
                if known == 0 or not must_vanish:
                    continue
            along_ray = approach.limit_along_ray(residual, place.exact)
            if place.sign(along_ray):
                return Rest.REFUTED
            if along_ray is sp.nan:
                weakest = Rest.UNKNOWN
            elif weakest is Rest.SHOWN:
                weakest = Rest.ALONG_A_RAY
        return weakest

    def invasions_at(self, place: Place) -> tuple[Signed, Signed]:
        """Each action's advantage R_i - x.R, and the growth rate of log x for an absent one, memory loss included."""
        advantages, growth = [], []
        for learner, entries, leader in self._agents(place):
            names = [self.game.state_symbols[entry] for entry in entries]
            leads = [self._lead(self._rewards, entry, leader, place) for entry in entries]
            mean = sp.Add(*(name * lead for name, lead in zip(names, leads, strict=True) if name not in place.absent))
            advantages += [lead if lead in INFINITIES else lead - mean for lead in leads]
            for entry, name, lead in zip(entries, names, leads, strict=True):
                if name not in place.absent or not learner.dynamics.is_logarithmic:
                    growth.append(sp.S.Zero)
                elif learner.dynamics.remembers and lead in INFINITIES:  # the last reward is then far from the present
                    growth.append(sp.nan)
                else:
                    growth.append(self._lead(self._rates, entry, leader, place))
        padding = [sp.S.Zero] * (self.game.size - len(growth))
        return place.signed(advantages + padding), place.signed(growth + padding)

    def has_jacobian_at(self, place: Place, moving: np.ndarray) -> bool:
        """Whether the formulas on the face of the `moving` actions have values at the point."""
        game = self.game
        face = game.face_of(moving)
        on_face = game.with_limits_on(face)
        formulas = [variable.change for variable in on_face.variables]
        for formula in on_face.stage_formulas:
            actions = face[formula.agent]
            formulas += [formula.rewards[action] for action in actions if len(actions) > 1]
        return all(place.has_value(substituted(formula, game.constants)) for formula in formulas)

    def may_rest_on_faces(self, agent: int) -> bool:
        """Whether rewards without bound may outweigh the agent's exploration, which else keeps it off its faces.

        The facets and the vertices of its simplex are tried, each along a ray.
        """
        game, learner = self.game, self.game.learners[agent]
        names, first = game.simplices[agent], game.offsets[agent]
        formulas = [formula for formula in game.formulas if formula.agent == agent] if self._delicate_formulas else []
        delicate = [reward for formula in formulas for reward in formula.rewards if may_be_singular(reward, set(names))]
        if len(names) < 2 or all(map(self._is_bounded, delicate)):
            return False
        facets = [frozenset({name}) for name in names]
        for absent in {*facets, *(frozenset(names) - facet for facet in facets)}:
            approach = Approach(game.simplices, absent)
            leader = first + next(action for action, name in enumerate(names) if name not in absent)
            for entry in (first + names.index(name) for name in absent):
                if learner.dynamics.is_logarithmic:
                    if approach.limit_along_ray(self._difference(self._rates, entry, leader), {}) != sp.oo:
                        return True
                elif approach.limit_along_ray(self._response_lead(learner, entry, leader), {}) in (-sp.oo, sp.nan):
                    return True
        return False

    def _is_bounded(self, reward: sp.Expr) -> bool:
        """Whether one evaluation shows it, with each probability anywhere from 0 to 1."""
        return bool(ball(sp.S(substituted(reward, self.game.constants)), self._any_probabilities).is_finite())

    @cached_property
    def _any_probabilities(self) -> dict[sp.Symbol, arb]:
        return {name: arb(0.5, 0.5) for simplex in self.game.simplices for name in simplex}

    def _response_lead(self, learner: Learner, entry: int, leader: int) -> sp.Expr:
        """The log odds of a logit response, but for a positive factor."""
        assert learner.rest
        gain = substituted(learner.rest.gain * learner.rest.loss, self.game.constants)
        return gain * self._difference(self._rewards, entry, leader)

    def _residuals(self, place: Place) -> Iterator[tuple[sp.Expr, bool]]:
        """What goes to 0 exactly if the field does. The flag marks those that the search has not solved for."""
        symbols = self.game.state_symbols
        for variable in self.game.variables:
            yield substituted(variable.change, self.game.constants), False
        for learner, entries, leader in self._agents(place):
            for entry in entries:
                if not learner.dynamics.is_logarithmic:
                    yield self._rates[entry], learner.dynamics.rule.rests_at_nash and symbols[entry] in place.absent
                    continue
                lead = self._difference(self._rates, entry, leader)
                if symbols[entry] not in place.absent:
                    yield lead, False
                else:  # the change of the odds against the leader; in a map, their next value
                    yield symbols[entry] * self.game.time.value_of_exponent(lead), True

    def _lead(self, values: list[sp.Expr], entry: int, leader: int, place: Place) -> sp.Expr:
        """The limit of a difference. Without one, an absent action that gains when it invades alone has that gain."""
        difference, invader = self._difference(values, entry, leader), self.game.state_symbols[entry]
        limit = self._approach(place).limit(difference)
        if limit is not sp.nan or invader not in place.absent:
            return limit
        simplices = self.game.simplices
        keeping = [simplices[agent] for agent, learner in enumerate(self.game.learners) if learner.keeps_faces]
        kept_out = place.absent.intersection(name for simplex in keeping for name in simplex) - {invader}
        on_edge = limit_on_face(difference, simplices, kept_out, {})
        on_edge = substituted(on_edge, dict.fromkeys(kept_out, sp.S.Zero))
        remaining = tuple(tuple(name for name in simplex if name not in kept_out) for simplex in simplices)
        alone = Approach(remaining, place.absent - kept_out, place.balls, place.ends).limit(on_edge)
        return alone if place.sign(alone) == 1 else sp.nan

    def _difference(self, values: list[sp.Expr], entry: int, leader: int) -> sp.Expr:
        return sp.S.Zero if entry == leader else sp.expand_mul(values[entry] - values[leader], deep=False)

    def _agents(self, place: Place) -> Iterator[tuple[Learner, range, int]]:
        """Each with its entries of the state, and the first of those in use."""
        symbols = self.game.state_symbols
        for learner, part in zip(self.game.learners, self.game.slices, strict=False):
            entries = range(part.start, part.stop)
            yield learner, entries, next(entry for entry in entries if symbols[entry] not in place.absent)

    def _approach(self, place: Place) -> Approach:
        return Approach(self.game.simplices, place.absent, place.balls, place.ends)

    @cached_property
    def _rewards(self) -> list[sp.Expr]:
        return self._in_symbols(lambda _: language.reward)

    @cached_property
    def _drives(self) -> list[sp.Expr]:
        return self._in_symbols(_drive)

    @cached_property
    def _rates(self) -> list[sp.Expr]:
        """The growth of log x up to a constant for the agent or, in the plain chart, the change of x."""
        return self._in_symbols(lambda dynamics: _drive(dynamics) - dynamics.memory_loss * sp.log(language.x))

    def _in_symbols(self, form: Callable[[Dynamics], sp.Expr]) -> list[sp.Expr]:
        game = self.game
        return bounded(components, game, form, game.state_symbols, seconds=_DERIVING_SECONDS) or [sp.nan] * game.size


def _ends(game: Game) -> Iterator[End]:
    for variable in game.variables:
        yield from (
            End(variable.symbol, end, inward) for end, inward in zip(variable.range or (), (1, -1), strict=False)
        )


def _drive(dynamics: Dynamics) -> sp.Expr:
    return dynamics.drive if dynamics.is_logarithmic else dynamics.time.field(language.x, dynamics.simplex)


def _is_delicate(dynamics: Dynamics) -> bool:
    """Whether the rule may have no value where all rewards have one. A softmax always has."""
    return dynamics.rest is None and may_be_singular(_drive(dynamics), {language.x, language.reward})


def _may_divide(formula: sp.Expr, game: Game) -> bool:
    """Whether it has a logarithm or, at the game's constants, a negative power. A long formula is slow to evaluate."""
    exponents = (sp.S(substituted(power.exp, game.constants)) for power in formula.atoms(sp.Pow))
    return formula.has(sp.log) or not all(exponent.is_positive for exponent in exponents)
