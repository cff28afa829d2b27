"""The derived predictions against measurements."""

from mads.analysis.checks.verification import Verification, collect
from mads.common.documents.document import Strong
from mads.common.runtime import progress
from mads.present.reports.chapter import Chapter
from mads.present.reports.study import Study, once

TITLE = "Checks"


@once
@progress.stage("Checking predictions")
def verification(study: Study) -> Verification:
    return collect(study.derivation, study.points, study.seed, study.vary)


def write(study: Study) -> Chapter:
    checked = verification(study)
    return Chapter(checked.blocks(), [checked.summary() if checked.passed else Strong(checked.summary())])
