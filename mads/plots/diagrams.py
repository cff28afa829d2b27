"""Bifurcation diagrams and orbit diagrams: one probability against a parameter."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from scipy.spatial import KDTree

from mads.analysis.continuation.cycles import CycleBranch
from mads.analysis.continuation.iterates import OrbitDiagram
from mads.analysis.continuation.result import NAMES, BifurcationDiagram, stretches
from mads.analysis.continuation.window import Span
from mads.common.errors import InputError, suggest
from mads.common.figures import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, TEXT_WIDTH, VERMILION, label
from mads.models.game import Floats
from mads.models.model import Model
from mads.models.printing import name_latex
from mads.plots.frames import chance, panels

# Each kind's initials, marker and colour.
KINDS = {
    "fold": ("F", "o", VERMILION),
    "branch": ("B", "s", INK),
    "hopf": ("H", "D", PURPLE),
    "flip": ("PD", "v", ORANGE),
    "neimark-sacker": ("NS", "D", PURPLE),
}
_DASHES = {"unstable": (0, (4, 2.5)), "neutral": (0, (1, 1.5)), "stable": "solid"}
_MOST_LABELS = 24
_OVERLAP = 2e-3  # of the axes


def plot_bifurcations(
    diagram: BifurcationDiagram, axes: Axes | None = None, *, agent: str | None = None, action: str | None = None
) -> Axes:
    """Stable branches solid and unstable ones dashed; cycles by their least and greatest values.

    By default the probability shown is the one that varies most. Labels are numbered as in the diagram's table.
    """
    (axes,) = panels(axes, 1, 1, TEXT_WIDTH, 3.8)
    states = [part.state.flat for part in (*diagram.branches, *(c for b in diagram.cycles for c in b.cycles))]
    entry = _frame(axes, diagram.model, diagram.span, states, agent, action)
    if diagram.span.low > 0 and diagram.span.high >= 100 * diagram.span.low:
        axes.set_xscale("log")
    lines = [(b.values, b.state.flat[:, entry], b.stretch_stability, b.stability) for b in diagram.branches]
    _draw(axes, lines, BLUE, "fixed points")
    _draw(axes, [line for branch in diagram.cycles for line in _envelope(branch, entry)], GREEN, "cycles")
    _mark(axes, diagram, entry)
    handles, names = axes.get_legend_handles_labels()
    if once := dict(zip(names, handles, strict=True)):
        axes.legend(once.values(), once, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, columnspacing=1.2)
    return axes


def plot_orbit_diagram(
    diagram: OrbitDiagram, axes: Axes | None = None, *, agent: str | None = None, action: str | None = None
) -> Axes:
    (axes,) = panels(axes, 1, 1, TEXT_WIDTH, 3.8)
    states = diagram.state.flat
    entry = _frame(axes, diagram.model, diagram.span, [states.reshape(-1, states.shape[-1])], agent, action)
    values = np.repeat(diagram.values, states.shape[1])
    dots = {"markersize": 0.8, "markeredgewidth": 0, "alpha": 0.6, "rasterized": True}
    axes.plot(values, states[..., entry].ravel(), ".", color=INK, **dots)  # type: ignore[arg-type]
    return axes


def parameter_label(span: Span) -> str:
    return f"${name_latex(span.name)}$" if span.name.isascii() else label(span.name)


def _frame(
    axes: Axes, model: Model, span: Span, states: Sequence[Floats], agent: str | None, action: str | None
) -> int:
    """Label the axes, and return the entry of the flat state to show."""
    game, every = model.game, np.vstack([*states, np.empty((0, model.game.size))])
    spread = np.ptp(every, axis=0).round(2) if len(every) else np.zeros(game.size)
    position = model.position(agent) if agent else int(np.searchsorted(game.offsets, spread.argmax(), "right")) - 1
    actions = model.agents[position].actions
    if action is not None and action not in actions:
        raise InputError(f"'{model.names[position]}' has no action '{action}'. {suggest(action, actions)}")
    choice = int(spread[game.slices[position]].argmax()) if action is None else actions.index(action)
    axes.set(xlim=(span.low, span.high), ylim=(-0.03, 1.03))
    axes.set(xlabel=parameter_label(span), ylabel=chance(model, position, choice))
    return game.offsets[position] + choice


def _envelope(branch: CycleBranch, entry: int) -> Iterator[tuple[Floats, Floats, list[str], list[str]]]:
    orbits = np.array([cycle.state.flat[:, entry] for cycle in branch.cycles])
    stability = [cycle.stability for cycle in (branch.cycles[0], *branch.cycles)]
    for extreme in (orbits.min(axis=1), orbits.max(axis=1)):
        yield (
            np.append(branch.hopf, branch.values),
            np.append(orbits[0].mean(), extreme),
            stretches(stability),
            stability,
        )


def _draw(
    axes: Axes, lines: Sequence[tuple[Floats, Floats, Sequence[str], Sequence[str]]], colour: str, noun: str
) -> None:
    """Each line has x, y, the stability between its points and that at them. Mirror images that coincide in the
    picture are drawn once, since dashes laid over dashes look solid."""
    axes.set_autoscale_on(False)
    for verdict, dashes in _DASHES.items():
        drawn = np.empty((0, 2))
        for piece in (piece for line in lines for piece in _pieces(*line, verdict)):
            dense = _dense((axes.transScale + axes.transLimits).transform(piece))
            if KDTree(drawn).query(dense, distance_upper_bound=_OVERLAP)[0].max() > _OVERLAP:
                drawn = np.vstack([drawn, dense])
                width, shade = (1.5, colour) if verdict == "stable" else (1.0, GREY if verdict == "neutral" else colour)
                axes.plot(*piece.T, color=shade, linestyle=dashes, linewidth=width, label=f"{verdict} {noun}")


def _pieces(x: Floats, y: Floats, between: Sequence[str], at: Sequence[str], verdict: str) -> Iterator[Floats]:
    start = 0
    for end in range(1, len(x)):
        if end == len(between) or between[end] != between[start] or at[end] != between[start]:
            if between[start] == verdict:
                yield np.column_stack([x, y])[start : end + 1]
            start = end


def _dense(points: Floats) -> Floats:
    lengths = np.cumsum([0, *np.linalg.norm(np.diff(points, axis=0), axis=1)])
    even = np.linspace(0, lengths[-1], 2 + int(lengths[-1] / _OVERLAP))
    return np.column_stack([np.interp(even, lengths, own) for own in points.T])


def _mark(axes: Axes, diagram: BifurcationDiagram, entry: int) -> None:
    groups = diagram.groups()
    for number, group in enumerate(groups, 1):
        initials, marker, colour = KINDS[kind := group[0].kind]
        heights = np.unique([point.state.flat[entry].round(6) for point in group])
        values = np.full(len(heights), group[0].value)
        style = {"markersize": 4.5, "markeredgecolor": "white", "markeredgewidth": 0.5, "zorder": 4, "clip_on": False}
        axes.plot(values, heights, marker, color=colour, label=NAMES[kind], **style)  # type: ignore[arg-type]
        for height in heights[: _MOST_LABELS // len(groups)]:
            offset = (4, -10 if height > 0.93 else 4)
            axes.annotate(f"{initials}{number}", (values[0], height), offset, textcoords="offset points", fontsize=8)
