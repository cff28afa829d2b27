"""Continuous actions: the densities at the fixed points."""

from mads.common.documents.document import Figure
from mads.common.documents.figures import figure_of
from mads.present.plots.orbits.densities import plot_densities
from mads.present.reports.chapter import Chapter
from mads.present.reports.study import Study

TITLE = "Densities"


def write(study: Study) -> Chapter | None:
    points = study.points if study.model.densities else None
    if not points:
        return None
    caption = "The densities at the fixed points, numbered as in their table."
    if any(point.dimension for point in points):
        caption += " Of a continuum, one member is drawn."
    figure = Figure("densities", figure_of(plot_densities, points), caption)
    return Chapter([figure], key_figure=figure)
