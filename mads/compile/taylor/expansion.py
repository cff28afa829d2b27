"""The Taylor series of an orbit and of its tangent vectors, from the program of a game's shape.

The coordinates are w_i = u_last - u_i for all but each agent's last action: in information space, log(x_i / x_last).
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import accumulate, pairwise
from typing import NamedTuple

import sympy as sp

from mads.compile.native.machine import vector_width
from mads.compile.native.values import SMALLEST_LOG, Value, doubles, softmax
from mads.compile.program import Program, logarithm_of, slot_index
from mads.compile.shape import Shape
from mads.compile.taylor.convolutions import Convolutions, Series
from mads.compile.taylor.series import Algebra, Element, Integral, Softmax, Sum
from mads.models.expressions.positions import probability
from mads.models.game.faces import may_be_singular
from mads.rules.language import change_of

ORDER = 16
_PACE = sp.Symbol("pace[]", real=True)


class Hidden(NamedTuple):
    """A quantity of the size exp(`level`), which may be too small to show in the coefficients until it has risen."""

    level: Value
    rise: Series  # the velocity of the level


class Expansion:
    """`w` and `dw` are the series of the coordinates and of their changes along the tangent vectors, which may be none.

    Time runs `pace` times as fast as the model's. `number` reads a slot.
    """

    def __init__(
        self,
        shape: Shape,
        number: Callable[[int], Value],
        pace: Value,
        start: Sequence[Value],
        vectors: Sequence[Value],
    ) -> None:
        self._slopes: list[Series] = []
        series = [Integral(own, partial(self._slope, k)) for k, own in enumerate([*start, *vectors])]
        self.w, self.dw = series[: len(start)], series[len(start) :]
        self._sums = Convolutions(vector_width())
        self.hidden: list[Hidden] = []
        self._levels: list[tuple[Softmax, list[Hidden]]] = []
        coordinates = [sp.Symbol(f"w[{k}]", real=True) for k in range(len(start))]
        self._inputs: dict[sp.Symbol, Element] = {_PACE: pace}
        self._bind(coordinates, self.w, self.dw)
        program, algebra = Program(), Algebra(doubles(pace.builder, pace.width), self._sums)
        outputs = _velocities(shape, program, coordinates)
        blocks = [
            block for block, dynamics in zip(_blocks(shape), shape.dynamics, strict=True) if dynamics.is_logarithmic
        ]
        divides = _divides(program, outputs, {probability(entry) for entries, _ in blocks for entry in entries})
        for entries, own in blocks:
            self._add_softmax(entries.start, own, pace, divides)
        changes = {own: change_of(own) for own in self._inputs if change_of(own) in self._inputs}
        outputs += program.add_tangents(outputs, changes) if vectors else []

        def read(symbol: sp.Symbol) -> Element:
            return self._inputs[symbol] if symbol in self._inputs else number(slot_index(symbol))

        if shape.partners:
            x = program.run(list(map(probability, range(shape.sizes[0]))), read, algebra.arithmetic)
            for partner, lanes in enumerate(shape.partners, 1):
                theirs = [probability(partner * len(x) + action) for action in range(len(x))]
                self._bind(theirs, [_shuffled(algebra.series(each), lanes) for each in x], [])
        for slope in program.run(outputs, read, algebra.arithmetic, algebra.kept):
            # A coordinate's coefficient is ready before a probability's, so its term goes first.
            terms = sorted(slope.terms, key=lambda term: term[1] not in series) if isinstance(slope, Sum) else None
            self._slopes.append(algebra.series(slope if terms is None else Sum(tuple(terms), slope.constant)))
        for order in range(ORDER + 1):
            for each in series:
                each(order)
        self.hidden += [own for motion, levels in self._levels if motion.is_used for own in levels]
        self.hidden += [_saturation(*own) for own in algebra.saturating]
        self.hidden += map(_vanishing, dict.fromkeys(algebra.radicands))

    def _slope(self, coordinate: int, order: int) -> Value:
        return self._slopes[coordinate](order)

    def _bind(self, symbols: Sequence[sp.Symbol], values: Sequence[Series], changes: Sequence[Series]) -> None:
        self._inputs |= {symbol: Sum.of(own) for symbol, own in zip(symbols, values, strict=True)}
        self._inputs |= {change_of(symbol): Sum.of(own) for symbol, own in zip(symbols, changes, strict=False)}

    def _add_softmax(self, first: int, own: slice, like: Value, divides: bool) -> None:
        """The probabilities of the agent with the coordinates `own`, their logarithms, and the changes of both.

        In a program that `divides` by probabilities, none is too small to matter.
        """
        actions = range(own.stop - own.start + 1)
        symbols = [probability(first + action) for action in actions]
        if len(actions) == 1:
            self._inputs |= {symbols[0]: like.constant(1), logarithm_of(symbols[0]): like.constant(0)}
            return
        logs = [*(each(0) for each in self.w[own]), like.constant(0)]
        x: list[Series] = []
        motion = Softmax(x, [partial(self._slope, coordinate) for coordinate in range(own.start, own.stop)], self._sums)
        changes, changing = Softmax(x, self.dw[own], self._sums), actions if self.dw else ()
        probabilities, logarithms, levels = softmax(
            logs, partial(Value.exp, least=SMALLEST_LOG) if divides else Value.exp
        )
        levels = [like.constant(0)] * len(levels) if divides else levels
        x += [Integral(value, partial(motion.product, i)) for i, value in enumerate(probabilities)]
        self._bind(symbols, x, [partial(changes.product, i) for i in changing])
        self._bind(
            list(map(logarithm_of, symbols)),
            [Integral(value, partial(motion.excess, i)) for i, value in enumerate(logarithms)],
            [partial(changes.excess, i) for i in changing],
        )
        self._levels.append((motion, [Hidden(level, partial(motion.excess, i)) for i, level in enumerate(levels)]))


def _blocks(shape: Shape) -> list[tuple[range, slice]]:
    """Each agent's entries in the state, and its coordinates."""
    ends = enumerate(pairwise(accumulate(shape.sizes, initial=0)))
    return [(range(first, end), slice(first - agent, end - agent - 1)) for agent, (first, end) in ends]


