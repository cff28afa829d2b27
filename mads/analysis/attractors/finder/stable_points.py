"""The stable fixed points of many candidates, as their orbits come near them."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from mads.analysis.bifurcations.implicit import Faces, are_stable, face_of, solve_rows
from mads.analysis.states.motion import EXTINCT, limit_of
from mads.models.game.game import Floats
from mads.numeric.chart import ABSENT

Indices = NDArray[np.intp]
_CAPTURE = 0.02  # an orbit this near a stable point, relative to the size of its coordinates, goes there
_SAME = 1e-5
RARE = 7.0  # in log x
_OUTSIDE = 1e-9  # a probability this negative has left the simplex


class StablePoints:
    """`values` is [candidate, parameter]. The points found so far are `logs` [point, action], each with its `owner`."""

    def __init__(self, faces: Faces, values: Floats) -> None:
        self.faces, self.system, self.values = faces, faces.system, values
        self.owner, self.logs = np.empty(0, np.intp), np.empty((0, self.system.actions))
        self._keys = np.empty((0, self.system.actions + 1))

    def seek(self, owner: Indices, u: Floats) -> None:
        """Add the stable points that Newton's method finds beside the states u of these candidates."""
        system = self.system
        if system.rule_has_kinks:  # no linearisation decides there, so the orbits themselves must come to rest
            return
        limits = limit_of(system, u, self.values[owner])
        # Beside a bifurcation, an action dies too slowly to wait for. So the face without it is tried too.
        rare = system.can_die[system.owner] & (limits > RARE)
        again = (rare & np.isfinite(limits)).any(axis=1)
        owner, limits = np.append(owner, owner[again]), np.vstack([limits, np.where(rare, np.inf, limits)[again]])
        present = face_of(system, limits[:, : system.actions])
        kinds, groups = np.unique(present, axis=0, return_inverse=True)
        for number, kind in enumerate(kinds):
            face, rows = self.faces.on(kind), np.flatnonzero(groups.ravel() == number)
            guesses = face.chart.normalised(np.nan_to_num(limits[rows][:, face.used], posinf=ABSENT))
            solved, ys = solve_rows(face, np.hstack([guesses, self.values[owner[rows]]]))
            inside = ~(face.chart.plain[face.chart.owner] & (ys[:, : len(face.used)] > _OUTSIDE)).any(axis=1)
            if inside.any():
                kept = np.flatnonzero(inside)[are_stable(face, ys[inside])]
                self._add(owner[rows[solved[kept]]], face.log_state(ys[kept]))

    def reached_by(self, owner: Indices, logs: Floats) -> Indices:
        """The number of the point that each state is about to reach, or -1."""
        return self._nearest(self._keys_of(owner, logs), _CAPTURE)

    def _add(self, owner: Indices, logs: Floats) -> None:
        keys = self._keys_of(owner, logs)
        new = self._nearest(keys, _SAME) < 0
        new[KDTree(keys).query_pairs(_SAME, np.inf, output_type="ndarray")[:, 1]] = False
        self.owner, self.logs = np.append(self.owner, owner[new]), np.vstack([self.logs, logs[new]])
        self._keys = np.vstack([self._keys, keys[new]])

    def _nearest(self, keys: Floats, reach: float) -> Indices:
        distances, numbers = KDTree(self._keys).query(keys, p=np.inf, distance_upper_bound=reach)
        return np.where(distances < reach, numbers, -1)

    def _keys_of(self, owner: Indices, logs: Floats) -> Floats:
        """Places in one space, in which the candidates lie far apart."""
        system = self.system
        blocks = system.owner[: system.actions]
        depths = np.select(
            [system.plain[blocks], system.unbounded[blocks]], [np.exp(logs), -logs], np.minimum(-logs, EXTINCT)
        )
        return np.column_stack([owner, np.log1p(depths)])
