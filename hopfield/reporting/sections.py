"""The sections of a network's report."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from hopfield.common.formats import ROWS, Column, first_rows
from hopfield.common.results import is_game
from hopfield.comparison.course import Course
from hopfield.comparison.result import Comparison
from hopfield.comparison.trials import Trials
from hopfield.landscapes.barriers import Barriers
from hopfield.learning.habituation import Learning
from hopfield.networks.network import Network
from hopfield.plots import learning as learning_plots
from hopfield.plots import reshaping, structure, trees
from hopfield.plots.marks import BARS, MOST_NAMES
from hopfield.reporting.pages import PAGE_ROWS, figure, side_by_side
from hopfield.text.landscapes import attractors
from hopfield.text.learning.comparison import changes_table
from mads.common.documents.document import Block, Equations, Figure, Math, Paragraph, Section, Text

_LEAVES = 20


def trials_figure(trials: Trials) -> Figure:
    caption = "Where play ends on average after each run of learning, scored with the original weights."
    return figure("runs", learning_plots.plot_trials, trials, caption)


def panels_figure(run: Learning) -> Figure:
    caption = (
        "Before learning (blue), during it (green) and after it (red), scored with the original weights. "
        "Panels (a) and (c) show how ten relaxations begin."
    )
    return figure("panels", learning_plots.plot_learning, run, caption)


def course_figure(course: Course) -> Figure:
    caption = "The landscape as learning proceeds, scored with the original weights."
    return figure("course", learning_plots.plot_course, course, caption)


def change_figures(comparison: Comparison) -> list[Block]:
    caption = f"The attractors with the largest basins (up to {BARS}), from best to worst."
    crowded = reshaping.is_crowded(comparison)
    if crowded:
        caption = "The summed basins of the attractors of each quality, by what became of them."
    figures: list[Block] = [figure("fates", reshaping.plot_fates, comparison, caption)]
    if comparison.flows and not crowded:
        caption = (
            "Where each basin went. A band is the probability that one random start ends on its left before learning "
            "and on its right after."
        )
        figures.append(figure("flows", reshaping.plot_flows, comparison, caption))
    return figures


def changes(comparison: Comparison) -> Section:
    return Section("What changed", [*change_figures(comparison), *changes_table(comparison, PAGE_ROWS)])


def learning(course: Course) -> Section:
    run, order = course.learning, np.arange(course.learning.network.size)
    caption = "The weights before and after learning. A row holds those that its agent puts on the others."
    last = course.landscapes[-1]
    if len(order) > MOST_NAMES and last.attractors:
        order = np.argsort(last.attractors[last.basins.argmax()].spins[0], kind="stable")
        caption += " Agents are sorted by what they play in the largest attractor after learning."

    def weights(axes: Sequence[Axes]) -> None:
        before, after = (network.weights[np.ix_(order, order)] for network in (run.stages[0], run.network))
        matrices = {"before": before, "learned change": after - before, "perceived after": after}
        for panel, (title, matrix) in zip(axes, matrices.items(), strict=True):
            structure.plot_weights(matrix, panel, names=run.network.names).set_title(title)
            panel.figure.colorbar(panel.images[0], ax=panel, location="bottom", shrink=0.8, aspect=15)
            panel.tick_params(labelleft=panel is axes[0])

    heat_maps = side_by_side("weights", weights, caption, count=3, height=2.9)
    return Section("How the run went", [Paragraph(run.summary()), course_figure(course), heat_maps])


def shape(comparison: Comparison, found: Sequence[Barriers]) -> Section:
    fixed = [change for change in comparison.changes if len(change.attractor.spins) == 1]

    def both_trees(axes: Sequence[Axes]) -> None:
        numbers = {change.attractor.states[0]: change.number for change in fixed}
        optimal = {change.attractor.states[0] for change in fixed if change.optimal}
        for panel, tree, title in zip(axes, found, ("before", "after learning"), strict=True):
            trees.plot_disconnectivity(tree, panel, marked=optimal, numbers=numbers, leaves=_LEAVES).set_title(title)
        axes[1].set_ylabel("perceived energy")

    blocks: list[Block] = []
    if comparison.changes:
        blocks.append(
            figure("depth", reshaping.plot_depths, comparison, "Basins against quality, with the largest numbered.")
        )
    if not found:
        reason = "Barriers are left out: they need an energy, and room for all states."
        return Section("Depth and barriers", [*blocks, Paragraph(reason)])
    caption = (
        f"Disconnectivity graphs of the deepest minima (up to {_LEAVES}). Branches meet at the lowest energy at which "
        "single flips join them. Stars mark global optima of the original weights."
    )
    return Section("Depth and barriers", [*blocks, side_by_side("barriers", both_trees, caption, count=2, height=3.3)])


def landscapes(comparison: Comparison) -> Section:
    parts = [
        Section(
            title, [*attractors.table(side, PAGE_ROWS, comparison.numbers(side)), Paragraph(attractors.basis(side))]
        )
        for title, side in (("Before learning", comparison.before), ("After learning", comparison.after))
    ]
    return Section("Attractors", [*parts, *_agents(comparison)])


def _agents(comparison: Comparison) -> list[Section]:
    sides, network = (comparison.before, comparison.after), comparison.judge.network
    if not (is_game(network) and all(side.attractors for side in sides)):
        return []
    before, after = (side.agent_utilities()[:ROWS] for side in sides)
    # Four digits of the largest utility, and as many decimals in every cell.
    decimals = max(0, 3 - int(np.floor(np.log10(max(before.max(), after.max()) or 1))))
    columns: list[Column] = [("Agent", "l", list(network.names[:ROWS]))]
    for title, values in ("Before", before), ("After", after), ("Gain", after - before):
        columns.append((title, "r", [f"{value:z.{decimals}f}" for value in values]))
    caption = "Each agent's expected true utility, from a random start."
    return [Section("Who gains", first_rows(columns, network.size, caption))]


def model(network: Network) -> Section:
    game, has_energy = is_game(network), network.truth.symmetric
    payment: list[Text] = [
        ". A link pays its weight's size when it is satisfied, which gives the utility ",
        Math("u_i"),
    ]
    text: list[Text] = [
        f"{network.describe()}. Each agent chooses ",
        Math(r"s_i = \pm 1"),
        ", and its best response is the sign of its local field ",
        Math("f_i"),
        *(payment if game else ()),
        ". Learning adds ",
        Math("r s_i s_j"),
        " to the weights on which agents act, but not to the true ones that score them.",
    ]
    equations = [r"f_i &= \sum_j w_{ij} s_j + h_i"]
    if has_energy:
        equations.append(r"E &= -\frac{1}{2} \sum_{i,j} w_{ij} s_i s_j - \sum_i h_i s_i")
    if game:
        equations.append(
            r"u_i &= \frac{1}{2} \left( \sum_j \left| w_{ij} \right| + \left| h_i \right| + s_i f_i \right)"
        )
    return Section("The model", [Paragraph(text), Equations(equations), *map(Paragraph, network.notes)])
