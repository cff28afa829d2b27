"""The proof that orbits come to rest, where there is one."""

from mads.present.reports.chapter import Chapter
from mads.present.reports.outcomes import convergence, is_foregone
from mads.present.reports.study import Study
from mads.present.text.convergence import claim, function_blocks

TITLE = "Why orbits converge"


def write(study: Study) -> Chapter | None:
    proof = convergence(study)
    if proof is None:
        return None
    # The chapter on fixed points gives the grounds, and a foregone end is the report's answer.
    blocks = proof.blocks() if study.points is None else function_blocks(proof)
    return Chapter(blocks, [] if is_foregone(study) else [f"It is proved that {claim(proof)}."])
