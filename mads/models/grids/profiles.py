"""Densities that are known at every action, and the coarsest grid that holds them."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import pairwise, product

import numpy as np

from mads.models.game.game import Floats
from mads.models.grids.grid import Grid, gauss_legendre
from mads.models.grids.landmarks import NARROWEST

LogDensities = Callable[[Floats], Floats]  # actions [action] -> log p up to a constant [density, action]

CELL_ORDER = 16
FEWEST_NODES = 16
_MOST_CELLS = 256
_SMOOTH = 1e-6  # the share of the mass in a cell's last Legendre coefficients; the rule's error is near its square
_WEIGHTLESS = 30.0  # e-folds below the peak of a density
_ORDERS = (4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)
_EVEN_ORDERS = (16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768)
_FOR_ROTATIONS = 1e-4  # of the tolerance; a larger error would break a ring of fixed points into single ones
_UNDIVIDED = 64  # a panel that needs no more nodes than this is seldom cheaper in halves


class Profile:
    """Log densities [density, node] on a grid that is much finer than they need. It is the measure for other grids."""

    def __init__(self, grid: Grid, log_densities: Floats) -> None:
        self.grid = grid
        shifted = log_densities - log_densities.max(axis=1, keepdims=True)
        self.log_densities = shifted - np.log(np.exp(shifted) @ grid.weights)[:, None]

    @classmethod
    def of(
        cls, function: LogDensities, cuts: Iterable[float], is_circle: bool, tolerance: float = _SMOOTH
    ) -> "Profile":
        """By adaptive quadrature: the cells between the `cuts` are halved until each shows its share of the mass."""
        edges = np.array(sorted(set(cuts)))
        lows, highs = edges[:-1], edges[1:]
        values = _in_cells(function, lows, highs)
        most = len(lows) + _MOST_CELLS
        while True:
            roughness = _roughness(values, highs - lows) * (highs - lows > NARROWEST * np.ptp(edges))
            worst = np.argsort(-roughness, kind="stable")[: min((roughness > tolerance).sum(), most - len(lows))]
            if not len(worst):
                break
            middles = (lows[worst] + highs[worst]) / 2
            new_lows, new_highs = np.append(lows[worst], middles), np.append(middles, highs[worst])
            lows, highs = np.append(np.delete(lows, worst), new_lows), np.append(np.delete(highs, worst), new_highs)
            values = np.hstack([np.delete(values, worst, axis=1), _in_cells(function, new_lows, new_highs)])
        order = np.argsort(lows)
        grid = cells_between([*lows[order].tolist(), float(edges[-1])], is_circle)
        return cls(grid, values[:, order].reshape(len(values), -1))

    @classmethod
    def joined(cls, profiles: Sequence["Profile"]) -> "Profile":
        edges = sorted({edge for profile in profiles for edge in profile.grid.edges})
        grid = cells_between(edges, profiles[0].grid.is_circle)
        return cls(grid, np.vstack([profile.at(grid.nodes) for profile in profiles]))

    def at(self, actions: Floats) -> Floats:
        return self.grid.interpolate(self.log_densities, actions)

    @cached_property
    def probabilities(self) -> Floats:
        return np.exp(self.log_densities) * self.grid.weights

    @cached_property
    def means(self) -> Floats:
        return self.probabilities @ self.grid.nodes

    @cached_property
    def spreads(self) -> Floats:
        variances = (self.probabilities * (self.grid.nodes - self.means[:, None]) ** 2).sum(axis=1)
        return np.maximum(np.sqrt(variances), NARROWEST * np.ptp(self.grid.ends))

    @property
    def breadth(self) -> float:
        """How many of the narrowest density's spreads lie between the first mean and the last."""
        return float(np.ptp(self.means) / self.spreads.min())

    def moments(self, actions: Floats, masses: Floats) -> Floats:
        """[moment, density]: the total, and the first two moments in units of each density's own spread.

        So they depend neither on the actions' units nor on the width of the interval.
        """
        if self.grid.is_circle:
            return np.array([masses.sum(axis=1), masses @ np.cos(actions), masses @ np.sin(actions)])
        scores = (actions - self.means[:, None]) / self.spreads[:, None]
        return np.array([(masses * scores**power).sum(axis=1) for power in range(3)])


