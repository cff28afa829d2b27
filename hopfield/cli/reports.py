"""The report, which takes a network or recorded data."""

from pathlib import Path
from typing import Annotated

import typer

import hopfield
from hopfield.cli.options import (
    FieldAgent,
    Increments,
    Probability,
    Protocol,
    Rate,
    Relaxations,
    Runs,
    Starts,
    Steps,
    Unlearn,
    deliver,
    option,
    read,
)
from hopfield.cli.recordings import (
    By,
    Groups,
    Header,
    Merge,
    Method,
    Names,
    Paired,
    Ridge,
    Subjects,
    Threshold,
    Transpose,
    Units,
    Unordered,
    inputs,
    reading,
    show_notes,
)
from mads.common.commands.cli import AsJson, Figures, ReportFile, Seed
from mads.common.errors import InputError
from mads.common.files.reading import REPORT_SUFFIXES
from mads.common.results import Result
from mads.common.sweeps.options import given


def report(
    sources: Annotated[
        list[Path], typer.Argument(metavar="NETWORK | DATA...", help="A network, or the sessions of a recording.")
    ],
    output: ReportFile,
    kind: Annotated[str | None, option("KIND", "Read the file as a problem, as regulatory or as data.", "--as")] = None,
    learn: Annotated[bool, typer.Option("--learn", help="Let a memory learn too.")] = False,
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
    header: Header = None,
    names: Names = None,
    units: Units = None,
    unordered: Unordered = False,
    subjects: Subjects = None,
    groups: Groups = None,
    by: By = None,
    paired: Paired = False,
    method: Method = None,
    ridge: Ridge = None,
    merge: Merge = None,
    resamples: Annotated[int | None, option("N", "Data: fits in the bootstrap.", default="200")] = None,
    block: Annotated[
        int | None, option("N", "Data: observations in one of its blocks.", default="suits the data")
    ] = None,
    seed: Seed = 0,
    figures: Figures = None,
    as_json: AsJson = False,
) -> None:
    """Report on a network and its learning, a memory, or data.

    A long table of 0 and 1, or of -1 and 1, is taken as data. So is any file that comes with an option for data.
    With --groups or --by, the report compares groups of subjects.
    """
    for_groups = given(groups=groups, by=by, paired=paired or None)
    for_data = reading(threshold, transpose, header, names, units, unordered, subjects) | for_groups
    for_data |= given(method=method, ridge=ridge, merge=merge, resamples=resamples, block=block)
    for_network = given(runs=runs, update=update, ties=ties, samples=samples, stages=stages, increments=increments)
    for_network |= given(protocol=protocol, rate=rate, relaxations=relaxations, steps=steps, probability=probability)
    for_network |= given(learn=learn or None, unlearn=unlearn or None, field_agent=field_agent or None)

    def analyse() -> Result:
        from hopfield.recordings.reading.sessions import is_recording

        if not (kind == "data" or for_data or len(sources) > 1 or (kind is None and is_recording(sources[0]))):
            network = read(sources[0], kind, hint="If the file holds recorded activity, add --as data.")
            return hopfield.report(network, seed=seed, **for_network)
        _refuse_on_data(list(for_network) if kind in (None, "data") else ["as"])
        if for_groups:
            for_data.setdefault("resamples", None)  # a page shows how sure each minimum is
            comparison = hopfield.compare_groups(sources, seed=seed, **for_data)
            show_notes(comparison.landscape.fit)
            return comparison
        landscape = hopfield.data_landscape(sources, seed=seed, **for_data)
        show_notes(landscape.fit)
        return landscape

    deliver(analyse, inputs(sources, names, groups), [output], figures, as_json, REPORT_SUFFIXES)


def _refuse_on_data(keywords: list[str]) -> None:
    if keywords:
        name = keywords[0].replace("_", "-").replace("samples", "starts")
        raise InputError(
            f"--{name} applies to one network, and this is a report on data. Leave it out, "
            "or save the fit with 'hopfield fit DATA -o NETWORK.toml' and report on that."
        )
