"""A regulatory network's attractors, and the flow into the largest."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from hopfield.landscapes import pathways
from hopfield.landscapes.basins import landscape
from hopfield.landscapes.pathways import Pathway, pathway
from hopfield.landscapes.result import Landscape
from hopfield.networks.regulatory.network import RegulatoryNetwork
from hopfield.plots import structure
from hopfield.reporting.layouts import layout, pathway_blocks
from hopfield.reporting.pages import PAGE_ROWS, figure
from hopfield.reporting.results import SavedReport
from hopfield.text.landscapes import attractors
from mads.common.documents.document import Block, Bullets, Equations, Math, Paragraph, Section, Text
from mads.common.provenance import Provenance
from mads.common.status import Status, weakest

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class RegulatoryReport(SavedReport):
    """There is no `pathway` if the `landscape` is sampled, or has over 20 units."""

    landscape: Landscape
    pathway: Pathway | None

    @property
    def status(self) -> Status:
        return weakest(part.status for part in (self.landscape, self.pathway) if part)

    @property
    def method(self) -> str:
        return self.landscape.method

    @property
    def provenance(self) -> Provenance:
        return self.landscape.provenance

    def __repr__(self) -> str:
        return f"<RegulatoryReport on {self.landscape.network!r}>"

    def findings(self) -> list[str]:
        return [part.summary() for part in (self.landscape, self.pathway) if part]

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each attractor."""
        return self.landscape.to_pandas()


def regulatory_report(
    network: RegulatoryNetwork, update: str, ties: str, samples: int | None, seed: int
) -> RegulatoryReport:
    """The arguments are those of `report`."""
    if samples is None and network.size <= pathways.MAX_AGENTS:
        traced = pathway(network, update=update, ties=ties)
        return RegulatoryReport(traced.landscape, traced)
    return RegulatoryReport(landscape(network, update=update, ties=ties, samples=samples, seed=seed), None)


@layout.register
def _page(result: RegulatoryReport) -> Section:
    found, network = result.landscape, result.landscape.network
    states = figure("states", structure.plot_minima, found, "The largest attractors, dark where a unit is active.")
    listing = [states, *attractors.table(found, PAGE_ROWS), Paragraph(attractors.basis(found))]
    sections: list[Block] = [Section("Findings", [Bullets(result.findings()), *listing])]
    if result.pathway:
        sections.append(Section("The flow into the largest attractor", pathway_blocks(result.pathway)[1:-1]))
    return Section(f"Regulatory network: {network.title or 'attractors'}", [*sections, _model(found)])


def _model(found: Landscape) -> Section:
    text: list[Text] = [
        "Each unit ",
        Math("x_i"),
        " is 0 or 1. When its turn comes, it becomes 1 if its input ",
        Math("f_i"),
        " is positive, and 0 if that is negative. The arrow from ",
        Math("j"),
        " to ",
        Math("i"),
        " has the weight ",
        Math("a_{ij}"),
        ", and the threshold is ",
        Math(r"\theta_i"),
        ".",
    ]
    caption = "The arrows, from a column's unit to a row's. Red activates, and blue inhibits."
    arrows = figure("arrows", structure.plot_weights, found.network, caption)
    return Section("The model", [Paragraph(text), Equations([r"f_i &= \sum_j a_{ij} x_j - \theta_i"]), arrows])
