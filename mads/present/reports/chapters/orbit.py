"""One orbit, drawn. Its portrait or its time series is the figure that opens a report."""

import numpy as np

from mads.analysis.states.by_agent import state_texts
from mads.common.documents.document import Figure, Paragraph
from mads.common.documents.figures import figure_of
from mads.models.kinds.parts import Agent
from mads.models.kinds.variables import Variable
from mads.present.plots.basins import has_picture, resolution_for
from mads.present.plots.frames import frames
from mads.present.plots.orbits.portraits import has_portrait
from mads.present.plots.orbits.series import MAX_PANELS, plot_space_time, plot_time_series
from mads.present.plots.overview import MAX_NUMBERED, plot_overview
from mads.present.reports.chapter import Chapter
from mads.present.reports.chapters.basins import is_divided
from mads.present.reports.outcomes import is_foregone, sample
from mads.present.reports.study import Study, if_possible
from mads.present.text.phrases import PHRASES

TITLE = "An orbit"
_NEAR_A_FACE = np.log(1e-6)
_PICTURE_SECONDS = 0.7  # nominal


def write(study: Study) -> Chapter:
    model, orbit = study.model, study.orbit
    figures = []
    if len(model.agents) > MAX_PANELS:
        caption = "Every agent's first action along one orbit."
        figures.append(Figure("space-time", figure_of(plot_space_time, orbit), caption))
    whose = f" of the first {MAX_PANELS} agents" if len(model.agents) > MAX_PANELS else ""
    caption = f"The probability of each action{whose} along one orbit." if model.is_plain else "One orbit over time."
    figures.append(Figure("time-series", figure_of(plot_time_series, orbit), caption))
    if has_portrait(model):
        figures.insert(len(figures) if _omits_agents(study) else 0, _portrait(study))
    if not model.densities and _returns_from_a_face(orbit.log_state.flat[:, : model.offsets[-1]]):
        caption = "The same orbit on a logarithmic scale, which shows the actions that are nearly extinct."
        figures.append(Figure("log-series", figure_of(plot_time_series, orbit, logarithmic=True), caption))
    return Chapter([_start(study), *figures], key_figure=figures[0])


def _start(study: Study) -> Paragraph:
    model, orbit = study.model, study.orbit
    starts = [f"{heading} = {text}" for heading, text in state_texts(orbit.model, orbit.log_state.flat[0]).items()]
    moving: list[Agent | Variable] = [*model.agents, *model.variables]
    drawn = [_is_drawn(part) and part.name not in (study.start or ()) for part in moving]
    if len(starts) < len(moving):
        starts.append("…")
    text = f"The orbit in the figures starts at {', '.join(starts)}"
    if all(drawn):
        return Paragraph(f"{text}, which was drawn at random.")
    if any(drawn):
        return Paragraph(f"{text}. What was given no start drew one at random.")
    return Paragraph(f"{text}.")


def _is_drawn(part: Agent | Variable) -> bool:
    return (part.domain.start if isinstance(part, Agent) and part.domain else part.start) is None


def _portrait(study: Study) -> Figure:
    model, orbit, points = study.model, study.long_orbit, study.points
    found = if_possible(sample, study) if has_picture(model) and not is_foregone(study) else None
    basins = found if found and is_divided(found) else None
    if not frames(model):
        caption = PHRASES[model.game.time].curve_on_a_line
    elif basins:
        caption = "Each start has the colour of the attractor that it reaches. One orbit runs from the red square."
        if points:
            caption += " Stable fixed points are filled."
    else:
        caption = f"One orbit, in blue, up to t = {orbit.times[-1]:g}."
        if len(frames(model)) > 1 or model.game.dimension - model.depends_on_time > 2:
            caption += " The picture is a projection, so the orbit may seem to cross itself."
            if _omits_agents(study):
                caption += " Only the agents with three or four actions are drawn."
    if 1 < len(points or ()) <= MAX_NUMBERED:
        caption += " Fixed points have the numbers of their table."
    resolution = resolution_for(basins, _PICTURE_SECONDS) if basins else None
    return Figure("portrait", figure_of(plot_overview, orbit, points, basins, resolution), caption)


def _omits_agents(study: Study) -> bool:
    sizes = set(study.model.game.sizes)
    return bool(sizes & {3, 4} and sizes - {3, 4})


def _returns_from_a_face(logs: np.ndarray) -> bool:
    """Whether an action all but dies, and then recovers. One that only fades needs no figure."""
    depths = np.nan_to_num(logs, neginf=0)
    lowest = np.minimum.accumulate(depths)
    return bool(((lowest < _NEAR_A_FACE) & (depths > lowest / 2)).any())
