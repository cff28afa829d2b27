"""The recurrences for the Taylor coefficients of an orbit and of its tangent vectors.

The coordinates are w_i = log(x_i / x_last) for all but the last action of each agent, so that w' = g = R - alpha w,
where the tables in R hold beta and are taken relative to the last action. Then x' = x (g - x.g). As it stands, the
next coefficient of x would take two convolutions an action. But the entries of x' add up to zero, which fixes the
next coefficient of x.g, and one is enough. A change of w changes x by x (dw - x.dw), which has the same form.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial, reduce
from itertools import islice
from operator import add
from typing import NamedTuple, TypeAlias

from mads.numeric.taylor.shape import ORDER, Shape
from mads.numeric.taylor.values import Value, pairwise

Series: TypeAlias = Callable[[int], Value]  # the coefficient of an order, recorded when it is first asked for
Parts: TypeAlias = Callable[[int], list[Value]]  # the same, not yet added up, so that products fuse with the sum


class Seen(NamedTuple):
    """An opponent's probabilities, and their changes along the tangent vectors."""

    x: list[Series]
    dx: list[Series]


class Weighted:
    """The series x (g - x.g) and g - x.g of one agent. `g` leaves out the last action, for which it is zero."""

    def __init__(self, x: Sequence[Series], g: Sequence[Series]) -> None:
        self.x, self.g = x, g
        self._coefficients = cache(self._record)

    def product(self, action: int, order: int) -> Value:
        return self._coefficients(order)[0][action]

    def excess(self, order: int) -> list[Value]:
        return self._coefficients(order)[1]

    def _record(self, order: int) -> tuple[list[Value], list[Value]]:
        g, sums = [series(order) for series in self.g], []
        for i, x in enumerate(self.x):
            parts = [x(order - j) * self.excess(j)[i] for j in _from_the_middle(order)]
            parts += [x(0) * own for own in g[i : i + 1]]
            sums.append(reduce(add, parts) if parts else g[0].constant(0))
        mean = reduce(add, reversed(sums))
        products = [own - mean * x(0) for own, x in zip(sums, self.x, strict=True)]
        return products, [*(own - mean for own in g), mean * -1.0]


class Learner:
    """The series of one agent: w, x, and their changes dw and dx along the tangent vectors."""

    def __init__(self, decay: Value, start: Sequence[Value], vectors: Sequence[Value]) -> None:
        self.rewards: list[list[Row]] = [[] for _ in start]
        largest = pairwise(Value.max, start).max(0.0)
        self.logs = [*(own - largest for own in start), largest * -1.0]  # of x over the largest x
        weights = [log.exp() for log in self.logs]
        scale = largest.constant(1) / pairwise(add, weights)

        def solution(first: Value, action: int, tangent: bool) -> tuple[Series, Series]:
            @cache
            def slope(order: int) -> Value:
                parts = [part for row in self.rewards[action] for part in (row.change if tangent else row.value)(order)]
                return reduce(add, parts, coordinate(order) * decay)

            coordinate = _integral(first, slope)
            return coordinate, slope

        self.w, g = zip(*(solution(own, i, False) for i, own in enumerate(start)), strict=True)
        self.x = [_integral(own * scale, partial(self._slope_of_x, i)) for i, own in enumerate(weights)]
        self.motion = Weighted(self.x, g)
        self.dw = [solution(own, i, True)[0] for i, own in enumerate(vectors)]
        changes = Weighted(self.x, self.dw)
        self.dx: list[Series] = [partial(changes.product, i) for i in range(len(weights))]

    def _slope_of_x(self, action: int, order: int) -> Value:
        return self.motion.product(action, order)


class Row:
    """A table's row, averaged over its opponents one after the other, and its change along the tangent vectors."""

    def __init__(self, opponents: Sequence[Seen], numbers: Iterator[Value]) -> None:
        self.value: Parts
        self.change: Parts
        if not opponents:
            number = next(numbers)
            self.value, self.change = (lambda order: [] if order else [number]), (lambda order: [])
            return
        x, dx = opponents[0]
        inner = [Row(opponents[1:], numbers) for _ in x]
        values, changes = [_summed(row.value) for row in inner], [_summed(row.change) for row in inner]
        self.value = partial(_convolution, values, x)
        self.change = partial(_convolution, values + changes, dx + x)


def expand(shape: Shape, numbers: Iterator[Value], start: Iterator[Value], vectors: Iterator[Value]) -> list[Learner]:
    """Record every coefficient up to `ORDER`. `vectors` may be empty."""
    learners = [Learner(next(numbers), [*islice(start, n - 1)], [*islice(vectors, n - 1)]) for n in shape.sizes]
    seen = [Seen(own.x, own.dx) for own in learners]
    seen += [Seen([_shuffled(x, lanes) for x in learners[0].x], []) for lanes in shape.partners]
    for agent, against in shape.terms:
        for rows in learners[agent].rewards:
            rows.append(Row([seen[opponent] for opponent in against], numbers))
    for order in range(ORDER + 1):
        for series in [*(w for own in learners for w in own.w), *(dw for own in learners for dw in own.dw)]:
            series(order)
    return learners


def _integral(first: Value, slope: Series) -> Series:
    return cache(lambda order: slope(order - 1) * (1 / order) if order else first)


def _shuffled(series: Series, lanes: tuple[int, ...]) -> Series:
    return cache(lambda order: series(order).shuffled(lanes))


def _summed(parts: Parts) -> Parts:
    return cache(lambda order: [reduce(add, own)] if (own := parts(order)) else [])


def _convolution(left: Sequence[Parts], right: Sequence[Series], order: int) -> list[Value]:
    pairs = list(zip(left, right, strict=True))
    return [own * b(order - j) for j in _from_the_middle(order + 1) for a, b in pairs for own in a(j)]


def _from_the_middle(count: int) -> list[int]:
    """A convolution's outer products hold the newest coefficients. Added last, they keep the CPU waiting least."""
    return sorted(range(count), key=lambda j: max(j + 0.5, count - j))
