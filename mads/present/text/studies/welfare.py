"""The best joint play, and what each attractor loses against it."""

import numpy as np

from mads.analysis.studies.welfare import WelfareLoss
from mads.common.documents.document import Block, Paragraph, Table
from mads.present.text.narration import narrate

_SHOWN_ROWS = 20


def summary(found: WelfareLoss) -> str:
    best = "The best joint play" if found.is_global else "The best joint play found"
    with np.errstate(divide="ignore"):
        play = narrate(found.model, np.log(found.state.flat))
    text = f"{best} has the welfare {found.welfare:z.4g}: {play}."
    if not found.attractors:
        return text
    reached = [attractor.welfare for attractor in found.attractors]
    least, most = f"{min(reached):z.4g}", f"{max(reached):z.4g}"
    if least == most:
        return f"{text} Where learning ends, it is {least}."
    return f"{text} Where learning ends, it is {least} to {most}, depending on the start."


def blocks(found: WelfareLoss) -> list[Block]:
    parts: list[Block] = [Paragraph(summary(found))]
    rows = [
        [str(number), kind, "" if share is None else f"{share:.1%}", f"{welfare:z.5g}", f"{loss:z.4g}"]
        for number, kind, share, welfare, loss in found.attractors[:_SHOWN_ROWS]
    ]
    if rows:
        caption = f"Welfare is the sum of the agents' payoffs. The best comes from {found.method} (numerical)."
        parts.append(Table(["#", "Attractor", "Basin", "Welfare", "Loss"], rows, caption, "rlrrr"))
    return parts
