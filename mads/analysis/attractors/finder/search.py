"""Following many orbits of a system to their attractors, for as long as that takes."""

from collections.abc import Sequence

import numpy as np

from mads.analysis.attractors.effort import cheap_vectors, cost, rounded, time_unit
from mads.analysis.attractors.finder.orbits import Orbits, Survey
from mads.analysis.attractors.finder.targets import Target
from mads.analysis.orbits.simulation import TOLERANCE
from mads.analysis.states.motion import paces
from mads.common.runtime import progress
from mads.models.game.game import Floats
from mads.numeric.system import System

PROBES = 4  # orbits that may be examined in vain
_SHORTEST, _LONGEST = 5e3, 1e5  # units of time
_MEMORIES, _SLOW_UNITS = 50, 500
_LONGER, _SECONDS = 3, 10.0  # the factor by which the time is extended, and the nominal cost that an extension may have


def survey(
    system: System,
    starts: Floats,
    until: float | None = None,
    *,
    tolerance: float = TOLERANCE,
    threads: int | None = None,
    converges: bool = False,
    known: Sequence[Target] | None = None,
) -> Survey:
    """The attractors that orbits reach, each with its share and with points on it.

    starts      log x [start, action], in the interior
    until       by default `horizon`, and longer while that settles more orbits at a modest cost
    converges   whether it is proved that orbits approach fixed points, so that nothing else is looked for
    known       the attractors of an earlier survey. They keep their labels, and only fixed points are added
    """
    orbits = Orbits(system, system.coordinates(starts), tolerance, threads, known or (), converges)
    end, longest = horizon(system) if until is None else until, _LONGEST * time_unit(system)
    probes = 0 if converges or known is not None else PROBES
    while True:
        with progress.task("Following random starts", 1) as advanced:
            orbits.follow(end, advanced)
        with progress.task("Examining the orbits that still move"):
            orbits.judge(probes)
        further = rounded(min(longest, _LONGER * end))
        price = cost(system) * (further - end) * (orbits.final == 0).sum()
        price += 2 * probes * cost(system, cheap_vectors(system)) * further
        if until is not None or not orbits.may_change or further <= end or price > _SECONDS:
            return orbits.result(end)
        end = further


def horizon(system: System) -> float:
    """The default time: many times the longest memory and the slowest agent's time scale, within bounds."""
    losses, rates, unit = system.memory_loss, paces(system), time_unit(system)
    needed = max(_MEMORIES / losses[losses > 0].min(initial=np.inf), _SLOW_UNITS / rates[rates > 0].min(initial=np.inf))
    return rounded(np.clip(needed, _SHORTEST * unit, _LONGEST * unit))
