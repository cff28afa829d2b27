"""Drawn observations in words."""

from hopfield.common.formats import ROWS, Column, first_rows
from hopfield.temperature.draws import Draws
from mads.common.documents.document import Block, Paragraph
from mads.common.wording import counted


def blocks(draws: Draws) -> list[Block]:
    active = (draws.spins[..., :ROWS] > 0).mean(axis=(0, 1))
    columns: list[Column] = [("Unit", "l", draws.names[:ROWS]), ("Active", "r", [f"{part:.1%}" for part in active])]
    table = first_rows(columns, draws.network.size, "How often each unit is +.")
    return [Paragraph(summary(draws)), *table, Paragraph(f"By {draws.method}. {draws.network.describe()}.")]


def summary(draws: Draws) -> str:
    subjects, observations, _ = draws.spins.shape
    spacing = "independently" if draws.steps is None else f"{counted(draws.steps, 'step')} apart"
    whose = f" for each of {subjects:,} subjects" if subjects > 1 else ""
    return f"Drew {counted(observations, 'observation')}{whose}, {spacing}."
