"""One precompiled kernel for games that are too large for generated code. It walks the payoff tables as arrays.

`integers` starts with a header, and goes on with these blocks:

    offsets     one for each agent, and the total
    tables      for each: the receiving agent, the number of opponents, and the opponents
    uses        for each use of a distinct formula: the row of the reward, and the formula
    slopes      for each non-zero derivative of a distinct formula: the formula, and the column
"""

from functools import cache
from typing import Any

import numpy as np
import sympy as sp
from numba import carray
from numpy.typing import NDArray

from mads.common.jit import callback, compiled
from mads.models.game import Floats, Game
from mads.numeric.generated import expressions_module, formula_parameters
from mads.numeric.kernel import SIGNATURE, call

Integers = NDArray[np.int64]
_AGENTS, _FIRST_ENTRY, _USES_AT, _SLOPES_AT, _LENGTH, _REALS, _FORMULAS, _VALUES, _SLOPES, _OFFSETS_AT = range(10)


def layout(game: Game) -> Integers:
    tables = [number for term in game.terms for number in (term.agent, len(term.against), *term.against)]
    distinct: dict[sp.Expr, int] = {}
    uses = [
        number
        for formula in game.formulas
        for row, reward in enumerate(formula.rewards, game.offsets[formula.agent])
        for number in (row, distinct.setdefault(reward, len(distinct)))
    ]
    slopes, addresses = _compile_formulas(game, list(distinct)) if distinct else ([], [0, 0])
    uses_at = _OFFSETS_AT + len(game.offsets) + len(tables)
    first_entry = 2 * len(game.sizes) + len(formula_parameters(game))
    header = [len(game.sizes), first_entry, uses_at, uses_at + len(uses), uses_at + len(uses) + len(slopes)]
    return np.array(
        [*header, first_entry + game.table_entries, len(distinct), *addresses, *game.offsets, *tables, *uses, *slopes],
        dtype=np.int64,
    )


def _compile_formulas(game: Game, formulas: list[sp.Expr]) -> tuple[list[int], list[int]]:
    x = game.state_symbols
    columns = {own: column for column, own in enumerate(x)}
    pairs = sorted(
        (k, columns[own]) for k, formula in enumerate(formulas) for own in formula.free_symbols if own in columns
    )
    module = expressions_module(game, formulas, lambda: [formulas[k].diff(x[column]) for k, column in pairs])
    return [number for pair in pairs for number in pair], [module.values.address, module.slopes.address]


@cache
def callbacks() -> tuple[Any, Any]:
    """The field and the Jacobian as C functions. The cache keeps them alive."""
    return callback(_field, SIGNATURE), callback(_jacobian, SIGNATURE)


@compiled(inline="always")
def _span(first: int, last: int) -> range:
    """Unsigned indices spare numba its test for negative ones, which is much of the work in a short loop."""
    return range(np.uint64(first), np.uint64(last))


@compiled
def _softmax(u: Floats, offsets: Integers, x: Floats) -> None:
    """In three passes, so that no exponential waits for another."""
    for agent in range(len(offsets) - 1):
        least = np.inf
        for i in _span(offsets[agent], offsets[agent + 1]):
            least = min(least, u[i])
        for i in _span(offsets[agent], offsets[agent + 1]):
            x[i] = least - u[i]
    for i in range(len(x)):
        x[i] = np.exp(x[i])
    for agent in range(len(offsets) - 1):
        total = 0.0
        for i in _span(offsets[agent], offsets[agent + 1]):
            total += x[i]
        scale = 1 / total
        for i in _span(offsets[agent], offsets[agent + 1]):
            x[i] *= scale


@compiled
def _profile(integers: Integers, at: int, column: int, x: Floats, skipped: int) -> tuple[float, int]:
    """The probability of a table's column, leaving out one opponent, and that opponent's action as a state index."""
    weight, action = 1.0, 0
    for opponent in range(integers[at + 1] - 1, -1, -1):
        where = _OFFSETS_AT + integers[at + 2 + opponent]
        size = integers[where + 1] - integers[where]
        index = integers[where] + (column % size if opponent else column)
        if opponent:
            column //= size
        if opponent == skipped:
            action = index
        else:
            weight *= x[index]
    return weight, action


@compiled
def _table_shape(integers: Integers, at: int) -> tuple[int, int, int]:
    """The first row, and the numbers of rows and columns, of the table described at `at`."""
    columns = 1
    for opponent in range(integers[at + 1]):
        where = _OFFSETS_AT + integers[at + 2 + opponent]
        columns *= integers[where + 1] - integers[where]
    where = _OFFSETS_AT + integers[at]
    return integers[where], integers[where + 1] - integers[where], columns


