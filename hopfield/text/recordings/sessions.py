"""The measures of sessions in words."""

import numpy as np

from hopfield.common.formats import ROWS, Column, first_rows
from hopfield.recordings.measures import Measure, SessionMeasures
from hopfield.text.recordings import landscape
from mads.common.documents.document import Block, Paragraph
from mads.common.wording import counted

_SHOWN_BASINS = 4  # with two columns each, they fit across a terminal


def blocks(result: SessionMeasures) -> list[Block]:
    minima = landscape.minima_table(result.landscape)
    return [Paragraph(summary(result)), *table(result), *minima, Paragraph(landscape.basis(result.landscape))]


def summary(result: SessionMeasures) -> str:
    sessions, subjects = counted(len(result.sessions), "session"), len(result.landscape.recording.subjects)
    return (
        f"One landscape, with {counted(len(result.minima), 'minimum', 'minima')}, is fitted to {sessions} of "
        f"{counted(subjects, 'subject')}."
    )


def table(result: SessionMeasures, rows: int = ROWS) -> list[Block]:
    shown = result.sessions[:rows]
    columns: list[Column] = [
        ("Session", "l", [session.name for session in shown]),
        ("Group", "l", [session.group or "" for session in shown]),
        ("Length", "r", [f"{session.observations:,}" for session in shown]),
    ]
    numbers = [basin.number for basin in result.landscape.busiest(_SHOWN_BASINS) if basin.occupancy]
    measures = {f"In {number}": Measure("occupancy", number) for number in numbers}
    caption = "Each session's share in the busiest basins, by their numbers."
    if result.landscape.recording.ordered:
        measures |= {f"Dwell {number}": Measure("dwell_time", number) for number in numbers}
        measures["Changes"] = Measure("transition_rate")
        caption += " Dwell times count observations, and changes of basin are a share of the steps."
    for heading, measure in measures.items():
        columns.append((heading, "r", [value_text(measure, value) for value in result.of(*measure)[:rows]]))
    return first_rows(columns, len(result.sessions), f"{caption} A .csv file gets all measures, as a tidy table.")


def value_text(measure: Measure, value: float) -> str:
    if not np.isfinite(value):
        return ""
    if measure.quantity == "dwell_time":
        return f"{value:.2f}"
    return f"{value:.1%}" if measure.quantity == "occupancy" else f"{value:.2%}"


def measure_name(measure: Measure) -> str:
    """Such as "dwell time in no. 2"."""
    if measure.minimum is None:
        return "changes of basin"
    if measure.destination is not None:
        return f"transitions from no. {measure.minimum} to no. {measure.destination}"
    return (
        f"occupancy of no. {measure.minimum}"
        if measure.quantity == "occupancy"
        else f"dwell time in no. {measure.minimum}"
    )
