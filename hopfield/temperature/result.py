"""A network at one temperature."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hopfield.common.formats import (
    ROWS,
    Column,
    first_rows,
    number,
    rounded_within,
    share_within,
    state_cell,
    steps,
)
from hopfield.common.results import data_frame, standing
from hopfield.landscapes.attractors import Attractor
from hopfield.landscapes.listing import value_columns
from hopfield.networks.network import Network
from hopfield.networks.states import decode, spell
from mads.common.documents.document import Block, Paragraph, Table
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.status import Status

if TYPE_CHECKING:
    import pandas as pd

Interval = tuple[float, float]
QUANTITIES = {
    "log_partition": "Log of the partition function",
    "mean_energy": "Mean energy",
    "true_energy": "Mean energy under the true weights",
    "heat_capacity": "Heat capacity",
    "relaxation_time": "Relaxation time (steps)",
}
_SHOWN_PASSAGES, _SHOWN_STATES = 6, 10


class Weight(NamedTuple):
    """The chance that a state drawn at the temperature ends in this fixed point when cooled to zero at once."""

    attractor: Attractor
    weight: float
    interval: Interval | None = None

    @property
    def state(self) -> str:
        return self.attractor.states[0]

    def as_record(self) -> dict[str, Any]:
        place = {key: getattr(self.attractor, key) for key in ("number", "energy")}
        extras = {"objective": self.attractor.objective, "interval": self.interval}
        return {
            "state": self.state,
            "weight": self.weight,
            **place,
            **{k: v for k, v in extras.items() if v is not None},
        }


class Passage(NamedTuple):
    """The mean steps from one minimum to the first visit of another. None where that is too long to tell."""

    origin: str
    destination: str
    time: float | None
    interval: Interval | None = None

    def as_record(self) -> dict[str, Any]:
        interval = {"interval": self.interval} if self.interval else {}
        return {"from": self.origin, "to": self.destination, "time": self.time, **interval}


@dataclass(frozen=True, eq=False, repr=False)
class Thermal(Result):
    """What cannot be had is None, and `remarks` says why. Asymmetric weights have no energy, but a `distribution`.

    `means` [agent] holds the mean spins, and `distribution` [state] the probabilities, with bit i of the index set
    where agent i plays +. A sampled result has 95% `intervals` by name, which hold only if it `converged`.
    """

    network: Network
    temperature: float
    minima: tuple[Weight, ...]
    method: str
    provenance: Provenance
    means: np.ndarray
    log_partition: float | None
    mean_energy: float | None
    heat_capacity: float | None
    true_energy: float | None
    relaxation_time: float | None = None
    passage_times: tuple[Passage, ...] | None = None
    distribution: np.ndarray | None = None
    intervals: Mapping[str, Any] = field(default_factory=dict)
    converged: bool = True
    remarks: tuple[str, ...] = ()

    @property
    def status(self) -> Status:
        return Status.sampled if self.intervals else Status.numerical

    @cached_property
    def stationary(self) -> tuple[tuple[str, float], ...]:
        """The `distribution` as pairs of a state and its probability, the likeliest first."""
        if self.distribution is None:
            return ()
        codes = np.argsort(-self.distribution, kind="stable")
        return tuple(zip(spell(decode(codes, self.network.size)), self.distribution[codes].tolist(), strict=True))

    def __repr__(self) -> str:
        return f"<Thermal: {self.network!r} at temperature {self.temperature:g}>"

    def summary(self) -> str:
        text = f"At temperature {self.temperature:g}, "
        if self.minima:
            top = max(self.minima, key=lambda minimum: round(minimum.weight, 12))
            most = "drew the most samples" if top.interval else "has the most weight"
            text += f"minimum no. {top.attractor.number} {most}, {share_within(top.weight, top.interval)}."
        else:
            text += "play does not cool into a fixed point."
        if self.relaxation_time:
            text += f" The network forgets its start in about {steps(self.relaxation_time)} steps."
        return text + " The runs have not reached equilibrium, so trust no interval." * (not self.converged)

    def basis(self) -> str:
        how = "Sampled, with 95% intervals" if self.intervals else f"From all {2**self.network.size:,} states"
        return " ".join([*self.remarks, f"{how}. {self.network.describe()}. A step gives one agent a turn."])

    def blocks(self, rows: int = ROWS) -> list[Block]:
        quantities = [
            [title, rounded_within(value, self.intervals[key]) if self.intervals else number(value)]
            for key, title in QUANTITIES.items()
            if (value := getattr(self, key)) is not None
        ]
        heaviest = sorted(self.minima, key=lambda minimum: -round(minimum.weight, 12))
        shown = sorted(heaviest[:rows], key=lambda minimum: minimum.attractor.number)
        weights: list[Column] = [
            ("No.", "r", [str(minimum.attractor.number) for minimum in shown]),
            ("Minimum", "l", [state_cell(minimum.state) for minimum in shown]),
            *value_columns(self.network, [minimum.attractor for minimum in shown]),
            ("Weight", "r", [share_within(minimum.weight, minimum.interval, 1) for minimum in shown]),
        ]
        caption = "A weight is the chance that a state drawn at this temperature ends there when cooled at once."
        return [
            Paragraph(self.summary()),
            *[Table(["Quantity", "Value"], quantities, align="lr")] * bool(quantities),
            *first_rows(weights, len(self.minima), caption),
            *self._passages_table(),
            *self._states_table(),
            *self._means_table(rows),
            Paragraph(self.basis()),
        ]

    def _passages_table(self) -> list[Block]:
        times = {(passage.origin, passage.destination): passage for passage in self.passage_times or ()}
        origins = {origin for origin, _ in times}
        shown = [minimum for minimum in self.minima if minimum.state in origins][:_SHOWN_PASSAGES]

        def cell(origin: Weight, destination: Weight) -> str:
            if not (passage := times.get((origin.state, destination.state))):
                return ""
            if passage.time is None:
                return "too long"
            return (
                f"{passage.time:.3g} ± {passage.interval[1] - passage.time:.2g}"
                if passage.interval
                else f"{passage.time:.6g}"
            )

        columns: list[Column] = [("From", "l", [f"no. {origin.attractor.number}" for origin in shown])]
        columns += [(f"To no. {end.attractor.number}", "r", [cell(origin, end) for origin in shown]) for end in shown]
        return first_rows(columns, len(origins), "The mean number of steps to the first visit.")

    def _states_table(self) -> list[Block]:
        shown = () if self.network.symmetric else self.stationary[:_SHOWN_STATES]
        columns: list[Column] = [
            ("State", "l", [state_cell(state) for state, _ in shown]),
            ("Probability", "r", [share_within(probability, None) for _, probability in shown]),
        ]
        return first_rows(columns, len(self.stationary), "The stationary distribution.")

    def _means_table(self, rows: int) -> list[Block]:
        if not self.means.any():
            return []
        intervals = self.intervals.get("means", [None] * rows)
        means = [rounded_within(mean, ends) for mean, ends in zip(self.means[:rows], intervals, strict=False)]
        columns: list[Column] = [("Agent", "l", self.network.names[:rows]), ("Mean", "r", means)]
        return first_rows(columns, self.network.size, "Each agent's probability of + less that of -.")

    def findings_json(self) -> dict[str, Any]:
        keys = [key for key in QUANTITIES if key != "true_energy" or self.network.original]
        found = {key: getattr(self, key) for key in ("temperature", *keys, "means", "remarks")}
        found["minima"] = [minimum.as_record() for minimum in self.minima]
        found["passage_times"] = self.passage_times and [passage.as_record() for passage in self.passage_times]
        return found | ({"intervals": self.intervals, "converged": self.converged} if self.intervals else {})

    def as_record(self) -> dict[str, Any]:
        found = {"exact": not self.intervals, "names": self.network.names, **self.findings_json()}
        if self.stationary and not self.network.symmetric:
            found["stationary"] = [{"state": state, "probability": chance} for state, chance in self.stationary]
        return found | standing(self, self.network)

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each minimum."""
        return data_frame(minimum.as_record() for minimum in self.minima)
