"""A fit in words."""

from hopfield.common.formats import ROWS, Column, first_rows
from hopfield.recordings.fitting import EXACT_UNITS, Fit
from mads.common.documents.document import Block, Paragraph
from mads.common.wording import counted

_MOST_UNITS_WITH_WEIGHTS = 10  # columns that fit across a terminal
_FEW_OBSERVATIONS_A_PATTERN = 5  # below which the patterns' frequencies are mostly noise


def blocks(fit: Fit) -> list[Block]:
    return [Paragraph(summary(fit)), *table(fit), Paragraph(basis(fit))]


def summary(fit: Fit) -> str:
    size = fit.network.size
    if fit.accuracy is None:
        why = "the units are independent" if size <= EXACT_UNITS or fit.exact else f"it needs all 2^{size} patterns"
        return f"The pairwise model is fitted to {counted(size, 'unit')}. It has no accuracy, as {why}."
    text = (
        f"The fit's accuracy is {max(fit.accuracy, 0):.1%}: pairs of units explain that much of what sets the data "
        "apart from independent units."
    )
    if fit.observations < _FEW_OBSERVATIONS_A_PATTERN * 2**size:
        text += f" Even a true model would fall short, with {fit.observations:,} observations of {2**size:,} patterns."
    return text


def basis(fit: Fit) -> str:
    size, sessions = fit.network.size, len(fit.recording.sessions)
    how = f"exactly, over all {2**size:,} patterns" if fit.exact else "by pseudo-likelihood"
    data = f"{fit.observations:,} observations of {counted(size, 'unit')}"
    if sessions > 1 and fit.recording.ordered:
        data += f" in {sessions:,} sessions"
    text = f"Fitted {how}, to {data}. Active is + and inactive is -."
    return f"{text} A ridge of {fit.ridge:g} draws the weights and fields toward zero." if fit.ridge else text


def table(fit: Fit) -> list[Block]:
    names, active = fit.names[:ROWS], (fit.recording.spins[:, :ROWS] > 0).mean(axis=0)
    columns: list[Column] = [
        ("Unit", "l", names),
        ("Active", "r", [f"{part:.1%}" for part in active]),
        ("Field", "r", [f"{field:z.3f}" for field in fit.fields[:ROWS]]),
    ]
    if fit.network.size > _MOST_UNITS_WITH_WEIGHTS:
        return first_rows(columns, fit.network.size, "The fields.")
    for name, weights in zip(names, fit.weights, strict=True):
        columns.append((name, "r", [f"{weight:z.3f}" for weight in weights]))
    return first_rows(columns, fit.network.size, "The fields and weights.")
