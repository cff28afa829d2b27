"""A variable as a block of a `Game`: one number, its change, and the ends at which that vanishes."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import sympy as sp
from flint import arb

from mads.common.runtime.budget import bounded
from mads.models.expressions.constants import ball
from mads.models.expressions.positions import depends_on_state, variable_symbol
from mads.models.game.coordinates import Coordinate, Line

_MOST_FACTORED = 16  # symbols in a change. Beyond these, sympy's factoring takes seconds
_MOST_DEGREE = 12  # of a factor whose roots are sought, for the same reason


class VariableBlock(NamedTuple):
    """The variable with this `number` in its game. The clock is one too, whose change is 1.

    Its change is `growth` times (value - end) for each of its invariant `ends`. Those keep their parameters, as
    formulas do. A `System` chooses the `coordinate`.
    """

    name: str
    start: sp.Expr | None
    range: tuple[sp.Expr, sp.Expr] | None = None
    is_clock: bool = False
    number: int = 0
    growth: sp.Expr = sp.S.One
    ends: tuple[sp.Expr, ...] = ()
    coordinate: Coordinate = Line(sp.S.One)

    @property
    def symbol(self) -> sp.Symbol:
        return variable_symbol(self.number)

    @property
    def change(self) -> sp.Expr:
        """dv/dt, or the change in one step of a map."""
        return self._divided_by(())

    @property
    def velocity(self) -> sp.Expr:
        """The change of its coordinate."""
        return self.coordinate.velocity(self._divided_by(self.coordinate.ends))

    @property
    def keeps_its_side(self) -> bool:
        """For a map: whether it has one invariant end, and it is shown that no step gets there, as in Ricker's map."""
        return len(self.ends) == 1 and bool((1 + self.growth).is_positive)

    @property
    def typical(self) -> sp.Expr:
        """A value at which a rate that depends on it is judged."""
        return sum(self.range) / 2 if self.start is None and self.range else self.start

    def mapped(self, function: Callable[[sp.Expr], sp.Expr]) -> "VariableBlock":
        """With `function` applied to the start and the range."""
        start = None if self.start is None else function(self.start)
        return self._replace(start=start, range=self.range and (function(self.range[0]), function(self.range[1])))

    def with_change(self, change: sp.Expr) -> "VariableBlock":
        """With the invariant ends found, and divided out."""
        if not change.has(self.symbol):
            return self._replace(growth=change)
        ends, growth = _ends_as_written(change, self.symbol)
        # These are the ends that people leave unfactored, as in r*N - q*X[C]*N.
        hidden = [end for end in (sp.S.Zero, *(self.range or ())) if _at(change, self.symbol, end).contains(0)]
        for factored in (sp.factor_terms, _factored):
            if any(end not in ends for end in hidden):
                ends, growth = _ends_as_written(factored(change), self.symbol)
        # A pole can cancel a factor, as in v*(1 + 1/v).
        if ends and all(_at(growth, self.symbol, end).is_finite() for end in ends):
            return self._replace(growth=growth, ends=ends)
        return self._replace(growth=change)

    def _divided_by(self, ends: tuple[sp.Expr, ...]) -> sp.Expr:
        return sp.Mul(self.growth, *(self.symbol - end for end in self.ends if end not in ends))


def _ends_as_written(product: sp.Expr, value: sp.Symbol) -> tuple[tuple[sp.Expr, ...], sp.Expr]:
    """The roots of the factors that are linear in the value and hold no other state, and the product without them."""
    ends: list[sp.Expr] = []
    rest: list[sp.Expr] = []
    for factor in sp.Mul.make_args(product):
        for base, power in _irreducible_factors(factor, value):
            end = _root(base, value)
            if end is None or end in ends:
                rest.append(base**power)
            else:
                ends.append(end)
                rest += base.diff(value), base ** (power - 1)
    return tuple(ends), sp.Mul(*rest)


def _irreducible_factors(factor: sp.Expr, value: sp.Symbol) -> list[tuple[sp.Expr, int]]:
    base, power = factor.as_base_exp()
    if not (power.is_Integer and power > 0 and _is_polynomial_in(base, value)):
        return [(factor, 1)]
    if not 1 < sp.degree(base, value) <= _MOST_DEGREE:
        return [(base, int(power))]
    return [_as_power(part) for part in sp.Mul.make_args(_factored(factor))]


def _as_power(factor: sp.Expr) -> tuple[sp.Expr, int]:
    base, power = factor.as_base_exp()
    return (base, int(power)) if power.is_Integer and power > 0 else (factor, 1)


def _is_polynomial_in(expression: sp.Expr, value: sp.Symbol) -> bool:
    others = expression.free_symbols - {value}
    return expression.has(value) and not any(map(depends_on_state, others)) and bool(expression.is_polynomial(value))


def _root(factor: sp.Expr, value: sp.Symbol) -> sp.Expr | None:
    """That of a linear factor, unless it is a quotient of parameters, which has no value where its divisor is 0."""
    if not _is_polynomial_in(factor, value) or factor.diff(value).has(value) or factor.diff(value) == 0:
        return None
    root = sp.together(-factor.xreplace({value: sp.S.Zero}) / factor.diff(value))
    return root if sp.denom(root).is_number else None


def _factored(change: sp.Expr) -> sp.Expr:
    found = bounded(sp.factor, change, seconds=5) if len(change.free_symbols) <= _MOST_FACTORED else None
    return change if found is None else found


def _at(expression: sp.Expr, value: sp.Symbol, end: sp.Expr) -> arb:
    """At an end, with all other symbols at numbers that have no special relations. NaN holds no number here."""
    others = sorted((expression.free_symbols | end.free_symbols) - {value}, key=str)
    point: Mapping[sp.Symbol, arb] = {name: 1 / arb(number + 2).sqrt() for number, name in enumerate(others)}
    result = ball(expression, {**point, value: ball(end, point)})
    return result if result.is_finite() else arb.pos_inf()
