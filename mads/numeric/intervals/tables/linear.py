"""A linear model of the equations over a box, with bounded error, and the box in which its solutions lie.

With z the offset of the unknowns from the box's middle, each probability is held in a strip,

    x_j = HEIGHT_j + SLOPE_j z_j + THICKNESS_j e_j,    |z_j| <= RADIUS_j,    |e_j| <= 1,

and the rewards are expanded about x = ANCHOR, from which x strays by DEVIATION at most. Each agent has a leader. The
row of another action is its equation less the leader's, and the leader's row says that the probabilities sum to 1.
"""

import numpy as np
from numpy.typing import NDArray

from mads.common.runtime.jit import inner
from mads.models.game.game import Floats
from mads.numeric.intervals.rounding import PADDING, TINY
from mads.numeric.intervals.tables.equations import AGENT, COLUMNS, FIRST_ENTRY, OPPONENTS, ORDER, Equations
from mads.numeric.intervals.tables.workspace import Workspace

MIDDLE, RADIUS, HEIGHT, SLOPE, THICKNESS, ANCHOR, DEVIATION = range(7)  # the rows of `work.strips`
SHIFT, SPREAD, X_SPREAD, _RESIDUAL, _ERROR, _REACH, _RESPONSE, _DIRECT = range(8)  # the rows of `work.vectors`
_LEAST_PIVOT = 1e-14


@inner
def solve_strips(equations: Equations, work: Workspace, for_slopes: bool) -> None:
    """Each solution has z within SPREAD of SHIFT, and x within X_SPREAD of HEIGHT + SLOPE SHIFT.

    With `for_slopes`, SPREAD also bounds what the Newton map's derivative does to the radii, for Krawczyk's test.
    """
    strips, solution, leaders, size = work.strips, work.vectors, work.integers, work.strips.shape[1]
    residual, error, response, direct = solution[_RESIDUAL], solution[_ERROR], solution[_RESPONSE], solution[_DIRECT]
    coupling, matrix, inverse = work.matrices[0], work.matrices[1], work.matrices[2]
    _choose_leaders(equations.offsets, strips, leaders)
    _expand(equations, work, for_slopes)
    for i in range(size):
        for j in range(size):
            matrix[i, j] = coupling[i, j] * strips[SLOPE, j]
        if equations.logarithmic[i] and i != leaders[i]:
            matrix[i, i] += 1
            matrix[i, leaders[i]] -= 1
    _invert_roughly(matrix, inverse)
    for i in range(size):
        shift, doubt = 0.0, TINY + equations.rounding * strips[RADIUS, i]
        for j in range(size):
            response[j] = direct[j] = 0.0
        for k in range(size):
            weight = inverse[i, k]
            shift -= weight * residual[k]
            doubt += abs(weight) * error[k]
            for j in range(size):
                response[j] += weight * coupling[k, j]
            if equations.logarithmic[k] and k != leaders[k]:
                direct[k] += weight
                direct[leaders[k]] -= weight
        spread, x_spread, slope = 0.0, 0.0, strips[SLOPE, i]
        for j in range(size):
            unit = 1.0 if i == j else 0.0
            doubt += abs(unit - direct[j] - response[j] * strips[SLOPE, j]) * strips[RADIUS, j]
            spread += abs(response[j]) * strips[THICKNESS, j]
            x_spread += abs(unit - slope * response[j]) * strips[THICKNESS, j]
        x_spread += slope * doubt + equations.rounding * (abs(strips[HEIGHT, i]) + slope * (abs(shift) + spread))
        solution[SHIFT, i] = shift
        solution[SPREAD, i] = (spread + doubt + equations.rounding * abs(shift)) * PADDING
        solution[X_SPREAD, i] = x_spread * PADDING + TINY


@inner
def _choose_leaders(offsets: NDArray[np.int64], strips: Floats, leaders: NDArray[np.int64]) -> None:
    for agent in range(len(offsets) - 1):
        leader = offsets[agent]
        for i in range(offsets[agent], offsets[agent + 1]):
            if strips[ANCHOR, i] > strips[ANCHOR, leader]:
                leader = i
        for i in range(offsets[agent], offsets[agent + 1]):
            leaders[i] = leader


