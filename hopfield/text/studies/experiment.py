"""The paper's experiment in words."""

from hopfield.learning.schedule import PAPER_AGENTS
from hopfield.studies.paper import PUBLISHED_PERCENTILE, Experiment, Outcome
from mads.common.documents.document import Block, Paragraph, Table
from mads.common.wording import counted


def blocks(result: Experiment) -> list[Block]:
    tables = [table for table in (readings_table(result), sweep_table(result)) if table.rows]
    return [Paragraph(summary(result)), *tables]


def summary(result: Experiment) -> str:
    return (
        f"Utility after learning lies on average at percentile {result.percentile.text()} of the utilities before. "
        f"The paper reports {PUBLISHED_PERCENTILE} for {PAPER_AGENTS} agents. In {result.outcome.single_attractor} of "
        "the runs, all later relaxations ended in one state or its mirror image. Sampled, on "
        f"{counted(len(result.runs), 'network')} of {result.agents} agents. Brackets hold 95% intervals."
    )


def readings_table(result: Experiment) -> Table:
    rows = [
        [outcome.schedule.protocol, outcome.schedule.details.description, *_cells(outcome)]
        for outcome in result.readings
    ]
    caption = (
        "The paper's text can be read in several ways, and a matching figure does not single out its program. "
        "A short relaxation may stop before it comes to rest."
    )
    return Table(["Protocol", "Meaning", "Percentile", "One end state"], rows, caption, "llrr")


def sweep_table(result: Experiment) -> Table:
    rows = [
        [f"{float(outcome.schedule.rate):g}", f"{outcome.schedule.relaxations:,}", *_cells(outcome)]
        for outcome in result.sweep
    ]
    caption = "Other rates, each for as many relaxations as make the same total change."
    return Table(["Rate", "Relaxations", "Percentile", "One end state"], rows, caption, "rrrr")


def _cells(outcome: Outcome) -> list[str]:
    return [outcome.percentile.text(), f"{outcome.single_attractor} of {len(outcome.runs)}"]
