"""Exact constants as Arb balls, at the working precision of `flint.ctx`."""

from collections.abc import Callable
from functools import reduce
from math import prod
from typing import Any

import sympy as sp
from flint import arb, fmpq

_FUNCTIONS: dict[Any, Callable[..., arb]] = {
    sp.Add: lambda *terms: sum(terms),
    sp.Mul: lambda *factors: prod(factors),
    sp.Max: lambda *values: reduce(arb.max, values),
    sp.Min: lambda *values: reduce(arb.min, values),
    sp.Abs: abs,
    sp.Pow: pow,
    **{getattr(sp, name): getattr(arb, name) for name in ("exp", "log", "sin", "cos", "tan", "tanh")},
    type(sp.pi): arb.pi,
    type(sp.E): arb.const_e,
}


def ball(expression: sp.Expr) -> arb:
    """A ball around the value of an expression. It is not finite where the expression is undefined or unknown."""
    if expression.is_Rational:
        return arb(fmpq(expression.p, expression.q))
    if expression.func not in _FUNCTIONS:
        return arb.nan()
    return _FUNCTIONS[expression.func](*map(ball, expression.args))


def number(constant: sp.Expr) -> Any:
    """A flint rational where that is exact, and otherwise a ball."""
    return fmpq(constant.p, constant.q) if constant.is_Rational else ball(constant)
