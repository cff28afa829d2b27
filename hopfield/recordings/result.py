"""The landscape of a recording."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from hopfield.common.formats import listed
from hopfield.common.results import Findings, data_frame
from hopfield.landscapes.barriers import Barriers
from hopfield.recordings.bootstrap import Bootstrap
from hopfield.recordings.fitting import Fit
from hopfield.recordings.movements import transition_pairs
from hopfield.recordings.recording import Recording
from mads.common.frozen import read_only
from mads.common.provenance import Provenance
from mads.common.results import Record, json_attributes
from mads.common.status import Status
from mads.common.wording import counted

if TYPE_CHECKING:
    import pandas as pd

SURE = 0.95  # the support from which a minimum is taken to be no accident


@dataclass(frozen=True)
class Basin(Record):
    """A minimum, with the patterns that steepest descent brings to it or to the minima `merged` into it.

    These hold the share `basin` of all patterns, `weight` of the model's probability, and `occupancy` of the data.
    `dwell_time` is the mean length of a stay, in observations, if one of its `visits` was seen to end. `support` is
    the share of resampled fits in which the state is a minimum, and `support_nearby` allows for one flip. What was not
    computed is None.
    """

    number: int
    state: str
    active: tuple[str, ...]
    energy: float
    merged: tuple[int, ...]
    occupancy: float
    visits: int | None = None
    dwell_time: float | None = None
    basin: float | None = None
    weight: float | None = None
    support: float | None = None
    support_nearby: float | None = None
    occupancy_interval: tuple[float, float] | None = None

    @property
    def inapplicable_keys(self) -> Collection[str]:
        return ("visits", "dwell_time") if self.visits is None else ()

    @property
    def label(self) -> str:
        """The active units."""
        return "all" if len(self.active) == len(self.state) else listed(self.active, 12) or "none"


@dataclass(frozen=True, eq=False, repr=False)
class DataLandscape(Findings):
    """`basins` [observation] holds the position in `minima` of each observation of the fit's recording.

    Beyond 24 units there are no `barriers`, and `minima` lists only those that the data lead to.
    """

    fit: Fit = field(repr=False)
    minima: tuple[Basin, ...]
    basins: np.ndarray = field(repr=False)
    barriers: Barriers | None = field(repr=False)
    bootstrap: Bootstrap | None = field(repr=False)
    provenance: Provenance

    described_in = "hopfield.text.recordings.landscape"
    json_keys = ("*_fitted", "complete", "sequence", "*_structure")

    @property
    def status(self) -> Status:
        return Status.sampled if self.bootstrap or not self.barriers else Status.numerical

    @property
    def method(self) -> str:
        steps = [f"{self.fit.method} fit", "steepest descent"]
        if self.bootstrap:
            steps.append("block bootstrap" if self.bootstrap.block else "bootstrap of subjects")
        return ", ".join(steps)

    @property
    def recording(self) -> Recording:
        return self.fit.recording

    @property
    def complete(self) -> bool:
        """Whether all minima are listed."""
        return self.barriers is not None

    @cached_property
    def numbers(self) -> np.ndarray:
        """Those of the `minima`. Merging leaves gaps among them."""
        return np.array([basin.number for basin in self.minima])

    @cached_property
    def sequence(self) -> np.ndarray:
        """For each row of the data as they were given, the number of the minimum in whose basin it lies."""
        return read_only(self.numbers[self.basins][self.recording.rows.argsort()])

    @cached_property
    def transitions(self) -> Counter[tuple[int, int]]:
        """How often the data go straight from one basin to another within a session, by their numbers."""
        pairs, places = transition_pairs(self.basins, self.recording.follows)
        return Counter(dict(zip(map(tuple, self.numbers[pairs].tolist()), np.bincount(places).tolist(), strict=True)))

    def busiest(self, count: int) -> list[Basin]:
        """The basins that hold the most data, in the order of their numbers."""
        return sorted(sorted(self.minima, key=lambda basin: -basin.occupancy)[:count], key=lambda basin: basin.number)

    @property
    def _fitted(self) -> dict[str, Any]:
        return json_attributes(self.fit, "names", "weights", "fields", "accuracy", "observations")

    @property
    def _structure(self) -> dict[str, Any]:
        keys: dict[str, Any] = {
            "merges": self.barriers and self.barriers.merges,
            "bootstrap": self.bootstrap and json_attributes(self.bootstrap, "resamples", "block", "rescued"),
        }
        if self.recording.ordered:
            moves = self.transitions.items()
            keys["transitions"] = [{"from": origin, "to": end, "count": count} for (origin, end), count in moves]
        return keys

    def __repr__(self) -> str:
        return f"<DataLandscape: {counted(len(self.minima), 'minimum', 'minima')}>"

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each minimum."""
        return data_frame(basin.as_record() for basin in self.minima)
