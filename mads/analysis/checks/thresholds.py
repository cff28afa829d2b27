"""Thresholds in closed form against the bifurcations that continuation finds on the same fixed point."""

import math
from collections.abc import Iterator
from typing import cast

import numpy as np

from mads.analysis.bifurcations.crossings import crossings_on
from mads.analysis.bifurcations.diagram import LOCATION
from mads.analysis.bifurcations.result import NAMES
from mads.analysis.bifurcations.window import Ranges, Window
from mads.analysis.checks.check import Check, Skipped
from mads.analysis.conditions.closed_forms import MAX_DIMENSION, at_exact_points
from mads.analysis.equilibria.result import FixedPoints
from mads.common.errors import InputError
from mads.common.runtime.budget import Budget
from mads.models.spec.model import Model
from mads.numeric.solve.corrector import corrected_node
from mads.numeric.solve.equilibria import Equilibria
from mads.numeric.solve.paths import Path, trace
from mads.symbolic.conditions.point import PointConditions


def threshold_checks(
    model: Model, vary: Ranges | None = None, points: FixedPoints | None = None, *, unstable_faces: bool = True
) -> Iterator[Check | Skipped]:
    """For each exact fixed point, over each range in `vary`; with none, around the thresholds in the model's rates."""
    if model.depends_on_time:
        yield from (Skipped(f"Thresholds in {name}", "The model depends on time.") for name in vary or ())
        return
    if model.game.dimension > MAX_DIMENSION:
        yield from (Skipped(f"Thresholds in {name}", "The model is too large for closed forms.") for name in vary or ())
        return
    if model.variables:  # their points move with the parameters, and are not followed here
        yield from (Skipped(f"Thresholds in {name}", "The model has variables.") for name in vary or ())
        return
    for name in vary or [None]:
        found = at_exact_points(model, name, points, unstable_faces=unstable_faces)
        # A face's conditions are for alpha = 0 alone, and say nothing of a range of alpha.
        exact = [point for point in found.points if name not in {fixed.name for fixed in point.fixed}]
        if name and not exact:
            yield Skipped(f"Thresholds in {name}", f"No fixed point is known in closed form for every {name}.")
        for point in exact:
            place = found.place(point)
            if not point.solved:
                yield Skipped(f"Thresholds of {place}", "They could not all be derived in closed form.")
                continue
            window = Window(model, {name: vary[name]}) if vary and name else _around_thresholds(model, point)
            if window:
                yield from _compare(window, point, place)


def _around_thresholds(model: Model, point: PointConditions) -> Window | None:
    """The widest of a few ranges at whose ends the model is valid."""
    values = [threshold.value for threshold in point.thresholds if threshold.value is not None]
    if not values:
        return None
    for margin in (0.3, 0.01, 1e-4):
        ends = values[0] - margin * (abs(values[0]) or 1), values[-1] + margin * (abs(values[-1]) or 1)
        try:
            return Window(model, {str(point.parameter): ends})
        except InputError:
            continue
    return None


def _compare(window: Window, point: PointConditions, place: str) -> Iterator[Check | Skipped]:
    span = window.spans[0]
    path = _path_through(window, point)
    if path is None:
        yield Skipped(f"Thresholds of {place}", "The point is degenerate throughout, so it cannot be continued.")
        return
    predicted = sorted({(t.value, t.kind) for t in point.thresholds if t.value is not None and span.holds(t.value)})
    # Eigenvalues that swap sides at once leave the conditions as they were, so no threshold need mark the place.
    unstable = [(node.signs > 0).sum() for node in path.nodes]
    crossings = [
        c
        for c in crossings_on(cast(Equilibria, path.curve), path)
        if unstable[c.step] != unstable[c.step + 1] or any(np.isclose(c.y[-1], value) for value, _ in predicted)
    ]
    for value, kind in predicted:
        measured = min((c.y[-1] for c in crossings if c.kind == kind), key=lambda v: abs(v - value), default=math.nan)
        yield Check(
            f"{span.name} at the {NAMES[kind]} of {place}",
            value,
            float(measured),
            LOCATION * max(1, abs(value)),
            "A root of the Routh-Hurwitz conditions, against the bifurcation located by continuation.",
        )
    yield Check(
        f"Bifurcations of {place} for {span.name} from {span.low:.4g} to {span.high:.4g}",
        len(predicted),
        len(crossings),
        0,
        "The number of thresholds in closed form, against the number of bifurcations met by continuation.",
    )


def _path_through(window: Window, point: PointConditions) -> Path | None:
    x = np.array(point.state, dtype=float)
    system = window.family.system
    curve = window.face((x > 0) | system.plain[system.owner[: len(x)]])
    logs = np.log(x, out=np.full(len(x), -np.inf), where=x > 0)
    start = corrected_node(curve, np.append(curve.point(logs), window.centre))
    if start is None or start.regularity < 1e-8:
        return None
    return trace(curve, start, Budget())
