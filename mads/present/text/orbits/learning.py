"""A run of sampling agents, against the equations that they average to."""

from mads.analysis.orbits.learners import Learning
from mads.common.documents.document import Block, Paragraph, Table
from mads.present.text.orbits.trajectory import table


def summary(run: Learning) -> str:
    unit = run.model.game.time.unit
    limit = f"the {_equations(run)}"
    if run.rule == "printed":
        limit = f"a mean field of its own, which is not {limit}"
    return (
        f"One sampled run under the {run.rule} rule, with {run.rounds:,.12g} rounds to a {unit} "
        f"(seed {run.provenance.seed}). The rule averages to {limit}."
    )


def blocks(run: Learning) -> list[Block]:
    gaps = {"Its mean field": run.distance} if run.rule == "printed" else {}
    gaps[f"The {_equations(run)}"] = run.gaps_to(run.flow)
    rows = [[name, f"{gap.max():.3g}", f"{gap[-1]:.3g}"] for name, gap in gaps.items()]
    comparison = Table(["Compared with", "Largest gap in a probability", "At the end"], rows, align="lrr")
    return [Paragraph(summary(run)), table(run), comparison]


def _equations(run: Learning) -> str:
    return run.model.game.time.noun
