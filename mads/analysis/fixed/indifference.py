"""Exact rest sets at alpha = 0, where rewards are affine in the state.

An agent rests when all the actions that it uses pay the same. On each face that is a linear condition, so the rest set
is a polytope. Its factors depend on few agents' supports, and so are shared by many faces: two agents with ten actions
each have a million faces, but two thousand polytopes.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, product
from math import lcm
from operator import mul
from typing import TypeAlias

import numpy as np
from flint import fmpq

from mads.analysis.fixed.budget import Budget
from mads.analysis.fixed.polytopes import Vertex, cut
from mads.models.game import Exacts, Face, Game

# A state by its non-zero entries (index, numerator, denominator), which is quick to hash and to combine.
Corner: TypeAlias = frozenset[tuple[int, int, int]]
_Support: TypeAlias = tuple[int, ...]


def is_affine(game: Game, receivers: list[int]) -> bool:
    """Whether these agents' rewards are affine in the state. An opponent with one action is a constant."""
    return not any(formula.agent in receivers for formula in game.formulas) and all(
        sum(game.sizes[opponent] > 1 for opponent in term.against) <= 1
        for term in game.terms
        if term.agent in receivers
    )


def mixed_supports(size: int) -> list[_Support]:
    """The supports with two or more actions; for an agent with a single action, that action."""
    return [support for count in range(min(2, size), size + 1) for support in combinations(range(size), count)]


def rest_sets(game: Game, indices: list[int], budget: Budget) -> Iterator[list[Corner]]:
    """The corners of the rest set in each face of `mixed_supports` that has one.

    `game` has flint rationals as entries. `indices` gives the place of each of its actions in the corners.
    """
    blocks = _blocks(game, indices)
    for face in product(*map(mixed_supports, game.sizes)):
        budget.check()
        factors = []
        for block in blocks:
            if not (corners := block.corners(face)):
                break
            factors.append(corners)
        else:
            yield [frozenset().union(*parts) for parts in product(*factors)]


class _Block:
    """Agents whose probabilities are tied together by the indifference of the agents in `conditions`."""

    def __init__(self, game: Game, members: list[int], conditions: dict[int, Exacts], indices: list[int]) -> None:
        self.members = members
        self.sizes = [game.sizes[agent] for agent in members]
        columns = [index for agent in members for index in range(game.offsets[agent], game.offsets[agent + 1])]
        self.indices = [indices[column] for column in columns]
        self.rows = {agent: _integer_rows(rewards[:, columns]) for agent, rewards in conditions.items()}
        # A member that is also under a condition is confined to its support first, which keeps the polytope small.
        self.confined = [agent in conditions for agent in members]
        self.is_shared = not any(self.confined)
        self._polytope = lru_cache(2**14)(self._cut_polytope)
        self._corner = lru_cache(2**16)(self._normalised)
        self._mask = lru_cache(2**14)(self._bits)

    def corners(self, face: Face) -> list[Corner]:
        """The corners of this factor of a face's rest set; none unless it reaches the face's interior."""
        own = tuple([face[agent] for agent in self.members])
        allowed = None if self.is_shared else tuple(s if c else None for s, c in zip(own, self.confined, strict=True))
        mask, reached, inside = self._mask(own), 0, []
        for vertex in self._polytope(allowed, tuple([face[agent] for agent in self.rows])):
            if vertex.slack | mask == mask:
                reached |= vertex.slack
                inside.append(vertex)
        return [self._corner(vertex.vector) for vertex in inside] if reached == mask else []

    def _bits(self, supports: Face) -> int:
        starts = np.cumsum([0, *self.sizes]).tolist()
        return sum(
            1 << (start + action) for start, support in zip(starts, supports, strict=False) for action in support
        )

    def _cut_polytope(self, allowed: tuple[_Support | None, ...] | None, equal: Face) -> list[Vertex]:
        """The closed polytope on which each agent under a condition is indifferent among its actions in `equal`."""
        for position, (rows, support) in enumerate(zip(self.rows.values(), equal, strict=True)):
            if len(support) > 1:
                vertices = self._polytope(allowed, (*equal[:position], support[:-1], *equal[position + 1 :]))
                difference = [a - b for a, b in zip(rows[support[0]], rows[support[-1]], strict=True)]
                return cut(vertices, [sum(map(mul, difference, vertex.vector)) for vertex in vertices])
        choices = [
            support or range(size)
            for support, size in zip(allowed or [None] * len(self.sizes), self.sizes, strict=True)
        ]
        slacks = (self._bits(tuple((action,) for action in profile)) for profile in product(*choices))
        return [Vertex(tuple(slack >> bit & 1 for bit in range(len(self.indices))), slack) for slack in slacks]

    def _normalised(self, vector: tuple[int, ...]) -> Corner:
        total = sum(vector[: self.sizes[0]])
        entries = ((index, fmpq(entry, total)) for index, entry in zip(self.indices, vector, strict=True) if entry)
        return frozenset((index, int(value.p), int(value.q)) for index, value in entries)


def _integer_rows(rewards: Exacts) -> list[list[int]]:
    scale = lcm(*(int(entry.q) for entry in rewards.flat))
    return [[int((entry * scale).p) for entry in row] for row in rewards]


def _blocks(game: Game, indices: list[int]) -> list[_Block]:
    groups = [{agent} for agent in range(len(game.sizes))]
    conditions: dict[int, tuple[int, Exacts]] = {}
    for agent in range(len(game.sizes)):
        if game.sizes[agent] > 1 and game.beta[agent] != 0:
            sources, rewards = _linear_rewards(game, agent)
            joined = set().union(*(group for group in groups if group & sources))
            groups = [joined, *(group for group in groups if not group & sources)]
            conditions[agent] = min(sources), rewards
    return [
        _Block(
            game, sorted(group), {a: rewards for a, (source, rewards) in conditions.items() if source in group}, indices
        )
        for group in groups
    ]


def _linear_rewards(game: Game, agent: int) -> tuple[set[int], Exacts]:
    """The agents on whom an agent's rewards depend, and the matrix M with R = M x."""
    terms = [
        (term, [other for other in term.against if game.sizes[other] > 1]) for term in game.terms if term.agent == agent
    ]
    sources = {other for _, varying in terms for other in varying} or {agent}
    rewards = np.full((game.sizes[agent], game.size), fmpq(0), dtype=object)
    for term, varying in terms:
        # A constant is the same reward against each action of any one agent.
        rewards[:, game.slices[varying[0] if varying else min(sources)]] += term.table.reshape(game.sizes[agent], -1)
    return sources, rewards
