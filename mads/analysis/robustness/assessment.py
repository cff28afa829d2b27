"""The robustness of each stable fixed point."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mads.analysis.attractors.basins.result import Basins, Share
from mads.analysis.attractors.basins.sampling import STARTS, basins
from mads.analysis.bifurcations.diagram import LOCATION
from mads.analysis.bifurcations.implicit import Faces, log_slopes, sensitivity, solve_rows, window_over
from mads.analysis.bifurcations.window import Ranges, Window
from mads.analysis.equilibria.point import FixedPoint
from mads.analysis.equilibria.search import fixed_points
from mads.analysis.robustness.margins import UNDECIDED, Limit, limit_at, stable_stretch
from mads.analysis.robustness.result import Robustness, StablePoint
from mads.analysis.robustness.tables import PayoffChange, TableSearch
from mads.analysis.states.by_agent import ByAgent, observables
from mads.common.errors import InputError
from mads.common.frozen import FrozenMapping
from mads.common.runtime import progress
from mads.common.runtime.budget import Budget
from mads.models.game.game import Floats
from mads.models.loading import ModelLike, load
from mads.models.spec.model import Model
from mads.numeric.solve.equilibria import Equilibria

TIME_LIMIT = 120.0
_STEP = 1e-5


def robustness(
    model: ModelLike, vary: Ranges | None = None, *, starts: int = STARTS, time_limit: float = TIME_LIMIT, seed: int = 0
) -> Robustness:
    """For each stable fixed point: its basin, its response to parameters, and the least change that ends it.

    vary         {name: (low, high)}. Each parameter moves by itself, from the model's value, which its range must hold
    starts       how many random starts measure the basins
    time_limit   the seconds after which the work stops, which the result says in `undecided`

    >>> stag, hare = robustness("stag-hunt", {"alpha": (0.1, 1)})
    >>> stag.margins["alpha"], hare.margins["alpha"]
    ((None, 0.32123622...), (None, None))
    """
    model, budget = load(model), Budget(time_limit)
    model.refuse_time("fixed points")
    if vary and model.grids:
        model = window_over(model, vary, "fixed points").model
    windows = {name: _window(model, name, ends) for name, ends in (vary or {}).items()}
    points = fixed_points(model, time_limit=time_limit / 4, seed=seed)
    stable = [point for point in points if point.stability == "stable" and not point.dimension]
    sample = basins(model, starts, seed=seed, points=points) if stable else None
    responses = []
    with progress.task("Following the stable points", len(stable)) as advanced:
        for point in stable:
            responses.append({name: _response(model, name, own, point, budget, seed) for name, own in windows.items()})
            advanced(1)
    changes, notes = _payoff_changes(model, stable, list(points), budget, seed)
    found = tuple(
        StablePoint(
            point,
            _basin(sample, points.fixed_points.index(point) + 1),
            FrozenMapping({name: slopes for name, (slopes, _) in own.items()}),
            FrozenMapping({name: limits for name, (_, limits) in own.items()}),
            change,
        )
        for point, own, change in zip(stable, responses, changes, strict=True)
        if sample
    )
    doubts = {
        "A stable fixed point may be missing; see `mads fixed-points`.": not points.complete,
        "Fixed points that are neutral, or that form a continuum, are left out: linearisation does not decide what "
        "becomes of them.": any(point.stability == "neutral" for point in points),
        "Where a limit is undecided, the point was followed that far and no further, so it may last longer.": any(
            limit and limit.kind == UNDECIDED for own in found for pair in own.limits.values() for limit in pair
        ),
        f"The time limit of {time_limit:g} s was reached. Raise it with --time-limit.": budget.is_spent,
    }
    return Robustness(
        model,
        tuple(faces.spans[0] for faces in windows.values()),
        found,
        points.complete,
        (*(note for note, applies in doubts.items() if applies), *notes),
        model.provenance(seed, location=LOCATION),
    )


def _window(model: Model, name: str, ends: Sequence[Any]) -> Faces:
    window = Window(model, {name: ends})
    span, value = window.spans[0], model.provenance().parameters.get(name)
    if value is None:
        raise InputError(f"'{name}' has no value of its own to move from. Give it one with --set {name}=VALUE.")
    if not span.low <= value <= span.high:
        raise InputError(
            f"The range of '{name}', {span.low:g} to {span.high:g}, does not hold the model's own value, {value:g}. "
            f"Widen the range, or choose another value with --set {name}=VALUE."
        )
    return Faces(window.family.system, window.spans)


def _response(
    model: Model, name: str, faces: Faces, point: FixedPoint, budget: Budget, seed: int
) -> tuple[Mapping[str, Any], tuple[Limit | None, Limit | None]]:
    """The derivative of the state in one parameter, and the limits below and above its value."""
    face, y = faces.beside(point.log_state.flat, np.clip([float(model.values[name])], *faces.ends))
    y = next(iter(solve_rows(face, y[None])[1]), y)
    slopes = _slopes(model, face, y)
    losses = {direction: stable_stretch(face, y, direction, budget)[1] for direction in (-1, 1)}
    below, above = (loss and limit_at(model, faces, loss, direction, seed) for direction, loss in losses.items())
    return slopes, (below, above)


def _slopes(model: Model, face: Equilibria, y: Floats) -> Mapping[str, Any]:
    """Of each agent's probabilities, and of each variable and each moment of a density."""
    logs, moved = face.log_state(y), sensitivity(face, y)[:, 0]
    change = np.zeros(face.system.size)
    change[face.used] = moved[: len(face.used)]
    slopes = ByAgent(model, face.system.velocity(face.coordinates(y), change) + 0)
    # The others are linear or quadratic in x or in log x, so a central difference is as good as exact.
    step = _STEP / max(1, np.abs(rises := log_slopes(face, y) @ moved).max())
    ends = observables(model, logs + step * np.array([rises, -rises]))
    others = {name: float(own[0] - own[1]) / (2 * step) for name, own in ends.items() if name not in model.labels}
    return FrozenMapping({**slopes, **others})


def _basin(sample: Basins, number: int) -> Share:
    return Share(sum(found.count for found in sample.attractors if found.fixed_point == number), sample.unsettled.total)


def _payoff_changes(
    model: Model, stable: list[FixedPoint], points: list[FixedPoint], budget: Budget, seed: int
) -> tuple[list[PayoffChange | None], list[str]]:
    try:
        search = TableSearch(model, seed)
    except InputError as reason:
        return [None] * len(stable), [str(reason)] * bool(stable)
    changes = []
    with progress.task("Searching for the smallest change to the payoffs", len(stable)) as advanced:
        for point in stable:
            nearest = sorted(points, key=lambda other: np.abs(other.state.flat - point.state.flat).sum())
            changes.append(
                search.smallest(point.log_state.flat, np.array([p.log_state.flat for p in nearest])[1:], budget)
            )
            advanced(1)
    missing = "Where no change to the payoffs is given, the local search found none. One may still exist."
    return changes, [missing] * (None in changes)
