"""Predicted eigenvalues against the growth and rotation of small perturbations in the full nonlinear dynamics."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mads.analysis.checks.check import MAX_SIZE, TIGHT, Check, Outcome, Skipped
from mads.analysis.equilibria.point import FixedPoint
from mads.analysis.equilibria.result import FixedPoints
from mads.common.errors import ComputationError
from mads.models.game.game import Floats
from mads.models.spec.model import Model
from mads.numeric.integrate.orbits import orbit
from mads.numeric.system import System
from mads.symbolic.derivation import Derivation

_NUDGE = 1e-5  # in u; the nonlinear error of central differences is its square
_RARE = 300.0  # in u: an absent action returns with a probability that no one else can notice
_MAX_CLOSED_FORMS, _MAX_POINTS = 4, 3
_JUMP = 0.01  # in the Jacobian between the two sides of a point, relative to its size


class Measurement(NamedTuple):
    """`value` is an eigenvalue, or a map's multiplier. `scale` is the size of the rates around it."""

    value: complex
    tolerance: float
    scale: float


class Unmeasurable(Exception):
    """The message says why."""


def checks(derivation: Derivation, points: FixedPoints | None) -> Iterator[Outcome]:
    """Each closed form at uniform play, and the leading eigenvalue of one fixed point of each kind."""
    model, uniform = derivation.model, derivation.at_uniform_play
    tested = None
    if uniform is not None and uniform.roots:
        tested = model.game.from_linear(np.array(model.evaluated.uniform_play, dtype=float))
        roots = [value.xreplace(model.substitutions) for roots in uniform.roots for value in roots.values]
        upper = {complex(value.real + 0, abs(value.imag)) for value in (complex(root.n(20)) for root in roots)}
        for number, value in enumerate(sorted(upper, key=lambda z: (-z.real, -z.imag))[:_MAX_CLOSED_FORMS], 1):
            is_neutral = abs(model.game.time.margin(value)) <= 1e-15 * abs(value)
            yield from _mode(
                model, tested, value, is_neutral, f"eigenvalue {number} at uniform play", "The closed form"
            )
    chosen: dict[tuple[str, bool], tuple[int, FixedPoint]] = {}
    for number, point in enumerate(points or (), 1):
        logs = point.log_state.flat
        is_tested = tested is not None and tested.shape == logs.shape and np.allclose(logs, tested)
        if len(point.eigenvalues) and not is_tested:
            chosen.setdefault((point.stability, point.interior), (number, point))
    for number, point in list(chosen.values())[:_MAX_POINTS]:
        leading, is_neutral, place = point.eigenvalues[0], point.spectrum.signs[0] == 0, f"fixed point {number}"
        yield from _mode(point.model, point.log_state.flat, leading, is_neutral, place, "The leading eigenvalue")


def _mode(
    model: Model, logs: Floats, predicted: complex, is_neutral: bool, place: str, source: str
) -> Iterator[Outcome]:
    time = model.game.time
    try:
        measured, tolerance, scale = measure(model, logs, predicted)
    except (Unmeasurable, ComputationError) as reason:
        yield Skipped(f"Growth, {place}", str(reason))
        return
    method = f"{source}, against a small perturbation followed by the nonlinear equations."
    (growth, turning), (grown, turned) = (growth_and_turning(model, value) for value in (predicted, measured))
    check = Check(f"{time.growth_noun.capitalize()}, {place}", growth, grown, tolerance, method)
    yield check.if_telling(scale if is_neutral else time.margin(predicted))
    if abs(predicted.imag) > tolerance:
        name = f"{time.frequency_noun.capitalize()}, {place}"
        yield Check(name, turning, turned, tolerance * turning / abs(predicted.imag), method).if_telling()


def growth_and_turning(model: Model, value: complex) -> tuple[float, float]:
    time = model.game.time
    return float(time.dominance(value)), abs(float(time.frequency(value)))


def measure(model: Model, logs: Floats, near: complex) -> Measurement:
    """The measured eigenvalue of a fixed point that is nearest to `near`."""
    game = model.evaluated
    if game.size > MAX_SIZE:
        raise Unmeasurable(f"The model has more than {MAX_SIZE} actions.")
    if np.isnan(near):
        raise Unmeasurable("The eigenvalue is undecided.")
    if not np.isfinite(near):
        raise Unmeasurable("The growth is faster than any exponential.")
    present = np.isfinite(logs) | ~game.by_action(lambda learner: learner.dynamics.is_logarithmic)
    found = [] if present.all() else _across_faces(System(game).in_values, logs, ~present)
    if present.sum() > game.agents:
        on_face = System(game.restrict(game.face_of(present))).in_values
        found.append(_within_face(on_face, on_face.coordinates(logs[present]), near))
    return min(found, key=lambda measurement: abs(measurement.value - near))


def _across_faces(system: System, logs: Floats, absent: NDArray[np.bool_]) -> list[Measurement]:
    """The growth of each absent action, once it is brought back as a rare one."""
    time = system.time
    until = time.one_step(1 / system.rate)
    start = system.coordinates(np.where(absent, -_RARE - system.rate * until, logs))  # it is still rare at the end
    before, after = system.log_state(orbit(system, start, np.array([0, until]), TIGHT))[:, absent]
    rates = (after - before) / until
    values = time.value_of_exponent(rates)
    errors = 1e-7 * np.abs(rates) + 1e-12 * (_RARE / until + system.rate)
    tolerances = np.abs(time.value_of_exponent(rates + errors) - values) + 1e-300
    scale = time.size_of_values(system.rate)
    return [Measurement(value, tolerance, scale) for value, tolerance in zip(values, tolerances, strict=True)]


def _within_face(system: System, u: Floats, near: complex) -> Measurement:
    """The Jacobian gives the direction to perturb in. What happens to the perturbation is the orbits' alone to say."""
    time, frame, jacobian = system.time, system.frame(u), system.tangent_jacobian(u)
    if not np.isfinite(jacobian).all():
        raise Unmeasurable("The equations have no finite slope there.")
    eigenvalues, vectors = np.linalg.eig(jacobian)
    vector = vectors[:, np.abs(time.values(eigenvalues) - near).argmin()]
    scale = max(float(np.linalg.norm(jacobian, np.inf)), 1e-3 * system.rate)
    until = time.one_step(1 / scale)

    def moved(direction: Floats) -> Floats:
        nudge = _NUDGE * direction @ frame.basis
        if system.game.has_formulas or system.has_kinks:
            sides = system.jacobian(np.array([u + nudge, u, u - nudge]))
            if not np.ptp(sides, axis=0).max() <= _JUMP * scale:
                raise Unmeasurable("The equations have a kink there, so no one linearisation holds.")
        ahead, behind = (orbit(system, u + sign * nudge, np.array([until]), TIGHT)[0] for sign in (1, -1))
        return frame((ahead - behind) / (2 * _NUDGE))

    factor = complex(vector.conj() @ (moved(vector.real) + 1j * moved(vector.imag)))
    rounding = 1e-14 * (1 + np.abs(u).max()) / _NUDGE
    tolerance = scale * 1e-6 + rounding / until
    if system.has_kinks:  # where the slope has a kink, differences are of first order in the nudge
        tolerance += 2 * _NUDGE * max(scale, system.rate)
    if tolerance > 0.1 * scale or rounding / until > 1e-3 * scale:
        raise Unmeasurable("Its probabilities are too extreme for a small perturbation to survive rounding.")
    return Measurement(time.value_of_exponent(np.log(factor + 1e-300) / until), tolerance, time.size_of_values(scale))
