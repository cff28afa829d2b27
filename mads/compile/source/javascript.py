"""Expressions as JavaScript source."""

from collections.abc import Iterable, Mapping

import sympy as sp
from sympy.printing.jscode import JavascriptCodePrinter

from mads.models.expressions.constants import to_float


class JavaScriptPrinter(JavascriptCodePrinter):
    """`names` has the code of every symbol, so that no name of a user's reaches the source."""

    def __init__(self, names: Mapping[sp.Symbol, str]) -> None:
        super().__init__({"order": "none", "user_functions": {"Offset": "Math.max"}})
        self._names = names

    def listed(self, expressions: Iterable[sp.Expr]) -> str:
        return f"[{', '.join(self._print(sp.S(expression)) for expression in expressions)}]"

    def _print_Rational(self, number: sp.Rational) -> str:
        return repr(to_float(number)).removesuffix(".0")

    _print_Half = _print_Integer = _print_Rational

    def _print_NaN(self, _: sp.Expr) -> str:
        return "NaN"

    def _print_cot(self, call: sp.cot) -> str:
        return f"(1/Math.tan({self._print(call.args[0])}))"

    def _print_Symbol(self, symbol: sp.Symbol) -> str:
        return self._names[symbol]


def function_text(
    head: str, inputs: Mapping[sp.Symbol, str], steps: Mapping[sp.Symbol, sp.Expr], outputs: Iterable[sp.Expr]
) -> str:
    """A function that works out the `steps` in their order, and writes the `outputs` to its argument `out`.

    head     its name and arguments, as `f(x, out)`
    inputs   the code of each symbol that is no step
    """
    names = {symbol: f"t{number}" for number, symbol in enumerate(steps)}
    printer = JavaScriptPrinter({**inputs, **names})
    lines = [f"const {names[symbol]} = {printer.doprint(value)};" for symbol, value in steps.items()]
    lines += [f"out[{number}] = {printer.doprint(value)};" for number, value in enumerate(outputs)]
    return "\n  ".join([f"function {head} {{", *lines]) + "\n}\n"
