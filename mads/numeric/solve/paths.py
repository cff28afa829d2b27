"""Pseudo-arclength continuation, with steps that shorten as an eigenvalue nears the boundary of stability.

So stability changes only within very short steps. Two bifurcations that lie close together cannot cancel unseen, and
the path cannot leap the narrow gap of an imperfect pitchfork.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.spatial import KDTree

from mads.common.runtime.budget import Budget
from mads.models.game.game import Floats
from mads.numeric.solve.corners import distance_to_corner, round_corner
from mads.numeric.solve.corrector import correct, corrected_node
from mads.numeric.solve.curve import Curve, Node, unit

MAX_STEPS = 5000  # in each direction
_SHARPEST_TURN = 0.985  # the cosine of 10 degrees, between the tangents at the ends of a step
_APPROACH = 0.7  # of the way to where an eigenvalue would reach the boundary
_KINK = 1e-3  # of the resolution; a step this short may turn sharply, as at a corner of abs or max
_SAME_POINT = 1e-6  # in units of the scale; well above the error of a regular solution
_NEAR = 1e-4  # likewise; what straight lines miss of a path at this subdivision of its steps
_SUBDIVISION = np.arange(16)[:, None] / 16
_ABRUPT = 1e-6  # of the largest eigenvalue; a margin above this cannot fade into rounding within one step


def between(first: Node, second: Node, fraction: float | Floats) -> Floats:
    """A point of the cubic that joins two nodes along their tangents; a row for each of a column of fractions."""
    chord = second.y - first.y
    length = np.linalg.norm(chord / first.scale)
    start, end = (length * unit(node.velocity / first.scale) * first.scale - chord for node in (first, second))
    return first.y + fraction * (chord + (1 - fraction) * ((1 - fraction) * start - fraction * end))


def turns(first: Node, second: Node) -> bool:
    """Whether the last parameter reverses between two nodes."""
    before, after = first.tangent[-1], second.tangent[-1]
    return bool(before * after < 0 and abs(before - after) > 1e-9)


def changes_stability(first: Node, second: Node) -> bool:
    return bool(((first.signs > 0) != (second.signs > 0)).any())


def passes(curve: Curve, first: Node, second: Node, y: Floats) -> bool:
    """Whether the solution y lies on the arc between two nodes, and not merely near it."""
    chord, offset = (second.y - first.y) / first.scale, (y - first.y) / first.scale
    fraction = chord @ offset / (chord @ chord)
    if not -0.01 <= fraction <= 1.01:
        return False
    guess = between(first, second, fraction)
    gap = (guess - y) / first.scale
    distance = np.linalg.norm(gap)
    if distance <= _SAME_POINT or distance > 0.05 * np.linalg.norm(chord):
        return bool(distance <= _SAME_POINT)
    normal = unit(chord)
    found = corrected_node(
        curve, guess - (gap @ normal) * normal * first.scale, normal * curve.scale(guess) / first.scale
    )
    return found is not None and bool(np.abs((found.y - y) / first.scale).max() <= _SAME_POINT)


@dataclass(frozen=True, eq=False)
class Path:
    """`endings` say why each end stops: "closed", "stalled", "steps", "time", or one of the curve's own reasons."""

    curve: Curve
    nodes: Sequence[Node]
    endings: tuple[str, str]

    @cached_property
    def points(self) -> Floats:
        return np.array([node.y for node in self.nodes])

    def skirts(self, ys: Floats) -> np.ndarray:
        """Which rows lie very near the path. It is quick, but cannot tell a point of the path from a neighbour."""
        pairs = zip(self.nodes, self.nodes[1:] or self.nodes, strict=False)
        fine = np.vstack([between(*pair, _SUBDIVISION) for pair in pairs])
        scale = self.curve.scale(ys)
        nearest = KDTree(np.arcsinh(fine)).query(np.arcsinh(ys))[1].clip(1, len(fine) - 2)
        along, offset = (fine[nearest + 1] - fine[nearest - 1]) / scale, (ys - fine[nearest]) / scale
        reach = (along * offset).sum(axis=1) / np.maximum((along**2).sum(axis=1), 1e-300)
        return np.linalg.norm(offset - reach.clip(-1, 1)[:, None] * along, axis=1) <= _NEAR

    def holds(self, y: Floats) -> bool:
        offsets = (self.points - y) / self.curve.scale(y)
        distances, chords = np.linalg.norm(offsets, axis=1), np.linalg.norm(np.diff(offsets, axis=0), axis=1)
        near = np.flatnonzero(distances[:-1] + distances[1:] <= 1.1 * chords).tolist()
        return distances.min() <= _SAME_POINT or any(
            passes(self.curve, self.nodes[i], self.nodes[i + 1], y) for i in near
        )


def trace(curve: Curve, start: Node, budget: Budget) -> Path:
    """The whole curve through a node."""
    onward, last = follow(curve, start, budget)
    back, first = ([start], last) if last == "closed" else follow(curve, start.reversed(), budget)
    return Path(curve, [*(node.reversed() for node in back[:0:-1]), *onward], (first, last))