class _Stretch:
    """A profile between two actions."""

    def __init__(self, profile: Profile, low: float, high: float) -> None:
        inner = (edge for edge in profile.grid.edges if low < edge < high)
        self.profile, self.fine = profile, cells_between(sorted({low, (low + high) / 2, high, *inner}), False)
        self.densities = _exp(profile.at(self.fine.nodes))
        self.moments = profile.moments(self.fine.nodes, self.densities * self.fine.weights)

    def is_held_by(self, grid: Grid, tolerance: float) -> bool:
        """Whether a grid over this stretch integrates and interpolates the densities."""
        logs = self.profile.at(grid.nodes)
        if np.abs(self.profile.moments(grid.nodes, _exp(logs) * grid.weights) - self.moments).max() > tolerance:
            return False
        misses = np.abs(_exp(grid.interpolate(logs, self.fine.nodes)) - self.densities)
        return bool((misses @ self.fine.weights).max() <= tolerance)


def cells_between(edges: Sequence[float], is_circle: bool) -> Grid:
    return Grid(tuple(edges), (CELL_ORDER,) * (len(edges) - 1), is_circle)


def fitted_grid(profile: Profile, kinks: Iterable[float], tolerance: float, most: int) -> Grid | None:
    """A grid of at most this many nodes that holds the densities, by hp-adaptive quadrature. None if there is none."""
    ends, is_circle = profile.grid.ends, profile.grid.is_circle
    edges = sorted({*ends, *kinks})
    if is_circle and len(edges) == 2:
        whole = _Stretch(profile, *ends)
        evens = [Grid(ends, (count,), is_circle, is_even=True) for count in _EVEN_ORDERS if count <= most]
        for wanted, even in product((tolerance * _FOR_ROTATIONS, tolerance), evens):
            if whole.is_held_by(even, wanted):
                return even
    orders: dict[float, int] = {}
    for low, high in pairwise(edges):
        panels = _panels(profile, low, high, tolerance, most - sum(orders.values()))
        if panels is None:
            return None
        orders |= panels
    grid = Grid((*orders, ends[1]), tuple(orders.values()), is_circle)
    return grid if len(grid) >= FEWEST_NODES else grid.with_nodes(FEWEST_NODES)


def _panels(profile: Profile, low: float, high: float, tolerance: float, most: int) -> dict[float, int] | None:
    """The order of each panel by its lower edge: one panel, or those of the two halves if they take fewer nodes."""
    orders = [order for order in _ORDERS if order <= most]
    if not orders:
        return None
    if high - low <= NARROWEST * np.ptp(profile.grid.ends):
        return {low: orders[0]}
    stretch = _Stretch(profile, low, high)
    needed = next((order for order in orders if stretch.is_held_by(Grid((low, high), (order,)), tolerance)), None)
    whole = None if needed is None else {low: needed}
    if needed is not None and needed <= _UNDIVIDED:
        return whole
    room, middle = most if needed is None else needed - 1, (low + high) / 2
    left = _panels(profile, low, middle, tolerance, room - orders[0])
    right = left and _panels(profile, middle, high, tolerance, room - sum(left.values()))
    return left | right if left and right else whole


def _in_cells(function: LogDensities, lows: Floats, highs: Floats) -> Floats:
    """[density, cell, node]."""
    actions = (lows + highs)[:, None] / 2 + (highs - lows)[:, None] / 2 * gauss_legendre(CELL_ORDER)[0]
    return function(actions.ravel()).reshape(-1, *actions.shape)


def _roughness(values: Floats, widths: Floats) -> Floats:
    """For each cell, about what share of a density's mass its samples leave in doubt."""
    nodes, weights = gauss_legendre(CELL_ORDER)
    values = values - values.max(axis=(1, 2), keepdims=True)
    densities = np.exp(values)
    totals = (densities @ weights) @ widths
    last_polynomials = np.polynomial.legendre.legvander(nodes, CELL_ORDER - 1)[:, -2:]
    tails = np.abs((densities * weights) @ last_polynomials).sum(axis=2) * CELL_ORDER * widths / totals[:, None]
    # A peak between two samples rises above the higher one by less than the fall to the next.
    best = values.argmax(axis=2, keepdims=True)
    beside = np.take_along_axis(values, (best + np.array([-1, 1])).clip(0, CELL_ORDER - 1), axis=2).min(axis=2)
    highest = values.max(axis=2)
    fall = highest - beside
    return np.where((fall > 2) & (highest + fall > -_WEIGHTLESS), 1, tails).max(axis=0)


def _exp(logs: Floats) -> Floats:
    return np.exp(np.minimum(logs, 300))  # an interpolant may overshoot wildly, and then only fails its test
