"""The face of the simplices on which an orbit stays."""

import numpy as np

from mads.common.errors import ComputationError
from mads.models.game import Floats
from mads.models.model import Model
from mads.numeric.system import System

_UNDERFLOW = 800.0  # exp(-u) is exactly zero
_BLOCK = 100_000  # values converted at once, which bounds the temporary arrays
_WIDEST_RANGE = 1e10  # between an agent's log-ratios; the smaller then has six digits left


class OnFace:
    """The system without the actions that are absent from the start log x = `logs`, and the way there and back."""

    def __init__(self, model: Model, logs: Floats) -> None:
        game = model.evaluated
        self.present = np.isfinite(logs)
        if game.discrete:  # a map that forgets everything at each step is the one case in which an action comes back
            self.present |= np.repeat([alpha == 1 for alpha in game.alpha], game.sizes)
        self.system = System(game if self.present.all() else game.restrict(game.face_of(self.present)))

    def u(self, logs: Floats) -> Floats:
        return np.nan_to_num(-logs[..., self.present], posinf=_UNDERFLOW)

    def log_state(self, u: Floats) -> Floats:
        logs = np.full((*u.shape[:-1], len(self.present)), -np.inf)
        source, target = u.reshape(-1, u.shape[-1]), logs.reshape(-1, len(self.present))
        for first in range(0, len(source), rows := 1 + _BLOCK // len(self.present)):
            target[first : first + rows, self.present] = block = self.system.log_state(source[first : first + rows])
            if block.min() < -_WIDEST_RANGE:
                self._check_resolved(-block)
        return logs

    def _check_resolved(self, depths: Floats) -> None:
        """An agent's coordinates are rounded at the scale of its rarest action, which can drown a close contest."""
        system = self.system
        deepest = np.maximum.reduceat(depths, system.offsets[:-1], axis=-1)[:, system.owner]
        drowned = np.maximum(depths, 1) * _WIDEST_RANGE < deepest
        if (system.totals(drowned.astype(float)) > 1).any():
            raise ComputationError(
                f"An action's probability falls to exp({-depths.max():.3g}), and beside it double precision cannot "
                "tell the likelier actions apart. Give that action the probability 0 at the start, or stop earlier."
            )
