"""The face of the simplices on which an orbit stays."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from mads.analysis.states.rare import after_an_instant, with_rare_inflows_resolved
from mads.common.errors import ComputationError
from mads.models.game.game import Face, Floats, Game
from mads.numeric.integrate.orbits import orbit
from mads.numeric.system import System
from mads.numeric.variables import Between, ends_around

_UNDERFLOW = 800.0  # exp(-u) is exactly zero
_BLOCK = 100_000  # values converted at once, which bounds the temporary arrays
_WIDEST_RANGE = 1e10  # between an agent's log-ratios; the smaller then has six digits left


class OnFace:
    """The system without the actions that stay absent from the flat start `logs`, and the way there and back.

    `logs` may also be rows of starts on one face. The variables get the invariant ends that enclose them all.
    `keeps_faces` and `system_on` replace the game's own, where its parameters vary from orbit to orbit.
    """

    def __init__(
        self,
        game: Game,
        logs: Floats,
        keeps_faces: Sequence[bool] | None = None,
        system_on: Callable[[Face, Floats], System] | None = None,
    ) -> None:
        self.present = np.isfinite(np.atleast_2d(logs)[0])
        if not self.present.all():
            keeps = game.by_agent(lambda learner: learner.keeps_faces) if keeps_faces is None else keeps_faces
            self.present |= ~np.repeat(np.append(keeps, np.ones(len(game.variables))).astype(bool), game.sizes)
        face = game.interior if self.present.all() else game.face_of(self.present)
        values = logs[..., game.actions :]
        self.system = system_on(face, values) if system_on else _system_on(game, face, ends_around(game, values))

    def u(self, logs: Floats, values: Floats | None = None) -> Floats:
        u = np.nan_to_num(self.system.coordinates(logs[..., self.present], values), nan=np.nan, posinf=_UNDERFLOW)
        return after_an_instant(self.system, u) if np.isinf(logs[..., self.present]).any() else u

    def log_state(self, u: Floats) -> Floats:
        """The whole game's flat states. They are those of a user's own orbit, which must keep to the ranges."""
        if self.system.bounds.size:
            self.system.check_ranges(u)
        logs = np.full((*u.shape[:-1], len(self.present)), -np.inf)
        source, target = u.reshape(-1, u.shape[-1]), logs.reshape(-1, len(self.present))
        rows = 1 + _BLOCK // len(self.present)
        for first in range(0, len(source), rows):
            target[first : first + rows, self.present] = block = self.system.log_state(source[first : first + rows])
            if block[:, : self.system.game.actions].min(initial=0) < -_WIDEST_RANGE:
                self._check_resolved(self.system.depths(source[first : first + rows]))
        return logs

    def orbit(
        self, logs: Floats, times: Floats, tolerance: float, advanced: Callable[[float], None] = lambda _: None
    ) -> Floats:
        log_states = self.log_state(orbit(self.system, self.u(logs), times, tolerance, advanced, watch_ranges=True))
        log_states[times == 0] = logs
        return log_states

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
def _system_on(game: Game, face: Face, between: Between) -> System:
    system = System(game.restrict(face), between=between)
    resolved = with_rare_inflows_resolved(system)
    return system if resolved is None else System(resolved, between=between)
