"""A fit as users receive it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import chdtrc

from mads.analysis.fitting.counts import Counts
from mads.analysis.fitting.profiles import CONFIDENCE, Profile
from mads.analysis.states.by_agent import ByAgent
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.status import Status
from mads.models.spec.model import Model
from mads.numeric.solve.span import Span

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, eq=False)
class Estimate:
    """A local maximum of the likelihood. `principal` says whether its fixed point is on the branch of logit equilibria
    that leaves uniform play as beta grows from 0. It is None for a model that has no such branch."""

    best: Mapping[str, float]
    log_likelihood: float
    state: ByAgent
    log_state: ByAgent
    stability: str
    principal: bool | None


@dataclass(frozen=True, eq=False)
class Fit(Result):
    """`intervals` hold 95% profile-likelihood intervals, cut at the ends of the ranges.

    `unidentifiable` lists the groups of parameters that can change together at no cost in likelihood. `rivals` are
    other maxima, at other fixed points, that the data do not reject.
    """

    model: Model
    spans: tuple[Span, ...] = field(repr=False)
    counts: Counts = field(repr=False)
    estimate: Estimate = field(repr=False)
    intervals: Mapping[str, tuple[float, float]]
    profiles: Mapping[str, Profile] = field(repr=False)
    unidentifiable: tuple[tuple[str, ...], ...]
    degrees_of_freedom: int
    rivals: tuple[Estimate, ...]
    method: str
    undecided: tuple[str, ...]
    provenance: Provenance
    status = Status.numerical
    confidence = CONFIDENCE
    json_keys = ("*estimate", "deviance", "p_value", "confidence", "observations", "vary")
    described_in = "mads.present.text.parameters.fit"

    @property
    def vary(self) -> tuple[Span, ...]:
        return self.spans

    @property
    def observations(self) -> int:
        return int(self.counts.counts.sum())

    @property
    def best(self) -> Mapping[str, float]:
        return self.estimate.best

    @property
    def log_likelihood(self) -> float:
        return self.estimate.log_likelihood

    @property
    def state(self) -> ByAgent:
        return self.estimate.state

    @property
    def stability(self) -> str:
        return self.estimate.stability

    @property
    def principal(self) -> bool | None:
        return self.estimate.principal

    @property
    def deviance(self) -> float:
        """Twice the log-likelihood by which the fit falls short of the observed frequencies."""
        return max(0.0, 2 * (self.counts.saturated - self.log_likelihood))

    @property
    def p_value(self) -> float | None:
        """The chance of so large a deviance if the model is right, for large samples."""
        return float(chdtrc(self.degrees_of_freedom, self.deviance)) if self.degrees_of_freedom > 0 else None

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each action of an observed agent, with its count, its frequency and its fitted probability."""
        import pandas

        counts = self.counts
        return pandas.DataFrame(counts.labels, columns=["agent", "action"]).assign(
            count=counts.counts.astype(int),
            observed=counts.counts / counts.totals,
            fitted=np.exp(counts.log_chances(self.estimate.log_state.flat)),
        )
