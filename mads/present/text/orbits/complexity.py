"""The randomness and the structure of a sequence of symbols."""

from mads.analysis.orbits.coordination.processes import Complexity
from mads.common.documents.document import Block, Paragraph, Table

HEADER = ("Symbols", "Entropy rate", "Excess entropy", "Statistical complexity", "Order", "States")


def summary(found: Complexity) -> str:
    return f"Estimates from one sequence of {found.length:,} symbols, in bits."


def blocks(found: Complexity) -> list[Block]:
    return [Paragraph(summary(found)), Table(HEADER, [cells(found)], align="rrrrrr")]


def cells(found: Complexity) -> list[str]:
    length = f"{found.length:,}"
    if found.entropy_rate is None:
        return [length, "undecided", "undecided", "undecided", "", ""]
    rate = f"{found.entropy_rate:.3f}"
    if found.error:
        rate += f" ± {found.error:.3f}"
    excess = f"{found.excess_entropy:.3f}"
    if found.statistical_complexity is None:
        return [length, f"≤ {rate}", f"≥ {excess}", "undecided", str(found.order), ""]
    return [length, rate, excess, f"{found.statistical_complexity:.3f}", str(found.order), str(found.states)]
