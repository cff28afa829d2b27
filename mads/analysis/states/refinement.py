"""Refining the grid of continuous actions until a result stops changing."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mads.analysis.states.by_agent import moments
from mads.models.game.game import Floats
from mads.models.kinds.domains import GRIDS, MAX_NODES
from mads.models.spec.densities import GRID_TOLERANCE
from mads.models.spec.model import Model


class Discretisation(NamedTuple):
    """`error` is how much the result changes on a grid of `compared_with` nodes."""

    nodes: int
    compared_with: int
    error: float

    def is_enough(self, tolerance: float = 0.0) -> bool:
        """`tolerance` is that of an integration, whose own errors no grid removes."""
        return self.error <= 10 * max(GRID_TOLERANCE, 100 * tolerance)

    def sentence(self) -> str:
        opening = f"The densities are on a grid of {self.nodes} nodes"
        if np.isinf(self.error):
            return f"{opening}, and one of {self.compared_with} gives another result. Do not rely on it."
        verdict = (
            "" if self.error < 1e-4 else " The densities are too sharp for the grid; more memory loss widens them."
        )
        return f"{opening}. On one of {self.compared_with}, the results change by {self.error:.1g}.{verdict}"


def next_grid(nodes: int) -> int:
    """The grid to compare with: a finer one, unless there is none."""
    return next(
        (own for own in GRIDS if own >= 1.3 * nodes), nodes * 3 // 2 if nodes < MAX_NODES / 1.5 else nodes * 2 // 3
    )


def refined(model: Model, difference: Callable[[int, int], float], tolerance: float) -> Discretisation:
    """The first grid from the model's own on whose result a finer one agrees, or the finest. A given grid stays."""
    for nodes in [model.nodes] if model.nodes else (own for own in GRIDS if own >= model.resolution):
        if (found := Discretisation(nodes, finer := next_grid(nodes), difference(nodes, finer))).is_enough(tolerance):
            break
    return found


def moment_difference(first: tuple[Model, Floats], second: tuple[Model, Floats]) -> float:
    """The largest between the same states, as log x, on two grids."""
    coarse, fine = (
        [own for by_name in moments(model, model.game.linear(logs)).values() for own in by_name.values()]
        for model, logs in (first, second)
    )
    return float(np.abs(np.subtract(coarse, fine)).max(initial=0))


def regridded(model: Model, finer: Model, logs: Floats) -> Floats:
    """log x [..., entry] on another grid, by interpolating each log density."""
    blocks = [logs[..., part] for part in model.game.slices]
    for name, grid in model.grids.items():
        other, position = finer.grids[name], model.position(name)
        values = (blocks[position] - np.log(grid.weights)) @ grid.interpolation(other.nodes).T + np.log(other.weights)
        blocks[position] = values - np.logaddexp.reduce(values, axis=-1, keepdims=True)
    return np.concatenate(blocks, axis=-1)
