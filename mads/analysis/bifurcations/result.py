"""A bifurcation diagram as users receive it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mads.analysis.bifurcations.crossings import Kind
from mads.analysis.bifurcations.cycles.branches import ENDINGS, CycleBranch
from mads.analysis.bifurcations.normal_form import Criticality
from mads.analysis.bifurcations.proof.stretches import Stretch
from mads.analysis.states.by_agent import ByAgent, observables, state_texts
from mads.common.documents.document import Block, Bullets, Paragraph, Table
from mads.common.provenance import Provenance
from mads.common.results import Result, json_fields
from mads.common.status import Status
from mads.common.wording import counted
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
_SHOWN_AGENTS = 3
_SHOWN_CHANGES = 4
_SHOWN_IN_SUMMARY = 5


@dataclass(frozen=True, eq=False)
class Bifurcation:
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

    @cached_property
    def state(self) -> ByAgent:
        return ByAgent(self.model, np.exp(self.log_state.flat))

    @property
    def name(self) -> str:
        decided = self.criticality not in (None, "undecided")
        return f"{self.criticality} " * decided + NAMES[self.kind]

    def __repr__(self) -> str:
        return f"<{self.name} at {self.value:.10g}>"

    def as_record(self) -> dict[str, Any]:
        return json_fields(self, "state")


@dataclass(frozen=True, eq=False)
class Branch:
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

    @cached_property
    def state(self) -> ByAgent:
        return ByAgent(self.model, np.exp(self.log_state.flat))

    @property
    def stretch_stability(self) -> list[str]:
        """The stability between each point and the next."""
        return stretches(self.stability)

    def as_record(self) -> dict[str, Any]:
        return json_fields(self, "state")


@dataclass(frozen=True, eq=False)
class BifurcationDiagram(Result):
    """`searches` maps each value at which branches were seeded to whether that search is proved complete.

    It is proved that no fixed point and no change of stability is missing, except in the small `neighbourhoods` of the
    bifurcations and in the `open` stretches. Both list (low, high), and are None if no proof was asked for.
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
    status = Status.numerical

    @property
    def complete(self) -> bool:
        return self.open == ()

    def groups(self) -> list[list[Bifurcation]]:
        """The bifurcations, with those of one kind at one value, such as mirror images, put together."""
        groups: list[list[Bifurcation]] = []
        for point in self.bifurcations:
            near = 1e-8 * self.span.scale(point.value)
            group = next((g for g in groups if g[0].name == point.name and point.value - g[0].value <= near), None)
            groups.append([point]) if group is None else group.append(point)
        return groups

    def stability_at(self, value: float) -> list[str]:
        """The stability of each fixed point that the branches have at a value inside the range."""
        return [
            branch.stretch_stability[step]
            for branch in self.branches
            for step in np.flatnonzero(np.diff(branch.values > value))
        ]

    def summary(self) -> str:
        name, groups = self.span.name, self.groups()
        if len(groups) <= _SHOWN_IN_SUMMARY:
            parts = [f"{counted(len(g), g[0].name)} at {name} = {self.span.text(g[0].value, 6)}" for g in groups]
        else:
            parts = [counted(n, NAMES[kind]) for kind, n in Counter(p.kind for p in self.bifurcations).items()]
        branches = counted(len(self.branches), "branch", "branches")
        opening = f"For {name} from {self.span.low:g} to {self.span.high:g}, continuation found {branches}"
        claim = "It is proved that nothing is missing." if self.complete else "Others may exist."
        if self.open and (share := sum(high - low for low, high in self.open) / self.span.width) < 0.99:
            claim = f"It is proved that nothing is missing, except in {100 * share:.2g}% of the range."
        return f"{opening} of fixed points, with {'; '.join(parts) or 'no bifurcation'}. {claim}"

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

    def blocks(self, most: int | None = None) -> list[Block]:
        blocks: list[Block] = [Paragraph(f"{self.summary()} {self.method}")]
        if self.undecided:
            blocks.append(Bullets(self.undecided))
        if groups := self.groups():
            blocks.append(self._points_table(groups[:most], len(groups)))
        if self.cycles:
            blocks.append(self._cycles_table())
        return blocks

    def _points_table(self, groups: Sequence[Sequence[Bifurcation]], total: int) -> Table:
        cells = [state_texts(self.model, group[0].log_state.flat, _SHOWN_AGENTS) for group in groups]
        header = ["#", "Kind", self.span.name, *cells[0], "Notes"]
        rows = [
            [str(number), group[0].name, self.span.text(group[0].value), *own.values(), _notes(group)]
            for number, (group, own) in enumerate(zip(groups, cells, strict=True), 1)
        ]
        return Table(header, rows, f"The first {len(rows)} of {total}." if len(rows) < total else "", "rlr")

    def _changes_text(self, branch: CycleBranch) -> str:
        shown = [f"{CYCLE_CHANGES[c.kind]} at {self.span.text(c.value)}" for c in branch.changes[:_SHOWN_CHANGES]]
        return ", ".join(shown) + f", and {len(branch.changes) - len(shown)} more" * (len(branch.changes) > len(shown))

    def _cycles_table(self) -> Table:
        rows = [
            [
                f"{branch.origin:.6g} to {branch.values[-1]:.6g}",
                " to ".join(dict.fromkeys(f"{branch.cycles[end].period:.5g}" for end in (0, -1))),
                next((cycle.stability for cycle in branch.cycles if cycle.stability != "neutral"), "neutral"),
                self._changes_text(branch),
                ENDINGS[branch.ending],
            ]
            for branch in self.cycles
        ]
        header = [self.span.name, "Period", "At birth", "Changes", "End"]
        return Table(header, rows, "Cycles, followed from where they are born.")


def stretches(stability: Sequence[str]) -> list[str]:
    """The verdict between each two neighbours. A bifurcation, which is neutral, does not speak for its stretches."""
    return [second if first == "neutral" else first for first, second in pairwise(stability)]


def _notes(group: Sequence[Bifurcation]) -> str:
    point = group[0]
    notes = {
        f"one of {len(group)}": len(group) > 1,
        f"multiplicity {point.multiplicity}": point.multiplicity > 1,
        f"period {point.period or 0:.6g}": point.period and point.kind != "flip",
        "criticality undecided": point.criticality == "undecided",
        "value proved": all(own.interval for own in group),
    }
    return ", ".join(note for note, applies in notes.items() if applies)
