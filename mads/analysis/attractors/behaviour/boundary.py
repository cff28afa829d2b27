"""How an orbit behaves towards the faces, which only agents without memory loss can approach."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mads.analysis.attractors.behaviour.history import History
from mads.analysis.states.motion import EXTINCT

_DIVE, _BACK = 10.0, 3.0  # -log x beyond which an action is out of play, and below which it is back
_SIGNIFICANT = 4.0  # standard errors


class Approach:
    def __init__(self, history: History) -> None:
        self.history, system = history, history.system
        self.depths = np.where(system.can_die[system.owner], system.normalised(history.states), 0.0)

    @cached_property
    def dying(self) -> NDArray[np.bool_]:
        """The actions that sink steadily, and have never come back from extinction."""
        depths, late = self.depths, self.depths[self.history.overall(0.75, 1)]
        came_back = ((np.maximum.accumulate(depths) > EXTINCT) & (depths < _BACK)).any(axis=0)
        return (late.min(axis=0) > EXTINCT) & (late[-1] > late[0]) & ~came_back

    @cached_property
    def deepening(self) -> float:
        """How many times as deep the other actions dive in the last half as in the first quarter; 1 if by chance."""
        total = self.depths[:, ~self.dying].sum(axis=1)
        early, late = total[self.history.overall(0, 0.25)], total[self.history.overall(0.5, 1)]
        error = np.sqrt(early.var() / len(early) + late.var() / len(late))
        return float(late.mean() / early.mean()) if late.mean() - early.mean() > _SIGNIFICANT * error else 1.0

    @property
    def is_drifting(self) -> bool:
        return self.deepening > 1.1

    @property
    def is_heteroclinic(self) -> bool:
        """Whether the dives deepen, and two actions have come back from one only to dive much deeper.

        An action that is slow to die deepens the dives as well, but does not come back.
        """
        so_far = np.maximum.accumulate(self.depths)
        first_dive = np.where((so_far > _DIVE) & (self.depths < _BACK), so_far, np.inf).min(axis=0)
        deeper = (so_far[-1] > 1.5 * np.maximum(first_dive, EXTINCT)) & ~self.dying
        return bool(self.deepening > 1.5 and deeper.sum() >= 2)
