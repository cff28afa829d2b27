"""Inequalities as they are, in z3's nonlinear arithmetic. It can decide all that is algebraic, but may take long."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import sympy as sp
import z3

from mads.models.expressions.assumptions import in_z3, unknown_for
from mads.symbolic.conditions.logic.solver import Answer, Signs, Statements, checked
from mads.symbolic.conditions.logic.values import Clause, StableRoot

STEPS = 200_000  # for one question
_MOST_NODES = 300  # in a formula that z3 is given


class ExactProver(Statements):
    """Asks under fixed assumptions, each of which is positive."""

    def __init__(self, assumptions: Iterable[sp.Expr]) -> None:
        super().__init__()
        self._assumed = self.all_positive(assumptions)

    def ask(self, clauses: Sequence[Clause], zeros: Sequence[sp.Expr] = (), steps: int = STEPS) -> Answer:
        """By cylindrical decomposition, and where that gives up, by the simplex method with lemmas on products."""
        formulas = [self._assumed, *map(self.clause, clauses), *map(self._zero, zeros)]
        answer = checked(z3.SolverFor("NRA", self.context), formulas, steps)
        return checked(z3.SimpleSolver(self.context), formulas, steps // 3) if answer.can_hold is None else answer

    def _signs_of(self, factor: sp.Expr) -> Signs:
        if isinstance(factor, StableRoot):
            stable = z3.And(self._zero(factor.polynomial), self.all_positive(factor.conditions))
            unknown = unknown_for(factor.unknown, self.context)
            return z3.Exists(unknown, stable), z3.ForAll(unknown, z3.Not(stable))
        facts: list[Any] = []
        is_long = size_of(factor) > _MOST_NODES
        term = unknown_for(factor, self.context) if is_long else in_z3(factor, facts, self.context)
        return z3.And(term > 0, *facts), z3.And(term < 0, *facts)

    def _zero(self, expression: sp.Expr) -> Any:
        facts: list[Any] = []
        return z3.And(in_z3(expression, facts, self.context) == 0, *facts)


@cache
def is_stated_exactly(expression: sp.Expr) -> bool:
    """Whether z3 knows all about it, so that values which z3 finds are real ones."""
    if any(size_of(factor.as_base_exp()[0]) > _MOST_NODES for factor in sp.Mul.make_args(expression)):
        return False
    for part in sp.preorder_traversal(expression):
        is_root = part.is_Pow and part.exp.is_Rational and max(abs(part.exp.p), part.exp.q) <= 20
        if not (is_root or isinstance(part, sp.Add | sp.Mul | sp.Symbol | sp.Rational | sp.Abs | sp.Min | sp.Max)):
            return False
    return True


@cache
def size_of(expression: sp.Expr) -> int:
    return 1 + sum(map(size_of, expression.args))
