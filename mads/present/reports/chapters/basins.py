"""The share of the starts that each attractor draws."""

from mads.analysis.attractors.basins.result import Basins, Share
from mads.analysis.states.starts import has_random_starts
from mads.common.documents.document import Block, Figure, Paragraph
from mads.common.documents.figures import figure_of
from mads.common.wording import listed
from mads.present.plots.basins import has_picture, plot_basins, plot_shares
from mads.present.reports.chapter import Chapter
from mads.present.reports.outcomes import is_foregone, is_merely_slow, outcomes, sample
from mads.present.reports.study import Study

TITLE = "Basins"
_LISTED = 10


def write(study: Study) -> Chapter | None:
    """None where all starts fare alike, which the report's opening has said."""
    if not has_random_starts(study.model) or study.model.depends_on_time or is_foregone(study):
        return None
    found = sample(study)
    unreached = [str(end.number) for end in outcomes(study) if end.share and not end.share.count]
    if not is_divided(found) and not (unreached and found.attractors):
        return None
    blocks: list[Block] = found.blocks()
    if unreached and not {"fixed point", "undecided"} & set(found.behaviours):  # else the starts may yet reach them
        names = listed(unreached if len(unreached) <= _LISTED else [*unreached[:_LISTED], "others"])
        most = Share(0, found.unsettled.total).interval[1]
        missed = f"No start reached the stable fixed {'points' if len(unreached) > 1 else 'point'} {names}."
        blocks.append(Paragraph(f"{missed} Such a basin holds under {most:.1%}, with 95% confidence."))
    return Chapter(blocks)


def is_divided(found: Basins) -> bool:
    return len(found.attractors) + bool(found.unsettled.count and not is_merely_slow(found)) > 1


def basins_figure(found: Basins, resolution: int | None = None) -> Figure:
    if has_picture(found.model):
        caption = "Each start on a grid has the colour of the attractor that it reaches. The shares are the sample's."
        return Figure("basins", figure_of(plot_basins, found, resolution=resolution), caption)
    return Figure("basins", figure_of(plot_shares, found), "The share of each basin, with its 95% interval.")
