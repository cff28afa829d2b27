"""The page that sets the table of Sato, Akiyama and Farmer beside its reproduction."""

from typing import Any

from mads.analysis.attractors.chaos.sections import section_from
from mads.analysis.orbits.simulation import TOLERANCE
from mads.analysis.studies import published
from mads.analysis.studies.published import ChaosTable
from mads.common.documents.document import Block, Figure, Paragraph
from mads.common.documents.figures import TEXT_WIDTH, figure_of, new_figure
from mads.present.plots.orbits.chaos import plot_chaos_table, plot_section

_PLANE, _SHOWN = "X[P] - X[R] + Y[P] - Y[R] = 0", ("X[R]", "Y[P]")
_SECTION_STARTS, _SECTION_TIME = (1, 2, 3, 4, 5, 8, 12, 16, 20, 24), 15_000
_SETTING = (
    "Two agents learn rock-paper-scissors with perfect memory (α = 0, β = 1). A tie pays ε to X and −ε to Y, so the "
    "game is zero-sum. X starts at (0.5, 0.01k, 0.5 − 0.01k), and Y at (0.5, 0.25, 0.25). The source is Table 1 of "
    "Sato, Akiyama and Farmer, PNAS 99, 4748 (2002)."
)


def table_blocks(table: ChaosTable) -> list[Block]:
    verdict, entries = table.blocks()
    comparison = "Each run's largest exponent, with the mean and standard deviation, beside the published figure."
    sections = (
        f"Poincaré sections at {_PLANE}, with a colour for each of k = {', '.join(map(str, _SECTION_STARTS))}. "
        "Tori leave curves, and chaotic orbits clouds. The curves overlap because each start has its own energy."
    )
    return [
        verdict,
        Paragraph(_SETTING),
        Figure("exponents", figure_of(plot_chaos_table, table), comparison),
        entries,
        Figure("sections", _draw_sections, sections),
    ]


def _draw_sections() -> Any:
    figure = new_figure(TEXT_WIDTH, 2.6)
    for eps, axes in zip(published.PUBLISHED, figure.subplots(1, 3, sharex=True, sharey=True), strict=True):
        model, starts = published.game(eps), map(published.log_start, _SECTION_STARTS)
        sections = [section_from(model, start, _SECTION_TIME, 0, _PLANE, TOLERANCE, 0) for start in starts]
        plot_section(sections, axes, _SHOWN).set_title(f"ε = {eps:g}")
        axes.label_outer()
    return figure
