"""A grid of actions: a quadrature rule, and the interpolation that belongs to it."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate, pairwise
from math import ceil

import numpy as np

from mads.common.frozen import read_only
from mads.models.game.game import Floats


@dataclass(frozen=True)
class Grid:
    """A density p is held as the probabilities p(node) * weight.

    The `edges` cut the actions into panels, each with a Gauss-Legendre rule of its entry in `orders`. An even grid has
    the midpoint rule on the whole circle instead, which is as accurate there and keeps the symmetry of rotations.
    """

    edges: tuple[float, ...]
    orders: tuple[int, ...]
    is_circle: bool = False
    is_even: bool = False

    def __len__(self) -> int:
        return sum(self.orders)

    @property
    def ends(self) -> tuple[float, float]:
        return self.edges[0], self.edges[-1]

    @property
    def nodes(self) -> Floats:
        return self._rule[0]

    @property
    def weights(self) -> Floats:
        return self._rule[1]

    def with_nodes(self, count: int) -> "Grid":
        """The same panels, with about this many nodes in the same proportions."""
        orders = tuple(ceil(order * count / len(self)) for order in self.orders)
        return Grid(self.edges, orders, self.is_circle, self.is_even)

    def interpolate(self, values: Floats, actions: Floats) -> Floats:
        """A function at some actions [..., action], from its values [..., node]. It must be smooth in each panel."""
        if self.is_even:
            harmonics = np.arange((len(self) + 1) // 2)
            amplitudes = np.fft.rfft(values)[..., harmonics] * np.where(harmonics, 2, 1) / len(self)
            return (amplitudes @ np.exp(1j * np.outer(harmonics, actions - self.nodes[0]))).real
        result = np.empty((*values.shape[:-1], len(actions)))
        panels = np.searchsorted(self.edges[1:-1], actions)
        for panel in np.unique(panels).tolist():
            inside, low, high = panels == panel, self.edges[panel], self.edges[panel + 1]
            matrix = _barycentric(self.orders[panel], (actions[inside] - low) / (high - low) * 2 - 1)
            result[..., inside] = values[..., self._firsts[panel] : self._firsts[panel + 1]] @ matrix
        return result

    def log_density(self, logs: Floats) -> Floats:
        """log p at the nodes, from log x [..., node]. Where p is 0, it gets a finite value that counts for nothing."""
        return finite_logs(logs - np.log(self.weights))

    def probabilities(self, log_densities: Floats) -> Floats:
        """x [..., node], from log p up to a constant."""
        masses = np.exp(log_densities - log_densities.max(axis=-1, keepdims=True)) * self.weights
        return masses / masses.sum(axis=-1, keepdims=True)

    @cached_property
    def _firsts(self) -> list[int]:
        return list(accumulate(self.orders, initial=0))

    @cached_property
    def _rule(self) -> tuple[Floats, Floats]:
        if self.is_even:
            count = len(self)
            nodes, weights = (2 * np.arange(count) + 1 - count) * np.pi / count, np.full(count, 2 * np.pi / count)
            return read_only(nodes), read_only(weights)
        panels = [(gauss_legendre(order), ends) for order, ends in zip(self.orders, pairwise(self.edges), strict=True)]
        nodes = np.concatenate([(low + high) / 2 + (high - low) / 2 * rule[0] for rule, (low, high) in panels])
        weights = np.concatenate([(high - low) / 2 * rule[1] for rule, (low, high) in panels])
        return read_only(nodes), read_only(weights)


def finite_logs(logs: Floats) -> Floats:
    """With -inf replaced by a value far below the others of its row, so that the row can be interpolated."""
    is_finite = np.isfinite(logs)
    if is_finite.all():
        return logs
    return np.where(is_finite, logs, np.min(logs, axis=-1, keepdims=True, where=is_finite, initial=0) - 100)


@cache
def gauss_legendre(order: int) -> tuple[Floats, Floats]:
    """The nodes and weights on [-1, 1]."""
    return np.polynomial.legendre.leggauss(order)


def _barycentric(order: int, points: Floats) -> Floats:
    """[node, point]: Lagrange's polynomials for the Gauss-Legendre nodes on [-1, 1], by the barycentric formula."""
    nodes, weights = gauss_legendre(order)
    factors = (-1.0) ** np.arange(order) * np.sqrt((1 - nodes**2) * weights)
    gaps = points - nodes[:, None]
    terms = factors[:, None] / np.where(gaps == 0, 1e-100, gaps)  # a point on a node takes that node's value
    return terms / terms.sum(axis=0)
