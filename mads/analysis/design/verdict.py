"""A close look at one choice of parameters: all its fixed points, many starts, and long time averages."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from mads.analysis.attractors.chaos.exponents import measure
from mads.analysis.attractors.finder.screening import TOLERANCE, Outcomes, logs_at, positions, time_units
from mads.analysis.design.approach import Approach, approach
from mads.analysis.design.judge import Judge
from mads.analysis.equilibria.result import FixedPoints
from mads.analysis.equilibria.search import fixed_points
from mads.analysis.states.by_agent import ByAgent
from mads.common.frozen import FrozenMapping, read_only
from mads.common.results import Record
from mads.models.game.game import Floats
from mads.models.spec.model import Model
from mads.numeric.system import System

_NAMING_TIME = 20_000  # units of time
_SAME_POINT, _SAME_CENTRE, _SAME_MEAN, _CREEP = 1e-6, 0.02, 1e-4, 1e-3
_SEARCH_SECONDS = 30.0


@dataclass(frozen=True, eq=False)
class Ending:
    """An attractor. Where play keeps moving, `state` and `value` are time averages, and `error` estimates the value's.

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
    """`complete` is true only when it is proved that play can end nowhere but at the `attractors`.

    `settling_time` is that after which orbits have made 99% of their way, in the first formula that depends on play.
    """

    model: Model
    values: Mapping[str, float]
    value: float
    margins: Floats
    feasible: bool
    attractors: tuple[Ending, ...]
    complete: bool
    fixed_points_complete: bool
    approach: Approach = field(repr=False)
    logs: Floats = field(repr=False)  # [attractor, action], a point of each
    json_keys = ("settling_time",)

    @property
    def settling_time(self) -> float | None:
        return self.approach.settling_time


def verdict_on(model: Model, values: Floats, judge: Judge) -> Verdict:
    """`model` has the `values`. Its stable fixed points count even where no start reaches them."""
    goal, system = judge.goal, judge.faces.system
    points = fixed_points(model, time_limit=_SEARCH_SECONDS, seed=judge.seed)
    stable = np.reshape([point.log_state.flat for point in points if point.stability == "stable"], (-1, system.actions))
    found = judge.outcomes(values[None], judge.final, stable)
    found = _with_points(judge, values, found.rows(goal.counted(found, 1)), points)
    unit = float(time_units(system, values[None])[0])
    kinds, found = _merged(
        system, [_kind(model, found, row, unit, judge.seed) for row in range(len(found.owner))], found
    )
    endings = [
        Ending(
            kind,
            ByAgent(model, np.exp(logs)),
            ByAgent(model, logs),
            share,
            own[0],
            errors[0],
            read_only(own[1:]),
            not goal.shortfalls(own[1:]).any(),
        )
        for kind, logs, share, own, errors in zip(
            kinds, found.centre, found.share, found.means, found.errors, strict=True
        )
    ]
    is_decided = found.is_still.all() and all(point.stability != "neutral" and not point.dimension for point in points)
    return Verdict(
        model,
        FrozenMapping({span.name: value for span, value in zip(judge.faces.spans, values.tolist(), strict=True)}),
        float(goal.values(found, 1)[0]),
        read_only(goal.slacks(found, 1)[0]),
        bool(goal.scores(found, 1, wary=False).violation[0] == 0),
        tuple(sorted(endings, key=lambda ending: -ending.share)),
        bool(points.complete and is_decided and points.convergence),
        points.complete,
        approach(model, judge, values, found),
        read_only(found.logs),
    )


def _with_points(judge: Judge, values: Floats, found: Outcomes, points: FixedPoints) -> Outcomes:
    """An orbit that creeps towards a fixed point takes its exact place, and a stable point counts in any case."""
    system = judge.faces.system
    for point in (point for point in points if point.stability != "unstable" and not point.dimension):
        logs, means = point.log_state.flat, judge.goal.formulas(point.log_state.flat, values)
        gaps = np.abs(positions(system, found.centre) - positions(system, logs)).max(axis=1)
        near = found.is_still & (gaps <= np.where(found.is_solved, _SAME_POINT, _CREEP))
        found.logs[near], found.centre[near], found.means[near], found.errors[near] = logs, logs, means, 0
        if point.stability == "stable" and not near.any():
            found = found.joined(Outcomes.at_rest(found.owner[:1], logs[None], means[None]))
    return found


def _kind(model: Model, found: Outcomes, row: int, unit: float, seed: int) -> str:
    if found.is_still[row]:
        return "fixed point"
    spectrum = measure(model, found.logs[row], np.ceil(_NAMING_TIME * unit), 0, TOLERANCE / 100, None, seed)
    return spectrum.behaviour + (f" of period {spectrum.period:.4g}" if spectrum.period else "")


def _merged(system: System, kinds: list[str], found: Outcomes) -> tuple[list[str], Outcomes]:
    """Orbits of one kind whose averages agree within their errors are on one attractor, and are pooled."""
    groups, places = list[list[int]](), positions(system, found.centre)

    def is_same(first: int, row: int) -> bool:
        noise = _SAME_MEAN + 6 * np.nan_to_num(found.errors[[own == kinds[row] for own in kinds]], posinf=0).max(axis=0)
        is_near = np.abs(places[row] - places[first]).max() <= (_SAME_POINT if found.is_still[row] else _SAME_CENTRE)
        return (
            kinds[first] == kinds[row] and is_near and np.allclose(found.means[row], found.means[first], 0, noise, True)
        )

    for row in range(len(kinds)):
        group = next((group for group in groups if is_same(group[0], row)), None)
        groups.append([row]) if group is None else group.append(row)
    firsts = [group[0] for group in groups]
    pooled = found.rows(firsts)._replace(
        centre=np.where(
            found.is_still[firsts, None],
            found.centre[firsts],
            logs_at(system, np.array([places[group].mean(axis=0) for group in groups])),
        ),
        share=np.array([found.share[group].sum() for group in groups]),
        means=np.array([found.means[group].mean(axis=0) for group in groups]),
        errors=np.array([found.errors[group].mean(axis=0) for group in groups]),
    )
    return [kinds[first] for first in firsts], pooled
