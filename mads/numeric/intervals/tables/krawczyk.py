"""The two uses of the linear model: narrowing a box, and proving that a small one holds exactly one solution."""

import numpy as np

from mads.common.runtime.jit import inner
from mads.models.game.game import Floats
from mads.numeric.intervals.rounding import SLACK, TINY, down, up
from mads.numeric.intervals.tables.equations import Equations
from mads.numeric.intervals.tables.linear import (
    ANCHOR,
    DEVIATION,
    HEIGHT,
    MIDDLE,
    RADIUS,
    SHIFT,
    SLOPE,
    SPREAD,
    THICKNESS,
    X_SPREAD,
    solve_strips,
)
from mads.numeric.intervals.tables.workspace import Workspace, narrow_to_probabilities

_NEGLIGIBLE = 1e-100  # a probability below this gets a flat strip
_INFLATIONS = 6
_TIGHTENINGS = 2


@inner
def narrow_by_strips(equations: Equations, box: Floats, work: Workspace) -> bool:
    """Narrow `box` and its probabilities `work.x`. False if the box holds no solution."""
    x, strips, solution = work.x, work.strips, work.vectors
    _straight_strips(box, strips)
    for j in range(box.shape[1]):
        if equations.logarithmic[j]:
            _between_chord_and_tangent(strips, j, x[0, j], x[1, j])
    solve_strips(equations, work, np.bool_(False))  # as a literal, each truth value would compile its own copy
    # Each test is written so that a NaN changes nothing.
    for i in range(box.shape[1]):
        low, high = _bounds(strips, solution, i)
        centre = strips[HEIGHT, i] + strips[SLOPE, i] * solution[SHIFT, i]
        least, most = down(centre - solution[X_SPREAD, i]), up(centre + solution[X_SPREAD, i])
        if low > box[0, i]:
            box[0, i] = low
        if high < box[1, i]:
            box[1, i] = high
        if least > x[0, i]:
            x[0, i] = least
        if most < x[1, i]:
            x[1, i] = most
        if not narrow_to_probabilities(box, x, i, equations.logarithmic[i]):
            return False
    return True


@inner
def prove(equations: Equations, box: Floats, region: Floats, enclosure: Floats, work: Workspace) -> bool:
    """Look for a `region` around `box` with exactly one solution, and a tight `enclosure` of that."""
    size = box.shape[1]
    for i in range(size):
        enclosure[0, i], enclosure[1, i] = box[0, i], box[1, i]
    for _ in range(_INFLATIONS):
        for i in range(size):
            low, high = min(box[0, i], enclosure[0, i]), max(box[1, i], enclosure[1, i])
            margin = high - low + 8 * equations.rounding * (1 + abs(low))
            region[0, i], region[1, i] = low - margin, high + margin
        _newton_image(equations, region, enclosure, work)
        inside = True
        for i in range(size):
            if not (enclosure[0, i] > -np.inf and enclosure[1, i] < 2):
                return False
            inside &= region[0, i] < enclosure[0, i] and enclosure[1, i] < region[1, i]
        if inside:
            for _ in range(_TIGHTENINGS):
                _newton_image(equations, enclosure, enclosure, work)
            return True
    return False


@inner
def _newton_image(equations: Equations, box: Floats, image: Floats, work: Workspace) -> None:
    """Krawczyk's operator. The image holds every solution in the box, and exactly one if it is strictly inside."""
    strips, solution = work.strips, work.vectors
    _straight_strips(box, strips)
    for j in range(box.shape[1]):
        if equations.logarithmic[j]:
            radius, value = strips[RADIUS, j], np.exp(strips[MIDDLE, j])
            most = up(np.exp(up(strips[MIDDLE, j] + radius)))
            strips[HEIGHT, j] = strips[SLOPE, j] = strips[ANCHOR, j] = value
            strips[THICKNESS, j] = up((most - value) * radius + SLACK * most * (1 + radius))
            strips[DEVIATION, j] = up(most * (radius + SLACK))
    solve_strips(equations, work, np.bool_(True))
    for i in range(box.shape[1]):
        image[0, i], image[1, i] = _bounds(strips, solution, i)


@inner
def _straight_strips(box: Floats, strips: Floats) -> None:
    """The strips of unknowns that are probabilities themselves."""
    for j in range(box.shape[1]):
        middle = 0.5 * (box[0, j] + box[1, j])
        strips[MIDDLE, j] = strips[HEIGHT, j] = strips[ANCHOR, j] = middle
        strips[RADIUS, j] = strips[DEVIATION, j] = up(max(box[1, j] - middle, middle - box[0, j]))
        strips[SLOPE, j], strips[THICKNESS, j] = 1.0, 0.0


@inner
def _between_chord_and_tangent(strips: Floats, j: int, least: float, most: float) -> None:
    """exp is convex, so less a line it is largest at an end of the range, and smallest where the slopes agree."""
    middle, radius = strips[MIDDLE, j], strips[RADIUS, j]
    slope, top, bottom, magnitude = 0.0, most, 0.0, most
    if most > _NEGLIGIBLE:
        slope = (most - least) / (2 * radius) if radius > 1e-7 else most
        top = max(most - slope * radius, least + slope * radius)
        bottom = slope * (1 + middle - np.log(slope))
        magnitude += slope * (1 + radius + abs(middle) + abs(np.log(slope)))
    strips[SLOPE, j], strips[HEIGHT, j] = slope, 0.5 * (top + bottom)
    strips[THICKNESS, j] = 0.5 * (top - bottom) + 4 * SLACK * magnitude + 4 * TINY
    strips[ANCHOR, j], strips[DEVIATION, j] = 0.5 * (least + most), up(0.5 * (most - least) + SLACK * most)


@inner
def _bounds(strips: Floats, solution: Floats, i: int) -> tuple[float, float]:
    shift, spread = solution[SHIFT, i], solution[SPREAD, i]
    return down(strips[MIDDLE, i] + (shift - spread)), up(strips[MIDDLE, i] + (shift + spread))
