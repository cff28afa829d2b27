"""Orbits that have stopped, or that creep to a stop."""

import numpy as np
from numpy.typing import NDArray

from mads.analysis.attractors.finder.targets import SAME, Kind
from mads.analysis.states.motion import EXTINCT, limit_of, paces
from mads.models.game.game import Floats
from mads.numeric.system import System

STAGES = 6  # how many of an orbit's last moves are looked at
_ZERO = 1e-6  # in an eigenvalue, relative to the slowest agent's rate
_CREEP = 2e-3  # the most that a probability may still move in a stage
_SLOWING = 0.7  # over three stages; a power law in t with the exponent -1/2 gives 0.54
_MOVES_LEFT, _MOVES_MADE = 5, 30  # in units of the last move
_RARE, _FROZEN = 4.0, 12.0  # as -log x


def kind_of_rest(system: System, u: Floats) -> Kind | None:
    """By the linearisation among the actions that survive. None where the orbit only lingers."""
    others = system.frame(u).entries
    if system.rule_has_kinks:  # no linearisation holds, but a random start has come to rest here
        return "fixed point"
    forgets, depths = system.memory_loss[system.owner] > 0, system.normalised(limit_of(system, u))
    kept = np.where(forgets, depths < EXTINCT, np.isfinite(depths))[others]
    jacobian = system.tangent_jacobian(u)[np.ix_(kept, kept)]
    values, rates = np.linalg.eigvals(jacobian), paces(system)
    zero = _ZERO * min(rates[rates > 0], default=1)
    growth = system.growth(values)
    if (growth < -zero).all():
        # Near a bifurcation an orbit creeps while it is still far off. Newton's step tells how far.
        step = np.linalg.solve(jacobian, system.behind_leader(u, system.field(u))[others][kept])
        return "fixed point" if (np.abs(step) < SAME / 10).all() else None
    if (growth > zero).any():
        return None
    if forgets.all():
        # A continuum then needs a symmetry. At a bifurcation, an orbit still drifts along the neutral mode.
        drift = system.behind_leader(u, system.field(u))[others][kept]
        along = drift - jacobian @ np.linalg.lstsq(jacobian, drift, rcond=_ZERO)[0]
        return "continuum" if np.abs(along).max() < _ZERO * zero else None
    # An action that has all but died, and no longer sinks, may come back after ages, as cooperators do among loners.
    return None if (system.can_die[system.owner] & (depths > _FROZEN) & np.isfinite(depths)).any() else "continuum"


def way_left(system: System, u: Floats, moves: Floats, travelled: Floats, time: float, converges: bool) -> Floats:
    """For each orbit that converges as slowly as a power of t, how far it may still go. Infinite for the others.

    moves       [orbit, STAGES], the largest change of a probability in each of the last stages, which keep growing
    travelled   [orbit], the same since the start
    converges   whether it is proved that orbits approach fixed points
    """
    earlier, recent = (half.max(axis=1) for half in np.split(moves, 2, axis=1))
    is_slowing = (recent < _CREEP) & (recent < _SLOWING * earlier)
    is_slowing &= converges | (travelled > _MOVES_MADE * recent)  # a tiny closed orbit has come no way
    is_slowing &= ~_may_return(system, u, time, converges)
    return np.where(is_slowing, np.maximum(SAME, _MOVES_LEFT * recent), np.inf)


def _may_return(system: System, u: Floats, time: float, converges: bool) -> NDArray[np.bool_]:
    """An orbit that lingers at a saddle on a face hardly moves either, but a rare action is on its way back.

    Two actions that sink slowly may still turn each other round, as cooperators and defectors do among loners.
    """
    gaps, folds = system.behind_leader(u, u), time * system.behind_leader(u, system.field(u))
    is_rare = (system.logarithmic & ~system.unbounded)[system.owner] & (gaps > _RARE)
    slow = (is_rare & system.can_die[system.owner] & (np.minimum(folds, gaps) < EXTINCT)).sum(axis=-1)
    return (is_rare & (folds < -1)).any(axis=-1) | ((slow > 1) & (not converges))
