"""How large a box of a face's unknowns is, and how to split it. Boxes are arrays [box, 2, input]."""

import numpy as np
from numpy.typing import NDArray

from mads.models.game.game import Floats
from mads.numeric.intervals.general.rest import RestEquations

_SPLIT = 0.487  # not a half, where symmetric games have solutions
_LONGEST_STEP = 4.5  # in log x; an action that much rarer is as good as out of use
_OF_A_LOGARITHM = 1e-3  # the weight of its relative width, where the equations are linear in it
_LEAST_LOGARITHM = -1e15


def sizes(rest: RestEquations, boxes: Floats) -> Floats:
    """[box, unknown]: about the square root of what each side leaves to the curvature of the equations."""
    count = len(rest.actions)
    found = boxes[:, 1, : rest.unknowns] - boxes[:, 0, : rest.unknowns]
    widths, tops = np.minimum(found[:, count:], 1e100), boxes[:, 1, count : rest.unknowns]
    relative = widths / (1 + widths - tops) * (tops > _LEAST_LOGARITHM)
    through_x = np.sqrt(boxes[:, 1, rest.partners].clip(0)) * widths / np.hypot(2, widths)
    found[:, count:] = np.maximum(through_x, relative * (1 if rest.pays_by_logarithms else _OF_A_LOGARITHM))
    found[:, rest.partners] = 0
    return found


def split(rest: RestEquations, boxes: Floats, sides: NDArray[np.intp]) -> Floats:
    """Each box as two, next to each other. A long range of log x is cut near its top, where x changes most."""
    rows = np.arange(len(boxes))
    low, high = boxes[rows, 0, sides], boxes[rows, 1, sides]
    step = _SPLIT * (high - low)
    is_logarithm = (sides >= len(rest.actions)) & (sides < rest.unknowns)
    in_logarithms = np.where(
        high > -2 * _LONGEST_STEP, np.minimum(np.log1p(step), _LONGEST_STEP), np.minimum(step, -high)
    )
    halves = boxes.repeat(2, axis=0)
    halves[2 * rows, 0, sides] = halves[2 * rows + 1, 1, sides] = high - np.where(is_logarithm, in_logarithms, step)
    return halves
