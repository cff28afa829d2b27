"""How far a parameter can move before a stable fixed point is lost, and where play goes then."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mads.analysis.attractors.finder.sameness import RESOLUTION, distances, positions
from mads.analysis.attractors.finder.search import find_attractors
from mads.analysis.attractors.finder.targets import AT_REST, Target
from mads.analysis.bifurcations.crossings import crossings_on
from mads.analysis.bifurcations.implicit import face_of, solve_rows
from mads.analysis.bifurcations.result import BifurcationDiagram, Branch
from mads.analysis.bifurcations.window import Window
from mads.analysis.states.by_agent import ByAgent
from mads.common.errors import ComputationError
from mads.common.results import Record
from mads.common.runtime.budget import Budget
from mads.models.game.game import Floats
from mads.numeric.solve.corrector import corrected_node
from mads.numeric.solve.curve import Node
from mads.numeric.solve.equilibria import Equilibria
from mads.numeric.solve.paths import MAX_STEPS, Path, follow
from mads.numeric.solve.span import Span
from mads.numeric.system import System

UNDECIDED = "undecided"
_STEPS_AT_ONCE = 60
_BEYOND = 0.01  # of the parameter's scale
_NUDGE = 1e-4  # the share of a random state in the one from which play starts after a loss


class Loss(NamedTuple):
    """`kind` is a bifurcation's. It is "undecided" where the point was followed this far, and no further."""

    value: float
    kind: str
    logs: Floats


@dataclass(frozen=True, eq=False)
class Limit(Record):
    """Where a fixed point is lost, and its `state` there.

    Just past that value, play from it ends at the state `then`, or keeps moving round that time average. `fate` is
    the kind of that attractor, as in `basins`. All are None where the limit is undecided, or play does not settle.
    """

    value: float
    kind: str
    state: ByAgent
    then: ByAgent | None
    log_then: ByAgent | None = field(repr=False)
    fate: str | None
    json_keys = ("keeps_moving",)

    @property
    def keeps_moving(self) -> bool | None:
        return None if self.fate is None else self.fate not in AT_REST


def stable_stretch(face: Equilibria, y: Floats, direction: int, budget: Budget) -> tuple[list[Node], Loss | None]:
    """The nodes from a stable solution as its one parameter moves, and the first loss of stability in the range."""
    onward = direction * np.eye(len(y))[-1]
    start = corrected_node(face, y, onward, onward)
    if start is None:
        return [], Loss(float(y[-1]), UNDECIDED, face.log_state(y))
    nodes, ending = [start], "steps"
    while ending == "steps" and len(nodes) < MAX_STEPS:
        more, ending = follow(face, nodes[-1], budget, _STEPS_AT_ONCE)
        nodes += more[1:]
        crossings = crossings_on(face, Path(face, more, (ending, ending)))
        if crossings:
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


def place_in(diagram: BifurcationDiagram, face: Equilibria, y: Floats) -> tuple[Branch, int] | None:
    """The branch of a diagram that holds the stable point y, and the step along it that passes the point."""
    system, value = face.system, y[-1]
    position = positions(system, system.coordinates(face.log_state(y), y[-1:]))
    found = []
    for branch in diagram.branches:
        for step, (first, second) in enumerate(pairwise(branch.values)):
            if branch.stretch_stability[step] != "stable" or not min(first, second) <= value <= max(first, second):
                continue
            logs = branch.log_state.flat[step + (abs(second - value) < abs(first - value))]
            if (face_of(system, logs) != face.present[: len(logs)]).any():
                continue
            guess = np.append(face.point(logs, y[-1:]), value)
            solved = face.log_state(solve_rows(face, guess[None], far=True)[1])
            if (distances(positions(system, system.coordinates(solved, y[-1:])), position) < RESOLUTION).any():
                found.append((distances(positions(system, system.coordinates(logs, y[-1:])), position), branch, step))
    return min(found, key=lambda entry: entry[0])[1:] if found else None


