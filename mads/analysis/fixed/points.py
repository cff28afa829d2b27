"""From a located fixed point to its full description: eigenvalues within and across its face, and the Nash property."""

from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp
from flint import fmpq

from mads.analysis.fixed import continua, newton
from mads.analysis.fixed.result import FixedPoint
from mads.analysis.fixed.stability import Spectrum, exact_spectrum, numerical_spectrum
from mads.analysis.states import ByAgent, logarithm
from mads.models.game import Exacts, Face, Floats, Game
from mads.models.model import Model
from mads.numeric.arrays import rewards_at
from mads.numeric.system import System

MAX_EXACT_DIMENSION = 60
_LARGEST_STATE_ERROR = 1e-6  # the estimate is unbounded at a degenerate point; the error is not


class Describer:
    """Describes the fixed points of one model."""

    def __init__(self, model: Model) -> None:
        self.model, self.game = model, model.evaluated
        self.system = System(self.game)
        self.has_nash = not self.system.alpha.any()

    @cached_property
    def rational_game(self) -> Game | None:
        """The game in flint rationals, which are much faster than sympy's."""
        if self.game.formulas or not self.game.is_rational:
            return None
        return self.game.mapped(lambda entry: fmpq(entry.p, entry.q))

    def system_on(self, face: Face) -> System:
        # The array kernel needs no compilation for each new shape of face.
        return self.system if face == self.game.interior else System(self.game.restrict(face), "arrays")

    def numerical(self, face: Face, root: newton.Root) -> FixedPoint:
        """`root` holds the face's actions alone."""
        logs = np.full(self.game.size, -np.inf)
        logs[self.game.indices(face)] = root.log_state
        if not root.dimension and (uniform := self._uniform_play_near(face, root)) is not None:
            return self.exact(uniform)
        spectrum, nash = self._numerical_verdicts(face, logs, root.error)
        return FixedPoint(self.model, ByAgent(self.model, logs), spectrum, "numerical", nash, root.dimension)

    def exact(self, state: Exacts, **continuum: Any) -> FixedPoint:
        """`state` is in flint rationals."""
        face = self.game.face_of(state != 0)
        fractions = self._fractions(state)
        logs = np.array([logarithm(sp.Rational(entry)) if entry else -np.inf for entry in fractions.flat])
        if self.rational_game is not None and sum(map(len, face)) - len(face) <= MAX_EXACT_DIMENSION:
            spectrum, nash = self._exact_verdicts(self.rational_game, face, state)
        else:
            spectrum, nash = self._numerical_verdicts(face, logs, np.zeros(sum(map(len, face))))
        return FixedPoint(
            self.model, ByAgent(self.model, logs), spectrum, "exact", nash, exact_state=fractions, **continuum
        )

    def polytope(self, corners: Exacts) -> FixedPoint:
        """A convex continuum, shown by a Nash equilibrium if it has one besides its corners."""
        assert self.rational_game is not None
        nash = continua.nash_corners(self.rational_game, corners) if self.has_nash else None
        state = continua.centre(corners)
        if nash is not None and len(nash) and not (corners == continua.centre(nash)).all(axis=1).any():
            state = continua.centre(nash)
        return self.exact(
            state,
            dimension=continua.dimension(corners),
            corners=self._fractions(corners),
            nash_corners=None if nash is None else self._fractions(nash),
        )

    def _fractions(self, states: Exacts) -> ByAgent:
        return ByAgent(self.model, np.frompyfunc(lambda x: Fraction(int(x.p), int(x.q)), 1, 1)(states))

    def _uniform_play_near(self, face: Face, root: newton.Root) -> Exacts | None:
        """Uniform play on the face, if the root is that and exact arithmetic confirms it."""
        counts = np.repeat(list(map(len, face)), list(map(len, face)))
        if (np.abs(root.log_state + np.log(counts)) > root.error).any():
            return None
        on_face = self.game.restrict(face)
        advantages = continua.advantages(on_face, on_face.uniform_play)
        if any(beta != 0 and any(advantages[part]) for beta, part in zip(on_face.beta, on_face.slices, strict=True)):
            return None
        state = np.full(self.game.size, fmpq(0), dtype=object)
        state[self.game.indices(face)] = [fmpq(1, int(count)) for count in counts]
        return state

    def _exact_verdicts(self, game: Game, face: Face, state: Exacts) -> tuple[Spectrum, bool | None]:
        spectrum = exact_spectrum(exact_tangent_jacobian(game.restrict(face), state[state != 0]), game.discrete)
        advantages = continua.advantages(game, list(state))
        signs = (advantages > 0).astype(int) - (advantages < 0)
        return self._across_faces(spectrum, state == 0, advantages.astype(float), signs)

    def _numerical_verdicts(self, face: Face, logs: Floats, errors: Floats) -> tuple[Spectrum, bool | None]:
        absent, x = np.isinf(logs), np.exp(logs)
        error = 4 * min(float((errors * x[~absent]).max()), _LARGEST_STATE_ERROR)
        jacobian = (
            self.system_on(face).tangent_jacobian(-logs[~absent]) if (~absent).sum() > len(face) else np.empty((0, 0))
        )
        spectrum = numerical_spectrum(jacobian, error, self.game.discrete)
        if not absent.any() and not self.has_nash:
            return spectrum, None
        rewards = np.empty(self.game.size)
        rewards_at(self.system.reals, self.system.layout, x, rewards)
        advantages = rewards - self.system.totals(x * rewards)
        doubt = (error + 100 * newton.RESIDUAL) * self.system.reward_scale[self.system.owner]
        return self._across_faces(
            spectrum, absent, advantages, (advantages > doubt).astype(int) - (advantages < -doubt)
        )

    def _across_faces(
        self, spectrum: Spectrum, absent: np.ndarray, advantages: Floats, signs: np.ndarray
    ) -> tuple[Spectrum, bool | None]:
        """An absent action grows at beta times its advantage, and without bound if its agent explores."""
        owner = self.system.owner[absent]
        explores, beta = self.system.alpha[owner] > 0, self.system.beta[owner]
        rates = np.where(explores, np.inf, beta * advantages[absent])
        whole = spectrum.across_faces(rates, np.where(explores, 1, signs[absent] * (beta > 0)))
        return whole, bool((signs <= 0).all()) if self.has_nash else None


def exact_tangent_jacobian(game: Game, x: Exacts) -> Exacts:
    """The field's Jacobian at an interior state, in log-ratios to each agent's last action, in the entries' own arithmetic."""
    response = game.reward_gradient(list(x))
    for part in game.slices:
        response[:, part] = (response[:, part] - (response[:, part] @ x[part])[:, None]) * x[part]
    owner = np.repeat(np.arange(len(game.sizes)), game.sizes)
    last = np.array(game.offsets[1:])[owner] - 1
    rest = np.flatnonzero(last != np.arange(game.size))
    alpha, beta = (np.array(rates, dtype=object)[owner[rest]] for rates in (game.alpha, game.beta))
    return beta[:, None] * (response[np.ix_(rest, rest)] - response[np.ix_(last[rest], rest)]) - np.diag(alpha)
