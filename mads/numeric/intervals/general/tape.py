"""Expressions as a list of elementary steps, with their derivatives as further steps. A step is known by its number."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, reduce

import numpy as np
import sympy as sp

from mads.models.expressions.constants import resolved
from mads.numeric.intervals.general import intervals as op
from mads.numeric.intervals.general.affine import Code

Slopes = dict[int, int]  # the step of the derivative in each variable, where that is not 0
_INPUT = -1
_MOST_STEPS = 200_000


class Unsupported(Exception):
    """The equations cannot be put on a tape. The message is a sentence that says why."""


class Tape:
    """Equal steps are written once."""

    def __init__(self) -> None:
        self.steps: list[tuple[int, int, int]] = []
        self._numbers: dict[tuple[int, int, int], int] = {}
        self._constants: dict[tuple[float, float], int] = {}
        self.zero, self.one = self.between(0.0, 0.0), self.between(1.0, 1.0)

    def input(self) -> int:
        return self._append(_INPUT, 0, 0)

    def copy(self, step: int) -> int:
        """The same value as a new step, in which derivatives can be taken."""
        return self._append(op.WITHIN, step, step)

    def between(self, low: float, high: float) -> int:
        if (low, high) not in self._constants:
            self._constants[low, high] = self._append(op.CONSTANT, 0, 0)
        return self._constants[low, high]

    def constant(self, number: sp.Expr | float) -> int:
        return self.between(*((number, number) if isinstance(number, float) else bounds_of(number)))

    def apply(self, operation: int, a: int, b: int | None = None) -> int:
        if (key := (operation, a, a if b is None else b)) not in self._numbers:
            self._numbers[key] = self._append(*key)
        return self._numbers[key]

    def add(self, a: int, b: int) -> int:
        return b if a == self.zero else a if b == self.zero else self.apply(op.ADD, min(a, b), max(a, b))

    def total(self, steps: Iterable[int]) -> int:
        return reduce(self.add, steps, self.zero)

    def subtract(self, a: int, b: int) -> int:
        return a if b == self.zero else self.apply(op.SUBTRACT, a, b)

    def multiply(self, a: int, b: int) -> int:
        if self.zero in (a, b):
            return self.zero
        if self.one in (a, b):
            return b if a == self.one else a
        return self.apply(op.SQUARE, a) if a == b else self.apply(op.MULTIPLY, min(a, b), max(a, b))

    def divide(self, a: int, b: int) -> int:
        return self.multiply(a, self.apply(op.RECIPROCAL, b))

    def power(self, base: int, exponent: int) -> int:
        if exponent < 0:
            return self.apply(op.RECIPROCAL, self.power(base, -exponent))
        result = self.one
        for bit in f"{exponent:b}":
            result = self.multiply(self.multiply(result, result), base if bit == "1" else self.one)
        return result

    def cosine(self, step: int) -> int:
        return self.apply(op.SINE, self.add(step, self.constant(sp.pi / 2)))

    def slopes(self, outputs: Sequence[int], variables: Iterable[int]) -> list[Slopes]:
        """At a kink they enclose those of both sides."""
        known: dict[int, Slopes] = {step: {step: self.one} for step in variables}
        for step in self._needed(outputs, known):
            operation, a, b = self.steps[step]
            if operation in (_INPUT, op.CONSTANT, op.OFFSET):
                known[step] = {}
            elif operation in (op.ADD, op.SUBTRACT):
                combine = self.add if operation == op.ADD else self.subtract
                of_a, of_b = known[a], known[b]
                known[step] = of_a | {key: combine(of_a.get(key, self.zero), own) for key, own in of_b.items()}
            elif operation == op.MULTIPLY:
                known[step] = self.combined(self.combined({}, b, known[a]), a, known[b])
            else:
                known[step] = self.combined({}, self._slope(step), known[a]) if known[a] else {}
        return [known[output] for output in outputs]

    def sides(self, outputs: Sequence[int]) -> list[int]:
        """The steps on which the outputs depend that say on which side of a kink a point is."""
        return [step for step in self._needed(outputs, {}) if self.steps[step][0] == op.STEP]

    def combined(self, first: Slopes, factor: int, second: Slopes) -> Slopes:
        """first + factor second."""
        return first | {k: self.add(first.get(k, self.zero), self.multiply(factor, own)) for k, own in second.items()}

    def code(self, inputs: Sequence[int], outputs: Sequence[int], on_simplex: bool = False) -> Code:
        """The bounds of `WITHIN` are used only if the inputs are known to be `on_simplex`."""
        order = [*inputs, *self._needed(outputs, dict.fromkeys(inputs), on_simplex)]
        place = {step: number for number, step in enumerate(order)}
        ends = {step: own for own, step in self._constants.items()}
        rows = []
        for step in order:
            operation, a, b = self.steps[step]
            assert operation != _INPUT or place[step] < len(inputs)
            b = a if operation == op.WITHIN and not on_simplex else b
            rows.append((operation, 0, 0) if operation <= op.CONSTANT else (operation, place[a], place[b]))
        return Code(
            np.array(rows, dtype=np.int64).reshape(-1, 3),
            np.array([ends.get(step, (0, 0)) for step in order], dtype=float).reshape(-1, 2),
            np.array([place[step] for step in outputs], dtype=np.int64),
        )

    def _append(self, operation: int, a: int, b: int) -> int:
        if len(self.steps) >= _MOST_STEPS:
            raise Unsupported(f"The interval search takes equations of at most {_MOST_STEPS:,} operations.")
        self.steps.append((operation, a, b))
        return len(self.steps) - 1

    def _needed(self, outputs: Sequence[int], given: Mapping[int, object], with_bounds: bool = False) -> list[int]:
        needed, waiting = set(), list(outputs)
        while waiting:
            if (step := waiting.pop()) not in needed and step not in given:
                needed.add(step)
                operation, a, b = self.steps[step]
                waiting += (
                    [] if operation <= op.CONSTANT else [a] if operation == op.WITHIN and not with_bounds else [a, b]
                )
        return sorted(needed)

    def _slope(self, step: int) -> int:
        operation, a, _ = self.steps[step]
        match operation:
            case op.WITHIN:
                return self.one
            case op.SQUARE:
                return self.add(a, a)
            case op.RECIPROCAL:
                return self.subtract(self.zero, self.multiply(step, step))
            case op.EXP:
                return step
            case op.LOG:
                return self.apply(op.RECIPROCAL, a)
            case op.TANH:
                return self.subtract(self.one, self.multiply(step, step))
            case op.SINE:
                return self.cosine(a)
            case op.RAMP:
                return self.apply(op.STEP, a)
        return self.apply(op.MULTIPLY, self.zero, self.apply(op.RECIPROCAL, a))  # 0, and undefined on the kink


@lru_cache(4096)
def bounds_of(number: sp.Expr) -> tuple[float, float]:
    if number.is_Rational and abs(number.p) < 2**53 and number.q in (1, 2, 4, 8):
        return number.p / number.q, number.p / number.q
    ball = resolved(number)
    ends = [float(ball.lower()), float(ball.upper())] if ball.is_finite() else [np.nan] * 2
    if not np.isfinite(ends).all():
        raise Unsupported("A reward has no finite value on a face, or a number is beyond the range of floats.")
    # arb rounds its ends outward, but at the precision of the moment.
    return float(np.nextafter(ends[0], -np.inf)), float(np.nextafter(ends[1], np.inf))
