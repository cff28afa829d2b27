"""Continuous actions: an interval or the circle, the payoffs on them, and the grids that stand in for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from mads.common.errors import InputError, excerpt
from mads.models.expressions.constants import sign, to_float
from mads.models.expressions.parsing import exact, symbol
from mads.models.game.game import Floats

OWN, OTHER = symbol("own"), symbol("other")
GRIDS = (16, 24, 32, 48, 64, 96, 128, 192, 256)  # numbers of nodes
DEFAULT_NODES, MAX_NODES = 32, 1000
_LOOKS = 501


class Grid(NamedTuple):
    """A density p is the probabilities p(node) * weight."""

    nodes: Floats
    weights: Floats
    is_circle: bool

    def moments(self, x: Floats) -> dict[str, Floats]:
        """Of probabilities [..., node]."""
        if self.is_circle:
            return {"cos": x @ np.cos(self.nodes), "sin": x @ np.sin(self.nodes)}
        mean = x @ self.nodes
        return {"mean": mean, "variance": (x * (self.nodes - np.expand_dims(mean, -1)) ** 2).sum(axis=-1)}

    def largest(self, values: Floats) -> Floats:
        """The maximum [...] of a smooth function, from its values [..., node]. It seldom lies at a node."""
        points = self.nodes.mean() + self.weights.sum() * np.linspace(-0.5, 0.5, _LOOKS)
        fine = values @ self.interpolation(points).T
        top = fine.argmax(axis=-1, keepdims=True).clip(1, _LOOKS - 2)
        left, middle, right = (np.take_along_axis(fine, top + shift, axis=-1)[..., 0] for shift in (-1, 0, 1))
        bend = 2 * middle - left - right  # the parabola through the three has its top between them if they bend enough
        lift = np.divide(
            (right - left) ** 2, 8 * bend, out=np.zeros(np.shape(bend)), where=2 * bend > abs(right - left)
        )
        return np.asarray(np.maximum(fine.max(axis=-1), middle + lift))

    def interpolation(self, points: Floats) -> Floats:
        """[point, node]: what takes a smooth function's values at the nodes to those at the points."""
        count = len(self.nodes)
        if self.is_circle:
            waves = np.cos(np.subtract.outer(points, self.nodes)[..., None] * np.arange(1, (count + 1) // 2))
            return (1 + 2 * waves.sum(axis=-1)) / count
        centre, half = self.nodes.mean(), self.weights.sum() / 2
        wanted, known = (
            np.polynomial.legendre.legvander((own - centre) / half, count - 1) for own in (points, self.nodes)
        )
        return np.asarray(np.linalg.solve(known.T, wanted.T).T)


@dataclass(frozen=True)
class Domain:
    """Without `ends`, the circle of angles from -pi to pi. `start` is a density up to a factor, in `own`."""

    ends: tuple[sp.Expr, sp.Expr] | None
    start: sp.Expr | None = None

    @classmethod
    def of(cls, interval: Any, start: Any, place: str) -> "Domain":
        if interval is not None and not (isinstance(interval, list | tuple) and len(interval) == 2):
            raise InputError(f"{place}: interval = {excerpt(interval)} is no pair. Write it as [0, 1].")
        if isinstance(start, list | tuple):
            raise InputError(f'{place}: the start of a density is a formula in own, such as "exp(-own^2)".')
        ends = (
            (exact(interval[0], f"{place}, interval"), exact(interval[1], f"{place}, interval")) if interval else None
        )
        return cls(ends, None if start is None else exact(start, f"{place}, start"))

    @property
    def entries(self) -> list[sp.Expr]:
        return [*(self.ends or ()), *filter(None, [self.start])]

    def grid(self, nodes: int, values: Mapping[sp.Symbol, sp.Expr], place: str) -> Grid:
        """Gauss-Legendre nodes on an interval, and even ones on the circle."""
        if self.ends is None:
            return Grid((2 * np.arange(nodes) + 1 - nodes) * np.pi / nodes, np.full(nodes, 2 * np.pi / nodes), True)
        low, high = (end.xreplace(values) for end in self.ends)
        for name in (high - low).free_symbols | low.free_symbols:
            raise InputError(f"{place}: the interval depends on {name}, which cannot be left free. Use numbers.")
        if sign(high - low) != 1:
            raise InputError(f"{place}: the interval is empty. Put its lower end first.")
        points, weights = _legendre(nodes)
        half = to_float(high - low) / 2
        return Grid(to_float(high + low) / 2 + half * points, half * weights, False)


@dataclass(frozen=True, init=False)
class PayoffFunction:
    """For continuous actions: a formula in the agent's `own` action and that of the `other`, named in `against`."""

    agent: str
    against: tuple[str, ...]
    formula: sp.Expr

    def __init__(self, agent: str, against: str | Sequence[str], formula: Any) -> None:
        vars(self).update(agent=agent, against=(against,) if isinstance(against, str) else tuple(against))
        vars(self).update(formula=exact(formula, self.place))
        if len(self.against) > 1:
            raise InputError(f"{self.place}: a formula has one opponent. Give a section for each; they add up.")
        if self.formula.has(OTHER) and not self.against:
            raise InputError(f'{self.place}: the formula has `other`, but no opponent. Name one, as against = ["Y"].')

    @property
    def place(self) -> str:
        return f"Payoffs of '{self.agent}'" + "".join(f" against '{name}'" for name in self.against)


def at_nodes(formula: sp.Expr, place: str, own: Floats, other: Floats | None = None) -> Floats:
    """A formula without parameters: [own node], or [own node, other node]."""
    points = np.ix_(*(nodes for nodes in (own, other) if nodes is not None))
    with np.errstate(all="ignore"):
        values = _function(formula)(points[0], points[-1]) + 0 * sum(points)
    if not np.isfinite(values).all():
        where = np.argwhere(~np.isfinite(values))[0]
        at = ", ".join(
            f"{name} = {axis.flat[k]:.4g}" for name, axis, k in zip((OWN, OTHER), points, where, strict=False)
        )
        raise InputError(f"{place}: the formula has no finite value at {at}. Narrow the interval, or change it.")
    return np.asarray(values, dtype=float)


@cache
def _function(formula: sp.Expr) -> Any:
    return sp.lambdify((OWN, OTHER), formula.evalf(20), "numpy", dummify=True)


@cache
def _legendre(nodes: int) -> tuple[Floats, Floats]:
    return np.polynomial.legendre.leggauss(nodes)
