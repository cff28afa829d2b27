"""Bifurcation diagrams in one parameter."""

import numpy as np

from mads.analysis.continuation.crossings import Crossing
from mads.analysis.continuation.cycles import CycleBranch, branch_from
from mads.analysis.continuation.equilibria import Equilibria
from mads.analysis.continuation.normal_form import NormalForm, normal_form
from mads.analysis.continuation.paths import Path, clipped
from mads.analysis.continuation.result import Bifurcation, BifurcationDiagram, Branch
from mads.analysis.continuation.shooting import FIRST_AMPLITUDE, MAX_DIMENSION
from mads.analysis.continuation.survey import SEARCHES, TIME_LIMIT, Survey
from mads.analysis.continuation.window import Ranges, Window
from mads.analysis.fixed.stability import Spectrum
from mads.analysis.states import ByAgent
from mads.common import progress
from mads.common.errors import InputError
from mads.common.frozen import FrozenMapping, read_only
from mads.models.model import Model

LOCATION = 1e-8


def bifurcations(
    model: Model,
    vary: Ranges,
    *,
    cycles: bool = True,
    searches: int = SEARCHES,
    time_limit: float = TIME_LIMIT,
    seed: int = 0,
) -> BifurcationDiagram:
    """Every branch of fixed points that can be found over one parameter's range, and the bifurcations on them.

    Branches are seeded by `searches` searches for all fixed points. With `cycles`, limit cycles are followed from Hopf
    points. After `time_limit` seconds the work stops, and the result says so in `undecided`.

    >>> import mads
    >>> bifurcations(mads.load("stag-hunt"), {"alpha": (0.1, 1)}).bifurcations
    (<fold at 0.3212362274>,)
    """
    if len(vary) != 1:
        raise InputError('A diagram varies one parameter, as {"alpha": (0.1, 1)}. For two, use stability_map.')
    window = Window(model, vary)
    survey = Survey(window, time_limit, seed).run(searches)
    crossings = survey.crossings()
    forms = list(map(normal_form, crossings))
    hopfs = [(c, form) for c, form in zip(crossings, forms, strict=True) if cycles and c.kind == "hopf"]
    families, notes = _follow_cycles(hopfs, survey.deadline)
    return BifurcationDiagram(
        model,
        survey.span,
        tuple(_branch(*parts) for parts in survey.branches),
        tuple(map(_bifurcation, crossings, forms)),
        tuple(families),
        FrozenMapping(survey.searches),
        (*survey.undecided(), *dict.fromkeys(notes)),
        window.provenance(seed, location=LOCATION),
    )


def _bifurcation(crossing: Crossing, form: NormalForm) -> Bifurcation:
    curve, critical = crossing.curve, crossing.eigenvalue
    frequency = np.angle(critical) if curve.discrete else critical.imag
    period = float(2 * np.pi / frequency) if form.criticality else None
    model = curve.window.model
    log_state = ByAgent(model, curve.log_state(crossing.y))
    return Bifurcation(model, crossing.kind, float(crossing.y[-1]), log_state, critical, *form[:3], period)


def _branch(curve: Equilibria, path: Path, crossings: list[Crossing]) -> Branch:
    nodes, points = path.nodes, path.points.copy()
    spectra = [Spectrum(node.values, node.signs, "numerical", curve.discrete) for node in nodes]
    for end, inner in ((0, 1), (-1, -2))[: 2 * (len(nodes) > 1)]:
        if not curve.window.holds(points[end, -1:]):
            points[end] = clipped(curve, nodes[inner], nodes[end])
            spectra[end] = curve.spectrum(points[end], error=1e-9)
    rows = {float(number): row for number, row in enumerate(zip(points, spectra, strict=True))}
    rows |= {c.step + c.fraction: (c.y, curve.spectrum(c.y, error=1e-8)) for c in crossings}
    ys, spectra = np.array([rows[place][0] for place in sorted(rows)]), [rows[place][1] for place in sorted(rows)]
    return Branch(
        curve.window.model,
        read_only(ys[:, -1]),
        ByAgent(curve.window.model, curve.log_state(ys)),
        tuple(spectrum.stability for spectrum in spectra),
        read_only(np.array([spectrum.unstable_directions for spectrum in spectra])),
        path.endings[0] == "closed",
    )


def _follow_cycles(hopfs: list[tuple[Crossing, NormalForm]], deadline: float) -> tuple[list[CycleBranch], list[str]]:
    branches: list[CycleBranch] = []
    notes = []
    for hopf, form in hopfs:
        opening = f"No cycle was followed from the Hopf point at {hopf.curve.window.names[0]} = {hopf.y[-1]:.6g}"
        if form.direction is None:
            notes.append(f"{opening}: it is degenerate, or several pairs of eigenvalues cross there.")
        elif len(form.direction) > MAX_DIMENSION:
            notes.append(f"{opening}: cycles are limited to dimension {MAX_DIMENSION}.")
        elif not any(_ends_at(branch, hopf) for branch in branches):
            with progress.task("Following limit cycles"):
                branch = branch_from(hopf, form.direction, deadline)
            branches.append(branch) if branch else notes.append(f"{opening}: the first small cycle was not found.")
    return branches, notes


def _ends_at(branch: CycleBranch, hopf: Crossing) -> bool:
    last, present = branch.cycles[-1], hopf.curve.present
    gap = np.abs(last.log_state.flat[0, present] - hopf.curve.log_state(hopf.y)[present]).max()
    is_nearer = abs(branch.values[-1] - hopf.y[-1]) < abs(branch.values[-1] - branch.hopf)
    is_in_tune = abs(last.period * hopf.eigenvalue.imag / (2 * np.pi) - 1) < 0.02
    return bool(branch.ending == "hopf" and gap < 3 * FIRST_AMPLITUDE and is_nearer and is_in_tune)
