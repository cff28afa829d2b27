"""A model's expressions in floats, for many values of its parameters at once.

A model's own arithmetic is exact: 1/(a + b - 0.3) is undefined at a = 0.1 and b = 0.2, where floats give 2e16. So each
number carries an estimate of its rounding error, and the rows in which floats might mislead are marked as doubtful.
"""

import math
from collections.abc import Callable, Mapping, Set
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from mads.models.expressions.parsing import FUNCTIONS, MAX_MAGNITUDE, symbol
from mads.models.game.game import Floats
from mads.models.spec.model import Model

ACCURACY = 1e-13
_ROUNDING, _UNDERFLOW = np.finfo(float).eps, 1e-300
# These are defined everywhere, and so can take arguments that have lost their digits.
_HARMLESS = {sp.Add: np.add, sp.Mul: np.multiply, sp.Min: np.minimum, sp.Max: np.maximum}
_DELICATE = {sp.Pow: np.power} | {f: getattr(np, name) for name, f in FUNCTIONS.items() if f not in _HARMLESS}


class Estimate(NamedTuple):
    value: Any  # a float, or one for each row
    error: Any


class Rounded:
    """`values` has an array [row] for each varied parameter. `moving` holds these and all that they define."""

    def __init__(self, model: Model, values: Mapping[str, Floats], moving: Set[sp.Symbol]) -> None:
        self._model, self._moving = model, moving
        self._known = {symbol(name): Estimate(value, _ROUNDING * abs(value)) for name, value in values.items()}
        self.doubtful = np.zeros(max(map(len, values.values())), bool)

    def __call__(self, expression: sp.Expr) -> Estimate:
        with np.errstate(all="ignore"):
            if expression not in self._known:
                self._known[expression] = self._computed(expression)
        self.doubt_unless(abs(self._known[expression].value) < MAX_MAGNITUDE / 2)
        return self._known[expression]

    def doubt_unless(self, condition: Any) -> None:
        self.doubtful |= np.logical_not(condition)

    def accurate(self, estimate: Estimate) -> Estimate:
        self.doubt_unless(estimate.error <= ACCURACY * abs(estimate.value))
        return estimate

    def _computed(self, expression: sp.Expr) -> Estimate:
        if self._moving.isdisjoint(expression.free_symbols):
            number = expression.xreplace(self._model.substitutions)
            if number.free_symbols:  # a part of a reward formula that depends on the state: any number will do
                return Estimate(0.5 + 0.4 * math.sin(len(self._known)), 0.0)
            value = float(number) if number.is_real else math.nan
            return Estimate(value, 0.0 if number.is_Integer and abs(value) < 2**53 else _ROUNDING * abs(value))
        if expression.is_Symbol:
            return self(self._model.parameters[expression.name])
        arguments = map(self, expression.args)
        if expression.func in _HARMLESS:
            return reduce(partial(_applied, _HARMLESS[expression.func]), arguments)
        if expression.func in _DELICATE:
            return self.accurate(_applied(_DELICATE[expression.func], *map(self.accurate, arguments)))
        return Estimate(math.nan, math.nan)  # sympy has made another function of it, such as cot


def _applied(function: Callable[..., Any], *arguments: Estimate) -> Estimate:
    """The error is what moving each argument by its own error does."""
    values = [argument.value for argument in arguments]
    value = function(*values)
    moved = (function(*values[:k], given + error, *values[k + 1 :]) for k, (given, error) in enumerate(arguments))
    return Estimate(value, sum(abs(other - value) for other in moved) + _ROUNDING * abs(value) + _UNDERFLOW)