def first_loss_on(branch: Branch, step: int, direction: int) -> Loss | None:
    """The first bifurcation on a diagram's branch, from a step on, as the parameter moves in a direction."""
    for index in _ahead(branch, step, direction):
        kind = branch.kinds[index]
        if kind is not None:
            return Loss(float(branch.values[index]), kind, branch.log_state.flat[index])
    return None


def lasts_to_the_end(span: Span, branch: Branch, step: int, direction: int) -> bool:
    """Whether a diagram's branch reaches the end of the range in that direction without a bifurcation."""
    last = branch.values[_ahead(branch, step, direction)[-1]]
    return first_loss_on(branch, step, direction) is None and last == (span.last if direction > 0 else span.first)


def _ahead(branch: Branch, step: int, direction: int) -> NDArray[np.intp]:
    """The branch's points after a step, in the order in which they are met."""
    is_onward = direction * (branch.values[step + 1] - branch.values[step]) > 0
    order = np.arange(len(branch.values))
    if branch.closed:
        order = np.roll(order, -step - 1)
        return order if is_onward else order[::-1]
    return order[step + 1 :] if is_onward else order[step::-1]


def limit_at(window: Window, loss: Loss, direction: int, seed: int) -> Limit:
    """With the attractor that play from the lost point reaches, a little past the loss."""
    model, span = window.model, window.spans[0]
    state = ByAgent(model, model.game.linear(loss.logs))
    if loss.kind == UNDECIDED:
        return Limit(loss.value, loss.kind, state, None, None, None)
    beyond = loss.value + direction * _BEYOND * min(span.scale(loss.value), span.width)
    system = System(window.model_at(np.clip([beyond], span.first, span.last)).evaluated)
    target = _attractor_from(system, _nudged(system, loss.logs, seed))
    if target is None:
        return Limit(loss.value, loss.kind, state, None, None, None)
    mean = model.game.linear(target.logs).mean(axis=0)
    logs = target.logs[0] if target.kind in AT_REST else model.game.from_linear(mean)
    return Limit(loss.value, loss.kind, state, ByAgent(model, mean), ByAgent(model, logs), target.kind)


def _attractor_from(system: System, logs: Floats) -> Target | None:
    try:
        found = find_attractors(system, logs[None], threads=1)
    except ComputationError:  # a variable runs away, or out of its range
        return None
    return found.targets[found.labels[0] - 1] if found.labels[0] else None


def _nudged(system: System, logs: Floats, seed: int) -> Floats:
    """A state beside this one, and off its face: mixed with a little of one at random."""
    game = system.game
    other = system.from_unit_cube(np.random.default_rng(seed).uniform(size=game.size))
    return game.from_linear((1 - _NUDGE) * game.linear(logs) + _NUDGE * game.linear(other))


def _at_face(face: Equilibria, inner: Node, outer: Node) -> float:
    """Where a variable leaves its range, or a dying action reaches 0, which it nears in proportion to the distance."""
    count, chart = len(face.used), face.chart
    negative = chart.plain[chart.owner] & (outer.y[:count] > 0)
    if negative.any():
        entry = int(np.argmax(np.where(negative, outer.y[:count], 0)))
        return float(np.interp(0, [inner.y[entry], outer.y[entry]], [inner.y[-1], outer.y[-1]]))
    least, most = face.system.variables.bounds(0)
    values = outer.y[face.variables]
    for number in np.flatnonzero((values < least) | (values > most)):
        end = np.clip(values, least, most)[number]
        share = (end - inner.y[face.variables][number]) / (values - inner.y[face.variables])[number]
        return float(inner.y[-1] + share * (outer.y[-1] - inner.y[-1]))
    entry = int(np.argmax(outer.y[:count] * face.system.can_die[chart.owner]))
    return float(outer.y[-1] + outer.velocity[-1] / outer.velocity[entry])
