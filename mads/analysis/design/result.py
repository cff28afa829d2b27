"""A design as users receive it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mads.analysis.design.goal import Goal
from mads.analysis.design.verdict import Verdict
from mads.analysis.states.by_agent import observables
from mads.common.provenance import Provenance
from mads.common.results import Result, json_fields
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
    def complete(self) -> bool:
        """Whether the design's attractors are proved to be all. That no other design is better is never proved."""
        return self.after.complete

    @property
    def status(self) -> Status:
        endings = self.after.attractors
        is_sampled = (self.goal.over == "mean" and len(endings) > 1) or any(e.kind != "fixed point" for e in endings)
        return Status.sampled if is_sampled else Status.numerical

    def as_record(self) -> dict[str, Any]:
        goal = self.goal
        asked: dict[str, Any] = {"minimise" if goal.sign > 0 else "maximise": goal.objective, "over": goal.over}
        asked |= {"require": [each.text for each in goal.requirements], "vary": [s.as_record() for s in self.spans]}
        answer = json_fields(self, "best", "value", "feasible", "complete")
        return {**super().as_record(), **asked, **answer, "search": "heuristic"}

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each attractor, before and after."""
        import pandas

        keys = "kind", "share", "value", "error", "meets_requirements"
        return pandas.DataFrame(
            {"when": when, **verdict.values}
            | {name: float(own) for name, own in observables(verdict.model, ending.log_state.flat).items()}
            | {key: getattr(ending, key) for key in keys}
            for when, verdict in self.verdicts().items()
            for ending in verdict.attractors
        )

    def verdicts(self) -> dict[str, Verdict]:
        return ({"Before": self.before} if self.before else {}) | {"After" if self.feasible else "Nearest": self.after}
