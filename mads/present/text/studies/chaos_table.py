"""Sato, Akiyama and Farmer's table beside its reproduction."""

from mads.analysis.studies.published import NUDGE, Cell, ChaosTable
from mads.common.documents.document import Block, Paragraph, Table
from mads.common.wording import counted

_VERDICTS = {True: "chaotic", False: "regular", None: "undecided"}


def summary(table: ChaosTable) -> str:
    return f"{table.agreements} of {len(table.cells)} verdicts agree with Sato, Akiyama and Farmer's table."


def blocks(table: ChaosTable) -> list[Block]:
    header = ["ε", "k", "Published", "Mean", "Spread", "Range", "Verdict", "Runs", "Agrees"]
    caption = (
        f"1000 × the largest Lyapunov exponent, in {counted(table.runs, 'numerical run')} to t = {table.until:g} "
        f"whose starts differ by {NUDGE:g}. Spread is their standard deviation, and Runs how many gave the "
        "verdict. The published figures are a second-hand transcription; those below 2 stand for 0."
    )
    return [Paragraph(summary(table)), Table(header, [_row(cell) for cell in table.cells], caption, "rrrrrrlr")]


def _row(cell: Cell) -> list[str]:
    figures = [f"{1000 * value:.1f}" for value in (cell.published, cell.mean, cell.spread)]
    extent = f"{1000 * cell.exponents.min():.1f} to {1000 * cell.exponents.max():.1f}"
    votes = f"{cell.verdicts.count(cell.chaotic)}/{len(cell.verdicts)}"
    agrees = "yes" if cell.agrees else "NO"
    return [f"{cell.eps:g}", str(cell.k), *figures, extent, _VERDICTS[cell.chaotic], votes, agrees]