@compiled
def _add_tables(reals: Floats, integers: Integers, x: Floats, out: Floats) -> None:
    at, entry = _OFFSETS_AT + integers[_AGENTS] + 1, np.uint64(integers[_FIRST_ENTRY])
    while at < integers[_USES_AT]:
        if integers[at + 1] == 1:  # a matrix, as nearly all tables of a large game are
            own, other = _OFFSETS_AT + integers[at], _OFFSETS_AT + integers[at + 2]
            for i in _span(integers[own], integers[own + 1]):
                total = out[i]
                for j in _span(integers[other], integers[other + 1]):
                    total += reals[entry] * x[j]
                    entry += np.uint64(1)
                out[i] = total
        else:
            first, rows, columns = _table_shape(integers, at)
            for column in range(columns):
                weight, _ = _profile(integers, at, column, x, -1)
                for row in range(rows):
                    out[first + row] += reals[np.int64(entry) + row * columns + column] * weight
            entry += np.uint64(rows * columns)
        at += 2 + integers[at + 1]


@compiled
def rewards_at(reals: Floats, integers: Integers, x: Floats, out: Floats) -> None:
    """The expected reward of each action at the probabilities x."""
    out[:] = 0.0
    _add_tables(reals, integers, x, out)
    if integers[_FORMULAS]:
        values = np.empty(integers[_FORMULAS])
        call(integers[_VALUES], x, reals, integers, x, values)
        for use in range(integers[_USES_AT], integers[_SLOPES_AT], 2):
            out[integers[use]] += values[integers[use + 1]]


@compiled
def _reward_gradient(reals: Floats, integers: Integers, x: Floats, out: Floats) -> None:
    out[:] = 0.0
    at, entry = _OFFSETS_AT + integers[_AGENTS] + 1, integers[_FIRST_ENTRY]
    while at < integers[_USES_AT]:
        first, rows, columns = _table_shape(integers, at)
        for opponent in range(integers[at + 1]):
            for column in range(columns):
                weight, action = _profile(integers, at, column, x, opponent)
                for row in range(rows):
                    out[first + row, action] += reals[entry + row * columns + column] * weight
        at += 2 + integers[at + 1]
        entry += rows * columns
    if integers[_FORMULAS]:
        pairs = integers[integers[_SLOPES_AT] :]
        slopes, gradients = np.empty(len(pairs) // 2), np.zeros((integers[_FORMULAS], len(x)))
        call(integers[_SLOPES], x, reals, integers, x, slopes)
        for k in range(len(slopes)):
            gradients[pairs[2 * k], pairs[2 * k + 1]] = slopes[k]
        for use in range(integers[_USES_AT], integers[_SLOPES_AT], 2):
            for column in range(len(x)):
                out[integers[use], column] += gradients[integers[use + 1], column]


@compiled(inline="always")
def _centre_and_scale(reals: Floats, offsets: Integers, rewards: Floats) -> None:
    """R becomes -beta C R."""
    agents = len(offsets) - 1
    for agent in range(agents):
        mean = 0.0
        for i in _span(offsets[agent], offsets[agent + 1]):
            mean += rewards[i]
        mean /= offsets[agent + 1] - offsets[agent]
        for i in _span(offsets[agent], offsets[agent + 1]):
            rewards[i] = reals[agents + agent] * (mean - rewards[i])


@compiled(inline="always")
def _arguments(u: Any, reals: Any, integers: Any, x: Any) -> tuple[Floats, Floats, Integers, Integers, Floats]:
    described = carray(integers, integers[_LENGTH])
    offsets = described[_OFFSETS_AT : _OFFSETS_AT + described[_AGENTS] + 1]
    return carray(u, offsets[-1]), carray(reals, described[_REALS]), described, offsets, carray(x, offsets[-1])


def _field(u_at: Any, reals_at: Any, integers_at: Any, x_at: Any, out_at: Any) -> None:
    u, reals, integers, offsets, x = _arguments(u_at, reals_at, integers_at, x_at)
    out = carray(out_at, len(u))
    _softmax(u, offsets, x)
    rewards_at(reals, integers, x, out)
    _centre_and_scale(reals, offsets, out)
    for agent in range(len(offsets) - 1):
        for i in _span(offsets[agent], offsets[agent + 1]):
            out[i] -= reals[agent] * u[i]


def _jacobian(u_at: Any, reals_at: Any, integers_at: Any, x_at: Any, out_at: Any) -> None:
    u, reals, integers, offsets, x = _arguments(u_at, reals_at, integers_at, x_at)
    out = carray(out_at, (len(u), len(u)))
    _softmax(u, offsets, x)
    _reward_gradient(reals, integers, x, out)
    for row in range(len(u)):
        for agent in range(len(offsets) - 1):
            mean = 0.0
            for j in range(offsets[agent], offsets[agent + 1]):
                mean += out[row, j] * x[j]
            for j in range(offsets[agent], offsets[agent + 1]):
                out[row, j] = x[j] * (mean - out[row, j])
    for column in range(len(u)):
        _centre_and_scale(reals, offsets, out[:, column])
    for agent in range(len(offsets) - 1):
        for i in range(offsets[agent], offsets[agent + 1]):
            out[i, i] -= reals[agent]
