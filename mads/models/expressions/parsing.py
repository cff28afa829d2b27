"""Exact numbers and expressions from users' input. Text is parsed against an allow-list and is never run."""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import islice, pairwise
from numbers import Integral, Rational, Real
from typing import Any, TypeAlias

import sympy as sp
from sympy.printing.str import StrPrinter

from mads.common.errors import InputError, excerpt
from mads.common.floats import restore_one
from mads.models.expressions.comparisons import BY_MARK, Comparison
from mads.models.expressions.computed import as_float
from mads.models.expressions.constants import applied, resolved
from mads.models.expressions.domain import keeping_domain
from mads.models.expressions.mistakes import advice_on
from mads.rules.calculus import Defined

Value: TypeAlias = float | Fraction | str | sp.Expr  # a number, or an expression as text or in sympy

MAX_LENGTH = 20_000  # characters
MAX_DEPTH = 60
MAX_DIGITS = 4000  # of a numerator or a denominator
MAX_MAGNITUDE = 1e100
MAX_CONSTANT_NODES = 400

FUNCTIONS: dict[str, Callable[..., sp.Expr]] = {
    "sqrt": sp.sqrt,
    "exp": sp.exp,
    "log": sp.log,
    "sin": sp.sin,
    "cos": sp.cos,
    "tan": sp.tan,
    "tanh": sp.tanh,
    "abs": sp.Abs,
    "min": sp.Min,
    "max": sp.Max,
}
_ALLOWED = f"Use numbers, parameters, + - * / ^, brackets, pi and {', '.join(FUNCTIONS)}"
_NUMBER, _NAME = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?", r"[^\W\d]\w*"
_PLAIN_AGENT = rf"{_NAME}(?:[.~]\w+)*"  # such as X, X.good and a~b; any other name needs quotes
_ATOM = re.compile(
    rf"(?P<number>{_NUMBER})"
    r"|payoff\s*\(\s*(?P<paid>[^()]+?)\s*\)"
    r"""|(?<!\w)(?P<quote>['"])(?P<quoted>.+?)(?P=quote)(?P<action>\[[^\[\]]*\])?"""
    rf"|{_PLAIN_AGENT}\[[^\[\]]*\]"
    rf"|{_NAME}"
)
PROBABILITY_NAME = re.compile(r"(.+)\[\s*(.*?)\s*\]")  # the agent and the action, from a symbol's name
PAYOFF_NAME = re.compile(r"payoff\((.+)\)")
# Signs as typesetting and East Asian keyboards give them.
_SIGNS = str.maketrans(
    dict.fromkeys("−–—‐‑－", "-")
    | dict.fromkeys("×·⋅∗＊", "*")
    | dict(zip("÷⁄／＋（），＜＞", "///+(),<>", strict=True))
    | {"≤": "<=", "⩽": "<=", "≥": ">=", "⩾": ">=", "≠": "!="}
)
# Python's \w takes these for parts of a name, so that a² would be a new parameter.
_RAISED_OR_LOWERED = re.compile(r"[⁰¹²³⁴-⁹₀-₉¼-¾⅐-⅞]")
_MARKS = {ast.Gt: ">", ast.GtE: ">=", ast.Lt: "<", ast.LtE: "<=", ast.Eq: "==", ast.NotEq: "!="}
_NODES: tuple[Any, ...] = (
    sp.Add,
    sp.Mul,
    sp.Pow,
    Comparison,
    Defined,
    *(function for function in FUNCTIONS.values() if function is not sp.sqrt),
)


def in_ascii_signs(text: str) -> str:
    return text.translate(_SIGNS)


@lru_cache(4096)
def symbol(name: str) -> sp.Symbol:
    return sp.Symbol(name, real=True)


def is_probability(name: str) -> bool:
    """Whether a name is one such as X[C] or count[C]."""
    return bool(PROBABILITY_NAME.fullmatch(name))


def is_outcome(name: str) -> bool:
    """Whether a name stands for a probability or a payoff, and so cannot be a parameter's."""
    return is_probability(name) or bool(PAYOFF_NAME.fullmatch(name))


