"""From sympy to a tape."""

from collections.abc import Mapping
from functools import partial, reduce

import sympy as sp

from mads.models.expressions.constants import substituted
from mads.numeric.intervals.general import intervals as op
from mads.numeric.intervals.general.tape import Tape, Unsupported, bounds_of
from mads.rules.language import Offset

_FUNCTIONS = {sp.exp: op.EXP, sp.tanh: op.TANH, sp.sin: op.SINE}
_ENTROPY_BOUND = 0.74  # -sqrt(x) log(x) is at most 2/e


class Lowering:
    """Call it on an expression to get its step. `steps` must have each symbol that is not a `name`.

    `probabilities` are symbols that lie in [0, 1]. The logarithm of one that is in `liftable` becomes an input of its
    own, in `logarithms`. Each of the `kinks` is an expression whose sign chooses a side; `sides` fixes some of those.
    """

    def __init__(self, tape: Tape) -> None:
        self.tape = tape
        self.sides: Mapping[sp.Expr, int] = {}
        self.steps: dict[sp.Expr, int] = {}
        self.probabilities: set[sp.Expr] = set()
        self.liftable: set[sp.Expr] = set()
        self.logarithms: dict[sp.Expr, int] = {}
        self.kinks: dict[sp.Expr, int] = {}
        self._meanings: dict[sp.Expr, sp.Expr] = {}
        self._names: dict[sp.Expr, sp.Expr] = {}

    def on_piece(self, sides: Mapping[sp.Expr, int]) -> "Lowering":
        """One with a new tape, and with the same names."""
        piece = Lowering(Tape())
        piece.sides, piece._meanings, piece._names = sides, self._meanings, self._names
        return piece

    def __call__(self, expression: sp.Expr) -> int:
        if expression not in self.steps:
            self.steps[expression] = self._step(expression)
        return self.steps[expression]

    def name(self, expression: sp.Expr) -> sp.Expr:
        """A symbol in its place, so that sympy neither copies it nor compares it with anything."""
        if expression.is_Rational or expression.is_Symbol:
            return expression
        if expression not in self._names:
            self._names[expression] = sp.Symbol(f"t[{len(self._names)}]", real=True)
            self._meanings[self._names[expression]] = expression
        return self._names[expression]

    def exactly(self, expression: sp.Expr, values: Mapping[sp.Expr, sp.Expr]) -> sp.Expr:
        names = expression.free_symbols & self._meanings.keys()
        return sp.S(
            substituted(expression, {**values, **{own: self.exactly(self._meanings[own], values) for own in names}})
        )

    def _step(self, expression: sp.Expr) -> int:
        tape, parts = self.tape, expression.args
        if isinstance(expression, Offset):
            return reduce(partial(tape.apply, op.OFFSET), map(self, parts))
        if expression.is_number:
            return tape.constant(expression)
        if expression in self._meanings:
            return self(self._meanings[expression])
        if expression.is_Add:
            losses, gains = sp.sift(parts, lambda own: own.as_coeff_Mul()[0] == -1, binary=True)
            return reduce(tape.subtract, (self(-own) for own in losses), tape.total(map(self, gains)))
        if expression.is_Mul:
            return self._product(list(parts))
        if expression.is_Pow:
            if parts[1].is_Integer:
                return tape.power(self(parts[0]), int(parts[1]))
            return tape.apply(op.EXP, tape.multiply(self(parts[1]), self._logarithm(parts[0])))
        match type(expression):
            case function if function in _FUNCTIONS:
                return tape.apply(_FUNCTIONS[function], self(parts[0]))
            case sp.log:
                return self._logarithm(parts[0])
            case sp.cos:
                return tape.cosine(self(parts[0]))
            case sp.tan | sp.cot:
                ratio = [tape.apply(op.SINE, self(parts[0])), tape.cosine(self(parts[0]))]
                return tape.divide(*(ratio if isinstance(expression, sp.tan) else ratio[::-1]))
            case sp.Abs:
                return tape.add(self._ramp(parts[0]), self._ramp(-parts[0]))
            case sp.Max | sp.Min:
                first, *others = sorted(parts, key=lambda own: not own.is_number)
                other = expression.func(*others, evaluate=False) if others[1:] else others[0]
                if isinstance(expression, sp.Max):
                    return tape.add(self(first), self._ramp(other - first))
                return tape.subtract(self(first), self._ramp(first - other))
        raise Unsupported(f"The interval search does not know the function {type(expression).__name__}.")

    def _ramp(self, argument: sp.Expr) -> int:
        sign = -1 if argument.could_extract_minus_sign() else 1
        if (kink := sign * argument) in self.sides:
            return self(argument) if self.sides[kink] == sign else self.tape.zero
        self.kinks[kink] = self(kink)
        return self.tape.apply(op.RAMP, self(argument))

    def _logarithm(self, argument: sp.Expr) -> int:
        tape = self.tape
        if argument in self.liftable and argument not in self.logarithms:
            self.logarithms[argument] = tape.input()
        if argument in self.logarithms:
            return self.logarithms[argument]
        if argument.is_Pow and argument.base in self.probabilities:
            return tape.multiply(self(argument.exp), self._logarithm(argument.base))
        factors = sp.Mul.make_args(argument)
        if factors[1:] and all(
            own.as_base_exp()[0] in self.probabilities or (own.is_Rational and own > 0) for own in factors
        ):
            return tape.total(map(self._logarithm, factors))
        return tape.apply(op.LOG, self(argument))

    def _product(self, factors: list[sp.Expr]) -> int:
        """x log x and shares such as x/(x + y) are bounded beside a face, which their factors alone do not show."""
        tape = self.tape
        for second in factors:
            for first in factors if isinstance(second, sp.log) or (second.is_Pow and second.exp == -1) else ():
                if (bound := self._bound(first, second)) is not None:
                    pair = tape.apply(op.WITHIN, tape.multiply(self(first), self(second)), bound)
                    return tape.multiply(pair, self._product([own for own in factors if own not in (first, second)]))
        return reduce(tape.multiply, map(self, factors[::-1]), tape.one)

    def _bound(self, first: sp.Expr, second: sp.Expr) -> int | None:
        tape = self.tape
        if isinstance(second, sp.log):
            if first == second.args[0] and first in self.probabilities:
                return tape.multiply(tape.between(-_ENTROPY_BOUND, 0.0), self(sp.Pow(first, sp.S.Half)))
            return None
        above, below = first.as_coefficients_dict(), second.base.as_coefficients_dict()
        if not (above.keys() <= below.keys() <= self.probabilities and min(below.values()) > 0):
            return None
        ratios = [sp.S(above.get(own, 0)) / weight for own, weight in below.items()]
        return tape.between(bounds_of(min(ratios))[0], bounds_of(max(ratios))[1])
