"""A linear relaxation: each product of parameters is one more unknown, tied to its factors by McCormick's inequalities.

Whatever cannot hold here cannot hold at all, and the simplex method shows that at once. For payoffs that are sums of
amounts, some of them times a share between 0 and 1, little is lost.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import sympy as sp
import z3

from mads.models.expressions.assumptions import unknown_for
from mads.symbolic.conditions.logic.solver import Answer, Signs, Statements, add_all, checked
from mads.symbolic.conditions.logic.values import Clause, StableRoot

_STEPS = 2_000_000
_MOST_TERMS = 40  # a longer sum is one unknown


class Relaxation(Statements):
    """Under fixed assumptions, each of which is positive."""

    def __init__(self, assumptions: Sequence[sp.Expr], shares: Sequence[sp.Symbol] = ()) -> None:
        """The `shares` are unknowns that are mostly known to lie between 0 and 1."""
        super().__init__()
        self._solver = z3.SimpleSolver(self.context)
        self._unknowns: dict[sp.Expr, Any] = {sp.S.One: z3.RealVal(1, self.context)}
        self._sums: dict[sp.Expr, Any] = {}
        self._lemmas: list[Any] = []
        self._bounds: dict[sp.Expr, list[sp.Expr]] = {share: [sp.S.One] for share in shares}
        for assumption in assumptions:
            constant, rest = assumption.as_coeff_Add()
            slope, name = rest.as_coeff_Mul()
            if name.is_Symbol and constant != 0 and constant.is_Rational and slope.is_Rational:
                self._bounds.setdefault(name, []).append(-constant / slope)
        self._lemmas += [self.positive(assumption) for assumption in assumptions]

    def ask(
        self, clauses: Sequence[Clause], zeros: Sequence[sp.Expr] = (), further: Sequence[Any] = (), steps: int = _STEPS
    ) -> Answer:
        """`further` formulas are z3's own, made of these statements."""
        formulas = [*map(self.clause, clauses), *(self._sum(zero) == 0 for zero in zeros), *further]
        add_all(self._solver, self._lemmas)
        self._lemmas.clear()
        self._solver.push()
        try:
            return checked(self._solver, formulas, steps)
        finally:
            self._solver.pop()

    def multipliers(self, clauses: Sequence[Clause]) -> list[sp.Symbol]:
        """A few parameters whose values make the clauses linear: a greedy cover of their products."""
        terms = {term for clause in clauses for side in clause for term in _products_in(side)}
        chosen: list[sp.Symbol] = []
        while True:
            left = [term.as_independent(*chosen, as_Add=False)[0] if chosen else term for term in terms]
            counts = Counter(name for term in left if not term.is_Symbol for name in term.free_symbols)
            if not counts:
                return chosen
            chosen.append(min(counts, key=lambda name: (name not in self._bounds, -counts[name], name.name)))

    def pinned(self, values: Mapping[sp.Symbol, sp.Expr]) -> list[Any]:
        """Formulas that give some parameters these values, in every product that is then linear."""
        formulas = []
        for term, unknown in list(self._unknowns.items()):
            number, rest = sp.S(term.xreplace(values)).as_coeff_Mul()
            if not term.free_symbols.isdisjoint(values) and number.is_Rational and (rest == 1 or rest.is_Symbol):
                formulas.append(unknown == self._sum(number * rest))
        return formulas

    def _signs_of(self, factor: sp.Expr) -> Signs:
        term = self._unknown(factor) if isinstance(factor, StableRoot) else self._sum(factor)
        return term > 0, term < 0

    def _sum(self, expression: sp.Expr) -> Any:
        if expression not in self._sums:
            pairs = [term.as_coeff_Mul(rational=True) for term in _terms(expression)]
            if len(pairs) > _MOST_TERMS:
                return unknown_for(expression, self.context)
            self._sums[expression] = z3.Sum([_times(number, self._unknown(rest)) for number, rest in pairs])
        return self._sums[expression]

    def _unknown(self, term: sp.Expr) -> Any:
        if term not in self._unknowns:
            self._unknowns[term] = unknown = unknown_for(term, self.context)
            base, power = sp.Mul.make_args(term)[0].as_base_exp()
            if term.is_Mul or (term.is_Pow and power.is_Integer and power > 1):
                self._tie_to_factors(term)
            elif isinstance(term, sp.exp):
                self._lemmas.append(unknown > 0)
            elif term.is_Pow and power.is_Rational and not power.is_Integer:
                self._lemmas.append(unknown >= 0)
            elif term.is_Pow and power.is_Integer:
                self._lemmas.append(z3.Implies(self._sum(base) > 0, unknown > 0))
        return self._unknowns[term]

    def _tie_to_factors(self, product: sp.Expr) -> None:
        """(factor - bound) rest has the sign of its two parts, for each factor with a bound, and the first with 0."""
        powers = (part.as_base_exp() if part.is_Pow else (part, sp.S.One) for part in sp.Mul.make_args(product))
        factors = [base if power.is_Integer and power > 1 else base**power for base, power in powers]
        splits = [(factor, bound) for factor in factors for bound in self._bounds.get(factor, ())]
        for factor, bound in [(factors[0], sp.S.Zero), *splits]:
            rest = self._sum(product / factor)
            gap, whole = self._sum(factor - bound), self._unknowns[product] - _times(bound, rest)
            is_zero, is_positive = z3.Or(gap == 0, rest == 0), (gap > 0) == (rest > 0)
            self._lemmas.append(z3.If(is_zero, whole == 0, z3.If(is_positive, whole > 0, whole < 0)))


@cache
def _terms(expression: sp.Expr) -> tuple[sp.Expr, ...]:
    return tuple(sp.Add.make_args(sp.expand_mul(expression, deep=False)))


def _products_in(expression: sp.Expr) -> list[sp.Expr]:
    bases = (
        factor.base if factor.is_Pow and factor.exp.is_Integer else factor for factor in sp.Mul.make_args(expression)
    )
    return [term.as_coeff_Mul()[1] for base in bases for term in _terms(base)]


def _times(number: sp.Expr, unknown: Any) -> Any:
    return unknown if number == 1 else z3.RealVal(str(number), unknown.ctx) * unknown
