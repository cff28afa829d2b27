"""How much welfare learning loses against the best joint play."""

from mads.analysis.attractors.basins.result import Attractor
from mads.analysis.studies.welfare import MAX_SIZE, loss_at
from mads.present.reports.chapter import Chapter
from mads.present.reports.outcomes import outcomes
from mads.present.reports.study import Study

TITLE = "Welfare"
_NOTABLE = 0.05  # of the greatest welfare's size
_ROUNDING = 1e-9  # of the same


def write(study: Study) -> Chapter | None:
    """The opening mentions the loss only where it is large, and the best play is known for certain."""
    if study.model.game.variables or study.model.game.size > MAX_SIZE:
        return None
    ends = [(end.number, end.share if isinstance(end.share, Attractor) else end.point) for end in outcomes(study)]
    found = loss_at(study.model, [(number, end) for number, end in ends if end], study.seed)
    largest = max((attractor.loss for attractor in found.attractors), default=0)
    if largest <= _ROUNDING * abs(found.welfare):
        return None
    is_news = found.is_global and largest > _NOTABLE * abs(found.welfare)
    return Chapter(found.blocks(), [found.summary()] if is_news else [])
