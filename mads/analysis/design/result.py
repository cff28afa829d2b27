"""The best choice of parameters, beside the model as it was given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mads.analysis.design.goal import Goal
from mads.analysis.design.verdict import Verdict
from mads.analysis.states.by_agent import observables
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.status import Status
from mads.models.game.game import Floats
from mads.models.spec.model import Model
from mads.numeric.solve.span import Span

if TYPE_CHECKING:
    import pandas


class Slice(NamedTuple):
    """Along one parameter, with the others as designed. `attractors` [attractor, 2] pairs a value of the parameter
    with the goal's watched formula on an attractor there."""

    values: Floats
    objective: Floats
    feasible: NDArray[np.bool_]
    attractors: Floats


@dataclass(frozen=True, eq=False)
class Design(Result):
    """`before` judges the model as it was given, and `after` the best choice found.

    If no choice meets the requirements, `best` and `value` are None, and `after` judges the one that came nearest.
    `edges` names the parameters in which the design lies within 0.1% of their range from a bifurcation.
    """

    model: Model
    goal: Goal = field(repr=False)
    spans: tuple[Span, ...] = field(repr=False)
    before: Verdict | None
    after: Verdict
    edges: tuple[str, ...]
    slices: Mapping[str, Slice] = field(repr=False)
    method: str
    undecided: tuple[str, ...]
    provenance: Provenance
    search = "heuristic"
    json_keys = ("*asked", "best", "value", "interval", "feasible", "complete", "search")
    described_in = "mads.present.text.parameters.design"

    @property
    def feasible(self) -> bool:
        return self.after.feasible

    @property
    def best(self) -> Mapping[str, float] | None:
        return self.after.values if self.feasible else None

    @property
    def value(self) -> float | None:
        return self.after.value if self.feasible else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """It holds the true `value`: at 95% for a mean over the basins, and by estimate for a time average."""
        return self.after.interval if self.feasible else None

    @property
    def complete(self) -> bool:
        """Whether the design's attractors are proved to be all. That no other design is better is never proved."""
        return self.after.complete

    @property
    def status(self) -> Status:
        endings = self.after.attractors
        has_shares = self.goal.over == "mean" and len(endings) > 1
        is_sampled = has_shares or any(ending.kind != "fixed point" for ending in endings)
        return Status.sampled if is_sampled else Status.numerical

    @property
    def asked(self) -> dict[str, Any]:
        """The goal and the ranges, under the names of `design`'s arguments."""
        goal = self.goal
        return {
            "minimise" if goal.sign > 0 else "maximise": goal.objective,
            "over": goal.over,
            "require": [requirement.text for requirement in goal.requirements],
            "vary": self.spans,
        }

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each attractor, before and after."""
        import pandas

        keys = "kind", "share", "value", "error", "meets_requirements"
        return pandas.DataFrame(
            {"when": when, **verdict.values}
            | {name: float(value) for name, value in observables(verdict.model, ending.log_state.flat).items()}
            | {key: getattr(ending, key) for key in keys}
            for when, verdict in self.verdicts().items()
            for ending in verdict.attractors
        )

    def verdicts(self) -> dict[str, Verdict]:
        """By the heading under which each is shown."""
        verdicts = {"Before": self.before} if self.before else {}
        return verdicts | {"After" if self.feasible else "Nearest": self.after}
