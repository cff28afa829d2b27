"""What the actions that a fixed point does not use would earn, and how fast they would grow."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from flint import fmpq
from numpy.typing import NDArray

from mads.compile.binding import floats
from mads.models.expressions.constants import in_sympy, sign, to_float
from mads.models.expressions.positions import probability
from mads.models.game import faces
from mads.models.game.game import Exacts, Face, Floats, Game
from mads.rules import language
from mads.symbolic.derive.equations import agents_of


class Signed(NamedTuple):
    """A value for each action, with its sign. That is 0 where it is not `decided`."""

    values: Floats
    signs: NDArray[np.int64]
    decided: NDArray[np.bool_]

    @classmethod
    def exactly(cls, numbers: Exacts) -> "Signed":
        """From flint rationals, or from sympy's numbers."""
        if isinstance(numbers[0], fmpq):
            return cls(numbers.astype(float), (numbers > 0).astype(int) - (numbers < 0), np.ones(len(numbers), bool))
        return cls.of_signs(floats(list(numbers)), list(map(sign, numbers)))

    @classmethod
    def of_signs(cls, values: Floats, signs: Sequence[int | None]) -> "Signed":
        """None stands for a sign that is not known."""
        return cls(values, np.array([known or 0 for known in signs]), np.array([known is not None for known in signs]))

    @classmethod
    def within(cls, values: Floats, doubt: Any) -> "Signed":
        """A value that the doubt drowns is noise, and is given as 0."""
        signs = (values > doubt).astype(int) - (values < -doubt)
        return cls(np.where(np.abs(values) <= doubt, 0, values), signs, signs != 0)


class Invasions:
    """At states in flint rationals, where every formula has a value. `rational` is the game in those, if it can be."""

    def __init__(self, game: Game, rational: Game | None) -> None:
        self.game, self.rational = game, rational
        self.is_boltzmann = not game.varying_rates and all(learner.is_boltzmann for learner in set(game.learners))

    def at(self, state: Exacts) -> tuple[Signed, Signed]:
        """Each action's advantage R_i - x.R, and the growth rate of its log x but for memory loss."""
        if self.rational and self.is_boltzmann:
            advantages = Signed.exactly(_excess(self.game, state, self.rational.rewards(list(state))))
            return advantages, self.growth(advantages)
        x = _in_sympy(state)
        rewards = self.game.rewards(list(x))
        advantages = Signed.exactly(_excess(self.game, x, rewards))
        if self.is_boltzmann:
            return advantages, self.growth(advantages)
        drives = [
            at(dynamics.drive if dynamics.is_logarithmic else sp.S.Zero)[:, 0]
            for dynamics, at in self._rules(x, rewards)
        ]
        return advantages, Signed.exactly(_excess(self.game, x, np.concatenate([*drives, 0 * x[self.game.actions :]])))

    def growth(self, advantages: Signed) -> Signed:
        """For agents whose log x grows in proportion to the reward."""
        gains = self._gains
        values = gains * np.where(gains != 0, advantages.values, 0)
        return Signed(values, advantages.signs * np.sign(gains).astype(int), advantages.decided | (gains == 0))

    def moves_in_probabilities(self, state: Exacts) -> bool:
        """Whether it is shown that the field is not 0, for some agent whose coordinates are its probabilities."""
        if all(learner.dynamics.is_logarithmic for learner in set(self.game.learners)):
            return False
        x = _in_sympy(state)
        return any(
            sign(sp.S(change))
            for dynamics, at in self._rules(x, self.game.rewards(list(x)))
            if not dynamics.is_logarithmic
            for change in at(dynamics.time.field(language.x, dynamics.simplex)).flat
        )

    def _rules(self, x: Exacts, rewards: Exacts) -> Iterator[Any]:
        vectors = {language.x: x, language.reward: rewards, language.last_reward: rewards}
        return agents_of(self.game.with_rates_at(list(x)), vectors)

    @cached_property
    def _gains(self) -> Floats:
        return self.game.by_action(lambda learner: to_float(learner.rest.gain) if learner.rest else 0.0, 0.0)


def outflows(game: Game, face: Face) -> Iterator[sp.Expr]:
    """The limit on a face of x R, for each absent action and each formula that may have no bound there.

    R is the lead over an action in use. With a reward such as 1/x this does not vanish, and the face does not rest.
    """
    absent, state = game.absent_from(face), set(game.state_symbols)
    for formula in game.formulas:
        for index, reward in enumerate(formula.rewards, game.offsets[formula.agent]):
            lead = reward - formula.rewards[face[formula.agent][0]]
            if probability(index) in absent and faces.may_be_singular(lead, state):
                yield faces.limit_on_face(probability(index) * lead, game.simplices, absent, game.constants)


def _excess(game: Game, x: Exacts, values: Exacts) -> Exacts:
    """Over the agent's mean, in which an absent action has no part even if its value is infinite."""
    weighted = np.where(x != 0, values, x) * x
    return np.concatenate([values[part] - weighted[part].sum() for part in game.slices])


def _in_sympy(state: Exacts) -> Exacts:
    return np.array(list(map(in_sympy, state)), dtype=object)
