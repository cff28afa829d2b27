"""The field of a game of any size, and its tangents. It is compiled once, and holds no equation.

It takes the state through each agent's chart, adds up the rewards, and calls each rule for the agents who follow it.
A state may be followed by tangent vectors. The last few of those each have a change of the parameters too, and these
changes follow the parameters. `integers` starts with a header, and goes on with these blocks:

    offsets     one for each agent, and the total
    charts      for each agent, 1 if it is logarithmic
    tables      as `tables` describes
    uses        for each use of a distinct formula: the entry that it adds to, and the formula. An action's entry
                gathers its reward, and a variable's gets its velocity
    rates       for each rate that varies: its place among the parameters, and the formula
    chain       for a Markov game: the address of the operation in `markov`, and its integers
    groups      for each rule: the addresses of its field and its tangent, and its members as `rules` describes
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import sympy as sp
from numba import carray

from mads.common.runtime.jit import callback, compiled, inner
from mads.compile.binding import formula_parameters
from mads.compile.kernels.calling import (
    CHANGE,
    CLOCK,
    LINE,
    LOG,
    LOGARITHM,
    REWARD,
    SIGNATURE,
    SIMPLEX,
    Kernel,
    U,
    X,
    call,
)
from mads.compile.kernels.rules import rule_address
from mads.compile.kernels.tables import Integers, add_tables, span
from mads.compile.native.exponential import exponential
from mads.compile.native.straight import formulas_address
from mads.compile.shape import SMALLEST_PROBABILITY, motions_of
from mads.models.game.coordinates import Clock, HalfLine, Line, Segment, SteppedHalfLine
from mads.models.game.game import Floats, Game
from mads.rules import language
from mads.rules.dynamics import Dynamics
from mads.symbolic.derive.equations import block_sizes, memory_slices

_VECTORS, _VARIED, _SIZE, _AGENTS, _VARIABLES, _PARAMETERS, _FIRST_ENTRY, _WORK, _HAS_LOGS = range(9)
_FORMULAS, _VALUES, _SLOPES, _USES_AT, _RATES_AT, _CHAIN_AT, _GROUPS_AT, _LENGTH, _HEADER = range(9, 18)
_KINDS = {Line: LINE, HalfLine: LOGARITHM, SteppedHalfLine: LOGARITHM, Segment: LOGARITHM, Clock: CLOCK}


def general_kernel(game: Game, parameters: Floats, moving: Sequence[int] | None = None) -> Kernel:
    """With `moving`, which lists the parameters that may change, it is ready for `with_vectors`."""
    blocks = block_table(game)
    size, rates = int(blocks[1, -1]), sum(len(learner.rates) for learner in game.learners)
    groups = _groups(game, size, rates, moving)

    distinct: dict[sp.Expr, int] = {}  # the number of each formula
    motions = motions_of(game)
    placed = [
        pair for formula in game.stage_formulas for pair in enumerate(formula.rewards, game.offsets[formula.agent])
    ]
    placed += enumerate((motion.velocity for motion in motions), game.actions)
    uses = [number for entry, formula in placed for number in (entry, distinct.setdefault(formula, len(distinct)))]
    varying = [k for place, rate in game.varying_rates for k in (place, distinct.setdefault(rate, len(distinct)))]
    slots = tuple((name, index) for index, name in enumerate(formula_parameters(game), rates))
    values = slopes = 0
    if distinct:
        address = partial(formulas_address, tuple(distinct), slots, motions, game.actions, size)
        values = address(None)
        if moving is not None:
            slopes = address(frozenset(moving).intersection(index for _, index in slots))

    tables = [number for term in game.terms for number in (term.agent, len(term.against), *term.against)]
    agents = [
        *game.offsets[: game.agents + 1],
        *(learner.dynamics.is_logarithmic for learner in game.learners),
        *tables,
    ]
    has_logs = bool(distinct) or any(game.by_agent(lambda learner: learner.dynamics.fields[0].has(language.log_x)))
    # After the rows: the formulas' values, the rates and their changes as the rules read them, the chain's own space,
    # and zeros for parameters that do not change.
    first_entry = rates + len(slots)
    work, chain = 2 * CHANGE * size + len(distinct) + 2 * first_entry, list[int]()
    if game.chain:
        from mads.compile.kernels import markov  # few games need it, and it takes time to load

        chain, work = markov.integers(game, len(parameters), size, work)
    work += first_entry
    ends = _HEADER + np.cumsum(list(map(len, (agents, uses, varying, chain, groups))))
    header = [0, 0, size, game.agents, len(motions), len(parameters), first_entry, work, has_logs]
    header += [len(distinct), values, slopes, *ends]
    integers = np.array([*header, *agents, *uses, *varying, *chain, *groups], dtype=np.int64)
    return Kernel(_callback().address, parameters, integers, blocks, work)


def block_table(game: Game) -> Integers:
    """A kernel's `blocks`."""
    offsets = np.cumsum([0, *block_sizes(game)])
    kinds = np.full(len(offsets) - 1, SIMPLEX)
    kinds[game.agents : len(game.sizes)] = [_KINDS[type(variable.coordinate)] for variable in game.variables]
    return np.array([offsets[:-1], offsets[1:], kinds], dtype=np.int64)


