"""Reward formulas at the faces of the simplices, where they may be 0/0, lose their digits, or have no bound."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

import sympy as sp

from mads.common.runtime.budget import bounded
from mads.models.expressions.constants import substituted, symbols_in
from mads.models.game.limits import Approach, Simplices
from mads.rules.calculus import is_rational


def may_be_singular(formula: sp.Expr, state: set[sp.Symbol]) -> bool:
    """Whether one of these symbols stands in a denominator or a logarithm."""
    return not state.isdisjoint(_delicate_symbols(formula))


@lru_cache(4096)  # it is asked on every face
def _delicate_symbols(formula: sp.Expr) -> frozenset[sp.Symbol]:
    denominators = [power.base for power in formula.atoms(sp.Pow) if not power.exp.is_positive]
    return frozenset().union(*(part.free_symbols for part in (*denominators, *formula.atoms(sp.log))))


@lru_cache(4096)
def regularised(formula: sp.Expr, simplices: Simplices) -> sp.Expr:
    """The same function on the simplices: without the denominators that cancel, and with 1 - x as a sum."""
    state = {name for simplex in simplices for name in simplex}
    if not may_be_singular(formula, state):
        return formula
    used = _used_by(formula, simplices)
    eliminated = {simplex[-1]: 1 - sp.Add(*simplex[:-1]) for simplex in used}
    if formula.is_rational_function(*(formula.free_symbols & state)):
        for form in (formula, formula.xreplace(eliminated)):
            cancelled = bounded(_cancelled, form, state, seconds=0.5)
            if cancelled is not None and not may_be_singular(cancelled, state):
                return cancelled
    delicate = [power.base for power in formula.atoms(sp.Pow)] + [log.args[0] for log in formula.atoms(sp.log)]
    return formula.xreplace({part: _without_cancellation(part, used) for part in delicate if part.is_Add})


def _cancelled(formula: sp.Expr, state: set[sp.Symbol]) -> sp.Expr | None:
    """None if it is soon clear that the state stays in the denominator, as it mostly does."""
    if is_rational(formula) and formula.free_symbols:
        names = sorted(formula.free_symbols, key=str)
        with suppress(ZeroDivisionError):
            degrees = sp.field(names, sp.QQ)[0].from_expr(formula).denom.degrees()
            if any(degree and name in state for name, degree in zip(names, degrees, strict=True)):
                return None
    return sp.cancel(formula)


def _without_cancellation(total: sp.Expr, simplices: Sequence[Sequence[sp.Symbol]]) -> sp.Expr:
    """c + sum k_i x_i as sum (c + k_i) x_i, if that has terms of one sign, and vanishes on a face."""
    coefficients = defaultdict(int, total.as_coefficients_dict())
    terms = {term for term, coefficient in coefficients.items() if coefficient}
    for simplex in simplices:
        weights = [coefficients[1] + coefficients[name] for name in simplex]
        if terms <= {1, *simplex} and min(weights) * max(weights) == 0:
            return sp.Add(*(weight * name for weight, name in zip(weights, simplex, strict=True)))
    return total


def limit_on_face(
    formula: sp.Expr, simplices: Simplices, absent: frozenset[sp.Symbol], constants: Mapping[sp.Symbol, sp.Expr]
) -> sp.Expr:
    """The formula itself if it is defined on the face, and else its limit there, which may be infinite.

    NaN if the limit depends on the way in which the face is approached, or cannot be found.
    """
    if _delicate_symbols(formula) <= constants.keys():
        return formula
    used = _used_by(formula, simplices)
    absent = absent.intersection(name for simplex in used for name in simplex)
    if not absent:
        return formula
    evaluated = formula if symbols_in(formula).isdisjoint(constants) else substituted(formula, constants)
    limit = _limit_if_undefined(evaluated, used, absent)
    return formula if limit is None else limit


@lru_cache(4096)
def _limit_if_undefined(formula: sp.Expr, simplices: Simplices, absent: frozenset[sp.Symbol]) -> sp.Expr | None:
    approach = Approach(simplices, absent)
    return None if approach.is_defined(formula) else approach.limit(formula)


def _used_by(formula: sp.Expr, simplices: Simplices) -> Simplices:
    names = symbols_in(formula)
    return tuple(simplex for simplex in simplices if not names.isdisjoint(simplex))
