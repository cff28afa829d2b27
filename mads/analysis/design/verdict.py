"""A close look at one choice of parameters: all its fixed points, its basins from fresh starts, and long averages."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from mads.analysis.attractors.basins.sampling import basins_from
from mads.analysis.attractors.finder.screening import Outcomes
from mads.analysis.attractors.finder.starts import starts_for
from mads.analysis.design.approach import Approach, approach
from mads.analysis.design.endings import Endings, Group
from mads.analysis.design.goal import BEYOND_DOUBT, Goal
from mads.analysis.design.scoring import Scorer
from mads.analysis.equilibria.result import FixedPoints
from mads.analysis.equilibria.search import fixed_points
from mads.analysis.states.by_agent import ByAgent
from mads.common.frozen import FrozenMapping, read_only
from mads.common.results import Record
from mads.models.game.game import Floats
from mads.models.spec.model import Model

_SEARCH_SECONDS = 30.0
_REPLICATES = 8  # independent samples of starts, whose scatter gives the error of a mean over the basins


@dataclass(frozen=True, eq=False)
class Ending(Record):
    """An attractor. Where play keeps moving, `state` and `value` are time averages, and `error` estimates the value's.

    `kind` is that of `basins`, or "unsettled" for the orbits that reached no attractor. Where orbits of one ending
    differ, as on a continuum, the figures are the worst, the best or the mean, as the goal asks.
    `margins` [requirement] says by how much each requirement is met, and is negative where one is missed.
    """

    kind: str
    state: ByAgent
    log_state: ByAgent
    share: float
    value: float
    error: float
    margins: Floats
    meets_requirements: bool


@dataclass(frozen=True, eq=False)
class Verdict(Record):
    """What one choice of parameters achieves.

    interval        holds the true `value`: at 95% for a mean over the basins, and by estimate for a time average
    margin_errors   [requirement], the same for the `margins`, as half the width
    feasible        whether every requirement is met by more than that error
    complete        true only when it is proved that play can end nowhere but at the `attractors`
    settling_time   that after which orbits have made 99% of their way, in the first formula that depends on play
    """

    model: Model
    values: Mapping[str, float]
    value: float
    interval: tuple[float, float]
    margins: Floats
    margin_errors: Floats
    feasible: bool
    attractors: tuple[Ending, ...]
    complete: bool
    fixed_points_complete: bool
    approach: Approach = field(repr=False)
    logs: Floats = field(repr=False)  # [attractor, entry], a point of each
    json_keys = ("settling_time",)

    @property
    def settling_time(self) -> float | None:
        return self.approach.settling_time


def verdict_on(model: Model, values: Floats, scorer: Scorer, attempt: int = 0) -> Verdict:
    """`model` has the `values`. Each `attempt` has starts of its own, none of which the search has seen."""
    goal, seed = scorer.goal, scorer.seed
    points = fixed_points(model, time_limit=_SEARCH_SECONDS, seed=seed)
    count = scorer.starts * _REPLICATES if goal.over == "mean" else scorer.starts
    starts = starts_for(model, count, seed + 1 + attempt, _REPLICATES)
    starts = starts.with_hints(scorer.faces.system, scorer.hints)
    basins = basins_from(model, starts.logs, points=points, seed=seed, threads=scorer.threads)
    groups = _counted(goal, Endings(scorer, values, starts, basins).groups())
    found = groups[0].rows.joined(*(group.rows for group in groups[1:]))
    value, margins = float(goal.values(found, 1)[0]), goal.margins(found, 1)[0]
    error = _error_of_value(goal, found) + float(goal.sampling_errors(found, 1)[0, 0])
    with np.errstate(invalid="ignore"):
        margin_errors = np.nan_to_num(np.abs(margins - goal.margins(found, 1, BEYOND_DOUBT)[0]))
    endings = sorted((_ending(model, goal, group, count) for group in groups), key=lambda ending: -ending.share)
    return Verdict(
        model,
        FrozenMapping({span.name: number for span, number in zip(scorer.faces.spans, values.tolist(), strict=True)}),
        value,
        (value - error, value + error),
        read_only(margins),
        read_only(margin_errors),
        bool(goal.scores(found, 1, BEYOND_DOUBT).violation[0] == 0),
        tuple(endings),
        are_all_attractors(points, [ending.kind for ending in endings]),
        points.complete,
        approach(model, scorer, values, found),
        read_only(np.array([group.rows.logs[goal.deciding(group.rows, 1)[0]] for group in groups])),
    )


def are_all_attractors(points: FixedPoints, kinds: list[str]) -> bool:
    """Whether it is proved that the attractors found, of these kinds, are all that there are.

    Every orbit must be proved to approach the fixed points, and their list to be complete. Each must be isolated, with
    a verdict: a degenerate one may attract. And the stable ones must be just what was found.
    """
    if not (points.complete and points.convergence):
        return False
    if any(point.dimension or point.stability not in ("stable", "unstable") for point in points):
        return False
    return kinds == ["fixed point" for point in points if point.stability == "stable"]


def _counted(goal: Goal, groups: list[Group]) -> list[Group]:
    everything = groups[0].rows.joined(*(group.rows for group in groups[1:]))
    ends = np.cumsum([len(group.rows.owner) for group in groups[:-1]], dtype=int)
    kept = np.split(goal.counted(everything, 1), ends)
    return [Group(group.kind, group.rows.rows(rows)) for group, rows in zip(groups, kept, strict=True) if rows.any()]


def _error_of_value(goal: Goal, found: Outcomes) -> float:
    """That of the time averages."""
    errors = np.nan_to_num(found.errors[:, 0], posinf=0)
    if goal.over == "mean" and found.counts.any():
        return float(np.average(errors, weights=found.counts.sum(axis=1)))
    return float(errors[goal.deciding(found, 1)[0]])


def _ending(model: Model, goal: Goal, group: Group, starts: int) -> Ending:
    rows = group.rows
    share = float(rows.counts.sum() / starts)
    if not share:  # a mean over no starts is one over the rows
        rows = rows._replace(counts=np.ones_like(rows.counts))
    logs, margins = rows.centre[goal.deciding(rows, 1)[0]], goal.margins(rows, 1)[0]
    return Ending(
        group.kind,
        ByAgent(model, model.game.linear(logs)),
        ByAgent(model, logs),
        share,
        float(goal.values(rows, 1)[0]),
        _error_of_value(goal, rows),
        read_only(margins),
        not goal.shortfalls(margins).any(),
    )
