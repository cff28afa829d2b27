"""What a `Game` is made of: tables, formulas, and the blocks that carry variables."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import sympy as sp
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Term:
    """A payoff table. Its first axis is the receiving agent's action, and the others follow `against`."""

    agent: int
    against: tuple[int, ...]
    table: NDArray[Any]


class Prior(Term):
    """No reward, but a vector that acts as one: it takes the entropy of a density relative to its grid's weights."""


class Echo(Term):
    """What the end of a costly link earns. It repeats its agent's gain, so the welfare leaves it out."""


@dataclass(frozen=True)
class Formula:
    """One reward for each action of an agent, in `probability` symbols and parameters."""

    agent: int
    rewards: tuple[sp.Expr, ...]


class PriorFormula(Formula):
    """A `Prior` whose temperature varies."""


class EchoFormula(Formula):
    """An `Echo` whose entries vary."""


class Future(Formula):
    """What later rounds add in a Markov game. These are bare symbols, and only `Game.rewards` knows their values."""


class VariableBlock(NamedTuple):
    """A variable as the two entries of a block, which are its nearness to the ends of its `range`.

    Without a range, it is the logarithm of their ratio. So is the clock.
    """

    name: str
    start: sp.Expr | None
    range: tuple[sp.Expr, sp.Expr] | None = None
    is_clock: bool = False

    def value(self, high: Any, low: Any) -> sp.Expr:
        return self.range[1] * high + self.range[0] * low if self.range else sp.log(high) - sp.log(low)

    def mapped(self, function: Callable[[sp.Expr], sp.Expr]) -> "VariableBlock":
        ends = self.range and (function(self.range[0]), function(self.range[1]))
        return self._replace(start=None if self.start is None else function(self.start), range=ends)
