"""What the rewards of a `Game` are made of: tables and formulas."""

from dataclasses import dataclass
from typing import Any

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
