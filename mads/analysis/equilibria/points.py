"""From a located fixed point to its full description."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import sympy as sp
from flint import arb, fmpq

from mads.analysis.convergence.lipschitz import has_bounded_slopes
from mads.analysis.equilibria.exact import continua, rational_states
from mads.analysis.equilibria.numerical.multistart import Root
from mads.analysis.equilibria.point import FixedPoint
from mads.analysis.equilibria.stability.enclosed import MAX_GENERAL_ENTRIES
from mads.analysis.equilibria.stability.faces import Faces
from mads.analysis.equilibria.stability.singular import Place
from mads.analysis.equilibria.stability.verdicts import PointJudge, Verdict
from mads.analysis.equilibria.structure.logit_form import LogitForm, in_rationals, logit_form, without_kinks_at_rest
from mads.analysis.equilibria.structure.tabulation import tabulated
from mads.analysis.states.by_agent import ByAgent
from mads.analysis.states.starts import logarithm
from mads.common.runtime.budget import Budget
from mads.common.status import Status
from mads.models.expressions.constants import in_sympy, to_float
from mads.models.game.game import Exacts, Face, Floats, Game
from mads.models.spec.model import Model
from mads.numeric.intervals.rounding import PADDING
from mads.numeric.intervals.tables.equations import ScaledTables
from mads.symbolic.derive.domain import Domain

# The interval searches are exponential in the dimension. Beyond these, they would not decide even a first box in time.
MAX_INTERVAL_SIZE = 120  # actions
MAX_INTERVAL_ENTRIES = 100_000  # payoffs
MAX_GENERAL_DIMENSION = 12  # where the methods for tables do not apply


class Describer:
    """Describes the fixed points of one model. States and boxes given with a face hold that face's actions alone.

    The search is in `game`: the model's logit `form` if it has one, and else the model itself, less any kinks of its
    rules. A point that rests only in that game, or at which the model is undefined, is described as None.
    """

    def __init__(self, model: Model, budget: Budget) -> None:
        self.model, self.budget = model, budget
        whole = tabulated(model.evaluated)
        form = logit_form(whole)
        self.form = form and tabulated(form)
        self.game: Game = self.form or without_kinks_at_rest(whole)
        self.domain = Domain(model, model.evaluated)
        self.doubtful: list[Floats] = []  # solutions at which the equations may be undefined
        self.judge = PointJudge(whole, self.form, self.tables, _payoff_noise(model), budget)
        has_same_dynamics = self.form.has_same_dynamics if self.form else self.game is whole
        self.faces = self.judge.faces if has_same_dynamics else Faces(self.game, budget)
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
        states = [rational_states.within(self.game, face, box) for box in boxes]
        # An exact point is judged by itself, so only the others need enclosures.
        defined = [
            state is None and self._is_defined_around(*pair) for state, *pair in zip(states, logs, errors, strict=True)
        ]
        kept = np.array([bool(is_defined) for is_defined in defined], dtype=bool)
        relative = errors[kept] / self._error_scales(logs[kept])
        verdicts = self.judge.proved(face, boxes[kept], logs[kept], relative)
        for state, centre, error, is_defined in zip(states, logs, errors, defined, strict=True):
            verdict = next(verdicts) if is_defined else None
            if state is not None:
                yield self.exact(state)
            elif self._noted(is_defined, centre):
                yield self._point(centre, verdict, Status.proved, error=float(error.max()))
            else:
                yield None

    def numerical(self, face: Face, root: Root) -> FixedPoint | None:
        """A root of Newton's method. Within its error it is put on a face or an end, and made exact if it can be."""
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
        present = np.isfinite(logs)
        errors = np.where(present, errors / np.exp(np.where(plain & present, logs, 0)), 0)
        box = logs[present] + np.maximum(errors, 1e-12 * self._error_scales(logs))[present] * [[-1], [1]]
        state = None if root.dimension else rational_states.within(self.game, self.game.face_of(present), box)
        if state is not None:
            return self.exact(state)
        scales = self._error_scales(logs)
        if not self._noted(self._is_defined_around(logs, errors.clip(1e-12 * scales, 1e-6 * scales)), logs):
            return None
        verdict = self.judge.numerical(logs, errors / scales)
        return self._point(logs, verdict, Status.numerical, dimension=root.dimension)

    def exact(self, state: Exacts, **continuum: Any) -> FixedPoint | None:
        """`state` is in flint rationals."""
        chances, values = state[: self.game.actions], state[self.game.actions :]
        logs = np.array([*(_logarithm(int(entry.p), int(entry.q)) for entry in chances), *map(float, values)])
        if not self._is_defined_at(state, logs):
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
        if self.domain and not self.domain.holds_between(corners):
            self.doubtful.append(self.game.from_linear(continua.centre(corners).astype(float)))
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

    def _is_defined_at(self, state: Exacts, logs: Floats) -> bool:
        if not self.domain:
            return True
        values = dict(zip(self.game.state_symbols, map(in_sympy, state), strict=True))
        return self._noted(self.domain.holds_at(self.game.face_of(state != 0), values), logs)

    def _is_defined_around(self, logs: Floats, errors: Floats) -> bool | None:
        if not self.domain:
            return True
        balls, first = dict(Place.around(self.game, logs, errors).balls), self.game.actions
        for variable, value, error in zip(self.game.variables, logs[first:], errors[first:], strict=True):
            balls[variable.symbol] = arb(value, error)
        return self.domain.holds_in(self.game.face_of(np.isfinite(logs)), balls)

    def _noted(self, is_defined: bool | None, logs: Floats) -> bool:
        """A point that may be undefined is not listed, but leaves the list incomplete."""
        if is_defined is None:
            self.doubtful.append(logs)
        return bool(is_defined)

    def _point(self, logs: Floats, verdict: Verdict | None, status: Status, **more: Any) -> FixedPoint | None:
        if verdict is None:
            return None
        if not verdict.is_shown_to_rest:
            status, more = Status.numerical, more | {"exact_state": None, "error": None}
        return FixedPoint(self.model, ByAgent(self.model, logs), verdict.spectrum, status, verdict.nash, **more)

    def _fractions(self, states: Exacts) -> ByAgent:
        return ByAgent(self.model, np.frompyfunc(_fraction, 1, 1)(states))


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
