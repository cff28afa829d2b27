"""Where many orbits end, each with its own start or parameters."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from mads.analysis.orbits.simulation import MAX_STORED_VALUES, TOLERANCE, check_time, check_tolerance, states_on_the_way
from mads.analysis.states.by_agent import ByAgent, observables, state_columns
from mads.analysis.states.faces import OnFace
from mads.analysis.states.readouts import Readouts
from mads.analysis.states.refinement import Discretised, Shown, confirmed
from mads.analysis.states.starts import log_start, random_log_states, seeded
from mads.common.arguments import check_count
from mads.common.errors import InputError, excerpt
from mads.common.frozen import FrozenMapping, read_only
from mads.common.provenance import Provenance
from mads.common.runtime import progress
from mads.common.status import Status
from mads.models.expressions.constants import to_float
from mads.models.game.game import Floats
from mads.models.loading import ModelLike, load
from mads.models.spec.model import Model
from mads.numeric.integrate.batches import end_states
from mads.numeric.integrate.methods import methods_used
from mads.numeric.integrate.schedules import stops
from mads.numeric.parameters.variants import Variants
from mads.numeric.variables import sides_of_ends

if TYPE_CHECKING:
    import pandas

_SUM_TOLERANCE = 1e-6  # room for single precision
_MAX_THREADS = 4096


@dataclass(frozen=True, eq=False)
class Ensemble(Readouts, Discretised):
    """`start[name]`, and `state[name]` and `log_state[name]` at the time `until`, are arrays [orbit, action].

    `varied[name]` is an array [orbit] for each parameter that was given values.
    """

    model: Model
    until: float
    log_state: ByAgent
    start: ByAgent
    varied: Mapping[str, Floats]
    method: str
    provenance: Provenance
    status = Status.numerical
    json_keys = ("state",)
    described_in = "mads.present.text.orbits.ensemble"

    @cached_property
    def state(self) -> ByAgent:
        return ByAgent(self.model, self.model.game.linear(self.log_state.flat))

    def __len__(self) -> int:
        return len(self.start.flat)

    def states_shown(self) -> list[Shown]:
        starts = self.model.game.from_linear(self.start.flat)
        shown = [Shown(starts, self.varied), Shown(self.log_state.flat, self.varied)]
        return shown if self.varied else [*shown, states_on_the_way(self.model, starts[0], self.until)]

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each orbit: its parameters, its start as `start X[R]`, and its end as `X[R]` and `log X[R]`."""
        import pandas

        ends = state_columns(self.model, self.log_state.flat)
        with np.errstate(divide="ignore"):
            starts = {
                f"start {name}": column
                for name, column in observables(self.model, self.model.game.from_linear(self.start.flat)).items()
            }
        return pandas.DataFrame({**self.varied, **starts, **ends})


