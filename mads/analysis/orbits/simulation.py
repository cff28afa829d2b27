"""Orbits of a model."""

import csv
import io
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from mads.analysis.states.by_agent import ByAgent, state_columns
from mads.analysis.states.faces import OnFace
from mads.analysis.states.readouts import Readouts
from mads.analysis.states.refinement import Discretised, Shown, confirmed
from mads.analysis.states.starts import Start, log_start
from mads.common.arguments import check_count, check_range
from mads.common.errors import InputError, excerpt
from mads.common.files.outputs import write_output
from mads.common.files.reading import csv_text
from mads.common.frozen import read_only
from mads.common.provenance import Provenance
from mads.common.runtime import progress
from mads.common.status import Status
from mads.models.game.game import Floats, Game
from mads.models.kinds.variables import CLOCK
from mads.models.loading import ModelLike, load
from mads.models.spec.model import Model
from mads.numeric.integrate.methods import methods_used

if TYPE_CHECKING:
    import pandas

TOLERANCE = 1e-10
SAMPLES = 1000
MAX_STORED_VALUES = 200_000_000
_DEFAULT_STORED_VALUES = 3_000_000  # large models get fewer samples by default
_ROUGH = 1e-9  # the tolerance for a second look at where an orbit passes


@dataclass(frozen=True, eq=False)
class Trajectory(Readouts, Discretised):
    """`state[name]` and `log_state[name]` are arrays [time, action]. The logarithms stay right where x underflows.

    `variables`, `payoffs`, `regret`, `welfare`, `moments` and `time_in_states` hold arrays [time].
    """

    model: Model
    times: Floats
    log_state: ByAgent
    start: ByAgent
    method: str
    provenance: Provenance
    status = Status.numerical
    json_keys: ClassVar[tuple[str, ...]] = ("state", "payoffs", "regret", "welfare")
    described_in = "mads.present.text.orbits.trajectory"

    @cached_property
    def state(self) -> ByAgent:
        return ByAgent(self.model, self.model.game.linear(self.log_state.flat))

    def states_shown(self) -> Iterator[Shown]:
        yield Shown(self.log_state.flat, {CLOCK: self.times} if self.model.depends_on_time else None)
        if len(self.times):  # a section may have no crossing
            yield states_on_the_way(self.model, self.model.game.from_linear(self.start.flat), self.times[-1])

    def columns(self) -> dict[str, Floats]:
        """Time, each probability as `X[R]`, the moments, the variables, and each logarithm as `log X[R]`."""
        return {"time": self.times, **state_columns(self.model, self.log_state.flat)}

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self.columns())

    def to_csv(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        columns, text = self.columns(), io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(map(csv_text, columns))
        writer.writerows(row.tolist() for row in np.column_stack(list(columns.values())))
        write_output(Path(path), text.getvalue(), force=force)


@confirmed
def simulate(
    model: ModelLike,
    until: float | None = None,
    *,
    tolerance: float = TOLERANCE,
    samples: int | None = None,
    times: Sequence[float] | Floats | None = None,
    start: Start | None = None,
    seed: int = 0,
) -> Trajectory:
    """Follow one orbit from time 0. For a map, time counts steps.

    model       a model, a built-in name or a file
    until       the last time. The orbit is recorded at `samples` even times up to it
    times       [time] ascending, in place of both
    tolerance   bounds each step's error in every probability: relative if the rule keeps faces, and else absolute
                A variable's error is relative to its size, or to its distance from an invariant end
    start       {agent: [action], variable: value} replaces the model's start. What has none starts at random, by `seed`

    >>> import mads
    >>> simulate(mads.load("single-agent", alpha=0), until=50, samples=3).state["X"][-1].round(6)
    array([0., 0., 1.])
    """
    model = load(model)
    check_tolerance(tolerance)
    if until is not None and times is None:
        recorded = _even_times(model, until, samples)
    elif times is not None and until is None and samples is None:
        recorded = _given_times(model, times)
    else:
        raise InputError("Give either until, perhaps with samples, or times.")
    logs = log_start(model, seed, start)
    with progress.task("Following the orbit", recorded[-1]) as advanced, methods_used() as used:
        log_states = OnFace(model.evaluated, logs).orbit(logs, recorded, tolerance, advanced)
    provenance = model.provenance(seed, integration=tolerance)
    states = ByAgent(model, log_states), ByAgent(model, model.game.linear(logs))
    return Trajectory(model, read_only(recorded), *states, str(used), provenance)


def follow(game: Game, logs: Floats, times: Floats, tolerance: float) -> Floats:
    """log x at each time, from the start log x = `logs`, which may lie on a face: [time, action]."""
    return OnFace(game, logs).orbit(logs, times, tolerance)


def states_on_the_way(model: Model, logs: Floats, until: float) -> Shown:
    """Those of the orbit from log x = `logs`, at times that are dense early on, when most changes."""
    times = model.game.time.distinct(until * np.union1d(np.linspace(0, 1, 32), np.geomspace(1e-6, 1, 64)))
    return Shown(follow(model.evaluated, logs, times, _ROUGH), {CLOCK: times} if model.depends_on_time else None)


def check_tolerance(tolerance: float) -> None:
    check_range("tolerance", tolerance, 1e-15, 1e-2)


def check_time(model: Model, name: str, time: float) -> None:
    check_range(name, time, 0, model.game.time.longest)
    if time != model.game.time.nearest(time):
        raise InputError(f"{name} = {time}, but a map's time counts steps. Use a whole number.")


def _even_times(model: Model, until: float, samples: int | None) -> Floats:
    check_time(model, "until", until)
    if samples is None:
        samples = max(2, min(SAMPLES + 1, _DEFAULT_STORED_VALUES // model.game.size))
    count = check_count("samples", samples, MAX_STORED_VALUES // model.game.size)
    even = np.linspace(0 if count > 1 else float(until), float(until), count)
    return model.game.time.distinct(even)


def _given_times(model: Model, times: Sequence[float] | Floats) -> Floats:
    try:
        recorded = np.fromiter(times, float)
    except (TypeError, ValueError):
        raise InputError(f"times = {excerpt(times)} is not a list of numbers. Give one such as [0, 1, 10].") from None
    check_count("times", len(recorded), MAX_STORED_VALUES // model.game.size)
    for time in (recorded.min(), recorded.max(), recorded[np.argmax(recorded != recorded.round())]):
        check_time(model, "A time", time)
    if (np.diff(recorded) < 0).any():
        raise InputError("times must ascend. Sort them.")
    return recorded
