"""The stable limit cycles of a model at its own parameters: orbits lead to them, and shooting makes them precise."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from mads.analysis.bifurcations.cycles.branches import Cycle, cycle_at
from mads.analysis.bifurcations.cycles.periodic import MAX_DIMENSION
from mads.analysis.bifurcations.cycles.shooting import INTEGRATION, SEGMENTS, Cycles
from mads.analysis.orbits.simulation import check_time
from mads.analysis.states.starts import log_start, random_log_states
from mads.common.errors import InputError
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.runtime import progress
from mads.common.status import Status
from mads.models.game.game import Floats
from mads.models.loading import ModelLike, load
from mads.models.spec.model import Model
from mads.numeric.integrate.orbits import orbit
from mads.numeric.solve.corrector import corrected_node
from mads.numeric.solve.equilibria import Equilibria
from mads.numeric.system import System

if TYPE_CHECKING:
    import pandas

STARTS = 16
MAX_STARTS = 10_000
_WATCHED = 20_000  # samples of an orbit's end
_AT_REST = 1e-4
_TRIED_RETURNS = 4
_ORBIT_TOLERANCE = 1e-8


@dataclass(frozen=True, eq=False)
class LimitCycles(Result):
    """A sequence of stable cycles, shortest first. `reached` counts the starts that led to each, out of `starts`."""

    model: Model
    cycles: tuple[Cycle, ...]
    reached: tuple[int, ...]
    starts: int
    until: float
    provenance: Provenance
    status = Status.sampled
    method = "multiple shooting from the ends of random orbits"
    described_in = "mads.present.text.orbits.cycles"

    def __len__(self) -> int:
        return len(self.cycles)

    def __getitem__(self, position: int) -> Cycle:
        return self.cycles[position]

    def as_record(self) -> dict[str, Any]:
        cycles = [{**cycle.as_record(), "reached": n} for cycle, n in zip(self.cycles, self.reached, strict=True)]
        return {**super().as_record(), "cycles": cycles}

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each cycle."""
        import pandas

        rows = [(c.period, c.floquet_exponents.tolist(), n) for c, n in zip(self.cycles, self.reached, strict=True)]
        return pandas.DataFrame(rows, columns=["period", "floquet_exponents", "reached"])


def limit_cycles(model: ModelLike, *, starts: int = STARTS, until: float | None = None, seed: int = 0) -> LimitCycles:
    """The stable cycles that orbits from the model's start and from random ones have come near by the time `until`.

    >>> import mads
    >>> round(limit_cycles(mads.load("rock-scissors-paper", eps_Y=0.025, alpha=0.08), starts=1)[0].period, 6)
    11.910084
    """
    _check(model := load(model), starts)
    face = Equilibria(System(model.evaluated))
    slowest = face.system.memory_loss[face.system.memory_loss > 0].min(initial=np.inf)
    if until is None:
        until = float(np.clip(100 / slowest, 1e4 / face.system.rate, 1e5 / face.system.rate))
    check_time(model, "until", until)
    logs = random_log_states(model, np.random.default_rng([seed, 1]), starts)
    if np.isfinite(own := log_start(model, seed)).all():
        logs[0] = own
    found: dict[Cycle, int] = {}
    with progress.task("Looking for cycles", starts) as advanced:
        for start in logs:
            if cycle := _cycle_reached(model, face, face.system.coordinates(start), until):
                known = next((other for other in found if _is_same(cycle, other)), cycle)
                found[known] = found.get(known, 0) + 1
            advanced(1)
    cycles = tuple(sorted(found, key=lambda cycle: cycle.period))
    provenance = model.provenance(seed, integration=INTEGRATION)
    return LimitCycles(model, cycles, tuple(found[cycle] for cycle in cycles), starts, until, provenance)


def _check(model: Model, starts: int) -> None:
    if model.game.discrete:
        raise InputError("Limit cycles belong to flows, and this model is a map. Use `mads orbit-diagram`.")
    if model.game.dimension > MAX_DIMENSION:
        raise InputError(
            f"The model has dimension {model.game.dimension}, and cycles are limited to {MAX_DIMENSION}. "
            "Use `mads lyapunov` to name an orbit's behaviour."
        )
    if not 1 <= starts <= MAX_STARTS:
        raise InputError(f"starts = {starts} is out of range. Use 1 to {MAX_STARTS:,}.")


def _cycle_reached(model: Model, face: Equilibria, start: Floats, until: float) -> Cycle | None:
    times = np.linspace(max(until / 2, until - _WATCHED / (4 * face.system.rate)), until, _WATCHED)
    u = face.system.centred(orbit(face.system, start, times, _ORBIT_TOLERANCE))
    for lag in _returns(u):
        curve = Cycles(face, lag * (times[1] - times[0]))
        knots = u[-1 - lag + np.arange(SEGMENTS) * lag // SEGMENTS]
        rough = corrected_node(curve, curve.point(knots, np.empty(0)))
        if rough and curve.amplitude(rough.y) > _AT_REST and (node := corrected_node(curve, rough.y)):
            cycle = cycle_at(model, curve, node)
            if cycle.stability == "stable" and not any(_returns(cycle.log_state.flat[1:], 1e-3)):
                return cycle
    return None


def _returns(u: Floats, nearness: float = 0.1) -> Iterator[int]:
    """The first few numbers of samples ago at which the orbit was near its last state, for its extent."""
    distances = np.abs(u[::-1] - u[-1]).max(axis=1)
    if distances.max() > _AT_REST:
        inner = distances[1:-1]
        is_closest = (inner <= distances[:-2]) & (inner < distances[2:]) & (inner < nearness * distances.max())
        yield from (np.flatnonzero(is_closest)[:_TRIED_RETURNS] + 1).tolist()


def _is_same(first: Cycle, second: Cycle) -> bool:
    """Mirror images share their period, but not their path."""
    x, start = first.log_state.flat, second.log_state.flat[0]
    spacing = np.abs(np.diff(x, axis=0)).max()
    return bool(abs(first.period / second.period - 1) < 1e-7 and np.abs(x - start).max(axis=1).min() <= spacing)
