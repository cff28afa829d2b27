"""Where a formula is defined. sympy forgets that as it simplifies: x/x becomes 1, and sqrt(x)^2 becomes x.

A *delicate part* is a quotient, root, power, logarithm or tangent of something that is no constant. One that is lost
stays in the formula as a term `Defined(part)`, which is 0, until a model moves it to its `domain`.
"""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import sympy as sp

from mads.rules.calculus import Defined


class Condition(NamedTuple):
    """What one delicate part needs of an expression."""

    expression: sp.Expr
    need: Literal["nonzero", "nonnegative", "positive"]

    @property
    def part(self) -> sp.Expr:
        """A formula that is defined just where the condition holds."""
        if self.need == "positive":
            return sp.log(self.expression, evaluate=False)
        return sp.Pow(self.expression, -1 if self.need == "nonzero" else sp.S.Half, evaluate=False)


def delicate_parts(*expressions: sp.Expr) -> set[sp.Expr]:
    parts = {part for expression in expressions for part in expression.atoms(sp.Pow, sp.log, sp.tan, sp.cot)}
    return {part for part in parts if not part.is_number and any(conditions_of(part))}


def conditions_of(part: sp.Expr) -> Iterator[Condition]:
    """Those of the outermost operation alone, unless they hold by their form. An unknown exponent may be any number."""
    argument = part.args[0]
    if isinstance(part, sp.tan | sp.cot):
        yield Condition((sp.cos if isinstance(part, sp.tan) else sp.sin)(argument), "nonzero")
    elif isinstance(part, sp.log) or (not part.exp.is_Integer and part.exp.is_negative):
        if not argument.is_positive:
            yield Condition(argument, "positive")
    elif not part.exp.is_Integer:
        if not argument.is_nonnegative:
            yield Condition(argument, "nonnegative")
    elif part.exp < 0 and not argument.is_nonzero:
        yield Condition(argument, "nonzero")


def lost_parts(sources: Iterable[sp.Expr], result: sp.Expr) -> list[sp.Expr]:
    """The delicate parts of what a result was made from, whose conditions the result no longer shows."""
    parts = delicate_parts(*sources)
    if not parts:
        return []
    kept = {condition for part in delicate_parts(result) for condition in conditions_of(part)}
    return sorted((part for part in parts if not kept.issuperset(conditions_of(part))), key=sp.default_sort_key)


def keeping_domain(result: sp.Expr, sources: Iterable[sp.Expr]) -> sp.Expr:
    """The result, undefined wherever any of its sources is."""
    lost = lost_parts(sources, result)
    return sp.Add(result, *map(Defined, lost)) if lost else result


def without_domain(expression: sp.Expr) -> sp.Expr:
    """As sympy alone would have it."""
    return expression.xreplace(dict.fromkeys(expression.atoms(Defined), sp.S.Zero))
