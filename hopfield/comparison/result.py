"""Two landscapes side by side."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hopfield.common.results import data_frame, doubts_of
from hopfield.comparison.flows import Flows
from hopfield.comparison.scores import Measures, NetworkJudge, Optimum
from hopfield.landscapes.attractors import Attractor
from hopfield.landscapes.result import Landscape
from mads.common.estimates import Estimate
from mads.common.provenance import Provenance
from mads.common.results import Record, Result
from mads.common.status import Status, weakest

if TYPE_CHECKING:
    import pandas as pd

FATES = ("kept", "lost", "created")


@dataclass(frozen=True)
class Change(Record):
    """One attractor of either landscape, scored by the judge, with its two basins.

    `fate` is "kept", "lost" or "created", or "undecided" for a cycle or plateau that only one sample met. `number` is
    that in the first landscape, and the attractors that only the second lists count on from there.
    """

    attractor: Attractor = field(repr=False)
    number: int
    fate: str
    energy: float
    utility: float
    quality: float
    optimal: bool
    before: float
    after: float

    json_keys = ("states",)

    @property
    def states(self) -> tuple[str, ...]:
        return self.attractor.states


class BeforeAfter(NamedTuple):
    before: Any
    after: Any


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """Two landscapes of the same agents, both scored by the `judge`."""

    before: Landscape = field(repr=False)
    after: Landscape = field(repr=False)
    judge: NetworkJudge = field(repr=False)
    flows: Flows | None = field(repr=False)

    described_in = "hopfield.text.learning.comparison"
    json_keys = ("changes",)

    @property
    def status(self) -> Status:
        return weakest([self.before.status, self.after.status])

    @property
    def method(self) -> str:
        return " and ".join(dict.fromkeys([self.before.method, self.after.method]))

    @cached_property
    def measures(self) -> tuple[Measures, Measures]:
        return self.judge.measure(self.before), self.judge.measure(self.after)

    @cached_property
    def qualities(self) -> tuple[Estimate | None, Estimate | None]:
        """The expected true energy, or a problem's objective, or else total utility."""
        return self.judge.quality(self.before), self.judge.quality(self.after)

    @property
    def optimum_share(self) -> BeforeAfter:
        """The summed basins of the attractors that are global minima for the judge. None if it has no energy."""
        return BeforeAfter(*(measures.optimum_share for measures in self.measures))

    @property
    def optimum_intervals(self) -> BeforeAfter:
        sides = zip((self.before, self.after), self.optimum_share, strict=True)
        return BeforeAfter(*(None if basin is None else side.share_interval(basin) for side, basin in sides))

    @cached_property
    def changes(self) -> tuple[Change, ...]:
        """Every attractor of either landscape, the best first."""
        found: dict[frozenset[str], Change] = {}
        for attractor, scores in self._scored(self.before):
            fate = _fate(attractor, self.after, "lost")
            found[frozenset(attractor.states)] = Change(attractor, len(found) + 1, fate, *scores, attractor.basin, 0.0)
        for attractor, scores in self._scored(self.after):
            key = frozenset(attractor.states)
            if key in found:
                found[key] = replace(found[key], fate="kept", after=attractor.basin)
            else:
                fate = _fate(attractor, self.before, "created")
                found[key] = Change(attractor, len(found) + 1, fate, *scores, 0.0, attractor.basin)
        sign = -1 if self.judge.yardstick.maximised else 1
        return tuple(sorted(found.values(), key=lambda change: (sign * change.quality, change.number)))

    def _scored(self, side: Landscape) -> Iterator[tuple[Attractor, tuple[float, float, float, bool]]]:
        columns = (column.tolist() for column in self.judge.scores(side))
        return zip(side.attractors, zip(*columns, strict=True), strict=True)

    def numbers(self, side: Landscape) -> list[int]:
        """The number that each attractor of `before` or `after` has here."""
        known = {frozenset(change.attractor.states): change.number for change in self.changes}
        return [known[frozenset(attractor.states)] for attractor in side.attractors]

    @property
    def fates(self) -> Counter[str]:
        return Counter(change.fate for change in self.changes)

    @property
    def known(self) -> BeforeAfter:
        """The number of attractors on each side. A fixed point that one sample met is checked in the other network."""
        undecided = [change for change in self.changes if change.fate == "undecided"]
        met_before = sum(change.number <= len(self.before.attractors) for change in undecided)
        kept, lost, created = (self.fates[fate] for fate in FATES)
        return BeforeAfter(kept + lost + met_before, kept + created + len(undecided) - met_before)

    @property
    def provenance(self) -> Provenance:
        first = self.before.provenance
        parameters = {**first.parameters, "compared with": self.after.network.title}
        return Provenance(parameters, {**first.tolerances, **self.after.provenance.tolerances}, first.seed)

    def __repr__(self) -> str:
        return f"<Comparison: {self.summary()}>"

    def largest_changes(self, count: int) -> list[Change]:
        """The attractors with the largest basins, before or after, still the best first."""
        sizes = np.round([max(change.before, change.after) for change in self.changes], 12)
        return [self.changes[k] for k in np.sort(np.argsort(-sizes, kind="stable")[:count])]

    def group_numbers(self) -> list[list[list[int]]]:
        """The numbers of the attractors in each of the flows' sources, and in each of their targets."""
        if not self.flows:
            return []
        sides = (self.numbers(self.before), self.flows.sources), (self.numbers(self.after), self.flows.targets)
        return [[sorted(numbers[position] for position in group) for group in groups] for numbers, groups in sides]

    def as_record(self) -> dict[str, Any]:
        before, after = (measures._asdict() for measures in self.measures)
        pairs = {name: BeforeAfter(before[name], after[name]) for name in before} | {"attractors": self.known}
        means, intervals = zip(*(quality or (None, None) for quality in self.qualities), strict=True)
        pairs["quality"] = BeforeAfter(*means)
        if not self.before.exact:
            pairs["attractors_met"] = BeforeAfter(before["attractors"], after["attractors"])
            pairs |= {"optimum_share_interval": self.optimum_intervals, "quality_interval": BeforeAfter(*intervals)}
        return {
            **super().as_record(),
            "exact": self.before.exact,
            "optimum": Optimum(self.judge.optimum, self.judge.proved)._asdict(),
            "yardstick": self.judge.yardstick.name,
            **{name: pair._asdict() for name, pair in pairs.items()},
            **{fate: self.fates[fate] for fate in FATES},
            "flows": self._flows_by_state(),
            **doubts_of(self.before.network),
        }

    def _flows_by_state(self) -> dict[str, Any] | None:
        """The flows, with each attractor called by its first state."""
        if not self.flows:
            return None

        def states(groups: tuple[tuple[int, ...], ...], side: Landscape) -> list[list[str]]:
            return [[side.attractors[position].states[0] for position in group] for group in groups]

        sources, targets = states(self.flows.sources, self.before), states(self.flows.targets, self.after)
        return {"sources": sources, "targets": targets, "mass": self.flows.mass}

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each attractor of either landscape."""
        return data_frame({"state": change.attractor.states[0], **change.as_record()} for change in self.changes)


def _fate(attractor: Attractor, other: Landscape, if_absent: str) -> str:
    """A sample may miss an attractor, but a fixed point can be checked directly."""
    if other.exact:
        return if_absent
    if len(attractor.spins) > 1:
        return "undecided"
    return if_absent if other.rule.restless(other.network, attractor.spins).any() else "kept"
