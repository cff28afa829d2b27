"""Naming an orbit's long-run behaviour."""

from typing import NamedTuple

import numpy as np

from mads.analysis.chaos.history import History


class Behaviour(NamedTuple):
    name: str
    chaotic: bool | None
    reason: str
    period: float | None = None


def name_behaviour(history: History) -> Behaviour:
    if len(history.exponents) and history.exponents[0] * history.duration > 10 + 3 * np.log1p(history.duration):
        return Behaviour("chaotic", True, "Nearby orbits part exponentially.")
    return Behaviour("undecided", None, "Nearby orbits do not part exponentially.")
