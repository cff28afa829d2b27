"""Stability conditions and thresholds in closed form."""

from mads.analysis.bifurcations.result import NAMES
from mads.analysis.conditions.closed_forms import (
    StabilityConditions,
    can_be_linearised,
    is_unconditional,
    threshold_sides,
)
from mads.common.documents.document import Block, Paragraph, Section, Table, Text, joined
from mads.common.wording import counted
from mads.models.expressions.parsing import symbol
from mads.models.expressions.printing import as_text
from mads.models.spec.model import Model
from mads.symbolic.derive.conditions import PointConditions, Threshold
from mads.symbolic.latex import typeset
from mads.symbolic.latex.lettering import spellings

_SIGNS = {True: "positive", False: "not positive", None: "unknown"}


def summary(found: StabilityConditions) -> str:
    if found.points:
        return f"The conditions for stability are derived at {counted(len(found), 'exact fixed point')}."
    if found.model.depends_on_time:
        return "A model that depends on time has no fixed points. `mads simulate` follows its orbits."
    if not can_be_linearised(found.model):
        return "Closed forms do not cover this kind of model. `mads bifurcations` finds its thresholds numerically."
    return (
        "No fixed point of this model is known in closed form, with a linearisation. If you know one, give it with "
        "--at. `mads bifurcations` follows them numerically."
    )


def blocks(found: StabilityConditions) -> list[Block]:
    if not found.points:
        return [Paragraph(summary(found))]
    parts: list[Block] = [
        Section(f"At {found.place(point)}", [*_long_state(found, point), *_at_point(found.model, point)])
        for point in found.points
    ]
    if found.omitted:
        parts.append(Paragraph(f"{found.omitted} more exact points are left out; choose one with --at."))
    return parts


def _long_state(found: StabilityConditions, point: PointConditions) -> list[Block]:
    """The formulas of a point that are too long for its heading."""
    if not found.place(point).startswith("point "):
        return []
    model = found.model
    names = [*model.labels[: model.stated.size], *model.variable_names]
    rows = [[name, typeset.summarised(entry, spellings(model))] for name, entry in zip(names, point.state, strict=True)]
    return [Table(["Entry", "Formula"], rows)]


def _at_point(model: Model, point: PointConditions) -> list[Block]:
    if point.conditions is None:
        return [Paragraph("The conditions are too long to derive. Give more of the parameters as plain numbers.")]
    names = spellings(model)
    assumed: list[Text] = [[as_text(name, names), " = ", as_text(model.substitutions[name])] for name in point.fixed]
    assumed += [as_text(rate > 0, names) for rate in point.positive]
    opening: list[Text] = ["For ", joined(assumed), ", this"] if assumed else ["This"]
    if is_unconditional(point):
        return [Paragraph([*opening, f" point is {'never' if point.conditions else 'always'} linearly stable."])]
    rows = [
        [typeset.summarised(condition.expression, names), _SIGNS[condition.holds]] for condition in point.conditions
    ]
    parts: list[Block] = [
        Paragraph([*opening, " point is linearly stable exactly when each of these is positive."]),
        Table(["Condition", "At the model's values"], rows),
    ]
    if point.thresholds:
        parts.append(_thresholds(model, point))
    formulas = [condition.expression for condition in point.conditions]
    formulas += [threshold_sides(point, threshold)[1] for threshold in point.thresholds]
    if not all(map(typeset.is_short, formulas)):
        parts.append(Paragraph("`mads conditions --json` has the long forms in full."))
    return parts


def _thresholds(model: Model, point: PointConditions) -> Table:
    names = spellings(model)

    def formula(threshold: Threshold) -> Text:
        if threshold.expression is None:
            return ["a root of ", typeset.summarised(threshold.equation, names)]
        return typeset.summarised(threshold.expression, names)

    def value(threshold: Threshold) -> str:
        if threshold.value is not None:
            return f"{threshold.value:.10g}"
        return "no crossing" if point.solved and model.is_numeric else "unknown"

    rows = [[NAMES[threshold.kind], formula(threshold), value(threshold)] for threshold in point.thresholds]
    parameter = as_text(symbol(str(point.parameter)), names)
    return Table(["Bifurcation", ["Threshold in ", parameter], "At the model's values"], rows)
