"""A bifurcation diagram as users receive it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mads.analysis.bifurcations.crossings import Kind
from mads.analysis.bifurcations.cycles.branches import CycleBranch
from mads.analysis.bifurcations.normal_form import Criticality
from mads.analysis.bifurcations.proof.stretches import Stretch
from mads.analysis.states.by_agent import ByAgent, observables
from mads.analysis.states.refinement import Discretised, Shown
from mads.common.provenance import Provenance
from mads.common.results import Record
from mads.common.status import Hypothesis, Status
from mads.models.game.game import Floats
from mads.models.spec.model import Model
from mads.numeric.solve.span import Span

if TYPE_CHECKING:
    import pandas

NAMES = {
    "fold": "fold",
    "branch": "branch point",
    "hopf": "Hopf point",
    "flip": "flip",
    "neimark-sacker": "Neimark-Sacker point",
}
CYCLE_CHANGES = NAMES | {"flip": "period doubling", "neimark-sacker": "torus"}


@dataclass(frozen=True, eq=False)
class Bifurcation(Record):
    """`eigenvalue` is the critical one (a multiplier for a map), and `multiplicity` how often it occurs.

    Hopf, flip and Neimark-Sacker points have a `criticality`, from the sign of the normal form's cubic `coefficient`,
    and the `period` of what is born there. The `interval`, if there is one, is proved to hold the value.
    """

    model: Model
    kind: Kind
    value: float
    log_state: ByAgent
    eigenvalue: complex
    multiplicity: int
    criticality: Criticality | None
    coefficient: float | None
    period: float | None
    interval: Stretch | None
    json_keys = ("state",)

    @cached_property
    def state(self) -> ByAgent:
        return ByAgent(self.model, self.model.game.linear(self.log_state.flat))

    @property
    def name(self) -> str:
        if self.criticality in (None, "undecided"):
            return NAMES[self.kind]
        return f"{self.criticality} {NAMES[self.kind]}"

    def __repr__(self) -> str:
        return f"<{self.name} at {self.value:.10g}>"


@dataclass(frozen=True, eq=False)
class Branch(Record):
    """Fixed points in their order along a curve, its bifurcations among them. `state[name]` is [point, action].

    In a diagram in beta, a `principal` branch lies on the curve that leaves uniform play at beta = 0.
    """

    model: Model
    values: Floats
    log_state: ByAgent
    stability: tuple[str, ...]
    unstable_directions: NDArray[np.int64]
    kinds: tuple[Kind | None, ...]
    closed: bool
    principal: bool = False
    json_keys = ("state",)

    @cached_property
    def state(self) -> ByAgent:
        return ByAgent(self.model, self.model.game.linear(self.log_state.flat))

    @property
    def stretch_stability(self) -> list[str]:
        """The stability between each point and the next."""
        return stretches(self.stability)


@dataclass(frozen=True, eq=False)
class BifurcationDiagram(Discretised):
    """`searches` maps each value at which branches were seeded to whether that search is proved complete.

    It is proved that no fixed point and no change of stability is missing, except in the small `neighbourhoods` of the
    bifurcations and in the `open` stretches. Both list (low, high), and are None if no proof was asked for.
    The `hypotheses` say where the proof does not look.
    """

    model: Model
    span: Span = field(repr=False)
    branches: tuple[Branch, ...]
    bifurcations: tuple[Bifurcation, ...]
    cycles: tuple[CycleBranch, ...]
    searches: Mapping[float, bool]
    neighbourhoods: tuple[Stretch, ...] | None
    open: tuple[Stretch, ...] | None
    undecided: tuple[str, ...]
    provenance: Provenance
    hypotheses: tuple[Hypothesis, ...] = ()
    status = Status.numerical
    described_in = "mads.present.text.parameters.diagram"

    @property
    def complete(self) -> bool:
        return self.open == ()

    def groups(self) -> list[list[Bifurcation]]:
        """The bifurcations, with those of one kind at one value, such as mirror images, put together."""
        groups: list[list[Bifurcation]] = []
        for point in self.bifurcations:
            near = 1e-8 * self.span.scale(point.value)
            group = next((g for g in groups if g[0].name == point.name and point.value - g[0].value <= near), None)
            if group is None:
                groups.append([point])
            else:
                group.append(point)
        return groups

    def stability_at(self, value: float) -> list[str]:
        """The stability of each fixed point that the branches have at a value inside the range."""
        return [
            branch.stretch_stability[step]
            for branch in self.branches
            for step in np.flatnonzero(np.diff(branch.values > value))
        ]

    @property
    def method(self) -> str:
        text = "The points of the branches are numerical."
        if not (self.complete or self.neighbourhoods):
            text += (
                f" Branches were seeded by {len(self.searches)} searches for all fixed points, "
                f"of which {sum(self.searches.values())} are proved complete, and by random starts between them."
            )
        if self.neighbourhoods:
            widest = max(high - low for low, high in self.neighbourhoods)
            text += f" The proof leaves out a stretch at most {widest:.2g} long around each bifurcation."
        for end, reached in ((self.span.low, self.span.first), (self.span.high, self.span.last)):
            if end != reached:
                text += f" The equations change form at {self.span.name} = {end:g}, so branches stop at {reached:.8g}."
        return text

    def as_record(self) -> dict[str, Any]:
        searches = [{"value": value, "complete": complete} for value, complete in sorted(self.searches.items())]
        return {**super().as_record(), "complete": self.complete, "vary": [self.span.as_record()], "searches": searches}

    def states_shown(self) -> list[Shown]:
        return [Shown(branch.log_state.flat, {self.span.name: branch.values}) for branch in self.branches]

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each point of each branch. `bifurcation` has the kind at a special point."""
        import pandas

        rows = [
            (number, *point)
            for number, b in enumerate(self.branches)
            for point in zip(b.values, b.stability, b.unstable_directions, b.kinds, strict=True)
        ]
        logs = np.vstack([np.empty((0, self.model.game.size)), *(branch.log_state.flat for branch in self.branches)])
        frame = pandas.DataFrame(rows, None, ["branch", "value", "stability", "unstable_directions", "bifurcation"])
        return pandas.concat([frame, pandas.DataFrame(observables(self.model, logs))], axis=1)


def stretches(stability: Sequence[str]) -> list[str]:
    """The verdict between each two neighbours. A bifurcation, which is neutral, does not speak for its stretches."""
    return [second if first == "undecided" else first for first, second in pairwise(stability)]
