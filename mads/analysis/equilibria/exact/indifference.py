"""Exact rest sets at alpha = 0, where rewards are affine in the state.

An agent rests when all the actions that it uses pay the same. On each face that is a linear condition, so the rest set
is a polytope. Its factors depend on few agents' supports, and so are shared by many faces: two agents with ten actions
each have a million faces, but two thousand polytopes.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, combinations, product
from math import lcm
from operator import mul
from typing import TypeAlias

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from mads.analysis.equilibria.exact.polytopes import Vertex, cut
from mads.analysis.equilibria.structure.logit_form import LogitForm
from mads.common.runtime.budget import Budget
from mads.models.game.game import Exacts, Face, Game

# A state by its non-zero entries (index, numerator, denominator), which is quick to hash and to combine.
Corner: TypeAlias = frozenset[tuple[int, int, int]]
_Support: TypeAlias = tuple[int, ...]
_MAX_TABLED = 14  # actions; the table has an entry for each pair of supports


def is_affine(game: Game, receivers: list[int]) -> bool:
    """Whether these agents' rewards are affine in the state. An opponent with one action is a constant."""
    return not any(formula.agent in receivers for formula in game.formulas) and all(
        sum(game.sizes[opponent] > 1 for opponent in term.against) <= 1
        for term in game.terms
        if term.agent in receivers
    )


def mixed_supports(actions: _Support) -> Iterator[_Support]:
    """The supports with two or more actions, largest first; for an agent with a single action, that action."""
    for count in range(len(actions), min(2, len(actions)) - 1, -1):
        yield from combinations(actions, count)


def mixed_faces(pattern: Face, has_faces: Sequence[bool]) -> Iterator[Face]:
    """The faces on which the same agents mix as in `pattern`. Each comes before the faces on its boundary."""
    first = next((agent for agent, has in enumerate(has_faces) if has and len(pattern[agent]) > 2), None)
    if first is None:
        yield pattern
        return
    for support in mixed_supports(pattern[first]):
        for rest in mixed_faces(pattern[first + 1 :], has_faces[first + 1 :]):
            yield (*pattern[:first], support, *rest)


def rest_sets(game: LogitForm, indices: list[int], budget: Budget) -> Iterator[list[Corner]]:
    """The corners of the rest set in each of the `mixed_faces` that has one.

    `game` has flint rationals as entries. `indices` gives the place of each of its actions in the corners.
    """
    blocks = _blocks(game, indices, budget)
    for face in _candidates(game, blocks):
        budget.check()
        factors = []
        for block in blocks:
            corners = block.corners(face)
            if not corners:
                break
            factors.append(corners)
        else:
            yield [frozenset().union(*parts) for parts in product(*factors)]


def _candidates(game: Game, blocks: list["_Block"]) -> Iterator[Face]:
    """Where just two agents mix, each against the other, array operations rule out nearly all faces at once."""
    pair = [block for block in blocks if max(block.sizes) > 1]
    is_duel = len(pair) == 2 and all(
        len(one.members) == 1 and one.sizes[0] <= _MAX_TABLED and one.members == list(other.rows)
        for one, other in (pair, pair[::-1])
    )
    if not is_duel:
        yield from mixed_faces(game.interior, [True] * len(game.sizes))
        return
    agents = [block.members[0] for block in pair]
    first, second = (list(mixed_supports(game.interior[agent])) for agent in agents)
    face = list(game.interior)
    for i, j in np.argwhere(pair[0].reaches(first, second) & pair[1].reaches(second, first).T).tolist():
        face[agents[0]], face[agents[1]] = first[i], second[j]
        yield tuple(face)


