"""What a design is to achieve, and the score that a candidate's attractors earn."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from mads.analysis.attractors.finder.screening import Outcomes
from mads.analysis.attractors.finder.stable_points import Indices
from mads.analysis.design.formulas import Formulas, Vocabulary, comparisons
from mads.common.errors import InputError, excerpt
from mads.models.game.game import Floats
from mads.models.spec.model import Model

Over: TypeAlias = Literal["worst", "mean", "best"]
UNDEFINED = 1e100  # the violation of a candidate that cannot be judged


class Scores(NamedTuple):
    """For each candidate: the objective, with the sign that makes less better, and how far requirements are missed."""

    loss: Floats
    violation: Floats

    def order(self) -> Indices:
        return np.lexsort((self.loss, self.violation))


class Goal:
    """`formulas` gives the objective, and then by how much each requirement is met."""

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
        self.objective, self.sign = (str(maximise), -1) if minimise is None else (minimise, 1)
        texts = [require] if isinstance(require, str) else require
        self.over, self.requirements = over, [each for text in texts for each in comparisons(text)]
        words = Vocabulary(model.with_parameters(**dict.fromkeys(names)))
        expressions = [words.read(maximise if minimise is None else minimise, "The objective")]
        for each in self.requirements:
            place = f"The requirement '{excerpt(each.text)}'"
            expressions.append(words.read(each.greater, place) - words.read(each.lesser, place))
        self.formulas = Formulas(expressions, words, names)
        self.watched = int(np.argmax(self.formulas.of_play))  # the first formula that depends on play

    def shortfalls(self, slacks: Floats) -> Floats:
        """[..., requirement]: 0 where it is met."""
        strict = np.array([each.strict for each in self.requirements], bool)
        missed = np.maximum(-slacks, np.finfo(float).tiny * (strict & (slacks <= 0)))
        return np.nan_to_num(missed, nan=UNDEFINED, posinf=UNDEFINED)

    def counted(self, found: Outcomes, count: int) -> NDArray[np.bool_]:
        """An orbit that lingers where a fixed point has just vanished is no attractor to hope for."""
        if self.over != "best":
            return np.ones(len(found.owner), bool)
        return ~found.is_drifting | (np.bincount(found.owner, ~found.is_drifting, count) == 0)[found.owner]

    def slacks(self, found: Outcomes, count: int, wary: bool = False) -> Floats:
        """[candidate, requirement], over all attractors. If `wary`, less the errors of time averages."""
        slacks = found.means[:, 1:] - (np.nan_to_num(found.errors[:, 1:], nan=0, posinf=0) if wary else 0)
        if self.over == "mean":
            return _weighted(found, slacks, count)
        if self.over == "best":
            return slacks[self.deciding(found, count, wary)]
        least = np.full((count, slacks.shape[1]), np.inf)
        with np.errstate(invalid="ignore"):
            np.minimum.at(least, found.owner, slacks)
        return least

    def deciding(self, found: Outcomes, count: int, wary: bool = False) -> Indices:
        """For each candidate, the row of its worst attractor, or of the best that meets the requirements."""
        losses = np.nan_to_num(self.sign * found.means[:, 0], nan=np.inf, posinf=np.inf, neginf=-np.inf)
        if self.over == "best":
            slacks = found.means[:, 1:] - (np.nan_to_num(found.errors[:, 1:], nan=0, posinf=0) if wary else 0)
            order = np.lexsort((losses, self.shortfalls(slacks).sum(axis=1), ~self.counted(found, count), found.owner))
        else:
            order = np.lexsort((-losses, found.owner))
        return order[np.searchsorted(found.owner[order], range(count))]

    def values(self, found: Outcomes, count: int, wary: bool = False) -> Floats:
        """The objective of each candidate."""
        if self.over == "mean":
            return _weighted(found, found.means[:, :1], count)[:, 0]
        return found.means[self.deciding(found, count, wary), 0]

    def scores(self, found: Outcomes, count: int, wary: bool = True) -> Scores:
        loss = self.sign * self.values(found, count, wary)
        violation = self.shortfalls(self.slacks(found, count, wary)).sum(axis=1)
        return Scores(
            np.nan_to_num(loss, nan=UNDEFINED).clip(-UNDEFINED, UNDEFINED), violation + UNDEFINED * np.isnan(loss)
        )


def _weighted(found: Outcomes, columns: Floats, count: int) -> Floats:
    totals, reached = np.zeros((count, columns.shape[1])), found.share > 0
    with np.errstate(invalid="ignore"):
        np.add.at(totals, found.owner[reached], found.share[reached, None] * columns[reached])
    return totals
