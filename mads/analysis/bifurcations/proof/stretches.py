"""Sets of a parameter's values, as sorted lists of closed intervals."""

from collections.abc import Iterable
from typing import TypeAlias

Stretch: TypeAlias = tuple[float, float]


def union(stretches: Iterable[Stretch]) -> list[Stretch]:
    joined: list[Stretch] = []
    for low, high in sorted(stretches):
        if joined and low <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(joined[-1][1], high))
        else:
            joined.append((low, high))
    return joined


def without(whole: Stretch, holes: Iterable[Stretch]) -> list[Stretch]:
    """What is left keeps its ends."""
    (start, end), left = whole, []
    for low, high in [*union(holes), (end, end)]:
        if start < min(low, end):
            left.append((start, min(low, end)))
        start = max(start, high)
    return left
