"""Learning over many runs: how many starts reach the optimum afterwards, and how much they gain."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from hopfield.common.results import Findings, data_frame, doubts_of
from hopfield.comparison.scores import NetworkJudge, Optimum
from hopfield.landscapes.result import Landscape
from hopfield.learning.convergence import CONVERGED
from hopfield.networks.network import Network
from mads.common.estimates import Estimate, estimate, proportion
from mads.common.provenance import Provenance
from mads.common.results import Record
from mads.common.status import Status

if TYPE_CHECKING:
    import pandas as pd

# Up to this size, the landscape after each run is exact. Beyond it, it is sampled from a few starts.
EXACT_AGENTS, STARTS = 18, 200
_ROUNDING = 1e-9  # means of qualities that differ by less than this part are equal


@dataclass(frozen=True)
class Trial(Record):
    """One run, which `learn` repeats from its `seed`, and where random starts end after it."""

    seed: int
    optimum_share: float | None
    quality: float
    leading_share: float
    mirror_share: float  # of the mirror images of optima, where those are not optima too

    json_keys = ("found", "converged")

    @property
    def found(self) -> bool:
        return (self.optimum_share or 0) >= CONVERGED

    @property
    def converged(self) -> bool:
        return self.found or self.leading_share >= CONVERGED


@dataclass(frozen=True, eq=False, repr=False)
class Trials(Findings):
    """`optimum_share` is the share of random starts that reach the optimum after learning, over all `runs`.

    A run has `found` the optimum if nine starts in ten end there afterwards. Qualities are by the judge's yardstick.
    `best_state` is the best in which play ended, before learning or after it.
    """

    before: Landscape = field(repr=False)
    judge: NetworkJudge = field(repr=False)
    runs: tuple[Trial, ...]
    best_state: str
    provenance: Provenance

    status = Status.sampled
    method = "simulated runs of learning"
    described_in = "hopfield.text.learning.trials"
    outcome_keys = ("optimum_share", "found", "quality", "quality_before", "worse", "unconverged")
    json_keys = (*outcome_keys, "optimum", "yardstick", "*doubts")

    @property
    def network(self) -> Network:
        return self.before.network

    @property
    def doubts(self) -> dict[str, tuple[str, ...] | None]:
        return doubts_of(self.network)

    @property
    def optimum(self) -> Optimum:
        return Optimum(self.judge.optimum, self.judge.proved)

    @property
    def yardstick(self) -> str:
        return self.judge.yardstick.name

    @property
    def unlearned(self) -> bool:
        return self.provenance.parameters["rate"] < 0

    @cached_property
    def found(self) -> Estimate | None:
        """The share of runs that find the optimum. None where there is no energy, and so no optimum."""
        return proportion(sum(run.found for run in self.runs), len(self.runs)) if self.judge.surface else None

    @cached_property
    def optimum_share(self) -> Estimate | None:
        shares = [run.optimum_share or 0 for run in self.runs]
        # Runs that all agree have no spread, but do not show that every run would.
        if not self.found or set(shares) in ({0}, {1}):
            return self.found
        return estimate(shares, within=(0, 1))

    @cached_property
    def quality(self) -> Estimate:
        return estimate([run.quality for run in self.runs])

    @cached_property
    def quality_before(self) -> Estimate | None:
        return self.judge.quality(self.before)

    @property
    def worse(self) -> int:
        """The number of runs after which play ends, on average, in poorer states than before."""
        before = self.quality_before
        if not before:
            return 0
        gains = self._gains([run.quality for run in self.runs], before.mean)
        return int((gains < -_ROUNDING * abs(before.mean)).sum())

    @property
    def unconverged(self) -> int:
        return sum(not run.converged for run in self.runs)

    @cached_property
    def beaten(self) -> float:
        """The share of the starts that, before learning, did worse than the mean after it."""
        gains = self._gains(self.quality.mean, self.judge.scores(self.before).quality)
        return float(self.before.basins[gains > _ROUNDING * abs(self.quality.mean)].sum())

    def _gains(self, new: ArrayLike, old: ArrayLike) -> np.ndarray:
        return np.subtract(new, old) if self.judge.yardstick.maximised else np.subtract(old, new)

    def __repr__(self) -> str:
        share = f", after which {self.optimum_share.mean:.0%} of starts reach the optimum" if self.optimum_share else ""
        return f"<Trials: {len(self.runs)} runs{share}>"

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each run."""
        return data_frame(run.as_record() for run in self.runs)
