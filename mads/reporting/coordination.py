"""The chapter on how an orbit's agents coordinate."""

from mads.analysis.coordination.summary import Measures, measures
from mads.analysis.simulation import Trajectory
from mads.common.document import Block, Bullets, Figure, Paragraph, Section, Strong
from mads.common.errors import InputError
from mads.common.figures import figure_of
from mads.plots.learners import plot_dispersion
from mads.reporting.chapter import Chapter

_TITLE = "Coordination"
_NEGLIGIBLE = 1e-6  # bits
_MEANINGS = {
    "Dispersion": "is the entropy of the agents' mean play, less their mean entropy. It is 0 if they play alike.",
    "Phase locking": "is 1 if two agents rest, or cycle a constant angle apart, and 0 if they drift freely.",
    "Mutual information": "is what one agent's action tells about the other's, when the time is not known.",
    "The entropy rate": "is the surprise in each new leading action, given all before it.",
    "Excess entropy": "is what the sequence's past tells about its future.",
    "Statistical complexity": "is the memory that the best prediction needs.",
}


def coordination_chapter(orbit: Trajectory, transient: float | None = None) -> Chapter:
    """The measures from `transient` on, by default over the second half of the orbit. A map's must hold every step."""
    try:
        found = measures(orbit, transient=(orbit.times[0] + orbit.times[-1]) / 2 if transient is None else transient)
    except InputError as error:
        return Chapter([], Section(_TITLE, [Paragraph(f"Nothing was measured. {error}")]))

    blocks: list[Block] = [*found.blocks(), Bullets([[Strong(name), " ", text] for name, text in _MEANINGS.items()])]
    if any(group.series.std() > _NEGLIGIBLE for group in found.groups):
        blocks.append(
            Figure(
                "dispersion",
                figure_of(plot_dispersion, found),
                "Dispersion towards the end of the orbit. Its mean is dashed.",
            )
        )
    return Chapter(_findings(found), Section(_TITLE, blocks))


def _findings(found: Measures) -> list[str]:
    closest = max(found.pairs, key=lambda pair: pair.mutual_information, default=None)
    if closest is None or closest.mutual_information < _NEGLIGIBLE:
        return []
    locking = "" if closest.phase_locking is None else f", and their phase locking is {closest.phase_locking:.3f}"
    return [
        f"Along the orbit, the actions of {closest.first} and {closest.second} share "
        f"{closest.mutual_information:.2g} bits of information{locking}."
    ]
