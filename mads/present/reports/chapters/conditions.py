"""Conditions for stability, in closed form."""

from dataclasses import replace

from mads.analysis.conditions.closed_forms import MAX_DIMENSION, is_unconditional, stability_conditions
from mads.present.reports.chapter import Chapter
from mads.present.reports.study import Study
from mads.symbolic.derive.conditions import PointConditions

TITLE = "Stability conditions"


def write(study: Study) -> Chapter | None:
    """With thresholds in the first varied parameter. None with variables, whose points take seconds to solve for."""
    if study.model.game.dimension > MAX_DIMENSION or not study.model.is_plain:
        return None
    found = stability_conditions(study.model, parameter=next(iter(study.vary or ()), None), points=study.points)
    telling = list(filter(_is_telling, found.points))
    return Chapter(replace(found, points=tuple(telling), omitted=0).blocks()) if telling else None


def _is_telling(point: PointConditions) -> bool:
    """Not a verdict that only repeats the table of fixed points, nor the conditions of an unstable point on a face."""
    if point.conditions is None or (is_unconditional(point) and point.fixed):
        return False
    return 0 not in point.state or all(condition.holds for condition in point.conditions)
