"""The periods of a map's orbit over a range of one parameter."""

from itertools import groupby

import numpy as np

from mads.analysis.attractors.chaos.orbit_diagram import OrbitDiagram
from mads.common.documents.document import Block, Paragraph, Table

_SHOWN_PERIODS = 10


def summary(diagram: OrbitDiagram) -> str:
    span = diagram.span
    periods = [str(period) for period in np.unique(diagram.periods) if period]
    if len(periods) > _SHOWN_PERIODS:
        periods = [*periods[:_SHOWN_PERIODS], "..."]
    found = f"{'periods' if len(periods) > 1 else 'period'} {', '.join(periods)}" if periods else "no period"
    return (
        f"At {len(diagram.values):,} values of {span.name} from {span.low:g} to {span.high:g}, the "
        f"orbit from one start has {found} after {diagram.transient:,} steps, and does not repeat at "
        f"{(diagram.periods == 0).mean():.0%} of them."
    )


def blocks(diagram: OrbitDiagram) -> list[Block]:
    rows = []
    for period, stretch in groupby(zip(diagram.values, diagram.periods, strict=True), lambda pair: pair[1]):
        values = [value for value, _ in stretch]
        rows.append([f"{values[0]:.6g}", f"{values[-1]:.6g}", str(period or "none")])
    caption = "An orbit with no period is chaotic, quasi-periodic or still settling; `mads lyapunov` tells which."
    return [Paragraph(summary(diagram)), Table([f"{diagram.span.name} from", "to", "Period"], rows, caption, "rrr")]
