"""The verdicts on a located fixed point, by the strongest method that applies: exact, proved or numerical."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import sympy as sp
from flint import arb, fmpq

from mads.analysis.equilibria.stability.enclosed import Enclosure, GeneralEnclosures
from mads.analysis.equilibria.stability.faces import Faces
from mads.analysis.equilibria.stability.invasion import Invasions, Signed
from mads.analysis.equilibria.stability.singular import Place, Rest, SingularPoints
from mads.analysis.equilibria.structure.logit_form import LogitForm, in_rationals
from mads.common.runtime.budget import Budget, bounded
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

MAX_EXACT_DIMENSION = 60  # beyond it, the exact characteristic polynomial takes seconds
_LARGEST_STATE_ERROR = 1e-6  # the estimate is unbounded at a degenerate point; the error is not
_ADVANTAGE_ROUNDING = 1e-13  # relative to the rewards
_LOWEST_PROBABILITY = 1e-300  # that a float still holds


class Verdict(NamedTuple):
    """Without `is_shown_to_rest`, the field was seen to vanish on one way in to the point, but not on all."""

    spectrum: Spectrum
    nash: bool | None
    is_shown_to_rest: bool = True


class PointJudge:
    """Each method gives None for a state that solves the equations of its face, but is no fixed point of the game.

    `form` is the game's logit form, and `tables` are those of that form. `noise` is what the last digits of computed
    payoffs could do to a reward. `doubtful` collects the states (log x) that are neither shown to rest nor to move.
    """

    def __init__(
        self, game: Game, form: LogitForm | None, tables: ScaledTables | None, noise: float, budget: Budget
    ) -> None:
        self.game, self.form, self.tables, self.noise, self.budget = game, form, tables, noise, budget
        self.faces = Faces(game, budget)
        self.system = self.faces.system
        self.singular = SingularPoints(game)
        self.count_as_players(game.agents)
        self.doubtful: list[Floats] = []
        self._keeps_faces = game.by_action(lambda learner: learner.dynamics.is_logarithmic)
        self.needs_nash = game.by_action(lambda learner: learner.rests_only_at_nash)

    def count_as_players(self, players: int) -> None:
        """Whether a point is a Nash equilibrium is asked of so many agents, and only if none of them forgets."""
        self._players = players
        self.has_nash = players > 0 and not self.system.memory_loss[:players].any()

    @cached_property
    def rational(self) -> Game | None:
        return in_rationals(self.game)

    def exact(self, state: Exacts, logs: Floats) -> Verdict | None:
        """`state` is in flint rationals."""
        within = partial(self._spectrum_at_exact_state, state, logs)
        if self.singular.may_exist:
            place = Place.exactly(self.game, state)
            if self.singular.includes(place):
                return self._by_limits(place, logs, within, Status.exact)
        advantages, growth = self._invasions.at(state) if self._needs_invasions(logs) else (None, None)
        if advantages and self._is_invaded(advantages):
            return None
        if self._field_is_not_zero(state, growth):  # the search has erred, so its list cannot be trusted either
            self.doubtful.append(logs)
            return None
        return self._verdict(within(), logs, advantages, growth, Status.exact)

    def proved(self, face: Face, boxes: Floats, all_logs: Floats, all_errors: Floats) -> Iterator[Verdict | None]:
        """For boxes [box, 2, action of the face] of log x, with the centres and their errors for all actions."""
        for enclosure, logs, errors in zip(self._enclosed(face, boxes), all_logs, all_errors, strict=True):
            yield self._at_enclosed_state(enclosure, logs, errors)

    def numerical(self, logs: Floats, errors: Floats, within: Spectrum | None = None) -> Verdict | None:
        """`errors` are those of the logarithms, and relative ones for variables.

        `within` is the spectrum within the face, if that is known.
        """
        place = self._singular_place(logs, errors)
        if place:
            return self._by_limits(place, logs, partial(self._numerical_spectrum, logs, errors), Status.numerical)
        advantages, growth = self._rounded_invasions(logs, errors) if self._needs_invasions(logs) else (None, None)
        if advantages and self._is_invaded(advantages):
            return None
        spectrum = within or self._numerical_spectrum(logs, errors)
        return self._verdict(spectrum, logs, advantages, growth, Status.numerical)

    def _at_enclosed_state(self, enclosure: Enclosure, logs: Floats, errors: Floats) -> Verdict | None:
        within, advantages, growth = enclosure

        def spectrum() -> Spectrum:
            return within or self._numerical_spectrum(logs, errors)

        place = self._singular_place(logs, errors)
        if place:
            return self._by_limits(place, logs, spectrum, Status.proved)
        absent = np.isneginf(logs)
        must_lose = absent & self.needs_nash
        if advantages and (advantages.signs[must_lose] > 0).any():
            return None
        is_at_rest = not must_lose.any() or (advantages is not None and advantages.decided[must_lose].all())
        if is_at_rest and advantages and growth and growth.decided[absent & self._may_die].all():
            return self._verdict(spectrum(), logs, advantages, growth, Status.proved)
        if not is_at_rest:
            self.doubtful.append(logs)
        verdict = self.numerical(logs, errors, within)
        return verdict and verdict._replace(is_shown_to_rest=bool(is_at_rest))

    def _singular_place(self, logs: Floats, errors: Floats) -> Place | None:
        if not self.singular.may_exist:
            return None
        place = Place.around(self.game, logs, errors.clip(max=_LARGEST_STATE_ERROR))
        return place if self.singular.includes(place) else None

    def _by_limits(self, place: Place, logs: Floats, within: Callable[[], Spectrum], status: Status) -> Verdict | None:
        rest = self.singular.rest_at(place)
        if rest in (Rest.ALONG_A_RAY, Rest.UNKNOWN):
            self.doubtful.append(logs)
        if rest in (Rest.REFUTED, Rest.UNKNOWN):
            return None
        moving = ~np.isneginf(logs) | ~self._keeps_faces
        spectrum = within() if self.singular.has_jacobian_at(place, moving) else self._unknown_spectrum(moving)
        advantages, growth = self.singular.invasions_at(place)
        spectrum = _across_faces(spectrum, growth, ~moving, status if rest is Rest.SHOWN else Status.numerical)
        return self._finished(spectrum, logs, advantages)._replace(is_shown_to_rest=rest is Rest.SHOWN)

    # Absent actions

    @cached_property
    def _invasions(self) -> Invasions:
        return Invasions(self.game, self.rational)

    def _needs_invasions(self, logs: Floats) -> bool:
        return self.has_nash or bool(np.isinf(logs).any())

    def _rounded_invasions(self, logs: Floats, errors: Floats) -> tuple[Signed, Signed]:
        """Exactly at the nearest floats, and then without the signs that the state's error could turn."""
        x = self.game.linear(logs)
        x[: self.game.actions] = np.where(np.isinf(logs), 0, x.clip(_LOWEST_PROBABILITY))[: self.game.actions]
        state = np.array([fmpq(*entry.as_integer_ratio()) for entry in x.tolist()], dtype=object)
        relative_error = _state_error(self.game, logs, errors) * self.game.size + _ADVANTAGE_ROUNDING

        def blurred(exact: Signed, least_scale: float) -> Signed:
            scale = np.abs(np.nan_to_num(exact.values, posinf=0, neginf=0)).max()
            return Signed.within(exact.values, relative_error * max(scale, least_scale))

        advantages, growth = self._invasions.at(state)
        return blurred(advantages, self._reward_scale), blurred(growth, self.system.drive.max())

    @cached_property
    def _reward_scale(self) -> float:
        gains = self.system.gains
        return float(np.divide(self.system.drive, gains, out=0 * gains, where=gains > 0).max())

    @cached_property
    def _may_die(self) -> np.ndarray:
        """For each action, whether its growth rate decides if it comes back."""
        varies = self.game.by_action(lambda learner: depends_on_state(learner.memory_loss))
        return self.system.mortal[: self.game.size] | varies

    @cached_property
    def _never_forgets(self) -> np.ndarray:
        return self.game.by_action(lambda learner: learner.memory_loss == 0)

    def _is_invaded(self, advantages: Signed) -> bool:
        """Whether an action gains, under a rule that then brings it in."""
        return bool(((advantages.signs > 0) & self.needs_nash).any())

    def _field_is_not_zero(self, state: Exacts, growth: Signed | None) -> bool:
        """A guard that is independent of the search: it puts the state into each agent's own rule."""
        if growth and growth.signs[(state != 0) & self._never_forgets & self._keeps_faces].any():
            return True
        return self._invasions.moves_in_probabilities(state)

    def _with_memory_loss(self, growth: Signed, logs: Floats) -> Signed:
        """Against rewards that have a value, it brings an absent action back faster than any exponential."""
        game = self.game
        signs = np.sign(self.system.memory_loss[: len(game.sizes)]).astype(int)
        varies = game.by_agent(lambda learner: depends_on_state(learner.memory_loss)) + [False] * len(game.variables)
        for agent in np.flatnonzero(varies):
            loss = ball(substituted(game.learners[agent].memory_loss, game.constants), balls_around(game, logs))
            signs[agent] = int(loss > 0) - int(loss < 0)
        losses, may_return = np.repeat(signs, game.sizes), np.repeat(varies, game.sizes)
        return Signed(
            np.where(losses != 0, np.copysign(np.inf, losses), growth.values),
            np.where(losses != 0, losses, growth.signs),
            (growth.decided & ~may_return) | (losses != 0),
        )

    # The spectrum within the face

    @cached_property
    def _general(self) -> GeneralEnclosures:
        return GeneralEnclosures(self.game, self.budget)

    def _spectrum_at_exact_state(self, state: Exacts, logs: Floats) -> Spectrum:
        spectrum = self._exact_spectrum(state)
        if spectrum is None:
            face, present = self.game.face_of(state != 0), logs[np.isfinite(logs)]
            spectrum = next(self._enclosed(face, box_around(present))).within
        return spectrum or self._numerical_spectrum(logs, np.zeros(len(logs)))

    def _exact_spectrum(self, state: Exacts) -> Spectrum | None:
        moving = (state != 0) | ~self._keeps_faces
        face, time = self.game.face_of(moving), self.game.time
        if self.game.variables:
            rational = bounded(equations.rational_jacobian, self.game.restrict(face), state[moving], seconds=1)
            return None if rational is None or self.system.has_kinks else exact_spectrum(rational, time)
        if moving.sum() == len(face):
            return exact_spectrum(np.empty((0, 0)), time)
        if moving.sum() - len(face) > MAX_EXACT_DIMENSION or not (self.rational and self._has_rational_tangents):
            return None
        game = self.rational.restrict(face)
        jacobian = equations.jacobian_at(
            game, state[moving], number=lambda ratio: fmpq(ratio.p, ratio.q), centred=False
        )
        # The coordinates on the tangent space are the differences from each block's last entry.
        sizes = equations.block_sizes(game)
        lasts = np.repeat(np.cumsum(sizes) - 1, sizes)
        others = np.flatnonzero(lasts != np.arange(len(lasts)))
        return exact_spectrum(jacobian[others[:, None], others] - jacobian[lasts[others, None], others], time)

    @cached_property
    def _has_rational_tangents(self) -> bool:
        tangents = [tangent for learner in set(self.game.learners) for tangent in learner.dynamics.tangents()]
        return all(is_rational(tangent) and not tangent.has(language.log_x, language.u) for tangent in tangents)

    def _enclosed(self, face: Face, boxes: Floats) -> Iterator[Enclosure]:
        """From the tables of the logit form, which is many times quicker, if that has the game's own dynamics."""
        needs_invasions = self.has_nash or face != self.game.interior
        if not (self.tables and self.form and self.form.has_same_dynamics):
            for box in boxes:
                rates = self._general.invasions(face, box) if needs_invasions else (None, None)
                yield Enclosure(self._general.spectrum(face, box), *rates)
            return
        time = self.game.time
        jacobians, advantages = linearise(self.tables, self.game.indices(face), boxes)
        rows = zip(*enclose_eigenvalues(jacobians, time), advantages.middle, advantages.radius, strict=True)
        for box, (values, signs, error, gains, doubt) in zip(boxes, rows, strict=True):
            within = Spectrum(time.values(values), signs, Status.proved, time, float(error))
            invasions: tuple[Signed | None, Signed | None] = None, None
            if self.form.has_same_rewards and self._invasions.is_boltzmann:
                signed = Signed.within(gains, doubt)
                invasions = signed, self._invasions.growth(signed)
            elif needs_invasions:
                invasions = self._general.invasions(face, box)
            yield Enclosure(within if np.isfinite(error) else None, *invasions)

    def _numerical_spectrum(self, logs: Floats, errors: Floats) -> Spectrum:
        moving = np.isfinite(logs) | ~self._keeps_faces
        face = self.faces.on(self.game.face_of(moving))
        y, system, x = face.point(logs), face.system, _sizes(self.game, logs)
        if len(y) > MAX_DENSE_SIZE:
            from mads.analysis.equilibria.stability.arnoldi import leading_spectrum  # loads scipy.sparse

            return leading_spectrum(face, y)
        # In information space, an action's column of the Jacobian has terms of this size, which move with log x.
        columns = system.drive.max() * np.where(self._keeps_faces, x * (1 - x), 1)
        terms = float(max(columns.max(), system.memory_loss.max()))
        shifts = np.where(self._keeps_faces, errors, errors * x).clip(max=_LARGEST_STATE_ERROR)
        error = max(_state_error(self.game, logs, errors), 4 * float((columns * shifts).max()) / (terms or 1))
        at_kink = face.spectrum_at_kink(y, terms) if system.has_kinks else None
        if at_kink:
            return at_kink
        jacobian = face.tangent_jacobian(y)
        if not np.isfinite(jacobian).all():  # as at the foot of a square root
            return self._unknown_spectrum(moving)
        return numerical_spectrum(jacobian, error, terms, face.time, self.budget)

    def _unknown_spectrum(self, moving: np.ndarray) -> Spectrum:
        dimension = int(moving.sum()) - len(self.game.learners)
        return Spectrum(np.full(dimension, np.nan, complex), np.zeros(dimension, int), Status.numerical, self.game.time)

    # The whole verdict

    def _verdict(
        self, spectrum: Spectrum, logs: Floats, advantages: Signed | None, growth: Signed | None, status: Status
    ) -> Verdict:
        absent = np.isinf(logs) & self._keeps_faces
        if growth and absent.any():
            spectrum = _across_faces(spectrum, self._with_memory_loss(growth, logs), absent, status)
        return self._finished(spectrum, logs, advantages)

    def _finished(self, spectrum: Spectrum, logs: Floats, advantages: Signed | None) -> Verdict:
        nash = self._is_nash(logs, advantages) if advantages and self.has_nash else None
        return Verdict(spectrum.within_noise(self.noise * self.system.gains.max()) if self.noise else spectrum, nash)

    def _is_nash(self, logs: Floats, advantages: Signed) -> bool | None:
        """An advantage that cannot be told from 0 is one only if the rest condition, or a lone action, makes it so."""
        game, players, last = self.game, self._players, self.game.offsets[self._players]
        values, signs, decided = advantages.values[:last], advantages.signs[:last], advantages.decided[:last]
        present = np.isfinite(logs[:last])
        if (((signs > 0) | (present & (signs < 0))) & (np.abs(values) >= self.noise)).any():
            return False
        is_alone = np.add.reduceat(present.astype(int), game.offsets[:players]) == 1
        ties = np.repeat(is_alone | game.by_agent(_rests_only_at_ties)[:players], game.sizes[:players])
        return True if (decided | (present & ties)).all() and not np.isnan(values).any() else None


