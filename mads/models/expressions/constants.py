"""Exact constants as Arb balls. Signs are decided here, because sympy's own comparisons can be wrong."""

import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cmp_to_key, lru_cache, reduce
from math import prod
from typing import Any

import flint
import sympy as sp
from flint import arb, fmpq

from mads.rules.calculus import Arithmetic, evaluate

_PRECISIONS = (128, 1024, 16384)  # bits


def _number(constant: sp.Expr) -> arb:
    if constant.is_Rational or constant.is_Float:
        exact = sp.Rational(constant)
        return arb(fmpq(exact.p, exact.q))
    return {sp.pi: arb.pi, sp.E: arb.const_e}.get(constant, arb.nan)()


def _power(base: arb, exponent: arb | Fraction) -> arb:
    if isinstance(exponent, Fraction) and exponent.denominator == 1 and exponent > 0 and base.contains(0):
        return arb(0, base.abs_upper() ** int(exponent))  # Arb has no power of a ball that is centred on 0
    if base.contains(0) and not exponent > 0:
        return arb.nan()  # x^y has no limit as both go to 0
    return base ** (fmpq(exponent.numerator, exponent.denominator) if isinstance(exponent, Fraction) else exponent)


BALLS = Arithmetic(
    _number,
    {
        sp.Add: lambda *terms: sum(terms),
        sp.Mul: lambda *factors: prod(factors),
        sp.Max: lambda *values: reduce(arb.max, values),
        sp.Min: lambda *values: reduce(arb.min, values),
        sp.Abs: abs,
        sp.Pow: _power,
        **{getattr(sp, name): getattr(arb, name) for name in ("exp", "log", "sin", "cos", "tan", "cot", "tanh")},
    },
)


def ball(expression: sp.Expr, values: Mapping[sp.Symbol, arb] | None = None) -> arb:
    """At the working precision of `flint.ctx`. It is not finite where the expression is undefined or unknown."""
    try:
        return evaluate(expression, dict(values or {}), BALLS)
    except KeyError:
        return arb.nan()


def number(constant: sp.Expr) -> Any:
    """A flint rational where that is exact, and otherwise a ball."""
    return fmpq(constant.p, constant.q) if constant.is_Rational else ball(constant)


def in_sympy(rational: fmpq) -> sp.Rational:
    return sp.Rational(int(rational.p), int(rational.q))


def resolved(constant: sp.Expr) -> arb:
    """A ball that gives more digits than a float has, if any precision does."""
    for precision in _PRECISIONS:
        with flint.ctx.workprec(precision):
            value = ball(constant)
            if value.rel_accuracy_bits() > 60:
                break
    return value


def sign(constant: sp.Expr) -> int | None:
    """None for what is undefined, or cannot be told from 0 without being written so."""
    if constant.is_Rational:
        return int(constant.p > 0) - int(constant.p < 0)
    if constant in (sp.oo, -sp.oo):
        return int(sp.sign(constant))
    value = resolved(constant)
    return 1 if value > 0 else -1 if value < 0 else None


def to_float(constant: sp.Expr) -> float:
    if constant.is_Rational and constant.p.bit_length() - constant.q.bit_length() < 1000:
        return int(constant.p) / int(constant.q)
    return float(constant) if constant in (sp.oo, -sp.oo) else float(resolved(constant))


def applied(function: Callable[..., sp.Expr], *arguments: sp.Expr) -> sp.Expr:
    """`function(*arguments)`, with the side of each abs, min and max that constants settle."""
    if function is sp.Abs and arguments[0].is_number:
        return arguments[0] * (sign(arguments[0]) or 1) if resolved(arguments[0]).is_finite() else sp.nan
    if function in (sp.Min, sp.Max):
        constants, others = sp.sift(arguments, lambda argument: bool(argument.is_number), binary=True)
        if any(constant.has(sp.nan, sp.zoo) for constant in constants):
            return sp.nan
        ranked = sorted(constants, key=cmp_to_key(_order), reverse=function is sp.Max)
        return function(*ranked[:1], *others, evaluate=False) if others else ranked[0]
    return function(*arguments)


def _order(first: sp.Expr, second: sp.Expr) -> int:
    return sign(first - second) or 0


def substituted(expression: sp.Expr, values: Mapping[sp.Symbol, Any]) -> Any:
    """Like `xreplace`, with the signs of constants right."""
    if not expression.args:
        return values.get(expression, expression)
    parts = [substituted(part, values) for part in expression.args]
    is_unchanged = (expression.is_Add or expression.is_Mul) and all(map(operator.is_, parts, expression.args))
    return expression if is_unchanged else applied(expression.func, *map(sp.S, parts))


@lru_cache(4096)
def symbols_in(expression: sp.Basic) -> frozenset[sp.Symbol]:
    """Its `free_symbols`, which sympy works out anew at each look."""
    return frozenset(expression.free_symbols)
