"""Stochastic agents beside their mean field, and the measures of an orbit."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from mads.analysis.orbits.coordination.summary import Measures
from mads.analysis.orbits.learners import Learning
from mads.common.arguments import takes_result
from mads.common.documents.figures import INK, TEXT_WIDTH, label, panels
from mads.present.plots.orbits.series import plot_time_series

_BAND: dict[str, Any] = {"linewidth": 3, "alpha": 0.25}
_MOST_GROUPS = 6
_MOST_TIMES = 2000  # more would fill the panel with ink


@takes_result
def plot_learning(run: Learning, axes: Axes | Sequence[Axes] | None = None) -> list[Axes]:
    """The learners' probabilities against time, over the mean field of their rule.

    run    the result of `learn`
    axes   one for each panel; by default a new figure
    """
    drawn = plot_time_series(run, axes)
    for agent, panel in zip(run.model.agents, drawn, strict=False):
        columns = dict(zip(map(label, agent.actions), run.mean_field.state[agent.name].T, strict=True))
        for line in list(panel.lines):
            expected = columns.get(str(line.get_label()))
            if expected is not None:
                panel.plot(run.times, expected, color=line.get_color(), zorder=1, **_BAND)
    actions = drawn[0].get_legend()
    if actions is not None:
        drawn[0].add_artist(actions)
        actions.set_clip_on(False)
    keys = [Line2D([], [], color=INK, linewidth=0.9), Line2D([], [], color=INK, **_BAND)]
    names = [f"Learners, {run.rule} rule", "Mean field"]
    drawn[0].legend(keys, names, loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0.2)
    return drawn


@takes_result
def plot_dispersion(measures: Measures, axes: Axes | None = None) -> Axes:
    """Each group's dispersion over the last 2000 recorded times, and its mean over all of them.

    measures   the result of `measures`
    axes       where to draw; by default a new figure
    """
    (panel,) = panels(axes, 1, 1, TEXT_WIDTH, 2.2)
    for group in measures.groups[:_MOST_GROUPS]:
        times, series = measures.times[-_MOST_TIMES:], group.series[-_MOST_TIMES:]
        (line,) = panel.plot(times, series, linewidth=0.8, label=label(group.label))
        panel.axhline(group.dispersion, color=line.get_color(), linewidth=0.8, linestyle="--")
    panel.set(xlabel=measures.model.game.time.axis_label, ylabel="Dispersion (bits)")
    panel.set_ylim(0, max(panel.get_ylim()[1] * 1.05, 0.01))
    panel.margins(x=0)
    if len(measures.groups) > 1:
        panel.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return panel
