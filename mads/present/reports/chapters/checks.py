"""The derived predictions against measurements."""

import numpy as np

from mads.analysis.checks.findings import Ending
from mads.analysis.checks.verification import WHERE_PLAY_ENDS, Findings, Verification, collect, endings_of
from mads.analysis.states.faces import OnFace
from mads.common.documents.document import Strong
from mads.common.errors import ComputationError, InputError
from mads.common.runtime import progress
from mads.present.reports.chapter import Chapter
from mads.present.reports.outcomes import fate, is_foregone, sample
from mads.present.reports.study import Study, if_possible, once

TITLE = "Checks"


@once
@progress.stage("Checking predictions")
def verification(study: Study) -> Verification:
    return collect(study.derivation, _findings(study), study.seed, study.vary, unstable_faces=bool(study.vary))


def _findings(study: Study) -> Findings:
    """All that the other chapters show."""
    try:
        orbits = tuple(dict.fromkeys([study.orbit, study.long_orbit]))
    except (InputError, ComputationError) as error:
        return Findings(study.points, failure=str(error))
    sampled = None if is_foregone(study) else if_possible(sample, study)
    return Findings(study.points, orbits, if_possible(_ending, study), endings_of(sampled) if sampled else ())


def _ending(study: Study) -> Ending:
    end = fate(study)
    if end.spectrum is None or end.kind == "fixed point":
        return Ending(WHERE_PLAY_ENDS, end.model, end.kind, end.log_state.flat[None])
    history = end.spectrum.history
    face = OnFace(end.model.evaluated, study.long_orbit.log_state.flat[0])
    logs = np.vstack([end.log_state.flat, face.log_state(history.states[history.measured(0, 1)])])
    return Ending(WHERE_PLAY_ENDS.lower(), end.model, end.kind, logs, end.spectrum.period, end.spectrum.exponents[0])


def write(study: Study) -> Chapter:
    checked = verification(study)
    return Chapter(checked.blocks(), [checked.summary() if checked.passed else Strong(checked.summary())])