def balls_around(game: Game, logs: Floats) -> dict[sp.Symbol, arb]:
    """Each probability, with room for the error of a located point."""
    return dict(Place.around(game, logs, np.full(len(logs), _LARGEST_STATE_ERROR)).balls)


def box_around(logs: Floats) -> Floats:
    """A stack of one box that holds the true logarithms, of which these are the rounded values."""
    return (logs + 2e-15 * (1 + np.abs(logs)) * [[-1], [1]])[None]


def _across_faces(within: Spectrum, growth: Signed, absent: np.ndarray, status: Status) -> Spectrum:
    """With an eigenvalue for each absent action. `status` says how their growth is known."""
    spectrum = within.across_faces(growth.values[absent], growth.signs[absent])
    status = weakest([within.status, status if growth.decided[absent].all() else Status.numerical])
    return spectrum if status == spectrum.status else replace(spectrum, status=status)


def _state_error(game: Game, logs: Floats, errors: Floats) -> float:
    return 4 * min(float((errors * _sizes(game, logs)).max()), _LARGEST_STATE_ERROR)


def _sizes(game: Game, logs: Floats) -> Floats:
    """What turns each entry's error into one that is relative to the whole state: x, and 1 for a variable."""
    return np.append(np.exp(logs[: game.actions]), np.ones(len(game.variables)))


def _rests_only_at_ties(learner: Learner) -> bool:
    rest = learner.rest
    is_selection = rest is not None and rest.loss == 0 and rest.reward == language.reward and rest.gain != 0
    return learner.rests_only_at_nash or (is_selection and not any(map(depends_on_state, learner.rates)))
