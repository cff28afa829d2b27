"""State that is no probability: an environment, an agent's inner state, or the clock."""

from dataclasses import dataclass
from typing import Any

import sympy as sp

from mads.common.errors import InputError, excerpt
from mads.models.expressions.parsing import exact
from mads.models.game.variables import VariableBlock

CLOCK = "t"
MAX_VARIABLES = 10_000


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
        return [number for number in (self.start, *(self.range or ())) if number is not None]

    @property
    def block(self) -> VariableBlock:
        return VariableBlock(self.name, self.start, self.range)
