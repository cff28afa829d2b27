"""Van Kampen's linear noise approximation for sampling agents near a stable point.

With N rounds to a unit of time, the covariance S of the coordinates solves J S + S J' + D/N = 0, and for a map
S = M S M' + D/N. J and M are the mean field's Jacobians, and D is the covariance of what one round adds.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from mads.compile.binding import floats
from mads.models.game.game import Floats
from mads.numeric.integrate.stochastic import StochasticLearners, Update

_RAREST = 1e-250  # a rarer action counts as this rare, so that its weight 1/x is finite


class _Draw(NamedTuple):
    """An action that is sampled in a round: the one that an agent plays, or with `fresh` one more for one table."""

    agent: int
    fresh: Hashable = None


class _Payment(NamedTuple):
    """A table [own action, opponents' actions...], and the draws that choose its column."""

    agent: int
    table: Floats
    opponents: tuple[_Draw, ...]


class LinearNoise:
    """At the state u, for one round to a unit of time. With N rounds, variances and spectra are N times smaller.

    The coordinates are each action's lag behind its agent's likeliest one, on a scale that makes their noise alike.
    """

    def __init__(self, learners: StochasticLearners, update: Update, u: Floats) -> None:
        system = learners.mean_field(update)
        self.time, x = system.time, np.maximum(np.exp(system.log_state(u)), _RAREST)
        leaders = np.array([part.start + x[part].argmax() for part in system.game.slices])[system.owner]
        others, unit = np.flatnonzero(leaders != np.arange(len(x))), np.eye(len(x))
        scales = np.sqrt(x[others, None]) if update == "weighted" else np.ones((len(others), 1))
        self.into, self.out_of = scales * (unit[others] - unit[leaders[others]]), (unit[others] / scales).T
        self.jacobian = self.into @ system.jacobian(u) @ self.out_of
        self.noise = self.into @ _round_covariance(learners, update, u, x) @ self.into.T
        paid = learners.largest_payoff[system.owner] + np.abs(learners.formula_rewards(u))
        kicks = learners.beta[system.owner] * paid / (x if update == "weighted" else 1)
        # What one reward can add to one memory alone. With full information all memories gain together.
        self.largest_kick = 0.0 if update == "full" else float(kicks.max())
        self.readout = system.velocity(u, self.out_of.T).T  # [entry, coordinate]: the change of the probabilities

    @cached_property
    def exponents(self) -> np.ndarray:
        """The eigenvalues or, for a map, the logarithms of the multipliers. None counts as faster than a step."""
        return np.asarray(self.time.exponents(np.linalg.eigvals(self.jacobian).astype(complex)))

    @property
    def decay(self) -> float:
        """The rate at which the slowest mode fades."""
        return float(-self.exponents.real.max())

    @cached_property
    def covariance(self) -> Floats:
        """Of the coordinates."""
        return np.asarray(self.time.stationary_covariance(self.jacobian, self.noise))

    @property
    def variance(self) -> Floats:
        """[entry]: of the probabilities."""
        return np.maximum(((self.readout @ self.covariance) * self.readout).sum(axis=1), 0)

    @property
    def log_variance(self) -> float:
        """The largest variance of the logarithm of two actions' ratio. The approximation needs it to be small."""
        return float(((self.out_of @ self.covariance) * self.out_of).sum(axis=1).max())

    def spectrum(self, frequencies: Floats) -> Floats:
        """[frequency, entry] at angular frequencies. Its integral over all of them, over 2 pi, is the variance."""
        shifts = self.time.eigenvalues_of_exponents(1j * frequencies)
        unit, powers = np.eye(len(self.noise)), []
        for shift in shifts:
            response = np.linalg.solve(shift * unit - self.jacobian.T, self.readout.T).T
            powers.append(((response @ self.noise) * response.conj()).sum(axis=1).real)
        return np.maximum(powers, 0)


def _round_covariance(learners: StochasticLearners, update: Update, u: Floats, x: Floats) -> Floats:
    """[entry, entry]: of beta times a round's rewards, as the update weighs them.

    Two payments are independent but for the draws that they share, so each is first averaged over its other draws.
    """
    slices = learners.weighted.game.slices
    chances, payments = [x[part] for part in slices], list(_payments(learners, u))
    draws = [[*([] if update == "full" else [_Draw(each.agent)]), *each.opponents] for each in payments]
    users = defaultdict(list)
    for number, used in enumerate(draws):
        for draw in used:
            users[draw].append(number)
    covariance = np.zeros((len(x), len(x)))
    for first, second in sorted({pair for numbers in users.values() for pair in product(numbers, repeat=2)}):
        shared = [draw for draw in draws[first] if draw in draws[second]]
        weights = np.ones(1)
        for draw in shared:
            weights = np.outer(weights, chances[draw.agent]).ravel()
        left, right = (_given(payments[each], shared, chances, update) for each in (first, second))
        left, right = (values - (values @ weights)[:, None] for values in (left, right))
        covariance[slices[payments[first].agent], slices[payments[second].agent]] += (left * weights) @ right.T
    beta = learners.beta[learners.weighted.owner]
    return covariance * np.outer(beta, beta)


def _payments(learners: StochasticLearners, u: Floats) -> Iterator[_Payment]:
    game = learners.weighted.game
    for number, term in enumerate(game.terms):
        met = (term.agent, *term.against)
        opponents = (_Draw(agent, (number, k) if agent in met[:k] else None) for k, agent in enumerate(term.against, 1))
        yield _Payment(term.agent, floats(list(term.table.flat)).reshape(term.table.shape), tuple(opponents))
    if game.formulas:
        rewards = learners.formula_rewards(u)
        yield from (_Payment(agent, rewards[part], ()) for agent, part in enumerate(game.slices))


def _given(payment: _Payment, shared: Sequence[_Draw], chances: Sequence[Floats], update: Update) -> Floats:
    """[action, outcome of the shared draws]: what the payment adds to each memory, on average over the other draws."""
    x, played = chances[payment.agent], _Draw(payment.agent)
    axes = {draw: axis for axis, draw in enumerate((played, *payment.opponents), 1)}
    operands: list[object] = [payment.table, [0, *(axes[draw] for draw in payment.opponents)]]
    if update != "full":
        operands += [np.diag(1 / x if update == "weighted" else np.ones(len(x))), [0, axes[played]]]
    for draw, axis in axes.items():
        if draw not in shared and (draw != played or update != "full"):
            operands += [chances[draw.agent], [axis]]
    return np.einsum(*operands, [0, *(axes[draw] for draw in shared)]).reshape(len(x), -1)  # type: ignore[call-overload]
