"""The stable limit cycles that orbits led to."""

from mads.analysis.attractors.cycles import LimitCycles
from mads.common.documents.document import Block, Paragraph, Table
from mads.common.wording import counted


def summary(found: LimitCycles) -> str:
    unsettled = f" By then {found.unsettled:,} had reached no attractor." if found.unsettled else ""
    return (
        f"{counted(found.starts, 'orbit')}, followed to t = {found.until:.6g}, led to "
        f"{counted(len(found), 'stable limit cycle')}.{unsettled} The search is sampled, so others may exist."
    )


def blocks(found: LimitCycles) -> list[Block]:
    parts: list[Block] = [Paragraph(summary(found))]
    rows = []
    for number, (cycle, starts) in enumerate(zip(found.cycles, found.reached, strict=True), 1):
        exponents = ", ".join(f"{exponent:.7g}" for exponent in cycle.floquet_exponents)
        rows.append([str(number), f"{cycle.period:.10g}", exponents, str(starts)])
    if rows:
        parts.append(Table(["#", "Period", "Floquet exponents", "Starts"], rows, align="rrlr"))
    return parts
