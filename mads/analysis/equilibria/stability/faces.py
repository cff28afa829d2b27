"""The equations of a game's fixed points, face by face."""

import numpy as np
import sympy as sp

from mads.common.runtime.budget import Budget
from mads.models.game.game import Face, Game
from mads.numeric.solve.equilibria import Equilibria
from mads.numeric.system import System


class Faces:
    """All faces share one system, and so one compilation."""

    def __init__(self, game: Game, budget: Budget) -> None:
        self.game, self.budget, self.system = game, budget, System.for_solvers(game)
        self._systems = {(game.formulas, game.variables): self.system}

    def on(self, face: Face) -> Equilibria:
        """A formula that has no value on the face gives way to its limit, or to 0 if it is an absent action's."""
        game, present = self.game.with_limits_on(face), np.isin(range(self.game.size), self.game.indices(face))
        if game.formulas != self.game.formulas:
            kept = {
                reward
                for formula in game.formulas
                for action, reward in enumerate(formula.rewards)
                if action in face[formula.agent]
            }
            kept |= {variable.growth for variable in game.variables}
            game = game.with_formulas(lambda reward: reward if reward in kept else sp.S.Zero)
        if (game.formulas, game.variables) not in self._systems:
            self._systems[game.formulas, game.variables] = System.for_solvers(game)
        system = self._systems[game.formulas, game.variables]
        with self.budget.excused():
            system.tangents(np.zeros(system.size), np.zeros((1, system.size)))  # which compiles on first use
        return Equilibria(system, present, budget=self.budget)
