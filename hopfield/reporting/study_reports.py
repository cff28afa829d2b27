"""Documents for the experiment, the tests of its claims, and the census."""

from hopfield.plots import surveys
from hopfield.studies.claims import Verification
from hopfield.studies.classes import Census
from hopfield.studies.paper import Experiment
from mads.common.document import Block, Document, Figure, Paragraph, Section, reproduction
from mads.common.figures import figure_of

_SOURCE = Paragraph(
    "The experiment is that of Davies, Watson, Mills, Buckley and Noble, “If You Can't Be With the One You Love, Love "
    "the One You're With: How Individual Habituation of Agent Interactions Improves Global Utility”."
)


def study_document(result: Experiment | Verification | Census, command: str) -> Document:
    """`command` is shown as the way to reproduce the result."""
    match result:
        case Experiment():
            title, blocks = "The habituation experiment", _experiment(result)
        case Verification():
            title, blocks = "Claims about habituating networks", _verification(result)
        case Census():
            title, blocks = f"All complete ±1 networks of {result.agents} agents", _census(result)
    return Document(title, [*blocks, reproduction(result.provenance, command)])


def _sweep_figure(result: Experiment) -> Figure:
    caption = "The percentile against the learning rate, with its 95% interval, at the same total change of weights."
    return Figure("rates", figure_of(surveys.plot_rates, result), caption)


def _experiment(result: Experiment) -> list[Block]:
    caption = (
        "The first network's true total utility before learning (blue), during it (green) and after it (red). "
        "Panels (a) and (c) show how ten relaxations begin."
    )
    panels = Figure("panels", figure_of(surveys.plot_experiment, result), caption)
    blocks: list[Block] = [Section("Findings", [Paragraph(result.summary()), panels, _SOURCE])]
    if result.readings:
        blocks.append(Section("Readings of the text", [result.readings_table()]))
    if result.sweep:
        blocks.append(Section("The learning rate", [_sweep_figure(result), result.sweep_table()]))
    return blocks


def _verification(result: Verification) -> list[Block]:
    summary, table, *sections = result.blocks()
    return [Section("Findings", [summary, table, _SOURCE]), *sections, _sweep_figure(result.experiment)]


def _census(result: Census) -> list[Block]:
    caption = "One disc for each class, larger for larger classes. Learning helps those above the line."
    shares = Figure("shares", figure_of(surveys.plot_census, result), caption)
    return [Section("Findings", [Paragraph(result.summary()), shares]), Section("The classes", [result.table()])]
