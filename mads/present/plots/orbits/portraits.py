"""Phase portraits."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from scipy.spatial import ConvexHull

from mads.analysis.equilibria.point import FixedPoint
from mads.analysis.equilibria.result import FixedPoints
from mads.analysis.orbits.simulation import Trajectory
from mads.common.documents.figures import BLUE, FAINT, GREY, INK, ORANGE, TEXT_WIDTH, VERMILION, panels
from mads.common.errors import InputError
from mads.models.game.game import Floats
from mads.models.loading import ModelLike, load
from mads.models.spec.model import Model
from mads.numeric.system import System
from mads.present.plots.frames import Box, Frame, Plane, Square, Triangle, chance, frames, is_box

_MARKERS: dict[str, dict[str, Any]] = {
    "unstable": {"marker": "o", "markerfacecolor": "white"},
    "saddle": {"marker": "o", "markerfacecolor": INK, "markerfacecoloralt": "white", "fillstyle": "left"},
    "neutral": {"marker": "D", "markerfacecolor": GREY, "markersize": 5.5},
    "undecided": {"marker": "X", "markerfacecolor": GREY, "markersize": 7.5},
    "stable": {"marker": "o", "markerfacecolor": INK},
}
_START: dict[str, Any] = {"marker": "s", "markersize": 4.5, "color": VERMILION, "linestyle": ""}
_MAX_MARKED = 200
_RASTER_ABOVE = 5000  # points; more make a vector file heavy


def has_portrait(model: Model) -> bool:
    return bool(frames(model)) or (is_box(model, 1) and not model.depends_on_time)


def plot_portrait(
    model: ModelLike,
    points: FixedPoints | None = None,
    orbits: Sequence[Trajectory] = (),
    axes: Axes | Sequence[Axes] | None = None,
    *,
    show: Sequence[str] = (),
) -> list[Axes]:
    """Orbits and fixed points in a square (2 x 2), a cube (2 x 2 x 2), or a triangle for each agent with three actions.

    A flow in the plane also gets streamlines. One agent with two actions gets the graph of its flow or map. A
    variable is an axis like a probability.

    model    as `load` takes it
    points   the result of `fixed_points`
    orbits   results of `simulate`
    axes     one for each panel; by default a new figure
    show     two quantities to draw instead, such as ("X[C]", "n") or ("mean(X)", "mean(Y)")
    """
    model = load(model)
    if not (show or has_portrait(model)):
        raise InputError("A phase portrait needs two or three actions an agent, and few agents. Choose axes by show.")
    marked = list(points or ())[:_MAX_MARKED]
    shown = np.zeros((0, model.game.size))
    if not model.densities:
        shown = np.vstack([shown, *(point.state.flat for point in marked), *(orbit.state.flat for orbit in orbits)])
    pictures = [Plane(model, show)] if show else frames(model, shown)
    count = len(pictures) or 1
    side = min(3.6, TEXT_WIDTH / count)
    drawn = panels(axes, 1, count, max(4.6, side * count), side + 0.3)
    if not pictures:
        _draw_line(drawn[0], Box(model, shown), marked)
    for frame, panel in zip(pictures, drawn, strict=False):
        is_planar_flow = model.game.dimension == 2 and not (model.game.discrete or model.depends_on_time)
        if (
            is_planar_flow
            and isinstance(frame, Square | Triangle)
            and min(model.game.sizes[: len(model.agents)], default=2) > 1
        ):
            _draw_streamlines(panel, frame, System.for_solvers(model.evaluated))
        for orbit in orbits:
            _draw_orbit(panel, _frame_for(frame, orbit.model).project(orbit.state.flat), model.game.discrete)
        for point in reversed(marked):  # stable points come first, and belong on top
            _draw_point(panel, _frame_for(frame, point.model), point)
        frame.draw(panel)
    handles = _legend(marked, bool(orbits and pictures))
    if axes is None and handles:
        drawn[0].figure.legend(
            handles=handles, loc="outside lower center", ncols=len(handles), handletextpad=0.2, columnspacing=1
        )
    return drawn


def _frame_for(frame: Frame, model: Model) -> Frame:
    """Each result on continuous actions has its own grid."""
    return Plane(model, frame.names) if isinstance(frame, Plane) and model is not frame.model else frame


def _class_of(point: FixedPoint) -> str:
    return "saddle" if "saddle" in point.kind else point.stability


def _marker(name: str) -> dict[str, Any]:
    return {"linestyle": "", "markersize": 6.5, "markeredgecolor": INK, "markeredgewidth": 0.8, **_MARKERS[name]}


def _legend(points: list[FixedPoint], has_orbit: bool) -> list[Line2D]:
    handles = [
        Line2D([], [], label=name, **_marker(name)) for name in reversed(_MARKERS) if name in map(_class_of, points)
    ]
    if any(point.corners is not None for point in points):
        handles.append(Line2D([], [], color=ORANGE, linewidth=3, label="continuum"))
    if has_orbit:
        handles.append(Line2D([], [], label="start", **_START))
    return handles


def _draw_point(axes: Axes, frame: Frame, point: FixedPoint) -> None:
    if point.corners is not None:
        corners = frame.project(point.corners.flat.astype(float))
        if np.linalg.matrix_rank(corners - corners[0], 1e-9) == 2:
            axes.fill(*corners[ConvexHull(corners).vertices].T, color=ORANGE, alpha=0.3, zorder=1)
        else:
            axes.plot(*corners.T, color=ORANGE, linewidth=3, clip_on=False, zorder=4)
    axes.plot(*frame.project(point.state.flat), clip_on=False, zorder=6, **_marker(_class_of(point)))


def _draw_orbit(axes: Axes, path: Floats, discrete: bool) -> None:
    length = np.hypot(*np.diff(path, axis=0).T).sum()
    style: dict[str, Any] = (
        {"marker": ".", "markersize": 2, "linestyle": ""}
        if discrete
        else {"linewidth": np.clip(6 / np.sqrt(1 + length), 0.3, 1.2)}
    )
    axes.plot(*path.T, color=BLUE, zorder=5, clip_on=False, rasterized=len(path) > _RASTER_ABOVE, **style)
    axes.plot(*path[0], zorder=5, clip_on=False, **_START)


def _velocity(system: System, states: Floats) -> Floats:
    u = system.coordinates(system.game.from_linear(states))
    with np.errstate(invalid="ignore"):  # where a formula is undefined, the picture has a gap
        return system.velocity(u, system.field(u))


def _draw_streamlines(axes: Axes, frame: Square | Triangle, system: System) -> None:
    grid = np.linspace(0.002, 0.998, 120)
    states = frame.states(np.stack(np.meshgrid(grid, grid), axis=-1))
    chances = states[..., : system.game.actions]
    outside = (chances <= 0).any(axis=-1)
    chances[:] = np.abs(chances) + 1e-300
    velocity = frame.project(_velocity(system, states)) - frame.project(np.zeros(states.shape[-1]))
    across, up = (np.ma.masked_where(outside, velocity[..., k]) for k in (0, 1))
    axes.streamplot(grid, grid, across, up, color=FAINT, linewidth=0.6, density=0.9, arrowsize=0.8, zorder=0)


def _draw_line(axes: Axes, line: Box, points: list[FixedPoint]) -> None:
    system, (side,) = System.for_solvers(line.model.evaluated), line.sides
    # A steep map does most of its rising next to the ends.
    ends = np.geomspace(1e-12, 1e-3, 100, endpoint=False)
    states = line.states(np.concatenate([ends, np.linspace(0, 1, 1001)[1:-1], 1 - ends[::-1]])[:, None])
    if system.discrete:
        u = system.coordinates(system.game.from_linear(states))
        curve = system.game.linear(system.log_state(u + system.field(u)))[:, 0]
    else:
        curve = _velocity(system, states)[:, 0]
    limits = np.array([side.low, side.high])
    axes.plot(limits, system.time.right_side(limits, 0), color=GREY, linewidth=0.7)
    axes.plot(states[:, 0], curve, color=BLUE)
    for point in points:
        place = point.state.flat[0]
        axes.plot(place, system.time.right_side(place, 0), clip_on=False, zorder=6, **_marker(_class_of(point)))
    axes.set(xlim=limits, xlabel=chance(line.model, 0), ylabel=system.time.right_side_noun)
