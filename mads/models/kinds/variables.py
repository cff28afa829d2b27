"""State that is no probability: an environment, an agent's inner state, or the clock."""

from dataclasses import dataclass
from typing import Any

import sympy as sp
from flint import arb

from mads.common.errors import InputError, excerpt
from mads.common.runtime.budget import bounded
from mads.models.expressions.constants import ball
from mads.models.expressions.parsing import exact, symbol
from mads.models.game.learners import Learner
from mads.models.game.terms import VariableBlock
from mads.rules.dynamics import dynamics_of
from mads.rules.language import mean, reward
from mads.rules.rule import Rule
from mads.rules.time import FLOW, MAP, Time

CLOCK = "t"
MAX_VARIABLES = 10_000
_MOST_FACTORED = 16  # symbols; beyond these, only factors that were typed as such are seen

# A variable's block moves by one of these. The first two move the logarithm of its entries' ratio.
_BETWEEN_FIXED_ENDS = Rule("variable", growth={"": reward - mean(reward)}, times=(FLOW, MAP))
_UNBOUNDED = Rule("variable", growth={"": reward - mean(reward)}, times=(FLOW, MAP), is_unbounded=True)
_IN_RANGE = Rule("variable", change=reward, times=(FLOW, MAP))


@dataclass(frozen=True, init=False)
class Variable:
    """A number with an equation of its own. Payoffs, rates and other changes may use its name.

    change   dv/dt, or in a map the change in a step: a formula in variables, the time `t`, parameters, probabilities
             such as `X[C]`, `payoff(X)` and `welfare`
    start    the value at time 0. With a range it may be left out, and is then drawn by the seed
    range    (low, high). Fixed points are sought in it, ends included, and an orbit that leaves it is an error
    """

    name: str
    change: sp.Expr
    start: sp.Expr | None
    range: tuple[sp.Expr, sp.Expr] | None

    def __init__(self, name: str, change: Any, start: Any = None, range: Any = None) -> None:
        vars(self).update(name=name)
        if not (isinstance(name, str) and name.isidentifier()) or name == "pi":
            raise InputError(f"'{excerpt(name)}' cannot name a variable. Use letters, digits and _, such as n.")
        if range is not None and not (isinstance(range, list | tuple) and len(range) == 2):
            raise InputError(f"{self.place}: range = {excerpt(range)} is no pair. Write it as [0, 1].")
        if range is not None and any(str(end).lstrip("+-").lower() in ("inf", "infinity", "oo") for end in range):
            raise InputError(f"{self.place}: a range has finite ends. Give one that is wide enough, or leave it out.")
        if start is None and range is None:
            raise InputError(f"{self.place} needs a start, such as start = 0.5.")
        vars(self).update(
            change=exact(change, f"{self.place}, change"),
            start=None if start is None else exact(start, f"{self.place}, start"),
            range=range and tuple(exact(end, f"{self.place}, range") for end in range),
        )

    @property
    def place(self) -> str:
        return f"Variable '{self.name}'"

    @property
    def numbers(self) -> list[sp.Expr]:
        return [own for own in (self.start, *(self.range or ())) if own is not None]

    @property
    def block(self) -> VariableBlock:
        return VariableBlock(self.name, self.start, self.range)


def motion(block: VariableBlock, change: sp.Expr, time: Time) -> tuple[Learner, tuple[sp.Expr, sp.Expr]]:
    """The learner and the two rewards that make a block follow a variable's `change`.

    Where both ends of the range are invariant, they are faces, beside which the variable keeps its digits.
    """
    if block.range is None:
        rule, rewards = _UNBOUNDED, (change, sp.S.Zero)
    elif not time.discrete and (growth := _without_ends(change, symbol(block.name), *block.range)) is not None:
        rule, rewards = _BETWEEN_FIXED_ENDS, (growth * (block.range[1] - block.range[0]), sp.S.Zero)
    else:
        share = change / (block.range[1] - block.range[0])
        rule, rewards = _IN_RANGE, (share, -share)
    return Learner(dynamics_of(rule, time, False, frozenset()), ()), rewards


def _without_ends(change: sp.Expr, value: sp.Symbol, low: sp.Expr, high: sp.Expr) -> sp.Expr | None:
    """The change divided by (value - low)(high - value), if that goes into it."""
    ends = sp.Poly((value - low) * (high - value), value)

    def divided(product: sp.Expr) -> sp.Expr | None:
        own, others = sp.sift(sp.Mul.make_args(product), lambda f: f.free_symbols <= ends.free_symbols, binary=True)
        polynomials, more = sp.sift(own, lambda factor: bool(factor.is_polynomial(value)), binary=True)
        quotient, remainder = sp.div(sp.Poly(sp.Mul(*polynomials), value), ends)
        return sp.Mul(quotient.as_expr(), *more, *others) if remainder.is_zero else None

    if (as_typed := divided(change)) is not None:
        return as_typed
    at_ends = (ball(change.xreplace({value: end}), _somewhere(change, ends)) for end in (low, high))
    if not all(own.contains(0) for own in at_ends):
        return None
    return (
        bounded(lambda: divided(sp.factor(change)), seconds=5) if len(change.free_symbols) <= _MOST_FACTORED else None
    )


def _somewhere(*expressions: sp.Basic) -> dict[sp.Symbol, arb]:
    """Values with no special relations."""
    names = sorted(set().union(*(own.free_symbols for own in expressions)), key=str)
    return {name: 1 / arb(number + 2).sqrt() for number, name in enumerate(names)}