def exact(value: Any, place: str) -> sp.Expr:
    """A number, a string or a sympy expression, made exact. Floats follow `mads.common.floats`."""
    try:
        return _exact(value)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def evaluate(expression: sp.Expr, values: Mapping[sp.Symbol, sp.Expr]) -> sp.Expr:
    """Substitute values under the parser's limits: `subs` would set out to compute 9^9^9."""
    if not expression.args:
        return values.get(expression, expression)
    arguments = [evaluate(part, values) for part in expression.args]
    if isinstance(expression, Defined) and arguments[0].is_number:
        return sp.S.Zero  # a part that is undefined has been refused by now
    return _apply(expression.func, *arguments)


def written(number: sp.Expr) -> str:
    """An exact number as a user would type it: 0.365 and 1/3."""
    if number.is_Rational and not number.is_Integer:
        short = repr(float(number))
        if sp.Rational(short) == number:
            return short
    return str(AsTyped().doprint(number)).replace("**", "^")


class AsTyped(StrPrinter):
    """Text that the parser reads back as the same expression."""

    def _print_Exp1(self, _: sp.Expr) -> str:
        return "exp(1)"

    def _print_Function(self, call: sp.Expr) -> str:
        if isinstance(call, Comparison):
            return f"({self.stringify(call.args, f' {call.mark} ')})"
        return f"{call.func.__name__.lower()}({self.stringify(call.args, ', ')})"

    def _print_Symbol(self, name: sp.Symbol) -> str:
        match = PROBABILITY_NAME.fullmatch(name.name)
        if not match or re.fullmatch(_PLAIN_AGENT, match[1]):
            return str(name.name)
        quote = '"' if "'" in match[1] else "'"
        return f"{quote}{match[1]}{quote}[{match[2]}]"

    _print_LatticeOp = _print_Function

    def _print_Mul(self, product: sp.Mul) -> str:
        number, rest = product.as_coeff_Mul()
        if number.is_Rational and max(abs(number.p), number.q) > MAX_MAGNITUDE:
            return f"{self._print(number)}*({self._print(rest)})"
        return str(super()._print_Mul(product))

    def _print_Rational(self, number: sp.Rational) -> str:
        if max(abs(number.p), number.q) <= MAX_MAGNITUDE:
            return str(number)
        shift = len(str(number.q)) - 1  # neither side of the fraction may exceed the limit
        return f"{number.p}e-{shift}/{Decimal(f'{number.q}e-{shift}')}".rstrip("0").rstrip(".")


def _exact(value: Any) -> sp.Expr:
    number = as_float(value)
    if number is not None:
        value, _ = restore_one(number)
    if isinstance(value, sp.Expr):
        return _adopt(value)
    if isinstance(value, str):
        return parse(value, keeps_domain=True)
    if isinstance(value, bool) or not isinstance(value, Real | Decimal):
        raise InputError(f"'{excerpt(value)}' is not a number. Give a number, or an expression in quotes.")
    if isinstance(value, Integral):
        return _checked(sp.Integer(int(value)))
    if isinstance(value, Rational):
        return _checked(sp.Rational(value.numerator, value.denominator))
    return _decimal(str(value))


def _decimal(text: str) -> sp.Expr:
    mantissa, _, exponent = text.lower().partition("e")
    if len(exponent) > 6 or len(mantissa) + abs(int(exponent or 0)) > MAX_DIGITS:
        raise InputError(f"{excerpt(text)} has more than {MAX_DIGITS} digits. Round or rescale it.")
    number = Decimal(text)
    if not number.is_finite():
        raise InputError(f"{text} is not a finite number. Replace it with one.")
    return _checked(sp.Rational(*number.as_integer_ratio()))


def _adopt(expression: sp.Expr) -> sp.Expr:
    """A caller's sympy expression, with exact numbers and with symbols that are known by their names alone."""
    if expression.is_Symbol:
        return symbol(expression.name)
    if expression.is_Float:
        return _exact(float(expression))
    if expression.is_Atom:
        return _checked(expression)
    if not isinstance(expression, _NODES):
        raise InputError(f"'{excerpt(expression)}' is not supported. {_ALLOWED}.")
    return _apply(expression.func, *map(_adopt, expression.args))


