"""The regions into which curves cut a window of two parameters, and the fixed points of each."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import scipy  # which loads ndimage on first use
from numpy.typing import NDArray

from mads.analysis.bifurcations.survey import SEARCH_SHARE
from mads.analysis.bifurcations.window import Window
from mads.analysis.equilibria.point import FixedPoint
from mads.analysis.equilibria.search import fixed_points
from mads.common.frozen import read_only
from mads.common.runtime import progress
from mads.common.wording import counted
from mads.models.expressions.constants import to_float
from mads.models.game.game import Floats

PIXELS = 500
_THINNEST = 1.5  # pixels from a region's deepest point to its edge; slivers go to their neighbours
_SPOT_CHECKS = 24


class Region(NamedTuple):
    """The fixed points were counted at `values`; `complete` says whether with proof. `share` is of the area.

    `outcomes` has the actions in use at each stable point that lies on a face, as "clean, watch/ignore".
    """

    values: tuple[float, ...]
    fixed_points: int
    stable: int
    complete: bool
    share: float
    outcomes: tuple[str, ...] = ()


def regions_between(
    window: Window, curves: Sequence[Floats], time_limit: float, seed: int
) -> tuple[tuple[Region, ...], NDArray[np.int64], list[str]]:
    """The regions, a picture of their indices, and a note if a search at a random point contradicts them."""
    free = ~_walls(window, curves)
    depth = scipy.ndimage.distance_transform_edt(np.pad(free, 1))[1:-1, 1:-1]
    pieces, count = scipy.ndimage.label(free)
    centres = scipy.ndimage.maximum_position(depth, pieces, np.arange(1, count + 1))
    centres = sorted((centre for centre in centres if depth[centre] >= _THINNEST), key=lambda centre: -depth[centre])
    indices = np.full(count + 1, -1)
    indices[[pieces[centre] for centre in centres]] = np.arange(len(centres))
    nearest = scipy.ndimage.distance_transform_edt(indices[pieces] < 0, return_distances=False, return_indices=True)
    labels = indices[pieces][tuple(nearest)]

    def counted_at(pixel: tuple[int, ...]) -> Region:
        values = tuple(float(span.at((i + 0.5137) / PIXELS)) for span, i in zip(window.spans, pixel[::-1], strict=True))
        found = fixed_points(window.model_at(values), time_limit=SEARCH_SHARE * time_limit / 4, seed=seed)
        stable = [point for point in found if point.stability == "stable"]
        outcomes = tuple(sorted(_outcome(point) for point in stable if not point.interior))
        share = float((labels == labels[pixel]).mean())
        return Region(values, len(found), len(stable), found.complete, share, outcomes)

    with progress.task("Counting fixed points in each region"):
        regions = tuple(map(counted_at, centres))
        spots = np.random.default_rng(seed).choice(np.argwhere(depth > 2 * _THINNEST), _SPOT_CHECKS)
        checks = [(counted_at(tuple(spot)), regions[labels[tuple(spot)]]) for spot in spots]
    notes = [
        f"At {window.place(spot.values)} a search finds {counted(spot.fixed_points, 'fixed point')}, "
        f"{spot.stable} stable, unlike the rest of that region. A curve is missing there; narrow the ranges."
        for spot, region in checks
        if spot[1:3] != region[1:3] or spot.outcomes != region.outcomes
    ]
    return regions, read_only(labels), notes[:3]


def _outcome(point: FixedPoint) -> str:
    model, logs = point.model, point.log_state
    in_use = (
        "/".join(compress(agent.actions, np.isfinite(logs[agent.name]))) for agent in model.agents if not agent.domain
    )
    ranges = (list(map(to_float, variable.range or ())) for variable in model.evaluated.variables)
    ends = (
        f"{name} = {value:g}"
        for (name, value), pair in zip(point.variables.items(), ranges, strict=False)
        if value in pair
    )
    return ", ".join([*in_use, *ends])


def _walls(window: Window, curves: Sequence[Floats]) -> np.ndarray:
    walls = np.zeros((PIXELS, PIXELS), bool)
    corner, far = (np.array([span.at(fraction) for span in window.spans]) for fraction in (0, 1))
    for values in curves:
        pixels = PIXELS * (values - corner) / (far - corner)
        lengths = np.cumsum([0, *np.linalg.norm(np.diff(pixels, axis=0), axis=1)])
        even = np.linspace(0, lengths[-1], int(3 * lengths[-1]) + 2)
        columns, rows = (np.clip(np.interp(even, lengths, axis), 0, PIXELS - 1).astype(int) for axis in pixels.T)
        walls[rows, columns] = True
    return walls
