"""Polishing and judging in turn. Each unwanted attractor that the polish runs into becomes a barrier for the next."""

import numpy as np

from mads.analysis.design.barriers import Barrier, barrier_to
from mads.analysis.design.evolution import Evolution
from mads.analysis.design.polish import polished
from mads.models.game.game import Floats

_ATTEMPTS = 10
_LEAST_ROOM, _MOST_ROOM = 1e-7, 1e-3
_SAME_STATE, _SAME_DIRECTION = 0.2, 0.8  # a difference in a probability, and a cosine
_WAY = np.concatenate([np.geomspace(1e-4, 0.1, 7), np.linspace(0.2, 1, 5)])[:, None]


def refine(evolution: Evolution, place: Floats) -> bool:
    """Whether gradients lead from a place to a local optimum that is no worse. The evolution has then seen it."""
    judge, goal, faces = evolution.judge, evolution.judge.goal, evolution.judge.faces
    values, old = evolution.values(place), evolution.scores(place)
    found = judge.outcomes(values[None], evolution.care)
    rows = goal.deciding(found, 1) if goal.over == "best" else np.arange(len(found.owner))
    if not found.is_solved[rows].all() or (goal.over == "mean" and len(rows) > 1):
        return False
    barriers, room = list[Barrier](), _LEAST_ROOM
    for _ in range(_ATTEMPTS):
        if (
            evolution.budget.is_spent
            or (target := polished(faces, goal, values, found.logs[rows], barriers, room)) is None
        ):
            return False
        new = evolution.scores((target - faces.ends[0]) / np.ptp(faces.ends, axis=0))
        if new.violation[0] == 0 and (old.violation[0] > 0 or new.loss[0] <= old.loss[0] + 1e-9 * abs(old.loss[0])):
            return True
        if len(values) == 1:  # a grid finds a barrier sooner
            return False
        if goal.over != "best" and (more := _barriers_between(evolution, values, target, barriers, found.logs)):
            barriers += more
        elif (room := 10 * room) > _MOST_ROOM:
            return False
    return False


def _barriers_between(
    evolution: Evolution, values: Floats, target: Floats, known: list[Barrier], wanted: Floats
) -> list[Barrier]:
    """Those of the first stable points on the way to the `target` that are worse than the design, and not `known`."""
    judge, goal, faces = evolution.judge, evolution.judge.goal, evolution.judge.faces
    way = values + _WAY * (target - values)
    found = judge.outcomes(np.vstack([way, values]), judge.rough, wanted)
    worst, widths = (goal.sign * found.means[found.owner == len(way), 0]).max(), np.ptp(faces.ends, axis=0)
    is_bad = goal.shortfalls(found.means[:, 1:]).any(axis=1) | (
        goal.sign * found.means[:, 0] > worst + 1e-6 * abs(worst)
    )
    counts = np.bincount(found.owner, found.is_solved)
    rows = np.flatnonzero(is_bad & found.is_solved & (counts[found.owner] > counts[-1]))
    new, first = list[Barrier](), 0
    for row in rows[np.argsort(found.owner[rows], kind="stable")]:
        if new and found.owner[row] > first:
            break
        first, barrier = found.owner[row], barrier_to(faces, found.logs[row], way[found.owner[row]])
        if barrier and not any(_is_same(barrier, other, widths) for other in known + new):
            new.append(barrier)
    return new


def _is_same(first: Barrier, second: Barrier, widths: Floats) -> bool:
    gap = np.abs(np.exp(first.face.log_state(first.y)) - np.exp(second.face.log_state(second.y))).max()
    alignment = (first.away / widths) @ (second.away / widths)
    return bool(first.face is second.face and gap < _SAME_STATE and alignment > _SAME_DIRECTION)
