"""Each stable fixed point with its basin, its sensitivities and its margins."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from mads.analysis.attractors.basins.result import Attractor, Share
from mads.analysis.equilibria.point import FixedPoint
from mads.analysis.robustness.margins import Limit
from mads.analysis.robustness.tables import PayoffChange
from mads.analysis.states.by_agent import ByAgent
from mads.analysis.states.refinement import Discretised, Shown
from mads.common.provenance import Provenance
from mads.common.results import Record
from mads.common.status import Status
from mads.models.spec.model import Model
from mads.numeric.solve.span import Span

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, eq=False)
class StablePoint(Record):
    """`sensitivity[name]` has the derivatives of each agent's probabilities, and of each variable, in a parameter.

    `limits[name]` are the nearest losses of the point below and above that parameter's value, or None beyond its range.
    `margins_complete[name]` says whether the proof of the bifurcation diagram rules out any loss between them.
    """

    point: FixedPoint = field(repr=False)
    basin: Share
    sensitivity: Mapping[str, Mapping[str, Any]]
    limits: Mapping[str, tuple[Limit | None, Limit | None]] = field(repr=False)
    margins_complete: Mapping[str, bool]
    payoff_change: PayoffChange | None
    json_keys = ("*point", "margins", "share", "limits")

    @property
    def state(self) -> ByAgent:
        return self.point.state

    @property
    def margins(self) -> dict[str, tuple[float | None, ...]]:
        """For each parameter, the two values between which the point lasts and stays stable."""
        return {name: tuple(limit.value if limit else None for limit in pair) for name, pair in self.limits.items()}

    @property
    def share(self) -> float:
        return self.basin.share


@dataclass(frozen=True, eq=False)
class Robustness(Discretised):
    """A sequence of the stable fixed points. `complete` is true only when it is proved that no other one can attract.

    `other_attractors` are the rest of what `basins` finds, such as cycles and degenerate points. They are not assessed.
    """

    model: Model
    spans: tuple[Span, ...] = field(repr=False)
    fixed_points: tuple[StablePoint, ...]
    other_attractors: tuple[Attractor, ...]
    unsettled: Share
    complete: bool
    undecided: tuple[str, ...]
    provenance: Provenance
    status = Status.numerical
    method = "the implicit function theorem, continuation, random starts, and a local search over the payoff tables"
    json_keys = ("vary",)
    described_in = "mads.present.text.parameters.robustness"

    @property
    def vary(self) -> tuple[Span, ...]:
        return self.spans

    def __iter__(self) -> Iterator[StablePoint]:
        return iter(self.fixed_points)

    def __len__(self) -> int:
        return len(self.fixed_points)

    def __getitem__(self, position: int) -> StablePoint:
        return self.fixed_points[position]

    def states_shown(self) -> list[Shown]:
        rests = [Shown(stable.point.log_state.flat) for stable in self]
        return rests + [Shown(attractor.log_points.flat) for attractor in self.other_attractors]

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each stable point, with the margins of each parameter."""
        import pandas

        ends = [f"{end} {span.name}" for span in self.spans for end in ("lowest", "highest")]
        rows = [
            (
                *point.state.flat,
                point.basin.share,
                point.payoff_change and point.payoff_change.size,
                *sum(point.margins.values(), ()),
            )
            for point in self
        ]
        return pandas.DataFrame(rows, columns=[*self.model.labels, "share", "payoff change", *ends])
