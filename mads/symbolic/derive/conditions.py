"""Conditions for the stability of an exact fixed point, and the thresholds at which it bifurcates, in closed form."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import sympy as sp

from mads.common.errors import InputError
from mads.common.runtime.budget import bounded
from mads.models.expressions.constants import sign, substituted
from mads.models.expressions.parsing import symbol
from mads.models.spec.model import Model
from mads.models.spec.rates import limits_of
from mads.rules.time import FLOW, Time
from mads.symbolic.derive.hurwitz import Inequality, closed_roots, stability_inequalities
from mads.symbolic.derive.linearisation import EIGENVALUE, Linearisation, linearise

_GROWTH = sp.Dummy("g")  # of an absent action; a rate even for a map, whose multiplier is its exponential
_DIGITS = 40
_BESIDE = sp.Rational(1, 10**7)


class Condition(NamedTuple):
    """`expression` > 0. `holds` is for the model's values, and None if some are missing."""

    expression: sp.Expr
    holds: bool | None


class Threshold(NamedTuple):
    """The parameter's value at a bifurcation: a root of `equation`, and `expression` where square roots give it.

    `value` is for the other parameters' values. It is None if no eigenvalue crosses there, or some value is missing.
    """

    kind: str
    equation: sp.Expr
    expression: sp.Expr | None
    value: float | None


@dataclass(frozen=True)
class PointConditions:
    """The state is linearly stable exactly when all `conditions` hold. They are None if the effort ran out.

    The parameters in `fixed` have their values, and those in `positive` are taken to be positive. The `thresholds` are
    in `parameter`; `solved` says whether all of them have been found.
    """

    state: tuple[sp.Expr, ...]
    fixed: tuple[sp.Symbol, ...]
    positive: tuple[sp.Symbol, ...]
    conditions: tuple[Condition, ...] | None
    parameter: str | None
    thresholds: tuple[Threshold, ...]
    solved: bool


@lru_cache(maxsize=32)  # a report prints the conditions, and then checks them
def conditions_at(
    model: Model, state: tuple[sp.Expr, ...] | None = None, parameter: str | None = None
) -> PointConditions | None:
    """At a flat exact state, by default uniform play. None unless it is a fixed point, whatever `parameter` is.

    Thresholds are in `parameter`, by default the first of the rates and the others that the conditions hold.
    """
    linear = linearise(model.with_parameters(**{parameter: None}) if parameter else model, state)
    if linear is None:
        return None
    factors, fixed = _factors(model, linear)
    tests = {factor: bounded(_inequalities, factor, model.game.time) for factor in factors}
    if linear.factors is None or None in tests.values():
        return PointConditions(linear.state, fixed, (), None, parameter, (), False)
    inequalities = [(factor, inequality) for factor, found in tests.items() for inequality in found or ()]
    used = set().union(*(inequality.expression.free_symbols for _, inequality in inequalities))
    limits = sorted((each for learner in model.game.learners for each in limits_of(learner)), key=lambda each: each[0])
    rates = [rate for rate in dict.fromkeys(rate for _, rate, _ in limits) if rate in used]
    solver = _Solver(model, rates)
    conditions = dict.fromkeys(solver.condition(inequality.expression) for _, inequality in inequalities)
    left = set().union(*(condition.expression.free_symbols for condition in conditions))
    parameter = parameter or next((name.name for name in (*rates, *sorted(left, key=str)) if name in left), None)
    thresholds = [t for pair in inequalities if parameter for t in solver.thresholds(*pair, symbol(parameter))]
    needed = tuple(condition for condition in conditions if condition.expression != 1)
    ordered = tuple(sorted(dict.fromkeys(thresholds), key=lambda t: (t.value is None, t.value or 0)))
    return PointConditions(linear.state, fixed, tuple(rates), needed, parameter, ordered, solver.solved)


def _factors(model: Model, linear: Linearisation) -> tuple[list[sp.Expr], tuple[sp.Symbol, ...]]:
    """The distinct factors of the whole characteristic polynomial, and the parameters that have their values in it."""
    # A face can attract only at alpha = 0, so the conditions there are for the model's own alpha.
    cases = {name for rate in linear.across_faces for case in rate.atoms(sp.Eq) for name in case.free_symbols}
    values = {name: model.substitutions[name] for name in cases if not model.substitutions[name].free_symbols}
    factors = [factor.xreplace(values) for factor, _ in linear.factors or ()]
    for eigenvalue in (rate.xreplace(values) for rate in linear.across_faces):
        escapes = eigenvalue.has(sp.oo)
        factors.append(_GROWTH - (1 if escapes else model.game.time.exponent_of_value(eigenvalue)))
    return list(dict.fromkeys(factors)), tuple(sorted({*linear.fixed, *values}, key=str))


def _inequalities(factor: sp.Expr, time: Time) -> list[Inequality]:
    variable = _GROWTH if factor.has(_GROWTH) else EIGENVALUE
    found = stability_inequalities(sp.Poly(factor, variable).all_coeffs(), time if variable == EIGENVALUE else FLOW)
    return [Inequality(sp.factor(expression), kind) for expression, kind in found]


