"""Orbit diagrams: where a map's orbit goes in the long run, at each value of a parameter."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mads.analysis.bifurcations.window import Ranges, checked_span, count_of
from mads.analysis.orbits.simulation import TOLERANCE, check_time
from mads.analysis.states.by_agent import ByAgent, observables
from mads.analysis.states.faces import OnFace
from mads.analysis.states.refinement import Discretised, Shown, confirmed
from mads.analysis.states.starts import log_start
from mads.common.errors import InputError
from mads.common.frozen import read_only
from mads.common.provenance import Provenance
from mads.common.runtime import progress
from mads.common.status import Status
from mads.models.game.game import Floats
from mads.models.loading import ModelLike, load
from mads.models.spec.model import Model
from mads.numeric.solve.span import Span

if TYPE_CHECKING:
    import pandas

VALUES, TRANSIENT, SAMPLES = 600, 5000, 128
MAX_STORED_VALUES = 50_000_000
MAX_STEPS = 1e12
_REPEAT = 1e-7  # in log x, or relative to a variable's size
_ABSENT = -1e300  # as log x, so that differences stay defined


@dataclass(frozen=True, eq=False)
class OrbitDiagram(Discretised):
    """`state[name]` is [value, step, action]. `periods` has 0 where the recorded steps do not repeat."""

    model: Model
    span: Span = field(repr=False)
    values: Floats
    log_state: ByAgent
    periods: NDArray[np.int64]
    start: ByAgent
    transient: int
    provenance: Provenance
    status = Status.sampled
    method = "iteration of the map from one start"
    described_in = "mads.present.text.parameters.orbit_diagram"

    @cached_property
    def state(self) -> ByAgent:
        return ByAgent(self.model, self.model.game.linear(self.log_state.flat))

    def as_record(self) -> dict[str, Any]:
        periods = [period or None for period in self.periods.tolist()]
        return {**super().as_record(), "vary": [self.span.as_record()], "state": self.state, "periods": periods}

    def states_shown(self) -> list[Shown]:
        logs = self.log_state.flat
        return [Shown(logs, {self.span.name: np.repeat(self.values, logs.shape[1])})]

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each recorded step at each value."""
        import pandas

        steps = self.transient + np.arange(self.state.flat.shape[1])
        index = pandas.MultiIndex.from_product([self.values, steps], names=["value", "step"])
        return pandas.DataFrame(observables(self.model, self.log_state.flat.reshape(len(index), -1)), index)


@confirmed
def orbit_diagram(
    model: ModelLike,
    vary: Ranges,
    *,
    values: int = VALUES,
    transient: int = TRANSIENT,
    samples: int = SAMPLES,
    seed: int = 0,
) -> OrbitDiagram:
    """Where a map's orbit goes in the long run, at each value of one parameter.

    model       a `Model`, or what `load` takes
    vary        {name: (low, high)}
    values      how many evenly spaced values the parameter takes
    transient   how many steps each orbit makes before it is recorded
    samples     how many steps are recorded
    seed        draws the start, which all orbits share, unless the model has one
    """
    model = load(model)
    if not model.game.discrete:
        raise InputError(
            'An orbit diagram needs a map. Set time = "discrete" in the model, or use `mads bifurcations`.'
        )
    if count_of(vary) != 1:
        raise InputError("An orbit diagram varies one parameter. Give one range, such as beta=2:16.")
    if min(values, samples) < 2 or values * samples * model.game.size > MAX_STORED_VALUES:
        raise InputError(
            f"{values:,} values with {samples:,} samples each are out of range. Ask for at least 2 of each, and at "
            f"most {MAX_STORED_VALUES // model.game.size:,} in all."
        )
    check_time(model, "transient", transient)
    if values * (transient + samples) > MAX_STEPS:
        raise InputError(f"values x transient exceeds the limit of {MAX_STEPS:g} steps. Lower one of them.")
    ((name, ends),) = vary.items()
    span = checked_span(model, name, ends)
    model = model.for_ranges({name: (span.low, span.high)})
    start = log_start(model, seed)
    grid, steps = np.linspace(span.low, span.high, values), transient + np.arange(samples, dtype=float)
    logs = np.empty((values, samples, model.game.size))
    periods = np.zeros(values, np.int64)
    with progress.task("Iterating the map", values) as advanced:
        for row, value in enumerate(grid):
            face = OnFace(model.with_parameters(**{name: value}).evaluated, start)
            logs[row] = face.orbit(start, steps, TOLERANCE)
            periods[row] = _period(model, logs[row], face.system.variables.units)
            advanced(1)
    provenance = model.with_parameters(**{name: None}).provenance(seed, repeat=_REPEAT)
    states = ByAgent(model, logs), read_only(periods), ByAgent(model, model.game.linear(start))
    return OrbitDiagram(model, span, read_only(grid), *states, transient, provenance)


def _period(model: Model, logs: Floats, units: Floats) -> int:
    """Logarithms tell apart states that all look pure. An action that dies out for good is left aside.

    A variable that tends to 0 is judged by its `units`, which are its size on the way there.
    """
    actions = model.game.actions
    log_x, values = np.fmax(logs[:, :actions], _ABSENT), logs[:, actions:]
    is_alive = (log_x.max(axis=0) > np.log(_REPEAT)) | (np.diff(log_x, axis=0) > 0).any(axis=0)
    alive = np.column_stack([log_x[:, is_alive], values])
    sizes = np.append(1 + np.abs(log_x[:, is_alive]).max(axis=0), np.maximum(np.abs(values).max(axis=0), units))
    allowed = _REPEAT * sizes
    lags = range(1, len(logs) // 2 + 1)
    return next((lag for lag in lags if (np.abs(alive[lag:] - alive[:-lag]) <= allowed).all()), 0)