def _velocities(shape: Shape, program: Program, w: Sequence[sp.Symbol]) -> list[sp.Expr]:
    blocks, differences = _blocks(shape), {}
    u = [entry for _, own in blocks for entry in (*(-each for each in w[own]), sp.S.Zero)]
    field = shape.add_field(program, u, centred=False)
    for dynamics, (entries, own) in zip(shape.dynamics, blocks, strict=True):
        if dynamics.rule.is_unbounded:  # such a variable is its coordinate, and needs no softmax
            high, low = (logarithm_of(probability(entry)) for entry in entries)
            differences[high] = w[own.start] + low
        elif not dynamics.is_logarithmic:  # without a floor, a series on a face is not finite, and so is given up
            program.steps |= {logarithm_of(x): sp.log(x) for x in map(probability, entries)}
    program.steps = {name: step.xreplace(differences) for name, step in program.steps.items()}
    slopes = (field[entries[-1]] - field[entry] for entries, _ in blocks for entry in entries[:-1])
    return [_PACE * slope.xreplace(differences) for slope in slopes]


def _divides(program: Program, outputs: Sequence[sp.Expr], x: set[sp.Symbol]) -> bool:
    """Whether it divides by anything that depends on x, or takes its logarithm."""
    for name, step in program.steps.items():
        x = x if x.isdisjoint(step.free_symbols) else x | {name}
    return any(may_be_singular(own, x) for own in (*program.steps.values(), *outputs))


def _shuffled(series: Series, lanes: tuple[int, ...]) -> Series:
    return cache(lambda order: series(order).shuffled(lanes))


def _saturation(scale: float, argument: Value, velocity: Series) -> Hidden:
    return Hidden(abs(argument) * -scale, lambda order: abs(velocity(order)) * scale)


def _vanishing(base: Series) -> Hidden:
    """A rise of 6 is allowed, by which the base then changes by 40%."""
    scale = base(0).constant(15) / abs(base(0))
    return Hidden(base(0).constant(0), lambda order: abs(base(order + 1)) * scale)
