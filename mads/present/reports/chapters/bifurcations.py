"""What a report says about varied parameters."""

from typing import TypeAlias

import numpy as np

from mads.analysis.attractors.chaos.orbit_diagram import OrbitDiagram, orbit_diagram
from mads.analysis.attractors.cycles import LimitCycles
from mads.analysis.bifurcations.diagram import bifurcations
from mads.analysis.bifurcations.plane.stability_map import StabilityMap, stability_map
from mads.analysis.bifurcations.result import BifurcationDiagram
from mads.analysis.conditions.closed_forms import StabilityConditions
from mads.analysis.studies.census import Census
from mads.common.documents.document import Block, Figure, Section
from mads.common.documents.figures import figure_of
from mads.common.runtime import progress
from mads.common.wording import listed
from mads.models.game.game import Floats
from mads.present.plots.parameters.diagrams import plot_bifurcations, plot_cycles, plot_orbit_diagram
from mads.present.plots.parameters.tilings import plot_census, plot_stability_map
from mads.present.reports.chapter import Chapter
from mads.present.reports.study import Study
from mads.present.text.narration import narrate
from mads.present.text.parameters import diagram as diagram_text
from mads.present.text.phrases import PHRASES

TITLE = "Bifurcations"
Shown: TypeAlias = BifurcationDiagram | StabilityMap | OrbitDiagram | LimitCycles | Census | StabilityConditions
_LISTED = 30  # bifurcations
_MOST_FOLLOWED = 4  # kinds of stable fixed point
_LONGEST_ASIDE = 70  # characters
_MOST_ITERATED = 100  # actions in all


def write(study: Study) -> Chapter | None:
    """For one range the diagram, with the orbit diagram if the model is a map; for two, the stability map."""
    model, vary, seed = study.model, study.vary, study.seed
    if not vary:
        return None
    analysis = bifurcations if len(vary) == 1 else stability_map
    with progress.stage("Following the fixed points"):
        result = analysis(model, vary, seed=seed)
    blocks = bifurcation_section(result).blocks
    if len(vary) == 1 and model.game.discrete and model.game.size <= _MOST_ITERATED:
        orbits = orbit_diagram(model, vary, seed=seed)
        blocks = [*blocks, Section("Orbit diagram", bifurcation_section(orbits).blocks[:2])]
    lasting = _lasting(study, result) if isinstance(result, BifurcationDiagram) else []
    return Chapter(blocks, [" ".join([result.summary(), *lasting]), *result.undecided[:1]])


def _lasting(study: Study, diagram: BifurcationDiagram) -> list[str]:
    """How far the parameter can move from its value before each stable fixed point is lost."""
    value, name = float(study.model.values[diagram.span.name]), diagram.span.name
    alike: dict[str, list[int]] = {}
    for number, point in enumerate(study.points or (), 1):
        losses = _losses(diagram, value, point.state.flat) if point.stability == "stable" else None
        if losses is not None:
            ends = [f"{'rises' if at > value else 'falls'} to {diagram.span.text(at, 6)}" for at in losses]
            text = f"until {name} {' or '.join(ends)}" if ends else "throughout"
            alike.setdefault(text, []).append(number)
    sentences = []
    for text, numbers in list(alike.items())[:_MOST_FOLLOWED]:
        if len(numbers) == 1 and study.points:
            where = narrate(study.model, study.points[numbers[0] - 1].log_state.flat)
            told = f", where {where}," if len(where) <= _LONGEST_ASIDE else ""
            sentences.append(f"Fixed point {numbers[0]}{told} stays stable {text}.")
        else:
            sentences.append(f"Fixed points {listed(list(map(str, numbers)))} stay stable {text}.")
    return sentences


def _losses(diagram: BifurcationDiagram, value: float, x: Floats) -> list[float] | None:
    """The bifurcations that end the stable stretch through x at `value`. None if that stretch is not whole."""
    near = [
        (np.abs(branch.state.flat[step : step + 2] - x).max(axis=1).min(), step, branch)
        for branch in diagram.branches
        for step in np.flatnonzero((branch.values[:-1] - value) * (branch.values[1:] - value) <= 0)
        if branch.stretch_stability[step] == "stable"
    ]
    if not near:
        return None
    _, step, branch = min(near, key=lambda found: found[0])
    # At a pitchfork the branch turns back as the point's mirror image, and is stable on both sides.
    turned = np.diff(branch.values) * np.diff(branch.values)[step] < 0
    changes = np.flatnonzero((np.array(branch.stretch_stability) != "stable") | turned)
    ends = max(changes[changes < step], default=-1) + 1, min(changes[changes > step], default=len(branch.values) - 1)
    limits = diagram.span.first, diagram.span.last
    if any(branch.kinds[end] is None and not np.isclose(branch.values[end], limits).any() for end in ends):
        return None
    return sorted(float(branch.values[end]) for end in ends if branch.kinds[end])


def bifurcation_section(result: Shown) -> Section:
    match result:
        case StabilityConditions():
            return Section("Stability conditions", result.blocks())
        case BifurcationDiagram():
            caption = "Stable branches are solid and unstable ones dashed."
            if result.bifurcations:
                caption += " Labels are numbered as in the table."
            if result.open:
                caption += " Shaded stretches are not proved complete."
            if result.cycles:
                caption += " " + PHRASES[result.model.game.time].cycles_in_diagram
            figure = Figure("bifurcations", figure_of(plot_bifurcations, result), caption)
            return _illustrated("Bifurcations", diagram_text.blocks(result, _LISTED), figure)
        case StabilityMap():
            caption = "Curves of bifurcations. Each region is marked with its stable fixed points, out of all."
            figure = Figure("stability-map", figure_of(plot_stability_map, result), caption)
            return _illustrated("Stability map", result.blocks(), figure)
        case LimitCycles():
            figure = Figure("cycles", figure_of(plot_cycles, result), "The stable cycles, projected on a plane.")
            return _illustrated("Limit cycles", result.blocks(), figure)
        case OrbitDiagram():
            figure = Figure("orbit-diagram", figure_of(plot_orbit_diagram, result), "The orbit after its transient.")
            return _illustrated("Orbit diagram", result.blocks(), figure)
    figure = Figure("census", figure_of(plot_census, result), "Each game's family, and the L at which it bifurcates.")
    return _illustrated("The strict ordinal 2 × 2 games", result.blocks(), figure)


def _illustrated(title: str, blocks: list[Block], figure: Figure) -> Section:
    return Section(title, [blocks[0], figure, *blocks[1:]])
