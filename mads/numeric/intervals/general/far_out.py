"""Consequences of the equations that rule out fixed points far away, where a variable has no range.

On an unbounded box a difference of growing terms, such as v - v^3, is enclosed by inf - inf and excludes nothing.
"""

from collections.abc import Sequence
from functools import reduce

import sympy as sp

from mads.common.runtime.budget import bounded

_SECONDS = 0.5
_MOST_ELIMINATED = 4  # variables


def for_large_values(change: sp.Expr, value: sp.Symbol) -> list[sp.Expr]:
    """The change's numerator in Horner's form, with any functions as coefficients."""

    def nested() -> list[sp.Expr]:
        roots = (power for power in change.atoms(sp.Pow) if not power.exp.is_Integer)
        stand_ins = {call: sp.Dummy() for call in (*change.atoms(sp.Function, sp.Max, sp.Min), *roots)}
        horner = _horner(sp.numer(sp.together(change.xreplace(stand_ins))), value)
        return [horner.xreplace({stand_in: call for call, stand_in in stand_ins.items()})]

    return (bounded(nested, seconds=_SECONDS) or []) if change.count(value) > 1 else []


def eliminants(changes: Sequence[sp.Expr], values: Sequence[sp.Symbol]) -> list[sp.Expr]:
    """For rational changes, a polynomial in each variable alone that vanishes at every fixed point (Groebner)."""
    if not 1 < len(values) <= _MOST_ELIMINATED or not all(change.is_rational_function(*values) for change in changes):
        return []

    def eliminated() -> list[sp.Expr]:
        numerators = [sp.Poly(sp.numer(sp.together(change)), *values) for change in changes]
        if not all(numerator.domain in (sp.ZZ, sp.QQ) for numerator in numerators):
            return []
        found = []
        for value in values:
            others = [other for other in values if other != value]
            last = sp.groebner([numerator.as_expr() for numerator in numerators], *others, value).exprs[-1:]
            found += [_horner(polynomial, value) for polynomial in last if polynomial.free_symbols == {value}]
        return found

    return bounded(eliminated, seconds=_SECONDS) or []


def _horner(polynomial: sp.Expr, value: sp.Symbol) -> sp.Expr:
    return reduce(lambda higher, coefficient: higher * value + coefficient, polynomial.as_poly(value).all_coeffs())
