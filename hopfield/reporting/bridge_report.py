"""The document that sets smooth fixed points beside discrete attractors."""

import re
from collections.abc import Sequence

from matplotlib.axes import Axes

from hopfield.bridging.crossing import Bridge
from hopfield.plots import smoothing
from hopfield.reporting.layouts import layout
from hopfield.reporting.pages import PAGE_ROWS, figure, side_by_side
from hopfield.text.bridge import attractors_table, searches_table
from mads.common.documents.document import (
    Block,
    Bullets,
    Equations,
    Math,
    Paragraph,
    Section,
    Text,
)

_RATIO = re.compile(r"(\bL\b(?: = (?:beta/alpha|\d(?:[\d.e+-]*\d)?))?)")


@layout.register
def _bridge(result: Bridge) -> Section:
    network = result.before.landscape.network
    caption = (
        "Lines count the strict attractors whose stable branch has begun. Dots count the stable points that a search "
        "found, which may include some that belong to no strict attractor."
    )
    counts = figure("counts", smoothing.plot_stable_counts, result, caption)
    attractors = [block for when in result.sides for block in attractors_table(result, when, PAGE_ROWS)]
    blocks: list[Block] = [
        Section("Findings", [Bullets(list(map(_typeset, result.findings()))), _branches(result)]),
        Section(
            "Fixed points as sensitivity grows", [counts, *(searches_table(result, when) for when in result.sides)]
        ),
    ]
    if attractors:
        blocks.append(Section("Where each attractor's stable point begins", attractors))
    blocks.append(Section("The model", _model(network.describe())))
    return Section(f"{network.title or 'A network'}: smooth learning beside best responses", blocks)


def _typeset(sentence: str) -> Text:
    parts = _RATIO.split(sentence)
    return [Math(part.replace("beta/alpha", r"\beta/\alpha"), part) if k % 2 else part for k, part in enumerate(parts)]


def _branches(result: Bridge) -> Block:
    def draw(axes: Sequence[Axes]) -> None:
        axes[1].sharey(axes[0])
        for panel, (when, side) in zip(axes, result.sides.items(), strict=True):
            smoothing.plot_branches(side, result.before.landscape.network.truth, panel).set_title(f"{when} learning")
            panel.label_outer()
        entries = {name: mark for panel in axes for mark, name in zip(*panel.get_legend_handles_labels(), strict=True)}
        axes[0].figure.legend(entries.values(), entries, loc="outside lower center", ncols=5, columnspacing=1)

    caption = (
        "Smooth fixed points (dots) and the stable branch of each strict attractor (lines), by the energy that "
        "independent play at that point yields on average. Triangles mark the discrete attractors. Mirror images "
        "coincide."
    )
    return side_by_side("branches", draw, caption, count=2, height=3.6)


def _model(description: str) -> list[Block]:
    text: list[Text] = [
        f"{description}. Each agent is a reinforcement learner with memory loss ",
        Math(r"\alpha"),
        " and sensitivity ",
        Math(r"\beta"),
        ". Its action ",
        Math(r"s_i = \pm 1"),
        " earns ",
        Math(r"\sum_j w_{ij} s_i s_j + h_i s_i"),
        ". The mean actions ",
        Math("m_i"),
        " follow the first equation, and rest where the second holds.",
    ]
    equations = [
        r"\dot{m}_i &= (1 - m_i^2) \left[ \beta \left( \sum_j w_{ij} m_j + h_i \right)"
        r" - \alpha \tanh^{-1} m_i \right]",
        r"m_i &= \tanh \left( L \left( \sum_j w_{ij} m_j + h_i \right) \right), \qquad L = \beta / \alpha",
    ]
    closing = (
        "The discrete attractors are those of best responses in random order, in which an indifferent agent stays. "
        "In a strict one, every agent would lose by switching. After learning, agents act on their perceived weights."
    )
    return [Paragraph(text), Equations(equations), Paragraph(closing)]
