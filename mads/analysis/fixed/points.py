"""From a located fixed point to its full description: eigenvalues within and across its face, and the Nash property."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import sympy as sp
from flint import fmpq

from mads.analysis.fixed import continua, exact_states, newton, nonsmooth
from mads.analysis.fixed.budget import Budget
from mads.analysis.fixed.result import FixedPoint
from mads.analysis.fixed.stability import Spectrum, exact_spectrum, numerical_spectrum
from mads.analysis.fixed.tabulation import tabulated
from mads.analysis.states import ByAgent, logarithm
from mads.models.game import Exacts, Face, Floats, Game
from mads.models.model import Model
from mads.numeric.enclosures.discs import enclose_eigenvalues
from mads.numeric.enclosures.equations import LARGEST_ENTRY, ScaledTables
from mads.numeric.enclosures.linearisation import linearise
from mads.numeric.enclosures.rounding import PADDING
from mads.numeric.system import System

if TYPE_CHECKING:
    from mads.numeric.sparse import FaceSystem, Rewards

MAX_EXACT_DIMENSION = 60
MAX_INTERVAL_SIZE = 120  # actions
MAX_INTERVAL_ENTRIES = 100_000
MAX_DENSE_SIZE = 600
_LARGEST_STATE_ERROR = 1e-6  # the estimate is unbounded at a degenerate point; the error is not
_Verdicts: TypeAlias = tuple[Spectrum, bool | None]  # the second says whether the point is a Nash equilibrium


class Describer:
    """Describes the fixed points of one model. States and boxes given with a face hold that face's actions alone."""

    def __init__(self, model: Model, budget: Budget) -> None:
        self.model, self.game, self.budget = model, tabulated(model.evaluated), budget
        self.system = System(self.game)
        self.has_nash = not self.system.alpha.any()

    @cached_property
    def rational_game(self) -> Game | None:
        """The game in flint rationals, which are much faster than sympy's."""
        if self.game.formulas or not self.game.is_rational:
            return None
        return self.game.mapped(lambda entry: fmpq(entry.p, entry.q))

    @cached_property
    def tables(self) -> ScaledTables | None:
        """The game for the interval methods, or None if `obstacle` stands in their way."""
        if self.game.formulas or self._is_large:
            return None
        tables = ScaledTables(self.game)
        return tables if tables.are_in_range else None

    @property
    def obstacle(self) -> str:
        if self._is_large:
            return (
                f"The interval search takes at most {MAX_INTERVAL_SIZE} actions and {MAX_INTERVAL_ENTRIES:,} payoffs "
                "in all. Use fewer agents, or a larger alpha, at which uniqueness may be provable at any size; "
                "`mads simulate` finds the attractors of this one."
            )
        if self.game.formulas:
            return "The interval search needs rewards that are tables, or polynomials of low degree."
        return f"The interval search needs payoffs, times beta/alpha, that differ by less than {LARGEST_ENTRY:g}."

    @property
    def _is_large(self) -> bool:
        return self.game.size > MAX_INTERVAL_SIZE or self.game.table_entries > MAX_INTERVAL_ENTRIES

    @cached_property
    def rewards(self) -> "Rewards":
        from mads.numeric.sparse import Rewards  # scipy.sparse is slow to load, and most searches do without it

        return Rewards(self.system)

    def system_on(self, face: Face) -> "FaceSystem":
        return self.rewards.on(face)

    def is_at_rest(self, point: FixedPoint) -> bool:
        """Whether a fixed point of its own face is one of the whole model."""
        if point.interior or not self.game.formulas:
            return True
        return not nonsmooth.is_pushed_off_face(self.rewards, point.state.flat)

    def proved(self, face: Face, boxes: Floats) -> Iterator[FixedPoint]:
        """The points in boxes [box, 2, action] of log x that hold one fixed point each."""
        if not len(boxes):
            return
        present = self.game.indices(face)
        u = np.full((len(boxes), self.game.size), np.inf)
        u[:, present] = -boxes.mean(axis=1)
        for box, logs, verdicts in zip(
            boxes, self.system.log_state(u), self._proved_verdicts(face, boxes), strict=True
        ):
            if (state := exact_states.within(self.game, face, box)) is not None:
                yield self.exact(state)
                continue
            errors = np.abs(box - logs[present]).max(axis=0) * PADDING
            spectrum, nash = verdicts or self._numerical_verdicts(face, logs, errors)
            yield FixedPoint(self.model, ByAgent(self.model, logs), spectrum, "proved", nash, error=float(errors.max()))

    def numerical(self, face: Face, root: newton.Root) -> FixedPoint:
        box = root.log_state + np.maximum(root.error, 1e-12) * [[-1], [1]]
        if not root.dimension and (state := exact_states.within(self.game, face, box)) is not None:
            return self.exact(state)
        logs = np.full(self.game.size, -np.inf)
        logs[self.game.indices(face)] = root.log_state
        spectrum, nash = self._numerical_verdicts(face, logs, root.error)
        return FixedPoint(self.model, ByAgent(self.model, logs), spectrum, "numerical", nash, root.dimension)

    def exact(self, state: Exacts, **continuum: Any) -> FixedPoint:
        """`state` is in flint rationals."""
        face = self.game.face_of(state != 0)
        logs = np.array([_logarithm(int(entry.p), int(entry.q)) for entry in state])
        present = logs[np.isfinite(logs)]
        if len(present) - len(face) <= MAX_EXACT_DIMENSION and self.rational_game:
            spectrum, nash = self._exact_verdicts(self.rational_game, face, state)
        else:
            verdicts = next(self._proved_verdicts(face, box_around(present))) if self.tables else None
            spectrum, nash = verdicts or self._numerical_verdicts(face, logs, np.zeros(len(present)))
        fractions = self._fractions(state)
        return FixedPoint(
            self.model, ByAgent(self.model, logs), spectrum, "exact", nash, exact_state=fractions, **continuum
        )

    def polytope(self, corners: Exacts) -> FixedPoint:
        """A convex continuum, shown by a Nash equilibrium if it has one besides its corners."""
        assert self.rational_game is not None
        nash = continua.nash_corners(self.rational_game, corners, self.budget) if self.has_nash else None
        shown = corners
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

    def _fractions(self, states: Exacts) -> ByAgent:
        return ByAgent(self.model, np.frompyfunc(_fraction, 1, 1)(states))

    def _exact_verdicts(self, game: Game, face: Face, state: Exacts) -> _Verdicts:
        jacobian = exact_states.tangent_jacobian(game.restrict(face), state[state != 0])
        advantages = continua.advantages(game, list(state))
        signs = (advantages > 0).astype(int) - (advantages < 0)
        return self._across_faces(exact_spectrum(jacobian, game.discrete), state == 0, advantages.astype(float), signs)

    def _proved_verdicts(self, face: Face, boxes: Floats) -> Iterator[_Verdicts | None]:
        """None for a box in which some eigenvalue, or some absent action's advantage, has no certain sign."""
        assert self.tables
        present, discrete = self.game.indices(face), self.game.discrete
        jacobians, advantages = linearise(self.tables, present, boxes)
        absent = ~np.isin(np.arange(self.game.size), present)
        matters = absent & (self.system.alpha == 0)[self.system.owner]
        rows = zip(*enclose_eigenvalues(jacobians, discrete), advantages.middle, advantages.radius, strict=True)
        for values, signs, error, gains, doubt in rows:
            certain = (gains > doubt).astype(int) - (gains < -doubt)
            if np.isfinite(error) and (certain * self.system.beta[self.system.owner])[matters].all():
                spectrum = Spectrum(values + discrete, signs, "proved", discrete, float(error))
                yield self._across_faces(spectrum, absent, gains, certain)
            else:
                yield None

    def _numerical_verdicts(self, face: Face, logs: Floats, errors: Floats) -> _Verdicts:
        absent, x, system = np.isinf(logs), np.exp(logs), self.system_on(face)
        error = 4 * min(float((errors * x[~absent]).max()), _LARGEST_STATE_ERROR)
        if system.game.size <= MAX_DENSE_SIZE:
            # An action's column of the Jacobian has terms of this size, and they move with its logarithm.
            columns = (system.beta * system.reward_scale).max() * (x * (1 - x))[~absent]
            terms = float(max(columns.max(), system.alpha.max()))
            moved = 4 * float((columns * np.minimum(errors, _LARGEST_STATE_ERROR)).max()) / (terms or 1)
            u, discrete = -logs[~absent], self.game.discrete
            spectrum = (nonsmooth.spectrum_at_kink(system, u, terms) if self.game.formulas else None) or (
                numerical_spectrum(system.tangent_jacobian(u), max(error, moved), terms, discrete, self.budget)
            )
        else:
            from mads.analysis.fixed.large import leading_spectrum

            spectrum = leading_spectrum(system, logs[~absent], self.budget)
        if not absent.any() and not self.has_nash:
            return spectrum, None
        rewards = nonsmooth.limiting_rewards(self.rewards, x)
        advantages = rewards - self.system.totals(x * rewards)
        advantages = np.where(np.abs(advantages) > 1e299, np.copysign(np.inf, advantages), advantages)
        doubt = (error + 100 * newton.RESIDUAL) * system.reward_scale[self.system.owner]
        signs = (advantages > doubt).astype(int) - (advantages < -doubt)
        return self._across_faces(spectrum, absent, advantages, signs)

    def _across_faces(self, spectrum: Spectrum, absent: np.ndarray, advantages: Floats, signs: np.ndarray) -> _Verdicts:
        """An absent action grows at beta times its advantage, and without bound if its agent explores."""
        if absent.any():
            owner = self.system.owner[absent]
            explores, beta = self.system.alpha[owner] > 0, self.system.beta[owner]
            rates = np.where(explores, np.inf, beta * np.where(beta > 0, advantages[absent], 0))
            spectrum = spectrum.across_faces(rates, np.where(explores, 1, signs[absent] * (beta > 0)))
        return spectrum, bool((signs <= 0).all()) if self.has_nash else None


def box_around(logs: Floats) -> Floats:
    """A stack of one box that holds the true logarithms, of which these are the rounded values."""
    return (logs + 2e-15 * (1 + np.abs(logs)) * [[-1], [1]])[None]


def _fraction(entry: fmpq) -> Fraction:
    return Fraction(int(entry.p), int(entry.q))


@lru_cache(1024)
def _logarithm(numerator: int, denominator: int) -> float:
    return logarithm(sp.Rational(numerator, denominator))
