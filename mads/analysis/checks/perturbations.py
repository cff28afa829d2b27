"""Predicted eigenvalues against the growth and rotation of small perturbations in the full nonlinear dynamics."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mads.analysis.checks.check import Check, Skipped
from mads.analysis.checks.flow import MAX_DENSE_SIZE, TIGHT
from mads.analysis.equilibria.result import FixedPoints
from mads.common.errors import ComputationError
from mads.models.game.game import Floats
from mads.models.spec.model import Model
from mads.numeric.integrate.orbits import orbit
from mads.numeric.system import System
from mads.symbolic.derivation import Derivation

_NUDGE = 1e-5
_RARE = 60.0  # in u: an absent action returns with a probability that no one else can notice
_MAX_CLOSED_FORMS, _MAX_POINTS = 4, 3


class Measurement(NamedTuple):
    value: complex  # an eigenvalue, or a map's multiplier
    tolerance: float


class Unmeasurable(Exception):
    """The message says why."""


def checks(derivation: Derivation, points: FixedPoints | None) -> Iterator[Check | Skipped]:
    model, uniform = derivation.model, derivation.at_uniform_play
    logs = np.log(np.array(model.game.uniform_play, dtype=float))
    tested = uniform is not None and bool(uniform.roots)
    if uniform is not None:
        values = [
            complex(value.xreplace(model.substitutions).n(20)) for roots in uniform.roots for value in roots.values
        ]
        upper = {complex(value.real + 0, abs(value.imag)) for value in values}
        for number, value in enumerate(sorted(upper, key=lambda z: (-z.real, -z.imag))[:_MAX_CLOSED_FORMS], 1):
            yield from _mode(model, logs, value, f"eigenvalue {number} at uniform play", "The closed form")
    chosen: dict[tuple[str, bool], int] = {}
    for number, point in enumerate(points or ()):
        if len(point.eigenvalues) and not (tested and np.allclose(point.log_state.flat, logs)):
            chosen.setdefault((point.stability, point.interior), number)
    for number in list(chosen.values())[:_MAX_POINTS]:
        assert points is not None
        point = points[number]
        yield from _mode(
            model, point.log_state.flat, point.eigenvalues[0], f"fixed point {number + 1}", "The leading eigenvalue"
        )


def _mode(model: Model, logs: Floats, predicted: complex, place: str, source: str) -> Iterator[Check | Skipped]:
    try:
        measured, tolerance = measure(model, logs, predicted)
    except (Unmeasurable, ComputationError) as reason:
        yield Skipped(f"Growth, {place}", str(reason))
        return
    names = ("Growth factor", "Angle per step") if model.game.discrete else ("Growth rate", "Frequency")
    method = f"{source}, against a small perturbation followed by the nonlinear equations."
    (growth, turning), (grown, turned) = (growth_and_turning(model, value) for value in (predicted, measured))
    yield Check(f"{names[0]}, {place}", growth, grown, tolerance, method)
    if abs(predicted.imag) > tolerance:
        yield Check(f"{names[1]}, {place}", turning, turned, tolerance / (growth if model.game.discrete else 1), method)


def growth_and_turning(model: Model, value: complex) -> tuple[float, float]:
    return (abs(value), abs(float(np.angle(value)))) if model.game.discrete else (value.real, abs(value.imag))


def measure(model: Model, logs: Floats, near: complex) -> Measurement:
    """The measured eigenvalue of a fixed point that is nearest to `near`."""
    game = model.evaluated
    present = np.isfinite(logs) | ~game.by_action(lambda learner: learner.dynamics.is_logarithmic)
    if game.size > MAX_DENSE_SIZE:
        raise Unmeasurable(f"The model has more than {MAX_DENSE_SIZE} actions.")
    if not np.isfinite(near):
        raise Unmeasurable(
            "The eigenvalue is undecided." if np.isnan(near) else "The growth is faster than any exponential."
        )
    found = [] if present.all() else _across_faces(System(game).in_values, logs, ~present)
    if present.sum() > game.agents:
        on_face = System(game.restrict(game.face_of(present))).in_values
        found.append(_within_face(on_face, on_face.coordinates(logs[present]), near))
    return min(found, key=lambda measurement: abs(measurement.value - near))


def _across_faces(system: System, logs: Floats, absent: np.ndarray) -> list[Measurement]:
    discrete = system.discrete
    absent_at = _RARE + system.rate * discrete  # one step of a map must leave it rare
    start, until = system.coordinates(np.where(absent, -absent_at, logs)), 1 if discrete else 1 / system.rate
    before, after = system.log_state(orbit(system, start, np.array([0, until]), TIGHT))[:, absent]
    rates = (after - before) / until
    if discrete:
        return [Measurement(factor, 1e-7 * max(1, factor)) for factor in np.exp(np.minimum(rates, 700))]
    return [Measurement(rate, 1e-7 * system.rate) for rate in rates]


def _within_face(system: System, u: Floats, near: complex) -> Measurement:
    """The Jacobian gives the direction to perturb in. What happens to the perturbation is the orbits' alone to say."""
    discrete, jacobian = system.discrete, system.tangent_jacobian(u)
    values, vectors = np.linalg.eig(jacobian)
    vector = vectors[:, np.abs(values + discrete - near).argmin()]
    frame = system.frame(u)
    scale = max(float(np.linalg.norm(jacobian, np.inf)), 1e-3 * system.rate)
    until = 1 if discrete else 1 / scale

    def moved(direction: Floats) -> Floats:
        nudge = np.zeros(len(u))
        nudge[frame.entries] = _NUDGE * direction
        if (system.game.has_formulas or system.has_kinks) and np.abs(
            system.jacobian(u + nudge) - system.jacobian(u - nudge)
        ).max() > 0.01 * scale:
            raise Unmeasurable("The equations have a kink there, so no one linearisation holds.")
        ahead, behind = (orbit(system, u + sign * nudge, np.array([until]), TIGHT)[0] for sign in (1, -1))
        change = (ahead - behind) / (2 * _NUDGE)
        return frame(change)

    factor = complex(vector.conj() @ (moved(vector.real) + 1j * moved(vector.imag)))
    tolerance = scale * 1e-6 + (1e-14 * (1 + np.abs(u).max()) / _NUDGE) / until
    tolerance += 2 * _NUDGE * scale * system.has_kinks  # where the slope has a kink, differences are of first order
    if tolerance > 1e-3 * scale:
        raise Unmeasurable("Its probabilities are too extreme for a small perturbation to survive rounding.")
    return Measurement(factor if discrete else np.log(factor) / until, tolerance)
