"""Rest that Newton's method cannot confirm: on a continuum, at a kink, or at a degenerate point."""

import numpy as np
from numpy.typing import NDArray

from mads.analysis.attractors.finder.sameness import LOOKS_ALIKE
from mads.analysis.attractors.finder.targets import Kind
from mads.analysis.states.motion import finite, least_noticeable_speed, limit_of
from mads.models.game.game import Floats
from mads.numeric.system import System
from mads.numeric.timescale import EXTINCT, TimeScales

STAGES = 6  # how many of an orbit's last moves are looked at
_ZERO_RATE = 1e-6  # an eigenvalue counts as 0 if its mode takes a million slow time scales
_SINGULAR = 1e-6  # relative to the largest singular value
_LONGEST_CREEP = 2e-3  # in `appearances`: the most that a creeping orbit moves in a stage
_SLOWING = 0.7  # of its moves, over three stages; a power law in t with the exponent -1/2 gives 0.54
_MOVES_LEFT, _MOVES_MADE = 5, 30  # the way ahead and the least way behind, in units of the last move
_RARE, _FROZEN = 4.0, 12.0  # depths, in e-folds


def kind_of_rest(system: System, u: Floats, scales: TimeScales) -> Kind | None:
    """What a stopped orbit has reached, by the linearisation among the survivors. None where it only lingers."""
    if system.rule_has_kinks:  # no linearisation holds, but a random start has come to rest here
        return "fixed point"
    limit = limit_of(system, u, least_speed=least_noticeable_speed(scales))
    depths, forgets = system.depths(finite(limit)), system.memory_loss[system.owner] > 0
    frame = system.tangent_frame(u, np.where(forgets, depths < EXTINCT, np.isfinite(limit)))
    jacobian, drift = frame.matrix(system.jacobian(u)), frame(system.field(u))
    growth, zero = system.growth(np.linalg.eigvals(jacobian)), _ZERO_RATE / scales.slow
    if (growth > zero).any():
        return None
    if (growth < -zero).all():
        # Near a bifurcation an orbit creeps while it is still far off. Newton's step tells how far.
        return "fixed point" if (np.abs(np.linalg.solve(jacobian, drift)) < LOOKS_ALIKE / 10).all() else None
    if forgets.all():
        # A continuum then needs a symmetry. At a bifurcation, an orbit still drifts along the neutral mode.
        along_neutral = drift - jacobian @ np.linalg.lstsq(jacobian, drift, rcond=_SINGULAR)[0]
        return "continuum" if np.abs(along_neutral).max() < _SINGULAR * zero else None
    # An action that has all but died, and no longer sinks, may come back after ages, as cooperators do among loners.
    return None if (system.mortal & (depths > _FROZEN) & np.isfinite(limit)).any() else "continuum"


def way_left(system: System, u: Floats, moves: Floats, travelled: Floats, time: float, converges: bool) -> Floats:
    """For each orbit that converges as slowly as a power of t, how far it may still go. Infinite for the others.

    moves       [orbit, STAGES], the change in `appearances` over each of the last stages, which keep growing longer
    travelled   [orbit], the same since the start
    time        for how long the orbits have been followed
    converges   whether it is proved that orbits approach fixed points
    """
    earlier, recent = (half.max(axis=1) for half in np.split(moves, 2, axis=1))
    is_slowing = (recent < _LONGEST_CREEP) & (recent < _SLOWING * earlier)
    is_slowing &= converges | (travelled > _MOVES_MADE * recent)  # a tiny closed orbit has come no way
    is_slowing &= ~_may_return(system, u, time, converges)
    return np.where(is_slowing, np.maximum(LOOKS_ALIKE, _MOVES_LEFT * recent), np.inf)


def _may_return(system: System, u: Floats, time: float, converges: bool) -> NDArray[np.bool_]:
    """An orbit that lingers at a saddle on a face hardly moves either, but a rare action is on its way back.

    Two actions that sink slowly may still turn each other round, as cooperators and defectors do among loners.
    """
    depths = system.depths(u)
    descents = time * system.sinking(u, system.field(u))  # in e-folds, over as long again
    is_rare = depths > _RARE
    is_rising = np.asarray((is_rare & (descents < -1)).any(axis=-1))
    if converges:
        return is_rising
    sinks_slowly = is_rare & system.mortal & (np.minimum(descents, depths) < EXTINCT)
    return is_rising | (sinks_slowly.sum(axis=-1) > 1)
