"""Each session's occupancy, dwell times and transitions, on the landscape that all sessions share."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hopfield.recordings.analysis import data_landscape
from hopfield.recordings.movements import count_movements, count_transitions, transition_pairs
from hopfield.recordings.reading.options import Data
from hopfield.recordings.recording import Session
from hopfield.recordings.result import Basin, DataLandscape
from mads.common.errors import InputError
from mads.common.frozen import read_only
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.status import Status
from mads.common.wording import counted

if TYPE_CHECKING:
    import pandas as pd

MOST_VALUES = 20_000_000  # in one table, which then takes about 2 GB as a data frame


class Measure(NamedTuple):
    """A `quantity` of the basin of one `minimum`, or of the way from there to a `destination`. Both are numbers.

    The quantities are "occupancy", "visits", "dwell_time", "transitions" and "transition_rate". The last is the number
    of transitions for each pair of successive observations. Without a minimum, it counts all changes of basin.
    """

    quantity: str
    minimum: int | None = None
    destination: int | None = None


@dataclass(frozen=True, eq=False, repr=False)
class SessionMeasures(Result):
    """`values` [session, measure] of the `sessions`. A dwell time is NaN where no stay was seen to end."""

    sessions: tuple[Session, ...]
    measures: tuple[Measure, ...]
    values: np.ndarray
    landscape: DataLandscape = field(repr=False)

    described_in = "hopfield.text.recordings.sessions"
    json_keys = ("names", "minima")

    @property
    def names(self) -> tuple[str, ...]:
        return self.landscape.fit.names

    @property
    def minima(self) -> tuple[Basin, ...]:
        return self.landscape.minima

    @property
    def status(self) -> Status:
        return self.landscape.status

    @property
    def method(self) -> str:
        return self.landscape.method

    @property
    def provenance(self) -> Provenance:
        return self.landscape.provenance

    def of(self, quantity: str, minimum: int | None = None, destination: int | None = None) -> np.ndarray:
        """One measure's value in each session, such as `of("occupancy", 1)`."""
        measure = Measure(quantity, minimum, destination)
        if measure not in self.measures:
            raise InputError(f"There is no {measure}. Those that the data have are in `measures`.")
        return self.values[:, self.measures.index(measure)]

    def __repr__(self) -> str:
        return (
            f"<SessionMeasures: {counted(len(self.measures), 'measure')} of {counted(len(self.sessions), 'session')}>"
        )

    def to_pandas(self) -> "pd.DataFrame":
        """The tidy table: a row for each session and measure, with its `value`, and then the session's labels."""
        import pandas as pd

        sessions = pd.DataFrame(
            [(each.name, each.subject, each.group, each.observations) for each in self.sessions],
            columns=["session", "subject", "group", "observations"],
        )
        measures = pd.DataFrame(self.measures).astype({"minimum": "Int64", "destination": "Int64"})
        table = sessions.merge(measures, how="cross").assign(value=self.values.ravel())
        labels = pd.DataFrame([dict(each.attributes) for each in self.sessions])
        labels = labels.drop(columns=table.columns, errors="ignore")
        return table.join(labels.loc[labels.index.repeat(len(measures))].reset_index(drop=True))


def sessions(data: Data, *, merge: float = 0, resamples: int = 0, seed: int = 0, **fitting: Any) -> SessionMeasures:
    """Fit one landscape to all sessions, and measure how each of them occupies its basins and moves among them.

    Args:
        data: As in `fit`.
        merge: A minimum whose barrier is lower than this joins its neighbour.
        resamples: Fits in a bootstrap, which says how sure each minimum is.
        seed: For that bootstrap.
        fitting: Other keywords of `fit` and `data_landscape`, such as `threshold` and `groups`.
    """
    landscape = data_landscape(data, merge=merge, resamples=resamples, seed=seed, **fitting)
    measures, values = measure(landscape, landscape.recording.session_of)
    return SessionMeasures(landscape.recording.sessions, measures, read_only(values), landscape)


def measure(
    landscape: DataLandscape, owners: np.ndarray, kept: np.ndarray | slice = slice(None)
) -> tuple[tuple[Measure, ...], np.ndarray]:
    """The measures and their values [owner, measure], given the number of each observation's owner.

    Only the observations that are `kept` count, and only basins and transitions that occur among those are listed.
    """
    recording = landscape.recording
    owners, follows = owners[kept], recording.follows[kept]
    met, basins = np.unique(landscape.basins[kept], return_inverse=True)
    numbers = landscape.numbers[met]
    size = (owners.max() + 1) * (3 * len(met) + 2 * len(transition_pairs(basins, follows)[0]))
    if size > MOST_VALUES:
        raise InputError(
            f"With {len(met):,} basins the table would have {size:,} values, above the limit of {MOST_VALUES:,}. "
            "Join the shallow basins with --merge, or choose fewer units."
        )
    moved = count_movements(basins, follows, owners, len(met))
    by_basin = {"occupancy": moved.occupancy}
    if recording.ordered:
        by_basin |= {"visits": moved.visits, "dwell_time": moved.dwell_time}
    measures = [Measure(quantity, number) for quantity in by_basin for number in numbers.tolist()]
    columns = list(by_basin.values())
    if recording.ordered:
        pairs, counts = count_transitions(basins, follows, owners)
        counts = np.column_stack([counts.sum(axis=1), counts])
        for quantity, values in ("transitions", counts), ("transition_rate", moved.per_step(counts)):
            measures += [Measure(quantity), *(Measure(quantity, *pair) for pair in numbers[pairs].tolist())]
            columns.append(values)
    return tuple(measures), np.hstack(columns, dtype=float)
