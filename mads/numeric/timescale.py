"""The time scales of a system, measured along its orbits. Every default horizon is a multiple of one.

Two things count as rates: the eigenvalues of the Jacobian, and the speed at which a logarithm moves, which is an
eigenvalue at the face that it nears or leaves. Neither has any unit but 1/time, so a time scale does not depend on a
variable's unit or range, and it grows in proportion when time is slowed.
"""

from typing import NamedTuple

import numpy as np

from mads.common.errors import ComputationError
from mads.models.game.game import Floats
from mads.numeric.integrate.batches import sampled_states
from mads.numeric.system import System

EXTINCT = 20.0  # e-folds below its face, where an entry is 2e-9 of the others and no longer affects them
_IN_PLAY = 4.0  # e-folds. A deeper entry has further to go before it matters, so its speed counts for less

_PILOT_ORBITS, _PILOT_TOLERANCE = 4, 1e-6
_LEG, _SAMPLES_PER_LEG, _MOST_LEGS = 20, 8, 8  # a leg lasts this many time scales, which is about three turns
_MOST_STEPS_PER_LEG = 1000  # of a map, whose every step costs the same however little it moves
_SAME_RATE = 4.0  # the factor within which a rate is said to repeat
_MOST_SLOWING = 1e6  # from one leg to the next; a rate that falls further may have vanished
_NOTABLE_MOVE = 0.25  # of all that an entry has moved
_NEGLIGIBLE = 1e-11  # relative to the largest value, this is rounding
_MOST_DENSE, _POWER_STEPS = 64, 12  # above this many entries, the power method takes the place of all eigenvalues
_LONGEST = 1e15  # the scale of a system that all but stands still


class TimeScales(NamedTuple):
    """`fast` is the time in which the state can change much, and `slow` the time that its slowest mode takes.

    In a map neither is less than a step. `states` [state, N] are those of the orbits at which they were measured.
    """

    fast: float
    slow: float
    states: Floats


def time_scale(system: System, start: Floats) -> float:
    """The time in which the state can change much, on the orbit from u = `start`, or on those from rows of starts."""
    return time_scales(system, start).fast


