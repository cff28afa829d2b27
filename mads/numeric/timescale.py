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
_MOST_STILL_LEGS = 2  # in a row. After a fast transient, one leg may be too short to show the slow motion
_MOST_STEPS_PER_LEG = 1000
_SAME_RATE = 4.0  # the factor within which a rate is said to repeat
_MOST_SLOWING = 1e6  # from one leg to the next; a rate that falls further may have vanished
_NOTABLE_MOVE = 0.25  # of all that an entry has moved
_NEGLIGIBLE = 1e-11  # relative to the largest value, this is rounding
_MOST_DENSE, _POWER_STEPS = 64, 12  # above this many entries, the power method takes the place of all eigenvalues
_STEADY = 1.5  # the factor within which an eigenvalue must stay over half a leg, to be more than a passing one
_FORCING_SAMPLES = 32
_LONGEST = 1e150  # the scale of a system that all but stands still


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


def typical_time_scales(system: System, logs: Floats) -> TimeScales:
    """For random flat starts [start, entry]. Each variable begins at its own start instead, so no range has a say."""
    u, entries = system.coordinates(logs[:_PILOT_ORBITS]), system.variable_entries
    typical = system.variables.coordinates(system.variables.typical)
    is_on_an_end = system.variables.has_ends & ~(np.abs(typical) < -np.log(np.finfo(float).tiny))
    u[:, entries] = np.where(is_on_an_end, 0, typical)
    return time_scales(system, u)


def time_scales(system: System, starts: Floats) -> TimeScales:
    """Follow a few orbits in legs, each as long as the rate at its beginning suggests, until that rate repeats.

    A brief, fast transient, such as the death of a heavily penalised action, so sets no scale. Where the rate keeps
    falling because the orbits stop, the last leg on which they moved gives it.
    """
    u = np.atleast_2d(starts)[: _PILOT_ORBITS if system.size <= _MOST_DENSE else 1]
    leg = measured_at = u[:, None]
    seen, still_legs = _readout(system, leg), 0
    rate = rate_when_moving = _safe_rate(system, u)
    last_rate = np.inf
    for _ in range(_MOST_LEGS if system.dimension else 0):
        span = system.time.at_most(_LEG * system.time.span(rate), _MOST_STEPS_PER_LEG)
        times = system.time.at_least(np.linspace(0, span, _SAMPLES_PER_LEG + 1))
        try:
            leg = sampled_states(system, leg[:, -1], times, _PILOT_TOLERANCE, threads=1)
            seen = np.concatenate([seen, _readout(system, leg)], axis=1)
        except ComputationError:  # the analysis that asked will meet the same fault, and report it
            break
        rates = np.maximum(fastest_rates(system, leg), _forcing_rate(system, leg[0, -1], span))
        still_legs += 1
        if _has_moved(seen):
            measured_at, rate_when_moving, still_legs = leg, float(rates.max()) or rate, 0
        if rates[:, _SAMPLES_PER_LEG // 2 :].max() * _SAME_RATE >= last_rate or still_legs == _MOST_STILL_LEGS:
            break
        last_rate, rate = rates.max(), _safe_rate(system, leg[:, -1], least=rate / _MOST_SLOWING)
    measured_at = measured_at.reshape(-1, system.size)
    fast = float(_times_of(system, np.array(rate_when_moving)))
    return TimeScales(fast, max(fast, min(_LONGEST, 1 / _slowest_rate(system, measured_at, leg))), measured_at)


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


def _has_moved(seen: Floats) -> bool:
    """Whether some entry of the readouts [orbit, sample, entry] made a notable part of all its way on the last leg."""
    notable = _NOTABLE_MOVE * np.ptp(seen, axis=1) + _NEGLIGIBLE * np.abs(seen).max(axis=1)
    return bool((np.ptp(seen[:, -1 - _SAMPLES_PER_LEG :], axis=1) > notable).any())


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
    return max(rate, _forcing_rate(system, u[0], _LEG / rate))


def _forcing_rate(system: System, u: Floats, span: float) -> float:
    """How fast time changes the equations over a span, at the state u: half the angular frequency of a sine."""
    if not system.game.has_clock:
        return 0.0
    tick = np.zeros(system.size)
    tick[system.variable_entries] = system.variables.is_clock
    states = u + span * np.random.default_rng(0).uniform(size=(_FORCING_SAMPLES, 1)) * tick
    with np.errstate(all="ignore"):
        fields, changes = (
            system.centred(system.field(states)),
            system.centred(system.tangents(states, tick[None])[:, 0]),
        )
        spreads = np.ptp(fields, axis=0)
        rates = np.abs(changes).max(axis=0) / spreads
    return float(rates[spreads > _NEGLIGIBLE * np.abs(fields).max(axis=0)].max(initial=0))


def _spectral_radii(system: System, u: Floats, values: Floats | None) -> Floats:
    with np.errstate(all="ignore"):
        if system.size <= _MOST_DENSE:
            frame = system.fixed_frame
            columns = frame(system.tangents(u, frame.basis, values))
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
    """How fast each logarithm moves, in e-folds: [state, N]. An entry that has died out counts as still."""
    with np.errstate(all="ignore"):
        field, depths = system.field(u, values), system.depths(u)
        speeds = np.abs(system.behind_leader(u, field)) * _IN_PLAY / np.maximum(depths, _IN_PLAY)
        is_alive = (depths < EXTINCT) | (system.sinking(u, field) < 0)
    is_logarithm = system.logarithmic[system.owner] | system.mortal
    return np.where(is_logarithm & is_alive & np.isfinite(speeds), speeds, 0)


def _slowest_rate(system: System, moving: Floats, last_leg: Floats) -> float:
    """The least of each block's top speed while the orbits were `moving`, and of the eigenvalues on their last leg."""
    speeds = np.maximum.reduceat(_logarithmic_speeds(system, moving).max(axis=0), system.offsets[:-1])
    rates = [speeds[system.can_die], system.memory_loss]
    for orbit in last_leg if system.size <= _MOST_DENSE else ():
        # The eigenvalue of an entry that is dying out falls with it, as does one that tends to 0 beside a continuum.
        frame = system.tangent_frame(orbit[-1], ~(system.mortal & (system.depths(orbit[-1]) > _IN_PLAY)))
        jacobians = np.nan_to_num(frame.matrix(system.jacobian(orbit[[len(orbit) // 2, -1]])), posinf=0, neginf=0)
        earlier, later = np.sort(np.abs(np.linalg.eigvals(jacobians)), axis=1)
        rates.append(later[(earlier < _STEADY * later) & (later < _STEADY * earlier)])
    every = np.concatenate(rates)
    return float(every[every > _NEGLIGIBLE * every.max(initial=0)].min(initial=np.inf))


def _readout(system: System, u: Floats) -> Floats:
    """The probabilities and the variables' values, without the clock."""
    values = system.game.linear(system.log_state(u))
    return values[..., :-1] if system.game.has_clock else values
