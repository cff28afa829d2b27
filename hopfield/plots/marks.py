"""What several figures draw alike."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator

from mads.common.documents.figures import INK, label

MOST_NAMES = 32  # that stay legible along an axis
BARS = 40  # that can each be numbered across a page
_BINS = 30
PALE = "#EEEEEE"


def percent_axis(axes: Axes) -> None:
    axes.yaxis.set_major_formatter(lambda value, _: f"{100 * abs(value):.3g}%")


def name_ticks(axes: Axes, which: Literal["x", "y"], names: Sequence[str], room: float = 230) -> None:
    """Names where they fit in `room` points, and otherwise a few positions."""
    axis = axes.xaxis if which == "x" else axes.yaxis
    if len(names) > min(MOST_NAMES, room / 5) or list(names) == list(map(str, range(len(names)))):
        axis.set_major_locator(MaxNLocator(max(3, int(room / 35)), integer=True, min_n_ticks=1))
        return
    short = [label(name if len(name) <= 12 else name[:11] + "…") for name in names]
    turned = which == "x" and 5 * max(map(len, short)) * len(short) > room
    axis.set_ticks(range(len(names)), short, rotation=90 if turned else 0, fontsize=min(8.5, room / len(names)))


def number_ticks(axes: Axes, numbers: Sequence[int], room: float = 400) -> None:
    """The attractors' numbers along the x axis, turned where they would touch."""
    turned = 5.5 * len(str(max(numbers, default=0))) * len(numbers) > room
    axes.set_xticks(range(len(numbers)), list(map(str, numbers)), rotation=90 if turned else 0, fontsize=8)


def too_many_for_bars(shares: np.ndarray) -> bool:
    """Whether the shares that a figure can tell apart make up less than half of them all."""
    return bool(np.sort(shares)[-BARS:].sum() < shares.sum() / 2)


def error_bars(axes: Axes, places: np.ndarray, intervals: Sequence[tuple[float, float] | None]) -> None:
    if len(intervals) and intervals[0] is not None:
        axes.vlines(places, *np.transpose(np.array(intervals)), color=INK, linewidth=0.8)


def draw_states(axes: Axes, spins: np.ndarray, numbers: Sequence[int], names: Sequence[str], room: float = 400) -> None:
    """A row for each of the states [state, agent], dark where an agent plays +."""
    edges = {"edgecolors": "white", "linewidth": 1} if spins.shape[1] <= MOST_NAMES else {"rasterized": True}
    x, y = (np.arange(count + 1) - 0.5 for count in spins.shape[::-1])
    axes.pcolormesh(x, y, spins, cmap=ListedColormap([PALE, INK]), vmin=-1, vmax=1, **edges)
    axes.hlines(y, x[0], x[-1], color="white", linewidth=1.5)
    axes.set_yticks(range(len(spins)), list(map(str, numbers)), fontsize=8)
    name_ticks(axes, "x", names, room)
    axes.set(ylim=(y[-1], y[0]), xlim=(x[0], x[-1]), ylabel="no.")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def even_bins(values: np.ndarray) -> list[float]:
    """Values often lie on a lattice, and then each bin must hold equally many of its points."""
    gaps = np.diff(np.unique(values))
    spacing = gaps[gaps > 1e-9 * np.abs(values).max()].min(initial=np.ptp(values) or abs(values[0]) / 10 or 1)
    width = spacing * (np.ptp(values) // (_BINS * spacing) + 1)
    return np.arange(values.min() - spacing / 2, values.max() + width, width).tolist()
