"""The words in which a learning rule is stated. An expression speaks of one action, i, of one agent.

Sums stay unexpanded, so one expression serves any number of actions. No parameter can have the name of a symbol here.
"""

from functools import lru_cache
from typing import Any

import sympy as sp

x = sp.Symbol("x[i]", positive=True)  # the action's probability
reward = sp.Symbol("R[i]", real=True)
last_reward = sp.Symbol("Rlast[i]", real=True)  # in a map, the reward one step ago
n = sp.Symbol("n[]", positive=True)  # the number of the agent's actions

# Inside `Pairs`, these speak of the other action, j.
other_x = sp.Symbol("x[j]", positive=True)
other_reward = sp.Symbol("R[j]", real=True)
mutation = sp.Symbol("Q[j,i]", real=True)  # the share of j's offspring that play i

# Only derived forms use these.
u = sp.Symbol("u[i]", real=True)  # the action's coordinate in the agent's chart
log_x = sp.Symbol("logx[i]", real=True)  # apart from x, so that it survives where x underflows

alpha, beta = sp.symbols("alpha beta", real=True)


class OverActions(sp.Function):
    """An operation that looks at all of an agent's actions."""

    is_real = True

    @classmethod
    def eval(cls, *arguments: sp.Expr) -> Any:
        return sp.S.Zero if all(argument == 0 for argument in arguments) else None


class Total(OverActions):
    """The sum over the agent's actions."""


class Pairs(OverActions):
    """The sum over the other action, j, which runs over all the agent's actions."""


class Centred(OverActions):
    """The argument less its plain average over the agent's actions."""


class Offset(OverActions):
    """The largest value over the actions, or of several, where any constant would do. So it has no derivative."""


def mean(value: sp.Expr) -> sp.Expr:
    """The expectation under the agent's own strategy."""
    return Total(x * value)


def positive_part(value: sp.Expr) -> sp.Expr:
    return sp.Max(value, 0)


@lru_cache(4096)
def change_of(symbol: sp.Symbol) -> sp.Symbol:
    """The symbol for a small change of another. No parameter can have its name."""
    return sp.Symbol(f"d {symbol.name}", real=True)


def differs_by_action(expression: sp.Expr) -> bool:
    if isinstance(expression, Total | Offset):
        return False
    if expression.is_Symbol:
        return bool(expression.name.endswith("i]"))
    return any(map(differs_by_action, expression.args))


def linear_terms(expression: sp.Expr) -> dict[sp.Expr, sp.Expr]:
    """The expression as a sum of products: each part that differs by action, with its factor that does not."""
    terms: dict[sp.Expr, sp.Expr] = {}
    for term in sp.Add.make_args(expression):
        differing, shared = (sp.Mul(*part) for part in sp.sift(sp.Mul.make_args(term), differs_by_action, binary=True))
        for part, factor in (linear_terms(differing) if differing.is_Add else {differing: 1}).items():
            terms[part] = terms.get(part, 0) + shared * factor
    return {part: factor for part, factor in terms.items() if factor != 0}


def normal_form(expression: sp.Expr) -> sp.Expr:
    """Multiplied out, with shared factors taken out of the sums. What is 0 here is 0 on the simplex."""

    def total(argument: sp.Expr) -> sp.Expr:
        known = {sp.S.One: n, x: sp.S.One}
        return sp.Add(*(c * known.get(part, Total(part)) for part, c in linear_terms(sp.expand(argument)).items()))

    return sp.expand(expression.replace(Total, total))
