"""From a located fixed point to its full description."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import sympy as sp
from flint import fmpq

from mads.analysis.convergence.lipschitz import has_bounded_slopes
from mads.analysis.equilibria.exact import continua, rational_states
from mads.analysis.equilibria.numerical.multistart import Root
from mads.analysis.equilibria.point import FixedPoint
from mads.analysis.equilibria.stability.enclosed import MAX_GENERAL_ENTRIES
from mads.analysis.equilibria.stability.faces import Faces
from mads.analysis.equilibria.stability.verdicts import PointJudge, Verdict, balls_around
from mads.analysis.equilibria.structure.logit_form import LogitForm, in_rationals, logit_form
from mads.analysis.equilibria.structure.tabulation import tabulated
from mads.analysis.states.by_agent import ByAgent
from mads.analysis.states.starts import logarithm
from mads.common.runtime.budget import Budget
from mads.common.status import Status
from mads.models.expressions.constants import ball, in_sympy, substituted, to_float
from mads.models.game.faces import may_be_singular
from mads.models.game.game import Exacts, Face, Floats, Game
from mads.models.spec.model import Model
from mads.numeric.intervals.rounding import PADDING
from mads.numeric.intervals.tables.equations import ScaledTables

MAX_INTERVAL_SIZE = 120  # actions
MAX_INTERVAL_ENTRIES = 100_000
MAX_GENERAL_DIMENSION = 12


class Describer:
    """Describes the fixed points of one model. States and boxes given with a face hold that face's actions alone.

    The search is in `game`: the model's logit `form` if it has one, and else the model itself. A point that rests only
    in that form is described as None.
    """

    def __init__(self, model: Model, budget: Budget) -> None:
        self.model, self.budget, whole = model, budget, tabulated(model.evaluated)
        self.form = (form := logit_form(whole)) and tabulated(form)
        self.game: Game = self.form or whole
        self.judge = PointJudge(whole, self.form, self.tables, _payoff_noise(model), budget)
        self.faces = Faces(self.form, budget) if self.form and not self.form.has_same_dynamics else self.judge.faces
        self.system = self.faces.system

    @cached_property
    def rational_game(self) -> LogitForm | None:
        return self.form and in_rationals(self.form)

    @cached_property
    def tables(self) -> ScaledTables | None:
        """The game for the quick interval search, where that applies."""
        if not self.form or self.form.formulas or self._is_large:
            return None
        tables = ScaledTables(self.form, self.form.alpha, self.form.beta)
        return tables if tables.are_in_range else None

    @property
    def obstacle(self) -> str | None:
        """What stands in the way of the search of any equations too, if anything."""
        if self._is_large:
            limit = f"{MAX_INTERVAL_SIZE} actions and {MAX_INTERVAL_ENTRIES:,} payoffs in all"
        elif self.game.dimension > MAX_GENERAL_DIMENSION or self.game.table_entries > MAX_GENERAL_ENTRIES:
            limit = f"{MAX_GENERAL_DIMENSION} dimensions and {MAX_GENERAL_ENTRIES:,} payoffs in a model of this kind"
        else:
            return None
        return (
            f"The interval search takes at most {limit}. Use fewer agents, or a larger alpha, at which uniqueness may "
            "be provable at any size; `mads simulate` finds the attractors of this one."
        )

    @cached_property
    def points_inward(self) -> bool:
        """Whether memory loss drives all agents off their faces, against rewards that are bounded and continuous.

        The indices of the interior fixed points then add up to 1 (Poincare-Hopf), so there is at least one.
        """
        game = self.judge.game
        if game.variables or self.judge.singular.may_exist or not (self.judge.system.memory_loss > 0).all():
            return False
        return game.size <= MAX_INTERVAL_SIZE and has_bounded_slopes(game) if game.formulas else True

    @property
    def _is_large(self) -> bool:
        return self.game.size > MAX_INTERVAL_SIZE or self.game.table_entries > MAX_INTERVAL_ENTRIES

    def proved(self, face: Face, boxes: Floats) -> Iterator[FixedPoint | None]:
        """The points in boxes [box, 2, action] of log x that hold one fixed point each."""
        if not len(boxes):
            return
        present = self.game.indices(face)
        u, errors = np.full((len(boxes), self.game.size), np.inf), np.zeros((len(boxes), self.game.size))
        u[:, present] = -boxes.mean(axis=1)
        logs = self.system.softmax(u)
        errors[:, present] = np.abs(boxes - logs[:, None, present]).max(axis=1) * PADDING
        if self._domains and not all(defined := [self._is_defined(own) for own in logs]):
            yield from self.proved(face, boxes[defined])
            return
        for box, own, error, verdict in zip(
            boxes, logs, errors, self.judge.proved(face, boxes, logs, errors / self._error_scales(logs)), strict=True
        ):
            if (state := rational_states.within(self.game, face, box)) is not None:
                yield self.exact(state)
            else:
                yield self._point(own, verdict, Status.proved, error=float(error.max()))

    def numerical(self, face: Face, root: Root) -> FixedPoint | None:
        equilibria = self.faces.on(face)
        logs, errors = equilibria.log_state(root.y), np.zeros(self.game.size)
        errors[self.game.indices(face)] = root.error[: equilibria.chart.actions]
        plain = self.system.plain[self.system.owner[: self.game.size]]
        logs[plain & (self.game.linear(logs) <= errors) & (errors < 1e-6)] = -np.inf
        variables, values = self.system.variables, slice(self.game.actions, None)
        errors[values] *= variables.units
        logs[values] = variables.snapped(
            logs[values], np.where(errors[values] < 1e-6 * variables.units, errors[values], 0)
        )
        if not self._is_defined(logs):
            return None
        present = np.isfinite(logs)
        errors = np.where(present, errors / np.exp(np.where(plain & present, logs, 0)), 0)
        box = logs[present] + np.maximum(errors, 1e-12 * self._error_scales(logs))[present] * [[-1], [1]]
        if (
            not root.dimension
            and (state := rational_states.within(self.game, self.game.face_of(present), box)) is not None
        ):
            return self.exact(state)
        verdict = self.judge.numerical(logs, errors / self._error_scales(logs))
        return self._point(logs, verdict, Status.numerical, dimension=root.dimension)

    def exact(self, state: Exacts, **continuum: Any) -> FixedPoint | None:
        """`state` is in flint rationals."""
        chances, values = state[: self.game.actions], state[self.game.actions :]
        logs = np.array([*(_logarithm(int(entry.p), int(entry.q)) for entry in chances), *map(float, values)])
        if not self._is_defined(logs) or self._is_at_a_pole(state):
            return None
        return self._point(
            logs, self.judge.exact(state, logs), Status.exact, exact_state=self._fractions(state), **continuum
        )

    def nash_corners(self, corners: Exacts) -> Exacts | None:
        """Of the Nash equilibria in a convex continuum, where they are known to form a polytope."""
        game = self.rational_game
        is_known = self.judge.has_nash and game is not None and game.has_same_rewards
        return continua.nash_corners(game, corners, self.budget) if game and is_known else None

    def polytope(self, corners: Exacts) -> FixedPoint | None:
        """A convex continuum, shown by a Nash equilibrium if it has one besides its corners."""
        shown, nash = corners, self.nash_corners(corners)
        if nash is not None and len(nash) and not (corners == continua.centre(nash)).all(axis=1).any():
            shown = nash
        # Continua of tensor games often cross at their centres, which then do not tell them apart.
        state = continua.centre(shown if self.game.is_pairwise else np.vstack([shown[:1], shown]))
        return self.exact(
            state,
            dimension=continua.dimension(corners),
            corners=self._fractions(corners),
            nash_corners=None if nash is None else self._fractions(nash),
        )

    def _error_scales(self, logs: Floats) -> Floats:
        """What an entry's error is relative to: 1 for a logarithm, and a variable's size."""
        scales = np.ones(logs.shape)
        scales[..., self.game.actions :] = self.system.variables.units + np.abs(logs[..., self.game.actions :])
        return scales

    @cached_property
    def _domains(self) -> list[sp.Expr]:
        """What must not be negative for the rewards to be real. Their differences may not show it."""
        game = self.judge.game
        formulas = game.distinct_rewards
        roots = (power.base for own in formulas for power in own.atoms(sp.Pow) if _is_root(power, game))
        parts = {*roots, *(log.args[0] for own in formulas for log in own.atoms(sp.log))}
        return [substituted(part, game.constants) for part in parts]

    def _is_defined(self, logs: Floats) -> bool:
        values = balls_around(self.game, logs) if self._domains else {}
        return not any(ball(own, values) < 0 for own in self._domains)

    def _is_at_a_pole(self, state: Exacts) -> bool:
        """On a face, limits decide instead."""
        game = self.judge.game
        if not (self._may_have_poles and (state[: game.actions] != 0).all()):
            return False
        rewards = game.stage_rewards(list(map(in_sympy, state)))
        return any(own.has(sp.zoo) for own in rewards)

    @cached_property
    def _may_have_poles(self) -> bool:
        game = self.judge.game
        state = set(game.state_symbols) if game.formulas else set()
        return any(may_be_singular(own, state) for own in game.distinct_rewards)

    def _point(self, logs: Floats, verdict: Verdict | None, status: Status, **more: Any) -> FixedPoint | None:
        if verdict is None:
            return None
        if not verdict.is_shown_to_rest:
            status, more = Status.numerical, more | {"exact_state": None, "error": None}
        return FixedPoint(self.model, ByAgent(self.model, logs), verdict.spectrum, status, verdict.nash, **more)

    def _fractions(self, states: Exacts) -> ByAgent:
        return ByAgent(self.model, np.frompyfunc(_fraction, 1, 1)(states))


def _is_root(power: sp.Pow, game: Game) -> bool:
    return not substituted(power.exp, game.constants).is_Integer


def _payoff_noise(model: Model) -> float:
    """What the last digits of computed floats could do to a reward, with room to spare."""
    if not model.rounding.uncertainty:
        return 0.0
    tables = {id(term.table): term.table for term in model.evaluated.terms}.values()
    largest = max((abs(to_float(entry)) for table in tables for entry in set(table.flat)), default=1.0)
    return 10 * model.rounding.uncertainty * largest


def _fraction(entry: fmpq) -> Fraction:
    return Fraction(int(entry.p), int(entry.q))


@lru_cache(1024)
def _logarithm(numerator: int, denominator: int) -> float:
    return logarithm(sp.Rational(numerator, denominator))
