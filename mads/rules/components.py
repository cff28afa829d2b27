"""A rule's expression for each of an agent's actions, in exact numbers or in sympy."""

import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from mads.rules import language
from mads.rules.calculus import Arithmetic, Chain, evaluate
from mads.rules.language import Centred, Offset, Pairs, Total

_FUNCTIONS = (sp.exp, sp.log, sp.sin, sp.cos, sp.tan, sp.cot, sp.tanh, sp.Abs, sp.Min, sp.Max, sp.sign, sp.Heaviside)
_OTHERS = {language.x: language.other_x, language.reward: language.other_reward}


class Components:
    """`values` has a number for each rate, and for each other symbol an array [action] or [action, column].

    The mutation matrix is [j, i]. `number` converts a sympy number to the kind that the values have. `shared` sees each
    sum over the actions, and `offset` each list of values that may be lowered together. Without `centred`, the results
    are right up to a constant.
    """

    def __init__(
        self,
        size: int,
        values: Mapping[sp.Symbol, Any],
        number: Callable[[sp.Expr], Any] = sp.S,
        shared: Callable[[Any], Any] = lambda total: total,
        offset: Callable[[list[Any]], Any] = lambda values: 0,
        centred: bool = True,
    ) -> None:
        self._size, self._shared = size, np.frompyfunc(shared, 1, 1)
        values = {other: values[word] for word, other in _OTHERS.items() if word in values} | dict(values)
        self._known = {symbol: _placed(symbol, np.array(value, dtype=object)) for symbol, value in values.items()}
        self._known[language.n] = count = _block(number(sp.Integer(size)))
        operations: dict[Any, Callable[..., Any]] = {
            sp.Add: lambda *terms: reduce(operator.add, terms),
            sp.Mul: lambda *factors: reduce(operator.mul, factors),
            sp.Pow: _power,
            Chain: np.frompyfunc(lambda slope, change: change if change == 0 else slope * change, 2, 1),
            Total: lambda terms: self._summed(terms, 0),
            Pairs: lambda terms: self._summed(terms, 1),
            Centred: lambda terms: terms - self._summed(terms, 0) / count if centred else terms,
            Offset: lambda terms: _block(offset(list(terms.flat))),
            **_ELEMENTWISE,
        }
        self._arithmetic = Arithmetic(lambda constant: _block(number(constant)), operations)

    def __call__(self, expression: sp.Expr) -> NDArray[Any]:
        """[action, column]."""
        with np.errstate(all="ignore"):  # the entries are objects, whose own use of floats numpy would report
            values = evaluate(expression, self._known, self._arithmetic)[:, 0]
        return np.broadcast_to(values, (self._size, values.shape[1]))

    def _summed(self, terms: NDArray[Any], axis: int) -> Any:
        return self._shared(terms.repeat(self._size // terms.shape[axis], axis).sum(axis, keepdims=True))


def _block(value: Any) -> NDArray[Any]:
    return np.full((1, 1, 1), value, dtype=object)


def _placed(symbol: sp.Symbol, values: NDArray[Any]) -> NDArray[Any]:
    """With the axes [i, j, column]."""
    if symbol == language.mutation:
        return values.T[:, :, None]
    along_i = values.reshape(len(values) if values.ndim else 1, 1, -1)
    return along_i.swapaxes(0, 1) if symbol.name.endswith("[j]") else along_i


def _power(base: NDArray[Any], exponent: Any) -> Any:
    if isinstance(exponent, Fraction):
        exponent = _block(int(exponent) if exponent.denominator == 1 else sp.Rational(exponent))
    return base**exponent


def _elementwise(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments: np.frompyfunc(function, len(arguments), 1)(*arguments)


_ELEMENTWISE = {function: _elementwise(function) for function in _FUNCTIONS}
