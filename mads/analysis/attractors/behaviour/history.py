"""What is kept of an orbit and its tangent vectors, and the estimates that follow from it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mads.models.game.game import Floats
from mads.numeric.integrate.tangents.orbits import directions, stretching
from mads.numeric.system import System
from mads.numeric.timescale import TimeScales, time_scales

_RECORDS, _FEWEST_RECORDS = 128, 32
_MANY_ACTIONS = 10_000  # from this size on, the fewest records save memory
_BLOCK_COUNTS = (8, 32)
_ROUNDING = 1e-15  # of the size of the terms in a block's field
_MOST_EIGENVALUES = 1000


@dataclass(frozen=True, eq=False)
class History:
    """Records from time 0 on. The measurement begins at row `first`.

    `states` is u [time, N], and `growth` [time, vector] the logarithm of each vector's stretch, the fastest first.
    """

    system: System
    times: Floats
    states: Floats
    growth: Floats
    first: int
    tolerance: float

    @property
    def duration(self) -> float:
        return float(self.times[-1] - self.times[self.first])

    @property
    def is_full(self) -> bool:
        return self.growth.shape[1] == directions(self.system)

    @cached_property
    def exponents(self) -> Floats:
        return (self.growth[-1] - self.growth[self.first]) / self.duration

    @cached_property
    def errors(self) -> Floats:
        """Standard errors by batch means. Long blocks allow for long memory, and short ones give a steadier figure."""
        intervals = len(self.times) - 1 - self.first
        if intervals < 2:
            return np.full(len(self.exponents), np.nan)
        estimates = []
        for blocks in _BLOCK_COUNTS:
            edges = self.first + np.linspace(0, intervals, min(blocks, intervals) + 1).round().astype(int)
            rates = np.diff(self.growth[edges], axis=0) / np.diff(self.times[edges])[:, None]
            estimates.append(rates.std(axis=0, ddof=1) / np.sqrt(len(rates)))
        return np.max(estimates, axis=0)

    @cached_property
    def scales(self) -> TimeScales:
        return time_scales(self.system, self.states[0])

    @property
    def first_half(self) -> "History":
        """What a measurement of half the length would have recorded."""
        kept = self.measured(0, 0.5).stop
        return fastest_first(
            replace(self, times=self.times[:kept], states=self.states[:kept], growth=self.growth[:kept])
        )

    @property
    def known_sum(self) -> float | None:
        """That of the full spectrum, where theory gives it."""
        return self.system.divergence

    def overall(self, low: float, high: float) -> slice:
        """The records between two fractions of the whole time, transient included."""
        return self._between(low * self.times[-1], high * self.times[-1])

    def measured(self, low: float, high: float) -> slice:
        """The records between two fractions of the measurement."""
        return self._between(*(self.times[self.first] + fraction * self.duration for fraction in (low, high)))

    def _between(self, begin: float, end: float) -> slice:
        first, last = np.searchsorted(self.times[:-1], [begin, end]).tolist()
        return slice(first, last + 1)


def record(
    system: System,
    start: Floats,
    count: int,
    transient: float,
    duration: float,
    tolerance: float,
    seed: int = 0,
    advanced: Callable[[float], None] = lambda _: None,
) -> History:
    """Carry `count` tangent vectors along the orbit from u = `start`, by Benettin's method."""
    records = _RECORDS if len(start) < _MANY_ACTIONS else _FEWEST_RECORDS
    before = np.linspace(0, transient, int(records * min(1, transient / duration)) + 1, endpoint=False)
    times = np.concatenate([before, np.linspace(transient, transient + duration, records + 1)])
    times = system.time.distinct(times)
    first = int(np.searchsorted(times, transient))
    rates = _rates_at_a_fixed_point(system, start)
    if rates is None:
        states, growth = stretching(system, start, count, times, tolerance, seed, advanced)
    else:
        states, growth = np.tile(start, (len(times), 1)), np.outer(times, rates[:count])
    return fastest_first(History(system, times, states, growth, first, tolerance))


def fastest_first(history: History) -> History:
    order = np.argsort(history.growth[history.first] - history.growth[-1], kind="stable")
    return replace(history, growth=history.growth[:, order])


def _rates_at_a_fixed_point(system: System, start: Floats) -> Floats | None:
    """The exponents of a start that is a fixed point, as uniform play often is. Rounding would carry it off."""
    if not system.dimension:
        return np.empty(0)
    if len(start) > _MOST_EIGENVALUES or system.rule_has_kinks:
        return None
    if (np.abs(system.centred(system.field(start))) > _ROUNDING * system.block_rates[system.owner]).any():
        return None
    return -np.sort(-system.growth(np.linalg.eigvals(system.tangent_jacobian(start))))
