"""Naming an orbit's long-run behaviour.

The evidence is how the logarithm of a tangent vector's length grows. On a regular orbit it grows like log t at most,
and so by a fixed amount whenever the time doubles, although the finite-time exponent is positive. On a chaotic orbit
it grows in proportion to t. Between the two, and wherever the run is too short to tell, the verdict is undecided.
"""

from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from mads.analysis.attractors.behaviour.boundary import Approach
from mads.analysis.attractors.behaviour.history import History
from mads.analysis.attractors.behaviour.recurrence import Recurrence, largest_multiplier, recurrence
from mads.analysis.convergence.result import Convergence
from mads.analysis.states.motion import Survivors, at_rest, places
from mads.models.game.game import Floats
from mads.numeric.integrate.orbits import orbit
from mads.numeric.integrate.tangents.orbits import directions

Name: TypeAlias = Literal["fixed point", "cycle", "torus", "heteroclinic", "chaotic", "driven", "undecided"]

# Bounds on the gain in a vector's log-length from the second quarter of the run to its last half. Shear gives log 2.
_NEUTRAL, _CONTRACTING, _SAME_VOLUME = 2.0, -5.0, 0.4
_ENOUGH_TURNS, _ENOUGH_RETURNS = 50, 20
_NEARLY_ONE, _MOST_MULTIPLIERS = 1e-4, 40
_SLOW, _FOLDS = 0.9, 10  # a multiplier, and the e-folds by which an orbit is then brought nearer
_STOPPED = 1e-6
_LONGER = "Measure for longer."


class Behaviour(NamedTuple):
    name: Name
    chaotic: bool | None
    reason: str
    period: float | None = None
    attracts: bool = False  # a cycle that draws its neighbours in
    kaplan_yorke: float | None = None
    seen_until: float | None = None  # of chaos, which may be a transient
    is_proved: bool = False
    state: Floats | None = None  # u on the cycle


_UNDECIDED = Behaviour(
    "undecided",
    None,
    f"It is undecided whether the orbit is chaotic: this run cannot tell its exponent from 0. {_LONGER}",
)


def name_behaviour(history: History, proof: Convergence | None = None) -> Behaviour:
    """A proof of convergence overrules the measurement. It holds on each face, where the game has the same form."""
    if not history.system.dimension or at_rest(history.system, history.states[-1]):
        reason = f"The orbit comes to rest at a fixed point.{_instability(history)}"
        return Behaviour("fixed point", False, reason, is_proved=proof is not None)
    if proof:
        reason = f"The orbit is not chaotic. {proof.reason} At t = {history.times[-1]:g} it is still on its way"
        reason += ", so a positive exponent describes a transient." if history.exponents[0] > 0 else "."
        return Behaviour("fixed point", False, reason, is_proved=True)
    return _Evidence(history).verdict()


def kaplan_yorke(exponents: Floats, is_full: bool = True) -> float | None:
    """The dimension at which volumes neither grow nor shrink. None if it lies beyond these leading exponents."""
    sums = np.concatenate([[0], np.cumsum(exponents)])
    if sums[-1] >= 0:
        return float(len(exponents)) if is_full else None
    whole = int(np.argmax(sums < 0)) - 1
    return whole + float(sums[whole] / -exponents[whole])


def _instability(history: History) -> str:
    """A symmetric start can stay on a fixed point or a cycle that repels, and so have a positive exponent."""
    late = history.growth[history.measured(7 / 8, 1)]
    return " It is unstable, so other starts nearby leave it." * bool((late[-1] - late[0] > 5).any())


