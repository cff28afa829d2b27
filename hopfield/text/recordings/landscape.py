"""The landscape of a recording in words."""

from hopfield.common.formats import ROWS, Column, capitalised, first_rows, listed, numbered, sentences, share_within
from hopfield.recordings.bootstrap import RESCUING_RIDGE
from hopfield.recordings.result import SURE, DataLandscape
from hopfield.text.recordings import fit
from mads.common.documents.document import Block, Bullets, Paragraph
from mads.common.wording import counted

_SHOWN_TRANSITIONS = 8  # basins, whose columns fit across a terminal


def blocks(result: DataLandscape) -> list[Block]:
    tables = [*minima_table(result), *occupancy_table(result), *transitions_table(result)]
    return [Bullets(findings(result)), *tables, Paragraph(basis(result))]


def findings(result: DataLandscape) -> list[str]:
    count, merged = counted(len(result.minima), "minimum", "minima"), sum(len(each.merged) for each in result.minima)
    opening = f"The landscape has {count}" if result.complete else f"The data lead to {count}"
    opening += f", after merging {counted(merged, 'shallow one')}." if merged else "."
    return [sentences(opening, _certainty(result)), _busiest(result), *_changes(result), fit.summary(result.fit)]


def _certainty(result: DataLandscape) -> str:
    if not result.bootstrap:
        return ""
    sure = [basin.number for basin in result.minima if (basin.support or 0) >= SURE]
    often = f"{SURE:.0%} of the fits to resampled data"
    if len(sure) == len(result.minima):
        return f"{'It' if len(sure) == 1 else 'Each'} returns in at least {often}."
    if not sure:
        return f"None returns in as many as {often}, so none is sure."
    verb = "returns" if len(sure) == 1 else "return"
    return f"{capitalised(numbered(sure))} {verb} in at least {often}. The rest may be chance."


def _busiest(result: DataLandscape) -> str:
    (top,) = result.busiest(1)
    opening = "The data spend the most time in" if result.recording.ordered else "The most samples lie in"
    part = share_within(top.occupancy, top.occupancy_interval)
    stay = f", for {top.dwell_time:.3g} observations at a time" if top.dwell_time else ""
    return f"{opening} the basin of no. {top.number} (active units: {top.label}): {part}{stay}."


def _changes(result: DataLandscape) -> list[str]:
    total = counted(result.transitions.total(), "time")
    return [
        f"They change basin {total}, most often from no. {origin} to no. {destination} ({counted(times, 'time')})."
        for (origin, destination), times in result.transitions.most_common(1)
    ]


def minima_table(result: DataLandscape, rows: int = ROWS) -> list[Block]:
    shown = result.busiest(rows)
    columns: list[Column] = [
        ("No.", "r", [str(basin.number) for basin in shown]),
        ("Active units", "l", [basin.label for basin in shown]),
        ("Energy", "r", [f"{basin.energy:.3f}" for basin in shown]),
        ("Basin", "r", [_percent(basin.basin, 1) for basin in shown]),
        ("Support", "r", [_percent(basin.support) for basin in shown]),
        ("Within a flip", "r", [_percent(basin.support_nearby) for basin in shown]),
        ("Also holds", "l", [listed(basin.merged) for basin in shown]),
    ]
    caption = "The minima, deepest first."
    if result.complete:
        caption += " A basin is a share of all patterns."
    if result.bootstrap:
        caption += (
            " Support is the share of resampled fits that have this minimum, and the next column allows one flip."
        )
    return first_rows(columns, len(result.minima), caption)


def occupancy_table(result: DataLandscape, rows: int = ROWS) -> list[Block]:
    shown = result.busiest(rows)
    columns: list[Column] = [
        ("No.", "r", [str(basin.number) for basin in shown]),
        ("Occupancy", "r", [share_within(basin.occupancy, basin.occupancy_interval, 1) for basin in shown]),
        ("In the model", "r", [_percent(basin.weight, 1) for basin in shown]),
        ("Visits", "r", ["" if basin.visits is None else f"{basin.visits:,}" for basin in shown]),
        ("Dwell time", "r", [f"{basin.dwell_time:.2f}" if basin.dwell_time else "" for basin in shown]),
    ]
    if result.recording.ordered:
        return first_rows(columns, len(result.minima), "The data's time in each basin. Dwell times count observations.")
    return first_rows(columns, len(result.minima), "The share of the samples in each basin.")


def transitions_table(result: DataLandscape) -> list[Block]:
    if not result.transitions:
        return []
    shown = [basin.number for basin in result.busiest(_SHOWN_TRANSITIONS)]
    columns: list[Column] = [("From", "l", [f"no. {origin}" for origin in shown])]
    for end in shown:
        cells = ["" if origin == end else f"{result.transitions[origin, end]:,}" for origin in shown]
        columns.append((f"To no. {end}", "r", cells))
    return first_rows(columns, len(result.minima), "Direct changes of basin.")


def basis(result: DataLandscape) -> str:
    descent = "Each observation belongs to the minimum that steepest descent brings it to."
    return sentences(fit.basis(result.fit), descent, _resampling(result))


def _resampling(result: DataLandscape) -> str:
    resampled, subjects = result.bootstrap, len(result.recording.subjects)
    if resampled is None:
        return ""
    text = f"Support and 95% intervals come from {resampled.resamples:,} resamples"
    if resampled.block is None:
        text += f" of the {subjects:,} subjects."
    else:
        text += f", in blocks of {resampled.block:,}."
        if subjects > 1:
            text += f" They speak for these {subjects:,} subjects, and not for others like them."
    if resampled.rescued:
        text += f" {resampled.rescued:,} of the resamples had no fit without a ridge of {RESCUING_RIDGE}."
    return text


def _percent(value: float | None, digits: int = 0) -> str:
    return "" if value is None else f"{value:.{digits}%}"
