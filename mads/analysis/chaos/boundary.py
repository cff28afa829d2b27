"""How an orbit behaves towards the faces, which only agents without memory loss can approach."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mads.analysis.chaos.history import History
from mads.analysis.chaos.motion import EXTINCT

_BACK = 3.0  # an action with -log x below this is in play again
_SIGNIFICANT = 4.0  # standard errors


class Approach:
    def __init__(self, history: History) -> None:
        self.history, system = history, history.system
        self.depths = np.where(system.alpha[system.owner] == 0, -system.log_state(history.states), 0.0)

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
        """Whether the lead keeps passing between actions that dive ever deeper into extinction."""
        history = self.history
        switches = np.diff(history.system.leaders(history.states), axis=0).any(axis=1).sum()
        deepest = self.depths[history.overall(0.5, 1)][:, ~self.dying].max()
        return bool(self.deepening > 1.5 and deepest > 1.5 * EXTINCT and switches >= 3)
