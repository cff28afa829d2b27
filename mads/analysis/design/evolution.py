"""Differential evolution over the ranges of the parameters."""

from typing import Any

import numpy as np
from scipy.optimize import NonlinearConstraint, OptimizeResult, differential_evolution

from mads.analysis.design.goal import UNDEFINED, Scores
from mads.analysis.design.scoring import Care, Scorer
from mads.common.runtime import progress
from mads.common.runtime.budget import Budget
from mads.models.game.game import Floats

_OVERHANG = 0.05  # candidates beyond a range are judged at its end, which the search could otherwise only approach
_NARROWEST = 1e-8  # of a range: a population this narrow has converged
_ZOOM = 12  # the factor by which each grid is finer than the last


class Evolution:
    """A place has a coordinate from 0 to 1 for each parameter. `seen` has the loss and violation of each one tried."""

    def __init__(self, scorer: Scorer, care: Care, budget: Budget) -> None:
        self.scorer, self.care, self.budget = scorer, care, budget
        self.seen: dict[tuple[float, ...], tuple[float, float]] = {}

    def values(self, places: Floats) -> Floats:
        ends = self.scorer.faces.ends
        return ((1 - places) * ends[0] + places * ends[1]).clip(*ends)

    def places(self, values: Floats) -> Floats:
        """The inverse of `values`."""
        ends = self.scorer.faces.ends
        return (values - ends[0]) / np.ptp(ends, axis=0)

    def scores(self, places: Floats) -> Scores:
        keys = list(map(tuple, np.atleast_2d(places).clip(0, 1).tolist()))
        new = [key for key in dict.fromkeys(keys) if key not in self.seen]
        if new:
            scores = self.scorer.scores(self.values(np.array(new)), self.care)
            self.seen.update(zip(new, zip(*scores, strict=True), strict=True))
        return Scores(*np.reshape([self.seen[key] for key in keys], (-1, 2)).T)

    def ranked(self) -> Floats:
        """All places tried, the best first."""
        places = np.array(list(self.seen))
        return places[self.scores(places).order()]

    def run(self, population: Floats, tolerance: Scores, generations: int, description: str) -> Floats:
        """The last population. The search ends when that agrees within the `tolerance`, or its best stops improving."""
        patience = 8 + 4 * population.shape[1]  # generations without progress
        records: list[tuple[bool, float]] = []  # whether the best is feasible, and its loss or else its violation

        def is_done(intermediate_result: OptimizeResult) -> bool:
            advanced(1)
            places = intermediate_result.population
            scores = self.scores(places)
            is_feasible = scores.violation.min() == 0
            # Until a candidate meets the requirements, progress is measured by the violation.
            measures, enough = (scores.loss, tolerance.loss) if is_feasible else (scores.violation, tolerance.violation)
            records.append((is_feasible, measures[scores.order()[0]]))
            was_feasible, before = records[max(0, len(records) - patience)]
            stalls = len(records) >= patience and was_feasible == is_feasible and before - records[-1][1] <= enough
            agrees = (scores.violation.max() == 0 or not is_feasible) and np.ptp(measures) <= enough
            is_narrow = np.ptp(places.clip(0, 1), axis=0).max() < _NARROWEST
            return bool(stalls or agrees or is_narrow or self.budget.is_spent)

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
                seed=self.scorer.seed % 2**32,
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
                if not np.isclose(abs(best - place)[0] / radius, 1):  # from the grid's end, the search moves on
                    radius /= _ZOOM
                place = best

    def scale(self) -> Scores:
        """What counts as a large loss, and a large violation, after the first look at the ranges."""
        return Scores(*map(_spread, self.scores(np.array(list(self.seen)))))


def _spread(scores: Floats) -> Any:
    """That of the better half, so that a few very bad candidates do not coarsen the tolerance."""
    defined = scores[np.abs(scores) < UNDEFINED]
    return np.median(defined) - defined.min() or np.ptp(defined) if len(defined) else 0.0