class _Solver:
    def __init__(self, model: Model, rates: Sequence[sp.Symbol]) -> None:
        self.model, self.values, self.time = model, model.substitutions, model.game.time
        self.signed = {rate: sp.Symbol(rate.name, positive=True) for rate in rates}
        self.plain = {signed: rate for rate, signed in self.signed.items()}
        self.solved = True

    def condition(self, expression: sp.Expr) -> Condition:
        """Without the factors that are known to be positive, unless it fails because a rate is zero."""
        parts = sp.Mul.make_args(expression)
        kept = [part for part in parts if not _is_always_positive(part.xreplace(self.signed), list(self.plain))]
        short = sp.Mul(*(-1 if part.is_negative else self._by_rates(part) for part in kept))
        holds = _is_positive(expression, self.values)
        return Condition(short if holds == _is_positive(short, self.values) or holds is None else expression, holds)

    def _by_rates(self, part: sp.Expr) -> sp.Expr:
        """A sum with one term for each product of rates, and factored coefficients."""
        if not (part.is_Add and self.signed and part.is_polynomial(*self.signed)):
            return part
        return sp.Add(*(sp.factor(term) for term in _terms_by(part, list(self.signed))))

    def thresholds(self, factor: sp.Expr, inequality: Inequality, name: sp.Symbol) -> Iterator[Threshold]:
        if inequality.kind is None:
            return
        others = {other: value for other, value in self.values.items() if other != name}
        for part in sp.Mul.make_args(sp.numer(inequality.expression)):
            equation = part.base if part.is_Pow and part.exp.is_Integer else part
            if not equation.has(name) or equation.xreplace(self.signed).is_positive:
                continue
            for expression, root in self._roots(equation, name, others):
                crosses = root is not None and self._crosses(factor.xreplace(others), name, root)
                if crosses or (root is None if expression is None else self._is_allowed(name, expression)):
                    yield Threshold(inequality.kind, equation, expression, float(root) if crosses else None)

    def _is_allowed(self, name: sp.Symbol, root: sp.Expr) -> bool:
        """Some rates, such as a map's alpha, are at most 1."""
        radicals = {power: sp.Dummy(positive=True) for power in root.atoms(sp.Pow) if power.exp == sp.S.Half}
        is_too_large = (root.xreplace(radicals).xreplace(self.signed) - 1).is_positive
        return not (
            is_too_large and any((name, 1) == each[1:] for own in self.model.game.learners for each in limits_of(own))
        )

    def _roots(
        self, equation: sp.Expr, name: sp.Symbol, others: Mapping[sp.Symbol, sp.Expr]
    ) -> list[tuple[sp.Expr, sp.Expr]]:
        """Each root's closed form and its real value; either may be None."""
        if equation.is_polynomial(name):
            closed = bounded(closed_roots, sp.Poly(equation.xreplace(self.signed), self.signed.get(name, name)))
            if closed is not None:
                return [(root, _real(root.xreplace(others))) for root in (r.xreplace(self.plain) for r in closed)]
            if (numeric := equation.xreplace(others)).free_symbols == {name}:
                polynomial = sp.Poly([sp.Rational(c.evalf(_DIGITS)) for c in sp.Poly(numeric, name).all_coeffs()], name)
                return [(None, root.evalf(_DIGITS)) for root in polynomial.sqf_part().real_roots()] or [(None, None)]
        self.solved = False
        return [(None, None)]

    def _crosses(self, factor: sp.Expr, name: sp.Symbol, root: sp.Expr) -> bool:
        """Whether an eigenvalue changes side. A Hurwitz determinant also vanishes where two real ones sum to zero."""
        variable = _GROWTH if factor.has(_GROWTH) else EIGENVALUE
        if factor.free_symbols - {name, variable} or (name in self.signed and root <= 0):
            return False
        try:
            self.model.with_parameters(**{name.name: float(root)})
        except InputError:  # such as alpha > 1 in a map
            return False
        sides = []
        for value in (root + side * _BESIDE * (abs(root) or 1) for side in (-1, 1)):
            coefficients = [complex(c.xreplace({name: value})) for c in sp.Poly(factor, variable).all_coeffs()]
            roots = np.roots(np.real(coefficients))
            margins = (self.time if variable == EIGENVALUE else FLOW).margin(roots)
            sides.append(int((margins > 1e-12 * np.abs(roots).max()).sum()))
        return sides[0] != sides[1]


def _is_always_positive(expression: sp.Expr, rates: Sequence[sp.Symbol]) -> bool:
    """By its form, or as a quadratic in a rate that has no real root."""
    quadratics = (p for rate in rates if (p := expression.as_poly(rate)) is not None and p.degree() == 2)
    return bool(expression.is_positive) or any(
        p.LC().is_positive and sp.factor(p.discriminant()).is_negative for p in quadratics
    )


def _terms_by(polynomial: sp.Expr, names: Sequence[sp.Symbol]) -> Iterator[sp.Expr]:
    for powers, coefficient in sp.Poly(polynomial, *names).terms():
        yield coefficient * sp.Mul(*map(sp.Pow, names, powers))


def _real(number: sp.Expr) -> sp.Expr | None:
    value = None if number.free_symbols else number.evalf(_DIGITS)
    return value if value is not None and value.is_real else None


def _is_positive(expression: sp.Expr, values: Mapping[sp.Symbol, sp.Expr]) -> bool | None:
    value = substituted(expression, values)
    return None if value.free_symbols else sign(value) == 1
