"""The block of state of an agent with continuous actions. Analyses and figures ask it, and never its grid."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import sympy as sp

from mads.models.game.game import Floats
from mads.models.grids.domains import log_at_actions
from mads.models.grids.grid import Grid

_LOOKS = 4  # between two neighbouring nodes, for a function's maximum
_CURVE_POINTS = 241
_HARMONICS = 6  # that tell densities on a circle apart
_UNSEEN_TAIL = 1e-3  # the mass that a figure may leave out at each end


@dataclass(frozen=True)
class Density:
    """`part` is its place in the flat state. The methods take that part, as x or as log x [..., entry]."""

    part: slice
    grid: Grid
    random_numbers: ClassVar[int] = 8  # for a random density: the amplitudes of four sines and cosines in its logarithm

    @property
    def ends(self) -> tuple[float, float]:
        return self.grid.ends

    @property
    def is_circle(self) -> bool:
        return self.grid.is_circle

    def expectation(self, function: Callable[[Floats], Floats], x: Any) -> Any:
        """That of a function of the action. x may hold symbols."""
        return x @ function(self.grid.nodes)

    def moments(self, x: Floats) -> dict[str, Floats]:
        if self.is_circle:
            return {"cos": self.expectation(np.cos, x), "sin": self.expectation(np.sin, x)}
        mean = x @ self.grid.nodes
        return {"mean": mean, "variance": (x * (self.grid.nodes - np.expand_dims(mean, -1)) ** 2).sum(axis=-1)}

    def shape(self, x: Floats) -> Floats:
        """Numbers in which a density and its rotations agree."""
        if not self.is_circle:
            return x
        return np.abs(x @ np.exp(1j * np.outer(self.grid.nodes, np.arange(_HARMONICS))))

    def largest(self, values: Floats) -> Floats:
        """The maximum [...] of a function over all actions, from its values [..., entry]. It seldom lies at a node."""
        marks = np.union1d(self.grid.nodes, self.grid.edges)
        rows = values.reshape(-1, values.shape[-1])
        looks = np.interp(np.arange(_LOOKS * (len(marks) - 1) + 1) / _LOOKS, np.arange(len(marks)), marks)
        heights = self.grid.interpolate(rows, looks)
        # Then the top of the parabola through the best look and its neighbours, which may be on a kink's far side.
        around = heights.argmax(axis=1).clip(1, len(looks) - 2)[:, None] + np.arange(-1, 2)
        (a, b, c), (at_a, at_b, at_c) = looks[around].T, np.take_along_axis(heights, around, axis=1).T
        rise, fall = (at_b - at_a) / (b - a), (at_b - at_c) / (c - b)
        share = np.divide(rise, rise + fall, out=np.zeros(len(rows)), where=rise + fall > 0)
        tops = ((a + b) / 2 + share * (c - a) / 2).clip(a, c)
        at_tops = np.einsum("ij,ji->i", rows, self.grid.interpolate(np.eye(len(self.grid)), tops))
        return np.maximum(heights.max(axis=1), at_tops).reshape(values.shape[:-1])

    def log_density(self, logs: Floats, actions: Floats) -> Floats:
        """log p [..., action]."""
        return self.grid.interpolate(self.grid.log_density(logs), actions)

    def curve(self, logs: Floats) -> tuple[Floats, Floats]:
        """For a figure: actions, and the densities [..., action] there.

        The actions span the interval, unless the mass lies in less than a tenth of it.
        """
        nodes, (low, high) = self.grid.nodes, self.ends
        below = np.exp(logs).reshape(-1, len(nodes)).cumsum(axis=1)
        first, last = (
            nodes[(below.max(axis=0) > _UNSEEN_TAIL).argmax()],
            nodes[(below.min(axis=0) > 1 - _UNSEEN_TAIL).argmax()],
        )
        if 0 < last - first < (high - low) / 10:
            low, high = max(low, first - (last - first) / 2), min(high, last + (last - first) / 2)
        actions = np.union1d(np.linspace(low, high, _CURVE_POINTS), nodes[(low < nodes) & (nodes < high)])
        ceiling = self.grid.log_density(logs).max(axis=-1, keepdims=True) + 1  # an interpolant rings beside a jump
        return actions, np.exp(np.minimum(self.log_density(logs, actions), ceiling))

    def from_formula(self, formula: sp.Expr) -> Floats:
        """log x, up to a constant, of a density in `own`. It is NaN where that is negative."""
        return log_at_actions(formula, self.grid.nodes) + np.log(self.grid.weights)

    def from_random_numbers(self, numbers: Floats, sharpness: Floats | float = 1.0) -> Floats:
        """log x, up to a constant, of a smooth density, from standard exponential draws [..., random_numbers]."""
        low, high = self.ends
        angles = (self.grid.nodes - (low + high) / 2) * (1 if self.is_circle else np.pi / (high - low))
        orders = np.arange(1, self.random_numbers // 2 + 1)[:, None]
        waves = np.vstack([np.sin(orders * angles) / orders, np.cos(orders * angles) / orders])
        amplitudes = np.log(numbers) + np.euler_gamma  # whose mean is 0
        return sharpness * (amplitudes @ waves) + np.log(self.grid.weights)
