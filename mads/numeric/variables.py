"""The variables of a system: the choice of their coordinates, and their states as arrays [..., variable]."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from mads.common.errors import ComputationError
from mads.compile.binding import floats
from mads.models.expressions.constants import substituted, to_float
from mads.models.expressions.positions import depends_on_state
from mads.models.game.coordinates import Clock, Coordinate, HalfLine, Line, Segment, SteppedHalfLine
from mads.models.game.game import Floats, Game
from mads.models.game.variables import VariableBlock

# For each variable: the invariant ends next below and next above the states that are to be computed, if it has any.
Between: TypeAlias = tuple[tuple[sp.Expr | None, sp.Expr | None], ...]
_BEYOND_ERROR = 1e-6  # of a variable's magnitude. A smaller step out of its range may be the integration's error
_WIDEST_FRAME = 8.0  # magnitudes. In a wider one, the orbits would crowd into a corner
_ROUNDING = 1e-13  # of a variable's magnitude. A solution that is so near an end is on it


class OutOfRange(ComputationError):
    """A variable has left its range."""


def ends_around(game: Game, values: Floats | None = None) -> Between:
    """The ends that enclose the `values` [..., variable]. By default they enclose the range, or else the start."""
    if values is not None:
        rows = values.reshape(-1, len(game.variables)) if game.variables else np.empty((1, 0))
        spans: Any = zip(rows.min(axis=0).tolist(), rows.max(axis=0).tolist(), strict=True)
    else:
        spans = (map(_number, variable.range or (variable.start,) * 2) for variable in game.variables)
    return tuple(_enclosing(game, variable, *span) for variable, span in zip(game.variables, spans, strict=True))


def sides_of_ends(game: Game, values: Floats) -> Floats:
    """For `values` [state, variable], the side of each invariant end on which they lie: [state, end]."""
    ends = [(variable.number, end) for variable in game.variables for end in variable.ends]
    places = [_number(substituted(end, game.constants)) for _, end in ends]
    return np.nan_to_num(np.sign(values[:, [number for number, _ in ends]] - places))


def _enclosing(game: Game, variable: VariableBlock, least: float, most: float) -> tuple[Any, Any]:
    """Neither, where a logarithm would do no good."""
    # A map can jump over an end. In a flow, a variable that heeds nothing else never returns from one.
    heeds_others = any(map(depends_on_state, variable.growth.free_symbols - {variable.symbol}))
    if not (variable.keeps_its_side if game.time.step else heeds_others):
        return None, None
    ends = {_number(substituted(end, game.constants)): end for end in variable.ends}
    if least == most and least in ends:
        return None, None
    below, above = [at for at in ends if at <= least], [at for at in ends if at >= most]
    return ends[max(below)] if below else None, ends[min(above)] if above else None


def _number(expression: sp.Expr) -> float:
    """NaN for what depends on a free parameter. Such an end moves, and a coordinate must mean the same throughout."""
    return np.nan if expression.free_symbols else to_float(expression)


def with_coordinates(game: Game, between: Between) -> Game:
    """Each unit is a constant of the game, and 1 until `with_units` sets it."""
    variables = tuple(
        variable._replace(coordinate=_coordinate(game, variable, *ends))
        for variable, ends in zip(game.variables, between, strict=True)
    )
    return with_units(replace(game, variables=variables), np.ones(len(variables)))


def _coordinate(game: Game, variable: VariableBlock, low: sp.Expr | None, high: sp.Expr | None) -> Coordinate:
    if variable.is_clock:
        return Clock(sp.S.One)
    if low is not None and high is not None:
        return Segment(low, high)
    if low is None and high is None:
        return Line(_unit(variable))
    kind = SteppedHalfLine if game.time.step else HalfLine
    return kind(high, -sp.S.One, _unit(variable)) if low is None else kind(low, sp.S.One, _unit(variable))


def with_units(game: Game, magnitudes: Floats) -> Game:
    """The units are powers of two, so that a value goes to its coordinate and back without rounding."""
    exponents = np.round(np.log2(magnitudes)).astype(int).tolist()
    units = {_unit(variable): sp.S(2) ** k for variable, k in zip(game.variables, exponents, strict=True)}
    return replace(game, constants={**game.constants, **units})


def _unit(variable: VariableBlock) -> sp.Symbol:
    return sp.Symbol(f"unit[{variable.number}]", positive=True)


class Variables:
    """The variables of an evaluated game. Each kind of coordinate converts all of its variables at once."""

    def __init__(self, game: Game) -> None:
        self._blocks, self._constants = game.variables, game.constants
        members = defaultdict[type, list[int]](list)
        for number, variable in enumerate(game.variables):
            members[type(variable.coordinate)].append(number)
        self._kinds = [(np.array(numbers), self._in_arrays(kind, numbers)) for kind, numbers in members.items()]
        ranges = [end for variable in game.variables for end in variable.range or (-sp.oo, sp.oo)]
        self.low, self.high = floats(ranges).reshape(-1, 2).T
        self.typical = floats([variable.typical for variable in game.variables])
        self.is_clock = np.array([variable.is_clock for variable in game.variables], dtype=bool)
        self.has_ends = np.array([bool(variable.coordinate.ends) for variable in game.variables], dtype=bool)
        self.units = np.abs(self.slopes(np.zeros(len(self))))

    def __len__(self) -> int:
        return len(self._blocks)

    @property
    def fill_ranges(self) -> NDArray[np.bool_]:
        """Whether each variable's range is narrow enough, beside its magnitude, to be the frame of a picture."""
        return np.asarray(self.high - self.low <= _WIDEST_FRAME * self.units)

    def values(self, u: Floats) -> Floats:
        return self._each("value", u)

    def coordinates(self, values: Floats) -> Floats:
        return self._each("coordinate", values)

    def places(self, u: Floats) -> Floats:
        return self._each("place", u)

    def downward(self, u: Floats) -> Floats:
        return self._each("downward", u)

    def slopes(self, u: Floats) -> Floats:
        """The derivative of each value in its coordinate."""
        return self._each("slope", u)

    def sizes(self, u: Floats) -> Floats:
        """What the unit of each variable is measured against: its distance from 0, or from its one end."""
        return np.where(self.has_ends, np.abs(self.slopes(u)), np.abs(self.values(u)))

    def scattered(self, draws: Floats) -> Floats:
        """Values of about their usual magnitude and sign, inside their ranges, from random numbers of about 1."""
        sides = np.where(self.typical < 0, -1, 1)
        u = np.where(self.has_ends, draws, sides * np.exp(draws / 4))
        return np.clip(self.values(u), self.low, self.high)

    def from_unit_cube(self, points: Floats) -> Floats:
        """Uniform points are uniform in each range. A variable without one stays at its start."""
        has_range = np.isfinite(self.low)
        low, high = np.where(has_range, [self.low, self.high], self.typical)
        return low + points * (high - low)

    def bounds(self, margin: float = _BEYOND_ERROR) -> Floats:
        """[2, variable]: the coordinates of the ranges' ends, widened by a `margin` that is relative to their size."""
        ends = self.coordinates(np.array([self.low, self.high]))
        # A logarithm never gets to its own end, or beyond it.
        is_reached = ~self.has_ends | (np.abs(ends) < -np.log(np.finfo(float).tiny))
        ends = np.where(is_reached, ends, np.nan)
        falls = self.slopes(np.zeros(len(self))) < 0
        least, most = np.where(falls, ends[::-1], ends)
        with np.errstate(invalid="ignore"):
            widened = [least - margin * (1 + np.abs(least)), most + margin * (1 + np.abs(most))]
        return np.where(np.isnan(widened), [[-np.inf], [np.inf]], widened)

    def check_ranges(self, u: Floats) -> None:
        least, most = self.bounds()
        for number in np.flatnonzero(((u < least) | (u > most)).reshape(-1, len(self)).any(axis=0)):
            raise OutOfRange(
                f"The variable '{self._blocks[number].name}' leaves its range, {self.low[number]:g} to "
                f"{self.high[number]:g}. Widen the range, or let its change vanish or point inward at the ends."
            )

    def snapped(self, values: Floats, errors: Floats | float = 0.0) -> Floats:
        """A solution's values inside their ranges, and on 0 or any end from which their `errors` cannot tell them."""
        values = np.clip(values, self.low, self.high)
        reach = np.maximum(errors, _ROUNDING * self.units)
        for number, variable in enumerate(self._blocks):
            column = values[..., number]
            ends = (substituted(end, self._constants) for end in variable.ends)
            for end in (sp.S.Zero, *ends, *(variable.range or ())):
                column[np.abs(column - to_float(end)) <= reach[..., number]] = to_float(end)
        return values

    def _in_arrays(self, kind: type, numbers: Sequence[int]) -> Coordinate:
        fields = zip(*(self._blocks[number].coordinate for number in numbers), strict=True)
        coordinate: Coordinate = kind(*(floats([substituted(each, self._constants) for each in f]) for f in fields))
        return coordinate

    def _each(self, method: str, given: Floats) -> Floats:
        out = np.empty(given.shape)
        for numbers, coordinate in self._kinds:
            out[..., numbers] = getattr(coordinate, method)(given[..., numbers])
        return out
