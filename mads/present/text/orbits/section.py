"""The crossings of a Poincare section."""

from mads.analysis.attractors.chaos.sections import PoincareSection
from mads.common.documents.document import Block, Paragraph
from mads.common.wording import counted
from mads.present.text.orbits.trajectory import table


def summary(section: PoincareSection) -> str:
    span = f"From t = {section.transient:g} to {section.transient + section.until:g}"
    return f"{span}, the numerical orbit makes {counted(len(section), 'upward crossing')} of {section.plane}."


def blocks(section: PoincareSection) -> list[Block]:
    if not len(section):
        return [Paragraph(f"{summary(section)} It may have come to rest, or may stay on one side of the plane.")]
    return [Paragraph(summary(section)), table(section)]
