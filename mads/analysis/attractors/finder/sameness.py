"""When two states are the same. No measure here depends on a variable's unit or range.

There are two measures, because there are two kinds of evidence.

- A hyperbolic fixed point is solved for, and orbits reach it exponentially. It is compared by `positions`, which are
  logarithmic beside a face, so that probabilities of 1e-7 and 1e-10 are far apart.
- A continuum, a degenerate point and a point on a kink are only seen from where orbits slow down, perhaps like a power
  of t. They are compared by `appearances`, in which all that is nearly absent looks alike.
"""

import numpy as np

from mads.analysis.states.motion import finite
from mads.models.game.game import Floats
from mads.numeric.system import System

RESOLUTION = 1e-5  # in `positions`: an orbit this near a stable fixed point has reached it
LOOKS_ALIKE = 1e-4  # in `appearances`
_ON_THE_FACE = 800.0  # e-folds, at which a value underflows


def positions(system: System, u: Floats) -> Floats:
    """[..., entry]. A great depth is known to a relative accuracy only, so it counts by its own logarithm."""
    deepest = np.where(system.mortal, _ON_THE_FACE, np.inf)
    return np.arcsinh(system.places(finite(u)).clip(-deepest, deepest))[..., : system.game.size]


def appearances(system: System, u: Floats, logs: Floats | None = None) -> Floats:
    """[..., entry]: probabilities, and variables relative to their own size. `logs` is log x, if it is at hand."""
    game = system.game
    logs = system.log_state(finite(u)) if logs is None else logs
    probabilities = np.exp(logs[..., : game.actions])
    if not game.variables:
        return probabilities
    variables = np.s_[..., game.actions : game.size]
    places, depths = system.places(finite(u))[variables], system.depths(finite(u))[variables]
    # A logarithm puts an end infinitely far away. Here the last stretch to it has the length 1.
    return np.concatenate([probabilities, places - np.sign(places) * (depths + np.expm1(-depths))], axis=-1)


def resolution_for(system: System, logs: Floats) -> float:
    """The `RESOLUTION`, or a finer one if that is needed to tell these distinct fixed points apart."""
    known = positions(system, system.coordinates(logs))
    gaps = [distances(known[:row], known[row]).min() for row in range(1, len(known))]
    return min(RESOLUTION, min((gap for gap in gaps if gap > 0), default=np.inf) / 10)


def distances(first: Floats, second: Floats) -> Floats:
    """Between `positions`, or between `appearances`: the largest difference in any entry.

    A state beyond an invariant end has no coordinates, and is infinitely far from all others.
    """
    gaps = np.subtract(first, second, order="F")  # numpy is slow along a short axis, unless that is outermost in memory
    return np.fmin(np.abs(gaps).max(axis=-1, initial=0), np.inf)