def _checked(expression: sp.Expr) -> sp.Expr:
    if expression.is_Rational:
        if max(abs(expression.p), expression.q).bit_length() > MAX_DIGITS * math.log2(10):
            raise InputError(f"a number has more than {MAX_DIGITS} digits. Round or rescale it.")
        too_large = abs(expression.p) > int(MAX_MAGNITUDE) * expression.q
    elif expression.has(sp.zoo, sp.nan, sp.oo, -sp.oo):
        raise InputError("the value is not finite. Check for a division by zero or log(0).")
    elif expression.free_symbols:
        too_large = False
    elif next(islice(sp.preorder_traversal(expression), MAX_CONSTANT_NODES, None), None) is not None:
        raise InputError(f"a constant has more than {MAX_CONSTANT_NODES} parts. Give it as a decimal.")
    elif expression.has(Comparison):
        raise InputError(f"the two sides of {excerpt(written(expression))} cannot be told apart. Simplify them.")
    else:
        value = resolved(expression)
        if not value.is_finite():
            raise InputError(f"{excerpt(expression)} is not a real number. Check the signs under roots and logarithms.")
        if value.contains(0):
            # Its sign would be anyone's guess, and a rate of exactly 0 changes the analysis.
            raise InputError(f"{excerpt(expression)} cannot be told from 0. If it is zero, write 0.")
        too_large = abs(value) > MAX_MAGNITUDE
    if too_large:
        raise InputError(f"a number exceeds the limit of {MAX_MAGNITUDE:g}. Rescale it.")
    return expression


