"""Each attractor with its share of the starts, and a 95% interval."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from mads.analysis.attractors.finder.targets import AT_REST, Kind, Labels, Target
from mads.analysis.convergence.result import Convergence
from mads.analysis.equilibria.result import FixedPoints
from mads.analysis.states.by_agent import ByAgent, observables
from mads.analysis.states.payoffs import Earnings, earnings_in
from mads.analysis.states.readouts import Readouts
from mads.analysis.states.refinement import Discretised, Shown
from mads.common.estimates import binomial_interval
from mads.common.provenance import Provenance
from mads.common.results import Record
from mads.common.status import Status
from mads.models.game.game import Floats
from mads.models.spec.model import Model

if TYPE_CHECKING:
    import pandas

CONFIDENCE = 0.95


@dataclass(frozen=True, eq=False)
class Share(Record):
    """`count` out of `total` random starts."""

    count: int
    total: int = field(repr=False)
    json_keys: ClassVar[tuple[str, ...]] = ("share", "interval")

    @property
    def share(self) -> float:
        return self.count / self.total

    @property
    def interval(self) -> tuple[float, float]:
        """Clopper and Pearson's, which holds the true share with a probability of at least 95%."""
        low, high = binomial_interval(self.count, self.total).tolist()
        return low, high


@dataclass(frozen=True, eq=False)
class Attractor(Share, Readouts):
    """An attractor with its basin's share. Unless it is a fixed point, `state` is one of its points.

    number        for a fixed point or a continuum its number in `fixed_points`, and for the others one after those
    fixed_point   the same number if it is in that list, and else None
    exponent      the largest Lyapunov exponent of chaos, which was seen to last until the time `seen_until`
    points        by agent, [point, action]: the fixed point, where starts end on a continuum, or samples of an orbit

    `payoffs`, `regret` and `welfare` are means over the points. A heteroclinic cycle has none, and gives NaN.
    """

    model: Model = field(repr=False)
    number: int
    kind: Kind
    fixed_point: int | None
    state: ByAgent
    log_state: ByAgent
    period: float | None
    exponent: float | None
    seen_until: float | None
    log_points: ByAgent = field(repr=False)
    json_keys = (*Share.json_keys, "payoffs", "regret", "welfare")

    @classmethod
    def of(cls, model: Model, target: Target, share: Share, number: int, is_listed: bool) -> "Attractor":
        return cls(
            share.count,
            share.total,
            model,
            number,
            target.kind,
            number if is_listed else None,
            ByAgent(model, model.game.linear(target.logs[0])),
            ByAgent(model, target.logs[0]),
            target.period,
            target.exponent,
            target.seen_until,
            ByAgent(model, target.logs),
        )

    @cached_property
    def points(self) -> ByAgent:
        return ByAgent(self.model, self.model.game.linear(self.log_points.flat))

    @cached_property
    def _earnings(self) -> Earnings:
        means = [series.mean(axis=0) for series in earnings_in(self.model, self.log_points.flat)]
        if self.kind == "heteroclinic":
            return Earnings(*(mean * np.nan for mean in means))
        return Earnings(*means)


@dataclass(frozen=True, eq=False)
class Basins(Discretised):
    """Attractors with the largest basin first. `start[name]` and `end[name]` are arrays [start, action].

    `reached` has the position of each start's attractor in `attractors`, from 1, or 0 for the `unsettled` starts, which
    had reached none by the time `until`. `behaviours` counts what a few of those did when they were followed further.
    `convergence_proof` is the proof about every orbit, if there is one, and `points` gave the numbers.
    """

    model: Model
    attractors: tuple[Attractor, ...]
    unsettled: Share
    behaviours: Mapping[str, int]
    until: float
    convergence_proof: Convergence | None = field(repr=False)
    start: ByAgent = field(repr=False)
    end: ByAgent = field(repr=False)
    reached: Labels = field(repr=False)
    provenance: Provenance
    points: FixedPoints | None = field(repr=False)
    targets: tuple[Target, ...] = field(repr=False)
    log_ends: Floats = field(repr=False)  # `end` as log x, which cannot underflow
    seconds_per_start: float = field(repr=False)  # nominal
    status = Status.sampled
    method = "orbits from uniformly random starts"
    confidence = CONFIDENCE
    json_keys = ("starts", "confidence", "no_fixed_point", "convergence")
    described_in = "mads.present.text.orbits.basins"

    @property
    def starts(self) -> int:
        return self.unsettled.total

    @property
    def convergence(self) -> str | None:
        """What is proved about every orbit, as in `FixedPoints`."""
        return self.convergence_proof.verdict if self.convergence_proof else None

    @property
    def no_fixed_point(self) -> Share:
        """The starts that end on an attractor that moves, and the unsettled ones."""
        moving = sum(attractor.count for attractor in self.attractors if attractor.kind not in AT_REST)
        return Share(moving + self.unsettled.count, self.unsettled.total)

    def states_shown(self) -> list[Shown]:
        return [Shown(target.logs) for target in self.targets] or [Shown(self.log_ends)]

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each start: its state, and its attractor's position in `attractors` and `number`."""
        import pandas

        numbers = np.array([0, *(attractor.number for attractor in self.attractors)])
        starts = pandas.DataFrame(observables(self.model, self.model.game.from_linear(self.start.flat)))
        return starts.assign(attractor=self.reached, number=numbers[self.reached])

    def as_record(self) -> dict[str, Any]:
        return super().as_record() | {"unsettled": self.unsettled.as_record() | {"behaviours": self.behaviours}}
