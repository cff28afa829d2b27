"""The chance of recall in words."""

import numpy as np

from hopfield.common.formats import Column, capitalised, first_rows, sentences, share_within
from hopfield.memories.recall import Recall
from hopfield.text.landscapes.columns import about_network
from mads.common.documents.document import Block, Paragraph
from mads.common.wording import counted

_RELIABLE = 0.9  # nine cues in ten


def blocks(recall: Recall) -> list[Block]:
    return [Paragraph(summary(recall)), *table(recall), Paragraph(basis(recall))]


def summary(recall: Recall) -> str:
    return sentences(*(_reach(side, when) for when, side in recall.sides.items()))


def _reach(recall: Recall, when: str) -> str:
    reliable = recall.flips[np.minimum.accumulate(recall.chances) >= _RELIABLE]
    reach = "more than one cue in ten fails even at the least noise"
    if len(reliable):
        agents = "pixels" if recall.network.shape else "agents"
        reach = f"nine cues in ten succeed with up to {reliable[-1]} of the {recall.network.size:,} {agents} flipped"
    stable = f"{recall.stable.sum():,} of {counted(len(recall.stable), 'pattern')}"
    text = f"{stable} {'is a fixed point' if recall.stable.sum() == 1 else 'are fixed points'}, and {reach}."
    return capitalised(f"{when}, {text}") if when else text


def basis(recall: Recall) -> str:
    how = f"{recall.status.capitalize()}, from all cues." if recall.exact else "Sampled, with 95% intervals."
    return sentences(how, about_network(recall.network))


def table(recall: Recall) -> list[Block]:
    columns: list[Column] = [
        ("Agents flipped", "r", list(map(str, recall.flips))),
        ("Noise", "r", [f"{noise:.1%}" for noise in recall.noise]),
    ]
    for when, side in recall.sides.items():
        intervals = [None] * len(side.flips) if side.intervals is None else side.intervals.tolist()
        cells = [share_within(chance, interval, 1) for chance, interval in zip(side.chances, intervals, strict=True)]
        columns.append((f"Recall {when}".strip(), "r", cells))
    allowed = recall.provenance.parameters["within"]
    goal = f"with at most {100 * allowed:g}% of the agents wrong" if allowed else "exactly at the cued pattern"
    return first_rows(columns, len(recall.flips), f"The chance of coming to rest {goal}.")
