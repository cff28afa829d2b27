"""The fixed points, cycles and chaos that are reported, against the independent integration."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mads.analysis.checks.check import Check, Outcome, Skipped
from mads.analysis.checks.independent import Work, equations_of
from mads.analysis.checks.orbits import TOLERANCE, Ruler, is_firm, nudged
from mads.analysis.equilibria.result import FixedPoints
from mads.analysis.orbits.simulation import Trajectory
from mads.analysis.states.by_agent import observables
from mads.models.game.game import Floats
from mads.models.spec.model import Model

_WORK = 4e5  # for each check
_MOST_POINTS = 200
_AT_REST = 1e-7  # the drift of a fixed point in its fastest time scale
_ARRIVED = 1e-2  # the distance, in probabilities and in shares of a variable's motion, at which a reader sees no other
_RETURNED = 0.02  # the same for a cycle's return, as a share of its diameter
_PERIOD = 1e-3  # the relative error in a period, which is shown to four digits
_PAIRS, _E_FOLDS, _APART = 16, 16, 1e-10  # pairs of orbits then end 1e-3 apart, where growth is still linear
_IN_PAIRS = 1e-5  # their tolerance. All take the same steps, so a pair's errors cancel in its difference
_TOO_LONG = "It takes too long for a quick independent integration."


class Ending(NamedTuple):
    """An attractor, as it is reported. `logs` [state, entry] lie on it, and `exponent` is the largest of chaos."""

    name: str
    model: Model
    kind: str
    logs: Floats
    period: float | None = None
    exponent: float | None = None


def rest(points: FixedPoints, time_scale: float, visited: Floats | None = None) -> Iterator[Outcome]:
    """Each fixed point must stay where it is. The states `visited` by an orbit show how far variables can move."""
    chosen = [points[int(index)] for index in np.unique(np.linspace(0, len(points) - 1, _MOST_POINTS).round())]
    name, game, equations = "Drift of the fixed points", points.model.evaluated, equations_of(points.model)
    logs = np.array([point.log_state.flat for point in chosen])
    eigenvalues = (game.time.eigenvalues(point.eigenvalues[np.isfinite(point.eigenvalues)]) for point in chosen)
    spans = np.array([game.time.span(np.abs(each).max(initial=1 / time_scale)) for each in eigenvalues])
    found = equations.after(logs, spans, TOLERANCE / 100, Work(_WORK))
    others = [visited] if visited is not None and visited.shape[1] == game.size else []
    gaps = Ruler(game, np.vstack([logs, *others])).gaps(logs, found)
    is_known = ~np.isnan(gaps)
    if is_known.any():
        method = f"How far a fixed point moves in its own time scale, at most, under {equations.source}."
        yield Check(name, 0, float(gaps[is_known].max()), _AT_REST, method)
    if not is_known.all():
        yield Skipped(f"{name}, {(~is_known).sum()} of them", "The equations have no finite value there as written.")


def has_arrived(orbit: Trajectory, model: Model, logs: Floats) -> bool:
    """Whether the orbit ends at this state of the model."""
    shown = orbit.log_state.flat
    return bool(
        (np.abs(_seen(model, logs) - _seen(orbit.model, shown[-1])) < _ARRIVED * _sizes(orbit.model, shown)).all()
    )


def arrival(orbit: Trajectory, end: Ending, points: FixedPoints | None) -> Outcome:
    """Play is said to come to rest at a state. Followed on, it must neither leave it nor rest elsewhere."""
    model, shown, name = orbit.model, orbit.log_state.flat, end.name
    equations = equations_of(model)
    times = model.game.time.distinct(np.linspace(0, orbit.times[-1] - orbit.times[0], 33))
    found = equations.along(shown[-1], times, TOLERANCE, Work(_WORK))
    reached = int((~np.isnan(found).any(axis=1)).sum())
    if reached < 2:
        return Skipped(name, _TOO_LONG)
    times, found = times[:reached], found[:reached]
    sizes = _sizes(model, np.vstack([shown, found]))

    def distance(other: Model, logs: Floats, sample: int = -1) -> float:
        return float((np.abs(_seen(other, logs) - _seen(model, found[sample])) / sizes).max())

    method = f"The distance from it, once the orbit has been followed on by scipy under {equations.source}."
    check = Check(name, 0, distance(end.model, end.logs[0]), _ARRIVED, method)
    stable = [point for point in points or () if point.stability == "stable" and not point.dimension]
    rests_elsewhere = any(distance(point.model, point.log_state.flat) < _ARRIVED / 10 for point in stable)
    has_left = distance(end.model, end.logs[0], 0) < _ARRIVED < check.measured / 10
    ruler = Ruler(model.evaluated, shown)
    if check.passed or ((rests_elsewhere or has_left) and is_firm(equations, ruler, times, found, Work(_WORK))[-1]):
        return check
    return Skipped(name, "The approach is too slow or too sensitive for a quick independent integration.")


def motions(endings: Sequence[Ending]) -> Iterator[Outcome]:
    for ending in endings:
        if ending.kind == "cycle" and ending.period:
            yield _period(ending, ending.period)
        elif ending.kind == "chaotic" and ending.exponent:
            yield _parting(ending, ending.exponent)
        elif ending.kind in ("torus", "heteroclinic"):
            yield Skipped(
                f"Kind of motion, {ending.name}", "No quick measurement tells a torus or a heteroclinic cycle."
            )


def _period(cycle: Ending, period: float) -> Outcome:
    """The time of the closest return between 0.9 and 1.1 periods."""
    name, game, equations = f"Period, {cycle.name}", cycle.model.evaluated, equations_of(cycle.model)
    times = game.time.distinct(period * np.append(np.linspace(0, 0.88, 45), np.linspace(0.9, 1.1, 2001)))
    found = equations.along(cycle.logs[0], times, TOLERANCE, Work(2 * _WORK))
    if np.isnan(found).any():
        return Skipped(name, _TOO_LONG)
    offsets = Ruler(game, found).places(found)
    offsets -= offsets[0].copy()
    late = np.flatnonzero(times >= 0.9 * period)
    distances = np.linalg.norm(offsets, axis=1)
    best = late[distances[late].argmin()]
    has_returned = distances[best] < _RETURNED * distances.max()
    method = f"The time after which scipy, under {equations.source}, returns to a state of the cycle."
    return Check(name, period, float(times[best]) if has_returned else np.nan, _PERIOD * period, method)


def _parting(chaos: Ending, exponent: float) -> Outcome:
    """Finite-time exponents scatter widely, so the prediction need only lie among them."""
    name, game, equations = f"Largest exponent, {chaos.name}", chaos.model.evaluated, equations_of(chaos.model)
    starts = chaos.logs[np.linspace(0, len(chaos.logs) - 1, _PAIRS).round().astype(int)]
    states = np.vstack([starts, nudged(game, starts, _APART, np.random.default_rng(0))])
    half = game.time.span(2 * exponent / _E_FOLDS)
    ruler, work, gaps = Ruler(game, chaos.logs), Work(5 * _WORK), []
    for _ in range(2):  # the first half turns each difference into the direction that grows
        states = equations.after(states, np.full(len(states), half), _IN_PAIRS, work)
        gaps.append(ruler.gaps(states[:_PAIRS], states[_PAIRS:]))
    is_measured = (gaps[0] > 0) & (gaps[1] > 0)
    if is_measured.sum() < _PAIRS / 2:
        return Skipped(name, _TOO_LONG)
    rates = np.log(gaps[1][is_measured] / gaps[0][is_measured]) / half
    method = f"The nearest among the rates at which {len(rates)} pairs of close orbits part, under {equations.source}."
    return Check(name, exponent, float(rates[np.abs(rates - exponent).argmin()]), exponent / 2, method)


def _seen(model: Model, logs: Floats) -> Floats:
    """[..., quantity]: probabilities, moments and variables, which are the same on any grid."""
    return np.stack(list(observables(model, logs).values()), axis=-1)


def _sizes(model: Model, logs: Floats) -> Floats:
    """1 for a probability, and for each other quantity how far it moves among these states."""
    seen, is_probability = (
        _seen(model, logs),
        np.isin(list(observables(model, logs[0])), model.labels[: model.game.actions]),
    )
    sizes = np.ptp(seen, axis=0) + _ARRIVED * np.abs(seen).max(axis=0)
    return np.where(is_probability | (sizes == 0), 1, sizes)
