"""Whether an orbit still moves, and how fast it turns."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from mads.models.game.game import Floats
from mads.numeric.system import System

EXTINCT = 20.0  # an action this far behind its agent's leader, in log x, no longer affects anyone
_STILL = 1e-8  # of an agent's own rate
_NUDGE = 1e-5
_SAMPLES, _MOST_SAMPLED = 32, 2000  # states, and their entries
_SLACK = 4  # between a bound on a rate and a sample of it


@lru_cache(16)
def paces(system: System) -> Floats:
    """For each block, the scale of its fastest change once hopeless actions are out of play.

    One heavily penalised action makes `system.own_rates` large, although it is gone at once and the rest is no faster.
    """
    if system.size > _MOST_SAMPLED:
        return system.own_rates
    firsts, hopeless = system.offsets[:-1], np.zeros(system.size, bool)
    drawn = np.random.default_rng(0).normal(scale=2, size=(_SAMPLES, system.actions))
    for _ in range(2):  # the second time, the hopeless actions no longer move anyone else
        u = system.coordinates(system.softmax(drawn + 3 * EXTINCT * hopeless[: system.actions]))
        with np.errstate(invalid="ignore"):
            drive = system.field(u) + system.memory_loss[system.owner] * u
            lags = np.nan_to_num(system.behind_leader(drive, drive), posinf=0)
        worst, least = lags.max(axis=0), lags.min(axis=0)
        closest = np.minimum.reduceat(np.where(worst > 0, worst, np.inf), firsts)
        spread = np.maximum(np.maximum.reduceat(worst * (least == 0), firsts), np.nan_to_num(closest, posinf=0))
        hopeless |= (least > 0) & (worst > closest[system.owner])  # never the best, and not the runner-up
    sampled = _SLACK * spread + np.abs(system.memory_loss)
    return np.where(sampled > 0, np.minimum(system.own_rates, sampled), system.own_rates)


def at_rest(system: System, u: Floats) -> NDArray[np.bool_]:
    """Whether each action has either stopped, or died out for good. Lingering at a saddle on a face is not rest."""
    gaps, drifts = system.behind_leader(u, u), system.behind_leader(u, system.field(u))
    # With the rewards as they are, a gap tends to gap + drift/(memory loss).
    gone = _is_extinct(system, gaps) & (drifts + _sure_losses(system)[system.owner] * (gaps - EXTINCT) >= 0)
    return np.all(gone | (np.abs(drifts) <= _STILL * paces(system)[system.owner]), axis=-1)


def limit_of(system: System, u: Floats, values: Floats | None = None) -> Floats:
    """Where a state that is at rest tends: its extinct actions still move, and without memory loss to u = inf.

    `values` [..., parameter] are those of the system's free parameters.
    """
    gaps, drifts = system.behind_leader(u, u), system.behind_leader(u, system.field(u, values))
    losses, rates = (_sure_losses(system), paces(system)) if values is None else system.scales(values)
    alpha, is_sinking = losses[..., system.owner], drifts > _STILL * rates[..., system.owner]
    further = np.divide(drifts, alpha, out=np.where(is_sinking, np.inf, 0.0), where=alpha > 0)
    return gaps + np.where(_is_extinct(system, gaps), further, 0)


def places(system: System, logs: Floats) -> Floats:
    """log x [..., action] in the coordinates that tell states at rest apart: probabilities, and values of variables."""
    is_value = system.unbounded[system.owner[: system.actions]]
    return np.where(is_value, np.arcsinh(logs), np.exp(logs))


def _is_extinct(system: System, gaps: Floats) -> NDArray[np.bool_]:
    """A variable without a range that grows large has not died."""
    return (gaps > EXTINCT) & ~system.unbounded[system.owner]


def _sure_losses(system: System) -> Floats:
    """A rate that varies may fall to 0."""
    return system.memory_loss * (not system.game.varying_rates)


class Survivors:
    """Coordinates that leave out what drifts for ever, which is the clock and actions that die: log-ratios."""

    def __init__(self, system: System, alive: NDArray[np.bool_]) -> None:
        is_clock = system.game.has_clock & (system.owner == system.agents - 1)
        self.system, living = system, np.flatnonzero(alive & ~is_clock)
        _, firsts, agents = np.unique(system.owner[living], return_index=True, return_inverse=True)
        references = living[firsts][agents]
        self._entries, self._references = living[living != references], references[living != references]
        self.dimension = len(self._entries)

    def __call__(self, u: Floats) -> Floats:
        return u[..., self._entries] - u[..., self._references]

    @property
    def basis(self) -> Floats:
        """[coordinate, N]: the change of u that raises one coordinate by 1."""
        return 1.0 * (self._entries[:, None] == np.arange(self.system.size))

    def turning_rates(self, states: Floats) -> Floats:
        """How fast the velocity changes at each state, relative to itself: on a circle, the angular frequency."""
        slopes = self.system.field(states)
        speeds = np.linalg.norm(self(slopes), axis=-1, keepdims=True)
        nudges = np.divide(_NUDGE * slopes, speeds, out=np.zeros_like(slopes), where=speeds > 1e-300)
        return np.linalg.norm(self(self.system.field(states + nudges) - slopes), axis=-1) / _NUDGE
