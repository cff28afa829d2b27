"""Attractors at rest, recognised in the list of fixed points."""

from typing import NamedTuple

import numpy as np

from mads.analysis.attractors.finder.orbits import Survey
from mads.analysis.attractors.finder.targets import AT_REST, SAME, Labels, Target
from mads.analysis.equilibria.point import FixedPoint
from mads.analysis.equilibria.result import FixedPoints
from mads.analysis.states.motion import places
from mads.models.game.game import Floats
from mads.numeric.system import System

_MOST_ENDS = 4000


class Numbered(NamedTuple):
    """`numbers` [start] is 0 for an unsettled start. A number up to the length of the list is that of a fixed point."""

    numbers: Labels
    targets: dict[int, Target]


def numbered(system: System, found: Survey, points: FixedPoints | None, only: int = 0) -> Numbered:
    """`only` is the number of the fixed point to which every orbit is proved to go, if there is one."""
    listed = list(points or ())
    numbers = np.where(found.labels > 0, found.labels + len(listed), 0)
    targets = dict(enumerate(found.targets, len(listed) + 1))
    if only:
        numbers[:] = only
    elif points is not None:
        at_rest = np.array([False, *(target.kind in AT_REST for target in found.targets)])
        rows = np.flatnonzero(at_rest[found.labels])
        x, radii = places(system, found.ends[rows]), found.radii[rows]
        cells = np.column_stack([x // (SAME / 4), np.log2(radii).round()])
        _, firsts, groups = np.unique(cells, axis=0, return_index=True, return_inverse=True)
        known = places(system, np.reshape([point.log_state.flat for point in listed], (-1, x.shape[1])))
        matches = np.array([_match(points, known, x[first], radii[first]) for first in firsts], np.intp)
        numbers[rows] = np.where(matches[groups.ravel()] < 0, numbers[rows], matches[groups.ravel()])
    for number, point in enumerate(listed, 1):
        if not point.dimension:
            targets[number] = Target("fixed point", point.log_state.flat[None])
        elif len(ends := found.ends[numbers == number][:_MOST_ENDS]):
            absent = np.isinf(point.log_state.flat) & (ends.max(axis=0) < np.log(100 * SAME))
            targets[number] = Target("continuum", np.where(absent, -np.inf, ends))
    return Numbered(numbers, targets)


def _match(points: FixedPoints, known: Floats, x: Floats, radius: float) -> int:
    """The number of what lies within the radius. It is 0 where the list casts doubt, and -1 where it says nothing."""
    distances = np.abs(known - x).max(axis=1)
    for position, point in enumerate(points):
        if point.dimension:
            distances[position] = _distance_from_continuum(point, x, radius)
    near = [int(position) for position in np.flatnonzero(distances < radius)]
    if flat := [position for position in near if points[position].corners is not None]:
        return 1 + min(flat, key=lambda position: distances[position])
    curved = [position for position in near if points[position].dimension]
    if near and near == curved:
        return 1 + curved[0] if len(curved) == 1 else -1
    near = [position for position in near if position not in curved]
    if radius <= SAME:  # the orbit has stopped, where the linearisation does not repel
        return 1 + min(near, key=lambda position: distances[position]) if near else -1
    candidates = [position for position in near if points[position].stability != "unstable"]
    if len(candidates) == 1:
        return 1 + candidates[0]
    return 0 if near or points.complete else -1


def _distance_from_continuum(point: FixedPoint, x: Floats, radius: float) -> float:
    """A curved one is known by its face alone."""
    from scipy.optimize import nnls

    if (off := x[np.isinf(point.log_state.flat)].max(initial=0)) >= radius:
        return float(off)
    if point.corners is None:
        return radius / 2
    corners = point.corners.flat.astype(float).T  # each agent's probabilities sum to 1, and so must the weights
    return float(np.abs(corners @ nnls(corners, x)[0] - x).max())
