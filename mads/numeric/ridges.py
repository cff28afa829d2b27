"""Reward formulas, taken apart into what is affine in the state and a few nonlinear functions of affine forms.

Formulas of a collective are long, but their shapes are short: max(0, d) serves for every task's deficit d. So only the
shapes are differentiated, and the gradient stays a product of sparse factors, however many agents share a deficit.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import Any, TypeAlias

import numpy as np
import sympy as sp
from scipy.sparse import csr_array

from mads.models.game import Floats, Game

# Coefficients by the index of a probability, by a nonlinear expression, and by None for the constant.
Sum: TypeAlias = dict[Any, sp.Expr]


@cache
def argument(position: int) -> sp.Symbol:
    return sp.Symbol(f"d{position}", real=True)


class Ridges:
    """R = uses @ (affine x + weights @ ridge(forms x)), with a 1 appended to x.

    `uses` picks each action's formula. A ridge is a shape, in `argument` symbols, and the forms that it is applied to.
    Every coefficient is an exact number rounded once.
    """

    def __init__(self, game: Game) -> None:
        self.size = game.size
        self._constants = game.constants
        self._indices = {symbol: index for index, symbol in enumerate(game.state_symbols)}
        self._form_numbers: dict[frozenset[Any], int] = {}
        distinct: dict[sp.Expr, int] = {}
        used = [
            (row, distinct.setdefault(reward, len(distinct)))
            for formula in game.formulas
            for row, reward in enumerate(formula.rewards, game.offsets[formula.agent])
        ]
        self.uses = csr_array((np.ones(len(used)), np.transpose(used)), shape=(game.size, len(distinct)))
        sums = [self._as_sum(reward) for reward in distinct]
        nonlinear = list(dict.fromkeys(key for terms in sums for key in terms if isinstance(key, sp.Expr)))
        self.ridges = [self._ridge(expression) for expression in nonlinear]
        self.exact_forms: list[Sum] = [dict(form) for form in self._form_numbers]
        columns: dict[Any, int] = {None: game.size} | {index: index for index in range(game.size)}
        self.affine, self.forms = _matrix(sums, columns), _matrix(self.exact_forms, columns)
        self.weights = _matrix(sums, {expression: column for column, expression in enumerate(nonlinear)})

    @cached_property
    def factors(self) -> tuple[csr_array, csr_array]:
        """P and Q in the gradient P diag(slopes) Q: a slope of 1 per formula, then one per ridge's argument."""
        from scipy.sparse import hstack, vstack

        ridges = [number for number, (_, forms) in enumerate(self.ridges) for _ in forms]
        forms = [form for _, forms in self.ridges for form in forms]
        left = hstack([self.uses, self.uses @ self.weights[:, ridges]], format="csr")
        return left, vstack([self.affine, self.forms[forms]], format="csr")[:, :-1]

    def values(self, x: Floats) -> Floats:
        """[state, N] for states [state, N]."""
        extended = np.vstack([x.T, np.ones(len(x))])
        heights = np.empty((len(self.ridges), len(x)))
        for shape, members, arguments in self._groups(extended):
            heights[members] = _function(shape, len(arguments))(*arguments)
        return (self.uses @ (self.affine @ extended + self.weights @ heights)).T

    def slopes(self, x: Floats) -> Floats:
        """[state, slope]. One that is not finite, as beside log(0), counts as 0."""
        firsts = np.cumsum([self.affine.shape[0], *(len(forms) for _, forms in self.ridges)])
        slopes = np.ones((firsts[-1], len(x)))
        for shape, members, arguments in self._groups(np.vstack([x.T, np.ones(len(x))])):
            for position in range(len(arguments)):
                slopes[firsts[members] + position] = _function(derivative(shape, position), len(arguments))(*arguments)
        return np.nan_to_num(slopes.T, posinf=0, neginf=0)

    def _groups(self, extended: Floats) -> Iterator[tuple[sp.Expr, list[int], Floats]]:
        values = self.forms @ extended
        with np.errstate(all="ignore"):
            for shape, (members, forms) in self._by_shape.items():
                yield shape, members, values[forms]

    @cached_property
    def _by_shape(self) -> dict[sp.Expr, tuple[list[int], np.ndarray]]:
        members = defaultdict(list)
        for number, (shape, _) in enumerate(self.ridges):
            members[shape].append(number)
        return {shape: (group, np.transpose([self.ridges[i][1] for i in group])) for shape, group in members.items()}

    def _is_constant(self, expression: sp.Expr) -> bool:
        return expression not in self._indices and all(map(self._is_constant, expression.args))

    def _as_sum(self, expression: sp.Expr) -> Sum:
        if expression in self._indices:
            return {self._indices[expression]: sp.S.One}
        if self._is_constant(expression):
            return {None: sp.S(expression.xreplace(self._constants))}
        if expression.is_Add:
            total: Sum = {}
            for term in expression.args:
                for key, coefficient in self._as_sum(term).items():
                    total[key] = total[key] + coefficient if key in total else coefficient
            return total
        if expression.is_Mul and (fixed := [factor for factor in expression.args if self._is_constant(factor)]):
            scale = sp.Mul(*fixed).xreplace(self._constants)
            rest = sp.Mul(*(factor for factor in expression.args if factor not in fixed))
            return {key: scale * coefficient for key, coefficient in self._as_sum(rest).items()} if scale != 0 else {}
        return {expression: sp.S.One}

    def _ridge(self, expression: sp.Expr) -> tuple[sp.Expr, list[int]]:
        positions: dict[int, int] = {}

        def shape_of(part: sp.Expr) -> sp.Expr:
            terms = self._as_sum(part)
            nonlinear = {key: terms.pop(key) for key in list(terms) if isinstance(key, sp.Expr)}
            affine = terms.get(None, sp.S.Zero)
            if terms.keys() - {None}:
                form = self._form_numbers.setdefault(frozenset(terms.items()), len(self._form_numbers))
                affine = argument(positions.setdefault(form, len(positions)))
            return sp.Add(affine, *(c * _applied(key.func, *map(shape_of, key.args)) for key, c in nonlinear.items()))

        return shape_of(expression), list(positions)


@cache
def _applied(function: Any, *arguments: sp.Expr) -> sp.Expr:
    return function(*arguments)


@cache
def derivative(shape: sp.Expr, position: int) -> sp.Expr:
    return shape.diff(argument(position))


@cache
def _function(shape: sp.Expr, arity: int) -> Callable[..., Any]:
    steps = {"Heaviside": np.heaviside}
    return sp.lambdify([argument(position) for position in range(arity)], shape, [steps, "numpy"])


def _matrix(rows: list[Sum], columns: dict[Any, int]) -> csr_array:
    rounded = cache(lambda number: number.p / number.q if number.is_Rational else float(number.evalf(40)))
    entries = [(i, columns[key], rounded(c)) for i, row in enumerate(rows) for key, c in row.items() if key in columns]
    table = np.array(entries).reshape(-1, 3).T
    return csr_array((table[2], table[:2].astype(int)), shape=(len(rows), len(columns)))
