"""Robustness as users receive it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import TYPE_CHECKING, Any

from mads.analysis.attractors.basins.result import Share
from mads.analysis.bifurcations.result import NAMES
from mads.analysis.equilibria.point import FixedPoint
from mads.analysis.robustness.margins import Limit
from mads.analysis.robustness.tables import PayoffChange
from mads.analysis.states.by_agent import ByAgent
from mads.analysis.states.narration import narrate
from mads.common.documents.document import Block, Bullets, Paragraph, Table
from mads.common.provenance import Provenance
from mads.common.results import Result, json_fields
from mads.common.status import Status
from mads.common.wording import counted
from mads.models.spec.model import Model
from mads.numeric.solve.span import Span

if TYPE_CHECKING:
    import pandas

_SHOWN_POINTS, _SHOWN_ENTRIES = 12, 4


@dataclass(frozen=True, eq=False)
class StablePoint:
    """`sensitivity[name]` has the derivatives of each agent's probabilities, and of each variable, in a parameter.

    `limits[name]` are the nearest losses of the point below and above that parameter's value, or None beyond its range.
    """

    point: FixedPoint = field(repr=False)
    basin: Share
    sensitivity: Mapping[str, Mapping[str, Any]]
    limits: Mapping[str, tuple[Limit | None, Limit | None]] = field(repr=False)
    payoff_change: PayoffChange | None

    @property
    def state(self) -> ByAgent:
        return self.point.state

    @property
    def margins(self) -> dict[str, tuple[float | None, ...]]:
        """For each parameter, the two values between which the point lasts and stays stable."""
        return {name: tuple(limit.value if limit else None for limit in pair) for name, pair in self.limits.items()}

    def as_record(self) -> dict[str, Any]:
        limits = {name: [limit and json_fields(limit) for limit in pair] for name, pair in self.limits.items()}
        return {**self.point.as_record(), **json_fields(self, "margins"), "share": self.basin.share, "limits": limits}


@dataclass(frozen=True, eq=False)
class Robustness(Result):
    """A sequence of the stable fixed points. `complete` is true only when it is proved that none is missing."""

    model: Model
    spans: tuple[Span, ...] = field(repr=False)
    fixed_points: tuple[StablePoint, ...]
    complete: bool
    undecided: tuple[str, ...]
    provenance: Provenance
    status = Status.numerical
    method = "the implicit function theorem, continuation, random starts, and a local search over the payoff tables"

    def __iter__(self) -> Iterator[StablePoint]:
        return iter(self.fixed_points)

    def __len__(self) -> int:
        return len(self.fixed_points)

    def __getitem__(self, position: int) -> StablePoint:
        return self.fixed_points[position]

    def summary(self) -> str:
        if not len(self):
            return "No stable fixed point was found, so there is none to assess. `mads basins` shows where play ends."
        proof = ", and it is proved that there is no other" * self.complete
        return f"The model has {counted(len(self), 'stable fixed point')}{proof}. The figures below are numerical."

    def as_record(self) -> dict[str, Any]:
        return {**super().as_record(), "vary": [span.as_record() for span in self.spans]}

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each stable point, with the margins of each parameter."""
        import pandas

        ends = [f"{end} {span.name}" for span in self.spans for end in ("lowest", "highest")]
        rows = [
            (
                *own.state.flat,
                own.basin.share,
                own.payoff_change and own.payoff_change.size,
                *sum(own.margins.values(), ()),
            )
            for own in self
        ]
        return pandas.DataFrame(rows, columns=[*self.model.labels, "share", "payoff change", *ends])

    def blocks(self) -> list[Block]:
        shown = list(enumerate(self.fixed_points[:_SHOWN_POINTS], 1))
        blocks: list[Block] = [Paragraph(self.summary())]
        if shown:
            blocks.append(self._points(shown))
        if shown and self.spans:
            blocks.append(self._margins(shown))
        events = [
            self._loss_text(number, span, limit, word)
            for number, own in shown
            for span in self.spans
            for limit, word in zip(own.limits[span.name], ("below", "above"), strict=True)
            if limit and limit.then is not None
        ]
        events += [self._change_text(number, own.payoff_change) for number, own in shown if own.payoff_change]
        return [*blocks, *(Bullets(own) for own in (events, self.undecided) if own)]

    def _points(self, shown: list[tuple[int, StablePoint]]) -> Table:
        headings = list(shown[0][1].point.cells())
        rows = [
            [
                str(number),
                *own.point.cells().values(),
                *own.basin.cells()[1:],
                f"{own.payoff_change.size:.4g}" if own.payoff_change else "unknown",
            ]
            for number, own in shown
        ]
        caption = (
            f"Basins are sampled from {shown[0][1].basin.total:,} starts. The payoff change is the smallest that a "
            "local search found to end the point's stability: the root of the sum of squares over all entries."
        ) + " The JSON has all points and agents." * (
            len(shown) < len(self) or len(headings) < len(self.model.game.sizes)
        )
        header = ["#", *headings, "Basin", "95% interval", "Payoff change"]
        return Table(header, rows, caption, "r" + "l" * len(headings) + "rrr")

    def _margins(self, shown: list[tuple[int, StablePoint]]) -> Table:
        def end(span: Span, limit: Limit | None, word: str) -> str:
            return f"{span.text(limit.value, 7)} ({NAMES.get(limit.kind, limit.kind)})" if limit else word

        def steepest(slopes: Mapping[str, Any]) -> str:
            model, named = self.model, {name: own for name, own in slopes.items() if name not in self.model.names}
            for name, part in zip(model.names, model.game.slices, strict=False):
                named |= {} if name in model.grids else dict(zip(model.labels[part], slopes[name], strict=True))
            label = max(named, key=lambda label: float(f"{abs(named[label]):.9g}"))
            return f"{named[label]:+.4g} in {label}" if named[label] else "0"

        rows = [
            [
                str(number),
                span.name,
                span.text(float(self.model.values[span.name]), 7),
                steepest(own.sensitivity[span.name]),
            ]
            + [
                end(span, limit, f"beyond {last:g}")
                for limit, last in zip(own.limits[span.name], (span.low, span.high), strict=True)
            ]
            for number, own in shown
            for span in self.spans
        ]
        caption = "Each parameter moves by itself. The sensitivity is the derivative of the entry that moves most."
        return Table(["#", "Parameter", "Now", "Sensitivity", "Stable from", "To"], rows, caption, "rlr")

    def _loss_text(self, number: int, span: Span, limit: Limit, side: str) -> str:
        assert limit.log_then
        fate = "keeps moving. On average," if limit.keeps_moving else "settles where"
        play = narrate(self.model, limit.log_then.flat)
        return f"Point {number}: just {side} {span.name} = {span.text(limit.value, 7)}, play from it {fate} {play}."

    def _change_text(self, number: int, change: PayoffChange) -> str:
        entries = [
            (
                amount * change.size,
                f"{agent}[{own}]" + " against " * bool(against) + ", ".join(map("{}[{}]".format, against, others)),
            )
            for agent, against, table in change.direction
            for (own, *others), amount in zip(
                product(*map(self.model.actions_of, (agent, *against))), table.flat, strict=True
            )
            if abs(amount) >= 1e-3
        ]
        entries.sort(key=lambda entry: -round(abs(entry[0]) / change.size, 4))
        listed = "; ".join(f"{amount:+.3g} to {where}" for amount, where in entries[:_SHOWN_ENTRIES])
        more = f"; and {counted(len(entries) - _SHOWN_ENTRIES, 'further entry', 'further entries')}" * (
            len(entries) > _SHOWN_ENTRIES
        )
        return f"Point {number} meets a {NAMES[change.kind]} if the tables gain {listed}{more}."
