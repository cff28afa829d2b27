"""A natural unit for each variable, by dimensional analysis of the equations. No range or user's unit enters it.

The terms of a sum should be of one size, and the argument of exp, log or sin of size 1. In the logarithms of the units
these are linear equations, which are solved by least absolute deviations, so that one tiny term does not matter.
"""

from functools import cache

import numpy as np
import sympy as sp

from mads.models.expressions.constants import ball, substituted
from mads.models.game.game import Floats, Game

_WEIGHT_OF_RATES = 0.1  # all variables should also move about equally fast, which settles a chain such as v' = k w
_WEIGHT_OF_STARTS = 1e-3  # these decide only where the equations have no scale at all
_REWEIGHTINGS = 4
_LARGEST_EXPONENT = 400  # of 2, so that the ratio of two units is a float


def natural_units(game: Game) -> Floats:
    """Powers of two, by which a number is scaled without rounding. The game is evaluated."""
    count = len(game.variables)
    if not count:
        return np.empty(0)
    # The logarithm of a size is a row: its coefficients in the logarithms of the units and of a rate, and a constant.
    basis = np.eye(count + 2)
    of_variables = {variable.symbol: row for variable, row in zip(game.variables, basis, strict=False)}
    wishes: list[Floats] = []  # rows that should be 0

    def balanced(sizes: list[Floats]) -> Floats:
        mean = np.mean(sizes, axis=0)
        wishes.extend(each - mean for each in sizes)
        return mean

    @cache
    def size(part: sp.Expr) -> Floats:
        if part.is_number:
            logarithm = abs(ball(part)).log()
            return basis[-1] * (float(logarithm) if logarithm.is_finite() else 0.0)
        if part.is_Symbol:
            return of_variables.get(part, 0 * basis[-1])
        if part.is_Mul:
            return sum(map(size, part.args), 0 * basis[-1])
        if part.is_Pow and part.exp.is_Rational:
            return size(part.base) * float(part.exp)
        if isinstance(part, sp.Add | sp.Max | sp.Min | sp.Abs):
            return balanced([size(term) for term in part.args if term != 0])
        wishes.extend(map(size, part.args))
        return 0 * basis[-1]

    def evaluated(formulas: list[sp.Expr]) -> list[sp.Expr]:
        return [value for value in (substituted(formula, game.constants) for formula in formulas) if value != 0]

    for agent in range(game.agents):
        rewards = evaluated([r for formula in game.formulas if formula.agent == agent for r in formula.rewards])
        if rewards:
            balanced([size(term) for reward in rewards for term in sp.Add.make_args(reward)])
    for rate in evaluated([rate for _, rate in game.varying_rates]):
        size(rate)
    for variable, row in zip(game.variables, basis, strict=False):
        wishes += [_WEIGHT_OF_RATES * (size(change) - row - basis[-2]) for change in evaluated([variable.change])]
        typical = evaluated([variable.typical, *(variable.range or ())]) or [sp.S.One]
        wishes.append(_WEIGHT_OF_STARTS * (size(typical[0]) - row))
    exponents = np.round(_least_deviations(np.array(wishes))[:count] / np.log(2))
    return 2.0 ** exponents.clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT)


def _least_deviations(rows: Floats) -> Floats:
    """The z that makes rows @ (z, 1) small, by iteratively reweighted least squares."""
    weights = np.ones((len(rows), 1))
    for _ in range(_REWEIGHTINGS):
        solution = np.linalg.lstsq(weights * rows[:, :-1], -(weights * rows)[:, -1], rcond=None)[0]
        weights = (1 + np.abs(rows @ np.append(solution, 1)))[:, None] ** -0.5
    return solution.astype(float)
