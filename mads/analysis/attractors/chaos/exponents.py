"""Lyapunov exponents, in information space."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mads.analysis.attractors.behaviour.history import History, record
from mads.analysis.attractors.behaviour.naming import Behaviour, name_behaviour
from mads.analysis.attractors.effort import cost
from mads.analysis.checks.check import Check
from mads.analysis.convergence.theorems import prove_convergence
from mads.analysis.orbits.simulation import TOLERANCE, check_time, check_tolerance
from mads.analysis.states.by_agent import ByAgent
from mads.analysis.states.faces import OnFace
from mads.analysis.states.starts import log_start
from mads.common.errors import InputError
from mads.common.frozen import read_only
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.runtime import progress
from mads.common.status import Status
from mads.common.wording import counted
from mads.models.game.game import Floats
from mads.models.loading import ModelLike, load
from mads.models.spec.model import Model
from mads.numeric.integrate.methods import methods_used
from mads.numeric.integrate.tangents.orbits import directions

if TYPE_CHECKING:
    import pandas

FULL_SPECTRUM_UP_TO = 24  # dimensions
LEADING = 3
_ROUNDING = 1e-13  # in the logarithm of a volume
_MAX_VECTOR_ENTRIES = 2_000_000
_SECONDS_FOR_MORE = 300  # nominal, for a run with more exponents than were asked for


@dataclass(frozen=True, eq=False)
class LyapunovSpectrum(Result):
    """Exponents in descending order, per unit of time or per step, with their standard `errors`.

    `log_state` is where the orbit ended. The verdicts are worked out when they are first asked for.
    """

    model: Model
    until: float
    transient: float
    start: ByAgent
    log_state: ByAgent
    provenance: Provenance
    history: History = field(repr=False)
    method: str
    status = Status.numerical
    json_keys = (
        "exponents",
        "errors",
        "chaotic",
        "behaviour",
        "reason",
        "period",
        "kaplan_yorke",
        "dimension",
        "seen_until",
        "is_proved",
        "sum_check",
    )
    described_in = "mads.present.text.orbits.exponents"

    @property
    def exponents(self) -> Floats:
        return read_only(self.history.exponents)

    @property
    def errors(self) -> Floats:
        return read_only(self.history.errors)

    @property
    def dimension(self) -> int:
        """That of the face on which the orbit starts, and so the length of the full spectrum. Time does not count."""
        return directions(self.history.system)

    @property
    def chaotic(self) -> bool | None:
        return self._verdict.chaotic

    @property
    def behaviour(self) -> str:
        """One of "fixed point", "cycle", "torus", "heteroclinic", "chaotic" and "undecided"."""
        return self._verdict.name

    @property
    def reason(self) -> str:
        return self._verdict.reason

    @property
    def seen_until(self) -> float | None:
        """The time until which chaos was seen. It may be a transient that lasts longer."""
        return self._verdict.seen_until

    @property
    def is_proved(self) -> bool:
        """Whether a proof of convergence gives the verdict."""
        return self._verdict.is_proved

    @property
    def period(self) -> float | None:
        return self._verdict.period

    @property
    def kaplan_yorke(self) -> float | None:
        """The Kaplan-Yorke dimension of a chaotic orbit. None for others, and if it needs more exponents."""
        return self._verdict.kaplan_yorke

    @property
    def sum_check(self) -> Check | None:
        """The sum of the full spectrum against the divergence, where that is constant."""
        history = self.history
        if history.known_sum is None or not history.is_full:
            return None
        allowed = max(1e-6, 100 * history.tolerance) * history.system.rate + _ROUNDING / self.until
        method = "The Lyapunov exponents add up to the divergence in information space, -sum of alpha (n - 1)."
        return Check("Sum of the Lyapunov exponents", history.known_sum, float(self.exponents.sum()), allowed, method)

    def running(self) -> tuple[Floats, Floats]:
        """Times since the transient, and the estimates at those times: [time] and [time, exponent]."""
        times, growth = self.history.times[self.history.first :], self.history.growth[self.history.first :]
        elapsed = times[1:] - times[0]
        return elapsed, (growth[1:] - growth[0]) / elapsed[:, None]

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame({"exponent": self.exponents, "error": self.errors})

    @cached_property
    def _verdict(self) -> Behaviour:
        proof = prove_convergence(self.model)
        if not proof and self.sum_check and not self.sum_check.passed:
            return Behaviour("undecided", None, "The exponents fail their self-check. Use a smaller tolerance.")
        return name_behaviour(self.history, proof)

    @property
    def needs_more_exponents(self) -> bool:
        return not self.history.is_full and self.exponents.sum() >= 0 and bool(self.chaotic)


def lyapunov(
    model: ModelLike,
    until: float = 10_000,
    transient: float = 0,
    *,
    tolerance: float = TOLERANCE,
    count: int | None = None,
    start: Mapping[str, Sequence[Any]] | None = None,
    seed: int = 0,
) -> LyapunovSpectrum:
    """Measure the Lyapunov exponents of one orbit, from the time `transient` to `transient + until`.

    count         the number of leading exponents: by default all up to 24 dimensions. Above that 3, and on a chaotic
                  orbit as many as the Kaplan-Yorke dimension needs, if a few minutes' work allows
    start, seed   as in `simulate`

    Under a rule that keeps faces, distances are those of information space, so an action that dies has the exponent 0.

    >>> import mads
    >>> lyapunov(mads.load("single-agent", alpha=0.3), until=100).exponents.round(6)
    array([-0.3, -0.3])
    """
    model = load(model)
    check_tolerance(tolerance)
    check_time(model, "until", until)
    check_time(model, "transient", transient)
    if transient + until == transient:
        raise InputError(f"until = {until:g} leaves no time to measure. It counts from the end of the transient.")
    return measure(model, log_start(model, seed, start), until, transient, tolerance, count, seed)


def measure(
    model: Model, logs: Floats, until: float, transient: float, tolerance: float, count: int | None, seed: int
) -> LyapunovSpectrum:
    """The spectrum of the orbit from log x = `logs`, which may lie on a face."""
    face = OnFace(model.evaluated, logs)
    system, provenance = face.system, model.provenance(seed, integration=tolerance)

    def spectrum(vectors: int) -> LyapunovSpectrum:
        with (
            progress.task(f"Measuring {counted(vectors, 'Lyapunov exponent')}", transient + until) as advanced,
            methods_used() as used,
        ):
            history = record(system, face.u(logs), vectors, transient, until, tolerance, seed, advanced)
        ends = ByAgent(model, np.exp(logs)), ByAgent(model, face.log_state(history.states[-1]))
        method = f"tangent vectors, by {used}" if used else "eigenvalues at a fixed point"
        return LyapunovSpectrum(model, float(until), float(transient), *ends, provenance, history, method)

    found = spectrum(_checked_count(count, directions(system)))
    while count is None and found.needs_more_exponents:
        vectors = min(_enough(found.exponents), directions(system), _MAX_VECTOR_ENTRIES // system.dimension)
        if vectors <= len(found.exponents) or cost(system, vectors) * (transient + until) > _SECONDS_FOR_MORE:
            break
        found = spectrum(vectors)
    return found


def _enough(exponents: Floats) -> int:
    """A guess at how many exponents have a negative sum, if they go on falling as these do."""
    count, fall = len(exponents), max(exponents[0] - exponents[-1], 1e-300)
    return int(np.clip(2.5 * count * exponents[0] / fall, 2 * count, 8 * count))


def _checked_count(count: int | None, dimension: int) -> int:
    most = max(1, _MAX_VECTOR_ENTRIES // max(dimension, 1))
    if count is None:
        return dimension if dimension <= FULL_SPECTRUM_UP_TO else min(LEADING, most)
    if count < 1 or min(count, dimension) > most:
        raise InputError(f"count = {count:,} is out of range for this model. Ask for 1 to {min(most, dimension):,}.")
    return min(count, dimension)
