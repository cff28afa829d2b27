"""Bifurcation diagrams and orbit diagrams: one probability, moment or variable against a parameter."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
import scipy  # which loads interpolate on first use
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from scipy.spatial import KDTree

from mads.analysis.attractors.chaos.orbit_diagram import OrbitDiagram
from mads.analysis.attractors.cycles import LimitCycles
from mads.analysis.bifurcations.cycles.branches import CycleBranch
from mads.analysis.bifurcations.result import CYCLE_CHANGES, NAMES, BifurcationDiagram, stretches
from mads.analysis.bifurcations.window import Span
from mads.common.arguments import takes_result
from mads.common.documents.figures import (
    BLUE,
    FAINT,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PALETTE,
    PURPLE,
    TEXT_WIDTH,
    VERMILION,
    label,
    panels,
    styled,
)
from mads.models.expressions.printing import name_latex
from mads.models.game.game import Floats
from mads.present.plots.frames import widest_pair
from mads.present.plots.parameters.heights import Height, chosen_height, observed

# Each kind's initials, marker and colour.
KINDS = {
    "fold": ("F", "o", VERMILION),
    "branch": ("B", "s", INK),
    "hopf": ("H", "D", PURPLE),
    "flip": ("PD", "v", ORANGE),
    "neimark-sacker": ("NS", "D", PURPLE),
}
_DASHES = {"stable": "solid", "unstable": (0, (4, 2.5)), "undecided": (0, (1, 1.5))}
Line: TypeAlias = tuple[Floats, Floats, Sequence[str], Sequence[str]]  # x, y, stability between points and at them
_MOST_LABELS = 24
_OVERLAP = 2e-3  # of the axes


@styled
@takes_result
def plot_bifurcations(
    diagram: BifurcationDiagram,
    axes: Axes | None = None,
    *,
    agent: str | None = None,
    action: str | None = None,
    show: str | None = None,
) -> Axes:
    """Stable branches solid and unstable ones dashed; a flow's cycles by their least and greatest values.

    diagram         the result of `bifurcations`
    axes            where to draw; by default a new figure
    agent, action   the probability to show; by default, whatever varies most
    show            instead, a name such as "X[C]", "mean(X)" or a variable's

    Labels are numbered as in the diagram's table. Stretches that the proof leaves open are shaded.
    """
    (axes,) = panels(axes, 1, 1, TEXT_WIDTH, 3.8)
    eventful = [branch for branch in diagram.branches if "fold" in branch.kinds] or diagram.branches
    states = [branch.state.flat for branch in eventful]
    states += [branch.cycles[-1].state.flat for branch in diagram.cycles]
    height = chosen_height(diagram.model, states, show, agent, action)
    cycles = [cycle.state.flat for branch in diagram.cycles for cycle in branch.cycles]
    _frame(axes, diagram.span, height, [*(branch.state.flat for branch in diagram.branches), *cycles])
    if diagram.span.low > 0 and diagram.span.high >= 100 * diagram.span.low:
        axes.set_xscale("log")
    lines = [(b.values, height(b.state.flat), b.stretch_stability, b.stability) for b in diagram.branches]
    _draw(axes, lines, BLUE, "fixed points")
    _draw(axes, [line for branch in diagram.cycles for line in _cycle_lines(branch, height)], GREEN, "cycles")
    for branch, line in zip(diagram.branches, lines, strict=True):
        if branch.principal and len(lines) > 1:
            _underline(axes, line)
    _shade(axes, diagram.open or ())
    _mark(axes, diagram, height)
    for family in diagram.cycles:
        _mark_changes(axes, family, height)
    handles, names = axes.get_legend_handles_labels()
    once = dict(zip(names, handles, strict=True))
    if once:
        axes.legend(once.values(), once, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, columnspacing=1.2)
    return axes


@styled
@takes_result
def plot_orbit_diagram(
    diagram: OrbitDiagram,
    axes: Axes | None = None,
    *,
    agent: str | None = None,
    action: str | None = None,
    show: str | None = None,
) -> Axes:
    """The late steps of a map's orbit over each value of the parameter.

    diagram         the result of `orbit_diagram`
    axes            where to draw; by default a new figure
    agent, action   the probability to show; by default, whatever varies most
    show            instead, a name such as "X[C]", "mean(X)" or a variable's
    """
    (axes,) = panels(axes, 1, 1, TEXT_WIDTH, 3.8)
    states = diagram.state.flat
    height = chosen_height(diagram.model, [states.reshape(-1, states.shape[-1])], show, agent, action)
    _frame(axes, diagram.span, height, [states])
    values = np.repeat(diagram.values, states.shape[1])
    dots = {"markersize": 1.2, "markeredgewidth": 0, "alpha": 0.7, "rasterized": True}
    axes.plot(values, height(states).ravel(), ".", color=INK, **dots)  # type: ignore[arg-type]
    return axes


@styled
@takes_result
def plot_cycles(found: LimitCycles, axes: Axes | None = None) -> Axes:
    """Each cycle in the plane of two quantities: the one that varies most, and the one least like it.

    found   the result of `limit_cycles`
    axes    where to draw; by default a new figure
    """
    (axes,) = panels(axes, 1, 1, 5.0, 4.0)
    model = found.cycles[0].model if found.cycles else found.model
    paths = [cycle.state.flat for cycle in found.cycles]
    quantities = observed(model, np.vstack(paths or [np.ones(model.game.size)]))
    names = list(quantities)
    across, up = (Height(model, names[k]) for k in widest_pair(np.column_stack(list(quantities.values())), names, 3))
    across.label(axes.xaxis, paths)
    up.label(axes.yaxis, paths)
    for cycle, path, colour in zip(found.cycles, paths, PALETTE, strict=False):
        name = f"period {cycle.period:.6g}"
        if model.game.discrete:
            axes.plot(across(path), up(path), "o", color=colour, markersize=4, label=name)
        else:
            axes.plot(*_smooth_in(axes, np.column_stack([across(path), up(path)])).T, color=colour, label=name)
    if paths:
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
    return axes


def parameter_label(span: Span) -> str:
    return f"${name_latex(span.name)}$" if span.name.isascii() else label(span.name)


def _frame(axes: Axes, span: Span, height: Height, states: Sequence[Floats]) -> None:
    axes.set(xlim=(span.low, span.high), xlabel=parameter_label(span))
    height.label(axes.yaxis, states)


def _shade(axes: Axes, stretches: Sequence[tuple[float, float]]) -> None:
    """The edge keeps the thinnest stretch in sight."""
    for low, high in stretches:
        axes.axvspan(low, high, color=FAINT, alpha=0.5, linewidth=2, zorder=0, label="not proved complete")


def _underline(axes: Axes, line: Line) -> None:
    x, y = _smooth_in(axes, np.column_stack(line[:2])).T
    axes.plot(x, y, color=ORANGE, alpha=0.35, linewidth=5, zorder=1, solid_capstyle="butt", label="principal branch")


def _heights(branch: CycleBranch, height: Height) -> Floats:
    """[line, cycle]: each point of a map's cycles, or the extremes of a flow's."""
    orbits = np.array([height(cycle.state.flat[:-1]) for cycle in branch.cycles]).T
    return branch.cycles[0].model.game.time.outline(orbits)


def _cycle_lines(branch: CycleBranch, height: Height) -> Iterator[Line]:
    heights = _heights(branch, height)
    births = np.tile(heights[:, 0].reshape(2, -1).mean(axis=0), 2)  # lines leave in pairs
    stability = [cycle.stability for cycle in (branch.cycles[0], *branch.cycles)]
    between = stretches(stability)
    # Only the first of a cascade's unstable orbits is drawn; all of them would hide the stable ones.
    between = [
        "" if verdict != "stable" and (len(heights) > 2 or verdict == "undecided") else verdict for verdict in between
    ]
    for birth, line in zip(births, heights, strict=True):
        yield np.append(branch.origin, branch.values), np.append(birth, line), between, stability


def _mark_changes(axes: Axes, branch: CycleBranch, height: Height) -> None:
    heights = _heights(branch, height)
    for change in branch.changes if len(heights) == 2 else ():
        _, marker, colour = KINDS[change.kind]
        periods = np.array([cycle.period for cycle in branch.cycles])
        nearest = (np.abs(branch.values - change.value) * (1e-3 + np.abs(periods / change.period - 1))).argmin()
        style = {"markersize": 4.5, "markerfacecolor": "white", "label": f"{CYCLE_CHANGES[change.kind]} of cycles"}
        axes.plot([change.value] * 2, heights[:, nearest], marker, color=colour, **style)  # type: ignore[arg-type]


def _draw(axes: Axes, lines: Sequence[Line], colour: str, noun: str) -> None:
    """Mirror images that coincide in the picture are drawn once, since dashes laid over dashes look solid."""
    axes.set_autoscale_on(False)
    to_picture = axes.transScale + axes.transLimits
    for verdict, dashes in _DASHES.items():
        drawn = np.empty((0, 2))
        width, shade = (1.5, colour) if verdict == "stable" else (1.0, GREY if verdict == "undecided" else colour)
        for piece in (piece for line in lines for piece in _pieces(*line, verdict)):
            dense = _smooth(to_picture.transform(piece))
            is_new = KDTree(drawn).query(dense, distance_upper_bound=_OVERLAP)[0] > _OVERLAP
            if is_new.any():
                drawn = np.vstack([drawn, dense])
                x, y = np.where(is_new | (verdict == "stable"), to_picture.inverted().transform(dense).T, np.nan)
                axes.plot(x, y, color=shade, linestyle=dashes, linewidth=width, label=f"{verdict} {noun}")


def _pieces(x: Floats, y: Floats, between: Sequence[str], at: Sequence[str], verdict: str) -> Iterator[Floats]:
    start = 0
    for end in range(1, len(x)):
        if end == len(between) or between[end] != between[start] or at[end] != between[start]:
            if between[start] == verdict:
                yield np.column_stack([x, y])[start : end + 1]
            start = end


def _smooth_in(axes: Axes, points: Floats) -> Floats:
    """Smoothed as they lie in the picture, whatever the units of its axes."""
    to_picture = axes.transScale + axes.transLimits
    return to_picture.inverted().transform(_smooth(to_picture.transform(points)))


def _smooth(points: Floats) -> Floats:
    """Close, even points along a curve through the given ones that overshoots none of them."""
    lengths = np.cumsum([0, *np.linalg.norm(np.diff(points, axis=0), axis=1)])
    lengths, kept = np.unique(lengths, return_index=True)
    if len(kept) < 2:
        return points
    return scipy.interpolate.PchipInterpolator(lengths, points[kept])(
        np.linspace(0, lengths[-1], 2 + int(lengths[-1] / _OVERLAP))
    )


def _mark(axes: Axes, diagram: BifurcationDiagram, height: Height) -> None:
    groups = diagram.groups()
    for number, group in enumerate(groups, 1):
        kind = group[0].kind
        initials, marker, colour = KINDS[kind]
        heights = np.unique([float(f"{height(point.state.flat):.5g}") for point in group])
        values = np.full(len(heights), group[0].value)
        style = {"markersize": 4.5, "markeredgecolor": "white", "markeredgewidth": 0.5, "zorder": 4, "clip_on": False}
        axes.plot(values, heights, marker, color=colour, label=NAMES[kind], **style)  # type: ignore[arg-type]
        # The label goes on the side with fewer branches.
        before, after = (len(diagram.stability_at(values[0] + k * diagram.span.width)) for k in (-1e-6, 1e-6))
        side, align = (-4, "right") if after > before else (4, "left")
        for level in heights[: _MOST_LABELS // len(groups)]:
            place, offset = (values[0], level), (side, -10 if axes.transLimits.transform((0, level))[1] > 0.9 else 4)
            text = axes.annotate(f"{initials}{number}", place, offset, textcoords="offset points", ha=align, size=8)
            text.set_path_effects([withStroke(linewidth=2.5, foreground="white")])
