"""A list of operations, which runs in any arithmetic: machine doubles, JavaScript, Taylor series or intervals."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import count
from typing import Any

import sympy as sp

from mads.models.expressions.constants import substituted
from mads.rules.calculus import Arithmetic, Changes, evaluate, gradient, tangent
from mads.rules.language import Offset, change_of

_HUGE = 10**100


@cache
def slot(index: int) -> sp.Symbol:
    """The symbol for one of the numbers that a kernel reads at run time."""
    return sp.Symbol(f"p[{index}]", real=True)


def slot_index(symbol: sp.Symbol) -> int:
    return int(symbol.name.removeprefix("p[").removesuffix("]"))


@cache
def logarithm_of(probability: sp.Symbol) -> sp.Symbol:
    return sp.Symbol(f"log {probability.name}", real=True)


@cache
def _step_symbol(number: int) -> sp.Symbol:
    return sp.Symbol(f"t[{number}]", real=True)


class Program:
    """Each of the `steps` names an expression in the inputs and in earlier names. Derivatives are further steps."""

    def __init__(self) -> None:
        self.steps: dict[sp.Symbol, sp.Expr] = {}
        self._names: dict[sp.Expr, sp.Expr] = {}
        self._gradients: dict[tuple[sp.Symbol, ...], dict[sp.Expr, Changes]] = {}

    def name(self, value: Any, symbol: sp.Symbol | None = None) -> sp.Expr:
        """A symbol for the value, which is then worked out once however often it is used."""
        if symbol is None and not sp.S(value).args:
            return sp.S(value)
        if symbol is not None or value not in self._names:
            self._names[value] = symbol or _step_symbol(len(self.steps))
            self.steps[self._names[value]] = value
        return self._names[value]

    def add_shared(self, values: Sequence[sp.Expr]) -> list[sp.Expr]:
        """A name for each value, and for each part that occurs in them more than once."""
        names = (sp.Symbol(f"part[{number}]", real=True) for number in count(len(self.steps)))
        parts, reduced = sp.cse(list(map(sp.S, values)), names, order="none")
        for symbol, part in parts:
            self.name(part, symbol)
        return list(map(self.name, reduced))

    def add_formulas(self, formulas: Sequence[sp.Expr], slots: Mapping[sp.Symbol, sp.Expr]) -> list[sp.Expr]:
        """Reward formulas, with `slots` for their parameters.

        Logarithms, ratios and powers of probabilities go through the inputs `logarithm_of`, which never underflow.
        """

        def vanishes(part: sp.Expr) -> bool:
            """Whether it is positive inside the simplices, by its form, and may be 0 on a face."""
            if part.is_Mul:
                return all(factor.is_positive or vanishes(factor) for factor in part.args) and not part.is_number
            if part.is_Add or part.is_Pow:
                return all(map(vanishes, part.args if part.is_Add else [part.base]))
            return part.is_Symbol and part not in slots

        @cache
        def logarithm(part: sp.Expr) -> sp.Expr:
            if not vanishes(part):
                small, rest = sp.sift(sp.Mul.make_args(part), vanishes, binary=True)
                return sp.Add(*map(logarithm, small), sp.log(self.name(lowered(sp.Mul(*rest)))))
            if part.is_Add:  # log-sum-exp, shifted by its largest term
                logs = list(map(logarithm, part.args))
                largest = self.name(Offset(*logs))
                return self.name(largest + sp.log(self.name(sp.Add(*(sp.exp(log - largest) for log in logs)))))
            if part.is_Pow:
                return lowered(part.exp) * logarithm(part.base)
            return sp.Add(*map(logarithm, part.args)) if part.is_Mul else logarithm_of(part)

        @cache
        def lowered(part: sp.Expr) -> sp.Expr:
            if not part.args:
                return slots.get(part, part)
            if isinstance(part, sp.log):
                return logarithm(part.args[0])
            small, rest = sp.sift(sp.Mul.make_args(part), vanishes, binary=True)
            # A huge coefficient, such as a large group's binomial, overflows just where its powers underflow.
            coefficient = part.as_coeff_Mul()[0]
            if small and abs(coefficient) > _HUGE:
                exponent = self.name(sp.Add(sp.log(abs(coefficient), evaluate=False).evalf(25), *map(logarithm, small)))
                return sp.Mul(sp.sign(coefficient), sp.exp(exponent), *(lowered(f) for f in rest if f != coefficient))
            if any(factor.is_Pow and not (factor.exp.is_Integer and factor.exp > 0) for factor in small):
                return sp.Mul(sp.exp(self.name(sp.Add(*map(logarithm, small)))), *map(lowered, rest))
            if part.is_Add or part.is_Mul:
                return part.func(*map(lowered, part.args))
            return self.name(part.func(*(self.name(lowered(argument)) for argument in part.args), evaluate=False))

        return list(map(lowered, formulas))

    def add_tangents(self, outputs: Sequence[sp.Expr], changes: Mapping[sp.Symbol, sp.Expr]) -> list[sp.Expr]:
        """The changes of the outputs, from those of some inputs."""
        changes = dict(changes)
        for symbol, value in list(self.steps.items()):
            change = tangent(value, changes)
            if change != 0:
                changes[symbol] = self.name(change, change_of(symbol))
        return [tangent(output, changes) for output in outputs]

    def add_jacobian(self, outputs: Sequence[sp.Expr], inputs: Sequence[sp.Symbol]) -> list[list[sp.Expr]]:
        """The derivatives [output][input]. A step among the inputs counts as independent of what it is made of."""
        known = self._gradients.setdefault(tuple(inputs), {symbol: {symbol: sp.S.One} for symbol in inputs})
        for symbol in self._steps_among(self.needed(outputs, given=known)):
            if symbol not in known:
                changes = gradient(self.steps[symbol], known)
                known[symbol] = {direction: self.name(change) for direction, change in changes.items()}
        gradients = (gradient(output, known) for output in outputs)
        return [[changes.get(symbol, sp.S.Zero) for symbol in inputs] for changes in gradients]

    def needed(self, outputs: Iterable[sp.Expr], given: Iterable[sp.Expr] = ()) -> set[sp.Symbol]:
        """The inputs and the steps on which the outputs depend, but for what is `given`, and what only that needs."""
        seen, waiting, symbols = set(given), list(outputs), set()
        while waiting:
            part = waiting.pop()
            if part not in seen:
                seen.add(part)
                if part.is_Symbol:
                    symbols.add(part)
                waiting += [self.steps[part]] if part in self.steps else part.args
        return symbols

    def run(
        self,
        outputs: Sequence[sp.Expr],
        read: Callable[[sp.Symbol], Any],
        arithmetic: Arithmetic,
        keep: Callable[[Any], Any] = lambda value: value,
    ) -> list[Any]:
        """`read` gives the value of an input, and `keep` sees that of each step. Unused steps are skipped."""
        needed = self.needed(outputs)
        inputs = sorted(needed - self.steps.keys(), key=lambda symbol: symbol.name)
        known = {symbol: read(symbol) for symbol in inputs}
        for symbol in self._steps_among(needed):
            known[symbol] = keep(evaluate(self.steps[symbol], known, arithmetic))
        return [evaluate(output, known, arithmetic) for output in outputs]

    def exactly(self, outputs: Sequence[sp.Expr], values: Mapping[sp.Expr, sp.Expr]) -> list[sp.Expr]:
        """The outputs in sympy, without the program's names, at exact values of some inputs."""
        known = dict(values)
        for symbol in self._steps_among(self.needed(outputs, given=values)):
            known[symbol] = substituted(self.steps[symbol], known)
        return [sp.S(substituted(output, known)) for output in outputs]

    def _steps_among(self, symbols: set[sp.Symbol]) -> list[sp.Symbol]:
        return [symbol for symbol in self.steps if symbol in symbols]
