"""The census of small networks in words."""

import numpy as np

from hopfield.common.formats import number, share
from hopfield.studies.classes import RUNS, Census
from mads.common.documents.document import Block, Code, Paragraph, Table, Text
from mads.common.wording import counted


def blocks(census: Census) -> list[Block]:
    return [Paragraph(summary(census)), table(census)]


def summary(census: Census) -> str:
    sizes = [each.size for each in census.classes]
    shares = [(each.share, each.share_after, each.share_after_runs.mean) for each in census.classes]
    before, after, sampled = np.average(shares, axis=0, weights=sizes)
    gains = np.round([each.share_after - each.share for each in census.classes], 9)
    outdone = sum(not each.optimum_is_largest for each in census.classes)
    return (
        f"The {counted(sum(sizes), 'complete ±1 network')} of {counted(census.agents, 'agent')} make "
        f"{counted(len(sizes), 'class', 'classes')}. Over all networks, the optimum's share is {share(before)} "
        f"before learning, {share(after)} after it in the slow limit, and {sampled:.1%} after sampled runs. The "
        f"slow limit raises it in {counted(int((gains > 0).sum()), 'class', 'classes')} and lowers it in "
        f"{(gains < 0).sum()}. In {counted(outdone, 'class', 'classes')} no optimum has the largest basin."
    )


def table(census: Census) -> Table:
    header = ["Links", "Networks", "Optimum", "Attractors", "Left", "Share", "Slow limit", "Runs"]
    rows: list[list[Text]] = [
        [
            Code(each.links),
            f"{each.size:,}",
            number(each.optimum),
            str(each.attractors),
            str(each.attractors_after),
            *map(share, (each.share, each.share_after, each.share_after_runs.mean)),
        ]
        for each in census.classes
    ]
    caption = (
        "One network of each class. Its first agent's links are all −1, and the other rows of its upper triangle "
        "are shown. Then come its lowest energy, its attractors before learning and those left in the slow limit, "
        f"and the optimum's share: before, in the slow limit, and on average after {RUNS} sampled learning runs."
    )
    return Table(header, rows, caption, "lrrrrrrr")
