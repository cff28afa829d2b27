"""Two landscapes side by side."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hopfield.common.formats import (
    ROWS,
    Column,
    capitalised,
    first_rows,
    number,
    numbered,
    rounded,
    rounded_within,
    share,
    share_within,
    states_cell,
)
from hopfield.common.results import caveat, data_frame, is_game, standing
from hopfield.comparison.flows import Flows
from hopfield.comparison.scores import Judge, Measures
from hopfield.landscapes.attractors import Attractor
from hopfield.landscapes.result import Landscape
from mads.common.documents.document import Block, Paragraph, Table
from mads.common.estimates import Estimate
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.status import Status, weakest
from mads.common.wording import counted

if TYPE_CHECKING:
    import pandas as pd

FATES = ("kept", "lost", "created")


class Change(NamedTuple):
    """One attractor of either landscape, scored by the judge, with its two basins.

    `fate` is "kept", "lost" or "created", or "undecided" for a cycle or plateau that only one sample met. `number` is
    that in the first landscape, and the attractors that only the second lists count on from there.
    """

    attractor: Attractor
    number: int
    fate: str
    energy: float
    utility: float
    quality: float
    optimal: bool
    before: float
    after: float

    def as_record(self) -> dict[str, Any]:
        return {"states": self.attractor.states, **dict(zip(self._fields[1:], self[1:], strict=True))}


class BeforeAfter(NamedTuple):
    before: Any
    after: Any


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    before: Landscape
    after: Landscape
    judge: Judge
    flows: Flows | None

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
        for side, listed, other, fate in (
            ("before", self.before, self.after, "lost"),
            ("after", self.after, self.before, "created"),
        ):
            scores = (column.tolist() for column in self.judge.scores(listed))
            for attractor, *values in zip(listed.attractors, *scores, strict=True):
                key = frozenset(attractor.states)
                if key in found:
                    found[key] = found[key]._replace(fate="kept", after=attractor.basin)
                else:
                    basins = {"before": 0.0, "after": 0.0, side: attractor.basin}.values()
                    found[key] = Change._make(
                        [attractor, len(found) + 1, _fate(attractor, other, fate), *values, *basins]
                    )
        sign = -1 if self.judge.yardstick.maximised else 1
        return tuple(sorted(found.values(), key=lambda change: (sign * change.quality, change.number)))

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
        doubtful = Counter(
            change.number > len(self.before.attractors) for change in self.changes if change.fate == "undecided"
        )
        kept, lost, created = (self.fates[fate] for fate in FATES)
        return BeforeAfter(kept + lost + doubtful[False], kept + created + doubtful[True])

    @property
    def provenance(self) -> Provenance:
        first = self.before.provenance
        parameters = {**first.parameters, "compared with": self.after.network.title}
        return Provenance(parameters, {**first.tolerances, **self.after.provenance.tolerances}, first.seed)

    def __repr__(self) -> str:
        return f"<Comparison: {self.counts()}>"

    def counts(self) -> str:
        (before, after), fates = self.known, self.fates
        tally = ", ".join(f"{fates[fate]:,} {fate}" for fate in (*FATES, *["undecided"] * bool(fates["undecided"])))
        if self.before.exact:
            return f"The network has {counted(before, 'attractor')} before and {after:,} after: {tally}."
        return (
            f"Sampled runs met {counted(len(self.before.attractors), 'attractor')} before and "
            f"{len(self.after.attractors):,} after. Checking each of them in both networks shows at least {before:,} "
            f"before and at least {after:,} after: {tally}."
        )

    def measures_table(self) -> Table:
        judge, exact = self.judge, self.before.exact
        rows = [[f"Mean {judge.yardstick.name}", *(rounded_within(*q) if q else "" for q in self.qualities)]]
        if judge.optimum is not None:
            shares = map(share_within, self.optimum_share, self.optimum_intervals)
            rows.append([f"Share of {'the optimum' if judge.proved else judge.goal}", *shares])
        if is_game(judge.network) and judge.surface:
            rows.append(["Mean total utility", *(rounded(m.expected_utility) for m in self.measures)])
        rows.append(["Attractors" if exact else "Attractors met", *(f"{m.attractors:,}" for m in self.measures)])
        entropies = [
            "too few runs" if m.entropy is None else f"{m.entropy:.{3 if exact else 1}f}" for m in self.measures
        ]
        rows.append(["Basin entropy (bits)", *entropies])
        if self.before.unsettled or self.after.unsettled:
            rows.append(["Unsettled runs", share(self.before.unsettled), share(self.after.unsettled)])
        how = (
            self.status.capitalize()
            if exact
            else f"Sampled, from {self.before.samples:,} runs each, with 95% intervals"
        )
        caption = f"{how}; {self.before.rule.describe()}.{caveat(self.before.network) or caveat(self.after.network)}"
        return Table(["", "Before", "After"], rows, caption, "lrr")

    def largest_changes(self, count: int) -> list[Change]:
        """The attractors with the largest basins, before or after, still the best first."""
        sizes = np.round([max(change.before, change.after) for change in self.changes], 12)
        return [self.changes[k] for k in np.sort(np.argsort(-sizes, kind="stable")[:count])]

    def changes_table(self, rows: int = ROWS) -> list[Block]:
        shown, game = self.largest_changes(rows), is_game(self.judge.network) and bool(self.judge.surface)
        columns: list[Column] = [
            ("No.", "r", [str(change.number) for change in shown]),
            ("State", "l", [states_cell(change.attractor.spins) for change in shown]),
            ("Fate", "l", [change.fate for change in shown]),
            (capitalised(self.judge.yardstick.name), "r", [number(change.quality) for change in shown]),
            ("Utility", "r", [number(change.utility) * game for change in shown]),
            ("Basin before", "r", [share(change.before) for change in shown]),
            ("Basin after", "r", [share(change.after) for change in shown]),
        ]
        return first_rows(columns, len(self.changes), "The largest attractors, scored with the original weights.")

    def group_numbers(self) -> list[list[list[int]]]:
        """The numbers of the attractors in each of the flows' sources, and in each of their targets."""
        sides = ((self.before, self.flows.sources), (self.after, self.flows.targets)) if self.flows else ()
        known = [(self.numbers(side), groups) for side, groups in sides]
        return [[sorted(numbers[k] for k in group) for group in groups] for numbers, groups in known]

    def _flows_table(self) -> list[Block]:
        if not self.flows:
            return []
        sources, targets = ([*map(numbered, groups), "others"] for groups in self.group_numbers())
        rows = [[sources[i], targets[j], share(self.flows.mass[i, j])] for i, j in np.argwhere(self.flows.mass > 1e-9)]
        return [Table(["Before", "After", "Probability"], rows, "Where the largest basins went.", "llr")]

    def blocks(self) -> list[Block]:
        return [self.measures_table(), Paragraph(self.counts()), *self.changes_table(), *self._flows_table()]

    def as_record(self) -> dict[str, Any]:
        before, after = (measures._asdict() for measures in self.measures)
        pairs = {name: BeforeAfter(before[name], after[name]) for name in before} | {"attractors": self.known}
        means, intervals = zip(*(quality or (None, None) for quality in self.qualities), strict=True)
        pairs["quality"] = BeforeAfter(*means)
        if not self.before.exact:
            pairs["attractors_met"] = BeforeAfter(before["attractors"], after["attractors"])
            pairs |= {"optimum_share_interval": self.optimum_intervals, "quality_interval": BeforeAfter(*intervals)}
        return {
            "exact": self.before.exact,
            "optimum": {"energy": self.judge.optimum, "proved": self.judge.proved},
            "yardstick": self.judge.yardstick.name,
            **{name: pair._asdict() for name, pair in pairs.items()},
            **{fate: self.fates[fate] for fate in FATES},
            "changes": [change.as_record() for change in self.changes],
            "flows": self.flows and self.flows.as_record(self.before, self.after),
            **standing(self, self.before.network),
        }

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
