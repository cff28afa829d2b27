"""Attractors at rest, recognised in the list of fixed points, whose numbers they then take."""

from typing import NamedTuple

import numpy as np

from mads.analysis.attractors.finder.sameness import LOOKS_ALIKE, RESOLUTION, appearances, distances, positions
from mads.analysis.attractors.finder.stable_points import StablePoints
from mads.analysis.attractors.finder.targets import AT_REST, MOST_ENDS, Destinations, Labels, Target
from mads.analysis.bifurcations.implicit import Faces
from mads.analysis.equilibria.point import FixedPoint
from mads.analysis.equilibria.result import FixedPoints
from mads.analysis.states.motion import finite
from mads.models.game.game import Floats
from mads.numeric.system import System

_IN_DOUBT, _NOT_LISTED = 0, -1  # in place of a number
_VANISHING = np.log(100 * LOOKS_ALIKE)  # log x of an action that is absent on a continuum, where orbits creep to it


class Numbered(NamedTuple):
    """`numbers` [start] is 0 for an unsettled start. A number up to the length of the list is that of a fixed point."""

    numbers: Labels
    targets: dict[int, Target]


def numbered(system: System, found: Destinations, points: FixedPoints | None, only: int = 0) -> Numbered:
    """`only` is the number of the fixed point to which every orbit is proved to go, if there is one."""
    listed = list(points or ())
    numbers = np.where(found.labels > 0, found.labels + len(listed), 0)
    targets = dict(enumerate(found.targets, len(listed) + 1))
    if only:
        numbers[:] = only
    elif points is not None:
        matches = _List(system, points, found.scales.fast).matches(found)
        numbers = np.where(matches == _NOT_LISTED, numbers, matches)
    for number, point in enumerate(listed, 1):
        ends = found.ends[numbers == number][:MOST_ENDS]
        if not point.dimension:
            targets[number] = Target("fixed point", point.log_state.flat[None])
        elif len(ends):
            is_absent = np.isinf(point.log_state.flat) & (ends.max(axis=0) < _VANISHING)
            targets[number] = Target("continuum", np.where(is_absent, -np.inf, ends))
    return Numbered(numbers, targets)


class _List:
    """The fixed points of a model, in the two measures of `sameness`."""

    def __init__(self, system: System, points: FixedPoints, time_scale: float) -> None:
        self.system, self.points, self.time_scale = system, points, time_scale
        logs = np.reshape([point.log_state.flat for point in points], (-1, system.game.size))
        self.states = system.coordinates(logs)
        self.positions, self.appearances = positions(system, self.states), appearances(system, self.states)

    def matches(self, found: Destinations) -> Labels:
        """For each start, the number of its fixed point."""
        matches = np.full(len(found.labels), _NOT_LISTED)
        is_at_rest = np.array([False, *(target.kind in AT_REST for target in found.targets)])[found.labels]
        is_solved = is_at_rest & (found.radii == 0)
        for label in np.unique(found.labels[is_solved]):
            matches[is_solved & (found.labels == label)] = self._of_solved(found.targets[label - 1].logs[0])
        rows = np.flatnonzero(is_at_rest & ~is_solved)
        if len(rows):
            ends, radii = found.ends[rows], found.radii[rows]
            looks = appearances(self.system, self.system.coordinates(ends))
            cells = np.column_stack([looks // (LOOKS_ALIKE / 4), np.log2(radii).round()])
            _, firsts, groups = np.unique(cells, axis=0, return_index=True, return_inverse=True)
            numbers = [self._of_end(ends[first], looks[first], radii[first]) for first in firsts]
            matches[rows] = np.array(numbers)[groups.ravel()]
        return matches

    def _of_solved(self, logs: Floats) -> int:
        """A listed state may be rough in its rarest entries. Newton's method then decides."""
        if not len(self.points):
            return _NOT_LISTED
        position = positions(self.system, self.system.coordinates(logs))
        gaps = distances(self.positions, position)
        nearest = int(gaps.argmin())
        if gaps[nearest] > RESOLUTION / 10:
            solved = StablePoints(Faces(self.system, ()), np.empty((1, 0)), np.array([self.time_scale]))
            solved.seek(np.zeros(1, np.intp), finite(self.states[[nearest]]))
            if not (
                distances(positions(self.system, self.system.coordinates(solved.logs)), position) < RESOLUTION
            ).any():
                return _NOT_LISTED
        return 1 + nearest

    def _of_end(self, logs: Floats, looks: Floats, radius: float) -> int:
        """The number of what lies within the radius of an orbit's end."""
        points, gaps = self.points, distances(self.appearances, looks)
        for index, point in enumerate(points):
            if point.dimension:
                gaps[index] = self._distance_from_continuum(point, logs, radius)
        near = [int(index) for index in np.argsort(gaps, kind="stable") if gaps[index] < radius]
        flat_continua = [index for index in near if points[index].corners is not None]
        if flat_continua:
            return 1 + flat_continua[0]
        isolated = [index for index in near if not points[index].dimension]
        if near and not isolated:  # curved continua
            return 1 + near[0] if len(near) == 1 else _NOT_LISTED
        candidates = [index for index in isolated if points[index].stability != "unstable"]
        if len(candidates) == 1:
            return 1 + candidates[0]
        if radius <= LOOKS_ALIKE and not candidates:  # the orbit has stopped, where the linearisation does not repel
            return 1 + isolated[0] if isolated else _NOT_LISTED
        return _IN_DOUBT if isolated or points.complete else _NOT_LISTED

    def _distance_from_continuum(self, point: FixedPoint, logs: Floats, radius: float) -> float:
        """A curved one is known by its face alone."""
        from scipy.optimize import nnls  # slow to load, and few models have a continuum

        game = self.system.game
        x = game.linear(logs)
        off_the_face = x[np.isinf(point.log_state.flat)].max(initial=0)
        if off_the_face >= radius:
            return float(off_the_face)
        if point.corners is None:
            return radius / 2
        corners = point.corners.flat.astype(float)
        sizes = np.abs(np.vstack([corners, x])).max(axis=0)
        sizes[: game.actions] = 1  # and each variable counts relative to its own size
        sizes[sizes == 0] = 1
        # The last equation makes the corners' weights sum to 1.
        matrix, goal = np.vstack([(corners / sizes).T, np.ones(len(corners))]), np.append(x / sizes, 1)
        return float(np.abs(matrix @ nnls(matrix, goal)[0] - goal).max())
