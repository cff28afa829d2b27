"""The verdicts on a located fixed point, by the strongest method that applies: exact, proved or numerical."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import sympy as sp
from flint import arb, fmpq

from mads.analysis.equilibria.stability.enclosed import Enclosure, GeneralEnclosures
from mads.analysis.equilibria.stability.faces import Faces
from mads.analysis.equilibria.stability.invasion import Invasions, Signed, outflows
from mads.analysis.equilibria.structure.logit_form import LogitForm, in_rationals
from mads.common.runtime.budget import Budget
from mads.common.status import Status, weakest
from mads.models.expressions.constants import ball, substituted
from mads.models.expressions.positions import depends_on_state
from mads.models.game.game import Exacts, Face, Floats, Game
from mads.models.game.learners import Learner
from mads.numeric.intervals.discs import enclose_eigenvalues
from mads.numeric.intervals.tables.equations import ScaledTables
from mads.numeric.intervals.tables.linearisation import linearise
from mads.numeric.solve.equilibria import MAX_DENSE_SIZE
from mads.numeric.solve.spectrum import Spectrum, exact_spectrum, numerical_spectrum
from mads.rules import language
from mads.rules.calculus import is_rational
from mads.symbolic.derive import equations

MAX_EXACT_DIMENSION = 60
_LARGEST_STATE_ERROR = 1e-6  # the estimate is unbounded at a degenerate point; the error is not
_ROUNDING = 1e-13  # of an advantage, relative to the rewards
_RAREST = -700.0  # in log x


class Verdict(NamedTuple):
    spectrum: Spectrum
    nash: bool | None


class Judge:
    """Each method gives None for a state that is at rest in the logit form of the game, but not in the game itself.

    `tables` are those of that form. `noise` is what the last digits of computed payoffs could do to a reward.
    """

    def __init__(
        self, game: Game, form: LogitForm | None, tables: ScaledTables | None, noise: float, budget: Budget
    ) -> None:
        self.game, self.form, self.tables, self.noise, self.budget = game, form, tables, noise, budget
        self.faces = Faces(game, budget)
        self.system = self.faces.system
        self.has_nash = not self.system.memory_loss[: len(game.sizes)].any()
        self.has_guessed = False  # whether a proved solution was kept or dropped without a proof that it rests or not
        self._keeps_faces = np.repeat(game.by_agent(lambda learner: learner.dynamics.is_logarithmic), game.sizes)
        self.needs_nash = np.repeat(game.by_agent(_rests_only_at_nash), game.sizes)

    @cached_property
    def rational(self) -> Game | None:
        return in_rationals(self.game)

    def exact(self, state: Exacts, logs: Floats) -> Verdict | None:
        """`state` is in flint rationals."""
        advantages, growth = self._invasions.at(state) if self._needs_invasions(logs) else (None, None)
        if advantages and not self._is_at_rest(state, advantages):
            return None
        within = self._exact_spectrum(state)
        if within is None:
            face, present = self.game.face_of(state != 0), logs[np.isfinite(logs)]
            within = next(self._enclosed(face, box_around(present))).within
        return self._verdict(
            within or self._numerical_spectrum(logs, np.zeros(len(logs))), logs, advantages, growth, Status.exact
        )

    def proved(self, face: Face, boxes: Floats, all_logs: Floats, all_errors: Floats) -> Iterator[Verdict | None]:
        """For boxes [box, 2, action of the face] of log x, with the centres and their errors for all actions."""
        rows = zip(self._enclosed(face, boxes), boxes, all_logs, all_errors, strict=True)
        for (within, advantages, growth), box, logs, errors in rows:
            absent = np.isinf(logs)
            matters, must_lose = absent & self._may_die, absent & self.needs_nash
            if advantages and (advantages.signs[must_lose] > 0).any():
                yield None
            elif advantages and advantages.decided[must_lose].all() and growth and growth.decided[matters].all():
                spectrum = within or self._numerical_spectrum(logs, errors)
                yield self._verdict(spectrum, logs, advantages, growth, Status.proved)
            else:
                self.has_guessed |= bool(must_lose.any()) or not self._general.decides_outflows(face, box)
                yield self.numerical(logs, errors, within)

    def numerical(self, logs: Floats, errors: Floats, within: Spectrum | None = None) -> Verdict | None:
        """`errors` are those of the logarithms."""
        advantages = growth = None
        if self._needs_invasions(logs):
            x = np.where(np.isinf(logs), 0, np.exp(np.maximum(logs, _RAREST)))
            state = np.array([fmpq(*own.as_integer_ratio()) for own in x.tolist()], dtype=object)
            advantages, growth = self._invasions.at(state)
            share = _state_error(logs, errors) * self.game.size + _ROUNDING
            sizes = [np.abs(np.nan_to_num(own.values, posinf=0, neginf=0)).max() for own in (advantages, growth)]
            advantages = Signed.within(advantages.values, share * max(sizes[0], self._reward_scale))
            growth = Signed.within(growth.values, share * max(sizes[1], self.system.drive.max()))
            if not self._is_at_rest(state, advantages):
                return None
        return self._verdict(
            within or self._numerical_spectrum(logs, errors), logs, advantages, growth, Status.numerical
        )

    @cached_property
    def _invasions(self) -> Invasions:
        return Invasions(self.game, self.rational)

    @cached_property
    def _reward_scale(self) -> float:
        gains = self.system.gains
        return float(np.divide(self.system.drive, gains, out=0 * gains, where=gains > 0).max())

    @cached_property
    def _may_die(self) -> np.ndarray:
        """For each action, whether its growth rate decides if it comes back."""
        varies = self.game.by_agent(lambda learner: depends_on_state(learner.memory_loss))
        return np.repeat(self.system.can_die[: len(varies)] | varies, self.game.sizes)

    @cached_property
    def _general(self) -> GeneralEnclosures:
        return GeneralEnclosures(self.game, self.budget)

    def _needs_invasions(self, logs: Floats) -> bool:
        return self.has_nash or bool(np.isinf(logs).any())

    def _is_at_rest(self, state: Exacts, advantages: Signed) -> bool:
        self.has_guessed |= any(flow.has(sp.nan) for flow in outflows(self.game, self.game.face_of(state != 0)))
        return not ((advantages.signs > 0) & self.needs_nash).any() and not self._invasions.is_pushed_off_face(state)

    def _exact_spectrum(self, state: Exacts) -> Spectrum | None:
        moving = (state != 0) | ~self._keeps_faces
        face, time = self.game.face_of(moving), self.game.time
        if moving.sum() == len(face):
            return exact_spectrum(np.empty((0, 0)), time)
        if moving.sum() - len(face) > MAX_EXACT_DIMENSION or not (self.rational and self._has_rational_tangents):
            return None
        game = self.rational.restrict(face)
        jacobian = equations.jacobian_at(game, state[moving], number=lambda own: fmpq(own.p, own.q), centred=False)
        sizes = equations.block_sizes(game)
        lasts = np.repeat(np.cumsum(sizes) - 1, sizes)
        others = np.flatnonzero(lasts != np.arange(len(lasts)))
        return exact_spectrum(jacobian[others[:, None], others] - jacobian[lasts[others, None], others], time)

    @cached_property
    def _has_rational_tangents(self) -> bool:
        tangents = [each for learner in set(self.game.learners) for each in learner.dynamics.tangents()]
        return all(is_rational(each) and not each.has(language.log_x, language.u) for each in tangents)

    def _enclosed(self, face: Face, boxes: Floats) -> Iterator[Enclosure]:
        """From the tables of the logit form, which is many times quicker, if that has the game's own dynamics."""
        if not (self.tables and self.form and self.form.has_same_dynamics):
            yield from (self._general.at(face, box) for box in boxes)
            return
        time, (jacobians, advantages) = self.game.time, linearise(self.tables, self.game.indices(face), boxes)
        rows = zip(*enclose_eigenvalues(jacobians, time), advantages.middle, advantages.radius, strict=True)
        for box, (values, signs, error, gains, doubt) in zip(boxes, rows, strict=True):
            within = Spectrum(time.values(values), signs, Status.proved, time, float(error))
            invasions: tuple[Signed | None, Signed | None] = None, None
            if self.form.has_same_rewards and self._invasions.is_boltzmann:
                signed = Signed.within(gains, doubt)
                invasions = signed, self._invasions.growth(signed)
            elif self.has_nash or face != self.game.interior:
                invasions = self._general.invasions(face, box)
            yield Enclosure(within if np.isfinite(error) else None, *invasions)

    def _numerical_spectrum(self, logs: Floats, errors: Floats) -> Spectrum:
        face = self.faces.on(self.game.face_of(np.isfinite(logs) | ~self._keeps_faces))
        y, system, x = face.point(logs), face.system, np.exp(logs)
        if len(y) > MAX_DENSE_SIZE:
            from mads.analysis.equilibria.stability.arnoldi import leading_spectrum  # loads scipy.sparse

            return leading_spectrum(face, y)
        # In information space, an action's column of the Jacobian has terms of this size, which move with log x.
        columns = system.drive.max() * np.where(self._keeps_faces, x * (1 - x), 1)
        terms = float(max(columns.max(), system.memory_loss.max()))
        shifts = np.where(self._keeps_faces, errors, errors * x).clip(max=_LARGEST_STATE_ERROR)
        error = max(_state_error(logs, errors), 4 * float((columns * shifts).max()) / (terms or 1))
        at_kink = face.spectrum_at_kink(y, terms) if system.has_kinks else None
        return at_kink or numerical_spectrum(face.tangent_jacobian(y), error, terms, face.time, self.budget)

    def _verdict(
        self, spectrum: Spectrum, logs: Floats, advantages: Signed | None, growth: Signed | None, status: Status
    ) -> Verdict:
        """With an eigenvalue for each absent action. Memory loss brings one back faster than any exponential."""
        if growth and (absent := np.isinf(logs) & self._keeps_faces).any():
            losses, may_revive = (own[absent] for own in self._losses_at(logs))
            rates = np.where(losses != 0, np.copysign(np.inf, losses), growth.values[absent])
            spectrum = spectrum.across_faces(rates, np.where(losses != 0, losses, growth.signs[absent]))
            is_decided = ((growth.decided[absent] & ~may_revive) | (losses != 0)).all()
            spectrum = replace(spectrum, status=weakest([spectrum.status, status if is_decided else Status.numerical]))
        nash = self._is_nash(logs, advantages) if advantages and self.has_nash else None
        return Verdict(spectrum.within_noise(self.noise * self.system.gains.max()) if self.noise else spectrum, nash)

    def _losses_at(self, logs: Floats) -> tuple[np.ndarray, np.ndarray]:
        """For each action: the sign of its agent's memory loss at a point, and whether that may be another nearby."""
        game, signs = self.game, np.sign(self.system.memory_loss[: len(self.game.sizes)]).astype(int)
        varies = np.array(game.by_agent(lambda learner: depends_on_state(learner.memory_loss)))
        for agent in np.flatnonzero(varies):
            loss = ball(substituted(game.learners[agent].memory_loss, game.constants), balls_around(game, logs))
            signs[agent] = int(loss > 0) - int(loss < 0)
        return np.repeat(signs, game.sizes), np.repeat(varies, game.sizes)

    def _is_nash(self, logs: Floats, advantages: Signed) -> bool | None:
        """An advantage that cannot be told from 0 is one only if the rest condition, or a lone action, makes it so."""
        game, last = self.game, self.game.offsets[self.game.agents]
        values, signs, decided = advantages.values[:last], advantages.signs[:last], advantages.decided[:last]
        present = np.isfinite(logs[:last])
        if (((signs > 0) | (present & (signs < 0))) & (np.abs(values) >= self.noise)).any():
            return False
        is_alone = np.add.reduceat(present.astype(int), game.offsets[: game.agents]) == 1
        ties = np.repeat(is_alone | game.by_agent(_rests_only_at_ties)[: game.agents], game.sizes[: game.agents])
        return True if (decided | (present & ties)).all() and not np.isnan(values).any() else None


def balls_around(game: Game, logs: Floats) -> dict[sp.Symbol, arb]:
    """Each probability, with room for the error of a located point."""
    balls = (arb(own, _LARGEST_STATE_ERROR).exp() if np.isfinite(own) else arb(0) for own in logs.tolist())
    return dict(zip(game.state_symbols, balls, strict=True))


def box_around(logs: Floats) -> Floats:
    """A stack of one box that holds the true logarithms, of which these are the rounded values."""
    return (logs + 2e-15 * (1 + np.abs(logs)) * [[-1], [1]])[None]


def _state_error(logs: Floats, errors: Floats) -> float:
    return 4 * min(float((errors * np.exp(logs)).max()), _LARGEST_STATE_ERROR)


def _rests_only_at_nash(learner: Learner) -> bool:
    return learner.dynamics.rule.rests_at_nash and learner.values.get(language.beta) != 0


def _rests_only_at_ties(learner: Learner) -> bool:
    rest = learner.rest
    is_selection = rest is not None and rest.loss == 0 and rest.reward == language.reward and rest.gain != 0
    return _rests_only_at_nash(learner) or (is_selection and not any(map(depends_on_state, learner.rates)))
