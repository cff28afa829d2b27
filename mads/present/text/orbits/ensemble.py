"""Where the first few of many orbits end."""

from mads.analysis.orbits.ensembles import Ensemble
from mads.analysis.states.by_agent import state_texts
from mads.common.documents.document import Block, Paragraph, Table
from mads.common.wording import counted

_SHOWN_ROWS = 10


def summary(ends: Ensemble) -> str:
    return f"The states of {counted(len(ends), 'numerical orbit')} at t = {ends.until:g}."


def blocks(ends: Ensemble) -> list[Block]:
    states = [state_texts(ends.model, logs) for logs in ends.log_state.flat[:_SHOWN_ROWS]]
    rows = [
        [str(orbit), *(f"{values[orbit]:.6g}" for values in ends.varied.values()), *cells.values()]
        for orbit, cells in enumerate(states)
    ]
    text = summary(ends)
    if len(rows) < len(ends):
        text += f" The first {len(rows)} are shown."
    return [Paragraph(text), Table(["Orbit", *ends.varied, *states[0]], rows, align="r")]
