"""Differential evolution over the ranges of the parameters."""

from typing import Any

import numpy as np
from scipy.optimize import NonlinearConstraint, differential_evolution

from mads.analysis.design.goal import UNDEFINED, Scores
from mads.analysis.design.judge import Care, Judge
from mads.common.runtime import progress
from mads.common.runtime.budget import Budget
from mads.models.game.game import Floats

_OVERHANG = 0.05  # candidates beyond a range are judged at its end, which the search could otherwise only approach
_NARROWEST, _ZOOM = 1e-8, 12


class Evolution:
    """A place has a coordinate from 0 to 1 for each parameter. `seen` has the loss and violation of each one tried."""

    def __init__(self, judge: Judge, care: Care, budget: Budget) -> None:
        self.judge, self.care, self.budget = judge, care, budget
        self.seen: dict[tuple[float, ...], tuple[float, float]] = {}

    def values(self, places: Floats) -> Floats:
        ends = self.judge.faces.ends
        return ((1 - places) * ends[0] + places * ends[1]).clip(*ends)

    def scores(self, places: Floats) -> Scores:
        keys = list(map(tuple, np.atleast_2d(places).clip(0, 1).tolist()))
        if new := [key for key in dict.fromkeys(keys) if key not in self.seen]:
            scores = self.judge.scores(self.values(np.array(new)), self.care)
            self.seen.update(zip(new, zip(*scores, strict=True), strict=True))
        return Scores(*np.reshape([self.seen[key] for key in keys], (-1, 2)).T)

    def ranked(self) -> Floats:
        """All places tried, the best first."""
        places = np.array(list(self.seen))
        return places[self.scores(places).order()]

    def run(self, population: Floats, tolerance: Scores, generations: int, description: str) -> Floats:
        """The last population. The search ends when that agrees within the `tolerance`, or its best stops improving."""
        patience, records = 8 + 4 * population.shape[1], list[tuple[bool, float]]()

        def is_done(intermediate_result: Any) -> bool:
            advanced(1)
            scores = self.scores(places := intermediate_result.population)
            is_feasible = scores.violation.min() == 0
            records.append((is_feasible, scores.loss[scores.order()[0]] if is_feasible else scores.violation.min()))
            column, (was_feasible, before) = int(not is_feasible), records[max(0, len(records) - patience)]
            stalls = (
                len(records) >= patience
                and was_feasible == is_feasible
                and before - records[-1][1] <= tolerance[column]
            )
            agrees = (scores.violation.max() == 0 or not is_feasible) and np.ptp(scores[column]) <= tolerance[column]
            return bool(
                stalls or agrees or np.ptp(places.clip(0, 1), axis=0).max() < _NARROWEST or self.budget.is_spent
            )

        def violations(columns: Floats) -> Floats:
            return self.scores(columns.T).violation.reshape(1, *columns.shape[1:])

        with progress.task(description, generations) as advanced:
            found = differential_evolution(
                lambda columns: self.scores(columns.T).loss,
                [(-_OVERHANG, 1 + _OVERHANG)] * population.shape[1],
                constraints=NonlinearConstraint(violations, -np.inf, 0),
                init=population,
                maxiter=generations,
                tol=0,
                mutation=(0.4, 1),
                recombination=0.9,
                seed=self.judge.seed % 2**32,
                callback=is_done,
                polish=False,
                updating="deferred",
                vectorized=True,
            )
        return np.asarray(found.population)

    def zoom(self, place: Floats, radius: float, narrowest: float) -> None:
        """For one parameter, ever finer grids round the best place need far fewer rounds than evolution does."""
        with progress.task("Refining"):
            while radius > narrowest and not self.budget.is_spent:
                self.scores(place + np.linspace(-radius, radius, 2 * _ZOOM + 1)[:, None])
                best = self.ranked()[0]
                place, radius = best, radius if np.isclose(abs(best - place)[0] / radius, 1) else radius / _ZOOM

    def scale(self) -> Scores:
        """What counts as a large loss, and a large violation, after the first look at the ranges."""
        return Scores(*map(_spread, self.scores(np.array(list(self.seen)))))


def _spread(scores: Floats) -> Any:
    """That of the better half, so that a few very bad candidates do not coarsen the tolerance."""
    defined = scores[np.abs(scores) < UNDEFINED]
    return np.median(defined) - defined.min() or np.ptp(defined) if len(defined) else 0.0
