"""Coordinates for the tangent space of a chart."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mads.models.game.game import Floats

NO_REFERENCE = -1


class Frame(NamedTuple):
    """Coordinate k is the entry `entries[k]` of u, less the entry `references[k]`.

    Within a simplex only differences matter, so one of its entries is the reference for the others. A variable is a
    coordinate by itself, and has `NO_REFERENCE`. `size` is the length of u.
    """

    entries: NDArray[np.intp]
    references: NDArray[np.intp]
    size: int

    @property
    def dimension(self) -> int:
        return len(self.entries)

    @property
    def basis(self) -> Floats:
        """[coordinate, N]: the change of u that raises one coordinate by 1."""
        basis = np.zeros((self.dimension, self.size))
        basis[np.arange(self.dimension), self.entries] = 1
        return basis

    def __call__(self, u: Floats) -> Floats:
        """The coordinates [..., coordinate] of states, or of changes of state, [..., N]."""
        return u[..., self.entries] - np.where(self.references == NO_REFERENCE, 0, u[..., self.references])

    def of(self, kept: NDArray[np.bool_]) -> "Frame":
        """With only the coordinates whose entries are `kept` [N]."""
        return Frame(self.entries[kept[self.entries]], self.references[kept[self.entries]], self.size)

    def matrix(self, jacobian: Floats) -> Floats:
        """A Jacobian [..., N, N] on the tangent space."""
        return self(jacobian[..., self.entries].swapaxes(-1, -2)).swapaxes(-1, -2)
