"""The arrays that the interpreter runs, written one elementary operation at a time."""

from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce

import numpy as np
import sympy as sp

from mads.models.expressions.constants import resolved
from mads.numeric.intervals.interpreter import operations as op
from mads.numeric.intervals.interpreter.affine import Code

_INPUT = -1
_MOST_ROWS = 200_000  # one box then takes about 10 ms, and no search would finish


class Unsupported(Exception):
    """The equations cannot be run in intervals. The message is a sentence that says why."""


class Assembler:
    """A value is known by the number of its row, which has an operation and two earlier rows. No row is repeated."""

    def __init__(self) -> None:
        self._rows: list[tuple[int, int, int]] = []
        self._numbers: dict[tuple[int, int, int], int] = {}
        self._constants: dict[tuple[float, float], int] = {}
        self.zero, self.one = self.between(0.0, 0.0), self.between(1.0, 1.0)

    def input(self) -> int:
        return self._append(_INPUT, 0, 0)

    def between(self, low: float, high: float) -> int:
        """A constant that is known only to lie between two floats."""
        if (low, high) not in self._constants:
            self._constants[low, high] = self._append(op.CONSTANT, 0, 0)
        return self._constants[low, high]

    def constant(self, number: sp.Expr) -> int:
        return self.between(*bounds_of(number))

    def apply(self, operation: int, a: int, b: int | None = None) -> int:
        row = (operation, a, a if b is None else b)
        if row not in self._numbers:
            self._numbers[row] = self._append(*row)
        return self._numbers[row]

    def add(self, a: int, b: int) -> int:
        if self.zero in (a, b):
            return b if a == self.zero else a
        return self.apply(op.ADD, min(a, b), max(a, b))

    def total(self, rows: Iterable[int]) -> int:
        return reduce(self.add, rows, self.zero)

    def subtract(self, a: int, b: int) -> int:
        return a if b == self.zero else self.apply(op.SUBTRACT, a, b)

    def multiply(self, a: int, b: int) -> int:
        if self.zero in (a, b):
            return self.zero
        if self.one in (a, b):
            return b if a == self.one else a
        return self.apply(op.SQUARE, a) if a == b else self.apply(op.MULTIPLY, min(a, b), max(a, b))

    def power(self, base: int, exponent: int) -> int:
        """By repeated squaring, which keeps an even power from being negative."""
        if exponent < 0:
            return self.apply(op.RECIPROCAL, self.power(base, -exponent))
        result = self.one
        for bit in f"{exponent:b}":
            result = self.multiply(self.multiply(result, result), base if bit == "1" else self.one)
        return result

    def zero_where_defined(self, row: int) -> int:
        return self.apply(op.MULTIPLY, self.zero, row)

    def needed(self, outputs: Iterable[int], given: Iterable[int] = (), with_bounds: bool = False) -> list[int]:
        """The rows on which the outputs depend, in order, without the `given` ones and what only they need."""
        needed, waiting = set(given), list(outputs)
        known = frozenset(needed)
        while waiting:
            row = waiting.pop()
            if row not in needed:
                needed.add(row)
                waiting += self._operands(row, with_bounds)
        return sorted(needed - known)

    def code(self, inputs: Sequence[int], outputs: Sequence[int], with_bounds: bool = False) -> Code:
        """Any row may be an input. Without `with_bounds`, `WITHIN` is simply its first operand."""
        computed = self.needed(outputs, inputs, with_bounds)
        place = {row: number for number, row in enumerate([*inputs, *computed])}
        ends = {row: interval for interval, row in self._constants.items()}
        steps = [(_INPUT, 0, 0)] * len(inputs)
        for row in computed:
            operation, operands = self._rows[row][0], self._operands(row, with_bounds)
            assert operation != _INPUT
            steps.append((operation, place[operands[0]], place[operands[-1]]) if operands else (operation, 0, 0))
        return Code(
            np.array(steps, dtype=np.int64).reshape(-1, 3),
            np.array([ends.get(row, (0, 0)) for row in place], dtype=float).reshape(-1, 2),
            np.array([place[row] for row in outputs], dtype=np.int64),
        )

    def _operands(self, row: int, with_bounds: bool) -> tuple[int, ...]:
        operation, a, b = self._rows[row]
        if operation <= op.CONSTANT:
            return ()
        return (a,) if operation == op.WITHIN and not with_bounds else (a, b)

    def _append(self, operation: int, a: int, b: int) -> int:
        if len(self._rows) >= _MOST_ROWS:
            raise Unsupported(f"The interval search takes equations of at most {_MOST_ROWS:,} operations.")
        self._rows.append((operation, a, b))
        return len(self._rows) - 1


@lru_cache(4096)
def bounds_of(number: sp.Expr) -> tuple[float, float]:
    """Two floats with an exact constant between them. They are equal for the small numbers that are floats."""
    if number.is_Rational and abs(number.p) < 2**53 and number.q in (1, 2, 4, 8):
        return number.p / number.q, number.p / number.q
    ball = resolved(number)
    ends = [float(ball.lower()), float(ball.upper())] if ball.is_finite() else [np.nan, np.nan]
    if not np.isfinite(ends).all():
        raise Unsupported("A reward has no finite value on a face, or a number is beyond the range of floats.")
    # Arb rounds its ends outward, but at the precision of the moment.
    return float(np.nextafter(ends[0], -np.inf)), float(np.nextafter(ends[1], np.inf))
