"""Strongly connected components of the graph of moves, by Pearce's form of Tarjan's search.

scipy has one too, but it copies the graph, cannot be interrupted and promises no order.
"""

import numpy as np

from hopfield.updates.moves import Moves
from mads.common.runtime import progress
from mads.common.runtime.jit import compiled

_STEPS_AT_ONCE = 2**23


@compiled
def _explore(starts: np.ndarray, targets: np.ndarray, ranks: np.ndarray, stacks: tuple, place: tuple) -> tuple:
    """Continue the search from `place` for a while, and return the new place.

    A rank is 0 before a state's visit and its low link during it. Then it becomes its component's number, which
    counts down from the top and so exceeds every low link. The path grows from the front of `states`, and finished
    states that await their component from the back.
    """
    states, tried, is_root = stacks
    seed, depth, back, visits, component = place
    for _ in range(_STEPS_AT_ONCE):
        if depth < 0:
            if seed == len(ranks):
                break
            following, seed = seed, seed + 1
        elif starts[states[depth]] + tried[depth] < starts[states[depth] + 1]:
            following = np.int64(targets[starts[states[depth]] + tried[depth]])
        else:
            state, depth = states[depth], depth - 1
            if is_root[depth + 1]:
                while back < len(ranks) and ranks[state] <= ranks[states[back]]:
                    ranks[states[back]] = component
                    back, visits = back + 1, visits - 1
                ranks[state] = component
                visits, component = visits - 1, component - 1
            else:
                back -= 1
                states[back] = state
            continue
        if not ranks[following]:
            depth, visits = depth + 1, visits + 1
            states[depth], tried[depth], is_root[depth], ranks[following] = following, 0, True, visits
        elif depth >= 0:
            tried[depth] += 1
            if ranks[following] < ranks[states[depth]]:
                ranks[states[depth]], is_root[depth] = ranks[following], False
    return seed, depth, back, visits, component


@compiled
def _arrange(starts: np.ndarray, targets: np.ndarray, labels: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Sort states by component, and tell which components no move leaves."""
    closed, cursors = np.ones(count, np.bool_), np.zeros(count + 1, np.int64)
    for state in range(len(labels)):
        cursors[labels[state] + 1] += 1
        for move in range(starts[state], starts[state + 1]):
            if labels[targets[move]] != labels[state]:
                closed[labels[state]] = False
                break
    for label in range(count):
        cursors[label + 1] += cursors[label]
    order = np.empty(len(labels), np.uint32)
    for state in range(len(labels)):
        order[cursors[labels[state]]] = state
        cursors[labels[state]] += 1
    return order, closed


def components(moves: Moves) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each state's component, the states in order of component, and whether each component is closed.

    No move leads to a component with a lower number.
    """
    count = len(moves.starts) - 1
    ranks = np.zeros(count, np.uint32)
    stacks = np.empty(count, np.uint32), np.empty(count, np.uint32), np.empty(count, np.bool_)
    place = 0, -1, count, 0, count + 1
    with progress.task("Finding closed classes", len(moves.targets) + 4 * count) as advance:
        while place[:2] != (count, -1):
            place = _explore(moves.starts, moves.targets, ranks, stacks, place)
            advance(_STEPS_AT_ONCE)
    ranks -= place[-1] + 1
    return ranks, *_arrange(moves.starts, moves.targets, ranks, count + 1 - place[-1])
