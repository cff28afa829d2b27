"""Naming an orbit's long-run behaviour.

The evidence is how the logarithm of a tangent vector's length grows. On a regular orbit it grows like log t at most,
and so by a fixed amount whenever the time doubles, although the finite-time exponent is positive. On a chaotic orbit
it grows in proportion to t. Between the two, and wherever the run is too short to tell, the verdict is undecided.
"""

from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from mads.analysis.attractors.behaviour.boundary import Dives
from mads.analysis.attractors.behaviour.history import History
from mads.analysis.attractors.behaviour.recurrence import Recurrence, largest_multiplier, recurrence, turning_rates
from mads.analysis.convergence.result import Convergence
from mads.analysis.states.motion import at_rest
from mads.models.game.game import Floats
from mads.numeric.integrate.orbits import orbit
from mads.numeric.integrate.tangents.orbits import directions

Name: TypeAlias = Literal["fixed point", "cycle", "torus", "heteroclinic", "chaotic", "driven", "undecided"]
Grounds: TypeAlias = Literal[
    "at rest",
    "proof",
    "all exponents negative",
    "closed",
    "one exponent zero",
    "winding",
    "deepening dives",
    "stretching",
    "neighbours join",
    "neighbours stay",
    "drifting",
    "regular",
    "regular, too few exponents",
    "too short",
    "not repeated",
    "failed self-check",
]

# A vector's gain is the rise of its log-length from the second quarter of the run to its last half. Shear gives log 2.
_NEUTRAL_GAIN, _CONTRACTING_GAIN = 2.0, -5.0
_SAME_VOLUME = 0.4  # the most that the gains of the neutral vectors add up to
_SHEAR_MARGIN = 12  # e-folds of stretching, beyond the 2 log(turns) that shear can give
_LATE_STRETCH, _LATE_SHARE = (
    4,
    1 / 20,
)  # lasting chaos has so many e-folds, and that share, in the last quarter
_ESCAPE = 5  # e-folds in the last eighth of the run, which show that an orbit at rest is unstable
_ENOUGH_TURNS, _ENOUGH_RETURNS = 50, 20
_NEARLY_ONE = 1e-4  # a multiplier this near to 1 is not seen to attract
_MOST_MULTIPLIERS = 40
_SLOW_MULTIPLIER, _E_FOLDS_NEARER = 0.9, 10  # above that multiplier, an orbit is brought so much nearer to its cycle
_STOPPED = 1e-6  # a distance


class Behaviour(NamedTuple):
    """A verdict on one orbit. `chaotic` is None where that is undecided."""

    name: Name
    chaotic: bool | None
    grounds: Grounds
    period: float | None = None
    state: Floats | None = None  # u on the cycle
    attracts: bool = False  # a cycle that draws its neighbours in
    repels: bool = False  # a symmetric start can stay on a fixed point or a cycle that is unstable
    kaplan_yorke: float | None = None
    proof: Convergence | None = None


_TOO_SHORT = Behaviour("undecided", None, "too short")


def name_behaviour(history: History, proof: Convergence | None = None) -> Behaviour:
    """A `proof` that the orbit converges overrules the measurement."""
    system = history.system
    if not system.dimension or at_rest(system, history.states[-1], history.scales):
        return Behaviour("fixed point", False, "at rest", repels=_repels(history), proof=proof)
    if proof:
        return Behaviour("fixed point", False, "proof", proof=proof)
    return _Evidence(history).verdict()


def kaplan_yorke(exponents: Floats, is_full: bool = True) -> float | None:
    """The dimension at which volumes neither grow nor shrink. None if it lies beyond these leading exponents."""
    sums = np.concatenate([[0], np.cumsum(exponents)])
    if sums[-1] >= 0:
        return float(len(exponents)) if is_full else None
    whole = int(np.argmax(sums < 0)) - 1
    return whole + float(sums[whole] / -exponents[whole])


