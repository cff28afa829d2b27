"""A network at one temperature."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hopfield.common.results import NetworkResult, OptionalKeys, data_frame
from hopfield.landscapes.attractors import Attractor
from hopfield.networks.network import Network
from hopfield.networks.states import decode, spell
from mads.common.provenance import Provenance
from mads.common.status import Status

if TYPE_CHECKING:
    import pandas as pd

Interval = tuple[float, float]
QUANTITIES = ("log_partition", "mean_energy", "true_energy", "heat_capacity", "relaxation_time")


@dataclass(frozen=True)
class Weight(OptionalKeys):
    """The chance that a state drawn at the temperature ends in this fixed point when cooled to zero at once."""

    attractor: Attractor = field(repr=False)
    weight: float
    interval: Interval | None = None

    json_keys = ("state", "number", "energy", "objective")
    optional_keys = ("objective", "interval")

    @property
    def state(self) -> str:
        return self.attractor.states[0]

    @property
    def number(self) -> int:
        return self.attractor.number

    @property
    def energy(self) -> float | None:
        return self.attractor.energy

    @property
    def objective(self) -> float | None:
        return self.attractor.objective

    def __repr__(self) -> str:
        return f"Weight({self.state!r}, weight={self.weight})"


class Passage(NamedTuple):
    """The mean steps from one minimum to the first visit of another. None where that is too long to tell."""

    origin: str
    destination: str
    time: float | None
    interval: Interval | None = None

    def as_record(self) -> dict[str, Any]:
        """`from` can be no field's name."""
        interval = {"interval": self.interval} if self.interval else {}
        return {"from": self.origin, "to": self.destination, "time": self.time, **interval}


@dataclass(frozen=True, eq=False, repr=False)
class Thermal(NetworkResult):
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
    distribution: np.ndarray | None = field(default=None, repr=False)
    intervals: Mapping[str, Any] = field(default_factory=dict)
    converged: bool = True
    remarks: tuple[str, ...] = ()

    described_in = "hopfield.text.temperature.thermal"
    json_keys = ("exact", "names", "*_stationary", "*doubts")

    @property
    def inapplicable_keys(self) -> Collection[str]:
        keys = [] if self.network.original else ["true_energy"]
        return [*keys, "intervals", "converged"] if self.exact else keys

    @property
    def exact(self) -> bool:
        """Whether every state was accounted for."""
        return not self.intervals

    @property
    def status(self) -> Status:
        return Status.numerical if self.exact else Status.sampled

    @cached_property
    def stationary(self) -> tuple[tuple[str, float], ...]:
        """The `distribution` as pairs of a state and its probability, the likeliest first."""
        if self.distribution is None:
            return ()
        codes = np.argsort(-self.distribution, kind="stable")
        return tuple(zip(spell(decode(codes, self.network.size)), self.distribution[codes].tolist(), strict=True))

    @property
    def _stationary(self) -> dict[str, list[dict[str, Any]]]:
        """Symmetric weights have a formula for it."""
        if self.network.symmetric or not self.stationary:
            return {}
        return {"stationary": [{"state": state, "probability": chance} for state, chance in self.stationary]}

    def __repr__(self) -> str:
        return f"<Thermal: {self.network!r} at temperature {self.temperature:g}>"

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each minimum."""
        return data_frame(minimum.as_record() for minimum in self.minima)
