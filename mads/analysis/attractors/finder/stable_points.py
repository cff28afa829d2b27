"""The hyperbolic stable fixed points that orbits come near, solved for by Newton's method."""

import numpy as np

from mads.analysis.attractors.finder.sameness import RESOLUTION, distances, positions
from mads.analysis.attractors.finder.targets import Labels
from mads.analysis.bifurcations.implicit import Faces, face_of, solve_rows
from mads.analysis.states.motion import finite, flat_state, limit_of
from mads.models.game.game import Floats
from mads.numeric.solve.equilibria import MAX_DENSE_SIZE, Equilibria

NONE = -1  # in place of a point's number
RARE = 7.0  # e-folds: an entry this deep, about 1e-3, may be dying out
_LEAST_DECAY = 1e-9  # relative to the fastest rate. A slower mode cannot be told from one that does not decay
_JACOBIAN_ENTRIES_AT_ONCE = 2_000_000


class StablePoints:
    """The points found so far, for many candidates at once. A candidate is a row of `values` of the free parameters.

    `logs` [point, entry] is log x at each point, and `owner` [point] its candidate. `time_scales` has one for each
    candidate. Two solutions are one point if they lie well within the `resolution`.
    """

    def __init__(self, faces: Faces, values: Floats, time_scales: Floats, resolution: float = RESOLUTION) -> None:
        self.faces, self.system, self.values = faces, faces.system, values
        self.time_scales, self.resolution = time_scales, resolution
        self.owner, self.logs = np.empty(0, np.intp), np.empty((0, self.system.game.size))
        self._positions = np.empty((0, self.system.game.size))
        self._slots: list[Labels] = []  # slot k has the number of each candidate's k-th point, or NONE

    def seek(self, owner: Labels, u: Floats) -> None:
        """Add the stable points that Newton's method finds beside the states u of these candidates."""
        system = self.system
        # At a kink of the rule no linearisation decides, so the orbits themselves must come to rest.
        if system.rule_has_kinks or system.size > MAX_DENSE_SIZE or not len(owner):
            return
        limits = limit_of(system, u, self.values[owner])
        # Beside a bifurcation, an action dies too slowly to wait for. So the face without it is tried too.
        is_rare = system.mortal & (system.depths(finite(limits)) > RARE) & np.isfinite(limits)
        without_rare = np.where(is_rare, np.copysign(np.inf, limits), limits)
        again = is_rare.any(axis=1)
        owner, limits = np.append(owner, owner[again]), np.vstack([limits, without_rare[again]])
        supports, logs = face_of(system, flat_state(system, limits)), system.log_state(finite(limits))
        is_left = np.ones(len(owner), bool)
        while is_left.any():
            support = supports[is_left.argmax()]
            rows = np.flatnonzero((supports == support).all(axis=1))
            is_left[rows] = False
            for some in np.array_split(rows, 1 + len(rows) * system.size**2 // _JACOBIAN_ENTRIES_AT_ONCE):
                self._solve(self.faces.on(support), owner[some], logs[some])

    def reached_by(self, owner: Labels, u: Floats, reach: float) -> Labels:
        """The number of the point within `reach` of each state, in `positions`, or NONE."""
        if not len(self.owner) or not len(owner):
            return np.full(len(owner), NONE)
        return self._nearest(owner, positions(self.system, limit_of(self.system, u, self.values[owner])), reach)

    def _solve(self, face: Equilibria, owner: Labels, logs: Floats) -> None:
        values = self.values[owner]
        solved, solutions = solve_rows(face, np.hstack([face.point(logs, values), values]))
        is_inside = ~face.is_outside(solutions)
        owner, solutions = owner[solved[is_inside]], solutions[is_inside]
        if not len(solutions):
            return
        logs = face.log_state(solutions)
        found = positions(self.system, self.system.coordinates(logs, self.values[owner]))
        # No orbit crosses an invariant end to the solutions that have no position.
        rows = np.flatnonzero(~np.isnan(found).any(axis=1) & self._are_new(owner, found))
        if len(rows):
            rows = rows[self._are_stable(face, owner[rows], solutions[rows])]
            self._add(owner[rows], logs[rows], found[rows])

    def _are_new(self, owner: Labels, found: Floats) -> np.ndarray:
        return self._nearest(owner, found, self.resolution / 10) == NONE

    def _are_stable(self, face: Equilibria, owner: Labels, solutions: Floats) -> np.ndarray:
        """At a degenerate point every eigenvalue may be tiny, so the time scale has a say in what counts as 0."""
        time, spectra = self.system.time, face.eigenvalues(solutions)
        rates = np.maximum(np.abs(time.eigenvalues(spectra)).max(axis=1, initial=0), 1 / self.time_scales[owner])
        return (time.margin(spectra) < -_LEAST_DECAY * rates[:, None]).all(axis=1)

    def _add(self, owner: Labels, logs: Floats, found: Floats) -> None:
        """In each round, every candidate gains the first of its solutions that is still new."""
        rows = np.arange(len(owner))
        while len(rows):
            candidates, firsts = np.unique(owner[rows], return_index=True)
            new, rows = rows[firsts], np.delete(rows, firsts)
            slots = np.bincount(self.owner, minlength=len(self.values))[candidates]
            if slots.max() == len(self._slots):
                self._slots.append(np.full(len(self.values), NONE))
            for slot in np.unique(slots):
                self._slots[slot][candidates[slots == slot]] = len(self.owner) + np.flatnonzero(slots == slot)
            self.owner, self.logs = np.append(self.owner, candidates), np.vstack([self.logs, logs[new]])
            self._positions = np.vstack([self._positions, found[new]])
            rows = rows[self._are_new(owner[rows], found[rows])]

    def _nearest(self, owner: Labels, states: Floats, reach: float) -> Labels:
        nearest, least = np.full(len(owner), NONE), np.full(len(owner), reach)
        for slot in self._slots:
            numbers = slot[owner]
            gaps = distances(states, self._positions[numbers])
            is_nearer = (numbers != NONE) & (gaps < least)
            nearest[is_nearer], least[is_nearer] = numbers[is_nearer], gaps[is_nearer]
        return nearest
