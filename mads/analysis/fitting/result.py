"""A fit as users receive it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import chdtrc

from mads.analysis.equilibria.point import place
from mads.analysis.fitting.counts import Counts
from mads.analysis.fitting.profiles import CONFIDENCE, Profile
from mads.analysis.states.by_agent import ByAgent, distribution_text, probability_text
from mads.common.documents.document import Block, Bullets, Paragraph, Table
from mads.common.provenance import Provenance
from mads.common.results import Result, json_fields
from mads.common.status import Status
from mads.common.wording import counted, listed
from mads.models.spec.model import Model
from mads.numeric.solve.span import Span

if TYPE_CHECKING:
    import pandas

_SHOWN_ROWS = 30
_POOR = 0.01  # a p-value
_BRANCHES = {True: " on the principal branch", False: " off the principal branch", None: ""}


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

    def summary(self) -> str:
        estimate, observations = self.estimate, counted(int(self.counts.counts.sum()), "observed action")
        return (
            f"For {observations}, the likelihood is greatest at {self._values(estimate)}, with the log-likelihood "
            f"{estimate.log_likelihood:z.6f}. The fitted play is {self._kind(estimate)}."
        )

    def as_record(self) -> dict[str, Any]:
        return {
            **super().as_record(),
            **json_fields(self.estimate),
            **json_fields(self, "deviance", "p_value"),
            "confidence": CONFIDENCE,
            "observations": int(self.counts.counts.sum()),
            "vary": [span.as_record() for span in self.spans],
        }

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each action of an observed agent, with its count, its frequency and its fitted probability."""
        import pandas

        counts = self.counts
        return pandas.DataFrame(counts.labels, columns=["agent", "action"]).assign(
            count=counts.counts.astype(int),
            observed=counts.counts / counts.totals,
            fitted=np.exp(counts.log_chances(self.estimate.log_state.flat)),
        )

    def blocks(self) -> list[Block]:
        return [
            Paragraph(self.summary()),
            self._parameters(),
            self._play(),
            Bullets([*self._remarks(), *self.undecided]),
        ]

    def _values(self, estimate: Estimate) -> str:
        return ", ".join(f"{span.name} = {span.text(estimate.best[span.name], 7)}" for span in self.spans)

    def _kind(self, estimate: Estimate) -> str:
        article = "an" if estimate.stability == "unstable" else "a"
        return f"{article} {estimate.stability} fixed point{_BRANCHES[estimate.principal]}"

    def _rival_text(self, rival: Estimate) -> str:
        where = place(self.model, lambda name: distribution_text(rival.log_state[name]))
        return (
            f"The data do not reject another maximum, at {self._values(rival)} with the log-likelihood "
            f"{rival.log_likelihood:.6f}: {self._kind(rival)}, {where}. The intervals span both."
        )

    def _parameters(self) -> Table:
        def end(span: Span, value: float) -> str:
            for edge, reached in (span.low, span.first), (span.high, span.last):
                if abs(value - reached) <= 1e-8 * span.scale(reached):
                    return f"{edge:g} (end of range)"
            return span.text(value, 6)

        rows = [
            [span.name, span.text(self.best[span.name], 7), *(end(span, own) for own in self.intervals[span.name])]
            for span in self.spans
        ]
        caption = "95% profile-likelihood intervals, for independent observations and large samples."
        return Table(["Parameter", "Estimate", "From", "To"], rows, caption, "lrrr")

    def _play(self) -> Table:
        counts = self.counts
        columns = counts.labels, counts.counts, counts.totals, counts.log_chances(self.estimate.log_state.flat)
        rows = [
            [*label, f"{count:,.0f}", f"{count / total:.4f}", probability_text(fitted)]
            for label, count, total, fitted in zip(*columns, strict=True)
        ]
        caption = f"The first {_SHOWN_ROWS} of {len(rows):,} actions." * (len(rows) > _SHOWN_ROWS)
        return Table(["Agent", "Action", "Count", "Observed", "Fitted"], rows[:_SHOWN_ROWS], caption, "llrrr")

    def _remarks(self) -> list[str]:
        remarks = [
            f"The data cannot tell {listed(list(group))} apart: other values of them fit as well. Fix one with --set."
            if len(group) > 1
            else f"The data do not determine {group[0]}: near the estimate, what is observed does not depend on it."
            for group in self.unidentifiable
        ]
        if self.stability == "unstable":
            remarks.append(
                "Learners would leave the fitted point, so this model does not explain why play stays there."
            )
        if ends := [
            s.name for s in self.spans if min(abs(self.best[s.name] - e) for e in (s.first, s.last)) < 1e-9 * s.width
        ]:
            remarks.append(f"The estimate of {listed(ends)} lies at the end of its range. A wider one may fit better.")
        remarks += map(self._rival_text, self.rivals)
        if (p_value := self.p_value) is not None:
            freedom = counted(self.degrees_of_freedom, "degree")
            poor = " The model fits poorly, and the intervals assume that it is right." * (p_value < _POOR)
            remarks.append(f"The deviance is {self.deviance:.3g} on {freedom} of freedom (p = {p_value:.2g}).{poor}")
        return [*remarks, f"The result is numerical: the likelihood was {self.method}."]
