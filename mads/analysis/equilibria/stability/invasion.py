"""What the actions that a fixed point does not use would earn, and how fast they would grow."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from flint import fmpq
from numpy.typing import NDArray

from mads.compile.binding import floats
from mads.models.expressions.constants import in_sympy, sign, substituted, to_float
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
        if isinstance(numbers[0], fmpq):
            return cls(numbers.astype(float), (numbers > 0).astype(int) - (numbers < 0), np.ones(len(numbers), bool))
        signs = list(map(sign, numbers))
        return cls(
            floats(list(numbers)), np.array([own or 0 for own in signs]), np.array([own is not None for own in signs])
        )

    @classmethod
    def within(cls, values: Floats, doubt: Any) -> "Signed":
        """A value that the doubt drowns is noise, and is given as 0."""
        signs = (values > doubt).astype(int) - (values < -doubt)
        return cls(np.where(np.abs(values) <= doubt, 0, values), signs, signs != 0)


class Invasions:
    """States are in flint rationals. `rational` is the game in those, if it can be."""

    def __init__(self, game: Game, rational: Game | None) -> None:
        self.game, self.rational = game, rational
        self.is_boltzmann = not game.varying_rates and all(learner.is_boltzmann for learner in set(game.learners))

    def at(self, state: Exacts) -> tuple[Signed, Signed]:
        """Each action's advantage R_i - x.R, and the growth rate of its log x but for memory loss."""
        if self.rational and self.is_boltzmann:
            advantages = Signed.exactly(_excess(self.game, state, self.rational.rewards(list(state))))
            return advantages, self.growth(advantages)
        game = self.game.with_rates_at(list(x := _in_sympy(state)))
        rewards = game.with_limits_on(game.face_of(x != 0)).rewards(list(x))
        for index in np.flatnonzero([own.has(sp.nan) for own in rewards] & (x == 0)).tolist():
            rewards[index] = _invading_alone(game, x, index)
        advantages = Signed.exactly(_excess(game, x, rewards))
        if self.is_boltzmann:
            return advantages, self.growth(advantages)
        agents = agents_of(game, {language.x: x, language.reward: rewards, language.last_reward: rewards})
        drives = [at(dynamics.drive if dynamics.is_logarithmic else sp.S.Zero)[:, 0] for dynamics, at in agents]
        return advantages, Signed.exactly(_excess(game, x, np.concatenate(drives)))

    def growth(self, advantages: Signed) -> Signed:
        """For agents whose log x grows in proportion to the reward."""
        gains = self._gains
        values = gains * np.where(gains != 0, advantages.values, 0)
        return Signed(values, advantages.signs * np.sign(gains).astype(int), advantages.decided | (gains == 0))

    def is_pushed_off_face(self, state: Exacts) -> bool:
        """With a reward such as 1/x, the rate x R of an absent action does not vanish, so the state is not at rest."""
        game = self.game
        if not game.formulas:
            return False
        values = {**game.constants, **dict(zip(game.state_symbols, _in_sympy(state), strict=True))}
        return any(sign(substituted(flow, values)) for flow in outflows(game, game.face_of(state != 0)))

    @cached_property
    def _gains(self) -> Floats:
        gains = self.game.by_agent(lambda learner: to_float(learner.rest.gain) if learner.rest else 0.0)
        return np.repeat(gains, self.game.sizes)


def outflows(game: Game, face: Face) -> Iterator[sp.Expr]:
    """The limit of x R on a face, for each absent action whose reward formula may have no bound."""
    if not game.formulas:
        return
    absent, symbols = game.absent_from(face), set(game.state_symbols)
    for formula in game.formulas:
        for index, reward in enumerate(formula.rewards, game.offsets[formula.agent]):
            if probability(index) in absent and faces.may_be_singular(reward, symbols):
                limit = partial(faces.limit_on_face, simplices=game.simplices, absent=absent, constants=game.constants)
                # Term by term, a kink elsewhere in the formula does not stand in sympy's way.
                flow = sp.Add(*(limit(probability(index) * term) for term in sp.Add.make_args(reward)))
                yield limit(probability(index) * reward) if flow.has(sp.nan) else flow


def _invading_alone(game: Game, x: Exacts, index: int) -> sp.Expr:
    """For a reward whose limit depends on who else invades. If the action gains when it comes alone, that decides."""
    kept = (x != 0) | (np.arange(len(x)) == index)
    edge, state, position = game.restrict(game.face_of(kept)), x[kept], int(kept[:index].sum())
    rewards = edge.with_limits_on(edge.face_of(state != 0)).rewards(list(state))
    return rewards[position] if sign(_excess(edge, state, rewards)[position]) == 1 else sp.nan


def _excess(game: Game, x: Exacts, values: Exacts) -> Exacts:
    """Over the agent's mean, in which an absent action has no part even if its value is infinite."""
    weighted = np.where(x != 0, values, x) * x
    return np.concatenate([values[part] - weighted[part].sum() for part in game.slices])


def _in_sympy(state: Exacts) -> Exacts:
    return np.array(list(map(in_sympy, state)), dtype=object)
