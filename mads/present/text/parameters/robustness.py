"""Each stable fixed point with its basin, its margins, and what happens beyond them."""

from collections.abc import Mapping
from itertools import product
from typing import Any

from mads.analysis.bifurcations.result import NAMES
from mads.analysis.robustness.margins import Limit
from mads.analysis.robustness.result import Robustness, StablePoint
from mads.analysis.robustness.tables import PayoffChange
from mads.common.documents.document import Block, Bullets, Paragraph, Table
from mads.common.wording import counted, listed
from mads.models.spec.model import Model
from mads.numeric.solve.span import Span
from mads.present.text.narration import narrate
from mads.present.text.orbits.basins import attractor_name, share_cells, starts_held
from mads.present.text.states import point_cells

_SHOWN_POINTS = 12
_SHOWN_ENTRIES = 4
_LEAST_ENTRY = 1e-3  # of a change of the tables whose length is 1


def summary(found: Robustness) -> str:
    if not len(found):
        return " ".join(["No stable fixed point was found, so there is none to assess.", *_elsewhere(found)])
    proof = ", and it is proved that there is no other" if found.complete else ""
    opening = f"The model has {counted(len(found), 'stable fixed point')}{proof}."
    return " ".join([opening, *_elsewhere(found), "The figures below are numerical."])


def _elsewhere(found: Robustness) -> list[str]:
    sentences = []
    if found.other_attractors:
        largest, share = found.other_attractors[0], sum(attractor.share for attractor in found.other_attractors)
        where = f"a {attractor_name(largest)}"
        if largest.kind == "fixed point":
            where += " that is not shown to be linearly stable"
        if len(found.other_attractors) > 1:
            where += f" and {counted(len(found.other_attractors) - 1, 'further attractor')}"
        sentences.append(f"Of the random starts, {share:.1%} reach {where}; see `mads basins`.")
    if found.unsettled.count:
        sentences.append(f"Of the random starts, {found.unsettled.share:.1%} reach no attractor.")
    return sentences


def blocks(found: Robustness) -> list[Block]:
    shown = dict(enumerate(found.fixed_points[:_SHOWN_POINTS], 1))
    parts: list[Block] = [Paragraph(" ".join([summary(found), *starts_held(found.model)]))]
    if shown:
        parts.append(_points(found, shown))
    if shown and found.spans:
        parts.append(_margins(found, shown))
    events = [
        _loss(found.model, number, span, limit, side)
        for number, stable in shown.items()
        for span in found.spans
        for limit, side in zip(stable.limits[span.name], ("below", "above"), strict=True)
        if limit and limit.then is not None
    ]
    events += [
        _change(found.model, number, stable.payoff_change) for number, stable in shown.items() if stable.payoff_change
    ]
    return [*parts, *(Bullets(items) for items in (events, found.undecided) if items)]


def _points(found: Robustness, shown: Mapping[int, StablePoint]) -> Table:
    headings = list(point_cells(found[0].point))
    rows = []
    for number, stable in shown.items():
        _, share, interval = share_cells(stable.basin)
        change = f"{stable.payoff_change.size:.4g}" if stable.payoff_change else "unknown"
        rows.append([str(number), *point_cells(stable.point).values(), share, interval, change])
    caption = (
        f"Basins are sampled from {found[0].basin.total:,} starts. The payoff change is the smallest that a "
        "local search found to end the point's stability: the root of the sum of squares over all entries."
    )
    if len(shown) < len(found) or len(headings) < len(found.model.game.sizes):
        caption += " The JSON has all points and agents."
    header = ["#", *headings, "Basin", "95% interval", "Payoff change"]
    return Table(header, rows, caption, "r" + "l" * len(headings) + "rrr")


def _margins(found: Robustness, shown: Mapping[int, StablePoint]) -> Table:
    rows = []
    for number, stable in shown.items():
        for span in found.spans:
            now = span.text(float(found.model.values[span.name]), 7)
            steepest = _steepest(found.model, stable.sensitivity[span.name])
            below, above = stable.limits[span.name]
            ends = [_limit(span, below, span.low), _limit(span, above, span.high)]
            rows.append([str(number), span.name, now, steepest, *ends])
    caption = "Each parameter moves by itself. The sensitivity is the derivative of the entry that moves most."
    unproved = [span.name for span in found.spans if not all(point.margins_complete[span.name] for point in found)]
    if unproved:
        caption += f" In {listed(unproved)} it is not proved that no brief loss of stability lies within the margins."
    return Table(["#", "Parameter", "Now", "Sensitivity", "Stable from", "To"], rows, caption, "rlr")


def _limit(span: Span, limit: Limit | None, end_of_range: float) -> str:
    if limit is None:
        return f"beyond {end_of_range:g}"
    return f"{span.text(limit.value, 7)} ({NAMES.get(limit.kind, limit.kind)})"


def _steepest(model: Model, sensitivity: Mapping[str, Any]) -> str:
    slopes = {name: slope for name, slope in sensitivity.items() if name not in model.names}
    for name, part in zip(model.names, model.game.slices, strict=False):
        if name not in model.densities:
            slopes.update(zip(model.labels[part], sensitivity[name], strict=True))
    # Two actions have opposite slopes, and rounding must not choose between them.
    label = max(slopes, key=lambda label: float(f"{abs(slopes[label]):.9g}"))
    return f"{slopes[label]:+.4g} in {label}" if slopes[label] else "0"


def _loss(model: Model, number: int, span: Span, limit: Limit, side: str) -> str:
    assert limit.log_then
    fate = "keeps moving. On average," if limit.keeps_moving else "settles where"
    play = narrate(model, limit.log_then.flat)
    return f"Point {number}: just {side} {span.name} = {span.text(limit.value, 7)}, play from it {fate} {play}."


def _change(model: Model, number: int, change: PayoffChange) -> str:
    entries = []
    for agent, against, table in change.direction:
        outcomes = product(*map(model.actions_of, (agent, *against)))
        for (action, *replies), amount in zip(outcomes, table.flat, strict=True):
            if abs(amount) >= _LEAST_ENTRY:
                where = f"{agent}[{action}]"
                if against:
                    where += " against " + ", ".join(map("{}[{}]".format, against, replies))
                entries.append((amount, where))
    entries.sort(key=lambda entry: -round(abs(entry[0]), 4))
    texts = [f"{amount * change.size:+.3g} to {where}" for amount, where in entries[:_SHOWN_ENTRIES]]
    if len(entries) > _SHOWN_ENTRIES:
        texts.append(f"and {counted(len(entries) - _SHOWN_ENTRIES, 'further entry', 'further entries')}")
    return f"Point {number} meets a {NAMES[change.kind]} if the tables gain {'; '.join(texts)}."
