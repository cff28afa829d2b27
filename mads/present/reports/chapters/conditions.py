"""Conditions for stability, in closed form. A model in symbols gets its regimes, and their figures."""

from dataclasses import replace

from mads.analysis.checks.verification import Verification
from mads.analysis.conditions.closed_forms import MAX_DIMENSION, at_exact_points, stability_conditions
from mads.analysis.conditions.regime_map import checked_spans, map_of, telling_spans
from mads.analysis.conditions.result import StabilityConditions
from mads.common.documents.document import Block, Paragraph, Section, Text
from mads.common.errors import ComputationError, InputError
from mads.present.reports.chapter import Chapter
from mads.present.reports.regimes import family_across, map_section, portrait_blocks
from mads.present.reports.study import Study, if_possible, once
from mads.present.text.conditions.answer import missing, sections
from mads.present.text.conditions.names import Names
from mads.present.text.conditions.propositions import stable_outcomes
from mads.symbolic.conditions.point import PointConditions

TITLE = "Stability conditions"


def write(study: Study) -> Chapter | None:
    """A model that has all its values and assumes nothing gets only the thresholds, in the first varied parameter."""
    model = study.model
    if model.game.dimension > MAX_DIMENSION:
        return None
    if model.is_in_symbols and _derived(study).solved:
        return _with_regimes(study, _derived(study))
    if not model.is_plain:
        return None
    points = study.points if model.is_numeric else None
    found = at_exact_points(model, next(iter(study.vary or ()), None), points, unstable_faces=False)
    telling = list(filter(_is_telling, found.points))
    return Chapter(replace(found, points=tuple(telling), omitted=0).blocks()) if telling else None


def check_arguments(study: Study) -> None:
    """Of a model without values."""
    if study.vary:
        checked_spans(study.model, study.vary)


def answer(study: Study) -> list[str]:
    """Of a model without values."""
    found = if_possible(_derived, study)
    if found is None or found.solved is None:
        return ["The model is symbolic, and its fixed points are not solved for, so this report holds its derivation."]
    return [found.summary(), *missing(found)]


def verification(study: Study) -> Verification | None:
    """Of a model without values."""
    found = if_possible(_derived, study)
    return Verification(found.checks, found.skipped, found.provenance) if found and found.checks else None


@once
def _derived(study: Study) -> StabilityConditions:
    return stability_conditions(study.model, time_limit=study.time_limit, seed=study.seed)


def _with_regimes(study: Study, found: StabilityConditions) -> Chapter:
    points, regimes, *closing = sections(found)
    blocks: list[Block] = [points, regimes]
    portraits = portrait_blocks(found, study.seed)
    if portraits:
        blocks.append(Section("A portrait for each regime", portraits))
    is_asked = study.vary and not study.model.is_numeric  # with values, the chapter on bifurcations takes the ranges
    spans = checked_spans(study.model, study.vary or {}) if is_asked else telling_spans(Names(found).solved)
    if spans:
        picture = map_of(found, spans)
        blocks.append(map_section(picture))
        try:
            blocks += filter(None, [family_across(picture, study.until, study.start, study.seed)])
        except (InputError, ComputationError) as refusal:
            blocks.append(Paragraph(f"No orbits are drawn. {refusal}"))
    findings: list[Text] = [found.summary()] if study.model.is_numeric else stable_outcomes(Names(found))
    return Chapter([*blocks, *closing], findings)


def _is_telling(point: PointConditions) -> bool:
    """Not a verdict that only repeats the table of fixed points, nor the conditions of an unstable point on a face."""
    if point.conditions is None or (point.is_unconditional and point.fixed):
        return False
    return 0 not in point.state or all(condition.holds for condition in point.conditions)
