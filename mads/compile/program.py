"""A list of operations, which runs in any arithmetic: machine doubles, Taylor series or intervals."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import sympy as sp

from mads.rules.calculus import Arithmetic, evaluate, tangent
from mads.rules.language import Offset, change_of


@cache
def slot(index: int) -> sp.Symbol:
    """The symbol for one of the numbers that a kernel reads at run time."""
    return sp.Symbol(f"p[{index}]", real=True)


def slot_index(symbol: sp.Symbol) -> int:
    return int(symbol.name.removeprefix("p[").removesuffix("]"))


@cache
def logarithm_of(probability: sp.Symbol) -> sp.Symbol:
    return sp.Symbol(f"log {probability.name}", real=True)


class Program:
    """Each of the `steps` names an expression in the inputs and in earlier names."""

    def __init__(self) -> None:
        self.steps: dict[sp.Symbol, sp.Expr] = {}
        self._names: dict[sp.Expr, sp.Expr] = {}

    def name(self, value: Any, symbol: sp.Symbol | None = None) -> sp.Expr:
        """A symbol for the value, which is then worked out once however often it is used."""
        if symbol is None and not sp.S(value).args:
            return sp.S(value)
        if symbol is not None or value not in self._names:
            self._names[value] = symbol or sp.Symbol(f"t[{len(self.steps)}]", real=True)
            self.steps[self._names[value]] = value
        return self._names[value]

    def add_formulas(self, formulas: Sequence[sp.Expr], slots: Mapping[sp.Symbol, sp.Expr]) -> list[sp.Expr]:
        """Reward formulas, with `slots` for their parameters.

        Logarithms, ratios and powers of probabilities go through the inputs `logarithm_of`, which never underflow.
        """

        def vanishes(part: sp.Expr) -> bool:
            """Whether it is positive inside the simplices, by its form, and may be 0 on a face."""
            if part.is_Mul:
                return all(own.is_positive or vanishes(own) for own in part.args) and not part.is_number
            if part.is_Add or part.is_Pow:
                return all(map(vanishes, part.args if part.is_Add else [part.base]))
            return part.is_Symbol and part not in slots

        @cache
        def logarithm(part: sp.Expr) -> sp.Expr:
            if not vanishes(part):
                small, rest = sp.sift(sp.Mul.make_args(part), vanishes, binary=True)
                return sp.Add(*map(logarithm, small), sp.log(self.name(lowered(sp.Mul(*rest)))))
            if part.is_Add:
                largest = self.name(Offset(*(logs := list(map(logarithm, part.args)))))
                return self.name(largest + sp.log(self.name(sp.Add(*(sp.exp(own - largest) for own in logs)))))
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
            if any(own.is_Pow and not (own.exp.is_Integer and own.exp > 0) for own in small):
                return sp.Mul(sp.exp(self.name(sp.Add(*map(logarithm, small)))), *map(lowered, rest))
            if part.is_Add or part.is_Mul:
                return part.func(*map(lowered, part.args))
            return self.name(part.func(*(self.name(lowered(own)) for own in part.args), evaluate=False))

        return list(map(lowered, formulas))

    def add_tangents(self, outputs: Sequence[sp.Expr], changes: Mapping[sp.Symbol, sp.Expr]) -> list[sp.Expr]:
        """The changes of the outputs, from those of some inputs."""
        changes = dict(changes)
        for symbol, value in list(self.steps.items()):
            if (change := tangent(value, changes)) != 0:
                changes[symbol] = self.name(change, change_of(symbol))
        return [tangent(output, changes) for output in outputs]

    def run(
        self,
        outputs: Sequence[sp.Expr],
        read: Callable[[sp.Symbol], Any],
        arithmetic: Arithmetic,
        keep: Callable[[Any], Any] = lambda value: value,
    ) -> list[Any]:
        """`read` gives the value of an input, and `keep` sees that of each step. Unused steps are skipped."""
        needed = set().union(*(output.free_symbols for output in outputs))
        for symbol, value in reversed(self.steps.items()):
            needed |= value.free_symbols if symbol in needed else set()
        known = {symbol: read(symbol) for symbol in sorted(needed - self.steps.keys(), key=lambda own: own.name)}
        for symbol, value in self.steps.items():
            if symbol in needed:
                known[symbol] = keep(evaluate(value, known, arithmetic))
        return [evaluate(output, known, arithmetic) for output in outputs]
