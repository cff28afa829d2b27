"""An orbit together with tangent vectors, which are made orthonormal again after every step.

Vectors are the columns of an array [entry, vector], in log-ratios to each agent's last action.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from mads.models.game import Floats
from mads.numeric.spells import check_progress
from mads.numeric.system import System
from mads.numeric.taylor import integrator as taylor


class Stretching(NamedTuple):
    states: Floats  # u: [time, N]
    growth: Floats  # the logarithm of each vector's stretch since time 0: [time, vector]


class Carrier(Protocol):
    """Holds an orbit's state and its vectors, and moves them."""

    point: Floats  # in the carrier's own coordinates

    def u(self, points: Floats) -> Floats: ...

    def spell(self, time: float, end: float, growth: Floats) -> float:
        """Move towards `end` for a short while, and add to `growth`. Returns the time reached."""


def stretching(
    system: System,
    start: Floats,
    count: int,
    times: Floats,
    tolerance: float,
    seed: int,
    advanced: Callable[[float], None] = lambda _: None,
) -> Stretching:
    """Carry `count` random orthonormal vectors from the interior state `start` at time 0 to the ascending `times`."""
    vectors = np.linalg.qr(np.random.default_rng(seed).normal(size=(count, system.game.dimension)).T)[0]
    carrier = _carrier(system, system.centred(start), vectors, tolerance)
    points, growths = np.empty((len(times), len(carrier.point))), np.empty((len(times), count))
    time, growth = 0.0, np.zeros(count)
    for row, end in enumerate(times.tolist()):
        while time < end:
            reached = carrier.spell(time, end, growth)
            check_progress(time, reached, carrier.point)
            advanced(reached - time)
            time = reached
        points[row], growths[row] = carrier.point, growth
    return Stretching(carrier.u(points), growths)


def _carrier(system: System, start: Floats, vectors: Floats, tolerance: float) -> Carrier:
    if taylor.applies(system, vectors.shape[1]):
        return taylor.TaylorCarrier(system, start, vectors, tolerance)
    from mads.numeric.variational import GeneralCarrier  # it loads scipy.integrate

    return GeneralCarrier(system, start, vectors, tolerance)
