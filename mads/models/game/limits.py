"""Limits of a formula as some probabilities go to 0. A limit counts only if every way in agrees: edges and curves too.

A formula is taken apart by continuity as far as that goes. An indeterminate form, such as 0/0, is then settled by the
squeeze theorem or by a blow-up: the absent probabilities become t times a direction. The limit in t holds uniformly,
and so along every curve, if no denominator's leading coefficient vanishes on the closed simplex of directions.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import sympy as sp
from flint import arb

from mads.common.runtime.budget import bounded
from mads.models.expressions.constants import applied, ball, substituted
from mads.rules.calculus import has_kinks

Simplices = tuple[tuple[sp.Symbol, ...], ...]  # each agent's probabilities
INFINITIES = (sp.oo, -sp.oo)
_DISTANCE = sp.Dummy("t", positive=True)
_SYMPY_GIVES_UP = (NotImplementedError, ValueError, TypeError, RecursionError, sp.PoleError)


class End(NamedTuple):
    variable: sp.Symbol
    value: sp.Expr
    inward: int  # 1 at the lower end of the range, and -1 at the upper


class Approach:
    """All the ways in to a face, on which the `absent` probabilities are 0.

    With a `point`, which has a ball for every other symbol, the ways end there. Without one they end anywhere in the
    face, but for places with special relations between the symbols. A variable in `ends` goes to an end of its range.
    """

    def __init__(
        self,
        simplices: Simplices,
        absent: frozenset[sp.Symbol],
        point: Mapping[sp.Symbol, arb] | None = None,
        ends: Collection[End] = (),
    ) -> None:
        self._simplices, self._point = simplices, point
        self._small = {name: _positive(name) for name in absent}
        self._zeros = dict.fromkeys([*self._small.values(), *(_positive(end.variable) for end in ends)], sp.S.Zero)
        # With each agent's last probability eliminated, the other symbols vary freely, and 1 - x shows what it is.
        self._chart: dict[sp.Symbol, sp.Expr] = dict(self._small)
        self._chart |= {variable: value + inward * _positive(variable) for variable, value, inward in ends}
        for simplex in simplices:
            last = [name for name in simplex if name not in absent][-1]
            self._chart[last] = 1 - sp.Add(*(self._small.get(name, name) for name in simplex if name != last))
        self._limit, self._is_bounded = cache(self._find_limit), cache(self._show_bounded)

    def limit(self, formula: sp.Expr) -> sp.Expr:
        """In the symbols that are not absent, or infinite. NaN if there is none, or if that cannot be shown."""
        found = bounded(lambda: self._limit(substituted(formula, self._chart)))
        return sp.nan if found is None else found

    def limit_along_ray(self, formula: sp.Expr, values: Mapping[sp.Symbol, sp.Expr]) -> sp.Expr:
        """Along one straight way in, on which the other symbols keep their exact `values`."""
        names = sorted(self._zeros, key=str)
        ray = {name: names[0] / sp.prime(number) for number, name in enumerate(names, 1)}
        found = bounded(lambda: self._limit(substituted(substituted(formula, self._chart), {**values, **ray})))
        return sp.nan if found is None else found

    def is_defined(self, formula: sp.Expr) -> bool:
        """Whether it has a value where the ways end. It is then continuous there."""
        return self._is_finite(formula)

    # Continuity

    def _find_limit(self, formula: sp.Expr) -> sp.Expr:
        if self._is_finite(formula):
            return substituted(formula, self._zeros)
        if not self._small_in(formula):
            return sp.nan
        limit = self._composed(formula, [self._limit(part) for part in formula.args])
        if limit is not sp.nan:
            return limit
        if formula.is_Add:
            return self._limit_of_sum(formula)
        return self._limit_of_product(formula) if formula.is_Mul else self._by_blow_up(formula)

    def _composed(self, formula: sp.Expr, limits: Sequence[sp.Expr]) -> sp.Expr:
        """From the limits of its arguments. NaN for an indeterminate form."""
        if sp.nan in limits:
            return sp.nan
        infinite = {limit for limit in limits if limit in INFINITIES}
        if formula.is_Add and infinite:
            return sp.Add(*infinite)
        if formula.is_Mul and infinite:
            return sp.oo * sp.Mul(*map(self._sign_throughout, limits))
        if isinstance(formula, sp.Max | sp.Min) and infinite:
            winner = sp.oo if isinstance(formula, sp.Max) else -sp.oo
            others = [limit for limit in limits if limit not in INFINITIES]
            return winner if winner in infinite else applied(formula.func, *others) if others else -winner
        if isinstance(formula, sp.log) and limits[0] == 0:
            return -sp.oo
        if formula.is_Pow and limits[0] == 0 and self._sign(limits[1]) != 1:
            return sp.oo if formula.base.is_positive and self._sign(limits[1]) else sp.nan
        if formula.is_Pow and limits[1] in INFINITIES:
            return sp.nan
        value = formula.func(*limits) if infinite else applied(formula.func, *limits)
        return value if (infinite and value in INFINITIES) or self._is_finite(value) else sp.nan

    # Indeterminate forms

    def _limit_of_sum(self, total: sp.Expr) -> sp.Expr:
        settled, unsettled = sp.sift(total.args, self._has_finite_limit, binary=True)
        if settled:
            return self._composed(total, [*map(self._limit, settled), self._limit(sp.Add(*unsettled))])
        infinite, others = sp.sift(total.args, lambda term: self._limit(term) in INFINITIES, binary=True)
        if len(set(map(self._limit, infinite))) == 1 and all(map(self._is_bounded, others)):
            return self._limit(infinite[0])
        return self._multiplied_out(total)

    def _limit_of_product(self, product: sp.Expr) -> sp.Expr:
        settled, unsettled = sp.sift(product.args, self._has_nonzero_limit, binary=True)
        groups = [*settled, sp.Mul(*unsettled)] if settled else self._independent_factors(product)
        if len(groups) > 1:
            limit = self._composed(product, [self._limit(group) for group in groups])
            if limit is not sp.nan or settled:
                return limit
        vanishing, others = sp.sift(product.args, lambda factor: self._limit(factor) == 0, binary=True)
        if vanishing and all(map(self._is_bounded, others)):
            return sp.S.Zero
        if any(self._limit(bound) == 0 for bound in self._bounds_of(product)):
            return sp.S.Zero
        return self._multiplied_out(product)

    def _multiplied_out(self, formula: sp.Expr) -> sp.Expr:
        """Term by term, as x log x + y log y needs, and else as a whole, as terms that cancel need."""
        terms = sp.Add.make_args(sp.expand_mul(sp.expand_log(formula), deep=False))
        if set(terms) != set(sp.Add.make_args(formula)):
            total = sp.Add(*terms)
            limit = self._limit(total)
            if limit is not sp.nan:
                return limit
        return self._by_blow_up(formula)

    def _independent_factors(self, product: sp.Expr) -> list[sp.Expr]:
        """Grouped so that no two groups have an absent probability in common."""
        groups: list[sp.Expr] = []
        for factor in product.args:
            shared = self._small_in(factor)
            tied, groups = sp.sift(groups, lambda group, shared=shared: group.has(*shared), binary=True)
            groups.append(sp.Mul(factor, *tied))
        return groups

    def _bounds_of(self, product: sp.Expr) -> Iterator[sp.Expr]:
        """Formulas that are at least as large in size: a denominator of positive terms is at least each of them."""
        for factor in sp.Mul.make_args(product):
            if factor.is_Pow and factor.base.is_Add and factor.exp.is_negative and self._limit(factor.base) == 0:
                terms = factor.base.args
                if all(self._is_positive(term) for term in terms):
                    yield from (product / factor * term**factor.exp for term in terms)

    def _show_bounded(self, formula: sp.Expr) -> bool:
        if self._has_finite_limit(formula) or isinstance(formula, sp.sin | sp.cos | sp.tanh):
            return True
        is_continuous = isinstance(formula, sp.Add | sp.Mul | sp.Abs | sp.Min | sp.Max | sp.exp)
        if (is_continuous or (formula.is_Pow and formula.exp.is_positive)) and all(map(self._is_bounded, formula.args)):
            return True
        distributed = sp.expand_mul(formula, deep=False) if formula.is_Mul else formula
        if distributed.is_Add and distributed != formula:
            return self._is_bounded(distributed)
        return any(map(self._is_bounded, self._bounds_of(formula)))

    def _by_blow_up(self, formula: sp.Expr) -> sp.Expr:
        if has_kinks(formula):
            smooth = self._without_kinks(formula)
            return sp.nan if has_kinks(smooth) else self._limit(smooth)
        small = self._small_in(formula)
        if formula.free_symbols == small and len(small) == 1:  # there is only one way in
            limit = _limit_in_distance(formula.xreplace(dict.fromkeys(small, _DISTANCE)))
            return limit if limit in INFINITIES or self._is_finite(limit) else sp.nan
        if not all(self._leading_sign(part, small) for part in self._delicate_parts(formula)):
            return sp.nan
        limit = _limit_in_distance(_blown_up(formula, small))
        if limit.has(*INFINITIES):
            return sp.oo * self._sign_throughout(self._leading_coefficient(formula, small))
        return limit if limit.free_symbols.isdisjoint(small) and self._is_finite(limit) else sp.nan

    def _delicate_parts(self, formula: sp.Expr) -> Iterator[sp.Expr]:
        """The arguments at which the function around them is not analytic."""
        for power in formula.atoms(sp.Pow):
            is_smooth = power.exp.is_Integer or (power.exp.is_number and power.base in self._zeros)
            is_harmless = is_smooth and power.exp.is_positive
            if not (is_harmless or self._has_nonzero_limit(power.base)):
                yield power.base
            if not self._has_finite_limit(power.exp):
                yield power.exp
        for call in formula.atoms(sp.Function):
            (argument,) = call.args
            if not (self._has_nonzero_limit if isinstance(call, sp.log) else self._has_finite_limit)(argument):
                yield argument

    def _leading_coefficient(self, formula: sp.Expr, small: set[sp.Symbol]) -> sp.Expr:
        """Of the blow-up, in the least favourable direction. NaN unless it has one sign in all directions."""
        coefficient = _lowest_coefficient(_blown_up(formula, small))
        if coefficient.free_symbols.isdisjoint(small):
            return coefficient
        least = []
        for polynomial in sp.fraction(sp.together(coefficient)):
            by_monomial: dict[sp.Expr, sp.Expr] = {}
            for term in sp.Add.make_args(sp.expand(polynomial)):
                factor, monomial = term.as_independent(*small, as_Add=False)
                by_monomial[monomial] = by_monomial.get(monomial, 0) + factor
            # Terms of one sign cannot cancel, and along each edge of the directions one of them must be left.
            edges = ({other: sp.Integer(int(other == name)) for other in small} for name in small)
            reaches_edges = all(ball(sp.Add(*by_monomial).xreplace(edge)) > 0 for edge in edges)
            are_monomials = all(map(_is_monomial, by_monomial))
            if not (are_monomials and reaches_edges and len(set(map(self._sign, by_monomial.values()))) == 1):
                return sp.nan
            least.append(next(iter(by_monomial.values())))
        return least[0] / least[1]

    def _leading_sign(self, formula: sp.Expr, small: set[sp.Symbol]) -> int:
        return self._sign(self._leading_coefficient(formula, small))

    def _without_kinks(self, formula: sp.Expr) -> sp.Expr:
        """Each abs, min and max gives way to its side, if all ways in end on one side."""

        def side(kink: sp.Expr) -> sp.Expr:
            first, *others = (kink.args[0], -kink.args[0]) if isinstance(kink, sp.Abs) else kink.args
            for other in others:
                lead = self._sign_nearby(first - other)
                if not lead:
                    return kink
                first = first if (lead > 0) != isinstance(kink, sp.Min) else other
            return first

        return formula.replace(lambda part: isinstance(part, sp.Abs | sp.Min | sp.Max), side)

    # Signs. They are 0 where they are not known.

    def _sign_nearby(self, formula: sp.Expr) -> int:
        small, limit = self._small_in(formula), self._limit(formula)
        if limit is not sp.nan and limit != 0:
            return int(self._sign_throughout(limit))
        if has_kinks(formula) or not all(self._leading_sign(part, small) for part in self._delicate_parts(formula)):
            return 0
        return int(self._sign_throughout(self._leading_coefficient(formula, small)))

    def _sign(self, value: sp.Expr) -> int:
        if value in INFINITIES:
            return int(sp.sign(value))
        enclosure = self._ball(value)
        return int(enclosure > 0) - int(enclosure < 0)

    def _sign_throughout(self, value: sp.Expr) -> sp.Integer:
        """At the point, or else everywhere in the face."""
        if self._point is not None or not value.free_symbols:
            return sp.Integer(self._sign(value))
        shares: dict[sp.Symbol, sp.Expr] = {}
        for simplex in self._simplices:
            weights = {name: _positive(name) for name in simplex if name not in self._small}
            shares |= {name: weight / sp.Add(*weights.values()) for name, weight in weights.items()}
        homogeneous = sp.factor(value.xreplace(shares))
        return sp.Integer(bool(homogeneous.is_positive) - bool(homogeneous.is_negative))

    def _is_positive(self, term: sp.Expr) -> bool:
        factor, monomial = term.as_independent(*self._zeros, as_Add=False)
        return bool(monomial.is_positive) and self._sign(factor) == 1

    def _has_finite_limit(self, formula: sp.Expr) -> bool:
        return self._limit(formula) not in (sp.nan, *INFINITIES)

    def _has_nonzero_limit(self, formula: sp.Expr) -> bool:
        return self._has_finite_limit(formula) and self._sign(self._limit(formula)) != 0

    def _is_finite(self, formula: sp.Expr) -> bool:
        return bool(self._ball(formula).is_finite())

    def _ball(self, formula: sp.Expr) -> arb:
        point = self._typical_point(formula) if self._point is None else self._point
        return ball(formula, {**point, **dict.fromkeys([*self._small, *self._zeros], arb(0))})

    def _typical_point(self, formula: sp.Expr) -> dict[sp.Symbol, arb]:
        """Square roots of distinct primes have no rational relations."""
        probabilities = [name for simplex in self._simplices for name in simplex]
        names = [*probabilities, *sorted(formula.free_symbols.difference(probabilities), key=str)]
        point = {name: arb(int(sp.sieve[number])).sqrt() for number, name in enumerate(names, 1)}
        for simplex in self._simplices:
            total = sum(point[name] for name in simplex if name not in self._small)
            point |= {name: point[name] / total for name in simplex}
        return point

    def _small_in(self, formula: sp.Expr) -> set[sp.Symbol]:
        return set(formula.free_symbols.intersection(self._zeros))


@cache
def _positive(name: sp.Symbol) -> sp.Dummy:
    return sp.Dummy(name.name, positive=True)


def _blown_up(formula: sp.Expr, small: set[sp.Symbol]) -> sp.Expr:
    """Each small symbol then stands for its entry of the direction."""
    return formula.xreplace({name: _DISTANCE * name if len(small) > 1 else _DISTANCE for name in small})


def _is_monomial(product: sp.Expr) -> bool:
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(product))
    return product == 1 or all(base.is_Symbol and exponent.is_positive for base, exponent in powers)


@lru_cache(4096)
def _limit_in_distance(formula: sp.Expr) -> sp.Expr:
    try:
        limit = sp.limit(formula, _DISTANCE, 0)
    except _SYMPY_GIVES_UP:
        return sp.nan
    return sp.simplify(limit) if limit.free_symbols and not limit.has(sp.Limit, *INFINITIES) else limit


@lru_cache(4096)
def _lowest_coefficient(formula: sp.Expr) -> sp.Expr:
    """The c in c t^p (-log t)^q, to which the formula is asymptotic. NaN if it has no such form."""
    depth = sp.Dummy(positive=True)
    try:
        coefficient, _ = formula.leadterm(_DISTANCE, logx=-depth, cdir=1)
        coefficient, _ = coefficient.xreplace({sp.log(_DISTANCE): -depth}).subs(depth, 1 / depth).leadterm(depth)
    except _SYMPY_GIVES_UP:
        return sp.nan
    return sp.nan if coefficient.has(depth, _DISTANCE) else coefficient
