"""The two things that are done to every expression: it is differentiated, and it is evaluated in some arithmetic."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeAlias

import sympy as sp

from mads.rules.language import Offset, OverActions


class Chain(sp.Expr):
    """A slope times a change. Without a change it is 0, even where the slope is infinite.

    It is no `sp.Function`, which takes many times as long to make.
    """

    is_real = is_commutative = True

    def __new__(cls, slope: Any, change: Any, evaluate: bool = True) -> Any:
        return sp.S.Zero if evaluate and change == 0 else super().__new__(cls, sp.S(slope), sp.S(change))


class Defined(sp.Function):
    """0 where its argument is a real number, and undefined elsewhere. It keeps a domain that sympy would cancel."""

    is_real = True


Changes: TypeAlias = Mapping[Hashable, sp.Expr]  # of one quantity, along each direction in which it changes


def gradient(expression: sp.Expr, known: dict[sp.Expr, Changes]) -> Changes:
    """Forward differentiation along several directions at once. Every derivative that runs is made here.

    `known` has the changes of the symbols that move, and gains those of each part.
    """
    if expression not in known:
        known[expression] = _by_chain_rule(expression, known) if expression.args else {}
    return known[expression]


def tangent(expression: sp.Expr, changes: Mapping[sp.Symbol, sp.Expr]) -> sp.Expr:
    """The change of an expression, to first order, when some of its symbols change."""
    known: dict[sp.Expr, Changes] = {symbol: {0: change} for symbol, change in changes.items()}
    return gradient(expression, known).get(0, sp.S.Zero)


def _by_chain_rule(expression: sp.Expr, known: dict[sp.Expr, Changes]) -> Changes:
    if isinstance(expression, Offset | Defined):
        return {}
    parts = expression.args
    terms: defaultdict[Hashable, list[sp.Expr]] = defaultdict(list)
    for position, part in enumerate(parts):
        changes = gradient(part, known)
        if not changes:
            continue
        others = parts[:position] + parts[position + 1 :]
        for direction, change in changes.items():
            if expression.is_Add:
                term = change
            elif isinstance(expression, OverActions):
                term = expression.func(change)
            elif expression.is_Mul or isinstance(expression, Chain):
                term = _product([*others, change])
            else:
                term = Chain(slope(expression, position), change)
            terms[direction].append(term)
    totals = {
        direction: summands[0] if len(summands) == 1 else sp.Add(*summands) for direction, summands in terms.items()
    }
    return {direction: total for direction, total in totals.items() if total is not sp.S.Zero}


def _product(factors: list[sp.Expr]) -> sp.Expr:
    """Most changes are 1, and sympy is slow to find that out."""
    factors = [factor for factor in factors if factor is not sp.S.One]
    return factors[0] if len(factors) == 1 else sp.Mul(*factors)


@lru_cache(4096)
def slope(call: sp.Expr, position: int) -> sp.Expr:
    """The derivative of a function or a power in one of its arguments."""
    stand_ins = tuple(part if part.is_number else _stand_in(place) for place, part in enumerate(call.args))
    return _general_slope(call.func, stand_ins, position).xreplace(dict(zip(stand_ins, call.args, strict=True)))


@cache
def _stand_in(position: int) -> sp.Dummy:
    return sp.Dummy(f"argument{position}", real=True)


@lru_cache(4096)
def _general_slope(function: Any, arguments: tuple[sp.Expr, ...], position: int) -> sp.Expr:
    """The table of derivatives is sympy's."""
    return sp.powsimp(function(*arguments).diff(arguments[position]))


class Arithmetic(NamedTuple):
    """`number` converts a sympy number. `operations` has a function for each kind of sympy node.

    A rational exponent reaches the operation for `sympy.Pow` as a `Fraction`.
    """

    number: Callable[[sp.Expr], Any]
    operations: Mapping[Any, Callable[..., Any]]


def evaluate(expression: sp.Expr, known: dict[sp.Expr, Any], arithmetic: Arithmetic) -> Any:
    """`known` has the value of each symbol, and gains that of each part, so that nothing is worked out twice."""
    if expression not in known:
        if expression.is_Symbol:
            raise KeyError(expression)
        if not expression.args:
            known[expression] = arithmetic.number(expression)
        elif expression.is_Pow and expression.exp.is_Rational:
            base = evaluate(expression.base, known, arithmetic)
            known[expression] = arithmetic.operations[sp.Pow](base, Fraction(expression.exp.p, expression.exp.q))
        else:
            arguments = [evaluate(part, known, arithmetic) for part in expression.args]
            known[expression] = arithmetic.operations[expression.func](*arguments)
    return known[expression]


def has_kinks(expression: sp.Expr) -> bool:
    return bool(expression.has(sp.Abs, sp.Min, sp.Max))


def is_rational(expression: sp.Expr) -> bool:
    """Whether rational arguments give it a rational value, by + - * / alone."""
    if expression.is_Pow:
        return bool(expression.exp.is_Integer) and is_rational(expression.base)
    if isinstance(expression, sp.Add | sp.Mul | OverActions | Chain):
        return all(map(is_rational, expression.args))
    return bool(expression.is_Symbol or expression.is_Rational)
