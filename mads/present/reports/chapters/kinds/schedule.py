"""A model that depends on time: its orbit over the diagram of the parameter that moves."""

import numpy as np

from mads.analysis.bifurcations.diagram import bifurcations
from mads.common.documents.document import Figure, Paragraph, Text
from mads.common.documents.figures import figure_of
from mads.common.runtime import progress
from mads.compile.binding import Binding
from mads.models.expressions.parsing import symbol
from mads.models.expressions.printing import as_text
from mads.models.kinds.variables import CLOCK
from mads.models.spec.schedules import schedule_of
from mads.present.plots.orbits.schedules import plot_schedule
from mads.present.reports.chapter import Chapter
from mads.present.reports.study import Study
from mads.present.text.parameters import diagram as diagram_text

TITLE = "The schedule"
_LISTED = 12  # bifurcations
_WIDEST = 1e3  # the ratio of the ends of a positive parameter's range; near 0 a diagram tells nothing new


def write(study: Study) -> Chapter | None:
    model = study.model
    if not model.depends_on_time or model.densities:
        return None
    orbit, (frozen, name, course) = study.orbit, schedule_of(model)
    values = Binding([[course.xreplace(model.substitutions)]], [symbol(CLOCK)]).parameters(orbit.times[:, None])[:, 0]
    low, high = (float(f"{end:.6g}") for end in (values.min(), values.max()))
    if not (np.isfinite(values).all() and low < high):
        return None
    with progress.stage("Following the fixed points along the schedule"):
        span = (max(low, high / _WIDEST) if low > 0 else low, high)
        diagram = bifurcations(frozen, {name: span}, time_limit=study.time_limit, seed=study.seed)
    held: Text = as_text(symbol(name))
    moving: Text = "Time" if name == CLOCK else [held, " = ", as_text(course)]
    caption: Text = ["The orbit, from the red square, over the fixed points that each fixed value of ", held, " has."]
    figure = Figure("schedule", figure_of(plot_schedule, diagram, orbit, values), caption)
    opening: Text = [moving, f" moves between {low:.4g} and {high:.4g} up to t = {orbit.times[-1]:g}."]
    lag = ""
    if any(point.kind == "fold" for point in diagram.bifurcations):
        lag = " Where stable branches overlap, the orbit keeps to the one that it came by, so its past matters."
    blocks = [Paragraph([opening, lag]), figure, *diagram_text.blocks(diagram, _LISTED)]
    return Chapter(blocks, [[opening, " ", diagram.summary()]], figure)
