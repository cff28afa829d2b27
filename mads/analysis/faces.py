"""The face of the simplices on which an orbit stays."""

import numpy as np

from mads.models.game import Floats
from mads.models.model import Model
from mads.numeric.system import System

_UNDERFLOW = 800.0  # exp(-u) is exactly zero


class OnFace:
    """The system without the actions that are absent from the start log x = `logs`, and the way there and back."""

    def __init__(self, model: Model, logs: Floats) -> None:
        game = model.evaluated
        self.present = np.isfinite(logs)
        if game.discrete:  # a map that forgets everything at each step is the one case in which an action comes back
            self.present |= np.repeat([alpha == 1 for alpha in game.alpha], game.sizes)
        self.is_interior = bool(self.present.all())
        self.system = System(game if self.is_interior else game.restrict(game.face_of(self.present)))

    def u(self, logs: Floats) -> Floats:
        return np.nan_to_num(-logs[..., self.present], posinf=_UNDERFLOW)

    def log_state(self, u: Floats) -> Floats:
        logs = np.full((*u.shape[:-1], len(self.present)), -np.inf)
        logs[..., self.present] = self.system.log_state(u)
        return logs
