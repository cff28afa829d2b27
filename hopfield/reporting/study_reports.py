"""Documents for the experiment, the tests of its claims, and the census."""

from hopfield.plots import surveys
from hopfield.reporting.pages import figure
from hopfield.studies.claims import Verification
from hopfield.studies.classes import Census
from hopfield.studies.paper import Experiment
from mads.common.document import Block, Document, Figure, Paragraph, Section, reproduction
from mads.common.figures import TEXT_WIDTH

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
    return figure("rates", lambda axes: surveys.rate_sweep(axes, result), caption, size=(4.8, 3.0))


def _experiment(result: Experiment) -> list[Block]:
    caption = (
        "The first network's true total utility before learning (blue), during it (green) and after it (red). "
        "Panels (a) and (c) show how ten relaxations begin."
    )
    panels = figure("panels", lambda a: surveys.four_panels(a, result), caption, grid=(2, 2), size=(TEXT_WIDTH, 5.0))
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
    shares = figure("shares", lambda axes: surveys.class_shares(axes, result), caption, size=(3.8, 3.6))
    return [Section("Findings", [Paragraph(result.summary()), shares]), Section("The classes", [result.table()])]
