"""The robustness of each stable fixed point."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from mads.analysis.attractors.basins.result import Basins, Share
from mads.analysis.attractors.basins.sampling import STARTS, basins
from mads.analysis.bifurcations.diagram import LOCATION, bifurcations
from mads.analysis.bifurcations.implicit import Faces, log_slopes, sensitivity, solve_rows, window_over
from mads.analysis.bifurcations.result import BifurcationDiagram
from mads.analysis.bifurcations.window import Ranges, Window
from mads.analysis.equilibria.point import FixedPoint
from mads.analysis.equilibria.search import fixed_points
from mads.analysis.robustness.margins import (
    UNDECIDED,
    Limit,
    Loss,
    first_loss_on,
    lasts_to_the_end,
    limit_at,
    place_in,
    stable_stretch,
)
from mads.analysis.robustness.result import Robustness, StablePoint
from mads.analysis.robustness.tables import PayoffChange, TableSearch
from mads.analysis.states.by_agent import ByAgent, observables, variable_values
from mads.analysis.states.refinement import confirmed
from mads.common.errors import InputError
from mads.common.frozen import FrozenMapping
from mads.common.runtime import progress
from mads.common.runtime.budget import Budget
from mads.models.game.game import Floats
from mads.models.loading import ModelLike, load
from mads.models.spec.model import Model
from mads.numeric.solve.equilibria import Equilibria

TIME_LIMIT = 120.0
_SEARCH_SHARE, _DIAGRAMS_SHARE = 1 / 4, 1 / 3  # of the time limit
_SEARCHES = 5  # that seed a diagram. Its proof adds one wherever it misses a branch
_DIFFERENCE_STEP = 1e-5  # in log x
_SAME_LOSS = 1e-6  # of the parameter's scale


class _Response(NamedTuple):
    """Of one stable point to one parameter."""

    sensitivity: Mapping[str, Any]
    limits: tuple[Limit | None, Limit | None]
    is_complete: bool


@confirmed
def robustness(
    model: ModelLike, vary: Ranges | None = None, *, starts: int = STARTS, time_limit: float = TIME_LIMIT, seed: int = 0
) -> Robustness:
    """For each stable fixed point: its basin, its response to parameters, and the least change that ends it.

    model        a `Model`, or what `load` takes
    vary         {name: (low, high)}. Each parameter moves by itself, from the model's value, which its range must hold
    starts       how many random starts measure the basins
    time_limit   the seconds after which the work stops, which the result says in `undecided`
    seed         draws the starts

    >>> stag, hare = robustness("stag-hunt", {"alpha": (0.1, 1)})
    >>> stag.margins["alpha"], hare.margins["alpha"]
    ((None, 0.32123622...), (None, None))
    """
    model, budget = load(model), Budget(time_limit)
    model.refuse_time("fixed points")
    if vary and model.densities:
        model = window_over(model, vary, "fixed points").model
    windows = {name: _window(model, name, ends) for name, ends in (vary or {}).items()}
    points = fixed_points(model, time_limit=_SEARCH_SHARE * time_limit, seed=seed)
    numbers = [number for number, point in enumerate(points, 1) if point.stability == "stable" and not point.dimension]
    stable = [points[number - 1] for number in numbers]
    sample = basins(model, starts, seed=seed, points=points)
    responses: list[dict[str, _Response]] = [{} for _ in stable]
    with progress.task("Following the stable points", len(stable) * len(windows)) as advanced:
        for name, window in windows.items() if stable else ():
            diagram = _diagram(window, _DIAGRAMS_SHARE * time_limit / len(windows), seed)
            for point, by_parameter in zip(stable, responses, strict=True):
                by_parameter[name] = _response(window, diagram, point, budget, seed)
                advanced(1)
    changes, notes = _payoff_changes(model, stable, list(points), budget, seed)
    found = tuple(
        StablePoint(
            points[number - 1],
            _basin(sample, number),
            FrozenMapping({name: response.sensitivity for name, response in by_parameter.items()}),
            FrozenMapping({name: response.limits for name, response in by_parameter.items()}),
            FrozenMapping({name: response.is_complete for name, response in by_parameter.items()}),
            change,
        )
        for number, by_parameter, change in zip(numbers, responses, changes, strict=True)
    )
    is_decided = all(point.stability == "unstable" or point in stable for point in points if not point.dimension)
    is_decided &= not any(point.dimension for point in points)  # a verdict on a continuum is that of one point of it
    return Robustness(
        model,
        tuple(window.spans[0] for window in windows.values()),
        found,
        tuple(attractor for attractor in sample.attractors if attractor.fixed_point not in numbers),
        sample.unsettled,
        points.complete and is_decided,
        (*_doubts(points.complete, is_decided, found, budget), *notes),
        model.provenance(seed, location=LOCATION),
    )


def _doubts(is_complete: bool, is_decided: bool, found: Sequence[StablePoint], budget: Budget) -> Iterator[str]:
    if not is_complete:
        yield "A stable fixed point may be missing; see `mads fixed-points`."
    if not is_decided:
        yield (
            "Fixed points that are degenerate or neutral, or that form a continuum, are not assessed: they may "
            "attract, but linearisation does not decide what becomes of them."
        )
    limits = [limit for point in found for pair in point.limits.values() for limit in pair if limit]
    if any(limit.kind == UNDECIDED for limit in limits):
        yield "Where a limit is undecided, the point was followed that far and no further, so it may last longer."
    if budget.is_spent:
        yield f"The time limit of {budget.seconds:g} s was reached. Raise it with --time-limit."


def _window(model: Model, name: str, ends: Sequence[Any]) -> Window:
    window = Window(model, {name: ends})
    span, value = window.spans[0], model.provenance().parameters.get(name)
    if value is None:
        raise InputError(f"'{name}' has no value of its own to move from. Give it one with --set {name}=VALUE.")
    if not span.low <= value <= span.high:
        raise InputError(
            f"The range of '{name}', {span.low:g} to {span.high:g}, does not hold the model's own value, {value:g}. "
            f"Widen the range, or choose another value with --set {name}=VALUE."
        )
    return window


def _diagram(window: Window, time_limit: float, seed: int) -> BifurcationDiagram | None:
    """Its proof finds a loss of stability that is too brief for continuation to notice. No proof covers a grid."""
    if window.model.densities:
        return None
    span = window.spans[0]
    return bifurcations(
        window.model,
        {span.name: (span.low, span.high)},
        cycles=False,
        searches=_SEARCHES,
        time_limit=time_limit,
        seed=seed,
    )


def _response(
    window: Window, diagram: BifurcationDiagram | None, point: FixedPoint, budget: Budget, seed: int
) -> _Response:
    model, span = window.model, window.spans[0]
    faces = Faces(window.family.system, window.spans)
    face, y = faces.beside(point.log_state.flat, np.clip([float(model.values[span.name])], *faces.ends))
    y = next(iter(solve_rows(face, y[None])[1]), y)
    place = place_in(diagram, face, y) if diagram else None
    losses: list[Loss | None] = []
    for direction in (-1, 1):
        if diagram and place and diagram.complete and lasts_to_the_end(diagram.span, *place, direction):
            losses.append(None)
            continue
        loss = stable_stretch(face, y, direction, budget)[1]
        listed = first_loss_on(*place, direction) if place else None
        if listed and _replaces(listed, loss, direction, _SAME_LOSS * span.scale(listed.value)):
            loss = listed
        losses.append(loss)
    below, above = (loss and limit_at(window, loss, way, seed) for loss, way in zip(losses, (-1, 1), strict=True))
    is_complete = bool(diagram and place) and are_margins_complete(diagram, below, above)
    return _Response(_slopes(model, face, y), (below, above), is_complete)


def _replaces(listed: Loss, followed: Loss | None, direction: int, nearness: float) -> bool:
    """Whether the diagram's loss comes before the one that continuation met, or continuation got stuck at it."""
    if followed is None:
        return True
    lead = direction * (followed.value - listed.value)
    return lead > nearness or (followed.kind == UNDECIDED and lead > -nearness)


