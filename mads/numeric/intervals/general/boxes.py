"""How large a box of a face's unknowns is, and how to split it. Boxes are arrays [box, 2, input]."""

import numpy as np
from numpy.typing import NDArray

from mads.models.game.game import Floats
from mads.numeric.intervals.general.rest import RestEquations

_SPLIT = 0.487  # not a half, where symmetric games have solutions
_LONGEST_STEP = 4.5  # in log x; an action that much rarer is as good as out of use
_OF_A_LOGARITHM = 1e-3  # the weight of its relative width, where the equations are linear in it
_LEAST_LOGARITHM = -1e15  # below this, log x has no digits after the point
_FARTHEST = 1e30  # units of a variable; what is unbounded beyond that is not split again


def sizes(rest: RestEquations, boxes: Floats) -> Floats:
    """[box, unknown]: about the square root of what each side leaves to the curvature of the equations."""
    found = boxes[:, 1, : rest.unknowns] - boxes[:, 0, : rest.unknowns]
    widths, tops = np.minimum(found[:, rest.logarithms], 1e100), boxes[:, 1, rest.logarithms]
    relative = np.where(tops > _LEAST_LOGARITHM, widths / (1 + widths - tops), 0)
    through_x = np.sqrt(boxes[:, 1, rest.partners].clip(0)) * widths / np.hypot(2, widths)
    found[:, rest.logarithms] = np.maximum(through_x, relative * (1 if rest.pays_by_logarithms else _OF_A_LOGARITHM))
    found[:, rest.partners] = 0
    if rest.game.variables:
        low, high = _graded(boxes[:, :, rest.variables], rest.units).swapaxes(0, 1)
        is_lost = np.isinf(found[:, rest.variables]) & (np.maximum(low, -high) > np.arcsinh(_FARTHEST))
        found[:, rest.variables] = np.where(is_lost, 0, (high - low) / np.hypot(1, high - low))
    return found


def split(rest: RestEquations, boxes: Floats, sides: NDArray[np.intp]) -> Floats:
    """Each box as two, next to each other. A long range of log x is cut near its top, where x changes most."""
    rows = np.arange(len(boxes))
    low, high = boxes[rows, 0, sides], boxes[rows, 1, sides]
    steps = _SPLIT * (high - low)
    in_logarithms = np.where(
        high > -2 * _LONGEST_STEP, np.minimum(np.log1p(steps), _LONGEST_STEP), np.minimum(steps, -high)
    )
    with np.errstate(invalid="ignore"):
        cuts = high - np.where(_is_among(sides, rest.logarithms), in_logarithms, steps)
    if rest.game.variables:
        chosen = _is_among(sides, rest.variables)
        cuts[chosen] = _cuts_of_values(low[chosen], high[chosen], rest.units[sides[chosen] - rest.variables.start])
    halves = boxes.repeat(2, axis=0)
    halves[2 * rows, 0, sides] = halves[2 * rows + 1, 1, sides] = cuts
    return halves


@np.errstate(over="ignore")
def _graded(values: Floats, units: Floats) -> Floats:
    """A scale that is linear within a variable's unit, and logarithmic beyond it."""
    return np.arcsinh(np.clip(values / units, -1e150, 1e150))


def _cuts_of_values(low: Floats, high: Floats, units: Floats) -> Floats:
    """A range over many orders of magnitude is cut near its smallest values, so a wide one costs a few more cuts."""
    first, last = _graded(low, units), _graded(high, units)
    nearest = np.clip(0, first, last)
    reach = 2 * np.maximum(_LONGEST_STEP, np.abs(nearest))
    first, last = np.maximum(first, nearest - reach), np.minimum(last, nearest + reach)
    return np.clip(units * np.sinh(last - _SPLIT * (last - first)), low, high)


def _is_among(sides: NDArray[np.intp], unknowns: slice) -> NDArray[np.bool_]:
    return (unknowns.start <= sides) & (sides < unknowns.stop)