@inner
def _expand(equations: Equations, work: Workspace, for_slopes: bool) -> None:
    """The rows at z = e = 0, a bound on all that the linear model leaves out, and the rows' derivatives by x."""
    strips, leaders, size = work.strips, work.integers, work.strips.shape[1]
    residual, error, coupling = work.vectors[_RESIDUAL], work.vectors[_ERROR], work.matrices[0]
    reach = work.vectors[_REACH]  # bounds every number that stands in for x_j, and so the rounding errors
    for j in range(size):
        residual[j] = error[j] = 0.0
        for k in range(size):
            coupling[j, k] = 0.0
        anchor = strips[ANCHOR, j]
        reach[j] = abs(anchor) + abs(strips[HEIGHT, j] - anchor) + strips[SLOPE, j] * strips[RADIUS, j]
        reach[j] += strips[THICKNESS, j]
    for term in range(len(equations.terms)):
        _add_table(equations, term, work, for_slopes)
    for i in range(size):
        leader, magnitude = leaders[i], 0.0
        if i == leader:
            residual[i], magnitude = -1.0, 1.0
            for j in range(size):
                if leaders[j] == i:
                    coupling[i, j] = 1.0
                    residual[i] += strips[ANCHOR, j]
                    magnitude += reach[j]
        elif equations.logarithmic[i]:
            residual[i] += strips[MIDDLE, i] - strips[MIDDLE, leader]
            magnitude = (
                abs(strips[MIDDLE, i]) + abs(strips[MIDDLE, leader]) + strips[RADIUS, i] + strips[RADIUS, leader]
            )
        for j in range(size):
            residual[i] += coupling[i, j] * (strips[HEIGHT, j] - strips[ANCHOR, j])
        error[i] += equations.rounding * magnitude + TINY


@inner
def _add_table(equations: Equations, term: int, work: Workspace, for_slopes: bool) -> None:
    offsets, _, terms, entries, rounding = equations
    order, columns = terms[term, ORDER], terms[term, COLUMNS]
    first, last = offsets[terms[term, AGENT]], offsets[terms[term, AGENT] + 1]
    strips, reach, leader = work.strips, work.vectors[_REACH], work.integers[first]
    residual, error, coupling = work.vectors[_RESIDUAL], work.vectors[_ERROR], work.matrices[0]
    actions, partials, size = work.integers, work.scratch, len(reach)  # the actions follow the leaders
    for column in range(columns):
        # A column's probability is a product. These bound its parts of degree 0, 1 and higher in x - ANCHOR.
        weight, linear, higher, magnitude, rest = 1.0, 0.0, 0.0, 1.0, column
        for axis in range(order - 1, -1, -1):
            opponent = terms[term, OPPONENTS + axis]
            count = offsets[opponent + 1] - offsets[opponent]
            action = actions[size + axis] = offsets[opponent] + rest % count
            rest //= count
            anchor, deviation = strips[ANCHOR, action], strips[DEVIATION, action]
            higher = higher * (abs(anchor) + deviation) + linear * deviation
            linear = linear * abs(anchor) + abs(weight) * deviation
            partials[axis] = weight
            for later in range(axis + 1, order):
                partials[later] *= anchor
            weight *= anchor
            magnitude *= reach[action]
        if for_slopes:
            higher *= order  # differentiating multiplies a part by its degree
        at = terms[term, FIRST_ENTRY] + column - first * columns
        leading = entries[at + leader * columns]
        for i in range(first, last):
            if i != leader:
                entry = entries[at + i * columns]
                residual[i] += (leading - entry) * weight
                slip = rounding * (abs(leading) + abs(entry)) * (magnitude + higher)
                error[i] += abs(leading - entry) * higher + slip
                for axis in range(order):
                    coupling[i, actions[size + axis]] += (leading - entry) * partials[axis]


@inner
def _invert_roughly(matrix: Floats, inverse: Floats) -> None:
    """Gauss-Jordan elimination, which destroys `matrix`. Any result is sound; a good one makes the bounds tight.

    A missing pivot is replaced by a small one, which magnifies any contradiction among dependent rows.
    """
    size = len(matrix)
    for i in range(size):
        for j in range(size):
            inverse[i, j] = 1.0 if i == j else 0.0
    for k in range(size):
        best = k
        for i in range(k + 1, size):
            if abs(matrix[i, k]) > abs(matrix[best, k]):
                best = i
        scale = 1 / matrix[best, k] if abs(matrix[best, k]) > _LEAST_PIVOT else 1e8
        for j in range(size):
            matrix[best, j], matrix[k, j] = matrix[k, j], matrix[best, j] * scale
            inverse[best, j], inverse[k, j] = inverse[k, j], inverse[best, j] * scale
        for i in range(size):
            factor = matrix[i, k]
            if i != k and factor != 0:
                for j in range(size):
                    matrix[i, j] -= factor * matrix[k, j]
                    inverse[i, j] -= factor * inverse[k, j]
