"""Weights, basins and minima of one network."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from hopfield.landscapes.attractors import Attractor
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
from mads.common.documents.figures import BLUE, TEXT_WIDTH, panels

PATTERNS = 20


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
