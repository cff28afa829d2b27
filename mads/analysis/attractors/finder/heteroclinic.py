"""Heteroclinic cycles, which are known by the faces that they visit. Two attractors never share one."""

import numpy as np
from numpy.typing import NDArray

from mads.analysis.attractors.behaviour.history import History
from mads.analysis.attractors.finder.targets import Target
from mads.analysis.states.motion import EXTINCT, paces
from mads.models.game.game import Floats
from mads.numeric.integrate.orbits import orbit
from mads.numeric.system import System

_OUT = 10.0  # -log x beyond which an action is out of play
_LONGEST_WAIT = 2 * EXTINCT  # the depth from which the next action comes back
_LEGS, _LEG, _SAMPLES = 40, 200, 100  # a leg's length is in units of time


def sampled(history: History) -> Target:
    """The orbit goes on from the end of its history, but is lifted now and then so that it keeps going round.

    Near the faces the logarithms move along straight lines. Scaling them all alike changes the pace, and not the route.
    """
    system, u, legs = history.system, history.states[-1], []
    can_die, times = system.can_die[system.owner], np.linspace(0, _LEG / paces(system).max(), _SAMPLES)
    times = np.arange(_SAMPLES) * system.time.at_least(times[1])
    for _ in range(_LEGS):
        gaps, drifts = system.behind_leader(u, u), system.behind_leader(u, system.field(u))
        is_out = can_die & (gaps > _OUT)
        if _LONGEST_WAIT < (wait := gaps[is_out & (drifts < 0)].min(initial=np.inf)) < np.inf:
            gaps = np.where(is_out, _OUT + (gaps - _OUT) * (_LONGEST_WAIT - _OUT) / (wait - _OUT), gaps)
        legs.append(orbit(system, gaps, times, history.tolerance))
        u = legs[-1][-1]
    logs = system.log_state(np.concatenate(legs))
    return Target("heteroclinic", np.where(_in_play(system, logs).any(axis=0), logs, -np.inf))


def is_near(system: System, target: Target, logs: Floats) -> NDArray[np.bool_]:
    """Whether each state lies deep in a face that the cycle visits."""
    faces = {face.tobytes() for face in _in_play(system, target.logs)}
    returning = np.isfinite(target.logs).any(axis=0) & system.can_die[system.owner[: system.actions]]
    is_deep = (logs[:, returning] < -EXTINCT).any(axis=1)
    return is_deep & np.array([face.tobytes() in faces for face in _in_play(system, logs)], bool)


def _in_play(system: System, logs: Floats) -> NDArray[np.bool_]:
    return (logs > -_OUT) | ~system.can_die[system.owner[: system.actions]]
