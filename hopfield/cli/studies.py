"""Commands that study many networks."""

from pathlib import Path
from typing import Annotated

import typer

import hopfield
from hopfield.cli.options import (
    OptionalReport,
    Rate,
    Reading,
    Relaxations,
    check_report_output,
    write_report,
)
from mads.common import progress
from mads.common.cli import AsJson, FigureFormat, Figures, Seed, command_line, show

Runs = Annotated[int, typer.Option(metavar="N", help="Runs of the experiment, each on a network of its own.")]


def _finish(
    result: "hopfield.Experiment | hopfield.Verification | hopfield.Census",
    output: Path | None,
    figures: FigureFormat | None,
    as_json: bool,
) -> None:
    if output:
        from hopfield.reporting.study_reports import study_document

        write_report(study_document(result, command_line()), output, figures)
    show(result, as_json)


def experiment(
    agents: Annotated[int, typer.Option(metavar="N", help="The size of each network.")] = 100,
    runs: Runs = 50,
    reading: Reading = "both-ends",
    rate: Rate = None,
    relaxations: Relaxations = None,
    readings: Annotated[bool, typer.Option(help="Also run the other readings of the paper's text.")] = True,
    sweep: Annotated[bool, typer.Option("--sweep", help="Also run at other learning rates.")] = False,
    seed: Seed = 0,
    output: OptionalReport = None,
    figures: Figures = None,
    as_json: AsJson = False,
) -> None:
    """Run the paper's experiment; -o draws its four panels."""
    check_report_output(output, figures)
    with progress.shown():
        result = hopfield.experiment(
            agents=agents,
            runs=runs,
            seed=seed,
            reading=reading,
            rate=rate,
            relaxations=relaxations,
            readings=readings,
            sweep=sweep,
        )
    _finish(result, output, figures, as_json)


def verify(
    runs: Runs = 50,
    networks: Annotated[int, typer.Option(metavar="N", help="Small networks of each kind to solve exactly.")] = 200,
    seed: Seed = 0,
    output: OptionalReport = None,
    figures: Figures = None,
    as_json: AsJson = False,
) -> None:
    """Test the published claims, and say which hold."""
    check_report_output(output, figures)
    with progress.shown():
        result = hopfield.verify(seed=seed, runs=runs, networks=networks)
    _finish(result, output, figures, as_json)
    if not result.passed:
        raise typer.Exit(1)


def census(
    agents: Annotated[int, typer.Option(metavar="N", help="The size of the networks, up to 8.")],
    seed: Seed = 0,
    output: OptionalReport = None,
    figures: Figures = None,
    as_json: AsJson = False,
) -> None:
    """Examine every complete +-1 network of one size."""
    check_report_output(output, figures)
    with progress.shown():
        result = hopfield.census(agents, seed=seed)
    _finish(result, output, figures, as_json)
