"""One run of learning in words."""

import numpy as np

from hopfield.common.formats import rounded, sentences
from hopfield.energy.yardsticks import yardstick
from hopfield.learning.habituation import Learning
from mads.common.documents.document import Block, Paragraph, Table
from mads.common.status import Status
from mads.common.wording import counted


def blocks(run: Learning) -> list[Block]:
    quantity = yardstick(run.network.truth).name
    tenths = np.array_split(run.qualities, min(10, len(run.qualities)))
    ends = np.cumsum([len(part) for part in tenths]) * run.schedule.relaxations // len(run.qualities)
    means = [rounded(part.mean()) for part in tenths]
    opening = f"The mean {quantity} goes from {means[0]} early in learning to {means[-1]} at its end."
    if run.status == Status.sampled:
        caption = "Sampled, in one run; 'hopfield trials' makes many."
    else:
        caption = "Expected, from exact basins."
    rows = [[f"{end:,}", mean] for end, mean in zip(ends, means, strict=True)]
    return [
        Paragraph(sentences(opening, verdict(run))),
        Table(["Up to relaxation", f"Mean {quantity}"], rows, caption, "rr"),
        Paragraph(f"{run.stages[0].describe()}. {summary(run)}"),
    ]


def summary(run: Learning) -> str:
    schedule = run.schedule
    return (
        f"Learning took {counted(schedule.relaxations, 'relaxation')}, each of "
        f"{schedule.updates(run.network.size):,} turns from a random state, at rate {float(schedule.rate):g}. "
        f"{schedule.details.description}."
    )


def verdict(run: Learning) -> str:
    """Whether learning has converged. Empty for unlearning."""
    if run.converged is None:
        return ""
    held = f"the commonest end state and its mirror image draw about {run.leading_share:.0%} of the starts"
    if run.converged:
        return f"Learning has converged: {held}."
    return f"Learning has not converged: {held}. More relaxations or a higher rate would take it further."
