"""Polishing and judging in turn. Each unwanted attractor that the polish runs into becomes a barrier for the next."""

import numpy as np

from mads.analysis.attractors.finder.sameness import appearances, distances
from mads.analysis.design.barriers import Barrier, barrier_to
from mads.analysis.design.evolution import Evolution
from mads.analysis.design.polish import polished
from mads.analysis.design.scoring import Scorer
from mads.models.game.game import Floats

_ATTEMPTS = 10
_LEAST_ROOM, _MOST_ROOM = 1e-7, 1e-3  # of the ranges, between a design and a barrier
_SAME_STATE, _SAME_DIRECTION = 0.2, 0.8  # of two barriers: a distance in `appearances`, and a cosine
_NO_WORSE, _WORSE = 1e-9, 1e-6  # relative changes of the objective
# The fractions of the way to a polished design at which new attractors are sought. They crowd near its beginning.
_WAY = np.concatenate([np.geomspace(1e-4, 0.1, 7), np.linspace(0.2, 1, 5)])[:, None]


def refine(evolution: Evolution, place: Floats) -> bool:
    """Whether gradients lead from a place to a local optimum that is no worse. The evolution has then seen it."""
    scorer, goal = evolution.scorer, evolution.scorer.goal
    values, old = evolution.values(place), evolution.scores(place)
    found = scorer.outcomes(values[None], evolution.care)
    rows = goal.deciding(found, 1) if goal.over == "best" else np.arange(len(found.owner))
    if not found.is_solved[rows].all() or (goal.over == "mean" and len(rows) > 1):
        return False
    barriers, room = list[Barrier](), _LEAST_ROOM
    for _ in range(_ATTEMPTS):
        if evolution.budget.is_spent:
            return False
        target = polished(scorer.faces, goal, values, found.logs[rows], barriers, room)
        if target is None:
            return False
        new = evolution.scores(evolution.places(target))
        is_no_worse = old.violation[0] > 0 or new.loss[0] <= old.loss[0] + _NO_WORSE * abs(old.loss[0])
        if new.violation[0] == 0 and is_no_worse:
            return True
        if len(values) == 1:  # a grid finds a barrier sooner
            return False
        more = [] if goal.over == "best" else _barriers_between(scorer, values, target, barriers, found.logs)
        barriers += more
        if not more:
            room *= 10
            if room > _MOST_ROOM:
                return False
    return False


def _barriers_between(
    scorer: Scorer, values: Floats, target: Floats, known: list[Barrier], wanted: Floats
) -> list[Barrier]:
    """Those of the first stable points on the way to the `target` that are worse than the design, and not `known`."""
    goal, faces = scorer.goal, scorer.faces
    way = values + _WAY * (target - values)
    found = scorer.outcomes(np.vstack([way, values]), scorer.rough, wanted)
    losses = goal.sign * found.means[:, 0]
    worst = losses[found.owner == len(way)].max()
    is_bad = goal.shortfalls(found.means[:, 1:]).any(axis=1) | (losses > worst + _WORSE * abs(worst))
    stable_points = np.bincount(found.owner, found.is_solved)
    rows = np.flatnonzero(is_bad & found.is_solved & (stable_points[found.owner] > stable_points[-1]))
    new, widths = list[Barrier](), np.ptp(faces.ends, axis=0)
    for step in np.unique(found.owner[rows]):
        for row in rows[found.owner[rows] == step]:
            barrier = barrier_to(faces, found.logs[row], way[step])
            if barrier and not any(_is_same(barrier, other, widths) for other in known + new):
                new.append(barrier)
        if new:
            break
    return new


def _is_same(first: Barrier, second: Barrier, widths: Floats) -> bool:
    if first.face is not second.face:
        return False
    system = first.face.system
    states = system.coordinates(first.face.log_state(np.array([first.y, second.y])))
    alignment = (first.away / widths) @ (second.away / widths)
    return bool(distances(*appearances(system, states)) < _SAME_STATE and alignment > _SAME_DIRECTION)
