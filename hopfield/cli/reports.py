"""Commands that take recorded data, and the report, which takes data or a network."""

from pathlib import Path
from typing import Annotated, Any

import typer

import hopfield
from hopfield.cli.options import (
    SUFFIXES,
    FieldAgent,
    Increments,
    Method,
    Probability,
    Protocol,
    Rate,
    Relaxations,
    Ridge,
    Runs,
    Starts,
    Steps,
    Threshold,
    Transpose,
    Units,
    Unlearn,
    deliver,
    fitting,
    option,
    read,
)
from mads.common.commands.cli import AsJson, Figures, ReportFile, Seed, note
from mads.common.errors import InputError
from mads.common.files.reading import REPORT_SUFFIXES
from mads.common.sweeps.options import given


def fit(
    data: Annotated[
        list[Path],
        typer.Argument(metavar="DATA...", help="A row for each observation, a column for each unit. A file a session."),
    ],
    threshold: Threshold = None,
    transpose: Transpose = False,
    units: Units = None,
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
    options = fitting(threshold, transpose, units, method, ridge)
    deliver(lambda: _noted(hopfield.fit(data, **options)), data, outputs, figures, as_json, (".toml", *SUFFIXES))


def report(
    sources: Annotated[
        list[Path], typer.Argument(metavar="NETWORK | DATA...", help="A network, or the sessions of a recording.")
    ],
    output: ReportFile,
    kind: Annotated[str | None, option("KIND", "Read the file as ising, qubo, maxcut or data.", "--as")] = None,
    runs: Runs = None,
    update: Annotated[str | None, option("RULE", "As in `hopfield landscape`.")] = None,
    ties: Annotated[str | None, option("RULE", "As in `hopfield landscape`.")] = None,
    samples: Starts = None,
    protocol: Protocol = None,
    rate: Rate = None,
    relaxations: Relaxations = None,
    steps: Steps = None,
    probability: Probability = None,
    increments: Increments = None,
    unlearn: Unlearn = False,
    field_agent: FieldAgent = False,
    stages: Annotated[int | None, option("N", "Landscapes to measure during learning.")] = None,
    threshold: Threshold = None,
    transpose: Transpose = False,
    units: Units = None,
    method: Method = None,
    ridge: Ridge = None,
    merge: Annotated[float | None, option("DEPTH", "Data: merge minima whose barrier is lower than this.")] = None,
    resamples: Annotated[int | None, option("N", "Data: fits in the bootstrap.", default="200")] = None,
    block: Annotated[
        int | None, option("N", "Data: observations in one of its blocks.", default="suits the data")
    ] = None,
    seed: Seed = 0,
    figures: Figures = None,
    as_json: AsJson = False,
) -> None:
    """Report on a network and its learning, or on recorded data.

    A long table of 0 and 1, or of -1 and 1, is taken as data. So is any file that comes with an option for data.
    """
    for_data = fitting(threshold, transpose, units, method, ridge) | given(
        merge=merge, resamples=resamples, block=block
    )
    for_network = given(runs=runs, update=update, ties=ties, samples=samples, stages=stages, increments=increments)
    for_network |= given(protocol=protocol, rate=rate, relaxations=relaxations, steps=steps, probability=probability)
    for_network |= given(unlearn=unlearn or None, field_agent=field_agent or None)

    def analyse() -> "hopfield.Report | hopfield.DataLandscape":
        from hopfield.recordings.recording import is_recording

        if not (kind == "data" or for_data or len(sources) > 1 or (kind is None and is_recording(sources[0]))):
            network = read(sources[0], kind, hint="If the file holds recorded activity, add --as data.")
            return hopfield.report(network, seed=seed, **for_network)
        if strays := [*for_network, *["as"] * (kind not in (None, "data"))]:
            name = strays[0].replace("_", "-").replace("samples", "starts")
            raise InputError(
                f"--{name} applies to one network, and this is a report on data. Leave it out, "
                "or save the fit with 'hopfield fit DATA -o NETWORK.toml' and report on that."
            )
        result = hopfield.data_landscape(sources, seed=seed, **for_data)
        _noted(result.fit)
        return result

    deliver(analyse, sources, [output], figures, as_json, REPORT_SUFFIXES)


def _noted(result: "hopfield.Fit") -> Any:
    for remark in result.recording.notes:
        note(remark)
    return result
