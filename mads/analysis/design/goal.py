"""What a design is to achieve, and the score that a candidate's attractors earn."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from mads.analysis.attractors.finder.screening import Outcomes
from mads.analysis.attractors.finder.targets import Labels
from mads.analysis.design.formulas import Formulas, Vocabulary, comparisons
from mads.common.errors import InputError, excerpt
from mads.models.game.game import Floats
from mads.models.spec.model import Model

Over: TypeAlias = Literal["worst", "mean", "best"]
UNDEFINED = 1e100  # the violation of a candidate that cannot be judged
CONFIDENCE = 0.95
_UNSEEN = 3  # the rule of three: n starts can miss a share of 3/n, at that confidence


class Scores(NamedTuple):
    """For each candidate: the objective, with the sign that makes less better, and how far requirements are missed."""

    loss: Floats
    violation: Floats

    def order(self) -> Labels:
        """The candidates from the best on. Any that meets the requirements beats all that miss them."""
        return np.lexsort((self.loss, self.violation))


class Caution(NamedTuple):
    """By how many times its errors a requirement must be met: those of time averages, and of sampled shares."""

    averages: float
    shares: float


AS_MEASURED, BEYOND_DOUBT = Caution(0, 0), Caution(1, 1)


class Goal:
    """`formulas` gives the objective, and then each requirement's margin: by how much it is met.

    Methods take the outcomes of `count` candidates, and give a row for each candidate.
    """

    def __init__(
        self,
        model: Model,
        names: Sequence[str],
        maximise: str | None,
        minimise: str | None,
        require: str | Sequence[str],
        over: Over,
    ) -> None:
        if (maximise is None) == (minimise is None):
            raise InputError('Give one objective, as --maximise welfare or as --minimise "X[Defect]".')
        if over not in get_args(Over):
            raise InputError(f"over = {excerpt(repr(over))} is unknown. Use worst, mean or best.")
        objective = maximise if minimise is None else minimise
        self.objective, self.sign, self.over = str(objective), -1 if minimise is None else 1, over
        texts = [require] if isinstance(require, str) else require
        self.requirements = [comparison for text in texts for comparison in comparisons(text)]
        words = Vocabulary(model.with_parameters(**dict.fromkeys(names)))
        expressions = [words.read(objective, "The objective")]
        for requirement in self.requirements:
            place = f"The requirement '{excerpt(requirement.text)}'"
            expressions.append(words.read(requirement.greater, place) - words.read(requirement.lesser, place))
        self.formulas = Formulas(expressions, words, names)
        self.watched = int(np.argmax(self.formulas.of_play))  # the first formula that depends on play

    def scores(self, found: Outcomes, count: int, caution: Caution) -> Scores:
        loss = self.sign * self.values(found, count, caution)
        violation = self.shortfalls(self.margins(found, count, caution)).sum(axis=1) + UNDEFINED * np.isnan(loss)
        return Scores(np.nan_to_num(loss, nan=UNDEFINED).clip(-UNDEFINED, UNDEFINED), violation)

    def values(self, found: Outcomes, count: int, caution: Caution = AS_MEASURED) -> Floats:
        """The objective."""
        if self.over == "mean":
            return _weighted(found, found.means[:, :1], found.counts.sum(axis=1), count)[:, 0]
        return found.means[self.deciding(found, count, caution), 0]

    def margins(self, found: Outcomes, count: int, caution: Caution = AS_MEASURED) -> Floats:
        """[candidate, requirement], over all attractors."""
        margins = _margins_of_rows(found, caution)
        if self.over == "best":
            return margins[self.deciding(found, count, caution)]
        if self.over == "mean":
            means = _weighted(found, margins, found.counts.sum(axis=1), count)
            return means - caution.shares * self.sampling_errors(found, count)[:, 1:] if caution.shares else means
        least = np.full((count, margins.shape[1]), np.inf)
        with np.errstate(invalid="ignore"):
            np.minimum.at(least, found.owner, margins)
        return least

    def shortfalls(self, margins: Floats) -> Floats:
        """[..., requirement]: 0 where it is met."""
        is_strict = np.array([requirement.strict for requirement in self.requirements], bool)
        missed = np.maximum(-margins, np.where(is_strict & (margins <= 0), np.finfo(float).tiny, 0))
        return np.nan_to_num(missed, nan=UNDEFINED, posinf=UNDEFINED)

    def sampling_errors(self, found: Outcomes, count: int) -> Floats:
        """[candidate, formula]: half the width of the 95% interval of a mean over the basins.

        It is Student's, from the scatter between the replicates of a randomised quasi-Monte Carlo sample.
        """
        if self.over != "mean":
            return np.zeros((count, found.means.shape[1]))
        means = np.nan_to_num(found.means, posinf=0, neginf=0)
        extremes = np.full((2, count, means.shape[1]), -np.inf)
        np.maximum.at(extremes[0], found.owner, means)
        np.maximum.at(extremes[1], found.owner, -means)
        starts = np.bincount(found.owner, found.counts.sum(axis=1), count)
        errors = _UNSEEN * extremes.sum(axis=0) / starts[:, None]  # replicates can all agree, and all be off
        replicates = found.counts.shape[1]
        if replicates == 1:
            return errors
        estimates = [_weighted(found, means, counts, count) for counts in found.counts.T]
        standard_errors = np.std(estimates, axis=0, ddof=1) / np.sqrt(replicates)
        scatter = stdtrit(replicates - 1, (1 + CONFIDENCE) / 2) * standard_errors
        return np.where(errors > 0, np.maximum(errors, scatter), 0)  # rounding alone makes no scatter

    def counted(self, found: Outcomes, count: int) -> NDArray[np.bool_]:
        """Which rows count. An orbit that lingers where a fixed point has just vanished is no attractor to hope for."""
        if self.over != "best":
            return np.ones(len(found.owner), bool)
        all_drift = np.bincount(found.owner, ~found.is_drifting, count) == 0
        return ~found.is_drifting | all_drift[found.owner]

    def deciding(self, found: Outcomes, count: int, caution: Caution = AS_MEASURED) -> Labels:
        """The row of each candidate's worst attractor, or of the best that meets the requirements."""
        losses = np.nan_to_num(self.sign * found.means[:, 0], nan=np.inf, posinf=np.inf, neginf=-np.inf)
        if self.over == "best":
            violations = self.shortfalls(_margins_of_rows(found, caution)).sum(axis=1)
            order = np.lexsort((losses, violations, ~self.counted(found, count), found.owner))
        else:
            order = np.lexsort((-losses, found.owner))
        return order[np.searchsorted(found.owner[order], range(count))]


def _margins_of_rows(found: Outcomes, caution: Caution) -> Floats:
    return found.means[:, 1:] - caution.averages * np.nan_to_num(found.errors[:, 1:], nan=0, posinf=0)


def _weighted(found: Outcomes, columns: Floats, starts: Floats, count: int) -> Floats:
    """The mean of each column over a candidate's rows, to which so many `starts` led."""
    totals, is_reached = np.zeros((count, columns.shape[1])), starts > 0
    owner = found.owner[is_reached]
    shares = starts[is_reached] / np.bincount(found.owner, starts, count)[owner]
    with np.errstate(invalid="ignore"):
        np.add.at(totals, owner, shares[:, None] * columns[is_reached])
    return totals
