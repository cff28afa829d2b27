"""Exact signs of v . G v, where v is a change of play and G v the change of the weighted rewards that it causes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from flint import fmpq, fmpq_mat

from mads.analysis.equilibria.structure.logit_form import in_rationals
from mads.models.game.game import Exacts, Game

_MAX_DIMENSION = 40  # beyond it, the exact characteristic polynomial takes seconds


class Curvature(NamedTuple):
    """Of a game with affine rewards. A change of play is given by all but each agent's first entry."""

    gradient: Exacts
    owner: np.ndarray  # the agent of each entry

    @classmethod
    def of(cls, game: Game) -> "Curvature | None":
        """None for a large game, or one with irrational numbers."""
        rational = in_rationals(game) if game.dimension <= _MAX_DIMENSION else None
        if rational is None:
            return None
        free = np.delete(np.arange(game.size), game.offsets[:-1])
        owner = np.repeat(np.arange(len(game.sizes)), game.sizes)[free]
        firsts = np.array(game.offsets)[owner]
        gradient = rational.reward_gradient([fmpq(1, size) for size in game.sizes for _ in range(size)])
        gradient = gradient[free] - gradient[firsts]
        return cls(gradient[:, free] - gradient[:, firsts], owner)

    def is_monotone(self, weights: Sequence[Any], strictly_but_for: Sequence[bool] | None = None) -> bool:
        """Whether v . G v is never positive; or, in a monotone game, is 0 only if some of the marked agents move."""
        if strictly_but_for is None:
            return _is_positive(-self._form(weights), strictly=False)
        return _is_positive(self._lengths(list(map(int, strictly_but_for))) - self._form(weights), strictly=True)

    def allows_steps(self, weights: Sequence[Any], stiffness: Sequence[sp.Rational]) -> bool:
        """Whether v . G v / 2, plus each agent's weight times its stiffness times |v|^2, is always positive."""
        factors = [weight * fmpq(value.p, value.q) for weight, value in zip(weights, stiffness, strict=True)]
        return _is_positive(self._lengths(factors) + self._form(weights) / 2, strictly=True)

    def _form(self, weights: Sequence[Any]) -> Exacts:
        weighted = np.array(weights, dtype=object)[self.owner, None] * self.gradient
        return (weighted + weighted.T) / 2

    def _lengths(self, factors: Sequence[Any]) -> Exacts:
        """The sum of each agent's factor times |v|^2, in which the first entry counts too."""
        squares = (self.owner[:, None] == self.owner) + np.eye(len(self.owner), dtype=int)
        return np.array(factors, dtype=object)[self.owner, None] * squares.astype(object)


def _is_positive(symmetric: Exacts, strictly: bool) -> bool:
    """The eigenvalues are real. None is negative exactly if det(t + matrix) has no negative coefficient."""
    if (symmetric.diagonal() < 0).any():
        return False
    coefficients = fmpq_mat((-symmetric).tolist()).charpoly().coeffs()
    return all(value >= 0 for value in coefficients) and not (strictly and coefficients[0] == 0)
