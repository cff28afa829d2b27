"""One orbit, at a few of its times."""

import numpy as np

from mads.analysis.orbits.simulation import Trajectory
from mads.analysis.states.by_agent import state_texts
from mads.common.documents.document import Block, Paragraph, Table
from mads.present.text.phrases import PHRASES
from mads.present.text.states import agents_shown

_SHOWN_ROWS = 11


def summary(orbit: Trajectory) -> str:
    model = orbit.model
    method = PHRASES[model.game.time].integration.format(tolerance=orbit.provenance.tolerances["integration"])
    extent = f"{len(_shown(orbit))} of {len(orbit.times):,} times"
    agents = agents_shown(model, state_texts(model, orbit.log_state.flat[0]))
    if agents < len(model.agents):
        extent += f", and {agents} of {len(model.agents):,} agents"
    return f"A numerical orbit ({method}, seed {orbit.provenance.seed}): {extent}."


def blocks(orbit: Trajectory) -> list[Block]:
    return [Paragraph(summary(orbit)), table(orbit)]


def table(orbit: Trajectory) -> Table:
    shown = _shown(orbit)
    states = [state_texts(orbit.model, orbit.log_state.flat[row]) for row in shown]
    rows = [[f"{time:.6g}", *cells.values()] for time, cells in zip(orbit.times[shown], states, strict=True)]
    return Table(["t", *states[0]], rows, align="r")


def _shown(orbit: Trajectory) -> list[int]:
    return np.unique(np.linspace(0, len(orbit.times) - 1, _SHOWN_ROWS).round().astype(int)).tolist()
