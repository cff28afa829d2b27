"""Narrowing a box by bounds on how much more one action can pay than another. This is what works on wide boxes."""

import numpy as np

from mads.common.runtime.jit import inner
from mads.models.game.game import Floats
from mads.numeric.intervals.rounding import SLACK, down, up
from mads.numeric.intervals.tables.equations import AGENT, COLUMNS, FIRST_ENTRY, OPPONENTS, ORDER, Equations
from mads.numeric.intervals.tables.workspace import Workspace, narrow_to_probabilities

_MINOR = 0.1  # of the likeliest action's probability; comparing two actions below that seldom pays


@inner
def narrow_by_pairs(equations: Equations, box: Floats, work: Workspace) -> bool:
    """Narrow `box` and its probabilities `work.x`. False if the box holds no solution."""
    x, leads = work.x, work.matrices[0]
    for agent in range(len(equations.offsets) - 1):
        first, size = equations.offsets[agent], equations.offsets[agent + 1] - equations.offsets[agent]
        logarithmic = equations.logarithmic[first]
        minor = 0.0
        for i in range(first, first + size):
            minor = max(minor, _MINOR * x[1, i])
        for i in range(size):
            for j in range(size):
                leads[i, j] = 0.0 if i == j else np.inf
                if i != j and max(x[1, first + i], x[1, first + j]) >= minor:
                    needed = down(box[0, first + i] - box[1, first + j]) if logarithmic else 0.0
                    leads[i, j] = _lead(equations, agent, i, j, needed, x, work.scratch)
                    if leads[i, j] < needed:
                        return False
        if logarithmic:
            _narrow_logarithms(leads, box, first, size, equations.rounding)
        else:
            _narrow_by_total(x, first, size, equations.rounding)
        for i in range(box.shape[1]):
            if not narrow_to_probabilities(box, x, i, equations.logarithmic[i]):
                return False
    return True


@inner
def _lead(equations: Equations, agent: int, i: int, j: int, needed: float, x: Floats, scratch: Floats) -> float:
    """An upper bound on R_i - R_j. Also narrows x to where that difference can be as large as `needed`."""
    offsets, _, terms, entries, rounding = equations
    lead = 0.0
    for term in range(len(terms)):
        if terms[term, AGENT] == agent:
            at, left = terms[term, FIRST_ENTRY], terms[term, COLUMNS]
            for column in range(left):
                mine, theirs = entries[at + i * left + column], entries[at + j * left + column]
                scratch[at + column] = mine - theirs + SLACK * (abs(mine) + abs(theirs))
            bound = scratch[at]
            # A tensor loses one axis at a time, which is sound because probabilities are not negative.
            for axis in range(terms[term, ORDER] - 1, -1, -1):
                opponent = terms[term, OPPONENTS + axis]
                first, count = offsets[opponent], offsets[opponent + 1] - offsets[opponent]
                left //= count
                for row in range(left):
                    bound = _largest_mean(scratch, at + row * count, x, first, count, rounding)
                    if axis:
                        scratch[at + row] = bound
            lead = up(lead + bound)
    room = up(lead - needed)
    for term in range(len(terms)):
        if terms[term, AGENT] == agent and terms[term, ORDER] and room > 0:
            at, opponent = terms[term, FIRST_ENTRY], terms[term, OPPONENTS]
            _keep_near_best(scratch, at, x, offsets[opponent], offsets[opponent + 1] - offsets[opponent], room)
    return lead


@inner
def _largest_mean(values: Floats, at: int, x: Floats, first: int, count: int, rounding: float) -> float:
    """An upper bound on the mean of `count` values under any distribution within the bounds x.

    The mean is t + sum (value - t) x for every t. The best t is the value at which a greedy choice runs out of mass.
    Each value is replaced by its excess over t.
    """
    spare, level = 1.0, np.inf
    for k in range(count):
        spare -= x[0, first + k]
    for _ in range(count):
        best, room = -np.inf, 0.0
        for k in range(count):
            value = values[at + k]
            if best <= value < level:
                room = (room if value == best else 0.0) + x[1, first + k] - x[0, first + k]
                best = value
        if best == -np.inf:
            break
        level, spare = best, spare - room
        if spare <= 0:
            break
    mean, magnitude = level, abs(level)
    for k in range(count):
        excess = values[at + k] = values[at + k] - level
        part = excess * x[1 if excess > 0 else 0, first + k]
        mean += part
        magnitude += abs(part)
    return mean + rounding * magnitude


@inner
def _keep_near_best(excesses: Floats, at: int, x: Floats, first: int, count: int, room: float) -> None:
    """A probability that leaves its best bound lowers the mean in proportion to its excess; only `room` is spare."""
    for k in range(first, first + count):
        excess = excesses[at + k - first]
        if abs(excess) * (x[1, k] - x[0, k]) > room:
            reach = up(room / abs(excess))
            if excess > 0:
                x[0, k] = max(x[0, k], down(x[1, k] - reach))
            else:
                x[1, k] = min(x[1, k], up(x[0, k] + reach))


@inner
def _narrow_logarithms(leads: Floats, box: Floats, first: int, size: int, rounding: float) -> None:
    """log x_i - log x_j is at most the lead of i over j, and log x_i = -log sum_j exp(log x_j - log x_i)."""
    for i in range(size):
        for j in range(size):
            if i != j:
                leads[i, j] = min(leads[i, j], up(box[1, first + i] - box[0, first + j]))
    for i in range(size):
        low, high, least, most = box[0, first + i], box[1, first + i], 0.0, 0.0
        for j in range(size):
            least += np.exp(min(-leads[i, j], 600.0))
            most += np.exp(leads[j, i])
            low = max(low, down(box[0, first + j] - leads[j, i]))
            high = min(high, up(box[1, first + j] + leads[i, j]))
        box[0, first + i] = max(low, down(-np.log(most) - rounding))
        box[1, first + i] = min(high, up(-np.log(least) + rounding))


@inner
def _narrow_by_total(x: Floats, first: int, size: int, rounding: float) -> None:
    for i in range(first, first + size):
        least, most = 0.0, 0.0
        for j in range(first, first + size):
            if i != j:
                least += x[0, j]
                most += x[1, j]
        x[0, i] = max(x[0, i], down(1 - most * (1 + rounding)))
        x[1, i] = min(x[1, i], up(1 - least * (1 - rounding)))
