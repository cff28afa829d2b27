"""The kinds of coordinate in which a variable is computed. A variable has one coordinate, u.

An *invariant end* is a value at which the variable's change vanishes, whatever the rest of the state is. An orbit can
come exponentially near to one and return, and the time that it stays depends on how near it came. So beside such an
end the coordinate is a logarithm, as it is for a probability.

Each kind serves twice. With sympy expressions in its fields it belongs to one variable, and writes that variable's part
of the equations. With arrays in its fields it stands for all the variables of its kind, and converts their states.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
import sympy as sp

from mads.rules.language import Offset

_UNDERFLOW = 800.0  # exp(-u) is exactly zero, so this u is the end itself


class Definition(NamedTuple):
    """A variable in terms of its coordinate. The `steps` name what the other two need, in order.

    `logarithm` is that of the value, for a positive variable that may underflow.
    """

    value: sp.Expr
    logarithm: sp.Expr | None = None
    steps: tuple[tuple[sp.Symbol, sp.Expr], ...] = ()


class Line(NamedTuple):
    """u = value / unit. The `unit` is the variable's magnitude along its orbits, so that u is about 1."""

    unit: Any

    @property
    def ends(self) -> tuple[Any, ...]:
        return ()

    def velocity(self, change: sp.Expr) -> sp.Expr:
        """The change of u, from that of the value with (value - end) divided out for each of the `ends`."""
        return change / self.unit

    def definition(self, u: sp.Expr, number: int) -> Definition:
        return Definition(self.unit * u)

    def value(self, u: Any) -> Any:
        return self.unit * u + 0.0  # which turns -0 into 0

    def slope(self, u: Any) -> Any:
        """The derivative of the value in u."""
        return self.unit * np.ones_like(u)

    def coordinate(self, value: Any) -> Any:
        return value / self.unit

    def place(self, u: Any) -> Any:
        """Differences of places are distances. Far beyond its unit, a variable is judged by its relative change."""
        return np.arcsinh(u)

    def downward(self, u: Any) -> Any:
        """The direction of u, 1 or -1, in which the variable sinks towards an end; 0 if it is near none."""
        return np.zeros_like(u)


class Clock(Line):
    """u is the time. It grows for ever, and that is no change of the state."""

    def place(self, u: Any) -> Any:
        return np.zeros_like(u)


class HalfLine(NamedTuple):
    """u = log(|value - end| / unit), on the `side` of one invariant end: 1 is above it, and -1 below."""

    end: Any
    side: Any
    unit: Any

    @property
    def ends(self) -> tuple[Any, ...]:
        return (self.end,)

    def velocity(self, change: sp.Expr) -> sp.Expr:
        return change

    def definition(self, u: sp.Expr, number: int) -> Definition:
        is_positive = self.end == 0 and self.side == 1
        return Definition(self.end + self.side * self.unit * sp.exp(u), sp.log(self.unit) + u if is_positive else None)

    def value(self, u: Any) -> Any:
        return self.end + self.slope(u)

    def slope(self, u: Any) -> Any:
        with np.errstate(over="ignore"):
            return self.side * self.unit * np.exp(u)

    def coordinate(self, value: Any) -> Any:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.maximum(np.log(self.side * (value - self.end) / self.unit), -_UNDERFLOW)

    def place(self, u: Any) -> Any:
        return u

    def downward(self, u: Any) -> Any:
        return np.where(u < 0, -1.0, 0.0)


class SteppedHalfLine(HalfLine):
    """The same in a map, each of whose steps multiplies the distance from the end by a positive factor."""

    def velocity(self, change: sp.Expr) -> sp.Expr:
        return sp.log(1 + change)


class Segment(NamedTuple):
    """u = log((value - low) / (high - value)), the logit between two invariant ends."""

    low: Any
    high: Any

    @property
    def ends(self) -> tuple[Any, ...]:
        return self.low, self.high

    def velocity(self, change: sp.Expr) -> sp.Expr:
        return (self.low - self.high) * change

    def definition(self, u: sp.Expr, number: int) -> Definition:
        """The value is a weighted mean of the ends. Both exponentials are scaled by the larger, lest one overflow."""
        (of_low, of_high), (log_of_low, log_of_high) = weights_of_ends(number)
        larger, below, above, total = (sp.Symbol(f"{name}[{number}]", real=True) for name in _PARTS_OF_A_SEGMENT)
        steps = {
            larger: Offset(u, 0),
            below: sp.exp(-larger),
            above: sp.exp(u - larger),
            total: below + above,
            of_low: below / total,
            of_high: above / total,
            log_of_low: -larger - sp.log(total),
            log_of_high: log_of_low + u,
        }
        logarithm = sp.log(self.high) + log_of_high if self.low == 0 else None
        return Definition(self.low * of_low + self.high * of_high, logarithm, tuple(steps.items()))

    def value(self, u: Any) -> Any:
        odds = np.exp(-np.abs(u))
        gap = (self.high - self.low) * odds / (1 + odds)
        return np.where(u < 0, self.low + gap, self.high - gap)

    def slope(self, u: Any) -> Any:
        odds = np.exp(-np.abs(u))
        return (self.high - self.low) * odds / (1 + odds) ** 2

    def coordinate(self, value: Any) -> Any:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.clip(np.log(value - self.low) - np.log(self.high - value), -_UNDERFLOW, _UNDERFLOW)

    def place(self, u: Any) -> Any:
        return u

    def downward(self, u: Any) -> Any:
        return np.sign(u)


Coordinate: TypeAlias = Line | HalfLine | Segment
_PARTS_OF_A_SEGMENT = ("larger exponent", "odds of low", "odds of high", "sum of odds")


def weights_of_ends(number: int) -> tuple[list[sp.Symbol], list[sp.Symbol]]:
    """The symbols for the weights of a `Segment`'s two ends in its value, and those for their logarithms."""
    weights = [sp.Symbol(f"weight of {end}[{number}]", real=True) for end in ("low", "high")]
    return weights, [sp.Symbol(f"log {weight.name}", real=True) for weight in weights]