def _repels(history: History) -> bool:
    late = history.growth[history.measured(7 / 8, 1)]
    return bool((late[-1] - late[0] > _ESCAPE).any())


class _Evidence:
    def __init__(self, history: History) -> None:
        system = history.system
        self.history, self.system, self.dives = history, system, Dives(history)
        self.along_orbit = system.time.directions_along_orbit
        self.frame = system.tangent_frame(history.states[-1], ~self.dives.dying)
        self.turning_rates = turning_rates(system, self.frame, history.states[history.measured(0.5, 1)])
        self.turns = system.time.resolved(self.turning_rates.mean()) * history.duration / (2 * np.pi)
        self.gains = self._growth(0.5, 1).mean(axis=0) - self._growth(0.25, 0.5).mean(axis=0)
        # Flows in the plane cannot be chaotic (Poincare and Bendixson). The clock counts as a dimension.
        self.is_planar = bool(self.along_orbit) and system.dimension <= 2

    def verdict(self) -> Behaviour:
        is_chaotic, is_driven = self._is_stretching and not self.is_planar, self.system.game.has_clock
        if is_driven and not is_chaotic:
            return self._driven()
        if self.dives.is_heteroclinic:
            return Behaviour("heteroclinic", False, "deepening dives")
        if not is_driven and self._recurrence.period and not self._is_leaking:
            state, period = self._on_the_cycle(self._recurrence.period)
            return Behaviour("cycle", False, "closed", period, state, self._is_attracting, _repels(self.history))
        if self.dives.is_drifting:
            return Behaviour("undecided", False if self.is_planar or self._is_contracting else None, "drifting")
        if is_chaotic:
            return Behaviour("chaotic", True, "stretching", kaplan_yorke=self._kaplan_yorke)
        if self._is_contracting or self._is_regular or self.is_planar:
            return self._without_chaos()
        return _TOO_SHORT

    def _driven(self) -> Behaviour:
        """Equations that depend on time have no fixed points or cycles of their own."""
        if self._is_contracting:
            return Behaviour("driven", False, "neighbours join")
        if self.is_planar or self._is_regular or (self.gains.max() < _NEUTRAL_GAIN and self._has_stopped):
            return Behaviour("driven", False, "neighbours stay")
        return _TOO_SHORT

    @property
    def _has_stopped(self) -> bool:
        late = self.history.states[self.history.measured(0.5, 1)]
        is_in_play = self.system.depths(late).min(axis=0) < -np.log(_STOPPED)
        return bool(np.ptp(self.system.places(late)[:, is_in_play], axis=0).max(initial=0) < _STOPPED)

    def _without_chaos(self) -> Behaviour:
        neutral, along = self._neutral_directions, self.along_orbit
        if along and self._is_contracting:
            return Behaviour("fixed point", False, "all exponents negative")
        if along and neutral == 1:
            return Behaviour("cycle", False, "one exponent zero")
        if neutral > along and self.frame.dimension > 1 + along and self._is_winding:
            return Behaviour("torus", False, "winding")
        has_enough = self.history.is_full or self.gains[-1] < _CONTRACTING_GAIN
        return Behaviour("undecided", False, "regular" if has_enough else "regular, too few exponents")

    def _on_the_cycle(self, period: float) -> tuple[Floats, float]:
        """Returns repeat long before an orbit reaches a cycle that attracts slowly, so such an orbit goes on."""
        history, state = self.history, self.history.states[-1]
        if not (self._is_attracting and self._multiplier and self._multiplier > _SLOW_MULTIPLIER):
            return state, period
        turns = np.ceil(_E_FOLDS_NEARER * min(1 / (1 - self._multiplier), history.duration / period))
        state = orbit(self.system, state, np.array([turns * period]), history.tolerance)[0]
        return state, self._recurrence_from(state).period or period

    def _growth(self, low: float, high: float) -> Floats:
        return self.history.growth[self.history.measured(low, high)]

    def _recurrence_from(self, state: Floats) -> Recurrence:
        history = self.history
        return recurrence(self.system, self.frame, state, self.turning_rates.max(), history.duration, history.tolerance)

    @cached_property
    def _recurrence(self) -> Recurrence:
        return self._recurrence_from(self.history.states[-1])

    @property
    def _most_from_shear(self) -> float:
        return _SHEAR_MARGIN + 2 * np.log1p(self.turns)

    @property
    def _is_recurrent(self) -> bool:
        """A bounded flow that keeps volumes has no transients: chaos that has paused near a torus will resume."""
        return self.history.known_sum == 0 and not self.dives.dying.any()

    @property
    def _is_stretching(self) -> bool:
        lasting = self._growth(7 / 8, 1)[:, 0].min() - self._growth(0, 1 / 8)[:, 0].max()
        late = self._growth(3 / 4, 1)[:, 0]
        goes_on = late[-1] - late[0] > max(_LATE_STRETCH, _LATE_SHARE * lasting)
        return lasting > self._most_from_shear and (self._is_recurrent or goes_on)

    @property
    def _is_contracting(self) -> bool:
        late = self._growth(3 / 4, 1)[:, 0]
        return self.gains[0] < _CONTRACTING_GAIN and late[-1] - late[0] < _CONTRACTING_GAIN / 2

    @cached_property
    def _multiplier(self) -> float | None:
        period = self._recurrence.period
        if not period or self.frame.dimension > _MOST_MULTIPLIERS:
            return None
        return largest_multiplier(self.system, self.frame, self.history.states[-1], period)

    @property
    def _is_attracting(self) -> bool:
        """Whether all directions contract but those of dying actions, and that along a flow's orbit."""
        if self._multiplier is not None:
            return self._multiplier < 1 - _NEARLY_ONE
        others = self.gains[self.along_orbit + self.dives.dying.sum() :]
        return bool(len(others) and (others < _CONTRACTING_GAIN).all())

    @property
    def _is_winding(self) -> bool:
        """Where volumes shrink, a second exponent near 0 may belong to a cycle that attracts very slowly."""
        return self._recurrence.returns >= _ENOUGH_RETURNS and (self._is_recurrent or self._recurrence.closes_in)

    @property
    def _kaplan_yorke(self) -> float | None:
        """Each dying action has the exponent 0, but adds nothing to the attractor."""
        history = self.history
        keeps_volume = history.known_sum == 0
        dimension = directions(self.system) if keeps_volume else kaplan_yorke(history.exponents, history.is_full)
        return None if dimension is None else float(dimension - self.dives.dying.sum())

    @property
    def _is_regular(self) -> bool:
        has_stretched = self.history.exponents[0] * self.history.duration > self._most_from_shear
        is_calm = self.gains.max() < _NEUTRAL_GAIN and not (self._is_recurrent and has_stretched)
        return is_calm and self.turns >= _ENOUGH_TURNS

    @property
    def _is_leaking(self) -> bool:
        """Volumes are known to shrink, but too slowly to show yet. What looks closed may be a slow spiral."""
        divergence = self.history.known_sum
        return divergence is not None and -_NEARLY_ONE < divergence * (self._recurrence.period or 0) < 0

    @property
    def _neutral_directions(self) -> int:
        """How many exponents are zero, besides those of dying actions. It is 0 where that is unclear."""
        neutral, contracting = np.abs(self.gains) < _NEUTRAL_GAIN, self.gains < _CONTRACTING_GAIN
        is_clear = (neutral | contracting).all() and abs(self.gains[neutral].sum()) < _SAME_VOLUME
        # With none contracting, there may be more zeros, or a loss of volume that is too slow to show.
        is_whole = contracting.any() or (self.history.is_full and not self.history.known_sum)
        return int(neutral.sum() - self.dives.dying.sum()) if is_clear and is_whole and self._is_regular else 0
