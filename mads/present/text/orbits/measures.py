"""How the agents of one orbit coordinate."""

from mads.analysis.orbits.coordination.summary import Measures
from mads.common.documents.document import Block, Paragraph, Table
from mads.present.text.orbits import complexity
from mads.present.text.phrases import PHRASES


def summary(found: Measures) -> str:
    return (
        f"Numerical measures of one orbit, at {len(found.times):,} times from t = {found.times[0]:g} to "
        f"{found.times[-1]:g}. Information is in bits."
    )


def blocks(found: Measures) -> list[Block]:
    groups = [[group.label, f"{group.dispersion:.5f}"] for group in found.groups]
    pairs = [
        [f"{first}, {second}", "no phase" if locking is None else f"{locking:.5f}", f"{information:.5f}"]
        for first, second, locking, information in found.pairs
    ]
    sequences = [[name, *complexity.cells(sequence)] for name, sequence in found.sequences.items()]
    when = PHRASES[found.model.game.time].when_leader_counts
    tables = [
        Table(["Agents", "Dispersion"], groups, "How differently agents with the same actions play.", "lr"),
        Table(["Pair", "Phase locking", "Mutual information"], pairs, "How far two agents move together.", "lrr"),
        Table(["Agent", *complexity.HEADER], sequences, f"Estimates from the leading action, {when}.", "lrrrrrr"),
    ]
    return [Paragraph(summary(found)), *(table for table in tables if table.rows), *map(Paragraph, found.notes)]
