"""Signs of formulas as statements for z3.

A formula is only ever claimed to be positive, and its negation is that its negative is. So every set that is asked
about is open, and a root or a quotient may bring along the facts that define it.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import sympy as sp
import z3

from mads.models.expressions.assumptions import unknown_for
from mads.symbolic.conditions.logic.values import Clause

Signs: TypeAlias = tuple[Any, Any]  # that a formula is positive, and that it is negative
# Long polynomials make steps slow, so a clock stands behind the count.
_STEPS_PER_MILLISECOND, _LEAST_MILLISECONDS = 1000, 1000


class Answer(NamedTuple):
    """`can_hold` is None if z3 gave up. With True comes its `model`."""

    can_hold: bool | None
    model: Any = None

    def value(self, name: sp.Symbol) -> float:
        found = self.model.eval(unknown_for(name, self.model.ctx), model_completion=True)
        rational = found.approx(30) if z3.is_algebraic_value(found) else found
        return float(z3.Z3_get_numeral_double(rational.ctx.ref(), rational.as_ast()))


class Statements(ABC):
    """Factor by factor, which keeps a quotient of linear forms linear.

    They have a z3 `context` of their own. In a shared one, the values that z3 finds would depend on earlier questions.
    It takes 17 MB, so it must not be kept alive by a cycle of references.
    """

    def __init__(self) -> None:
        self.context = z3.Context()
        self._signs: dict[sp.Expr, Signs] = {}
        self._clauses: dict[Clause, Any] = {}

    def positive(self, expression: sp.Expr) -> Any:
        return self._sign(expression)[0]

    def clause(self, clause: Clause) -> Any:
        if clause not in self._clauses:
            self._clauses[clause] = z3.Or(*map(self.positive, clause), self.context)
        return self._clauses[clause]

    def all_positive(self, expressions: Iterable[sp.Expr]) -> Any:
        return z3.And(*map(self.positive, expressions), self.context)

    def whole_up_to(self, largest: int, names: Sequence[sp.Symbol]) -> list[Any]:
        unknowns = (unknown_for(name, self.context) for name in names)
        return [z3.And(z3.IsInt(each), each != 0, -largest <= each, each <= largest) for each in unknowns]

    @abstractmethod
    def _signs_of(self, factor: sp.Expr) -> Signs: ...

    def _sign(self, expression: sp.Expr) -> Signs:
        if expression not in self._signs:
            if expression.is_Mul:
                found = reduce(_times, map(self._sign, expression.args))
            elif expression.is_Pow and expression.exp.is_Integer:
                above, below = self._sign(expression.base)
                found = (above, below) if expression.exp % 2 else (z3.Or(above, below), z3.BoolVal(False, self.context))
            else:
                found = self._signs_of(expression)
            self._signs[expression] = found
        return self._signs[expression]


def add_all(solver: Any, formulas: Sequence[Any]) -> None:
    for formula in formulas:  # `add` checks each argument's sort in Python, which takes longer than most proofs
        z3.Z3_solver_assert(solver.ctx.ref(), solver.solver, formula.as_ast())


def checked(solver: Any, formulas: Sequence[Any], steps: int) -> Answer:
    """`steps` is z3's resource limit. Unlike a time limit, it gives the same answer everywhere."""
    # z3 would catch Ctrl-C, and only give up this one question.
    solver.set(ctrl_c=False, rlimit=steps, timeout=_LEAST_MILLISECONDS + steps // _STEPS_PER_MILLISECOND)
    add_all(solver, formulas)
    verdict = solver.check()
    if verdict == z3.unknown:
        return Answer(None)
    return Answer(True, solver.model()) if verdict == z3.sat else Answer(False)


def _times(first: Signs, second: Signs) -> Signs:
    (above, below), (also_above, also_below) = first, second
    return (
        z3.Or(z3.And(above, also_above), z3.And(below, also_below)),
        z3.Or(z3.And(above, also_below), z3.And(below, also_above)),
    )
