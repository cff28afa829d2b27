"""The local maxima of the likelihood, over every branch of fixed points that can be found."""

from collections.abc import Iterator

import numpy as np

from mads.analysis.attractors.finder.starts import even_points, even_states
from mads.analysis.bifurcations.implicit import Faces
from mads.analysis.bifurcations.survey import SEARCH_SHARE, SEARCHES, BranchSurvey
from mads.analysis.bifurcations.window import Window
from mads.analysis.equilibria.search import fixed_points
from mads.analysis.fitting.climbing import Point, climb, point_at
from mads.analysis.fitting.counts import Counts
from mads.common.errors import InputError
from mads.common.runtime import progress
from mads.common.runtime.budget import Budget
from mads.models.game.game import Floats
from mads.numeric.solve.corrector import correct

_SEARCHES, _STARTS, _CLIMBS = 8, 64, 10  # for each parameter
_APART = 0.1  # in a probability, or in a range


class Candidates:
    """`points` are all the fixed points met, and `maxima` the ends of climbs from the most promising."""

    def __init__(self, window: Window, counts: Counts, budget: Budget, seed: int) -> None:
        self.window, self.counts, self.budget, self.seed = window, counts, budget, seed
        self.faces, self.points, self.maxima = Faces(window.family.system, window.spans), list[Point](), list[Point]()
        self.searches: list[bool] = []  # whether each search for all fixed points is proved complete
        self.undecided: list[str] = []

    def gather(self) -> None:
        with self.budget.excused():  # the first search compiles the code
            self._search(self.window.centre)
        starts = list(self._peaks_of_branches()) if len(self.faces.spans) == 1 else self._scattered()
        with progress.task("Maximising the likelihood", len(starts)) as advanced:
            for start in sorted(starts, key=lambda point: -point.log_likelihood):
                if not (self.maxima and self.budget.is_spent):
                    self.climb_from(start)
                advanced(1)
        if self.maxima and len(self.faces.spans) > 1:
            for start in self._search(self.best.values):
                self.climb_from(start)

    @property
    def best(self) -> Point:
        return max(self.maxima, key=lambda point: point.log_likelihood)

    def climb_from(self, start: Point) -> None:
        end = climb(self.counts, start.face, start.y)
        self.maxima.append(end if end and end.log_likelihood >= start.log_likelihood else start)

    def _search(self, values: Floats) -> list[Point]:
        model = self.window.model_at(values)
        found = fixed_points(model, time_limit=SEARCH_SHARE * self.budget.seconds, seed=self.seed)
        possible = [point for point in found if np.isfinite(self.counts.log_likelihood(point.log_state.flat))]
        if values is self.window.centre and any(point.dimension for point in possible):
            raise InputError(
                "The model has a continuum of fixed points that could give these counts, so the parameters do not "
                "decide the play. Give the agents some memory loss, as with --set alpha=0.1."
            )
        self.searches.append(found.complete)
        new = [point_at(self.counts, *self.faces.beside(p.log_state.flat, values)) for p in possible if not p.dimension]
        self.points += new
        return new

    def _peaks_of_branches(self) -> Iterator[Point]:
        survey = BranchSurvey(self.window, self.budget, self.seed).run(SEARCHES)
        self.searches, self.undecided = list(survey.searches.values()), survey.undecided()
        yield from self.points
        for face, path, _ in survey.branches:
            inside = [point_at(self.counts, face, y) for y in path.points if face.ending(y) is None]
            self.points += [point for point in inside if np.isfinite(point.log_likelihood)]
            # Rounding must not make peaks of a flat stretch.
            heights = np.array([-np.inf, *(point.log_likelihood for point in inside), -np.inf])
            heights = (heights / self.counts.counts.sum()).round(12)
            is_peak = (heights[1:-1] > heights[:-2]) & (heights[1:-1] >= heights[2:])
            yield from (inside[k] for k in np.flatnonzero(is_peak))

    def _scattered(self) -> list[Point]:
        """Complete searches at some values, and Newton's method with free parameters, from the data and at random."""
        spans, counts, system = self.faces.spans, self.counts, self.faces.system
        fractions = even_points(_STARTS * len(spans), len(spans), self.seed)
        values = np.transpose([span.at(shares) for span, shares in zip(spans, fractions.T, strict=True)])
        with progress.task("Searching for fixed points", _SEARCHES * len(spans)) as advanced:
            for trial in values[: _SEARCHES * len(spans)]:
                if not self.budget.is_spent:
                    self._search(trial)
                advanced(1)
        logs = even_states(self.window.model_at(self.window.centre), len(values), self.seed + 1)
        observed = counts.members.any(axis=0)
        logs[::2, observed] = (np.log(counts.counts + 0.5) @ counts.members)[observed]
        interior = self.faces.on(np.ones(system.actions, bool))
        starts = np.hstack([interior.point(system.softmax(-logs), values), values])
        solved = [y for y, _ in correct(interior, starts, far=True) if interior.ending(y) is None]
        climbed = (climb(counts, interior, start) for start in starts[: 2 * _SEARCHES : 2])
        found = [*(point_at(counts, interior, y) for y in solved), *filter(None, climbed)]
        self.points += [point for point in found if np.isfinite(point.log_likelihood)]
        chosen, places = list[Point](), list[Floats]()
        for point in sorted(self.points, key=lambda point: -point.log_likelihood):
            place = np.append(point.place, point.values / np.ptp(self.faces.ends, axis=0) / 3)
            if len(chosen) < _CLIMBS * len(spans) and all(np.abs(place - other).max() > _APART for other in places):
                chosen.append(point)
                places.append(place)
        return chosen
