"""What the data say about each parameter: its profile likelihood, and whether it can be told from the others."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.linalg import null_space
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtri

from mads.analysis.bifurcations.implicit import log_slopes, solve_rows
from mads.analysis.fitting.climbing import Point, climb, point_at
from mads.analysis.fitting.counts import Counts
from mads.common.frozen import read_only
from mads.models.game.game import Floats

CONFIDENCE = 0.95
REACH = float(ndtri((1 + CONFIDENCE) / 2))  # of the root of twice the drop in log-likelihood
_ACCURACY, _SHORTEST_STEP, _MOST_STEPS, _CLIMB_STEPS = 1e-7, 1e-8, 300, 40
_FLAT = 1e-7  # a change in the observed distributions, for a change in the parameters that counts as large
_TRIAL, _LEVEL = 0.05, 1e-11  # a move, and what it may cost the log-likelihood of one observation
_DRAWN, _DRAWN_BEYOND = 16, 1.5


class Profile(NamedTuple):
    """The greatest log-likelihood at each of some values of a parameter, on the way out from the estimate."""

    values: Floats
    log_likelihood: Floats


def distance(best: Point, point: Point | None) -> float:
    """How much worse a point explains the data, in standard errors."""
    return np.inf if point is None else float(np.sqrt(2 * max(0, best.log_likelihood - point.log_likelihood)))


def farthest(counts: Counts, best: Point, known: Sequence[Point], axis: int, direction: int) -> Point:
    """The point within the confidence region at which one parameter goes farthest.

    The region may have several pieces. So the walk goes on from any `known` point in it that lies beyond.
    """
    end = _walk(counts, best, best, axis, direction)
    beyond = [p for p in known if distance(best, p) <= REACH and direction * (p.values[axis] - end.values[axis]) > 0]
    return (
        _walk(counts, best, max(beyond, key=lambda p: direction * p.values[axis]), axis, direction) if beyond else end
    )


def profile(counts: Counts, best: Point, axis: int, interval: tuple[float, float]) -> Profile:
    span, centre, points = best.face.spans[axis], best.values[axis], [best]
    for end in interval:
        here = best
        for value in np.linspace(
            centre, np.clip(centre + _DRAWN_BEYOND * (end - centre), span.first, span.last), _DRAWN
        )[1:]:
            here = _moved(counts, here, axis, value) or here
            points.append(here)
    values, firsts = np.unique([point.values[axis] for point in points], return_index=True)
    return Profile(read_only(values), read_only(np.array([points[k].log_likelihood for k in firsts])))


def confounded(counts: Counts, best: Point) -> tuple[list[list[int]], int]:
    """Groups of parameters that can move together without changing what is observed, and how many directions do.

    They span the null space of Fisher's information on the set of fixed points.
    """
    face, y = best.face, best.y
    scale = np.append(
        face.scale(y)[: len(face.used)],
        [max(s.scale(v), 0.01 * s.width) for s, v in zip(face.spans, best.values, strict=True)],
    )
    tangents = np.linalg.svd(face.linearise(y)[1] * scale)[2][-face.varied :].T
    changes = counts.members @ (best.place[:, None] * log_slopes(face, y) * scale) @ tangents
    weighted = changes / np.sqrt(np.exp(counts.log_chances(best.logs)) + 1e-300)[:, None]
    largest = np.linalg.norm(weighted, 2)
    flat = null_space(weighted, _FLAT / largest) if largest > _FLAT else np.eye(face.varied)
    moves = tangents[-face.varied :] @ flat
    basis, sizes, _ = np.linalg.svd(moves, full_matrices=False)
    kept = basis[:, sizes > 1e-6]
    linked = np.abs(kept @ kept.T) > 1e-8
    labels = connected_components(linked)[1]
    groups = [np.flatnonzero(labels == label).tolist() for label in dict.fromkeys(labels[linked.diagonal()])]
    level = [group for group in groups if _is_level(counts, best, group, scale[-face.varied :])]
    return level, face.varied - flat.shape[1]


def _is_level(counts: Counts, best: Point, group: list[int], scale: Floats) -> bool:
    """Whether a finite move costs nothing. The information also vanishes where a probability merely peaks."""
    for axis, way in product(group, (-1, 1)):
        span = best.face.spans[axis]
        value = best.values[axis] + way * _TRIAL * min(scale[axis], span.width)
        if span.first <= value <= span.last:
            point = _moved(counts, best, axis, value)
            if point and best.log_likelihood - point.log_likelihood <= _LEVEL * counts.counts.sum():
                return True
    return False


def _moved(counts: Counts, point: Point, axis: int, value: float) -> Point | None:
    start = point.y.copy()
    point.face.values(start)[axis] = value
    if point.face.varied > 1:
        return climb(counts, point.face, start, axis, _CLIMB_STEPS)
    return next((point_at(counts, point.face, y) for y in solve_rows(point.face, start[None])[1]), None)


def _walk(counts: Counts, best: Point, here: Point, axis: int, direction: int) -> Point:
    """Secant steps in the `distance`, which is nearly linear. They shrink to nothing where a branch ends in a fold."""
    span = here.face.spans[axis]
    step = 0.02 * max(span.scale(here.values[axis]), 0.01 * span.width)
    edge = span.last if direction > 0 else span.first
    for _ in range(_MOST_STEPS):
        value, near = here.values[axis], distance(best, here)
        step = min(step, abs(edge - value))
        if step <= _SHORTEST_STEP * span.scale(value) or near >= REACH - _ACCURACY:
            break
        there = _moved(counts, here, axis, np.clip(value + direction * step, span.first, span.last))
        far = distance(best, there)
        if far <= REACH + _ACCURACY and there:
            here, step = there, step * (min(2, (REACH - far) / (far - near)) if far > near else 2)
        else:
            step *= max(0.25, (REACH - near) / (far - near)) if far > 2 * REACH else (REACH - near) / (far - near)
    return here