@confirmed
def ensemble(
    model: ModelLike,
    starts: Mapping[str, ArrayLike] | int | None = None,
    until: float | None = None,
    *,
    parameters: Mapping[str, ArrayLike] | None = None,
    tolerance: float = TOLERANCE,
    seed: int = 0,
    threads: int | None = None,
) -> Ensemble:
    """Follow many orbits at once, and keep where they end.

    model        a model, a built-in name or a file
    starts       arrays [start, action] by agent and [start] by variable, or a number of uniformly random starts.
                 A single distribution or value serves every start, and what is left out starts as in `simulate`
    until        the time at which they end
    parameters   an array by name, with a value for each orbit. A single value, or a single start, serves all
    tolerance    bounds each step's error, as in `simulate`
    seed         of the random starts
    threads      how many share the work; by default all cores. The result does not depend on it

    >>> import mads
    >>> starts = {"X": [[0.9, 0.1], [0.1, 0.9]], "Y": [0.6, 0.4]}
    >>> ensemble(mads.load("stag-hunt", alpha=0), starts, until=50).state["Y"].round()
    array([[1., 0.],
           [0., 1.]])
    >>> ensemble(mads.load("single-agent"), until=50, parameters={"alpha": [0, 1]}).state["X"].round(3)
    array([[0.   , 0.   , 1.   ],
           [0.348, 0.078, 0.574]])
    """
    model = load(model)
    check_tolerance(tolerance)
    if until is None:
        raise InputError("The final time is missing. Give it, as in until=100.")
    check_time(model, "until", until)
    if threads is not None:
        threads = check_count("threads", threads, _MAX_THREADS)
    values = _checked_parameters({} if parameters is None else parameters)
    model = model.for_ranges({name: (column.min(), column.max()) for name, column in values.items()})
    given = _given_starts(model, {} if starts is None else starts, seed)
    count = _checked_number(model, _common_length([*given.items(), *values.items()]))
    varied = FrozenMapping(
        {name: read_only(np.repeat(column, count // len(column))) for name, column in values.items()}
    )
    variants = Variants(model, varied) if varied else None
    logs = np.empty((count, model.game.size))
    if len(given) < len(model.game.sizes):
        models = map(variants.at, range(count if variants.moves_start else 1)) if variants else [model]
        logs[:] = [log_start(variant, seed) for variant in models]
    for name, rows in given.items():
        logs[:, model.game.slices[_blocks(model)[name]]] = rows
    with progress.task("Following the orbits", len(logs)) as advanced, methods_used() as used:
        ends = _follow_all(model, variants, logs, until, tolerance, threads, advanced) if until else logs
    provenance = (variants or model).provenance(seed, integration=tolerance)
    return Ensemble(
        model,
        float(until),
        ByAgent(model, ends),
        ByAgent(model, model.game.linear(logs)),
        varied,
        str(used),
        provenance,
    )


def _follow_all(
    model: Model,
    variants: Variants | None,
    logs: Floats,
    until: float,
    tolerance: float,
    threads: int | None,
    advanced: Callable[[float], None],
) -> Floats:
    """log x at `until` from each start log x in `logs` [orbit, N], on any faces."""
    ends, faces = np.empty_like(logs), np.zeros(len(logs), int)
    game = variants.game if variants else model.evaluated
    present, sides = np.isfinite(logs), sides_of_ends(game, logs[:, game.actions :])
    if not present.all() or (sides != sides[0]).any():
        kinds = np.hstack([present, sides, variants.keeps_faces] if variants else [present, sides])
        faces = np.unique(kinds, axis=0, return_inverse=True)[1].ravel()
    for number in range(faces.max() + 1):
        rows = np.flatnonzero(faces == number)
        if variants:
            first = rows[0]
            face = OnFace(model.game, logs[first], variants.keeps_faces[first], partial(variants.system, row=first))
        else:
            face = OnFace(model.evaluated, logs[rows[0]])
        for some, values, numbers in variants.parameters(face.system, rows) if variants else [(rows, None, None)]:
            u = face.u(logs[some], values)
            for span in np.diff(stops(face.system, u[0], until), prepend=0):
                u = end_states(
                    face.system, u, span, tolerance, threads, partial(_share, advanced, span / until), numbers
                )
            ends[some] = face.log_state(u)
    return ends


def _share(advanced: Callable[[float], None], share: float, orbits: float) -> None:
    advanced(share * orbits)


def random_starts(model: Model, count: Any, seed: int) -> Floats:
    if not isinstance(count, Real):
        raise InputError(f"starts = {excerpt(count)}: give a whole number, or arrays by agent, as {{'X': xs}}.")
    return random_log_states(model, seeded(seed), _checked_number(model, count))


def _checked_number(model: Model, starts: Any) -> int:
    return check_count("starts", starts, MAX_STORED_VALUES // (4 * model.game.size))


def _given_starts(model: Model, starts: Any, seed: int) -> Mapping[str, Floats]:
    """log x, as [start, entry] by agent or variable."""
    if not isinstance(starts, Mapping):
        logs = random_starts(model, starts, seed)
        return {name: logs[:, model.game.slices[block]] for name, block in _blocks(model).items()}
    with np.errstate(divide="ignore"):
        return {
            name: _variable_starts(model, name, rows)
            if name in model.variable_names
            else np.log(_checked_starts(model, name, rows))
            for name, rows in starts.items()
        }


@lru_cache(1)
def _blocks(model: Model) -> dict[str, int]:
    return {name: block for block, name in enumerate((*model.names, *model.variable_names))}


def _variable_starts(model: Model, name: str, given: ArrayLike) -> Floats:
    block, values = model.evaluated.variables[model.variable_names.index(name)], _checked_values(name, given)
    low, high = map(to_float, block.range) if block.range else (-np.inf, np.inf)
    if not (np.isfinite(values) & (values >= low) & (values <= high)).all():
        raise InputError(f"The starts of '{name}' are {excerpt(given)}. Give numbers from {low:g} to {high:g}.")
    return values[:, None]


def _common_length(arrays: Sequence[tuple[str, Floats]]) -> int:
    examples = {len(rows): name for name, rows in reversed(arrays) if len(rows) != 1}
    if len(examples) > 1:
        listed = ", ".join(f"'{name}' has {length:,}" for length, name in reversed(examples.items()))
        raise InputError(f"The numbers of starts or values differ: {excerpt(listed)}. Give each as many, or one.")
    return next(iter(examples), 1)


def _checked_parameters(parameters: Any) -> dict[str, Floats]:
    if not (isinstance(parameters, Mapping) and all(isinstance(name, str) for name in parameters)):
        raise InputError(f"parameters = {excerpt(parameters)}: give arrays by name, as {{'alpha': [0.1, 0.2]}}.")
    return {name: _checked_values(name, values) for name, values in parameters.items()}


def _checked_values(name: str, given: ArrayLike) -> Floats:
    with suppress(TypeError, ValueError, OverflowError):
        values = np.atleast_1d(np.asarray(given))
        if values.ndim == 1 and values.size and values.dtype.kind in "iufO":
            return values.astype(float)
    raise InputError(f"The values of '{name}' are {excerpt(given)}. Give a flat array of numbers, one for each orbit.")


def _checked_starts(model: Model, name: str, given: ArrayLike) -> Floats:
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
