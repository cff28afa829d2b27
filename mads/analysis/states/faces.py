"""The face of the simplices on which an orbit stays."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from mads.common.errors import ComputationError
from mads.models.game.game import Face, Floats, Game
from mads.numeric.integrate.orbits import orbit
from mads.numeric.system import System

_UNDERFLOW = 800.0  # exp(-u) is exactly zero
_LOOKS = 2001  # at the variables along an orbit
_BLOCK = 100_000  # values converted at once, which bounds the temporary arrays
_WIDEST_RANGE = 1e10  # between an agent's log-ratios; the smaller then has six digits left


class OnFace:
    """The system without the actions that stay absent from the start log x = `logs`, and the way there and back.

    `keeps_faces` and `system_on` replace the game's own, where its parameters vary from orbit to orbit.
    """

    def __init__(
        self,
        game: Game,
        logs: Floats,
        keeps_faces: Sequence[bool] | None = None,
        system_on: Callable[[Face], System] | None = None,
    ) -> None:
        self.present = np.isfinite(logs)
        if not self.present.all():
            keeps = game.by_agent(lambda learner: learner.keeps_faces) if keeps_faces is None else keeps_faces
            self.present |= ~np.repeat(keeps, game.sizes)
        face = game.interior if self.present.all() else game.face_of(self.present)
        self.system = system_on(face) if system_on else _system_on(game, face)

    def u(self, logs: Floats, values: Floats | None = None) -> Floats:
        return np.nan_to_num(self.system.coordinates(logs[..., self.present], values), nan=np.nan, posinf=_UNDERFLOW)

    def log_state(self, u: Floats) -> Floats:
        logs = np.full((*u.shape[:-1], len(self.present)), -np.inf)
        source, target = u.reshape(-1, u.shape[-1]), logs.reshape(-1, len(self.present))
        for first in range(0, len(source), rows := 1 + _BLOCK // len(self.present)):
            target[first : first + rows, self.present] = block = self.system.log_state(source[first : first + rows])
            if block.min() < -_WIDEST_RANGE:
                self._check_resolved(self.system.normalised(source[first : first + rows]))
        return logs

    def orbit(
        self, logs: Floats, times: Floats, tolerance: float, advanced: Callable[[float], None] = lambda _: None
    ) -> Floats:
        system = self.system
        if system.plain[system.game.agents : system.agents].any():
            log_states = self._watched_orbit(self.u(logs), times, tolerance, advanced)
        else:
            log_states = self.log_state(orbit(system, self.u(logs), times, tolerance, advanced))
        log_states[times == 0] = logs
        return log_states

    def _watched_orbit(self, u: Floats, times: Floats, tolerance: float, advanced: Callable[[float], None]) -> Floats:
        """A variable may leave its range between the times that were asked for, and may break the equations there."""
        looks = np.linspace(0, times[-1], _LOOKS)
        watched = np.union1d(times, self.system.time.nearest(looks))
        try:
            states = orbit(self.system, u, watched, tolerance, advanced)
        except ComputationError:
            early = np.geomspace(1e-3 / self.system.rate, times[-1], _LOOKS)
            for step in np.diff(self.system.time.distinct(early), prepend=0):
                self.system.log_state(u := orbit(self.system, u, np.array([step]), tolerance)[0])
            raise
        return self.log_state(states)[np.searchsorted(watched, times)]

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


@lru_cache(2)  # many short orbits of one model cost less than as many systems
def _system_on(game: Game, face: Face) -> System:
    return System(game.restrict(face))