def _groups(game: Game, size: int, rates: int, moving: Sequence[int] | None) -> list[int]:
    """The block `groups`, for a game with this many rates."""
    members, memories, first_rate = defaultdict[Dynamics, list[int]](list), memory_slices(game), 0
    for agent, (learner, first, count) in enumerate(zip(game.learners, game.offsets, game.sizes, strict=False)):
        members[learner.dynamics] += first, count, first_rate, memories[agent].start - first if agent in memories else 0
        first_rate += len(learner.rates)
    groups, moves_rates = list[int](), bool(game.varying_rates) or any(place < rates for place in moving or ())
    for dynamics, listed in members.items():
        tangent = 0 if moving is None else rule_address(dynamics, True, moves_rates)
        groups += rule_address(dynamics), tangent, len(listed) // 4, size, *listed
    return groups


def with_vectors(kernel: Kernel, vectors: int, varied: int = 0) -> Kernel:
    """For a state with this many tangent vectors, of which the last `varied` come with changes of the parameters."""
    return kernel._replace(integers=np.concatenate([[vectors, varied], kernel.integers[2:]]))


@cache
def _callback() -> Any:
    """The cache keeps the function alive."""
    return callback(_field, SIGNATURE)


def _field(state_at: Any, parameters_at: Any, integers_at: Any, work_at: Any, out_at: Any) -> None:
    integers = carray(integers_at, integers_at[_LENGTH])
    rows, plain = (1 + integers[_VECTORS], integers[_SIZE]), integers[_VECTORS] - integers[_VARIED]
    state, out, work = carray(state_at, rows), carray(out_at, rows), carray(work_at, integers[_WORK])
    parameters, unchanged = (
        carray(parameters_at, (1 + integers[_VARIED], integers[_PARAMETERS])),
        work[-integers[_FIRST_ENTRY] :],
    )
    fill_rewards(state[0], parameters[0], integers, work)
    rates = _with_varying(parameters[0], integers, work, 0)
    for row in range(len(state)):
        changes = parameters[row - plain] if row > plain else unchanged
        if row:
            _fill_changes(state[row], parameters[0], changes, row > plain, integers, work)
        if integers[_CHAIN_AT] < integers[_GROUPS_AT]:
            work[-1 - integers[_FIRST_ENTRY]] = (row > 0) + (row > plain)  # tells the operation what is asked
            call(integers[integers[_CHAIN_AT]], parameters[0], changes, integers[integers[_CHAIN_AT] + 1 :], work, work)
        changes = _with_varying(changes, integers, work, 1)
        at = integers[_GROUPS_AT]
        while at < len(integers):
            call(integers[at + min(row, 1)], rates, changes, integers[at + 2 :], work, out[row])
            at += 4 + 4 * integers[at + 2]
        gathered, actions = row_of(work, REWARD + CHANGE * min(row, 1), rows[1]), integers[_HEADER + integers[_AGENTS]]
        for i in range(actions, actions + integers[_VARIABLES]):
            out[row, i] = gathered[i]


@compiled(inline="always")
def _with_varying(given: Floats, integers: Integers, work: Floats, copy: int) -> Floats:
    """The rates, or their changes, with what the formulas last gave for those that vary."""
    if integers[_RATES_AT] == integers[_CHAIN_AT]:
        return given
    values, count = work[2 * CHANGE * integers[_SIZE] :], integers[_FIRST_ENTRY]
    rates = values[integers[_FORMULAS] + copy * count :]
    for k in range(count):
        rates[k] = given[k]
    for use in range(integers[_RATES_AT], integers[_CHAIN_AT], 2):
        rates[integers[use]] = values[integers[use + 1]]
    return rates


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
def fill_rewards(u: Floats, parameters: Floats, integers: Integers, work: Floats) -> None:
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
    add_tables(tables, offsets, parameters[integers[_FIRST_ENTRY] :], x, x, np.bool_(False), rewards)
    _add_formulas(integers[_VALUES], parameters, parameters, integers, work, rewards)


@inner
def _fill_changes(
    du: Floats, parameters: Floats, changes: Floats, varied: bool, integers: Integers, work: Floats
) -> None:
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
            rise = mean - (du[i] - du[leader])
            dx[i], logs[i] = (x[i] * rise, rise) if charts[agent] else (rise, rise / max(x[i], SMALLEST_PROBABILITY))
    add_tables(tables, offsets, parameters[entry:], x, dx, np.bool_(True), rewards)
    if varied:
        add_tables(tables, offsets, changes[entry:], x, x, np.bool_(False), rewards)
    _add_formulas(integers[_SLOPES], parameters, changes, integers, work, rewards)


@compiled(inline="always")
def _add_formulas(
    address: int, parameters: Floats, changes: Floats, integers: Integers, work: Floats, out: Floats
) -> None:
    if integers[_FORMULAS]:
        values = work[2 * CHANGE * len(out) :]
        call(address, parameters, changes, integers, work, values)
        for use in range(integers[_USES_AT], integers[_RATES_AT], 2):
            out[integers[use]] += values[integers[use + 1]]
