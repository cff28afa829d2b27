"""The landscape of a recording."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hopfield.common.formats import ROWS, Column, capitalised, first_rows, listed, numbered, share_within
from hopfield.common.results import data_frame, standing
from hopfield.landscapes.barriers import Barriers
from hopfield.recordings.bootstrap import RESCUING_RIDGE, Bootstrap
from hopfield.recordings.fitting import Fit
from mads.common.documents.document import Block, Bullets, Paragraph
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.status import Status
from mads.common.wording import counted

if TYPE_CHECKING:
    import pandas as pd

SURE = 0.95
_SHOWN_TRANSITIONS = 8


class Basin(NamedTuple):
    """A minimum, with the patterns that steepest descent brings to it or to the minima `merged` into it.

    These hold the share `basin` of all patterns, `weight` of the model's probability, and `occupancy` of the data.
    `dwell_time` is the mean length of its `visits`, in observations. `support` is the share of resampled fits in which
    the state is a minimum, and `support_nearby` allows for one flip. What was not computed is None.
    """

    number: int
    state: str
    active: tuple[str, ...]
    energy: float
    merged: tuple[int, ...]
    occupancy: float
    visits: int
    dwell_time: float | None
    basin: float | None = None
    weight: float | None = None
    support: float | None = None
    support_nearby: float | None = None
    occupancy_interval: tuple[float, float] | None = None

    @property
    def label(self) -> str:
        return "all" if len(self.active) == len(self.state) else listed(self.active, 12) or "none"


@dataclass(frozen=True, eq=False, repr=False)
class DataLandscape(Result):
    """`sequence` [observation] holds the number of the minimum in whose basin each observation lies.

    Beyond 24 units there are no `barriers`, and `minima` lists only those that the data lead to.
    """

    fit: Fit
    minima: tuple[Basin, ...]
    sequence: np.ndarray
    barriers: Barriers | None
    bootstrap: Bootstrap | None
    provenance: Provenance

    @property
    def status(self) -> Status:
        return Status.sampled if self.bootstrap or not self.barriers else Status.numerical

    @property
    def method(self) -> str:
        return f"{self.fit.method} fit, steepest descent" + ", block bootstrap" * bool(self.bootstrap)

    @cached_property
    def transitions(self) -> Counter[tuple[int, int]]:
        """How often the data go straight from one basin to another within a session, by their numbers."""
        changes = np.setdiff1d(np.flatnonzero(np.diff(self.sequence)) + 1, self.fit.recording.starts)
        return Counter(zip(self.sequence[changes - 1].tolist(), self.sequence[changes].tolist(), strict=True))

    def busiest(self, count: int) -> list[Basin]:
        """The basins that hold the most data, in the order of their numbers."""
        return sorted(sorted(self.minima, key=lambda basin: -basin.occupancy)[:count])

    def __repr__(self) -> str:
        return f"<DataLandscape: {counted(len(self.minima), 'minimum', 'minima')}>"

    def findings(self) -> list[str]:
        count, merged = counted(len(self.minima), "minimum", "minima"), sum(len(b.merged) for b in self.minima)
        opening = f"The landscape has {count}" if self.barriers else f"The data lead to {count}"
        opening += f", after merging {counted(merged, 'shallow one')}." if merged else "."
        (top,) = self.busiest(1)
        sentences = [
            opening + self._certainty(),
            f"The data spend the most time in the basin of no. {top.number} (active units: {top.label}): "
            f"{share_within(top.occupancy, top.occupancy_interval)}, for {top.dwell_time:.3g} observations at a time.",
        ]
        for (origin, destination), times in self.transitions.most_common(1):
            sentences.append(
                f"They change basin {counted(self.transitions.total(), 'time')}, most often from no. {origin} to "
                f"no. {destination} ({counted(times, 'time')})."
            )
        return [*sentences, self.fit.summary()]

    def _certainty(self) -> str:
        if not self.bootstrap:
            return ""
        sure = [basin.number for basin in self.minima if (basin.support or 0) >= SURE]
        often = f"{SURE:.0%} of the fits to resampled data"
        if len(sure) == len(self.minima):
            return f" {'It' if len(sure) == 1 else 'Each'} returns in at least {often}."
        if not sure:
            return f" None returns in as many as {often}, so none is sure."
        verb = "returns" if len(sure) == 1 else "return"
        return f" {capitalised(numbered(sure))} {verb} in at least {often}. The rest may be chance."

    def minima_table(self, rows: int = ROWS) -> list[Block]:
        shown = self.busiest(rows)
        columns: list[Column] = [
            ("No.", "r", [str(basin.number) for basin in shown]),
            ("Active units", "l", [basin.label for basin in shown]),
            ("Energy", "r", [f"{basin.energy:.3f}" for basin in shown]),
            ("Basin", "r", [_percent(basin.basin, 1) for basin in shown]),
            ("Support", "r", [_percent(basin.support) for basin in shown]),
            ("Within a flip", "r", [_percent(basin.support_nearby) for basin in shown]),
            ("Also holds", "l", [listed(basin.merged) for basin in shown]),
        ]
        caption = "The minima, deepest first." + " A basin is a share of all patterns." * bool(self.barriers)
        support = " Support is the share of resampled fits that have this minimum, and the next column allows one flip."
        caption += support * bool(self.bootstrap)
        return first_rows(columns, len(self.minima), caption)

    def occupancy_table(self, rows: int = ROWS) -> list[Block]:
        shown = self.busiest(rows)
        columns: list[Column] = [
            ("No.", "r", [str(basin.number) for basin in shown]),
            ("Occupancy", "r", [share_within(basin.occupancy, basin.occupancy_interval, 1) for basin in shown]),
            ("In the model", "r", [_percent(basin.weight, 1) for basin in shown]),
            ("Visits", "r", [f"{basin.visits:,}" for basin in shown]),
            ("Dwell time", "r", [f"{basin.dwell_time:.2f}" if basin.dwell_time else "" for basin in shown]),
        ]
        return first_rows(columns, len(self.minima), "The data's time in each basin. Dwell times count observations.")

    def transitions_table(self) -> list[Block]:
        shown = [basin.number for basin in self.busiest(_SHOWN_TRANSITIONS)]
        columns: list[Column] = [("From", "l", [f"no. {origin}" for origin in shown])]
        for end in shown:
            columns.append((f"To no. {end}", "r", [f"{self.transitions[k, end]:,}" * (k != end) for k in shown]))
        return first_rows(columns, len(self.minima), "Direct changes of basin.") if self.transitions else []

    def basis(self) -> str:
        text = f"{self.fit.basis()} Each observation belongs to the minimum that steepest descent brings it to."
        if doubt := self.bootstrap:
            text += f" Support and 95% intervals come from {doubt.resamples:,} resamples, in blocks of {doubt.block:,}."
            text += f" {doubt.rescued:,} of them had no fit without a ridge of {RESCUING_RIDGE}." * bool(doubt.rescued)
        return text

    def blocks(self) -> list[Block]:
        tables = [*self.minima_table(), *self.occupancy_table(), *self.transitions_table()]
        return [Bullets(self.findings()), *tables, Paragraph(self.basis())]

    def as_record(self) -> dict[str, Any]:
        doubt, moves = self.bootstrap, sorted(self.transitions.items())
        return {
            "findings": self.findings(),
            **self.fit.findings_json(),
            "complete": bool(self.barriers),
            "minima": [basin._asdict() for basin in self.minima],
            "merges": self.barriers and [merge._asdict() for merge in self.barriers.merges],
            "transitions": [{"from": origin, "to": end, "count": count} for (origin, end), count in moves],
            "sequence": self.sequence,
            "bootstrap": doubt and {key: getattr(doubt, key) for key in ("resamples", "block", "rescued")},
            **standing(self),
        }

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each minimum."""
        return data_frame(basin._asdict() for basin in self.minima)


def _percent(value: float | None, digits: int = 0) -> str:
    return "" if value is None else f"{value:.{digits}%}"
