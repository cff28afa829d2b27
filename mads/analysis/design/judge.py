"""The scores of candidates, at three levels of care."""

from typing import NamedTuple

import numpy as np

from mads.analysis.attractors.finder.screening import Effort, Outcomes, outcomes
from mads.analysis.attractors.finder.starts import starts_for
from mads.analysis.bifurcations.implicit import Faces
from mads.analysis.design.goal import UNDEFINED, Goal, Scores
from mads.models.game.game import Floats
from mads.models.spec.model import Model

_FEW_STARTS, _STARTS_FOR_SHARES = 16, 128
_ORBITS_AT_ONCE = 100_000
ROUGH = Effort(patience=800, horizon=2**11, probes=4, samples=128, accuracy=1e-3)
FINE = Effort(patience=1600, horizon=2**14, probes=6, samples=256, accuracy=1e-6)
FINAL = Effort(patience=1600, horizon=2**18, probes=6, samples=4096, accuracy=1e-8)


class Care(NamedTuple):
    effort: Effort
    starts: int


class Judge:
    """A candidate is a row of values. `hints` are states log x [hint, action] from which every one is also started."""

    def __init__(self, model: Model, faces: Faces, goal: Goal, starts: int, seed: int, threads: int | None) -> None:
        self.faces, self.goal, self.seed, self.threads = faces, goal, seed, threads
        self.hints, self.candidates = np.empty((0, faces.system.actions)), 0
        # Shares must be the same in the last search and in the verdict, or a design on an edge would fail there.
        rough, fine = (_STARTS_FOR_SHARES, starts) if goal.over == "mean" else (_FEW_STARTS, _FEW_STARTS)
        self.rough, self.fine, self.final = (
            Care(ROUGH, min(rough, starts)),
            Care(FINE, min(fine, starts)),
            Care(FINAL, starts),
        )
        self._starts = {
            care.starts: starts_for(model, faces.system, care.starts, seed)
            for care in (self.rough, self.fine, self.final)
        }

    def outcomes(self, values: Floats, care: Care, more_hints: Floats | None = None) -> Outcomes:
        hints = self.hints if more_hints is None else np.vstack([self.hints, more_hints])
        starts = self._starts[care.starts].with_hints(self.faces.system, hints)
        return outcomes(self.faces, values, starts, self.goal.formulas, care.effort, self.threads)

    def scores(self, values: Floats, care: Care) -> Scores:
        """Within the ranges, a combination of values may still leave a reward undefined."""
        self.candidates += len(values)
        table = np.full((2, len(values)), UNDEFINED)
        defined = np.flatnonzero(np.isfinite(self.faces.system.binding.reals(values)).all(axis=1))
        for first in range(0, len(defined), step := 1 + _ORBITS_AT_ONCE // care.starts):
            rows = defined[first : first + step]
            table[:, rows] = self.goal.scores(self.outcomes(values[rows], care), len(rows))
        return Scores(*table)
