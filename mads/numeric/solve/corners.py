"""Corners of a curve, where `abs` or `max` in a reward makes the Jacobian jump. The curve may turn by any angle."""

from dataclasses import replace

import numpy as np

from mads.models.game.game import Floats
from mads.numeric.solve.corrector import corrected_node
from mads.numeric.solve.curve import Curve, Node, node_at

WIDTH = 1e-10  # of the step that rounds a corner
_LEAST_JUMP = 1e-6  # in the Jacobian, whose terms are of size 1
_BEYOND = 1e-7  # far enough to be on the other side


def distance_to_corner(curve: Curve, node: Node, reach: float) -> float | None:
    """Along the tangent, by bisection. A smooth change of the Jacobian dwindles with the interval, but no jump does."""
    low, high = 0.0, reach
    below, above = (_by_state(curve, node.y + distance * node.velocity) for distance in (low, high))
    while np.abs(above - below).max() > _LEAST_JUMP:
        if high - low < WIDTH / 10:
            return high
        middle = (low + high) / 2
        between = _by_state(curve, node.y + middle * node.velocity)
        if np.linalg.norm(between - below) < np.linalg.norm(between - above):
            low, below = middle, between
        else:
            high, above = middle, between
    return None


def round_corner(curve: Curve, node: Node, distance: float) -> list[Node] | None:
    """Nodes just before and just after a corner that is near enough for the curve to be straight, and one further."""
    corner = node.y + distance * node.velocity
    probe = corner + _BEYOND * node.velocity
    piece = node_at(curve, probe, curve.linearise(probe)[1])
    before, after = _by_state(curve, node.y), _by_state(curve, probe)
    for leaving in (piece, piece.reversed()):  # one way leads back to the side that the curve came from
        there = corrected_node(curve, corner + _BEYOND * leaving.velocity, leaving.tangent, leaving.velocity)
        if there:
            jacobian = _by_state(curve, there.y)
            if np.linalg.norm(jacobian - after) < 0.1 * np.linalg.norm(after - before):
                there = there.matched(node.values)
                arrival = replace(node, y=corner - min(WIDTH, distance) / 2 * node.velocity)
                return [arrival, replace(there, y=corner + WIDTH / 2 * there.velocity), there]
    return None


def _by_state(curve: Curve, y: Floats) -> Floats:
    return curve.linearise(y)[1][:, : -curve.varied]