class _Block:
    """Agents whose probabilities are tied together by the indifference of the agents in `conditions`."""

    def __init__(
        self, game: Game, members: list[int], conditions: dict[int, Exacts], indices: list[int], budget: Budget
    ) -> None:
        self.members, self.budget = members, budget
        self.sizes = tuple(game.sizes[agent] for agent in members)
        columns = [index for agent in members for index in range(game.offsets[agent], game.offsets[agent + 1])]
        self.indices = [indices[column] for column in columns]
        self.rows = {agent: _integer_rows(rewards[:, columns]) for agent, rewards in conditions.items()}
        # A member that is also under a condition is confined to its support first, which keeps the polytope small.
        self.confined = [agent in conditions for agent in members]
        self.is_shared = not any(self.confined)
        self._polytope = lru_cache(2**14)(self._cut_polytope)
        self._corner = lru_cache(2**16)(self._normalised)

    def corners(self, face: Face) -> list[Corner]:
        """The corners of this factor of a face's rest set; none unless it reaches the face's interior."""
        supports, allowed = tuple([face[agent] for agent in self.members]), None
        if not self.is_shared:
            pairs = zip(supports, self.confined, strict=True)
            allowed = tuple(support if is_confined else None for support, is_confined in pairs)
        # A vertex's slack has a bit for each action that it uses.
        mask, reached, inside = _bits(self.sizes, supports), 0, []
        for vertex in self._polytope(allowed, tuple([face[agent] for agent in self.rows])):
            if vertex.slack | mask == mask:
                reached |= vertex.slack
                inside.append(vertex)
        return [self._corner(vertex.vector) for vertex in inside] if reached == mask else []

    def reaches(self, supports: list[_Support], others: list[_Support]) -> NDArray[np.bool_]:
        """[support, other]: whether `corners` has any, for one member and one agent under a condition."""
        masks, columns = np.array([_bits(self.sizes, (support,)) for support in supports])[:, None], []
        for support in others:
            self.budget.check()
            slacks = np.array([vertex.slack for vertex in self._polytope(None, (support,))], dtype=int)
            columns.append(np.bitwise_or.reduce(slacks * (slacks | masks == masks), axis=1) == masks[:, 0])
        return np.transpose(columns)

    def _cut_polytope(self, allowed: tuple[_Support | None, ...] | None, equal: Face) -> list[Vertex]:
        """The closed polytope on which each agent under a condition is indifferent among its actions in `equal`."""
        for position, (rows, support) in enumerate(zip(self.rows.values(), equal, strict=True)):
            if len(support) > 1:
                vertices = self._polytope(allowed, (*equal[:position], support[:-1], *equal[position + 1 :]))
                difference = [a - b for a, b in zip(rows[support[0]], rows[support[-1]], strict=True)]
                return cut(vertices, [sum(map(mul, difference, vertex.vector)) for vertex in vertices], self.budget)
        return _pure_profiles(self.sizes, allowed)

    def _normalised(self, vector: tuple[int, ...]) -> Corner:
        total = sum(vector[: self.sizes[0]])
        entries = ((index, fmpq(entry, total)) for index, entry in zip(self.indices, vector, strict=True) if entry)
        return frozenset((index, int(value.p), int(value.q)) for index, value in entries)


@lru_cache(2**14)
def _bits(sizes: tuple[int, ...], supports: Face) -> int:
    """A mask with a bit for each action in use."""
    starts = accumulate(sizes, initial=0)
    return sum(1 << (start + action) for start, support in zip(starts, supports, strict=False) for action in support)


@lru_cache(2**12)
def _pure_profiles(sizes: tuple[int, ...], allowed: tuple[_Support | None, ...] | None) -> list[Vertex]:
    choices = [support or range(size) for support, size in zip(allowed or [None] * len(sizes), sizes, strict=True)]
    slacks = (_bits(sizes, tuple((action,) for action in profile)) for profile in product(*choices))
    return [Vertex(tuple(slack >> bit & 1 for bit in range(sum(sizes))), slack) for slack in slacks]


def _integer_rows(rewards: Exacts) -> list[list[int]]:
    scale = lcm(*(int(entry.q) for entry in rewards.flat))
    return [[int((entry * scale).p) for entry in row] for row in rewards]


def _blocks(game: LogitForm, indices: list[int], budget: Budget) -> list[_Block]:
    """Agents belong to one block if some agent's indifference depends on them both."""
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
            game,
            sorted(group),
            {agent: rewards for agent, (source, rewards) in conditions.items() if source in group},
            indices,
            budget,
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
