"""Weights, basins and barriers of one network."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from hopfield.comparison.scores import Judge
from hopfield.landscapes.flooding import Barriers
from hopfield.landscapes.results import Landscape
from mads.common.figures import BLUE, INK, VERMILION, label

TREE_LEAVES = 60
_MOST_NAMES = 24
_MOST_VECTOR_POINTS = 2000
_SMALLEST_BASIN = 1e-12


def weight_map(axes: Axes, weights: np.ndarray, names: tuple[str, ...], limit: float | None = None) -> Axes:
    """A heat map whose colours run from -`limit` to `limit`. Row i holds the weights that agent i puts on others."""
    limit = limit or np.abs(weights).max() or 1
    axes.imshow(weights, cmap="RdBu_r", vmin=-limit, vmax=limit, interpolation="nearest")
    if len(names) <= _MOST_NAMES and names != tuple(map(str, range(len(names)))):
        short = [label(name if len(name) <= 10 else name[:9] + "…") for name in names]
        size = min(8, 100 // len(names))
        axes.set_xticks(range(len(names)), short, rotation=90 * (max(map(len, short)) > 1), fontsize=size)
        axes.set_yticks(range(len(names)), short, fontsize=size)
    else:
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    axes.spines[:].set_visible(True)
    return axes


def depth_against_basin(axes: Axes, judge: Judge, landscape: Landscape, after: bool = False) -> Axes:
    """Each attractor's basin against its energy under the judge's weights."""
    axes.plot(
        judge.scores(landscape).energy,
        landscape.basins.clip(_SMALLEST_BASIN),
        "D" if after else "o",
        color=VERMILION if after else BLUE,
        fillstyle="none" if after else "full",
        markersize=4.5,
        alpha=1 if after else 0.6,
        label="after learning" if after else "before",
        rasterized=len(landscape.attractors) > _MOST_VECTOR_POINTS,
    )
    axes.set(xlabel="energy under the original weights", ylabel="basin", yscale="log")
    return axes


def disconnectivity(axes: Axes, barriers: Barriers, marked: frozenset[str] = frozenset()) -> Axes:
    """The tree of the deepest minima: a branch ends at a minimum, and branches meet at their saddle."""
    shown = barriers.minima[:TREE_LEAVES]
    # A pool goes by its deepest minimum, so the merges among the deepest minima make a whole tree.
    merges = [merge for merge in barriers.merges if merge.shallow < len(shown)]
    rows = {leaf: [leaf] for leaf in range(len(shown))}
    for turn, merge in enumerate(merges):
        joining = rows.pop(merge.shallow)
        rows[merge.deep] = rows[merge.deep] + joining if turn % 2 else joining + rows[merge.deep]
    places, depths = np.argsort(rows[0]), np.array([minimum.energy for minimum in shown], dtype=float)
    tops = np.full(len(shown), max((merge.saddle for merge in merges), default=depths[0]))
    tops[0] += 0.05 * (tops[0] - depths[0] or 1)
    for merge in merges:
        tops[merge.shallow] = merge.saddle
        axes.hlines(merge.saddle, places[merge.shallow], places[merge.deep], color=INK, linewidth=0.7)
    axes.vlines(places, depths, tops, color=INK, linewidth=0.7)
    best = np.array([minimum.state in marked for minimum in shown])
    axes.plot(places[~best], depths[~best], "o", color=BLUE, markersize=2.5)
    axes.plot(places[best], depths[best], "*", color=VERMILION, markersize=8)
    axes.set(xticks=[], ylabel="energy")
    axes.spines["bottom"].set_visible(False)
    return axes
