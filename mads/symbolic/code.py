"""Expressions as Python source."""

import sympy as sp
from sympy.printing.pycode import PythonCodePrinter


class CodePrinter(PythonCodePrinter):
    """The printer behind `lambdify`, held to what numba compiles too. A symbol's name, such as x[3], is its code."""

    def _print_Rational(self, number: sp.Rational) -> str:
        return repr(float(number))

    _print_Half = _print_Integer = _print_Rational

    def _print_Heaviside(self, step: sp.Heaviside) -> str:
        return f"(0.5 + 0.5*{self._print(sp.sign(step.args[0], evaluate=False))})"

    def _print_Symbol(self, name: sp.Symbol) -> str:
        return name.name
