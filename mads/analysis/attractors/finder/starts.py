"""The starts from which every candidate is judged, and the choice of a few orbits that stand for the rest."""

from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import qmc

from mads.analysis.states.starts import random_log_states, seeded
from mads.models.game.game import Floats
from mads.models.spec.model import Model
from mads.numeric.system import System

_MOST_CORNERS = 32
_CORNER_DEPTH = 8.0  # in log x


class Starts(NamedTuple):
    """log x [start, action]. The first `sampled` are uniform, and give the basins' shares. The rest only explore."""

    logs: Floats
    sampled: int

    def with_hints(self, system: System, logs: Floats) -> "Starts":
        return Starts(np.vstack([self.logs, np.where(np.isinf(logs), -_corner_depths(system), logs)]), self.sampled)


def even_points(count: int, dimension: int, seed: int) -> Floats:
    """Sobol's points in the unit cube, whose averages err far less than those of independent draws."""
    return qmc.Sobol(dimension, seed=seed).random_base2(int(np.ceil(np.log2(count))))[:count]


def even_states(model: Model, count: int, seed: int) -> Floats:
    """log x [state, entry], distributed as `random_log_states` are. Each action breaks its share off what is left."""
    drawn, sizes = random_log_states(model, seeded(seed), count), np.array(model.game.sizes)
    if model.grids:
        return drawn
    draws = np.split(even_points(count, max(1, int((sizes - 1).sum())), seed), np.cumsum(sizes - 1), axis=1)
    blocks = []
    for own in draws[: len(sizes)]:
        kept = np.log(own.clip(1e-12, 1 - 1e-12)) / np.arange(own.shape[1], 0, -1)
        left = np.pad(kept.cumsum(axis=1), [(0, 0), (1, 0)])
        blocks.append(left + np.pad(np.log(-np.expm1(kept)), [(0, 0), (0, 1)]))
    has_range = [True] * len(model.agents) + [bool(own.range) for own in model.game.variables]
    return np.where(np.repeat(has_range, sizes), np.hstack(blocks), drawn)


def starts_for(model: Model, system: System, count: int, seed: int) -> Starts:
    """Uniform starts, and more beside uniform play and the corners, where small basins tend to lie."""
    sizes, generator = system.sizes[: system.agents].tolist(), np.random.default_rng(seed)
    if prod(sizes) <= _MOST_CORNERS:
        corners = np.array(list(product(*map(range, sizes))))
    else:
        alike = np.linspace(0, np.array(sizes) - 1, min(max(sizes), _MOST_CORNERS // 2)).round().astype(int)
        corners = np.vstack([alike, generator.integers(sizes, size=(_MOST_CORNERS - len(alike), len(sizes)))])
    depths = np.tile(_corner_depths(system), (len(corners) + 1, 1))
    np.put_along_axis(depths[:-1], corners + system.offsets[: system.agents], 0, axis=1)
    depths[-1] = 0
    # A symmetric start could stay on a saddle for ever.
    depths += generator.normal(scale=0.1, size=depths.shape)
    return Starts(np.vstack([even_states(model, count, seed), system.softmax(depths)]), count)


def _corner_depths(system: System) -> Floats:
    """Where faces are invariant, a deep start would take long to leave a corner that is unstable."""
    return np.where(system.plain[system.owner[: system.actions]], 2 * _CORNER_DEPTH, _CORNER_DEPTH)


def representatives(points: Floats, among: NDArray[np.bool_], most: int, spacing: float) -> NDArray[np.intp]:
    """For each of the points [group, point, entry] that is `among` the chosen, the one that stands for it; else -1.

    Each next representative is the farthest from those before, until a group has `most`, or none is `spacing` away.
    """
    chosen, distances = np.full(among.shape, -1), np.where(among, np.inf, 0)
    for _ in range(most):
        if not len(groups := np.flatnonzero(distances.max(axis=1) > spacing)):
            break
        farthest = distances[groups].argmax(axis=1)
        gaps = np.abs(points[groups] - points[groups, farthest, None]).max(axis=2)
        nearer = gaps < distances[groups]
        chosen[groups] = np.where(nearer, farthest[:, None], chosen[groups])
        distances[groups] = np.where(nearer, gaps, distances[groups])
    return chosen
