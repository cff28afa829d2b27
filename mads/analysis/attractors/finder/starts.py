"""Starts that are spread evenly, and the choice of a few orbits that stand for the rest."""

from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mads.analysis.attractors.finder.sameness import distances
from mads.analysis.attractors.finder.targets import Labels
from mads.analysis.states.starts import random_log_states, seeded
from mads.models.game.game import Floats
from mads.models.spec.model import Model
from mads.numeric.system import System

EXPLORING = -1  # in place of a replicate: the start counts towards no share
_MOST_CORNERS = 32
_HANDFUL = 8  # points
_CORNER_DEPTH = 8.0  # e-folds. Where faces are invariant, a deeper start would take long to leave an unstable corner
_JITTER = 0.1  # in log x; a symmetric start could stay on a saddle for ever
_INSIDE = 1e-12  # keeps a point of the unit cube off its faces


class Starts(NamedTuple):
    """log x [start, entry], and for each start its `replicate`, from 0, or EXPLORING.

    Each replicate is a uniform sample that is independent of the others, so their scatter gives a share's error.
    """

    logs: Floats
    replicate: Labels
    replicates: int

    def with_hints(self, system: System, logs: Floats) -> "Starts":
        """With more starts that only explore. One on a face is moved inside."""
        inside = np.where(np.isinf(logs), -_corner_depths(system), logs)
        inside = inside[~np.isnan(system.coordinates(inside)).any(axis=1)]  # not beyond an invariant end
        replicate = np.append(self.replicate, np.full(len(inside), EXPLORING))
        return Starts(np.vstack([self.logs, inside]), replicate, self.replicates)


def starts_for(model: Model, count: int, seed: int, replicates: int = 1) -> Starts:
    """`count` uniform starts, and more beside uniform play and the corners, where small basins tend to lie."""
    sizes = [len(part) for part in np.array_split(np.arange(count), min(replicates, count))]
    seeds = seeded(seed).integers(2**32, size=len(sizes)).tolist()
    uniform = [even_states(model, size, its_seed) for size, its_seed in zip(sizes, seeds, strict=True)]
    sampled = Starts(np.vstack(uniform), np.arange(len(sizes)).repeat(sizes), len(sizes))
    system = System(model.evaluated)
    return sampled.with_hints(system, _corners_and_centre(system, seed))


def even_points(count: int, dimension: int, seed: int) -> Floats:
    """Scrambled Sobol points in the unit cube, whose averages err far less than those of independent draws.

    A handful are as even in a Latin hypercube.
    """
    if count <= _HANDFUL:
        generator = seeded(seed)
        strata = generator.permuted(np.tile(np.arange(count), (dimension, 1)), axis=1).T
        return (strata + generator.random(strata.shape)) / count
    from scipy.stats import qmc  # slow to load

    return qmc.Sobol(dimension, seed=seed).random_base2(int(np.ceil(np.log2(count))))[:count]


def even_states(model: Model, count: int, seed: int) -> Floats:
    """log x [state, entry], distributed as `random_log_states` are, but from `even_points`.

    A simplex is filled by stick-breaking, which needs one dimension fewer than it has actions, and so is more even.
    """
    if model.densities:
        return random_log_states(model, seeded(seed), count)
    game = model.evaluated
    breaks = [size - 1 for size in game.sizes[: game.agents]]
    dimension = sum(breaks) + game.size - game.actions
    points = even_points(count, max(1, dimension), seed).clip(_INSIDE, 1 - _INSIDE)[:, :dimension]
    *of_agents, of_variables = np.split(points, np.cumsum(breaks, dtype=int), axis=1)
    logs = System(game).from_unit_cube(np.hstack([np.full((count, game.actions), 0.5), of_variables]))
    for draws, part in zip(of_agents, game.slices, strict=False):
        kept = np.log(draws) / np.arange(draws.shape[1], 0, -1)  # the log of the share that each action leaves
        left = np.pad(kept.cumsum(axis=1), [(0, 0), (1, 0)])
        logs[:, part] = left + np.pad(np.log(-np.expm1(kept)), [(0, 0), (0, 1)])
    return logs


def representatives(points: Floats, among: NDArray[np.bool_], most: int, spacing: float) -> Labels:
    """For each of the points [group, point, entry] that is `among` the chosen, the one that stands for it; else -1.

    This is farthest-point sampling. It ends when a group has `most`, or no point is `spacing` away from them.
    """
    chosen, gaps = np.full(among.shape, -1), np.where(among, np.inf, 0)
    points, groups = np.asfortranarray(points), np.arange(len(points))
    for _ in range(most):
        farthest = gaps.argmax(axis=1)
        is_open = gaps[groups, farthest] > spacing
        if not is_open.any():
            break
        to_farthest = distances(points, points[groups, farthest, None])
        is_nearer = (to_farthest < gaps) & is_open[:, None]
        chosen, gaps = np.where(is_nearer, farthest[:, None], chosen), np.where(is_nearer, to_farthest, gaps)
    return chosen


def _corners_and_centre(system: System, seed: int) -> Floats:
    """log x beside each pure profile, with each variable beside an end of its range, and then beside uniform play."""
    game, generator = system.game, seeded(seed)
    choices = np.array([*game.sizes[: game.agents], *(2 for _ in range(game.actions, game.size))])
    if prod(choices.tolist()) <= _MOST_CORNERS:
        corners = np.array(list(product(*map(range, choices))))
    else:  # some in which all choose alike, and the others at random
        alike = np.linspace(0, choices - 1, min(choices.max(), _MOST_CORNERS // 2)).round().astype(int)
        corners = np.vstack([alike, generator.integers(choices, size=(_MOST_CORNERS - len(alike), len(choices)))])
    depths = np.tile(_corner_depths(system), (len(corners), 1))
    np.put_along_axis(depths, corners[:, : game.agents] + system.offsets[: game.agents], 0, axis=1)
    depths = np.vstack([depths, np.zeros(game.size)])
    depths += generator.normal(scale=_JITTER, size=depths.shape)
    # `from_unit_cube` gives an action the weight -log(point), and puts a variable that far along its range.
    points = np.exp(-np.exp(-depths))
    to_end = np.exp(-depths[:-1, game.actions :])
    points[:-1, game.actions :] = np.where(corners[:, game.agents :], 1 - to_end, to_end)
    return system.from_unit_cube(points)


def _corner_depths(system: System) -> Floats:
    is_plain = system.plain[system.owner[: system.game.size]]
    return np.where(is_plain, 2 * _CORNER_DEPTH, _CORNER_DEPTH)
