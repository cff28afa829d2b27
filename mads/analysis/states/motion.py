"""Whether an orbit has stopped, and where one that has all but stopped is going."""

import numpy as np
from numpy.typing import NDArray

from mads.models.game.game import Floats
from mads.numeric.chart import ABSENT
from mads.numeric.system import System
from mads.numeric.timescale import EXTINCT, TimeScales

# The most that a coordinate at rest moves in the fast time scale, and in the slow one. The first is a hundred times the
# default error of a step. The second keeps a very slow agent from passing for one at rest.
_STILL, _STILL_FOR_LONG = 1e-8, 1e-4


def at_rest(system: System, u: Floats, scales: TimeScales) -> NDArray[np.bool_]:
    """Whether each entry has either stopped, or died out for good. Lingering at a saddle on a face is not rest."""
    field, least_speed = system.field(u), least_noticeable_speed(scales)
    depths, sinking = system.depths(u), system.sinking(u, field)
    # With the rewards as they are, a depth tends to depth + sinking/(memory loss).
    stays_extinct = (depths > EXTINCT) & (sinking + _lasting_losses(system) * (depths - EXTINCT) >= 0)
    is_gone = stays_extinct & ~_face_repels(system, u, stays_extinct)
    return np.all(is_gone | (np.abs(system.behind_leader(u, field)) <= least_speed), axis=-1)


def least_noticeable_speed(scales: TimeScales) -> float:
    """A coordinate that moves more slowly is at rest."""
    return min(_STILL / scales.fast, _STILL_FOR_LONG / scales.slow)


def limit_of(system: System, u: Floats, values: Floats | None = None, least_speed: float = 0.0) -> Floats:
    """Where a state at rest tends. Its extinct entries still move, and without memory loss they reach infinity.

    `values` [..., parameter] are those of the system's free parameters. An extinct entry that sinks no faster than
    `least_speed` stays where it is.
    """
    is_extinct = system.depths(u) > EXTINCT
    if not is_extinct.any():
        return system.behind_leader(u, u)
    field = system.field(u, values)
    drifts, losses = system.behind_leader(u, field), _lasting_losses(system)
    if values is not None and values.size:
        losses = system.scales(values)[0][..., system.owner]
    is_dying = is_extinct & (system.sinking(u, field) > least_speed)
    is_dying &= ~_face_repels(system, u, is_dying, values)
    further = np.divide(drifts, losses, out=np.where(is_dying, np.copysign(np.inf, drifts), 0.0), where=losses > 0)
    return system.behind_leader(u, u) + np.where(is_extinct, further, 0)


def finite(u: Floats) -> Floats:
    """The same states with absent entries at a depth that kernels can take."""
    is_infinite = np.isinf(u)
    return np.where(is_infinite, np.copysign(ABSENT, u), u) if is_infinite.any() else u.copy()


def flat_state(system: System, u: Floats) -> Floats:
    """`System.log_state` of states that may be infinite: an action is then absent, and a variable on its end."""
    logs, actions = system.log_state(finite(u)), system.game.actions
    logs[..., :actions][np.isinf(u[..., :actions])] = -np.inf
    return logs


def _face_repels(
    system: System, u: Floats, dying: NDArray[np.bool_], values: Floats | None = None
) -> NDArray[np.bool_]:
    """Which `dying` entries would grow on the face itself. They stop short of it, at a fixed point of tiny size."""
    dying = dying & system.mortal
    if not dying.any():
        return dying
    relative = system.behind_leader(u, u)
    on_face = np.where(dying & (np.abs(relative) < ABSENT), np.copysign(ABSENT, relative), relative)
    return dying & (system.sinking(on_face, system.field(on_face, values)) < 0)


def _lasting_losses(system: System) -> Floats:
    """Each entry's memory loss. A rate that varies may fall to 0, and so cannot be counted on."""
    return np.zeros(system.size) if system.game.varying_rates else system.memory_loss[system.owner]
