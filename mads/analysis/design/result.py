"""A design as users receive it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mads.analysis.design.goal import Goal
from mads.analysis.design.verdict import Ending, Verdict
from mads.analysis.states.by_agent import observables, state_texts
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

_SHOWN_AGENTS, _SHOWN_ROWS = 3, 10
_JUDGED = {"worst": "on the worst attractor", "mean": "on average over the basins", "best": "on the best attractor"}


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

    def summary(self) -> str:
        goal, after = self.goal, self.after
        place = ", ".join(f"{span.name} = {span.text(after.values[span.name], 7)}" for span in self.spans)
        if not self.feasible:
            misses = zip(goal.requirements, after.margins, goal.shortfalls(after.margins), strict=True)
            missed = " and ".join(f"{each.text} by {abs(margin):.3g}" for each, margin, short in misses if short)
            return (
                f"No choice that was tried meets the requirements {_JUDGED[goal.over]}. The nearest, {place}, misses "
                f"{missed or 'them'}. Widen the ranges, or ask for less."
            )
        extreme = "least" if goal.sign > 0 else "greatest"
        text = f"The best choice found is {place}. It gives the {extreme} {goal.objective} {_JUDGED[goal.over]}"
        text += f", {after.value:z.7g}"
        if self.before and np.isnan(self.before.value):
            return f"{text}. For the model as given, that is undefined."
        if self.before and not self.before.feasible:
            return f"{text}. The model as given misses the requirements."
        return text + (f", against {self.before.value:z.7g} before." if self.before else ".")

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

    def blocks(self) -> list[Block]:
        blocks: list[Block] = [Paragraph(self.summary()), self._comparison(), self._attractors()]
        return [*blocks, Bullets([*self._trust(), *self._cautions(), *self.undecided])]

    def _comparison(self) -> Table:
        verdicts, goal = self.verdicts().values(), self.goal
        rows = [
            [s.name, f"{s.low:g} to {s.high:g}", *(s.text(v.values[s.name], 7) for v in verdicts)] for s in self.spans
        ]
        rows.append(
            [
                goal.objective,
                "minimise" if goal.sign > 0 else "maximise",
                *(f"{v.value:z.7g}".replace("nan", "undefined") for v in verdicts),
            ]
        )
        for number, each in enumerate(goal.requirements):
            words = ("missed" if goal.shortfalls(v.margins)[number] else "met" for v in verdicts)
            cells = (f"{word} by {abs(v.margins[number]):.2g}" for word, v in zip(words, verdicts, strict=True))
            rows.append([each.text, "require", *cells])
        if any(v.settling_time for v in verdicts):
            rows.append(
                ["settling time", "", *(f"{v.settling_time:.3g}" if v.settling_time else "unsettled" for v in verdicts)]
            )
        return Table(["", "Asked", *self.verdicts()], rows, align="llrr"[: 2 + len(verdicts)])

    def _attractors(self) -> Table:
        headings, verdicts = list(state_texts(self.model, self.after.logs[0], _SHOWN_AGENTS)), self.verdicts()

        def cells(ending: Ending) -> list[str]:
            states = state_texts(self.model, ending.log_state.flat, _SHOWN_AGENTS).values()
            value = f"{ending.value:z.6g}".replace("nan", "undefined") + f" ± {ending.error:.2g}" * int(
                ending.error > 1e-6
            )
            met = ["met" if ending.meets_requirements else "missed"] * bool(self.goal.requirements)
            return [ending.kind, *states, f"{ending.share:.1%}", value, *met]

        rows = [[when, *cells(e)] for when, verdict in verdicts.items() for e in verdict.attractors[:_SHOWN_ROWS]]
        header = ["", "Attractor", *headings, "Basin", "Objective"]
        endings = [verdict.attractors for verdict in verdicts.values()]
        caption = "Where play ends. The basins' shares are sampled."
        caption += " Where it keeps moving, the numbers are time averages." * any(
            each.kind != "fixed point" for own in endings for each in own
        )
        caption += " The JSON has all agents and attractors." * (
            len(headings) < len(self.model.game.sizes) or max(map(len, endings)) > _SHOWN_ROWS
        )
        return Table(
            header + ["Requirements"] * bool(self.goal.requirements), rows, caption, "l" * (len(header) - 2) + "rr"
        )

    def _trust(self) -> list[str]:
        found = counted(len(self.after.attractors), "attractor")
        if self.complete:
            attractors = f"It is proved that this choice has {found}, and no other."
        elif self.after.fixed_points_complete:
            attractors = (
                "It is proved that no fixed point of this choice is missing. Its attractors are not proved complete: "
                "a cycle or chaos that no start reached may remain."
            )
        else:
            attractors = "The attractors of this choice are not proved complete: one that no start reached may remain."
        other = "a better choice" if self.feasible else "a choice that meets them"
        return [attractors, f"The search is a heuristic ({self.method}), so {other} may exist."]

    def _cautions(self) -> list[str]:
        ends = [
            s.name
            for s in self.spans
            if min(abs(self.after.values[s.name] - e) for e in (s.first, s.last)) < 1e-9 * s.width
        ]
        notes = {
            f"The design lies on a bifurcation: a small change in {', '.join(self.edges)} changes the attractors, and "
            "play may linger long where one has just vanished. Leave a margin in practice.": self.edges,
            f"The design lies at the end of the range of {', '.join(ends)}. A wider range may do better.": ends,
        }
        return [note for note, applies in notes.items() if applies and self.feasible]
