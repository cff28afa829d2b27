"""Exact rest sets: their dimension, and which of their points are Nash equilibria."""

from collections.abc import Sequence
from math import lcm
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from mads.analysis.equilibria.exact.indifference import Corner
from mads.analysis.equilibria.exact.polytopes import Vertex, cut
from mads.common.runtime.budget import Budget
from mads.models.game.game import Exacts, Game

_MAX_NASH_CORNERS = 500  # each cut looks at every pair of corners, and for each at all the others


def as_states(corners: Sequence[Corner], size: int) -> Exacts:
    """[corner, N] of flint rationals."""
    states = np.full((len(corners), size), fmpq(0), dtype=object)
    for state, corner in zip(states, corners, strict=True):
        for index, numerator, denominator in corner:
            state[index] = fmpq(numerator, denominator)
    return states


def dimension(corners: Exacts) -> int:
    return int(fmpq_mat((corners - corners[0]).tolist()).rank())


def centre(corners: Exacts) -> Exacts:
    """A point in the relative interior."""
    return corners.sum(axis=0) / len(corners)


def advantages(game: Game, state: Sequence[Any]) -> Exacts:
    """R_i - x.R for each action. At a Nash equilibrium none is positive."""
    x, rewards = np.array(state, dtype=object), game.rewards(state)
    return np.concatenate([rewards[part] - rewards[part] @ x[part] for part in game.slices])


def nash_corners(game: Game, corners: Exacts, budget: Budget) -> Exacts | None:
    """The corners of the Nash equilibria within a rest set, or None where they form no polytope or too large a one."""
    face = game.face_of(centre(corners) != 0)
    varies = [bool((corners[:, part] != corners[0, part]).any()) for part in game.slices]
    if len(corners) > _MAX_NASH_CORNERS or any(sum(varies[other] for other in term.against) > 1 for term in game.terms):
        return None
    # Each vertex carries its shortfalls along, since they are affine on the set.
    anchors = np.repeat([game.offsets[agent] + support[0] for agent, support in enumerate(face)], game.sizes)
    vertices = []
    for corner in corners:
        rewards = game.rewards(corner)
        vertices.append(_vertex(corner, rewards[anchors] - rewards))
    used = set(game.indices(face))
    for index in range(game.size):
        values = [vertex.vector[game.size + index] for vertex in vertices]
        if index in used and any(values):  # only an agent with beta = 0 rests on unequal rewards
            return None
        vertices = cut(vertices, values, budget, inequality_bit=1 << (game.size + index))
    states = [[fmpq(entry, sum(vector[game.slices[0]])) for entry in vector[: game.size]] for vector, _ in vertices]
    return np.array(states, dtype=object).reshape(len(states), game.size)


def _vertex(state: Exacts, shortfalls: Exacts) -> Vertex:
    entries = [*state, *shortfalls]
    scale = lcm(*(int(entry.q) for entry in entries))
    return Vertex(tuple(int((entry * scale).p) for entry in entries), sum(1 << i for i, x in enumerate(state) if x))
