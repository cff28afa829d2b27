"""Many tangent vectors of a game of large matrices, by matrix products.

It serves rules whose derived form is a logit response, under which u changes by -gain * reward - loss * u, up to a
constant. That is linear, so the change along a vector needs only those of softmax and of the tables.

`integers` has a header, the offsets, the agent and the opponent of each table, and the integers of the field's own
kernel. `parameters` has that kernel's, each agent's loss, and each table transposed and times -gain.
"""

from functools import cache
from typing import Any

import numpy as np
from numba import carray

from mads.common.runtime.jit import callback, inner
from mads.compile.binding import floats
from mads.compile.kernels.calling import SIGNATURE, Kernel, X, call
from mads.compile.kernels.tables import span
from mads.models.game.game import Floats
from mads.numeric.system import System

_VECTORS, _SIZE, _AGENTS, _TABLES, _FIELD, _LOSSES_AT, _PARAMETERS, _PRODUCTS_AT, _LENGTH, _HEADER = range(10)
_FEWEST_VECTORS, _FEWEST_ENTRIES = 2, 200  # of a table, on average


def applies(system: System, vectors: int) -> bool:
    game = system.game
    return (
        vectors >= _FEWEST_VECTORS
        and game.is_pairwise
        and game.table_entries >= _FEWEST_ENTRIES * len(game.terms) > 0
        and all(learner.is_boltzmann for learner in set(game.learners))
    )


def tangent_kernel(system: System, vectors: int) -> Kernel:
    """As `System.tangent_kernel`."""
    game, field, pairs, matrices = system.game, system.kernel, list[int](), []
    gains = floats(game.by_agent(lambda learner: learner.value(learner.dynamics.response.gain)))  # type: ignore[union-attr]
    for term, first in zip(game.terms, system.binding.firsts[-len(game.terms) - 1 : -1], strict=True):
        if term.against:
            pairs += term.agent, *term.against
            table = system.parameters[first : first + term.table.size].reshape(term.table.shape)
            matrices.append(-gains[term.agent] * table.T.ravel())
    parameters = np.concatenate([system.parameters, system.memory_loss, *matrices])
    length = _HEADER + len(game.offsets) + len(pairs) + len(field.integers)
    header = [
        vectors,
        system.size,
        len(game.sizes),
        len(matrices),
        field.field,
        len(system.parameters),
        len(parameters),
    ]
    integers = np.concatenate([header, [field.work, length], game.offsets, pairs, field.integers]).astype(np.int64)
    return Kernel(_callback().address, parameters, integers, field.blocks, field.work + 2 * vectors * system.size)


@cache
def _callback() -> Any:
    return callback(_field, SIGNATURE)


def _field(state_at: Any, parameters_at: Any, integers_at: Any, work_at: Any, out_at: Any) -> None:
    integers = carray(integers_at, integers_at[_LENGTH])
    vectors, size, agents, first = integers[_VECTORS], integers[_SIZE], integers[_AGENTS], integers[_PRODUCTS_AT]
    state, out = carray(state_at, (1 + vectors, size)), carray(out_at, (1 + vectors, size))
    parameters, work = carray(parameters_at, integers[_PARAMETERS]), carray(work_at, first + 2 * vectors * size)
    offsets, pairs = integers[_HEADER:], integers[_HEADER + agents + 1 :]
    call(integers[_FIELD], state[0], parameters, pairs[2 * integers[_TABLES] :], work, out[0])
    entry = integers[_LOSSES_AT] + agents
    for agent in range(agents):
        low, high, loss = offsets[agent], offsets[agent + 1], parameters[entry - agents + agent]
        x, changes = work[X * size + low : X * size + high], work[first + vectors * low :]
        _begin(x, loss, state, low, changes, out)
    for table in range(integers[_TABLES]):
        low, high = offsets[pairs[2 * table]], offsets[pairs[2 * table] + 1]
        begin, end = offsets[pairs[2 * table + 1]], offsets[pairs[2 * table + 1] + 1]
        changes = work[first + vectors * begin : first + vectors * end].reshape(vectors, end - begin)
        product = work[first + vectors * size : first + vectors * (size + high - low)].reshape(vectors, high - low)
        matrix = parameters[entry : entry + (end - begin) * (high - low)].reshape(end - begin, high - low)
        np.dot(changes, matrix, product)
        _add(product, low, out)
        entry += matrix.size


@inner(fastmath={"reassoc", "contract"})
def _begin(x: Floats, loss: float, state: Floats, first: int, changes: Floats, out: Floats) -> None:
    """For the agent at the entry `first`: the `changes` [vector, action] of x, and the loss's part of `out`."""
    leader = 0
    for i in range(len(x)):
        leader = i if x[i] > x[leader] else leader
    # Measured from the leader, whose own change would otherwise be lost in rounding near a corner.
    for vector in range(1, len(state)):
        du, dx, slope = state[vector, first:], changes[(vector - 1) * len(x) :], out[vector, first:]
        origin, mean = du[leader], 0.0
        for i in span(0, len(x)):
            mean += (du[i] - origin) * x[i]
        for i in span(0, len(x)):
            dx[i], slope[i] = x[i] * (mean - (du[i] - origin)), -loss * du[i]


@inner
def _add(product: Floats, first: int, out: Floats) -> None:
    for vector in range(len(product)):
        given, slope = product[vector], out[1 + vector, first:]
        for i in span(0, len(given)):
            slope[i] += given[i]
