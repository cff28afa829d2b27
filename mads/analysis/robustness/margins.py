"""How far a parameter can move before a stable fixed point is lost, and where play goes then."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mads.analysis.attractors.finder.screening import outcomes
from mads.analysis.attractors.finder.starts import Starts
from mads.analysis.bifurcations.crossings import crossings_on
from mads.analysis.bifurcations.implicit import Faces
from mads.analysis.design.judge import FINE
from mads.analysis.states.by_agent import ByAgent
from mads.common.runtime.budget import Budget
from mads.models.game.game import Floats
from mads.models.spec.model import Model
from mads.numeric.solve.corrector import corrected_node
from mads.numeric.solve.curve import Node
from mads.numeric.solve.equilibria import Equilibria
from mads.numeric.solve.paths import MAX_STEPS, Path, follow

UNDECIDED = "undecided"
_STEPS_AT_ONCE = 60
_BEYOND = 0.01  # of the parameter's scale
_NUDGE, _ABSENT_DEPTH = 0.01, 10.0  # in log x


class Loss(NamedTuple):
    """`kind` is a bifurcation's. It is "undecided" where the point was followed this far, and no further."""

    value: float
    kind: str
    logs: Floats


@dataclass(frozen=True, eq=False)
class Limit:
    """Where a fixed point is lost, and its `state` there.

    Just past that value, play from it ends at the state `then`, or keeps moving round that time average.
    """

    value: float
    kind: str
    state: ByAgent
    then: ByAgent | None
    log_then: ByAgent | None = field(repr=False)
    keeps_moving: bool | None


def stable_stretch(face: Equilibria, y: Floats, direction: int, budget: Budget) -> tuple[list[Node], Loss | None]:
    """The nodes from a stable solution as its one parameter moves, and the first loss of stability in the range."""
    onward = direction * np.eye(len(y))[-1]
    if (start := corrected_node(face, y, onward, onward)) is None:
        return [], Loss(float(y[-1]), UNDECIDED, face.log_state(y))
    nodes, ending = [start], "steps"
    while ending == "steps" and len(nodes) < MAX_STEPS:
        more, ending = follow(face, nodes[-1], budget, _STEPS_AT_ONCE)
        nodes += more[1:]
        if crossings := crossings_on(face, Path(face, more, (ending, ending))):
            first = min(crossings, key=lambda crossing: (crossing.step + crossing.fraction, crossing.kind == "fold"))
            return nodes, Loss(float(first.y[-1]), first.kind, face.log_state(first.y))
        if any((node.signs > 0).any() for node in more if face.ending(node.y) is None):
            ending = "stalled"
    if ending == "range":
        return nodes, None
    if ending == "face":
        value = _at_face(face, *nodes[-2:])
        return nodes, Loss(value, "branch", face.log_state(nodes[-2].y)) if face.spans[0].holds(value) else None
    last = next((node for node, after in pairwise(nodes) if (after.signs > 0).any()), nodes[-1])
    return nodes, Loss(float(last.y[-1]), UNDECIDED, face.log_state(last.y))


def limit_at(model: Model, faces: Faces, loss: Loss, direction: int, seed: int) -> Limit:
    state = ByAgent(model, np.exp(loss.logs))
    if loss.kind == UNDECIDED:
        return Limit(loss.value, loss.kind, state, None, None, None)
    span = faces.spans[0]
    beyond = np.clip([[loss.value + direction * _BEYOND * min(span.scale(loss.value), span.width)]], *faces.ends)
    nudges = _NUDGE * np.random.default_rng(seed).normal(size=(1, len(loss.logs)))
    start = Starts(faces.system.softmax(nudges - np.nan_to_num(loss.logs, neginf=-_ABSENT_DEPTH)), 1)
    found = outcomes(faces, beyond, start, lambda logs, _: logs[..., :0], FINE, threads=1)
    then = found.centre[reached := found.share.argmax()]
    return Limit(
        loss.value, loss.kind, state, ByAgent(model, np.exp(then)), ByAgent(model, then), not found.is_still[reached]
    )


def _at_face(face: Equilibria, inner: Node, outer: Node) -> float:
    """Where the action that is dying out reaches 0. Its probability falls in proportion to the distance from there."""
    count, chart = len(face.used), face.chart
    if (negative := chart.plain[chart.owner] & (outer.y[:count] > 0)).any():
        entry = int(np.argmax(np.where(negative, outer.y[:count], 0)))
        return float(np.interp(0, [inner.y[entry], outer.y[entry]], [inner.y[-1], outer.y[-1]]))
    entry = int(np.argmax(outer.y[:count] * face.system.can_die[chart.owner]))
    return float(outer.y[-1] + outer.velocity[-1] / outer.velocity[entry])
