"""Reward formulas at the faces of the simplices, where they may be 0/0, lose their digits, or have no bound."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

import sympy as sp

from mads.common.runtime.budget import bounded
from mads.models.expressions.constants import substituted
from mads.models.game.limits import Approach, Simplices


def may_be_singular(formula: sp.Expr, state: set[sp.Symbol]) -> bool:
    """Whether one of these symbols stands in a denominator or a logarithm."""
    denominators = [power.base for power in formula.atoms(sp.Pow) if not power.exp.is_positive]
    return any(not state.isdisjoint(part.free_symbols) for part in (*denominators, *formula.atoms(sp.log)))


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
            cancelled = bounded(sp.cancel, form, seconds=0.5)
            if cancelled is not None and not may_be_singular(cancelled, state):
                return cancelled
    delicate = [power.base for power in formula.atoms(sp.Pow)] + [log.args[0] for log in formula.atoms(sp.log)]
    return formula.xreplace({part: _without_cancellation(part, used) for part in delicate if part.is_Add})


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
    used = _used_by(formula, simplices)
    absent = absent.intersection(name for simplex in used for name in simplex)
    if not absent or not may_be_singular(formula, set(formula.free_symbols - constants.keys())):
        return formula
    limit = _limit_if_undefined(substituted(formula, constants), used, absent)
    return formula if limit is None else limit


@lru_cache(4096)
def _limit_if_undefined(formula: sp.Expr, simplices: Simplices, absent: frozenset[sp.Symbol]) -> sp.Expr | None:
    approach = Approach(simplices, absent)
    return None if approach.is_defined(formula) else approach.limit(formula)


def _used_by(formula: sp.Expr, simplices: Simplices) -> Simplices:
    return tuple(simplex for simplex in simplices if not formula.free_symbols.isdisjoint(simplex))
