"""How far a result can be trusted."""

from collections.abc import Iterable
from enum import StrEnum


class Status(StrEnum):
    """From the strongest claim to the weakest."""

    exact = "exact"  # no rounding took part
    proved = "proved"  # rounded, within bounds that are proved
    numerical = "numerical"  # in floating point, without such bounds
    sampled = "sampled"  # an estimate from random draws

    def __repr__(self) -> str:
        return repr(self.value)


def weakest(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=list(Status).index)


class Hypothesis(StrEnum):
    """What limits the reach of a proof."""

    interior = "interior"  # it says nothing about some faces of the simplices
    ranges = "ranges"  # it says nothing beyond the ranges of the variables
    defined = "defined"  # it says nothing where a formula has neither a value nor a limit

    def __repr__(self) -> str:
        return repr(self.value)