def time_scales(system: System, starts: Floats) -> TimeScales:
    """Follow a few orbits in legs, each as long as the rate at its beginning suggests, until that rate repeats.

    A brief, fast transient, such as the death of a heavily penalised action, so sets no scale. Where the rate keeps
    falling because the orbits stop, the last leg on which they moved gives it.
    """
    u = np.atleast_2d(starts)[: _PILOT_ORBITS if system.size <= _MOST_DENSE else 1]
    measured_at, rate = u, _safe_rate(system, u)
    rate_when_moving, seen = rate, _readout(system, u)[:, None]
    for _ in range(_MOST_LEGS if system.dimension else 0):
        span = min(_LEG * system.time.span(rate), _MOST_STEPS_PER_LEG * system.time.step or np.inf)
        times = system.time.at_least(np.linspace(0, span, _SAMPLES_PER_LEG + 1))
        try:
            leg = sampled_states(system, u, times, _PILOT_TOLERANCE, threads=1)
            places = _readout(system, leg)
        except ComputationError:  # the analysis that asked will meet the same fault, and report it
            break
        seen = np.concatenate([seen, places], axis=1)
        noticeable = _NOTABLE_MOVE * np.ptp(seen, axis=1) + _PILOT_TOLERANCE**2 * np.abs(seen).max(axis=1)
        if not (np.ptp(places, axis=1) > noticeable).any():
            break
        measured_at, u = leg.reshape(-1, system.size), leg[:, -1]
        rates = fastest_rates(system, leg)
        rate_when_moving = float(rates.max()) or rate
        if rates[:, _SAMPLES_PER_LEG // 2 :].max() * _SAME_RATE >= rate_when_moving:
            break
        rate = _safe_rate(system, u, least=rate / _MOST_SLOWING)
    fast = float(_times_of(system, np.array(rate_when_moving)))
    return TimeScales(fast, max(fast, min(_LONGEST, 1 / _slowest_rate(system, measured_at, u))), measured_at)


def time_scales_at(system: System, states: Floats, values: Floats) -> Floats:
    """The fast time scale at each row of `values` of the free parameters, judged at the same `states` [state, N]."""
    shape = (len(values), len(states))
    rows = np.broadcast_to(values[:, None], (*shape, values.shape[1]))
    rates = fastest_rates(system, np.broadcast_to(states, (*shape, system.size)), rows).max(axis=1)
    return _times_of(system, np.where(rates > 0, rates, 1.0))


def fastest_rates(system: System, u: Floats, values: Floats | None = None) -> Floats:
    """The fastest rate at each state [..., N]. It is 0 where the equations have no finite value."""
    states = u.reshape(-1, system.size)
    rows = None if values is None else values.reshape(len(states), -1)
    speeds = _logarithmic_speeds(system, states, rows).max(axis=1, initial=0)
    return np.maximum(_spectral_radii(system, states, rows), speeds).reshape(u.shape[:-1])


def round_time(time: float) -> float:
    """A time to one significant digit, for a default that users read. From 1 upwards it is a whole number."""
    return float(f"{time:.1g}")


def _times_of(system: System, rates: Floats) -> Floats:
    return 1 / system.time.resolved(np.maximum(rates, 1 / _LONGEST))


def _safe_rate(system: System, u: Floats, least: float = 0.0) -> float:
    """The rate at the states u, raised until it also holds one Euler step ahead.

    All rates can vanish at a state that moves fast, as v' = 1 - v^3 does at 0. A leg planned on them would never end.
    """
    rate, slopes = max(float(fastest_rates(system, u).max()), least) or 1.0, np.nan_to_num(system.field(u))
    rate = max(rate, 1 / _LONGEST)
    while rate < _LONGEST and fastest_rates(system, u + slopes / rate).max() > _SAME_RATE * rate:
        rate *= _SAME_RATE
    return rate


def _spectral_radii(system: System, u: Floats, values: Floats | None) -> Floats:
    with np.errstate(all="ignore"):
        if system.size <= _MOST_DENSE:
            columns = system.centred(system.tangents(u, np.eye(system.size), values))
            return np.abs(np.linalg.eigvals(np.nan_to_num(columns, posinf=0, neginf=0))).max(axis=1, initial=0)
        rows = [None] * len(u) if values is None else values
        return np.nan_to_num([_power_method(system, *pair) for pair in zip(u, rows, strict=True)], posinf=0)


def _power_method(system: System, u: Floats, values: Floats | None) -> float:
    """The spectral radius, roughly. The first half of the steps turn the vector, and the others measure its growth."""
    vector, stretches = np.random.default_rng(0).normal(size=(1, system.size)), []
    for _ in range(_POWER_STEPS):
        vector = system.centred(system.tangents(u, vector / np.linalg.norm(vector), values))
        stretches.append(np.linalg.norm(vector))
    return float(np.exp(np.log(stretches[_POWER_STEPS // 2 :]).mean()))


def _logarithmic_speeds(system: System, u: Floats, values: Floats | None = None) -> Floats:
    """How fast each entry moves to or from its face, in e-folds: [state, N]. One that has died out counts as still."""
    with np.errstate(all="ignore"):
        depths, sinking = system.behind_leader(u, u), system.behind_leader(u, system.field(u, values))
        speeds = np.abs(sinking) * _IN_PLAY / np.maximum(depths, _IN_PLAY)
    counts = (system.logarithmic & ~system.unbounded)[system.owner] & ((depths < EXTINCT) | (sinking < 0))
    return np.where(counts & np.isfinite(speeds), speeds, 0)


def _slowest_rate(system: System, moving: Floats, ends: Floats) -> float:
    """The least of each block's top speed while the orbits were `moving`, and of the eigenvalues at their `ends`."""
    speeds = np.maximum.reduceat(_logarithmic_speeds(system, moving).max(axis=0), system.offsets[:-1])
    rates = [speeds[system.can_die], system.memory_loss]
    if system.size <= _MOST_DENSE:
        for u in ends:
            # The eigenvalue of an entry that is dying out falls with it, and sets no scale.
            is_fading = system.can_die[system.owner] & (system.behind_leader(u, u) > _IN_PLAY)
            kept = ~is_fading[system.frame(u)[0]]
            jacobian = np.nan_to_num(system.tangent_jacobian(u)[np.ix_(kept, kept)], posinf=0, neginf=0)
            rates.append(np.abs(np.linalg.eigvals(jacobian)))
    every = np.concatenate(rates)
    return float(every[every > _NEGLIGIBLE * every.max(initial=0)].min(initial=np.inf))


def _readout(system: System, u: Floats) -> Floats:
    logs = system.log_state(u)
    places = np.where(system.unbounded[system.owner[: system.actions]], logs, np.exp(logs))
    return places[..., : -2 if system.game.has_clock else None]
