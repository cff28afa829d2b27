"""All that generated code knows of a game."""

from math import prod
from typing import NamedTuple

from mads.models.game import Game

ORDER = 16
_MOST_PACKED = 8  # agents


class Shape(NamedTuple):
    """Numbers come at run time: each agent's -alpha, then the tables in rows.

    A packed shape has one agent that stands for all, each in its own SIMD lane. Its opponents are then numbered from 1,
    and `partners` says for each of them which lane every lane plays against.
    """

    sizes: tuple[int, ...]  # each at least 2
    terms: tuple[tuple[int, tuple[int, ...]], ...]  # for each table, the receiving agent and the opponents
    partners: tuple[tuple[int, ...], ...] = ()

    @classmethod
    def of(cls, game: Game) -> "Shape":
        """Without the agents that have one action: as opponents they only add an axis of length 1 to a table."""
        moving = [agent for agent, size in enumerate(game.sizes) if size > 1]
        terms = tuple(
            (moving.index(term.agent), tuple(moving.index(other) for other in term.against if other in moving))
            for term in game.terms
            if term.agent in moving
        )
        return cls(tuple(game.sizes[agent] for agent in moving), terms)

    @property
    def dimension(self) -> int:
        return sum(self.sizes) - len(self.sizes)

    @property
    def operations(self) -> int:
        """Roughly how many a step takes, before packing."""
        convolutions, entries = sum(self.sizes), 0
        for agent, against in self.terms:
            axes = [self.sizes[agent] - 1, *(self.sizes[opponent] for opponent in against)]
            convolutions += sum(prod(axes[:depth]) for depth in range(2, len(axes)))
            entries += prod(axes)
        return ORDER * (entries + 6 * sum(self.sizes) + convolutions * ORDER // 2)

    def packed(self) -> "Shape | None":
        """The packed shape, if the agents differ only in their numbers and in whom they play."""
        tables = [[against for agent, against in self.terms if agent == own] for own in range(len(self.sizes))]
        kinds = {(size, *map(len, own)) for size, own in zip(self.sizes, tables, strict=True)}
        if len(kinds) > 1 or not 2 <= len(self.sizes) <= _MOST_PACKED:
            return None
        slots = [list(zip(*table, strict=True)) for table in zip(*tables, strict=True)]
        partners = tuple(dict.fromkeys(lanes for table in slots for lanes in table))
        terms = tuple((0, tuple(1 + partners.index(lanes) for lanes in table)) for table in slots)
        return Shape(self.sizes[:1], terms, partners)