def _apply(function: Callable[..., sp.Expr], *arguments: sp.Expr) -> sp.Expr:
    if function is sp.Pow or (function is sp.exp and arguments[0].has(sp.log)):
        # sympy works out powers at once, also inside exp(n log 2) and (2 a)^n.
        *base, exponent = arguments
        largest = max((abs(number.p) // number.q for number in exponent.atoms(sp.Rational)), default=1)
        numbers = [number for part in base for number in part.atoms(sp.Rational)]
        digits = max((math.log10(max(abs(number.p), number.q)) for number in numbers), default=0)
        if largest > 10 * MAX_DIGITS or largest * digits > MAX_DIGITS:
            raise InputError(f"a power has more than {MAX_DIGITS} digits. Use a smaller exponent.")
    try:
        value = _checked(applied(function, *arguments))
    except InputError:
        raise
    except (TypeError, ValueError, ArithmeticError):
        raise InputError(f"{excerpt(arguments)} cannot be combined in this way. {_ALLOWED}.") from None
    # sympy simplifies a root of a square, and the like, by its own guess at a sign.
    is_guess = function in (sp.sqrt, sp.Pow, sp.log) and value.is_number and arguments[0].args
    if is_guess and not resolved(function(*arguments, evaluate=False)).overlaps(resolved(value)):
        raise InputError(f"{excerpt(arguments[0])} is too near 0 to simplify safely. Write it as a decimal.")
    return value


def parse(
    text: str, more_functions: Mapping[str, Callable[..., sp.Expr]] | None = None, keeps_domain: bool = False
) -> sp.Expr:
    """An expression from text. If it `keeps_domain`, each delicate part that cancels is left as a `Defined` term.

    Rules and objectives bring `more_functions` of one argument, which may be an agent's name in quotes. They are
    functions of the state, and so take no comparisons.
    """
    if len(text) > MAX_LENGTH:
        raise InputError(f"an expression has more than {MAX_LENGTH:,} characters. Split it with parameters.")
    parser = _Parser(more_functions)
    try:
        expression = parser.parse(text)
        return keeping_domain(expression, parser.delicate) if keeps_domain else expression
    except InputError as error:
        raise InputError(f"in '{excerpt(text)}', {error}") from None
    except (SyntaxError, ValueError, IndexError, KeyError):
        advice = advice_on(in_ascii_signs(text), parser.functions) or f"{_ALLOWED}."
        raise InputError(f"'{excerpt(text)}' is not an arithmetic expression. {advice}") from None
    except (RecursionError, MemoryError):
        raise InputError(f"'{excerpt(text)}' is nested too deeply. Split it with parameters.") from None


class _Parser:
    """Python's parser finds the structure. It sees only placeholders, so `lambda` is a name and 0.1 stays exact."""

    def __init__(self, more_functions: Mapping[str, Callable[..., sp.Expr]] | None) -> None:
        self.functions = {**FUNCTIONS, **(more_functions or {})}
        self._is_of_the_state = more_functions is not None
        self._atoms: list[re.Match[str]] = []
        self.delicate: list[sp.Expr] = []  # each quotient, power and call, before anything could cancel it

    def parse(self, text: str) -> sp.Expr:
        text = re.sub(r"(?<=[eE])[−–]", "-", text)  # in an exponent, the sign belongs to the number
        source = in_ascii_signs(_ATOM.sub(self._placeholder, text)).replace("^", "**")
        if "#" in source:
            raise SyntaxError
        return self._build(ast.parse(" ".join(source.split()), mode="eval").body, 0)

    def _placeholder(self, atom: re.Match[str]) -> str:
        self._atoms.append(atom)
        return f" _{len(self._atoms) - 1} "

    def _atom(self, placeholder: str) -> re.Match[str]:
        return self._atoms[int(placeholder[1:])]

    def _leaf(self, atom: re.Match[str]) -> sp.Expr:
        if atom["number"]:
            return _decimal(atom[0])
        if atom["paid"]:
            return symbol(f"payoff({atom['paid']})")
        if atom["quoted"]:
            if not (atom["action"] or self._is_of_the_state):
                raise SyntaxError
            return symbol(atom["quoted"] + (atom["action"] or ""))
        if _RAISED_OR_LOWERED.search(atom[0].partition("[")[0]):
            raise SyntaxError
        return sp.pi if atom[0] == "pi" else symbol(atom[0])

    def _build(self, node: ast.expr, depth: int) -> sp.Expr:
        if depth > MAX_DEPTH:
            raise RecursionError

        def part(child: ast.expr) -> sp.Expr:
            return self._build(child, depth + 1)

        match node:
            case ast.Name(id=name):
                return self._leaf(self._atom(name))
            case ast.UnaryOp(op=ast.UAdd() | ast.USub()):
                return -part(node.operand) if isinstance(node.op, ast.USub) else part(node.operand)
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                terms = []  # a long sum is wide, not deep
                while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
                    terms.append(-part(node.right) if isinstance(node.op, ast.Sub) else part(node.right))
                    node = node.left
                return _apply(sp.Add, part(node), *terms)
            case ast.BinOp(op=ast.Mult() | ast.Div() | ast.Pow()):
                function = {ast.Mult: sp.Mul, ast.Div: operator.truediv, ast.Pow: sp.Pow}[type(node.op)]
                left, right = part(node.left), part(node.right)
                value = _apply(function, left, right)
                if function is not sp.Mul and value.free_symbols | right.free_symbols:
                    self.delicate.append(value if function is sp.Pow else sp.Pow(right, -1))
                return value
            case ast.Compare():
                if self._is_of_the_state:
                    raise InputError("a comparison has no place here. For a smooth step, use tanh.")
                sides = pairwise(map(part, [node.left, *node.comparators]))
                kinds = (BY_MARK[_MARKS[type(mark)]] for mark in node.ops)
                return sp.Mul(*(_apply(kind, *pair) for kind, pair in zip(kinds, sides, strict=True)))
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                called = self._atom(name)[0]
                if called in self.functions and (len(node.args) == 1 or (node.args and called in ("min", "max"))):
                    self.delicate.append(_apply(self.functions[called], *map(part, node.args)))
                    return self.delicate[-1]
        raise SyntaxError
