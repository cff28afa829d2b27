"""Users' own predictions, written as `quantity = expression`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import sympy as sp

from mads.analysis.checks import flow, perturbations
from mads.analysis.checks.check import TIGHT, Check
from mads.analysis.equilibria.point import FixedPoint
from mads.analysis.equilibria.result import FixedPoints
from mads.analysis.orbits.simulation import follow
from mads.analysis.states.faces import OnFace
from mads.analysis.states.starts import log_start
from mads.common.errors import ComputationError, InputError, excerpt, suggest
from mads.models.expressions.parameters import value_of
from mads.models.expressions.parsing import exact
from mads.models.game.game import Floats
from mads.models.spec.model import Model
from mads.numeric.system import System
from mads.numeric.timescale import time_scale

TOLERANCE = 1e-6  # relative to the prediction, or absolute if that is 0
_DRIFT = 1e-9  # of a conserved quantity along an orbit
_SPAN = 50  # time scales for which it is followed
QUANTITIES = ("growth_rate", "frequency", "divergence", "fixed_points", "stable_points", "constant")


@dataclass(frozen=True)
class Prediction:
    """`quantity` is one of QUANTITIES or an expression in the probabilities. Parameters have their values."""

    text: str
    quantity: str | sp.Expr
    expression: sp.Expr


def parse(model: Model, text: str) -> Prediction:
    place = f"Prediction '{excerpt(text)}'"
    left, equals, right = (part.strip() for part in text.partition("="))
    if not equals:
        raise InputError(f"{place} has no '='. Write it as growth_rate = -alpha, or X[1] = 1/2.")

    def expression(side: str, with_state: bool) -> sp.Expr:
        parsed = exact(side, place)
        for name in sorted(map(str, parsed.free_symbols)):
            is_state = "[" in name or name.startswith("payoff(") or name in ("welfare", *model.game.variable_values)
            if name not in model.parameters and not (with_state and is_state):
                raise InputError(f"{place}: unknown name '{name}'. {suggest(name, [*model.parameters, *QUANTITIES])}")
        return model.in_state_symbols(value_of(parsed, model.substitutions, place), place)

    quantity = left if left in QUANTITIES else expression(left, with_state=True)
    if not isinstance(quantity, str) and not quantity.free_symbols:
        raise InputError(
            f"{place} measures nothing. On the left, name a probability, a variable or one of {', '.join(QUANTITIES)}."
        )
    return Prediction(text, quantity, expression(right, with_state=left == "constant" or left not in QUANTITIES))


def check(
    model: Model, prediction: Prediction, points: FixedPoints | None, at: int, tolerance: float, seed: int
) -> Check:
    """`at` is the number of the fixed point that the prediction speaks of, as `fixed_points` lists them, from 1."""
    quantity, floor = prediction.quantity, 0.0
    if quantity == "constant":
        predicted, measured, method = _along_orbit(model, prediction.expression, seed)
        return Check(prediction.text, predicted, measured, max(_DRIFT, tolerance * abs(predicted)), method)
    if not isinstance(quantity, str):
        logs = _point(model, points, at).log_state.flat
        predicted, measured = (_function(model, side)(logs) for side in (prediction.expression, quantity))
        method = f"Both sides at fixed point {at}."
    else:
        predicted = float(prediction.expression)
        measured, floor, method = _measure(model, quantity, points, at, seed)
    found = Check(prediction.text, predicted, measured, max(floor, tolerance * (abs(predicted) or 1)), method)
    if found.passed and floor > abs(predicted) / 2 > 0:
        raise ComputationError(f"'{prediction.text}' cannot be tested: the measurement is only good to {floor:.1g}.")
    return found


def _point(model: Model, points: FixedPoints | None, at: int) -> FixedPoint:
    model.refuse_time("fixed points")
    if points is None or not 1 <= at <= len(points):
        raise InputError(f"There is no fixed point number {at}. `mads fixed-points` lists them.")
    return points[at - 1]


def _function(model: Model, expression: sp.Expr) -> Callable[[Floats], float]:
    """Of a flat state, in arbitrary precision, so that probabilities below the range of floats count."""
    game = model.game
    entries = {symbol: entry for entry, symbol in enumerate(game.state_symbols) if symbol in expression.free_symbols}

    def at(logs: Floats) -> float:
        state = {
            symbol: sp.exp(sp.Float(logs[entry])) if entry < game.actions else sp.Float(logs[entry])
            for symbol, entry in entries.items()
        }
        value = expression.xreplace(state).evalf()
        return float(value) if value.is_real else np.nan

    return at


def _along_orbit(model: Model, expression: sp.Expr, seed: int) -> tuple[float, float, str]:
    start = log_start(model, seed)
    face = OnFace(model.evaluated, start)
    times = model.game.time.distinct(np.linspace(0, _SPAN * time_scale(face.system, face.u(start)), 51))
    value_at = _function(model, expression)
    values = np.array([value_at(logs) for logs in follow(model.evaluated, start, times, TIGHT)])
    method = f"Its value at the start, against its furthest value up to t = {times[-1]:.3g}."
    return values[0], values[np.abs(values - values[0]).argmax()], method


def _measure(model: Model, quantity: str, points: FixedPoints | None, at: int, seed: int) -> tuple[float, float, str]:
    """The measurement, its own tolerance, and its method."""
    if quantity == "divergence":
        if model.game.discrete:
            raise InputError("A map has no divergence. Predict its growth_rate instead.")
        found = flow.volume(System(model.evaluated).in_values, flow.interior_start(model, seed))
        if not isinstance(found, Check):
            raise ComputationError(f"The divergence cannot be measured. {found.reason}")
        return found.measured, found.tolerance, "The shrinking of a small box of starts in information space."
    if quantity in ("fixed_points", "stable_points"):
        model.refuse_time("fixed points")
        if points is None:
            raise ComputationError("The model is too large for its fixed points to be counted.")
        count = sum(quantity == "fixed_points" or point.stability == "stable" for point in points)
        return count, 0, "Counted; none is missing." if points.complete else "Counted; some may be missing."
    point = _point(model, points, at)
    try:
        value, floor, _ = perturbations.measure(model, point.log_state.flat, next(iter(point.eigenvalues), np.nan))
    except perturbations.Unmeasurable as reason:
        raise ComputationError(f"The {quantity} at fixed point {at} cannot be measured. {reason}") from None
    growth, turning = perturbations.growth_and_turning(model, value)
    method = f"A small perturbation of fixed point {at} along its leading mode."
    return growth if quantity == "growth_rate" else turning, floor, method
