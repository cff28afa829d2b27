"""An attractor as the search holds it."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mads.models.game.game import Floats

Labels: TypeAlias = NDArray[np.intp]
Kind: TypeAlias = Literal["fixed point", "continuum", "cycle", "torus", "chaotic", "heteroclinic"]
AT_REST = ("fixed point", "continuum")
SAME = 1e-4  # two states at rest are one if no probability differs by more


class Target(NamedTuple):
    """`logs` [point, action] is log x at a fixed point, where orbits end on a continuum, or along an orbit.

    A mean over them is one over time, except on a heteroclinic cycle, whose time averages need not converge. There
    the stays at the saddles are cut short, so that the orbit goes round.
    """

    kind: Kind
    logs: Floats
    period: float | None = None
    exponent: float | None = None  # the largest, of chaos
    seen_until: float | None = None  # chaos may be a transient that lasts longer
    reach: float = 0.0  # how near to one of the points a state on the attractor is
