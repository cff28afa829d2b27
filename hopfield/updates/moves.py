"""The graph of all moves, under any rule, in compressed rows."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from hopfield.common.machine import in_parallel, memory_budget, require_memory, spans
from hopfield.energy.flips import count_bits, flip_masks, margin
from hopfield.energy.kinds import energy_of
from hopfield.networks.network import Network
from hopfield.updates.rules import COIN, PLUS, RANDOM, STEEPEST, SWEEP, UpdateRule
from mads.common.runtime.jit import compiled

# Row starts, the search for closed classes and the solver's vectors.
BYTES_PER_STATE = 96
BYTES_PER_DETERMINISTIC_STATE = 56
BYTES_PER_MOVE = 5
_STATES_AT_ONCE = 2**12
SAMPLE_INSTEAD = "Sample instead, with --starts 10000 (samples=10000 in Python)."


class Moves(NamedTuple):
    """State s moves to targets[k], for k in starts[s]:starts[s + 1], with odds of 2^-halvings[k]."""

    starts: np.ndarray
    targets: np.ndarray
    halvings: np.ndarray


@compiled(inline="always")
def _add(targets: np.ndarray, halvings: np.ndarray, at: int, target: int, halved: int) -> int:
    """Write one move, if the graph has room, and return the next position."""
    if at < len(targets):
        targets[at], halvings[at] = target, halved
    return at + 1


@compiled
def _steepest(tables: np.ndarray, state: int, gainers: int) -> int:
    """The mask of the first agent among those who gain most."""
    best, best_margin = 0, 0
    while gainers:
        agent = trailing_zeros(gainers)
        if margin(tables, state, agent) < best_margin:
            best, best_margin = 1 << agent, margin(tables, state, agent)
        gainers &= gainers - 1
    return best


@compiled
def _sweeps(tables: np.ndarray, size: int, ties: int, state: int, out: tuple, at: int, forks: np.ndarray) -> int:
    """Add the outcomes of one sweep. Each coin toss leaves its other side in `forks` for later."""
    agent, tosses, waiting = 0, 0, 0
    while True:
        while agent < size:
            loss = margin(tables, state, agent)
            if loss == 0 and ties == COIN:
                tosses += 1
                forks[waiting, 0], forks[waiting, 1], forks[waiting, 2] = state ^ 1 << agent, agent + 1, tosses
                waiting += 1
            flips = loss < 0 or (loss == 0 and ties == PLUS and not state >> agent & 1)
            state ^= flips << agent
            agent += 1
        at = _add(out[0], out[1], at, state, tosses)
        if not waiting:
            return at
        waiting -= 1
        state, agent, tosses = forks[waiting, 0], forks[waiting, 1], forks[waiting, 2]


@compiled
def _rows(tables: np.ndarray, size: int, rule: tuple, span: tuple, at: int, most: int, graph: tuple) -> int:
    """Write the moves of a span of states from position `at`, or only count them if the graph has no room."""
    (update, ties), (starts, targets, halvings) = rule, graph
    forks = np.empty((size, 3), np.int64)
    for state in range(*span):
        if at > most:
            break
        starts[state] = at
        gainers, losers = flip_masks(tables, state)
        tied = ((1 << size) - 1) & ~(gainers | losers)
        willing = tied & ~state if ties == PLUS else 0
        tossing = tied if ties == COIN else 0
        if update == SWEEP:
            at = _sweeps(tables, size, ties, state, (targets, halvings), at, forks)
        elif update == STEEPEST and (gainers or willing):
            first_willing = willing & -willing
            at = _add(targets, halvings, at, state ^ (_steepest(tables, state, gainers) or first_willing), 0)
        elif update in (RANDOM, STEEPEST):
            movers = gainers | willing | tossing
            while movers:
                flip = movers & -movers
                at = _add(targets, halvings, at, state ^ flip, int(tossing & flip != 0))
                movers ^= flip
        elif not len(targets):  # synchronous, and only counting
            at += 1 << count_bits(tossing)
        else:
            heads = 0
            for _ in range(1 << count_bits(tossing)):
                at = _add(targets, halvings, at, state ^ (gainers | willing | heads), 0)
                heads = (heads - tossing) & tossing  # the next subset of those who toss
    return at


def bytes_per_state(rule: UpdateRule) -> int:
    return BYTES_PER_DETERMINISTIC_STATE if rule.deterministic else BYTES_PER_STATE


def all_moves(network: Network, rule: UpdateRule) -> Moves:
    """Build the graph. Under random updates, turns in which nothing changes are left out: they decide nothing."""
    tables, states = energy_of(network).flip_tables, 2**network.size
    pieces, most = spans(states, _STATES_AT_ONCE), int(memory_budget()) // BYTES_PER_MOVE
    starts = np.empty(states + 1, np.int64)
    moves = Moves(starts, np.empty(0, np.uint32), np.empty(0, np.uint8))
    firsts = [0] * len(pieces)

    def rows(piece: int) -> int:
        return _rows(tables, network.size, rule.codes, pieces[piece], firsts[piece], most, tuple(moves))

    ends = [0]
    for count in in_parallel(rows, range(len(pieces)), "Counting moves"):
        ends.append(ends[-1] + count)
        needed = states * bytes_per_state(rule) + ends[-1] * BYTES_PER_MOVE
        if needed > most * BYTES_PER_MOVE:
            # For the message, take the pieces that are still to be counted to be like those so far.
            done = len(ends) - 1
            estimate = needed + ends[-1] * BYTES_PER_MOVE * (len(pieces) - done) // done
            require_memory(estimate, f"The moves of {network.size} agents under this rule", SAMPLE_INSTEAD)
    firsts, starts[-1] = ends, ends[-1]
    moves = Moves(starts, np.empty(ends[-1], np.uint32), np.empty(ends[-1], np.uint8))
    list(in_parallel(rows, range(len(pieces)), "Listing moves"))
    return moves
