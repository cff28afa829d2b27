"""Expressions as Python source."""

from collections.abc import Mapping
from functools import reduce

import sympy as sp
from sympy.printing.pycode import PythonCodePrinter

from mads.models.expressions.comparisons import Comparison


class CodePrinter(PythonCodePrinter):
    """The printer behind `lambdify`, held to what numba compiles too.

    `names` has the code of some symbols. That of any other is its name, such as x[3].
    """

    def __init__(self, names: Mapping[sp.Symbol, str] | None = None) -> None:
        super().__init__()
        self._names = names or {}

    def _print_Rational(self, number: sp.Rational) -> str:
        return repr(float(number))

    _print_Half = _print_Integer = _print_Rational

    def _print_Heaviside(self, step: sp.Heaviside) -> str:
        return f"(0.5 + 0.5*np.sign({self._print(step.args[0])}))"

    def _print_Max(self, extreme: sp.Expr) -> str:
        """numpy's keep a NaN, which Python's can drop."""
        function = "np.maximum" if isinstance(extreme, sp.Max) else "np.minimum"
        return reduce(lambda first, second: f"{function}({first}, {second})", map(self._print, extreme.args))

    _print_Min = _print_Max

    def _print_Function(self, call: sp.Function) -> str:
        if isinstance(call, Comparison):
            return f"float({self.stringify(call.args, f' {call.mark} ')})"
        return str(super()._print_Function(call))

    def _print_Chain(self, product: sp.Expr) -> str:
        slope, change = map(self._print, product.args)
        return f"(0.0 if {change} == 0 else ({slope})*({change}))"

    def _print_Symbol(self, name: sp.Symbol) -> str:
        return self._names.get(name, name.name)
