"""The field of a game of any size, and its tangents. It is compiled once, and holds no equation.

It takes the state through each agent's chart, adds up the rewards, and calls each rule for the agents who follow it.
A state may be followed by tangent vectors. The last few of those each have a change of the reals too, and these
changes follow the reals. `integers` starts with a header, and goes on with these blocks:

    offsets     one for each agent, and the total
    charts      for each agent, 1 if it is logarithmic
    tables      as `tables` describes
    uses        for each use of a distinct formula: the row of the reward, and the formula
    rates       for each rate that varies: its place among the reals, and the formula
    chain       for a Markov game: the address of the operation in `markov`, and its integers
    groups      for each rule: the addresses of its field and its tangent, and its members as `rules` describes
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import sympy as sp
from numba import carray

from mads.common.runtime.jit import callback, compiled, inner
from mads.compile.binding import formula_parameters
from mads.compile.kernels.calling import CHANGE, LOG, REWARD, SIGNATURE, Kernel, U, X, call
from mads.compile.kernels.rules import rule_address
from mads.compile.kernels.tables import Integers, add_tables, span
from mads.compile.native.exponential import exponential
from mads.compile.native.straight import formulas_address
from mads.compile.shape import SMALLEST_PROBABILITY
from mads.models.game.game import Floats, Game
from mads.rules import language
from mads.rules.dynamics import Dynamics
from mads.symbolic.derive.equations import block_sizes, memory_slices

_VECTORS, _VARIED, _SIZE, _AGENTS, _REALS, _FIRST_ENTRY, _WORK, _HAS_LOGS = range(8)
_FORMULAS, _VALUES, _SLOPES, _USES_AT, _RATES_AT, _CHAIN_AT, _GROUPS_AT, _LENGTH, _HEADER = range(8, 17)


def general_kernel(game: Game, reals: Floats, moving: Sequence[int] | None = None) -> Kernel:
    """With `moving`, which lists the reals that may change, it is ready for `with_vectors`."""
    offsets, memories = np.cumsum([0, *block_sizes(game)]), memory_slices(game)
    size, members, rates = int(offsets[-1]), defaultdict[Dynamics, list[int]](list), 0
    for agent, (learner, first, count) in enumerate(zip(game.learners, game.offsets, game.sizes, strict=False)):
        members[learner.dynamics] += first, count, rates, memories[agent].start - first if agent in memories else 0
        rates += len(learner.rates)
    groups, moves_rates = list[int](), bool(game.varying_rates) or any(k < rates for k in moving or ())
    for dynamics, own in members.items():
        tangent = 0 if moving is None else rule_address(dynamics, True, moves_rates)
        groups += rule_address(dynamics), tangent, len(own) // 4, size, *own
    distinct: dict[sp.Expr, int] = {}
    rows = (pair for formula in game.stage_formulas for pair in enumerate(formula.rewards, game.offsets[formula.agent]))
    uses = [number for row, reward in rows for number in (row, distinct.setdefault(reward, len(distinct)))]
    varying = [k for place, rate in game.varying_rates for k in (place, distinct.setdefault(rate, len(distinct)))]
    slots = tuple((name, index) for index, name in enumerate(formula_parameters(game), rates))
    values = formulas_address(tuple(distinct), slots, size, None) if distinct else 0
    changing = frozenset(moving or ()).intersection(index for _, index in slots)
    slopes = formulas_address(tuple(distinct), slots, size, changing) if distinct and moving is not None else 0
    tables = [number for term in game.terms for number in (term.agent, len(term.against), *term.against)]
    blocks = [*game.offsets, *(learner.dynamics.is_logarithmic for learner in game.learners), *tables]
    has_logs = bool(distinct) or any(own.fields[0].has(language.log_x) for own in members)
    # After the rows: the formulas' values, the rates and their changes as the rules read them, the chain's own space,
    # and zeros for reals that do not change.
    work, chain = 2 * CHANGE * size + len(distinct) + 2 * (rates + len(slots)), list[int]()
    if game.chain:
        from mads.compile.kernels import markov

        chain, work = markov.integers(game, len(reals), size, work)
    work += rates + len(slots)
    ends = _HEADER + np.cumsum(list(map(len, (blocks, uses, varying, chain, groups))))
    header = [
        0,
        0,
        size,
        len(game.sizes),
        len(reals),
        rates + len(slots),
        work,
        has_logs,
        len(distinct),
        values,
        slopes,
    ]
    integers = np.array([*header, *ends, *blocks, *uses, *varying, *chain, *groups], dtype=np.int64)
    return Kernel(_callback().address, reals, integers, offsets, work)


def with_vectors(kernel: Kernel, vectors: int, varied: int = 0) -> Kernel:
    """For a state with this many tangent vectors, of which the last `varied` come with changes of the reals."""
    return kernel._replace(integers=np.concatenate([[vectors, varied], kernel.integers[2:]]))


@cache
def _callback() -> Any:
    """The cache keeps the function alive."""
    return callback(_field, SIGNATURE)


def _field(state_at: Any, reals_at: Any, integers_at: Any, work_at: Any, out_at: Any) -> None:
    integers = carray(integers_at, integers_at[_LENGTH])
    rows, plain = (1 + integers[_VECTORS], integers[_SIZE]), integers[_VECTORS] - integers[_VARIED]
    state, out, work = carray(state_at, rows), carray(out_at, rows), carray(work_at, integers[_WORK])
    reals, unchanged = carray(reals_at, (1 + integers[_VARIED], integers[_REALS])), work[-integers[_FIRST_ENTRY] :]
    fill_rewards(state[0], reals[0], integers, work)
    rates = _with_varying(reals[0], integers, work, 0)
    for row in range(len(state)):
        changes = reals[row - plain] if row > plain else unchanged
        if row:
            _fill_changes(state[row], reals[0], changes, row > plain, integers, work)
        if integers[_CHAIN_AT] < integers[_GROUPS_AT]:
            work[-1 - integers[_FIRST_ENTRY]] = (row > 0) + (row > plain)  # tells the operation what is asked
            call(integers[integers[_CHAIN_AT]], reals[0], changes, integers[integers[_CHAIN_AT] + 1 :], work, work)
        changes = _with_varying(changes, integers, work, 1)
        at = integers[_GROUPS_AT]
        while at < len(integers):
            call(integers[at + min(row, 1)], rates, changes, integers[at + 2 :], work, out[row])
            at += 4 + 4 * integers[at + 2]


@compiled(inline="always")
def _with_varying(given: Floats, integers: Integers, work: Floats, copy: int) -> Floats:
    """The rates, or their changes, with what the formulas last gave for those that vary."""
    if integers[_RATES_AT] == integers[_CHAIN_AT]:
        return given
    values, count = work[2 * CHANGE * integers[_SIZE] :], integers[_FIRST_ENTRY]
    own = values[integers[_FORMULAS] + copy * count :]
    for k in range(count):
        own[k] = given[k]
    for use in range(integers[_RATES_AT], integers[_CHAIN_AT], 2):
        own[integers[use]] = values[integers[use + 1]]
    return own


@compiled(inline="always")
def _parts(integers: Integers) -> tuple[Integers, Integers, Integers]:
    """The offsets, the charts and the tables."""
    charts_at = _HEADER + integers[_AGENTS] + 1
    tables_at = charts_at + integers[_AGENTS]
    return integers[_HEADER:charts_at], integers[charts_at:tables_at], integers[tables_at : integers[_USES_AT]]


@compiled(inline="always")
def row_of(work: Floats, row: int, size: int) -> Floats:
    return work[row * size : (row + 1) * size]


@inner
def fill_rewards(u: Floats, reals: Floats, integers: Integers, work: Floats) -> None:
    """Leave the state, the probabilities, their logarithms and the rewards in the work space."""
    (offsets, charts, tables), size = _parts(integers), len(u)
    copy, x, logs, rewards = (
        row_of(work, U, size),
        row_of(work, X, size),
        row_of(work, LOG, size),
        row_of(work, REWARD, size),
    )
    # Softmax in three passes, so that the exponentials run in SIMD lanes.
    for agent in range(len(charts)):
        least = np.inf
        for i in span(offsets[agent], offsets[agent + 1]):
            least = min(least, u[i])
        for i in span(offsets[agent], offsets[agent + 1]):
            logs[i] = least - u[i]
    for i in range(size):
        copy[i], x[i], rewards[i] = u[i], exponential(logs[i]), 0.0
    for agent in range(len(charts)):
        first, last, total = offsets[agent], offsets[agent + 1], 0.0
        for i in span(first, last):
            total += x[i] if charts[agent] else u[i]
        scale = 1 / total if charts[agent] else (1 + total) / (last - first)
        for i in span(first, last):
            x[i] = x[i] * scale if charts[agent] else scale - u[i]
        if integers[_HAS_LOGS]:
            shift = np.log(scale)
            for i in span(first, last):
                logs[i] = logs[i] + shift if charts[agent] else np.log(max(x[i], SMALLEST_PROBABILITY))
    add_tables(tables, offsets, reals[integers[_FIRST_ENTRY] :], x, x, np.bool_(False), rewards)
    _add_formulas(integers[_VALUES], reals, reals, integers, work, rewards)


@inner
def _fill_changes(du: Floats, reals: Floats, changes: Floats, varied: bool, integers: Integers, work: Floats) -> None:
    """The changes of the same four rows, along one tangent vector."""
    (offsets, charts, tables), size, entry = _parts(integers), len(du), integers[_FIRST_ENTRY]
    x, copy, dx = row_of(work, X, size), row_of(work, CHANGE + U, size), row_of(work, CHANGE + X, size)
    logs, rewards = row_of(work, CHANGE + LOG, size), row_of(work, CHANGE + REWARD, size)
    for i in range(size):
        copy[i], rewards[i] = du[i], 0.0
    for agent in range(len(charts)):
        first, last, leader, mean = offsets[agent], offsets[agent + 1], offsets[agent], 0.0
        for i in range(first, last):
            leader = i if x[i] > x[leader] else leader
        # Measured from the leader, whose own change would otherwise be lost in rounding near a corner.
        for i in span(first, last):
            mean += (du[i] - du[leader]) * (x[i] if charts[agent] else 1 / (last - first))
        for i in span(first, last):
            own = mean - (du[i] - du[leader])
            dx[i], logs[i] = (x[i] * own, own) if charts[agent] else (own, own / max(x[i], SMALLEST_PROBABILITY))
    add_tables(tables, offsets, reals[entry:], x, dx, np.bool_(True), rewards)
    if varied:
        add_tables(tables, offsets, changes[entry:], x, x, np.bool_(False), rewards)
    _add_formulas(integers[_SLOPES], reals, changes, integers, work, rewards)


@compiled(inline="always")
def _add_formulas(address: int, reals: Floats, changes: Floats, integers: Integers, work: Floats, out: Floats) -> None:
    if integers[_FORMULAS]:
        values = work[2 * CHANGE * len(out) :]
        call(address, reals, changes, integers, work, values)
        for use in range(integers[_USES_AT], integers[_RATES_AT], 2):
            out[integers[use]] += values[integers[use + 1]]
