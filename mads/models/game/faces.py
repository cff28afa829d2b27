"""Reward formulas at the faces of the simplices, where they may be 0/0, lose their digits, or have no bound."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

import flint
import sympy as sp

from mads.common.runtime.budget import bounded
from mads.models.expressions.constants import ball, substituted
from mads.rules.calculus import has_kinks

Simplices = tuple[tuple[sp.Symbol, ...], ...]  # each agent's probabilities


def may_be_singular(formula: sp.Expr, state: set[sp.Symbol]) -> bool:
    parts = [power.base for power in formula.atoms(sp.Pow) if not power.exp.is_positive]
    return any(not state.isdisjoint(part.free_symbols) for part in (*parts, *formula.atoms(sp.log)))


@lru_cache(4096)
def regularised(formula: sp.Expr, simplices: Simplices) -> sp.Expr:
    """The same function on the simplices: without the denominators that cancel, and with 1 - x as a sum."""
    state = {own for simplex in simplices for own in simplex}
    if not may_be_singular(formula, state):
        return formula
    used = [simplex for simplex in simplices if not formula.free_symbols.isdisjoint(simplex)]
    eliminated = {simplex[-1]: 1 - sp.Add(*simplex[:-1]) for simplex in used}
    if formula.is_rational_function(*(formula.free_symbols & state)):
        for form in (formula, formula.xreplace(eliminated)):
            cancelled = bounded(sp.cancel, form, seconds=0.5)
            if cancelled is not None and not may_be_singular(cancelled, state):
                return cancelled
    delicate = [power.base for power in formula.atoms(sp.Pow)] + [own.args[0] for own in formula.atoms(sp.log)]
    return formula.xreplace({part: _without_cancellation(part, used) for part in delicate if part.is_Add})


def _without_cancellation(total: sp.Expr, simplices: Sequence[Sequence[sp.Symbol]]) -> sp.Expr:
    """c + sum k_i x_i as sum (c + k_i) x_i, if that has terms of one sign, and vanishes on a face."""
    terms = defaultdict(int, total.as_coefficients_dict())
    for simplex in simplices:
        weights = [terms[1] + terms[own] for own in simplex]
        if {own for own, weight in terms.items() if weight} <= {1, *simplex} and min(weights) * max(weights) == 0:
            return sp.Add(*(weight * own for weight, own in zip(weights, simplex, strict=True)))
    return total


def limit_on_face(
    formula: sp.Expr, simplices: Simplices, absent: frozenset[sp.Symbol], constants: Mapping[sp.Symbol, sp.Expr]
) -> sp.Expr:
    """The formula itself if it is defined on the face, and else its limit there, which may be infinite.

    NaN if the limit depends on the direction from which the face is approached, or cannot be found.
    """
    if not may_be_singular(formula, {own for simplex in simplices for own in simplex}):
        return formula
    used = tuple(simplex for simplex in simplices if not formula.free_symbols.isdisjoint(simplex))
    at_values = substituted(formula, constants)
    if _is_defined(at_values, used, absent):
        return formula
    absent = absent.intersection(own for simplex in used for own in simplex)
    # Term by term where that settles it, as sympy finds no limit of a kink, even of one that is defined.
    terms = (
        own if _is_defined(own, used, absent) else _limit(own, used, absent) for own in sp.Add.make_args(at_values)
    )
    total = sp.Add(*terms) if has_kinks(at_values) else sp.nan
    return _limit(at_values, used, absent) if total.has(sp.nan) else total


def _is_defined(formula: sp.Expr, simplices: Simplices, absent: frozenset[sp.Symbol]) -> bool:
    """At a point of the face that has no special relations."""
    names = sorted(formula.free_symbols.union(*simplices), key=str)
    point = {own: flint.arb(0 if own in absent else number + 2).sqrt() for number, own in enumerate(names)}
    for simplex in simplices:
        total = sum(point[own] for own in simplex)
        point |= {own: point[own] / total for own in simplex}
    return bool(ball(formula, point).is_finite())


@lru_cache(4096)
def _limit(formula: sp.Expr, simplices: Simplices, absent: frozenset[sp.Symbol]) -> sp.Expr:
    if not absent:
        return formula
    distance = sp.Dummy(positive=True)
    directions = {own: sp.Dummy(positive=True) for own in absent}
    path = {own: distance * direction for own, direction in directions.items()}
    for simplex in simplices:
        last = [own for own in simplex if own not in absent][-1]
        path[last] = 1 - sp.Add(*(path.get(own, own) for own in simplex if own != last))
    try:
        limit = bounded(lambda: sp.simplify(sp.limit(formula.xreplace(path), distance, 0)))
    except (NotImplementedError, ValueError, TypeError, sp.PoleError):
        return sp.nan
    if limit is None or limit.has(*directions.values(), sp.Limit, sp.AccumBounds, sp.zoo, sp.I):
        return sp.nan
    return limit
