"""The scores of candidates, each of which is a row of values of the varied parameters."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mads.analysis.attractors.finder.screening import FINE, ROUGH, Effort, Outcomes, screen
from mads.analysis.attractors.finder.starts import Starts, starts_for
from mads.analysis.bifurcations.implicit import Faces
from mads.analysis.design.goal import UNDEFINED, Caution, Goal, Scores
from mads.models.game.game import Floats
from mads.models.spec.model import Model
from mads.numeric.timescale import typical_time_scales

_FEW_STARTS, _STARTS_FOR_SHARES = 16, 128
_MORE_CAUTION = 3
_ORBITS_AT_ONCE = 100_000


class Care(NamedTuple):
    """How closely a candidate is looked at."""

    effort: Effort
    starts: Starts
    caution: Caution


class Scorer:
    """`hints` are states log x [hint, entry] from which every candidate is also started."""

    def __init__(self, model: Model, faces: Faces, goal: Goal, starts: int, seed: int, threads: int | None) -> None:
        self.faces, self.goal, self.starts, self.seed, self.threads = faces, goal, starts, seed, threads
        self.hints = np.empty((0, model.game.size))
        self.candidates = 0  # how many have been scored
        needs_shares = goal.over == "mean"
        few = starts_for(model, min(starts, _STARTS_FOR_SHARES if needs_shares else _FEW_STARTS), seed)
        many = starts_for(model, starts, seed) if needs_shares else few
        self.rough = Care(ROUGH, few, Caution(averages=1, shares=0))
        # A search leans on the errors of its own sample. With room for them, its winner passes on fresh starts too.
        self.fine = Care(FINE, many, Caution(averages=1, shares=2))
        self.scales = typical_time_scales(faces.system, few.logs)

    def learn_from_failure(self, attractors: Floats) -> None:
        """A close look has contradicted the search. The next starts from its attractors too, and leaves more room."""
        self.hints = np.vstack([self.hints, attractors])
        self.fine = self.fine._replace(caution=Caution(averages=1, shares=_MORE_CAUTION * self.fine.caution.shares))

    def outcomes(self, values: Floats, care: Care, more_hints: Floats | None = None) -> Outcomes:
        hints = self.hints if more_hints is None else np.vstack([self.hints, more_hints])
        starts = care.starts.with_hints(self.faces.system, hints)
        return screen(self.faces, values, starts, self.scales, self.goal.formulas, care.effort, self.threads)

    def scores(self, values: Floats, care: Care) -> Scores:
        self.candidates += len(values)
        table = np.full((2, len(values)), UNDEFINED)
        defined, at_once = np.flatnonzero(self.are_defined(values)), 1 + _ORBITS_AT_ONCE // len(care.starts.logs)
        for first in range(0, len(defined), at_once):
            rows = defined[first : first + at_once]
            table[:, rows] = self.goal.scores(self.outcomes(values[rows], care), len(rows), care.caution)
        return Scores(*table)

    def sampling_error(self, values: Floats) -> float:
        """That of the objective in the fine score of one candidate. Only a mean over the basins has one."""
        if self.goal.over != "mean":
            return 0.0
        return float(self.goal.sampling_errors(self.outcomes(values[None], self.fine), 1)[0, 0])

    def are_defined(self, values: Floats) -> NDArray[np.bool_]:
        """Within the ranges, a combination of values may still leave a reward undefined."""
        return np.asarray(np.isfinite(self.faces.system.binding.parameters(values)).all(axis=1))
