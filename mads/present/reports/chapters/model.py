"""The agents, the parameters and the payoffs."""

from mads.present.reports.chapter import Chapter
from mads.present.reports.study import Study

TITLE = "The model"


def write(study: Study) -> Chapter:
    return Chapter(study.model.blocks())
