"""The bifurcations and the cycles of a diagram in one parameter."""

from collections import Counter
from collections.abc import Sequence

from mads.analysis.bifurcations.cycles.branches import ENDINGS, CycleBranch
from mads.analysis.bifurcations.result import CYCLE_CHANGES, NAMES, Bifurcation, BifurcationDiagram
from mads.analysis.states.by_agent import state_texts
from mads.common.documents.document import Block, Bullets, Paragraph, Table
from mads.common.wording import counted
from mads.numeric.solve.span import Span

_SHOWN_AGENTS = 3
_SHOWN_CHANGES = 4
_SHOWN_IN_SUMMARY = 5


def summary(diagram: BifurcationDiagram) -> str:
    span, groups = diagram.span, diagram.groups()
    if len(groups) <= _SHOWN_IN_SUMMARY:
        events = [
            f"{counted(len(group), group[0].name)} at {span.name} = {span.text(group[0].value, 6)}" for group in groups
        ]
    else:
        kinds = Counter(point.kind for point in diagram.bifurcations)
        events = [counted(count, NAMES[kind]) for kind, count in kinds.items()]
    branches = counted(len(diagram.branches), "branch", "branches")
    opening = f"For {span.name} from {span.low:g} to {span.high:g}, continuation found {branches}"
    return f"{opening} of fixed points, with {'; '.join(events) or 'no bifurcation'}. {_completeness(diagram)}"


def blocks(diagram: BifurcationDiagram, most: int | None = None) -> list[Block]:
    parts: list[Block] = [Paragraph(f"{summary(diagram)} {diagram.method}")]
    if diagram.undecided:
        parts.append(Bullets(diagram.undecided))
    if diagram.bifurcations:
        parts.append(_bifurcations(diagram, most))
    if diagram.cycles:
        parts.append(_cycles(diagram))
    return parts


def _completeness(diagram: BifurcationDiagram) -> str:
    if diagram.complete:
        return "It is proved that nothing is missing."
    open_share = sum(high - low for low, high in diagram.open or ()) / diagram.span.width
    if diagram.open and open_share < 0.99:
        return f"It is proved that nothing is missing, except in {100 * open_share:.2g}% of the range."
    return "Others may exist."


def _bifurcations(diagram: BifurcationDiagram, most: int | None) -> Table:
    groups = diagram.groups()
    shown = groups[:most]
    states = [state_texts(diagram.model, group[0].log_state.flat, _SHOWN_AGENTS) for group in shown]
    rows = [
        [str(number), group[0].name, diagram.span.text(group[0].value), *cells.values(), _notes(group)]
        for number, (group, cells) in enumerate(zip(shown, states, strict=True), 1)
    ]
    caption = f"The first {len(shown)} of {len(groups)}." if len(shown) < len(groups) else ""
    return Table(["#", "Kind", diagram.span.name, *states[0], "Notes"], rows, caption, "rlr")


def _notes(group: Sequence[Bifurcation]) -> str:
    point = group[0]
    notes = []
    if len(group) > 1:
        notes.append(f"one of {len(group)}")
    if point.multiplicity > 1:
        notes.append(f"multiplicity {point.multiplicity}")
    if point.period and point.kind != "flip":
        notes.append(f"period {point.period:.6g}")
    if point.criticality == "undecided":
        notes.append("criticality undecided")
    if all(member.interval for member in group):
        notes.append("value proved")
    return ", ".join(notes)


def _cycles(diagram: BifurcationDiagram) -> Table:
    rows = [
        [
            f"{branch.origin:.6g} to {branch.values[-1]:.6g}",
            " to ".join(dict.fromkeys(f"{branch.cycles[end].period:.5g}" for end in (0, -1))),
            next((cycle.stability for cycle in branch.cycles if cycle.stability != "undecided"), "undecided"),
            _changes(branch, diagram.span),
            ENDINGS[branch.ending],
        ]
        for branch in diagram.cycles
    ]
    header = [diagram.span.name, "Period", "At birth", "Changes", "End"]
    return Table(header, rows, "Cycles, followed from where they are born.")


def _changes(branch: CycleBranch, span: Span) -> str:
    texts = [f"{CYCLE_CHANGES[change.kind]} at {span.text(change.value)}" for change in branch.changes]
    if len(texts) > _SHOWN_CHANGES:
        texts = [*texts[:_SHOWN_CHANGES], f"and {len(texts) - _SHOWN_CHANGES} more"]
    return ", ".join(texts)
