"""The operation that turns a Markov game's rewards of one round into those of the long run, and its derivative.

It is `MarkovChain.values` and `MarkovChain.rewards` on arrays, and works in place on the driver's rows of rewards. The
integers are a header and then the blocks' offsets. The last number of its work space says what is asked: 0 for the
rewards, 1 for their changes along a vector, and 2 if the parameters change too.
"""

from functools import cache
from typing import Any

import numpy as np
from numba import carray

from mads.common.runtime.jit import callback, compiled
from mads.compile.kernels.calling import CHANGE, REWARD, SIGNATURE, X
from mads.compile.kernels.tables import Integers
from mads.models.game.game import Floats, Game

_PLAYERS, _STATES, _SIZE, _FIRST_PARAMETER, _PARAMETERS, _FIRST_WORK, _HEADER = range(7)


def integers(game: Game, parameters: int, size: int, work: int) -> tuple[list[int], int]:
    """The operation's address and integers, and the length of a work space that has its own after the first `work`."""
    assert game.chain
    players, states, first = game.chain.players, game.chain.states, parameters - sum(map(np.size, game.chain.tables))
    header = [players, states, size, first - players, parameters, work]
    space = size + players * states * (states + 2) + 1
    return [_callback().address, *header, *game.offsets[: game.chain.blocks + 1]], work + space


@cache
def _callback() -> Any:
    return callback(_long_run, SIGNATURE)


def _long_run(parameters_at: Any, changes_at: Any, integers_at: Any, work_at: Any, _out: Any) -> None:
    players, states, size = integers_at[_PLAYERS], integers_at[_STATES], integers_at[_SIZE]
    offsets, first = carray(integers_at, _HEADER + players * states + 1)[_HEADER:], integers_at[_FIRST_WORK]
    work = carray(work_at, first + size + players * states * (states + 2) + 1)
    rows, stage = work[: 2 * CHANGE * size].reshape(2 * CHANGE, size), work[first : first + size]
    # For each player: the factors of I - g P, and then V and its change.
    spaces, asked = work[first + size : -1].reshape(players, states + 2, states), work[-1]
    parameters = carray(parameters_at, integers_at[_PARAMETERS])[integers_at[_FIRST_PARAMETER] :]
    changes = (
        carray(changes_at, integers_at[_PARAMETERS])[integers_at[_FIRST_PARAMETER] :] if asked == 2 else parameters[:0]
    )
    x, dx, out = rows[X], rows[CHANGE + X], rows[CHANGE + REWARD if asked else REWARD]
    for player in range(players):
        space, discount = spaces[player], parameters[player]
        values, unknown = space[states], space[states + 1 if asked else states]
        firsts = offsets[player * states : (player + 1) * states + 1]
        for i in range(firsts[0], firsts[-1]):
            if not asked:
                stage[i] = out[i]
            out[i] *= 1 - discount
        if asked:  # first the change of the rewards at fixed V
            _add_future(parameters[players:], offsets, player, x, dx, True, values, discount, out)
            if asked == 2:
                _add_future(changes[players:], offsets, player, x, x, False, values, discount, out)
                _add_future(parameters[players:], offsets, player, x, x, False, values, changes[player], out)
                for i in range(firsts[0], firsts[-1]):
                    out[i] -= changes[player] * stage[i]
        else:
            _factorise(parameters[players:], offsets, x, discount, space[:states])
        for state in range(states):
            unknown[state] = 0.0
            for i in range(firsts[state], firsts[state + 1]):
                unknown[state] += x[i] * out[i] + (dx[i] * rows[REWARD, i] if asked else 0.0)
        _solve(space[:states], unknown)
        _add_future(parameters[players:], offsets, player, x, x, False, unknown, discount, out)


@compiled(inline="always")
def _joint_actions(offsets: Integers, states: int, state: int) -> int:
    count = 1
    for block in range(state, len(offsets) - 1, states):
        count *= offsets[block + 1] - offsets[block]
    return count


@compiled
def _chance(offsets: Integers, states: int, state: int, joint: int, player: int, x: Floats, dx: Floats) -> Any:
    """That of the others' parts in a joint action, its change, and the entry of the player's own part."""
    chance, change, played = 1.0, 0.0, 0
    for other in range((len(offsets) - 1) // states - 1, -1, -1):
        first = offsets[other * states + state]
        joint, action = divmod(joint, offsets[other * states + state + 1] - first)
        if other == player:
            played = first + action
        else:
            chance, change = chance * x[first + action], change * x[first + action] + chance * dx[first + action]
    return chance, change, played


@compiled(fastmath={"reassoc", "contract"})
def _add_future(
    tables: Floats,
    offsets: Integers,
    player: int,
    x: Floats,
    dx: Floats,
    is_tangent: bool,
    values: Floats,
    factor: float,
    out: Floats,
) -> None:
    """Add `factor` times sum_z T(z | s, a) V(z) to a player's rewards, or what the change of x does to that."""
    states, row = len(values), 0
    for state in range(states):
        for joint in range(_joint_actions(offsets, states, state)):
            chance, change, played = _chance(offsets, states, state, joint, player, x, dx)
            total, moves = 0.0, tables[row : row + states]
            for following in range(states):
                total += moves[following] * values[following]
            out[played] += factor * total * (change if is_tangent else chance)
            row += states


@compiled
def _factorise(tables: Floats, offsets: Integers, x: Floats, discount: float, matrix: Floats) -> None:
    """The triangular factors of I - g P. Its diagonal dominates, so it needs no pivoting."""
    states, row = len(matrix), 0
    for state in range(states):
        for following in range(states):
            matrix[state, following] = following == state
        for joint in range(_joint_actions(offsets, states, state)):
            chance, _, played = _chance(offsets, states, state, joint, 0, x, x)
            _subtract(matrix[state], tables[row : row + states], discount * chance * x[played])
            row += states
    for k in range(states):
        for i in range(k + 1, states):
            matrix[i, k] /= matrix[k, k]
            _subtract(matrix[i, k + 1 :], matrix[k, k + 1 :], matrix[i, k])


@compiled(inline="always")
def _subtract(target: Floats, row: Floats, factor: float) -> None:
    for k in range(len(target)):
        target[k] -= factor * row[k]


@compiled
def _solve(factors: Floats, vector: Floats) -> None:
    for i in range(len(vector)):
        for k in range(i):
            vector[i] -= factors[i, k] * vector[k]
    for i in range(len(vector) - 1, -1, -1):
        for k in range(i + 1, len(vector)):
            vector[i] -= factors[i, k] * vector[k]
        vector[i] /= factors[i, i]
