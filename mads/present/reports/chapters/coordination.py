"""The chapter on how an orbit's agents coordinate."""

import numpy as np

from mads.analysis.orbits.coordination.summary import Measures, measures
from mads.common.documents.document import Block, Bullets, Figure, Strong
from mads.common.documents.figures import figure_of
from mads.present.plots.orbits.learners import plot_dispersion
from mads.present.reports.chapter import Chapter
from mads.present.reports.study import Study
from mads.present.text.narration import agent_name

TITLE = "Coordination"
_STILL_MOVING = 0.05  # a change in a probability
_IN_STEP = 0.9  # phase locking
_NEGLIGIBLE = 0.01  # bits
_MEANINGS = {
    "Dispersion": "is the entropy of the agents' mean play, less their mean entropy. It is 0 if they play alike.",
    "Phase locking": "is 1 if two agents rest, or cycle a constant angle apart, and 0 if they drift freely.",
    "Mutual information": "is what one agent's action tells about the other's, when the time is not known.",
    "The entropy rate": "is the surprise in each new leading action, given all before it.",
    "Excess entropy": "is what the sequence's past tells about its future.",
    "Statistical complexity": "is the memory that the best prediction needs.",
}


def write(study: Study) -> Chapter | None:
    """Over the second half of the orbit. None for a lone agent, and for an orbit that comes to rest."""
    if len(study.model.agents) < 2 or study.model.densities:
        return None
    orbit = study.long_orbit
    late = orbit.state.flat[-len(orbit.times) // 5 :, : study.model.offsets[-1]]
    if np.ptp(late, axis=0).max() <= _STILL_MOVING:
        return None
    found = measures(orbit, transient=(orbit.times[0] + orbit.times[-1]) / 2)
    blocks: list[Block] = [*found.blocks(), Bullets([[Strong(name), " ", text] for name, text in _MEANINGS.items()])]
    if any(group.series.std() > _NEGLIGIBLE for group in found.groups):
        blocks.append(dispersion_figure(found))
    return Chapter(blocks, _findings(found))


def dispersion_figure(found: Measures) -> Figure:
    caption = "Dispersion towards the end of the orbit. Its mean is dashed."
    return Figure("dispersion", figure_of(plot_dispersion, found), caption)


def _findings(found: Measures) -> list[str]:
    """Only agents who move in step are news."""
    locked = [pair for pair in found.pairs if (pair.phase_locking or 0) > _IN_STEP]
    return [
        f"On the orbit shown, {agent_name(pair.first)} and {agent_name(pair.second)} move in step: their phase "
        f"locking is {pair.phase_locking:.3f}, where 1 is perfect."
        for pair in sorted(locked, key=lambda pair: -(pair.phase_locking or 0))[:1]
    ]
