"""Where many starts end."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from mads.analysis.faces import OnFace
from mads.analysis.simulation import MAX_STORED_VALUES, TOLERANCE, check_time, check_tolerance, checked_count
from mads.analysis.states import ByAgent, distribution_text, log_start, random_log_states, seeded, state_columns
from mads.common import progress
from mads.common.document import Block, Paragraph, Result, Table, counted
from mads.common.errors import InputError, excerpt
from mads.common.provenance import Provenance
from mads.models.game import Floats
from mads.models.model import Model
from mads.numeric.batches import end_states

if TYPE_CHECKING:
    import pandas

_SUM_TOLERANCE = 1e-6  # room for single precision
_MAX_THREADS = 4096
_SHOWN_ROWS, _SHOWN_AGENTS = 10, 4


@dataclass(frozen=True, eq=False)
class Ensemble(Result):
    """`start[name]`, and `state[name]` and `log_state[name]` at the time `until`, are arrays [start, action]."""

    model: Model
    until: float
    log_state: ByAgent
    start: ByAgent
    provenance: Provenance

    @cached_property
    def state(self) -> ByAgent:
        return ByAgent(self.model, np.exp(self.log_state.flat))

    def __len__(self) -> int:
        return len(self.start.flat)

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each orbit: its start as `start X[R]`, and its end as `X[R]` and `log X[R]`."""
        import pandas

        ends = state_columns(self.model, self.log_state.flat)
        starts = {f"start {label}": column for label, column in zip(ends, self.start.flat.T, strict=False)}
        return pandas.DataFrame(starts | ends)

    def to_json(self) -> dict[str, Any]:
        states = {"start": self.start, "state": self.state, "log_state": self.log_state}
        return {**self.provenance.to_json(), "status": "numerical", "until": self.until, **states}

    def blocks(self) -> list[Block]:
        agents, shown = self.model.agents[:_SHOWN_AGENTS], range(min(len(self), _SHOWN_ROWS))
        rows = [[str(i), *(distribution_text(self.log_state[a.name][i]) for a in agents)] for i in shown]
        part = f" The first {len(shown)} are shown." if len(shown) < len(self) else ""
        return [
            Paragraph(f"The states of {counted(len(self), 'numerical orbit')} at t = {self.until:g}.{part}"),
            Table(["Start", *(f"{agent.name} ({', '.join(agent.actions)})" for agent in agents)], rows, align="r"),
        ]


def ensemble(
    model: Model,
    starts: Mapping[str, ArrayLike] | int,
    until: float,
    *,
    tolerance: float = TOLERANCE,
    seed: int = 0,
    threads: int | None = None,
) -> Ensemble:
    """Follow many orbits to the time `until`, on all cores unless `threads` says otherwise.

    `starts` maps agents' names to arrays [start, action], or is a number of uniformly random starts. A single
    distribution serves every start, and an agent that is left out starts as it does in `simulate`.

    >>> import mads
    >>> starts = {"X": [[0.9, 0.1], [0.1, 0.9]], "Y": [0.6, 0.4]}
    >>> ensemble(mads.load("stag-hunt", alpha=0), starts, until=50).state["Y"].round()
    array([[1., 0.],
           [0., 1.]])
    """
    check_tolerance(tolerance)
    check_time(model, "until", until)
    if threads is not None:
        threads = checked_count("threads", threads, _MAX_THREADS)
    logs = _given_starts(model, starts, seed) if isinstance(starts, Mapping) else random_starts(model, starts, seed)
    with progress.task("Following the orbits", len(logs)) as advanced:
        ends = follow_all(model, logs, until, tolerance, threads, advanced)
    provenance = model.provenance(seed, integration=tolerance)
    return Ensemble(model, float(until), ByAgent(model, ends), ByAgent(model, np.exp(logs)), provenance)


def follow_all(
    model: Model,
    logs: Floats,
    until: float,
    tolerance: float,
    threads: int | None = None,
    advanced: Callable[[float], None] = lambda _: None,
) -> Floats:
    """log x at the time `until`, from each start log x in `logs` [start, N]. Starts may lie on different faces."""
    ends, present = logs.copy(), np.isfinite(logs)
    if until == 0:
        return ends
    faces = np.zeros(len(logs), int) if present.all() else np.unique(present, axis=0, return_inverse=True)[1].ravel()
    for number in range(faces.max() + 1):
        rows = np.flatnonzero(faces == number)
        face = OnFace(model, logs[rows[0]])
        ends[rows] = face.log_state(end_states(face.system, face.u(logs[rows]), until, tolerance, threads, advanced))
    return ends


def random_starts(model: Model, count: Any, seed: int) -> Floats:
    if not isinstance(count, Real):
        raise InputError(f"starts = {excerpt(count)}: give a whole number, or arrays by agent, as {{'X': xs}}.")
    return random_log_states(model, seeded(seed), _checked_number(model, count))


def _checked_number(model: Model, starts: Any) -> int:
    return checked_count("The number of starts", starts, MAX_STORED_VALUES // (4 * model.game.size))


def _given_starts(model: Model, starts: Mapping[str, ArrayLike], seed: int) -> Floats:
    given = {name: _checked(model, name, rows) for name, rows in starts.items()}
    counts = {len(rows) for rows in given.values()} - {1} or {1}
    if len(counts) > 1:
        sizes = ", ".join(f"'{name}' has {len(rows):,}" for name, rows in given.items())
        raise InputError(f"The agents have different numbers of starts: {excerpt(sizes)}. Give each as many, or one.")
    logs = np.empty((_checked_number(model, counts.pop()), model.game.size))
    if len(given) < len(model.agents):
        logs[:] = log_start(model, seed)
    with np.errstate(divide="ignore"):
        for name, rows in given.items():
            logs[:, model.game.slices[model.position(name)]] = np.log(rows)
    return logs


def _checked(model: Model, name: str, given: ArrayLike) -> Floats:
    place, size = f"The starts of '{name}'", model.game.sizes[model.position(name)]
    try:
        rows = np.atleast_2d(np.asarray(given, dtype=float))
    except (TypeError, ValueError):
        raise InputError(f"{place} are not an array of numbers. Give one row of {size} for each start.") from None
    if rows.shape[1:] != (size,):
        raise InputError(f"{place} have the shape {rows.shape}. Give one row of {size} probabilities for each start.")
    totals = rows @ np.ones(size)
    if not ((rows >= 0).all() and (abs(totals - 1) <= _SUM_TOLERANCE).all()):
        row = np.argmin((rows >= 0).all(axis=1) & (abs(totals - 1) <= _SUM_TOLERANCE))
        raise InputError(f"{place}: row {row} is {excerpt(rows[row])}. Give probabilities that sum to 1.")
    return rows / totals[:, None]
