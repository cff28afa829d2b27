"""Conditions for the stability of an exact fixed point, and the thresholds at which it bifurcates, in closed form."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

import flint
import numpy as np
import sympy as sp
from flint import arb

from mads.common.errors import InputError
from mads.common.runtime.budget import bounded
from mads.models.expressions.constants import ball, sign, substituted
from mads.models.expressions.parsing import symbol
from mads.models.spec.model import Model
from mads.models.spec.rates import limits_of
from mads.rules.time import FLOW, Time
from mads.symbolic.derive.hurwitz import Inequality, closed_roots, is_always_positive, stability_inequalities
from mads.symbolic.derive.linearisation import EIGENVALUE, Linearisation, State, linearise
from mads.symbolic.derive.variables import exists, linearise_with_variables

_GROWTH = sp.Dummy("g")  # of an absent action; a rate even for a map, whose multiplier is its exponential
_DIGITS = 200  # of roots and irrational coefficients; enough for parameters that differ by dozens of powers of ten
_GUARD_DIGITS = 50  # of those, which that rounding may spoil in a nearly double eigenvalue
_BESIDE = sp.Rational(1, 10**20)  # relative; the sides of a threshold are looked at closer than floats tell two apart
_SAMPLES = 200  # of parameters' values, at which a formula is tried for being real


class Condition(NamedTuple):
    """`expression` > 0. `holds` is for the model's values, and None if some are missing or its sign is unknown."""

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

    state: State
    fixed: tuple[sp.Symbol, ...]
    positive: tuple[sp.Symbol, ...]
    conditions: tuple[Condition, ...] | None
    parameter: str | None
    thresholds: tuple[Threshold, ...]
    solved: bool


@lru_cache(maxsize=32)  # a report prints the conditions, and then checks them
def conditions_at(model: Model, state: State | None = None, parameter: str | None = None) -> PointConditions | None:
    """At a flat exact state, by default uniform play.

    None unless it is a fixed point with a linearisation, whatever `parameter` is. Thresholds are in `parameter`, by
    default the first of the rates and the others that the conditions hold.
    """
    general = model.with_parameters(**{parameter: None}) if parameter else model
    linear = linearise_with_variables(general, state) if state and model.variables else linearise(general, state)
    if linear is None:
        return None
    factors, fixed = _factors(model, linear)
    tests = {factor: bounded(_inequalities, factor, model.stated.time) for factor in factors}
    if linear.factors is None or None in tests.values():
        return PointConditions(linear.state, fixed, (), None, parameter, (), False)
    inequalities = [(factor, inequality) for factor, found in tests.items() for inequality in found or ()]
    used = set().union(*(inequality.expression.free_symbols for _, inequality in inequalities))
    limits = sorted((limit for learner in model.stated.learners for limit in limits_of(learner)), key=itemgetter(0))
    rates = [rate for rate in dict.fromkeys(rate for _, rate, _ in limits) if rate in used]
    solver = _Solver(model, linear.state, rates)
    conditions = dict.fromkeys(solver.condition(inequality.expression) for _, inequality in inequalities)
    left = set().union(*(condition.expression.free_symbols for condition in conditions))
    parameter = parameter or next((name.name for name in (*rates, *sorted(left, key=str)) if name in left), None)
    thresholds: list[Threshold] = []
    for factor, inequality in inequalities if parameter else ():
        thresholds += solver.thresholds(factor, inequality, symbol(str(parameter)))
    needed = tuple(condition for condition in conditions if condition.expression != 1)
    ordered = sorted(dict.fromkeys(thresholds), key=lambda threshold: (threshold.value is None, threshold.value or 0))
    return PointConditions(linear.state, fixed, tuple(rates), needed, parameter, tuple(ordered), solver.solved)


def _factors(model: Model, linear: Linearisation) -> tuple[list[sp.Expr], tuple[sp.Symbol, ...]]:
    """The distinct factors of the whole characteristic polynomial, and the parameters that have their values in it."""
    # A face can attract only at alpha = 0, so the conditions there are for the model's own alpha.
    cases = {name for rate in linear.across_faces for case in rate.atoms(sp.Eq) for name in case.free_symbols}
    values = {name: model.substitutions[name] for name in cases if not model.substitutions[name].free_symbols}
    factors = [factor.xreplace(values) for factor, _ in linear.factors or ()]
    for eigenvalue in linear.across_faces:
        growth = model.stated.time.exponent_of_value(eigenvalue.xreplace(values))
        # Of an infinite rate only the sign matters. A multiplier of 0 has the logarithm zoo.
        factors.append(_GROWTH - (-1 if growth.has(-sp.oo, sp.zoo) else 1 if growth.has(sp.oo) else growth))
    return list(dict.fromkeys(factors)), tuple(sorted({*linear.fixed, *values}, key=str))


def _inequalities(factor: sp.Expr, time: Time) -> list[Inequality]:
    variable, time = _variable_of(factor, time)
    found = stability_inequalities(sp.Poly(factor, variable).all_coeffs(), time)
    return [Inequality(sp.factor(expression), kind) for expression, kind in found]


def _variable_of(factor: sp.Expr, time: Time) -> tuple[sp.Symbol, Time]:
    """With the kind of time whose boundary its roots are held against."""
    return (_GROWTH, FLOW) if factor.has(_GROWTH) else (EIGENVALUE, time)


