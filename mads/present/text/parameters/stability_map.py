"""The curves and the regions of a stability map in two parameters."""

from collections import Counter

from mads.analysis.bifurcations.plane.stability_map import StabilityMap
from mads.analysis.bifurcations.result import NAMES
from mads.common.documents.document import Block, Bullets, Paragraph, Table
from mads.common.wording import counted


def summary(found: StabilityMap) -> str:
    kinds = Counter(NAMES[curve.kind].removesuffix(" point") for curve in found.curves)
    curves = ", ".join(counted(count, f"{kind} curve") for kind, count in kinds.items()) or "no bifurcation"
    ranges = " and ".join(f"{span.name} from {span.low:g} to {span.high:g}" for span in found.spans)
    return f"For {ranges}, continuation found {curves}, and {counted(len(found.regions), 'region')}."


def blocks(found: StabilityMap) -> list[Block]:
    parts: list[Block] = [Paragraph(f"{summary(found)} The curves are numerical.")]
    if found.undecided:
        parts.append(Bullets(found.undecided))
    header = [*(span.name for span in found.spans), "Fixed points", "Stable", "Count", "Area"]
    rows = [
        [
            *(f"{value:.4g}" for value in region.values),
            str(region.fixed_points),
            str(region.stable),
            "proved" if region.complete else "numerical",
            f"{region.share:.1%}",
        ]
        for region in found.regions
    ]
    parts.append(Table(header, rows, "Each region, with the point at which its fixed points were counted.", "rrrrlr"))
    return parts
