"""What the finder gives: each attractor as points on it, and the attractor of each start."""

from collections import Counter
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mads.models.game.game import Floats
from mads.numeric.timescale import TimeScales

Labels: TypeAlias = NDArray[np.intp]
Kind: TypeAlias = Literal["fixed point", "continuum", "cycle", "torus", "chaotic", "heteroclinic"]
AT_REST = ("fixed point", "continuum")
MOST_ENDS = 4000  # of orbits, that are kept as the points of a continuum


class Target(NamedTuple):
    """An attractor. `logs` [point, entry] is log x at a fixed point, where orbits end on a continuum, or on an orbit.

    A mean over them is one over time, except on a heteroclinic cycle, whose time averages need not converge. There
    the stays at the saddles are cut short, so that the orbit goes round.
    """

    kind: Kind
    logs: Floats
    period: float | None = None
    exponent: float | None = None  # the largest, of chaos
    seen_until: float | None = None  # chaos may be a transient that lasts longer
    reach: float = 0.0  # of an attractor that moves: how near to one of the points a state on it is


class Destinations(NamedTuple):
    """`labels` [start] has the position of each orbit's attractor in `targets`, from 1, or 0 if it has reached none.

    ends         [start, entry], log x where each orbit was left
    radii        [start], how far in `appearances` an orbit at rest may be from its limit; 0 if that was solved for
    behaviours   counts what some unsettled orbits did when they were followed further
    until        the horizon
    mean_time    for how long an orbit was followed, on average
    """

    targets: tuple[Target, ...]
    labels: Labels
    ends: Floats
    radii: Floats
    behaviours: Counter[str]
    until: float
    mean_time: float
    scales: TimeScales
