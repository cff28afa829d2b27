"""The derived equations."""

from mads.present.reports.chapter import Chapter
from mads.present.reports.study import Study

TITLE = "Equations"


def write(study: Study) -> Chapter:
    derivation = study.derivation
    forgets = any(learner.memory_loss != 0 for learner in study.model.partly_evaluated.learners)
    conserved = 0 if forgets else len(derivation.invariants.weights)
    sums = "a weighted sum" if conserved == 1 else f"{conserved} weighted sums"
    finding = f"Every orbit conserves {sums} of the probabilities' logarithms (exact)."
    return Chapter(derivation.blocks(expanded=study.expanded), [finding] if conserved else [])
