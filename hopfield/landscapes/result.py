"""The landscape that attractors make."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from hopfield.common.machine import spans
from hopfield.common.results import NetworkResult, data_frame, provenance_of, status_of
from hopfield.landscapes.attractors import Attractor
from hopfield.landscapes.chains.absorption import TOLERANCE
from hopfield.landscapes.listing import STATES_AT_ONCE, sizes_of
from hopfield.landscapes.patterns import is_stored
from hopfield.networks.network import Network
from hopfield.updates.rules import UpdateRule
from mads.common.estimates import proportion
from mads.common.provenance import Provenance
from mads.common.status import Status
from mads.common.wording import counted

if TYPE_CHECKING:
    import pandas as pd

# The share of runs that found an attractor alone estimates the summed basin of those not found (Good and Turing).
_MOST_UNSEEN_BASIN = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class Landscape(NetworkResult):
    """Attractors, deepest first, with the probability of ending in each from a random start or from `start`.

    An exact landscape accounts for every state, and `error` bounds the probability that its solver left unplaced. A
    sampled one lists the attractors that `samples` runs met; the share `unsettled` of them met none.
    """

    network: Network
    rule: UpdateRule = field(repr=False)
    attractors: tuple[Attractor, ...]
    method: str
    start: str | None = field(default=None, repr=False)
    error: float = 0.0
    samples: int | None = None
    seed: int | None = None
    unsettled: float = 0.0
    # For each sampled run, the position of its attractor in the list, or one past the end if it met none.
    ends: np.ndarray = field(default_factory=lambda: np.empty(0, int), repr=False)

    described_in = "hopfield.text.landscapes.attractors"
    json_keys = ("exact", "names", "entropy", "sizes", "*_utilities", "*doubts")
    optional_keys = ("sizes",)

    @property
    def inapplicable_keys(self) -> Collection[str]:
        return [*super().inapplicable_keys, *(("samples", "unsettled") if self.exact else ("error",))]

    @property
    def sizes(self) -> tuple[float, ...] | None:
        """Those of a size-weighted network."""
        return sizes_of(self.network)

    @property
    def exact(self) -> bool:
        return self.samples is None

    @property
    def status(self) -> Status:
        status = Status.sampled if self.samples else Status.numerical if self.error else Status.exact
        return status_of(self.network, status)

    @property
    def basins(self) -> np.ndarray:
        return np.array([attractor.basin for attractor in self.attractors])

    @property
    def entropy(self) -> float | None:
        """The entropy of the basin sizes, in bits. None for a sample too small to have seen nearly all of them."""
        basins = self.basins[self.basins > 0]
        if self.samples:
            alone = np.count_nonzero(basins * self.samples < 1.5)
            if (alone + 1) / self.samples + self.unsettled > _MOST_UNSEEN_BASIN:
                return None
        return float(-(basins * np.log2(basins)).sum()) + 0.0

    @property
    def stored_share(self) -> float:
        """The summed basin of the stored patterns and their reverses."""
        return min(sum(attractor.basin for attractor in self.attractors if is_stored(attractor.recall)), 1)

    def share_interval(self, basin: float) -> tuple[float, float] | None:
        """The 95% interval of a summed basin, or None if it is exact."""
        if not self.samples:
            return None
        return proportion(round(basin * self.samples), self.samples, round(self.unsettled * self.samples)).interval

    def agent_utilities(self) -> np.ndarray:
        """Each agent's expected true utility, over the runs that settle. An attractor's states count equally."""
        truth, lengths = self.network.truth, [len(attractor.spins) for attractor in self.attractors]
        if not lengths:
            return np.full(truth.size, np.nan)
        spins = np.concatenate([attractor.spins for attractor in self.attractors])
        shares = np.repeat(self.basins / self.basins.sum() / lengths, lengths)
        pieces = (slice(*span) for span in spans(len(spins), STATES_AT_ONCE))
        return np.sum([np.einsum("k,ki->i", shares[piece], truth.payoffs(spins[piece])) for piece in pieces], axis=0)

    @property
    def _utilities(self) -> dict[str, np.ndarray]:
        return {"agent_utilities": self.agent_utilities()}

    @property
    def provenance(self) -> Provenance:
        given = {"update": self.rule.update, "ties": self.rule.ties, "start": self.start, "samples": self.samples}
        return provenance_of(self.network, given, {"unplaced probability": TOLERANCE} if self.error else {}, self.seed)

    def __repr__(self) -> str:
        return f"<Landscape: {counted(len(self.attractors), 'attractor')}, {self.status}>"

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each attractor. `state` is the first of its `states`, and `active` names its units that are 1."""
        rows = [{"state": attractor.states[0], **attractor.as_record()} for attractor in self.attractors]
        return data_frame(row | {"active": row["active"][0]} if "active" in row else row for row in rows)
