"""Commands that take recorded activity, or draw some."""

from pathlib import Path
from typing import Annotated, Any

import typer

import hopfield
from hopfield.cli.options import SUFFIXES, As, NetworkFile, deliver, option, read
from mads.common.commands.cli import AsJson, Figures, Seed, note
from mads.common.commands.options import Outputs
from mads.common.errors import InputError
from mads.common.sweeps.options import given

DataFiles = Annotated[
    list[Path],
    typer.Argument(metavar="DATA...", help="A row for each observation, a column for each unit. A file a session."),
]
Threshold = Annotated[
    str | None, option("LEVEL", "Real data: a unit is active above its mean, its median or a number.")
]
Transpose = Annotated[bool, typer.Option("--transpose", help="The data have a row for each unit.")]
Header = Annotated[
    bool | None,
    typer.Option("--header/--no-header", help="Whether a first row of numbers names the units.", show_default=False),
]
Names = Annotated[Path | None, option("FILE", "The units' names, one in each line.")]
Units = Annotated[str | None, option("A,B,C", "The units of the data to keep.", default="all")]
Unordered = Annotated[bool, typer.Option("--unordered", help="The rows are samples in no order.")]
Subjects = Annotated[str | None, option("COLUMN", "The column that names the subjects.", default="subject")]
Groups = Annotated[Path | None, option("FILE", "A table with the group of each subject or file.")]
By = Annotated[str | None, option("COLUMN", "The column that holds the groups.", default="group")]
Paired = Annotated[bool, typer.Option("--paired", help="Every subject is in every group.")]
Method = Annotated[str | None, option("NAME", "The fit: exact or pseudo-likelihood.", default="exact up to 24 units")]
Ridge = Annotated[float | None, option("R", "Draw fitted weights and fields toward zero. 1 is mild.", default="0")]
Merge = Annotated[float | None, option("DEPTH", "Merge minima whose barrier is lower than this.")]


def fit(
    data: DataFiles,
    threshold: Threshold = None,
    transpose: Transpose = False,
    header: Header = None,
    names: Names = None,
    units: Units = None,
    unordered: Unordered = False,
    subjects: Subjects = None,
    method: Method = None,
    ridge: Ridge = None,
    outputs: Annotated[
        list[Path] | None,
        option(
            "FILE", "The fitted network (.toml), or a page, figure or table of the fit. Repeatable.", "--output", "-o"
        ),
    ] = None,
    figures: Figures = None,
    as_json: AsJson = False,
) -> None:
    """Fit weights and fields to recorded activity."""
    options = reading(threshold, transpose, header, names, units, unordered, subjects)
    options |= given(method=method, ridge=ridge)

    def analyse() -> "hopfield.Fit":
        result = hopfield.fit(data, **options)
        show_notes(result)
        return result

    deliver(analyse, inputs(data, names), outputs, figures, as_json, (".toml", *SUFFIXES))


def sessions(
    data: DataFiles,
    groups: Groups = None,
    by: By = None,
    threshold: Threshold = None,
    transpose: Transpose = False,
    header: Header = None,
    names: Names = None,
    units: Units = None,
    unordered: Unordered = False,
    subjects: Subjects = None,
    method: Method = None,
    ridge: Ridge = None,
    merge: Merge = None,
    outputs: Outputs = None,
    figures: Figures = None,
    as_json: AsJson = False,
) -> None:
    """Give each session's occupancy, dwell times and transitions."""
    options = reading(threshold, transpose, header, names, units, unordered, subjects)
    options |= given(groups=groups, by=by, method=method, ridge=ridge, merge=merge)

    def analyse() -> "hopfield.SessionMeasures":
        result = hopfield.sessions(data, **options)
        show_notes(result.landscape.fit)
        return result

    deliver(analyse, inputs(data, names, groups), outputs, figures, as_json)


def groups(
    data: DataFiles,
    groups: Groups = None,
    by: By = None,
    paired: Paired = False,
    permutations: Annotated[int, option("N", "Permutations of the subjects.")] = 9999,
    threshold: Threshold = None,
    transpose: Transpose = False,
    header: Header = None,
    names: Names = None,
    units: Units = None,
    unordered: Unordered = False,
    subjects: Subjects = None,
    method: Method = None,
    ridge: Ridge = None,
    merge: Merge = None,
    seed: Seed = 0,
    outputs: Outputs = None,
    figures: Figures = None,
    as_json: AsJson = False,
) -> None:
    """Compare groups of subjects, by permuting them."""
    options = reading(threshold, transpose, header, names, units, unordered, subjects)
    options |= given(groups=groups, by=by, method=method, ridge=ridge, merge=merge)

    def analyse() -> "hopfield.GroupComparison":
        result = hopfield.compare_groups(data, paired=paired, permutations=permutations, seed=seed, **options)
        show_notes(result.landscape.fit)
        return result

    deliver(analyse, inputs(data, names, groups), outputs, figures, as_json)


def sample(
    network: NetworkFile,
    observations: Annotated[int, option("N", "Observations of each subject.")],
    subjects: Annotated[int, option("N", "Independent series.")] = 1,
    steps: Annotated[int | None, option("N", "Turns between observations.", default="independent ones")] = None,
    temperature: Annotated[float, option("T", "That of a fit is 1.")] = 1,
    kind: As = None,
    seed: Seed = 0,
    outputs: Annotated[list[Path] | None, option("FILE", "Write the observations (.csv).", "--output", "-o")] = None,
    as_json: AsJson = False,
) -> None:
    """Draw seeded observations from a network, such as a fit."""
    options = given(subjects=subjects, steps=steps, temperature=temperature, seed=seed)
    deliver(
        lambda: hopfield.sample(read(network, kind), observations, **options),
        [network],
        outputs,
        None,
        as_json,
        (".csv",),
    )


def reading(
    threshold: str | None,
    transpose: bool,
    header: bool | None,
    names: Path | None,
    units: str | None,
    unordered: bool,
    subjects: str | None,
) -> dict[str, Any]:
    """Those keywords of `fit` that were given, and that say how to read the data."""
    level: float | str | None = threshold
    if threshold is not None and threshold not in ("mean", "median"):
        try:
            level = float(threshold)
        except ValueError:
            raise InputError(f"--threshold is mean, median or a number, not {threshold!r}.") from None
    chosen = None if units is None else [name.strip() for name in units.split(",")]
    flags = given(transpose=transpose or None, unordered=unordered or None)
    return given(threshold=level, header=header, names=names, units=chosen, subjects=subjects) | flags


def inputs(data: list[Path], *others: Path | None) -> list[Path]:
    """All the files that no output may replace."""
    return [*data, *filter(None, others)]


def show_notes(fitted: "hopfield.Fit") -> None:
    for remark in fitted.recording.notes:
        note(remark)
