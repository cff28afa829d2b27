"""Documents for the experiment, the tests of its claims, and the census."""

from hopfield.plots import surveys
from hopfield.reporting.layouts import layout
from hopfield.reporting.pages import figure
from hopfield.studies.claims import Verification
from hopfield.studies.classes import Census
from hopfield.studies.paper import Experiment
from hopfield.text.studies.census import table
from hopfield.text.studies.experiment import readings_table, sweep_table
from mads.common.documents.document import Block, Figure, Paragraph, Section

_SOURCE = Paragraph(
    "The experiment is that of Davies, Watson, Mills, Buckley and Noble, “If You Can't Be With the One You Love, Love "
    "the One You're With: How Individual Habituation of Agent Interactions Improves Global Utility”."
)


def _sweep_figure(result: Experiment) -> Figure:
    caption = "The percentile against the learning rate, with its 95% interval, at the same total change of weights."
    return figure("rates", surveys.plot_rates, result, caption)


@layout.register
def _experiment(result: Experiment) -> Section:
    caption = (
        "The first network's true total utility before learning (blue), during it (green) and after it (red). "
        "Panels (a) and (c) show how ten relaxations begin."
    )
    panels = figure("panels", surveys.plot_experiment, result, caption)
    blocks: list[Block] = [Section("Findings", [Paragraph(result.summary()), panels, _SOURCE])]
    if result.readings:
        blocks.append(Section("Other protocols", [readings_table(result)]))
    if result.sweep:
        blocks.append(Section("The learning rate", [_sweep_figure(result), sweep_table(result)]))
    return Section("The habituation experiment", blocks)


@layout.register
def _verification(result: Verification) -> Section:
    summary, verdicts, *sections = result.blocks()
    blocks = [Section("Findings", [summary, verdicts, _SOURCE]), *sections, _sweep_figure(result.experiment)]
    return Section("Claims about habituating networks", blocks)


@layout.register
def _census(result: Census) -> Section:
    caption = "One disc for each class, larger for larger classes. Learning helps those above the line."
    shares = figure("shares", surveys.plot_census, result, caption)
    blocks = [Section("Findings", [Paragraph(result.summary()), shares]), Section("The classes", [table(result)])]
    return Section(f"All complete ±1 networks of {result.agents} agents", blocks)