def follow(curve: Curve, start: Node, budget: Budget, most: int = MAX_STEPS) -> tuple[list[Node], str]:
    """Nodes from the start along its tangent, and the reason for stopping. The last may lie past the curve's end."""
    nodes, step, drift = [start], 10 * curve.resolution, np.zeros_like(start.values)
    while len(nodes) <= most:
        if budget.is_spent:
            return nodes, "time"
        here = nodes[-1]
        step = max(curve.resolution, min(step, _clear_distance(curve, here, drift)))
        step = min(step, _longest_step(curve, here))
        arc = _arc(curve, here, step, drift)
        while arc is None:
            step /= 2
            if step < 0.1 * _KINK * curve.resolution:
                return nodes, "stalled"
            arc = _arc(curve, here, step, drift)
        nodes += arc[:-1]
        here, there = nodes[-1], arc[-1]
        if len(nodes) > 2 and there.tangent @ start.tangent > 0 and passes(curve, here, there, start.y):
            return [*nodes, start.matched(there.values)], "closed"
        nodes.append(there)
        ending = curve.ending(there.y)
        if ending:
            return nodes, ending
        drift = (there.values - here.values) / step
        step *= 2 if there.tangent @ here.tangent > (3 + _SHARPEST_TURN) / 4 else 1
    return nodes, "steps"


def clipped(curve: Curve, inner: Node, outer: Node) -> Floats:
    """The outer point or, if that lies beyond the range, the one at which the step between them leaves it."""
    reached = outer.y
    for index, span in enumerate(curve.spans, -curve.varied):
        edge = float(np.clip(reached[index], span.first, span.last))
        if edge == reached[index]:
            continue
        if (inner.y[index] - edge) * (reached[index] - edge) >= 0:
            return inner.y
        fraction = brentq(lambda at, i, end: between(inner, outer, at)[i] - end, 0, 1, args=(index, edge))
        guess, normal = between(inner, outer, fraction), np.eye(len(reached))[index]
        found = correct(curve, guess[None], normal)
        reached = found[0][0] if found else guess
        reached[index] = edge
    return reached


def _longest_step(curve: Curve, node: Node) -> float:
    widths = np.array([span.width for span in curve.spans])
    across = curve.least_steps * np.abs(curve.values(node.velocity) / widths).max()
    return 1 / max(np.abs(node.tangent).max() / curve.longest_step, min(across, 1 / curve.resolution))


def _clear_distance(curve: Curve, node: Node, drift: np.ndarray) -> float:
    """How far the path may go before an eigenvalue, at its present speed, gets close to the boundary."""
    margins = curve.margins(node.values)
    speeds = (curve.margins(node.values + curve.resolution * drift) - margins) / curve.resolution
    closing = (margins * speeds < 0) & (node.signs != 0)
    return _APPROACH * float((-margins[closing] / speeds[closing]).min(initial=np.inf))


def _arc(curve: Curve, here: Node, step: float, drift: np.ndarray) -> list[Node] | None:
    """The next node, or those round a corner at which something happens. None if the step must be shorter."""
    there = _advance(curve, here, step, drift)
    is_suspect = curve.may_have_corners and step <= curve.resolution and (there is None or _is_eventful(here, there))
    distance = distance_to_corner(curve, here, 1.5 * step) if is_suspect else None
    if distance:
        if step > _KINK * curve.resolution:
            return None
        nodes = round_corner(curve, here, distance)
        if nodes:
            return nodes
    return [there] if there else None


def _is_eventful(here: Node, there: Node) -> bool:
    return changes_stability(here, there) or (len(here.values) > 0 and turns(here, there))


def _advance(curve: Curve, here: Node, step: float, drift: np.ndarray) -> Node | None:
    guess = here.y + step * here.velocity
    there = corrected_node(curve, guess, here.tangent, here.velocity)
    if there is None:
        return None
    there = _with_held_signs(curve, here, there.matched(here.values + step * drift))
    correction = np.linalg.norm((there.y - guess) / here.scale)
    if step <= _KINK * curve.resolution:
        return there if correction <= 20 * step else None
    is_smooth = correction <= 0.15 * step and unit(there.velocity / here.scale) @ here.tangent >= _SHARPEST_TURN
    is_regular = there.regularity >= 0.1 * here.regularity  # a node right at a branch point has no reliable tangent
    return there if is_smooth and is_regular and (step <= curve.resolution or not _is_eventful(here, there)) else None


def _with_held_signs(curve: Curve, here: Node, there: Node) -> Node:
    """An eigenvalue that fades into rounding keeps its sign. One that lands on the boundary abruptly stays there."""
    if there.signs.all():
        return there
    fading = np.abs(curve.margins(here.values)) <= max(_ABRUPT, 1e3 * there.error) * np.abs(here.values).max()
    return replace(there, signs=np.where((there.signs == 0) & fading, here.signs, there.signs))
