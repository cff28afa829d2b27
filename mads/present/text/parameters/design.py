"""The best choice of parameters, beside the model as it was given."""

import math

from mads.analysis.design.goal import Goal
from mads.analysis.design.result import Design
from mads.analysis.design.verdict import Ending, Verdict
from mads.analysis.states.by_agent import state_texts
from mads.common.documents.document import Block, Bullets, Paragraph, Table
from mads.common.wording import counted
from mads.present.text.orbits.basins import starts_held

_SHOWN_AGENTS = 3
_SHOWN_ROWS = 10
_NEGLIGIBLE_ERROR = 1e-6  # relative to the value
_JUDGED = {"worst": "on the worst attractor", "mean": "on average over the basins", "best": "on the best attractor"}


def summary(design: Design) -> str:
    goal, before, after = design.goal, design.before, design.after
    place = ", ".join(f"{span.name} = {span.text(after.values[span.name], 7)}" for span in design.spans)
    if not design.feasible:
        misses = zip(goal.requirements, after.margins, goal.shortfalls(after.margins), strict=True)
        missed = " and ".join(f"{wish.text} by {abs(margin):.3g}" for wish, margin, is_short in misses if is_short)
        if not missed and after.margin_errors.any():
            return (
                f"No choice that was tried is shown to meet the requirements {_JUDGED[goal.over]}. The nearest, "
                f"{place}, meets them by less than the error. Use more starts, widen the ranges, or ask for less."
            )
        return (
            f"No choice that was tried meets the requirements {_JUDGED[goal.over]}. The nearest, {place}, misses "
            f"{missed or 'them'}. Widen the ranges, or ask for less."
        )
    extreme = "least" if goal.sign > 0 else "greatest"
    text = (
        f"The best choice found is {place}. It gives the {extreme} {goal.objective} {_JUDGED[goal.over]}, "
        f"{after.value:z.7g}"
    )
    low, high = after.interval
    if high - low > _NEGLIGIBLE_ERROR * abs(after.value):
        text += f" ({'95% interval' if goal.over == 'mean' else 'within its error,'} {low:z.4g} to {high:z.4g})"
    if before is None:
        return f"{text}."
    if math.isnan(before.value):
        return f"{text}. For the model as given, that is undefined."
    if not before.feasible:
        return f"{text}. The model as given {_failure(goal, before)} the requirements."
    return f"{text}, against {before.value:z.7g} before."


def blocks(design: Design) -> list[Block]:
    notes = [*_trust(design), *_cautions(design), *starts_held(design.model), *design.undecided]
    return [Paragraph(summary(design)), _comparison(design), _attractors(design), Bullets(notes)]


def _failure(goal: Goal, verdict: Verdict) -> str:
    is_surely_short = goal.shortfalls(verdict.margins + verdict.margin_errors).any()
    return "misses" if is_surely_short else "is not shown to meet"


def _value(value: float, digits: int) -> str:
    return "undefined" if math.isnan(value) else f"{value:z.{digits}g}"


def _comparison(design: Design) -> Table:
    goal, verdicts = design.goal, design.verdicts().values()
    rows = []
    for span in design.spans:
        values = [span.text(verdict.values[span.name], 7) for verdict in verdicts]
        rows.append([span.name, f"{span.low:g} to {span.high:g}", *values])
    aim = "minimise" if goal.sign > 0 else "maximise"
    rows.append([goal.objective, aim, *(_value(verdict.value, 7) for verdict in verdicts)])
    for number, requirement in enumerate(goal.requirements):
        rows.append([requirement.text, "require", *(_margin(goal, verdict, number) for verdict in verdicts)])
    times = [verdict.settling_time for verdict in verdicts]
    if any(times):
        rows.append(["settling time", "", *(f"{time:.3g}" if time else "unsettled" for time in times)])
    return Table(["", "Asked", *design.verdicts()], rows, align="ll" + "r" * len(verdicts))


def _margin(goal: Goal, verdict: Verdict, requirement: int) -> str:
    margin, error = verdict.margins[requirement], verdict.margin_errors[requirement]
    if abs(margin) < error:
        return f"undecided: {margin:+.2g} ± {error:.2g}"
    outcome = "missed" if goal.shortfalls(verdict.margins)[requirement] else "met"
    return f"{outcome} by {abs(margin):.2g}" + (f" ± {error:.2g}" if error > abs(margin) / 100 else "")


def _attractors(design: Design) -> Table:
    model, verdicts = design.model, design.verdicts()
    headings = list(state_texts(model, design.after.logs[0], _SHOWN_AGENTS))

    def cells(ending: Ending) -> list[str]:
        value = _value(ending.value, 6)
        if ending.error > _NEGLIGIBLE_ERROR * abs(ending.value):
            value += f" ± {ending.error:.2g}"
        states = state_texts(model, ending.log_state.flat, _SHOWN_AGENTS).values()
        row = [ending.kind, *states, f"{ending.share:.1%}", value]
        if design.goal.requirements:
            row.append("met" if ending.meets_requirements else "missed")
        return row

    rows = [[when, *cells(ending)] for when, verdict in verdicts.items() for ending in verdict.attractors[:_SHOWN_ROWS]]
    header = ["", "Attractor", *headings, "Basin", "Objective"]
    if design.goal.requirements:
        header.append("Requirements")
    endings = [ending for verdict in verdicts.values() for ending in verdict.attractors]
    caption = "Where play ends. The basins' shares are sampled."
    kinds = {ending.kind for ending in endings}
    if kinds & {"continuum", "heteroclinic", "unsettled"}:
        caption += f" Where the orbits of one row differ, it shows the {design.goal.over} of those that were followed."
    if kinds - {"fixed point", "continuum"}:
        caption += " Where it keeps moving, the numbers are time averages."
    if len(headings) < len(model.game.sizes) or len(rows) < len(endings):
        caption += " The JSON has all agents and attractors."
    return Table(header, rows, caption, "l" * (2 + len(headings)) + "rr")


def _trust(design: Design) -> list[str]:
    if design.complete:
        found = counted(len(design.after.attractors), "attractor")
        attractors = f"It is proved that this choice has {found}, and no other."
    elif design.after.fixed_points_complete:
        attractors = (
            "It is proved that no fixed point of this choice is missing. Its attractors are not proved complete: "
            "a cycle or chaos that no start reached may remain."
        )
    else:
        attractors = "The attractors of this choice are not proved complete: one that no start reached may remain."
    other = "a better choice" if design.feasible else "a choice that meets them"
    return [attractors, f"The search is a heuristic ({design.method}), so {other} may exist."]


def _cautions(design: Design) -> list[str]:
    if not design.feasible:
        return []
    cautions = []
    if design.edges:
        cautions.append(
            f"The design lies on a bifurcation: a small change in {', '.join(design.edges)} changes the attractors, "
            "and play may linger long where one has just vanished. Leave a margin in practice."
        )
    ends = [span.name for span in design.spans if span.is_at_an_end(design.after.values[span.name])]
    if ends:
        cautions.append(f"The design lies at the end of the range of {', '.join(ends)}. A wider range may do better.")
    return cautions