def are_margins_complete(diagram: BifurcationDiagram | None, below: Limit | None, above: Limit | None) -> bool:
    """Whether the diagram's proof covers all the values between two limits, and both limits are decided."""
    if diagram is None or diagram.open is None or any(limit and limit.kind == UNDECIDED for limit in (below, above)):
        return False
    low, high = below.value if below else diagram.span.low, above.value if above else diagram.span.high
    return not any(first < high and low < last for first, last in diagram.open)


def _slopes(model: Model, face: Equilibria, y: Floats) -> Mapping[str, Any]:
    """Of each agent's probabilities, and of each variable and each moment of a density."""
    logs, moved = face.log_state(y), sensitivity(face, y)[:, 0]
    change = np.zeros(face.system.size)
    change[face.used] = moved[: len(face.used)]
    slopes = ByAgent(model, face.system.velocity(face.coordinates(y), change) + 0)
    # Moments are linear or quadratic in x or in log x, so a central difference is as good as exact.
    rises = log_slopes(face, y) @ moved
    step = _DIFFERENCE_STEP / max(1, np.abs(rises).max())
    ends = observables(model, logs + step * np.array([rises, -rises]))
    moments = {name: float(up - down) / (2 * step) for name, (up, down) in ends.items() if name not in model.labels}
    variables = {name: float(slope) for name, slope in variable_values(model, slopes.flat).items()}
    return FrozenMapping({**slopes, **moments, **variables})


def _basin(sample: Basins, number: int) -> Share:
    return Share(sum(found.count for found in sample.attractors if found.fixed_point == number), sample.starts)


def _payoff_changes(
    model: Model, stable: list[FixedPoint], points: list[FixedPoint], budget: Budget, seed: int
) -> tuple[list[PayoffChange | None], list[str]]:
    """A change for each stable point, and notes on those that are missing."""
    if not stable:
        return [], []
    try:
        search = TableSearch(model, seed)
    except InputError as reason:
        return [None for _ in stable], [str(reason)]
    changes = []
    with progress.task("Searching for the smallest change to the payoffs", len(stable)) as advanced:
        for point in stable:
            _, *others = sorted(points, key=lambda other: np.abs(other.state.flat - point.state.flat).sum())
            logs = np.reshape([other.log_state.flat for other in others], (-1, model.game.size))
            changes.append(search.smallest(point.log_state.flat, logs, budget))
            advanced(1)
    if None in changes:
        return changes, ["Where no change to the payoffs is given, the local search found none. One may still exist."]
    return changes, []
