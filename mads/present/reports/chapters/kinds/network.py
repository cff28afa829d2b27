"""Costly links: the network that emerges."""

from mads.common.documents.document import Figure, Paragraph
from mads.common.documents.figures import figure_of
from mads.common.wording import counted
from mads.present.plots.orbits.networks import open_chances, plot_network
from mads.present.reports.chapter import Chapter
from mads.present.reports.study import Study

TITLE = "The network that emerges"


def write(study: Study) -> Chapter | None:
    if not any("~" in name for name in study.model.names):
        return None
    orbit = study.long_orbit
    chances = open_chances(orbit)
    if not chances:
        return None
    kept = sum(over_time[-1] > 0.5 for over_time in chances.values())
    finding = f"On one orbit, {kept:,} of {counted(len(chances), 'link')} {'is' if kept == 1 else 'are'} more likely "
    finding += f"open than closed at t = {orbit.times[-1]:g}."
    caption = "The links at the start and the end of one orbit. A line's width is the chance that both ends are open."
    figure = Figure("network", figure_of(plot_network, orbit), caption)
    return Chapter([Paragraph(finding), figure], key_figure=figure)
