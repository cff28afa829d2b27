"""The limits on an agent's rates."""

from collections.abc import Mapping
from math import isfinite, isqrt

import sympy as sp

from mads.common.errors import InputError
from mads.models.expressions.constants import sign, to_float
from mads.models.expressions.parameters import value_of
from mads.models.expressions.parsing import written
from mads.models.game.learners import Learner
from mads.rules.rule import COMMON_RATES, known_rates, rule_names

SMALLEST_RATE = 1e-100  # so that beta/alpha and its square stay within the range of doubles
_ROW_TOLERANCE = 1e-14  # on the sum of a mutation matrix's row, whose entries may be computed floats


def limits_of(learner: Learner) -> list[tuple[str, sp.Expr, float]]:
    """The name, the value and the upper limit of each rate that cannot be negative. A typed rule's others are free."""
    dynamics, is_named = learner.dynamics, learner.dynamics.rule.name in rule_names()
    known = known_rates() if is_named else COMMON_RATES
    limits = []
    for name, value in learner.values.items():
        if name.name in known:
            rate = known[name.name]
            most = rate.most_in(dynamics.time) if is_named else rate.most
            limits.append((name.name, value, most))
    return limits


def check_rates(learner: Learner, values: Mapping[sp.Symbol, sp.Expr], place: str) -> None:
    learner = learner.mapped(lambda entry: value_of(entry, values, place))
    for name, value, most in limits_of(learner):
        if value.free_symbols:
            continue
        if sign(value) == -1:
            raise InputError(f"{place}: {name} = {written(value)} is negative. Use 0 or more.")
        if value != 0 and to_float(value) < SMALLEST_RATE:
            raise InputError(f"{place}: {name} is below the limit of {SMALLEST_RATE:g}. Use 0, or rescale time.")
        if isfinite(most) and sign(value - sp.Rational(most)) == 1:
            meaning = known_rates()[name].meaning
            raise InputError(
                f"{place}: {name} = {written(value)} exceeds {most}, the largest {meaning}. Use 0 to {most}."
            )
    matrix = learner.rates[len(learner.dynamics.rates) :]
    size = isqrt(len(matrix))
    for number in range(1, size + 1):
        row = matrix[(number - 1) * size : number * size]
        is_numeric = all(entry.is_number for entry in row)
        if is_numeric and (-1 in map(sign, row) or abs(to_float(sum(row)) - 1) > _ROW_TOLERANCE):
            raise InputError(
                f"{place}, mutation: row {number} is no distribution. Row j holds the shares of j's offspring that "
                'play each action, so it sums to 1; fractions such as "1/3" are exact.'
            )
