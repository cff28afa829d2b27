"""Whether formulas are defined, and have bounded slopes, up to the faces, as the theorems on convergence assume."""

from fractions import Fraction
from functools import reduce
from math import prod
from typing import Any

import sympy as sp
from mpmath import iv

from mads.models.expressions.constants import substituted
from mads.models.game.game import Game
from mads.rules.calculus import Arithmetic, evaluate
from mads.symbolic.derive.domain import Domain


class _Singular(Exception):
    pass


def has_bounded_slopes(game: Game) -> bool:
    """True only if no denominator, and no argument of a root or a logarithm, can vanish for probabilities in [0, 1]."""
    return all(_range(substituted(reward, game.constants), game) is not None for reward in game.distinct_rewards)


def is_defined_throughout(domain: Domain) -> bool:
    """True only if no orbit can meet a pole or the edge of a domain, even one that the simplified equations lack."""
    game = domain.game
    for expression, need in domain.conditions_on(game.interior):
        values = _range(expression, game)
        if values is None:
            return False
        if not {"nonzero": 0 not in values, "nonnegative": values.a >= 0, "positive": values.a > 0}[need]:
            return False
    return True


def _range(formula: sp.Expr, game: Game) -> Any | None:
    """For probabilities in [0, 1]. None if the formula may be singular there."""
    try:
        return evaluate(formula, dict.fromkeys(game.state_symbols, iv.mpf([0, 1])), _RANGES)
    except (_Singular, KeyError):
        return None


def _number(constant: sp.Expr) -> Any:
    return iv.mpf(constant.p) / constant.q if constant.is_Rational else +{sp.pi: iv.pi, sp.E: iv.e}[constant]


def _log(value: Any) -> Any:
    if value.a <= 0:
        raise _Singular
    return iv.log(value)


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(exponent, Fraction):
        if exponent.denominator == 1 and (exponent > 0 or 0 not in base):
            return base ** int(exponent)
        if exponent > 1 and base.a == 0:
            return iv.mpf([0, _power(base.b + 1, exponent).b])
        exponent = iv.mpf(exponent.numerator) / exponent.denominator
    return iv.exp(exponent * _log(base))


def _larger(one: Any, other: Any) -> Any:
    return iv.mpf([max(one.a, other.a), max(one.b, other.b)])


# mpmath's intervals keep their ends exactly, so that a square is never negative. Balls do not.
_RANGES = Arithmetic(
    _number,
    {
        sp.Add: lambda *terms: sum(terms),
        sp.Mul: lambda *factors: prod(factors),
        sp.Max: lambda *values: reduce(_larger, values),
        sp.Min: lambda *values: -reduce(_larger, (-value for value in values)),
        sp.Abs: abs,
        sp.Pow: _power,
        sp.exp: iv.exp,
        sp.log: _log,
        sp.sin: iv.sin,
        sp.cos: iv.cos,
        sp.tanh: lambda value: 1 - 2 / (iv.exp(2 * value) + 1),
    },
)
