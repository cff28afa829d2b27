"""Bifurcation diagrams in one parameter."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from mads.analysis.bifurcations.crossings import Crossing
from mads.analysis.bifurcations.cycles.branches import CycleBranch, cycle_branches
from mads.analysis.bifurcations.cycles.doubling import birth_at_flip
from mads.analysis.bifurcations.cycles.periodic import MAX_DIMENSION
from mads.analysis.bifurcations.cycles.shooting import birth_at_hopf
from mads.analysis.bifurcations.normal_form import NormalForm, normal_form
from mads.analysis.bifurcations.principal import are_principal
from mads.analysis.bifurcations.proof.completeness import Proof
from mads.analysis.bifurcations.proof.stretches import Stretch
from mads.analysis.bifurcations.result import Bifurcation, BifurcationDiagram
from mads.analysis.bifurcations.survey import SEARCHES, TIME_LIMIT, BranchSurvey
from mads.analysis.bifurcations.window import Ranges, Window, count_of
from mads.analysis.states.by_agent import ByAgent
from mads.analysis.states.refinement import confirmed
from mads.common.errors import InputError
from mads.common.frozen import FrozenMapping
from mads.common.runtime.budget import Budget
from mads.models.loading import ModelLike, load
from mads.models.spec.model import Model

LOCATION = 1e-8
_PROOF_SHARE = 0.8  # of the time that is left, if cycles are still to be followed


@confirmed
def bifurcations(
    model: ModelLike,
    vary: Ranges,
    *,
    cycles: bool = True,
    prove: bool = True,
    searches: int = SEARCHES,
    time_limit: float = TIME_LIMIT,
    seed: int = 0,
) -> BifurcationDiagram:
    """The branches of fixed points over one parameter's range, their bifurcations, and a proof that none is missing.

    model        a model, the name of a built-in one, or a file
    vary         {name: (low, high)}
    cycles       whether to follow cycles from Hopf points and flips
    prove        whether to prove that the diagram is `complete`, and to enclose its simple bifurcations
    searches     the number of values at which a search for all fixed points seeds the branches
    time_limit   the seconds after which the work stops, which the result says in `undecided`
    seed         of the random starts, which find closed branches between the searches

    >>> import mads
    >>> diagram = bifurcations(mads.load("stag-hunt"), {"alpha": (0.1, 1)})
    >>> diagram.bifurcations, diagram.complete
    ((<fold at 0.3212362274>,), True)
    """
    if count_of(vary) != 1:
        raise InputError('A diagram varies one parameter, as {"alpha": (0.1, 1)}. For two, use stability_map.')
    window = Window(load(model), vary)
    model = window.model
    survey = BranchSurvey(window, Budget(time_limit), seed).run(searches)
    proof, completeness = Proof(survey), None
    if prove:
        with survey.budget.share(_PROOF_SHARE if cycles else 1):
            completeness = proof.run()
    crossings = survey.crossings()
    intervals = [proof.enclosure(crossing) if prove else None for crossing in crossings]
    principal = are_principal(window, [path for _, path, _ in survey.branches], survey.budget)
    forms = list(map(normal_form, crossings))
    families, notes = _follow_cycles(window, zip(crossings, forms, strict=True) if cycles else (), survey.budget)
    return BifurcationDiagram(
        model,
        survey.span,
        tuple(replace(branch, principal=flag) for branch, flag in zip(survey.drawn(), principal, strict=True)),
        tuple(_bifurcation(model, *parts) for parts in zip(crossings, forms, intervals, strict=True)),
        tuple(families),
        FrozenMapping(survey.searches),
        completeness and completeness.neighbourhoods,
        completeness and completeness.open,
        (*survey.undecided(), *(completeness.doubts(survey.span) if completeness else ()), *notes),
        window.provenance(seed, location=LOCATION),
        completeness.hypotheses if completeness else (),
    )


def _bifurcation(model: Model, crossing: Crossing, form: NormalForm, interval: Stretch | None) -> Bifurcation:
    curve, critical = crossing.curve, crossing.eigenvalue
    frequency = curve.time.frequency(critical)
    period = float(2 * np.pi / frequency) if form.criticality else None
    log_state = ByAgent(model, curve.log_state(crossing.y))
    value = float(crossing.y[-1])
    if interval:
        value = 0.0 if interval[0] <= 0 <= interval[1] else sum(interval) / 2
    return Bifurcation(model, crossing.kind, value, log_state, critical, *form[:3], period, interval)


def _follow_cycles(
    window: Window, points: Iterable[tuple[Crossing, NormalForm]], budget: Budget
) -> tuple[list[CycleBranch], list[str]]:
    births, omitted = [], defaultdict(list)
    for crossing, form in points:
        if crossing.kind not in ("hopf", "flip"):
            continue
        if form.direction is None:
            omitted["the bifurcation is degenerate or multiple"].append(crossing.y[-1])
        elif len(form.direction) > MAX_DIMENSION:
            omitted[f"cycles are limited to dimension {MAX_DIMENSION}"].append(crossing.y[-1])
        else:
            is_flip = crossing.kind == "flip"
            births.append(birth_at_flip(crossing) if is_flip else birth_at_hopf(crossing, form.direction))
    branches, omitted["the first small cycle was not found"] = cycle_branches(window.model, births, budget)
    span = window.spans[0]
    notes = [f"No cycle was followed from {span.listed(values)}: {why}." for why, values in omitted.items() if values]
    stopped = [branch.origin for branch in branches if branch.ending in ("stalled", "steps", "time")]
    if stopped:
        notes.append(f"The cycles born at {span.listed(stopped)} were not followed to their end.")
    return branches, notes
