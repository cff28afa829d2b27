"""A pathway in words."""

from hopfield.common.formats import ROWS, Column, first_rows, sentences, share, state_cell
from hopfield.landscapes.pathways import Pathway
from hopfield.text.landscapes.columns import about_network, units_cell
from mads.common.documents.document import Block, Paragraph
from mads.common.wording import counted


def blocks(pathway: Pathway) -> list[Block]:
    how = f"{pathway.status.capitalize()}, from all {2**pathway.network.size:,} states."
    basis = sentences(how, about_network(pathway.network, pathway.landscape.rule.describe()))
    return [Paragraph(summary(pathway)), *table(pathway), Paragraph(basis)]


def summary(pathway: Pathway) -> str:
    attractor, steps = pathway.attractor, counted(len(pathway.steps) - 1, "step")
    opening = f"Attractor no. {attractor.number} draws {share(attractor.basin)} of all starts."
    if pathway.landscape.rule.deterministic:
        route = f"The path from {pathway.start}" if pathway.start else "The busiest path"
        return f"{opening} {route} reaches it in {steps}."
    route = f"The likeliest path from {pathway.start}" if pathway.start else "The busiest path"
    return f"{opening} {route} has {steps}. A run keeps to all of it with probability {share(pathway.chance)}."


def table(pathway: Pathway, rows: int = ROWS) -> list[Block]:
    shown = pathway.steps[:rows]
    columns: list[Column] = [
        ("Step", "r", [str(number) for number in range(len(shown))]),
        ("State", "l", [state_cell(step.state) for step in shown]),
        ("Active units", "l", [units_cell(step.active) for step in shown] if pathway.network.named else []),
        ("Traffic", "r", [f"{step.traffic:.4g}" for step in shown]),
    ]
    if pathway.landscape.rule.deterministic:
        caption = "A state's traffic is the share of all starts that pass through it on their way to the attractor."
    else:
        caption = (
            "A state's traffic is its mean number of visits from a random start, by runs that end in the attractor."
        )
    return first_rows(columns, len(pathway.steps), caption)