class _Evidence:
    def __init__(self, history: History) -> None:
        self.history, self.is_flow = history, not history.system.discrete
        self.approach = Approach(history)
        self.view = Survivors(history.system, ~self.approach.dying)
        self.turning_rates = self.view.turning_rates(history.states[history.measured(0.5, 1)])
        rate = self.turning_rates.mean() if self.is_flow else min(1.0, self.turning_rates.mean())
        self.turns = rate * history.duration / (2 * np.pi)
        self.gains = self._growth(0.5, 1).mean(axis=0) - self._growth(0.25, 0.5).mean(axis=0)
        # Flows in the plane cannot be chaotic (Poincare and Bendixson).
        self.is_planar = self.is_flow and history.system.dimension <= 2

    def verdict(self) -> Behaviour:
        if self.history.system.game.has_clock and not (self._is_stretching and not self.is_planar):
            return self._driven()
        if self.approach.is_heteroclinic:
            reason = "The orbit is heteroclinic, and not chaotic: it lingers ever longer, ever nearer to the faces."
            return Behaviour("heteroclinic", False, reason)
        if not self.history.system.game.has_clock and (period := self._recurrence.period) and not self._is_leaking:
            state, period = self._on_the_cycle(period)
            # A closed orbit among other closed orbits draws none of them in.
            kind = "settles on a cycle of" if self._is_attracting else "is closed, with the"
            doubt = "" if self._is_attracting else _instability(self.history) or " It is not seen to attract others."
            reason = f"The orbit {kind} period {period:.7g}.{doubt}"
            return Behaviour("cycle", False, reason, period, self._is_attracting, state=state)
        if self.approach.is_drifting:
            reason = f"The long-run behaviour is undecided: the orbit is still drifting towards the faces. {_LONGER}"
            return Behaviour("undecided", False if self.is_planar or self._is_contracting else None, reason)
        if self._is_stretching and not self.is_planar:
            end = float(self.history.times[-1])
            reason = f"The orbit is chaotic for as long as it was followed, to t = {end:g}: its neighbours keep parting"
            reason += " exponentially."
            return Behaviour("chaotic", True, reason, kaplan_yorke=self._kaplan_yorke, seen_until=end)
        if self._is_contracting or self._is_regular or self.is_planar:
            return self._without_chaos()
        return _UNDECIDED

    def _driven(self) -> Behaviour:
        """Equations that depend on time have no fixed points or cycles of their own."""
        late = self.history.states[self.history.measured(0.5, 1)]
        if self._is_contracting:
            return Behaviour("driven", False, "The orbit is not chaotic: its neighbours join it as time drives them.")
        if self.is_planar or self._is_regular or (self.gains.max() < _NEUTRAL and self._has_stopped(late)):
            return Behaviour("driven", False, "The orbit is not chaotic: its neighbours do not part exponentially.")
        return _UNDECIDED

    def _has_stopped(self, states: Floats) -> bool:
        system = self.history.system
        without_clock = places(system, system.log_state(states))[:, :-2]
        return bool(np.ptp(without_clock, axis=0).max() < _STOPPED)

    def _without_chaos(self) -> Behaviour:
        neutral = self._neutral_directions
        if self.is_flow and self._is_contracting:
            return Behaviour("fixed point", False, "The orbit tends to a fixed point: every exponent is negative.")
        if self.is_flow and neutral == 1:
            return Behaviour("cycle", False, "The orbit tends to a cycle: one exponent is 0, and the others negative.")
        if neutral > self.is_flow and self.view.dimension > 1 + self.is_flow and self._is_winding:
            reason = "The orbit winds round a torus: it never closes, and its neighbours do not part exponentially."
            return Behaviour("torus", False, reason)
        advice = _LONGER if self.history.is_full or self.gains[-1] < _CONTRACTING else "Ask for more exponents."
        return Behaviour("undecided", False, f"The orbit is not chaotic, but where it settles is undecided. {advice}")

    def _on_the_cycle(self, period: float) -> tuple[Floats, float]:
        """Returns repeat long before an orbit reaches a cycle that attracts slowly, so such an orbit goes on."""
        history, state = self.history, self.history.states[-1]
        if self._is_attracting and self._multiplier and self._multiplier > _SLOW:
            turns = np.ceil(min(_FOLDS / (1 - self._multiplier), _FOLDS * history.duration / period))
            state = orbit(history.system, state, np.array([turns * period]), history.tolerance)[0]
            again = recurrence(self.view, state, self.turning_rates.max(), history.duration, history.tolerance)
            return state, again.period or period
        return state, period

    def _growth(self, low: float, high: float) -> Floats:
        return self.history.growth[self.history.measured(low, high)]

    @cached_property
    def _recurrence(self) -> Recurrence:
        history = self.history
        return recurrence(self.view, history.states[-1], self.turning_rates.max(), history.duration, history.tolerance)

    @property
    def _most_from_shear(self) -> float:
        return 12 + 2 * np.log1p(self.turns)

    @property
    def _is_recurrent(self) -> bool:
        """A bounded flow that keeps volumes has no transients: chaos that has paused near a torus will resume."""
        return self.history.known_sum == 0 and not self.approach.dying.any()

    @property
    def _is_stretching(self) -> bool:
        lasting = self._growth(7 / 8, 1)[:, 0].min() - self._growth(0, 1 / 8)[:, 0].max()
        late = self._growth(3 / 4, 1)[:, 0]
        return lasting > self._most_from_shear and (self._is_recurrent or late[-1] - late[0] > max(4, lasting / 20))

    @property
    def _is_contracting(self) -> bool:
        late = self._growth(3 / 4, 1)[:, 0]
        return self.gains[0] < _CONTRACTING and late[-1] - late[0] < _CONTRACTING / 2

    @cached_property
    def _multiplier(self) -> float | None:
        period, is_small = self._recurrence.period, self.view.dimension <= _MOST_MULTIPLIERS
        return largest_multiplier(self.view, self.history.states[-1], period) if period and is_small else None

    @property
    def _is_attracting(self) -> bool:
        """Whether all directions contract but those of dying actions, and that along a flow's orbit."""
        if self._multiplier is not None:
            return self._multiplier < 1 - _NEARLY_ONE
        others = self.gains[self.is_flow + self.approach.dying.sum() :]
        return bool(len(others) and (others < _CONTRACTING).all())

    @property
    def _is_winding(self) -> bool:
        """Where volumes shrink, a second exponent near 0 may belong to a cycle that attracts very slowly."""
        return self._recurrence.returns >= _ENOUGH_RETURNS and (self._is_recurrent or self._recurrence.closes_in)

    @property
    def _kaplan_yorke(self) -> float | None:
        """Each dying action has the exponent 0, but adds nothing to the attractor."""
        history = self.history
        keeps_volume, dimension = history.known_sum == 0, directions(history.system)
        whole = dimension if keeps_volume else kaplan_yorke(history.exponents, history.is_full)
        return None if whole is None else float(whole - self.approach.dying.sum())

    @property
    def _is_regular(self) -> bool:
        has_stretched = self.history.exponents[0] * self.history.duration > self._most_from_shear
        calm = self.gains.max() < _NEUTRAL and not (self._is_recurrent and has_stretched)
        return calm and self.turns >= _ENOUGH_TURNS

    @property
    def _is_leaking(self) -> bool:
        """Volumes are known to shrink, but too slowly to show yet. What looks closed may be a slow spiral."""
        known = self.history.known_sum
        return known is not None and -1e-4 < known * (self._recurrence.period or 0) < 0

    @property
    def _neutral_directions(self) -> int:
        """How many exponents are zero, besides those of dying actions. It is 0 where that is unclear."""
        neutral, contracting = np.abs(self.gains) < _NEUTRAL, self.gains < _CONTRACTING
        is_clear = (neutral | contracting).all() and abs(self.gains[neutral].sum()) < _SAME_VOLUME
        # With none contracting, there may be more zeros, or a loss of volume that is too slow to show.
        is_whole = contracting.any() or (self.history.is_full and not self.history.known_sum)
        return int(neutral.sum() - self.approach.dying.sum()) if is_clear and is_whole and self._is_regular else 0
