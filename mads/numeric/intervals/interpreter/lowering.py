"""From a program to the arrays that the interpreter runs. Nothing is differentiated here: the program does that."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial, reduce

import sympy as sp

from mads.compile.program import Program, logarithm_of
from mads.models.game.game import Floats
from mads.numeric.intervals.interpreter import operations as op
from mads.numeric.intervals.interpreter.affine import Code, enclose
from mads.numeric.intervals.interpreter.assembler import Assembler, Unsupported, bounds_of
from mads.rules.calculus import Chain, Defined
from mads.rules.language import Offset

_FUNCTIONS = {sp.exp: op.EXP, sp.log: op.LOG, sp.tanh: op.TANH, sp.sin: op.SINE}
_ENTROPY_BOUND = 0.74  # -sqrt(x) log(x) is at most 2/e


class Lowering:
    """Code for any expressions in a program's names, as functions of the `inputs`. A step may be one of those.

    probabilities   the inputs that lie in [0, 1] wherever code `on_simplex` is run
    sides           the sign, 1 or -1, to assume for some kinks. A kink is an expression at whose zero abs, min or max
                    changes its formula
    """

    def __init__(
        self,
        program: Program,
        inputs: Sequence[sp.Symbol],
        probabilities: Collection[sp.Symbol] = (),
        sides: Mapping[sp.Expr, int] | None = None,
    ) -> None:
        self.program, self.inputs = program, list(inputs)
        self._probabilities, self._sides = frozenset(probabilities), sides or {}
        self._assembler = Assembler()
        self._rows: dict[sp.Expr, int] = {symbol: self._assembler.input() for symbol in inputs}
        self._ramps: dict[int, sp.Expr] = {}  # the kink of each row that has one
        self._jumps: dict[int, sp.Expr] = {}

    def code(self, outputs: Iterable[sp.Expr], also_given: Sequence[sp.Expr] = (), on_simplex: bool = False) -> Code:
        """The values of `also_given` are read after those of the inputs, instead of being worked out."""
        inputs = list(map(self._row, [*self.inputs, *also_given]))
        return self._assembler.code(inputs, list(map(self._row, outputs)), on_simplex)

    def ranges(self, outputs: Iterable[sp.Expr], boxes: Floats) -> Floats:
        """[box, 2, output], over boxes [box, 2, input]. They are NaN unless all is defined throughout the box."""
        return enclose(self.code(outputs), boxes)[0]

    def kinks(self, outputs: Iterable[sp.Expr]) -> list[sp.Expr]:
        """Those on which the outputs depend."""
        kinks = self._among(outputs, self._ramps, self._jumps)
        return list(dict.fromkeys(kinks))

    def jumps(self, outputs: Iterable[sp.Expr]) -> list[sp.Expr]:
        """Heaviside's function of each kink at which the outputs jump, as derivatives do."""
        return [sp.Heaviside(kink, evaluate=False) for kink in self._among(outputs, self._jumps)]

    def on_piece(self, sides: Mapping[sp.Expr, int]) -> "Lowering":
        """For the smooth function that agrees with this one on the given sides of some kinks."""
        return Lowering(self.program, self.inputs, self._probabilities, sides)

    def _among(self, outputs: Iterable[sp.Expr], *kinds: Mapping[int, sp.Expr]) -> list[sp.Expr]:
        rows = list(map(self._row, outputs))
        if not any(kinds):
            return []
        return [kinks[row] for row in self._assembler.needed(rows) for kinks in kinds if row in kinks]

    def _row(self, expression: sp.Expr) -> int:
        row = self._rows.get(expression)
        if row is None:
            row = self._rows[expression] = self._new_row(expression)
        return row

    def _new_row(self, expression: sp.Expr) -> int:
        write, parts = self._assembler, expression.args
        if expression.is_Symbol:
            return self._row(self.program.steps[expression])
        if isinstance(expression, Chain):
            return self._product(parts)
        if isinstance(expression, Offset):
            return reduce(partial(write.apply, op.OFFSET), map(self._row, parts))
        if not parts or (expression.is_number and not expression.has(Chain, Offset)):
            return write.constant(expression)
        if expression.is_Add:
            return self._sum(parts)
        if expression.is_Mul:
            return self._product(parts)
        if expression.is_Pow:
            return self._power(*parts)
        return self._function(expression)

    def _function(self, call: sp.Expr) -> int:
        write, argument = self._assembler, call.args[0]
        match type(call):
            case function if function in _FUNCTIONS:
                return write.apply(_FUNCTIONS[function], self._row(argument))
            case sp.cos:
                return self._cosine(argument)
            case sp.tan | sp.cot:
                sine, cosine = write.apply(op.SINE, self._row(argument)), self._cosine(argument)
                above, below = (sine, cosine) if isinstance(call, sp.tan) else (cosine, sine)
                return write.multiply(above, write.apply(op.RECIPROCAL, below))
            case sp.Abs:
                return write.add(self._ramp(argument), self._ramp(-argument))
            case sp.Max | sp.Min:
                first, *others = sorted(call.args, key=lambda part: not part.is_number)
                other = call.func(*others, evaluate=False) if len(others) > 1 else others[0]
                if isinstance(call, sp.Max):
                    return write.add(self._row(first), self._ramp(other - first))
                return write.subtract(self._row(first), self._ramp(first - other))
            case sp.Heaviside:
                return self._jump(argument)
            case sp.sign:
                return write.subtract(self._jump(argument), self._jump(-argument))
            case sp.DiracDelta:  # 0 beside a kink, and undefined on it
                return write.zero_where_defined(write.apply(op.RECIPROCAL, self._row(argument)))
        if isinstance(call, Defined):
            return write.zero_where_defined(self._row(argument))
        raise Unsupported(f"The interval search does not know the function {type(call).__name__}.")

    def _sum(self, terms: Sequence[sp.Expr]) -> int:
        """A term with the factor -1 is subtracted, which is exact where a product would be rounded."""
        gains, losses = [], []
        for term in terms:
            if term.is_Mul and term.args[0] is sp.S.NegativeOne:
                losses.append(self._product(term.args[1:]))
            else:
                gains.append(self._row(term))
        return reduce(self._assembler.subtract, losses, self._assembler.total(gains))

    def _power(self, base: sp.Expr, exponent: sp.Expr) -> int:
        write = self._assembler
        if exponent.is_Integer:
            return write.power(self._row(base), int(exponent))
        return write.apply(op.EXP, write.multiply(self._row(exponent), write.apply(op.LOG, self._row(base))))

    def _cosine(self, angle: sp.Expr) -> int:
        write = self._assembler
        return write.apply(op.SINE, write.add(self._row(angle), write.constant(sp.pi / 2)))

    def _ramp(self, argument: sp.Expr) -> int:
        """max(argument, 0)."""
        kink, sign = _as_kink(argument)
        if kink in self._sides:
            return self._row(argument) if self._sides[kink] == sign else self._assembler.zero
        row = self._assembler.apply(op.RAMP, self._row(argument))
        self._ramps[row] = kink
        return row

    def _jump(self, argument: sp.Expr) -> int:
        """The slope of the ramp. Both sides of a kink share one row, so that their slopes always add up to 1."""
        write = self._assembler
        kink, sign = _as_kink(argument)
        if kink in self._sides:
            return write.one if self._sides[kink] == sign else write.zero
        row = write.apply(op.STEP, self._row(kink))
        self._jumps[row] = kink
        return row if sign > 0 else write.subtract(write.one, row)

    def _product(self, factors: Sequence[sp.Expr]) -> int:
        """x log x and shares such as x/(x + y) are bounded beside a face, which their factors alone do not show."""
        write = self._assembler
        for second in filter(self._may_be_unbounded, factors):
            for first in factors:
                bound = self._bound(first, second)
                if bound is not None:
                    pair = write.apply(op.WITHIN, write.multiply(self._row(first), self._row(second)), bound)
                    others = list(factors)
                    others.remove(first)
                    others.remove(second)
                    return write.multiply(pair, self._product(others))
        return reduce(write.multiply, map(self._row, reversed(factors)), write.one)

    def _may_be_unbounded(self, factor: sp.Expr) -> bool:
        if factor.is_Symbol:
            return factor.name.startswith("log ")
        return isinstance(factor, sp.log) or (factor.is_Pow and factor.exp is sp.S.NegativeOne)

    def _bound(self, first: sp.Expr, second: sp.Expr) -> int | None:
        """A row that holds first * second on the simplices, if that product is an entropy or a share."""
        write = self._assembler
        if not second.is_Pow:
            if first not in self._probabilities or second not in (logarithm_of(first), sp.log(first)):
                return None
            root = write.apply(op.EXP, write.multiply(write.constant(sp.S.Half), self._row(second)))
            return write.multiply(write.between(-_ENTROPY_BOUND, 0.0), root)
        above, below = first.as_coefficients_dict(), second.base.as_coefficients_dict()
        if not (above.keys() <= below.keys() <= self._probabilities and min(below.values()) > 0):
            return None
        ratios = [sp.S(above.get(probability, 0)) / weight for probability, weight in below.items()]
        return write.between(bounds_of(min(ratios))[0], bounds_of(max(ratios))[1])


def _as_kink(argument: sp.Expr) -> tuple[sp.Expr, int]:
    """One expression for an argument and its negative, and the sign by which it gives the argument."""
    return (-argument, -1) if argument.could_extract_minus_sign() else (argument, 1)