class _Solver:
    """Shortens conditions and solves them, with the `rates` taken as positive."""

    def __init__(self, model: Model, state: State, rates: Sequence[sp.Symbol]) -> None:
        self.model, self.state, self.values, self.time = model, state, model.substitutions, model.stated.time
        self.signed = {rate: sp.Symbol(rate.name, positive=True) for rate in rates}
        self.plain = {signed: rate for rate, signed in self.signed.items()}
        self.solved = True

    def condition(self, expression: sp.Expr) -> Condition:
        """Without the factors that are known to be positive, unless it fails because a rate is zero."""
        holds = _is_positive(expression, self.values)
        short = bounded(self._shortened, expression)
        is_faithful = short is not None and holds in (None, _is_positive(short, self.values))
        return Condition(short if is_faithful else expression, holds)

    def _shortened(self, expression: sp.Expr) -> sp.Expr:
        kept = [part for part in sp.Mul.make_args(expression) if not is_always_positive(part.xreplace(self.signed))]
        return sp.Mul(*(-1 if part.is_negative else self._by_rates(part) for part in kept))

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
                if root is not None and self._crosses(factor.xreplace(others), name, root):
                    yield Threshold(inequality.kind, equation, expression, float(root))
                elif root is None if expression is None else self._is_allowed(name, expression):
                    yield Threshold(inequality.kind, equation, expression, None)

    def _is_allowed(self, name: sp.Symbol, root: sp.Expr) -> bool:
        """Some rates, such as a map's alpha, are at most 1."""
        radicals = {power: sp.Dummy(positive=True) for power in root.atoms(sp.Pow) if power.exp == sp.S.Half}
        exceeds_one = (root.xreplace(radicals).xreplace(self.signed) - 1).is_positive
        limits = (limit for learner in self.model.stated.learners for limit in limits_of(learner))
        return not (exceeds_one and any(rate == name and most == 1 for _, rate, most in limits))

    def _roots(
        self, equation: sp.Expr, name: sp.Symbol, others: Mapping[sp.Symbol, sp.Expr]
    ) -> list[tuple[sp.Expr | None, sp.Expr | None]]:
        """Each root's closed form and its real value; either may be None."""
        if equation.is_polynomial(name):
            closed = bounded(closed_roots, sp.Poly(equation.xreplace(self.signed), self.signed.get(name, name)))
            if closed is not None:
                formulas = [root.xreplace(self.plain) for root in closed]
                return [(root if self._may_be_real(root) else None, _real(root.xreplace(others))) for root in formulas]
            numeric = equation.xreplace(others)
            if numeric.free_symbols == {name}:
                polynomial = sp.Poly(list(map(_rounded, sp.Poly(numeric, name).all_coeffs())), name)
                return [(None, root.evalf(_DIGITS)) for root in polynomial.sqf_part().real_roots()] or [(None, None)]
        self.solved = False
        return [(None, None)]

    def _may_be_real(self, formula: sp.Expr) -> bool:
        """Whether it is seen to be real, at the model's values or at some others. If not, its equation says more."""
        names, generator = sorted(formula.free_symbols, key=str), np.random.default_rng(0)
        draws = generator.standard_cauchy((_SAMPLES, len(names))).tolist()
        points = (
            {name: arb(abs(value) if name in self.signed else value) for name, value in zip(names, draw, strict=True)}
            for draw in draws
        )
        return _real(formula.xreplace(self.values)) is not None or any(ball(formula, at).is_finite() for at in points)

    def _crosses(self, factor: sp.Expr, name: sp.Symbol, root: sp.Expr) -> bool:
        """Whether an eigenvalue changes side. A Hurwitz determinant also vanishes where two real ones sum to zero."""
        variable, time = _variable_of(factor, self.time)
        if factor.free_symbols - {name, variable} or (name in self.signed and root <= 0):
            return False
        try:
            self.model.with_parameters(**{name.name: float(root)})
        except InputError:  # such as alpha > 1 in a map
            return False
        centre = sp.Rational(root)
        sides = [centre + direction * _BESIDE * (abs(centre) or _BESIDE) for direction in (-1, 1)]
        if not any(exists(self.model, self.state, {**self.values, name: side}) for side in sides):
            return False
        below, above = (_growing_roots(sp.Poly(factor.xreplace({name: side}), variable), time) for side in sides)
        return below is not None and above is not None and below != above


def _growing_roots(polynomial: sp.Poly, time: Time) -> int | None:
    """How many lie beyond the boundary. None if a coefficient is not real.

    Floats would not do: in a map with a small step, all multipliers are within rounding of the unit circle.
    """
    coefficients = [value if value.is_Rational else _real(value) for value in polynomial.all_coeffs()]
    if None in coefficients:
        return None
    exact = flint.fmpq_poly([flint.fmpq(ratio.p, ratio.q) for ratio in map(sp.Rational, coefficients[::-1])])
    with flint.ctx.workprec(4 * _DIGITS):
        roots = exact.complex_roots()
        rounding = max(abs(root).upper() for root, _ in roots) * arb(10) ** (_GUARD_DIGITS - _DIGITS)
        return sum(count for root, count in roots if time.margin(root) > rounding)


def _terms_by(polynomial: sp.Expr, names: Sequence[sp.Symbol]) -> Iterator[sp.Expr]:
    for powers, coefficient in sp.Poly(polynomial, *names).terms():
        yield coefficient * sp.Mul(*map(sp.Pow, names, powers))


def _rounded(number: sp.Expr) -> sp.Rational:
    return number if number.is_Rational else sp.Rational(number.evalf(_DIGITS))


def _real(number: sp.Expr) -> sp.Expr | None:
    value = None if number.free_symbols else number.evalf(_DIGITS, maxn=4 * _DIGITS)
    return value if value is not None and value.is_real else None


def _is_positive(expression: sp.Expr, values: Mapping[sp.Symbol, sp.Expr]) -> bool | None:
    """None if a value is missing, or if the sign cannot be told."""
    value = sp.S(substituted(expression, values))
    known = None if value.free_symbols else sign(value)
    return None if known is None else known == 1
