"""Weights, basins, minima and camps of one network."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from hopfield.landscapes.attractors import Attractor
from hopfield.landscapes.camps import Camps
from hopfield.landscapes.minima import Minima
from hopfield.landscapes.result import Landscape
from hopfield.networks.files import load
from hopfield.networks.states import as_patterns
from hopfield.plots.marks import (
    BARS,
    draw_states,
    error_bars,
    even_bins,
    name_ticks,
    number_ticks,
    percent_axis,
    too_many_for_bars,
)
from mads.common.arguments import check_result
from mads.common.documents.figures import BLUE, FAINT, GREEN, INK, TEXT_WIDTH, VERMILION, label, panels

PATTERNS, MOST_NODES = 20, 40


def plot_weights(
    weights: object, axes: Axes | None = None, *, names: Sequence[str] = (), limit: float | None = None
) -> Axes:
    """A heat map of a matrix or a network, in colours from -`limit` to `limit`. Row i holds agent i's weights."""
    if not (isinstance(weights, np.ndarray) and weights.ndim == 2):
        network = load(weights)
        weights, names = network.weights, names or network.names
    (axes,) = panels(axes, 1, 1, 3.4, 3.4)
    # The ends of the colour map are too dark to tell apart.
    limit = limit or 1.25 * np.abs(weights).max() or 1
    axes.imshow(weights, cmap="RdBu_r", vmin=-limit, vmax=limit, interpolation="nearest")
    room = 72 * axes.get_position().width * axes.figure.bbox.width / axes.figure.dpi
    name_ticks(axes, "x", names or list(map(str, range(len(weights)))), room)
    name_ticks(axes, "y", names or list(map(str, range(len(weights)))), room)
    axes.spines[:].set_visible(True)
    return axes


def plot_basins(landscape: Landscape, axes: Axes | None = None) -> Axes:
    """The largest basins, by the attractors' numbers. Where each is tiny, they are summed in bands of energy."""
    check_result(landscape, Landscape, "landscape")
    intervals = [attractor.interval for attractor in landscape.attractors]
    name = "probability" if landscape.start else "basin"
    return draw_shares(axes, landscape.attractors, landscape.basins, intervals, name)


def draw_shares(
    axes: Axes | None,
    attractors: Sequence[Attractor],
    shares: np.ndarray,
    intervals: Sequence[tuple[float, float] | None],
    name: str,
) -> Axes:
    (axes,) = panels(axes, 1, 1, TEXT_WIDTH, 2.6)
    energies = np.array([attractor.energy for attractor in attractors], dtype=float)
    if too_many_for_bars(shares) and np.isfinite(energies).all():
        axes.hist(energies, even_bins(energies), weights=shares, histtype="stepfilled", color=BLUE)
        axes.set(xlabel="energy", ylabel=f"summed {name}")
    else:
        shown = np.sort(np.argsort(-shares.round(12), kind="stable")[:BARS])
        axes.bar(np.arange(len(shown)), shares[shown], color=BLUE)
        error_bars(axes, np.arange(len(shown)), [intervals[k] for k in shown])
        number_ticks(axes, [attractors[k].number for k in shown])
        axes.set(xlabel="attractor no.", ylabel=name)
    percent_axis(axes)
    return axes


def plot_minima(result: Minima | Landscape, axes: Axes | None = None) -> Axes:
    """The first minima or attractors as rows, dark where an agent plays +. A cycle or plateau shows its first state."""
    check_result(result, (Minima, Landscape), "minima or landscape")
    if isinstance(result, Minima):
        states = {m.number or k: m.state for k, m in enumerate(result.minima[:PATTERNS], start=1)}
    else:
        states = {attractor.number: attractor.states[0] for attractor in result.attractors[:PATTERNS]}
    (axes,) = panels(axes, 1, 1, TEXT_WIDTH, 0.9 + 0.15 * len(states))
    if states:
        draw_states(axes, as_patterns(list(states.values()), result.network.size), list(states), result.network.names)
    axes.set_xlabel("agent")
    return axes


def plot_camps(camps: Camps, axes: Axes | None = None) -> Axes:
    """The camps on two arcs, with the frustrated links in red. A large network is drawn as its sorted weights."""
    check_result(camps, Camps, "camps")
    (axes,) = panels(axes, 1, 1, 5.4, 4.6)
    network, first = camps.network, len(camps.camps[0])
    order = [network.names.index(name) for camp in camps.camps for name in camp]
    weights = network.symmetrised().weights[np.ix_(order, order)]
    if len(order) > MOST_NODES:
        plot_weights(weights, axes).axhline(first - 0.5, color=INK)
        axes.axvline(first - 0.5, color=INK)
        axes.figure.colorbar(axes.images[0], ax=axes, shrink=0.7, label="weight")
        axes.set_xlabel("agents, by camp")
        return axes
    sides = np.where(np.arange(len(order)) < first, 1, -1)
    turns = (np.arange(len(order)) + 1.5 * (sides < 0) - (first - 1) / 2) / (len(order) + 3)
    places = np.stack([-np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)], axis=1)
    for friendly, style, name in (1, "solid", "friends"), (-1, "dashed", "foes"):
        for content, colour, width in (1, FAINT, 0.7), (-1, VERMILION, 1.3):
            links = np.argwhere(np.triu(friendly * weights > 0) & (np.outer(sides, sides) == friendly * content))
            if len(links):
                title = name if content > 0 else f"{name} {'apart' if friendly > 0 else 'together'}"
                look = {"colors": colour, "linewidths": width, "linestyles": style, "zorder": 1 + (content < 0)}
                axes.add_collection(LineCollection(list(places[links]), label=title, **look))  # type: ignore[arg-type]
    axes.scatter(places[:, 0], places[:, 1], color=[BLUE if side > 0 else GREEN for side in sides], s=36, zorder=3)
    for agent, (x, y) in zip(order, places, strict=True):
        angle = np.degrees(np.arctan2(y, x)) + 180 * (x < 0)
        look = {"ha": "right" if x < 0 else "left", "va": "center", "rotation_mode": "anchor", "fontsize": 8.5}
        axes.text(1.07 * x, 1.07 * y, label(network.names[agent][:16]), rotation=angle, **look)  # type: ignore[arg-type]
    axes.set(xlim=(-1.45, 1.45), ylim=(-1.4, 1.4), aspect="equal")
    axes.axis("off")
    if order:
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=4, columnspacing=1)
    return axes
