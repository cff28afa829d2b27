"""What a memory stores, how well it recalls that, and what else it settles in."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from hopfield.common.formats import share_within
from hopfield.landscapes.basins import landscape
from hopfield.landscapes.result import Landscape
from hopfield.memories.completion import Completion, complete
from hopfield.memories.recall import MOST_EXACT_AGENTS, Recall, recall
from hopfield.networks.generators import random_stream
from hopfield.networks.network import Network
from hopfield.plots import pictures
from hopfield.reporting.layouts import completion_blocks, layout, recall_blocks
from hopfield.reporting.pages import PAGE_ROWS, figure
from hopfield.reporting.results import SavedReport
from hopfield.text.landscapes import attractors
from mads.common.documents.document import Block, Bullets, Paragraph, Section
from mads.common.provenance import Provenance
from mads.common.runtime import progress
from mads.common.status import Status, weakest
from mads.common.wording import counted

if TYPE_CHECKING:
    import pandas as pd

# For a memory that is too large to follow all states. Each puts a share within 6% or better.
CUES_A_LEVEL, _RANDOM_STARTS = 300, 1000
_EXAMPLE_NOISE = 0.2


@dataclass(frozen=True, eq=False, repr=False)
class MemoryReport(SavedReport):
    """A memory's `recall`, the `completion` of some example cues, and its `landscape` from random starts."""

    recall: Recall
    completion: Completion
    landscape: Landscape
    provenance: Provenance = field(repr=False)

    @property
    def status(self) -> Status:
        return weakest([self.recall.status, self.completion.status, self.landscape.status])

    @property
    def method(self) -> str:
        return self.recall.method

    def __repr__(self) -> str:
        return f"<MemoryReport on {self.landscape.network!r}>"

    def findings(self) -> list[str]:
        found = self.landscape
        stored = share_within(found.stored_share, found.share_interval(found.stored_share))
        spurious = counted(len(pictures.spurious_states(found)), "spurious attractor")
        others = (
            f"There {'is' if spurious.startswith('1 ') else 'are'} {spurious}."
            if found.exact
            else f"The runs met {spurious}."
        )
        return [
            self.recall.summary(),
            f"A random start ends in a pattern or its reverse with probability {stored}. {others}",
        ]

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each level of noise."""
        return self.recall.to_pandas()


def memory_report(network: Network, update: str, ties: str, samples: int | None, seed: int) -> MemoryReport:
    """The arguments are those of `report`."""
    cues = starts = samples
    if samples is None and network.size > MOST_EXACT_AGENTS:
        cues, starts = CUES_A_LEVEL, _RANDOM_STARTS
    with progress.stage("Recalling the patterns"):
        recalled = recall(network, update=update, ties=ties, samples=cues, seed=seed)
        examples = complete(network, _example_cues(network, seed), update=update, ties=ties, samples=cues, seed=seed)
    with progress.stage("Finding spurious states"):
        found = landscape(network, update=update, ties=ties, samples=starts, seed=seed)
    return MemoryReport(
        recalled, examples, found, Provenance(found.provenance.parameters, found.provenance.tolerances, seed)
    )


def _example_cues(network: Network, seed: int) -> np.ndarray:
    """The first patterns with their second half unknown, and the same with some agents flipped."""
    patterns, agents = network.patterns[: pictures.ACROSS // 2], np.arange(network.size)
    halves = np.where(agents < network.size / 2, patterns, np.nan)
    signs = np.where(agents < round(_EXAMPLE_NOISE * network.size), -1, 1)
    noisy = patterns * random_stream(seed, 15).permuted(np.tile(signs, (len(patterns), 1)), axis=1)
    return np.concatenate([halves, noisy]).reshape(-1, *network.shape or [network.size])


@layout.register
def _page(result: MemoryReport) -> Section:
    found, network = result.landscape, result.landscape.network
    caption = f"The stored patterns (up to {pictures.MOST_PICTURES}), dark where an agent plays +."
    if network.shape is None:
        caption += " The agents are wrapped into a square, row by row."
    stored = figure("patterns", pictures.plot_memories, network, caption)
    examples = f"The cues are the first patterns with one half unknown, and the same with {_EXAMPLE_NOISE:.0%} flipped."
    ends: list[Block] = [*attractors.table(found, PAGE_ROWS), Paragraph(attractors.basis(found))]
    if pictures.spurious_states(found):
        caption = "The spurious attractors with the largest basins. A mix is the majority of these signed patterns."
        ends.insert(0, figure("spurious", pictures.plot_spurious, found, caption))
    sections: list[Block] = [
        Section("Findings", [Bullets(result.findings()), stored]),
        Section("Recall", recall_blocks(result.recall)[1:]),
        Section("Cues", [Paragraph(examples), *completion_blocks(result.completion)[1:]]),
        Section("From random starts", ends),
    ]
    return Section(f"Memory: {network.title}" if network.title else "A memory", sections)
