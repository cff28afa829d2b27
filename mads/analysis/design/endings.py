"""The goal's formulas on each attractor that `basins` finds at one choice of parameters."""

from typing import NamedTuple

import numpy as np

from mads.analysis.attractors.basins.result import Basins
from mads.analysis.attractors.finder.sameness import RESOLUTION, appearances, distances, positions
from mads.analysis.attractors.finder.screening import FINAL, Outcomes, screen
from mads.analysis.attractors.finder.starts import EXPLORING, Starts
from mads.analysis.attractors.finder.targets import Labels, Target
from mads.analysis.design.scoring import Scorer
from mads.models.game.game import Floats

UNSETTLED = "unsettled"
_CREEPING = 1e-3  # in `appearances`: an orbit that has all but stopped this near a fixed point is going there


class Group(NamedTuple):
    """One attractor, or all the orbits that reached none.

    It has several `rows` where it matters which orbit play is on: on a continuum, or near a heteroclinic cycle.
    """

    kind: str
    rows: Outcomes


class Endings:
    """`found` are the basins of these `starts`, in the model that has these `values`."""

    def __init__(self, scorer: Scorer, values: Floats, starts: Starts, found: Basins) -> None:
        self.scorer, self.values, self.starts, self.found = scorer, values, starts, found
        self.system, self.points = scorer.faces.system, list(found.points or ())

    def groups(self) -> list[Group]:
        """A stable fixed point counts even where no start reaches it."""
        groups = []
        for rank, target in enumerate(self.found.targets, 1):
            groups.append(self._group(target, np.flatnonzero(self.found.reached == rank)))
        reached = {attractor.fixed_point for attractor in self.found.attractors}
        for number, point in enumerate(self.points, 1):
            if point.stability == "stable" and not point.dimension and number not in reached:
                groups.append(Group("fixed point", self._at(point.log_state.flat[None], self._counts([]))))
        unsettled = np.flatnonzero(self.found.reached == 0)
        return self._with_unsettled(groups, self._followed_on(unsettled)) if len(unsettled) else groups

    def _group(self, target: Target, starts: Labels) -> Group:
        if target.kind == "fixed point":
            return Group(target.kind, self._at(target.logs, self._counts(starts)))
        if target.kind == "continuum":
            ends = np.where(np.isinf(target.logs).all(axis=0), -np.inf, self.found.log_ends[starts])
            counts = self.starts.replicate[starts, None] == np.arange(self.starts.replicates)
            return Group(target.kind, self._at(ends, counts.astype(float)))
        if target.kind == "cycle":
            return Group(f"cycle of period {target.period:.4g}", self._over_a_cycle(target, self._counts(starts)))
        orbits = self._followed_on(starts)
        moving = orbits.rows(~orbits.is_solved)
        # Where some orbits left for a fixed point, the motion was a long transient, and each orbit speaks for itself.
        if target.kind == "heteroclinic" or orbits.counts[orbits.is_solved].any() or not len(moving.owner):
            return Group(target.kind, orbits.rows(~orbits.is_solved | orbits.counts.any(axis=1)))
        return Group(target.kind, self._pooled(moving))

    def _counts(self, starts: Labels | list[int]) -> Floats:
        """[1, replicate]"""
        replicate = self.starts.replicate[starts]
        return np.bincount(replicate[replicate != EXPLORING], minlength=self.starts.replicates)[None].astype(float)

    def _at(self, logs: Floats, counts: Floats) -> Outcomes:
        return Outcomes.at_rest(np.zeros(len(logs), np.intp), logs, counts, self._formulas(logs))

    def _formulas(self, logs: Floats) -> Floats:
        return self.scorer.goal.formulas(logs, self.values)

    def _over_a_cycle(self, cycle: Target, counts: Floats) -> Outcomes:
        """The trapezoidal rule over one period, checked against every second sample. For a map it is exact."""
        game, series = self.system.game, self._formulas(cycle.logs)
        with np.errstate(invalid="ignore"):
            means = series.mean(axis=0, keepdims=True)
            errors = np.zeros_like(means) if self.system.time.step else np.abs(series[::2].mean(axis=0) - means)
        centre = game.from_linear(game.linear(cycle.logs).mean(axis=0, keepdims=True))
        return Outcomes(np.zeros(1, np.intp), cycle.logs[:1], centre, counts, means, errors, *np.zeros((3, 1), bool))

    def _followed_on(self, starts: Labels) -> Outcomes:
        """Long time averages, from where these orbits were left."""
        scorer = self.scorer
        ends = Starts(self.found.log_ends[starts], self.starts.replicate[starts], self.starts.replicates)
        return screen(scorer.faces, self.values[None], ends, scorer.scales, scorer.goal.formulas, FINAL, scorer.threads)

    def _pooled(self, orbits: Outcomes) -> Outcomes:
        """On a torus or a chaotic attractor all orbits have the same averages, so their scatter is an error."""
        game, count = self.system.game, len(orbits.owner)
        with np.errstate(invalid="ignore"):
            means = orbits.means.mean(axis=0, keepdims=True)
            scatter = np.maximum(2 * orbits.means.std(axis=0), orbits.errors.mean(axis=0))
        return orbits.rows([0])._replace(
            centre=game.from_linear(game.linear(orbits.centre).mean(axis=0, keepdims=True)),
            counts=orbits.counts.sum(axis=0, keepdims=True),
            means=means,
            errors=scatter[None] / np.sqrt(count),
        )

    def _with_unsettled(self, groups: list[Group], orbits: Outcomes) -> list[Group]:
        """With more time, some of these orbits have reached a fixed point, and join it."""
        is_left = np.ones(len(orbits.owner), bool)
        for row in np.flatnonzero(orbits.is_still):
            logs = orbits.logs[row] if orbits.is_solved[row] else self._point_crept_to(orbits.logs[row])
            if logs is None:
                continue
            is_left[row] = False
            same = self._nearest_point(groups, logs)
            if same is None:
                groups.append(Group("fixed point", self._at(logs[None], orbits.counts[[row]])))
            else:
                same.rows.counts[0] += orbits.counts[row]
        return [*groups, Group(UNSETTLED, orbits.rows(is_left))] if is_left.any() else groups

    def _point_crept_to(self, logs: Floats) -> Floats | None:
        system = self.system
        end = appearances(system, system.coordinates(logs, self.values))
        near = []
        for point in self.points:
            there = appearances(system, system.coordinates(point.log_state.flat, self.values))
            if point.stability != "unstable" and not point.dimension and distances(there, end) < _CREEPING:
                near.append(point.log_state.flat)
        return near[0] if len(near) == 1 else None

    def _nearest_point(self, groups: list[Group], logs: Floats) -> Group | None:
        system, points = self.system, [group for group in groups if group.kind == "fixed point"]
        states = system.coordinates(np.vstack([logs, *(group.rows.logs for group in points)]), self.values)
        here, *others = positions(system, states)
        gaps = [distances(here, other) for other in others]
        return points[int(np.argmin(gaps))] if min(gaps, default=np.inf) < RESOLUTION else None
