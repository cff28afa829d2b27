"""How an orbit behaves towards the faces, which only entries without memory loss can approach."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mads.analysis.attractors.behaviour.history import History
from mads.numeric.timescale import EXTINCT

_OUT_OF_PLAY, _BACK_IN_PLAY = 10.0, 3.0  # depths, in e-folds
_SIGNIFICANT = 4.0  # standard errors
# Factors by which dives deepen. On a heteroclinic orbit depths grow like t, which gives 6 between the parts compared.
_DRIFTING, _DEEPENING = 1.1, 1.5


class Dives:
    """The `depths` [time, entry] of an orbit's entries below their faces."""

    def __init__(self, history: History) -> None:
        system = history.system
        self.history, self.depths = history, np.where(system.mortal, system.depths(history.states), 0.0)

    @cached_property
    def dying(self) -> NDArray[np.bool_]:
        """The entries that sink steadily, and have never come back from extinction."""
        depths, late = self.depths, self.depths[self.history.overall(0.75, 1)]
        came_back = ((np.maximum.accumulate(depths) > EXTINCT) & (depths < _BACK_IN_PLAY)).any(axis=0)
        return (late.min(axis=0) > EXTINCT) & (late[-1] > late[0]) & ~came_back

    @cached_property
    def deepening(self) -> float:
        """How many times as deep the other entries dive in the last half as in the first quarter; 1 if by chance."""
        total = self.depths[:, ~self.dying].sum(axis=1)
        early, late = total[self.history.overall(0, 0.25)], total[self.history.overall(0.5, 1)]
        error = np.sqrt(early.var() / len(early) + late.var() / len(late))
        if late.mean() - early.mean() <= _SIGNIFICANT * error:
            return 1.0
        return float(late.mean() / early.mean()) if early.any() else np.inf

    @property
    def is_drifting(self) -> bool:
        return self.deepening > _DRIFTING

    @property
    def is_heteroclinic(self) -> bool:
        """Whether the dives deepen, and two entries have come back from one only to dive much deeper.

        An action that is slow to die deepens the dives as well, but does not come back.
        """
        deepest = np.maximum.accumulate(self.depths)
        is_back = (deepest > _OUT_OF_PLAY) & (self.depths < _BACK_IN_PLAY)
        first_dive = np.where(is_back, deepest, np.inf).min(axis=0)
        dives_deeper = (deepest[-1] > _DEEPENING * np.maximum(first_dive, EXTINCT)) & ~self.dying
        return bool(self.deepening > _DEEPENING and dives_deeper.sum() >= 2)
