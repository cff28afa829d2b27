"""Telling apart the solutions that a search proves."""

from bisect import bisect_left, insort
from operator import itemgetter

import numpy as np

from mads.models.game.game import Floats


class Solutions:
    """A leaf is [2, 2, unknown]: a region with exactly one solution, and an enclosure of that."""

    def __init__(self, size: int) -> None:
        self.undecided: list[Floats] = []
        # Boxes that meet also meet along any direction, so sorting along one leaves few pairs to compare.
        self._direction = np.sqrt(np.arange(2, 2 + size)) + np.cos(np.arange(size) ** 2)
        self._known: list[tuple[float, Floats]] = []
        self._widest = 0.0

    def is_new(self, leaf: Floats) -> bool:
        """Neighbouring boxes may prove the same solution. One that cannot be told from a known one is undecided."""
        region, enclosure = leaf
        low, high = enclosure @ self._direction + np.abs(enclosure) @ self._direction * [-1e-12, 1e-12]
        first, last = (bisect_left(self._known, end, key=itemgetter(0)) for end in (low - self._widest, high))
        met = [old for _, old in self._known[first:last] if _meet(old[1], enclosure)]
        if not met:
            insort(self._known, (low, leaf), key=itemgetter(0))
            self._widest = max(self._widest, 2 * (high - low))
        elif not any(_holds(old[0], enclosure) or _holds(region, old[1]) for old in met):
            self.undecided.append(enclosure)
        return not met


def _meet(first: Floats, second: Floats) -> bool:
    return bool((first[0] <= second[1]).all() and (second[0] <= first[1]).all())


def _holds(outer: Floats, inner: Floats) -> bool:
    return bool((outer[0] <= inner[0]).all() and (inner[1] <= outer[1]).all())
