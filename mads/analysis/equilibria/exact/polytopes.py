"""Exact polytopes, held as their vertices and cut one constraint at a time (the double description method)."""

from collections.abc import Sequence
from math import gcd
from typing import NamedTuple

from mads.common.runtime.budget import Budget


class Vertex(NamedTuple):
    vector: tuple[int, ...]  # homogeneous coordinates: any positive multiple is the same point
    slack: int  # a bit for each inequality that holds strictly


def cut(vertices: Sequence[Vertex], values: Sequence[int], budget: Budget, inequality_bit: int = 0) -> list[Vertex]:
    """The part where a linear function, given by its `values` at the vertices, is zero.

    With an `inequality_bit`, the part where it is zero or more.
    """
    pairs = list(zip(vertices, values, strict=True))
    above, below = [pair for pair in pairs if pair[1] > 0], [pair for pair in pairs if pair[1] < 0]
    kept = [vertex for vertex, value in pairs if value == 0]
    slacks = [vertex.slack for vertex in vertices]
    for high, rise in above:
        for low, fall in below:
            budget.check()
            spanned = high.slack | low.slack
            if _is_edge(spanned, slacks):
                vector = [rise * b - fall * a for a, b in zip(high.vector, low.vector, strict=True)]
                divisor = gcd(*vector)
                kept.append(Vertex(tuple(entry // divisor for entry in vector), spanned))
    if inequality_bit:
        kept += [Vertex(vertex.vector, vertex.slack | inequality_bit) for vertex, _ in above]
    return kept


def _is_edge(spanned: int, slacks: list[int]) -> bool:
    """Whether the smallest face that holds two vertices holds no third."""
    held = 0
    for slack in slacks:
        if slack | spanned == spanned:
            held += 1
            if held > 2:
                return False
    return True
