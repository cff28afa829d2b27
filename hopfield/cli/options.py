"""Options and steps that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mads.common.cli import FigureFormat, note
from mads.common.errors import InputError
from mads.common.files import REPORT_SUFFIXES, check_output

if TYPE_CHECKING:
    from hopfield.networks.network import Network
    from mads.common.document import Document

_SUITS = "suits the network"

NetworkFile = Annotated[
    Path, typer.Argument(metavar="NETWORK", help="Weights as .csv, .xlsx, .npy or .toml, or an edge list.")
]
Update = Annotated[str, typer.Option(metavar="RULE", help="Who moves: random, steepest, sweep or synchronous.")]
Ties = Annotated[str, typer.Option(metavar="RULE", help="What an indifferent agent does: stay, plus or coin.")]
Samples = Annotated[int | None, typer.Option(metavar="N", help="Estimate basins from N runs, instead of all states.")]
Reading = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        help="When agents learn: both-ends, one-end, relaxation-end, literal or every-update. "
        "For one small network, also slow-limit.",
    ),
]
Rate = Annotated[float | None, typer.Option(metavar="R", help="A weight's change in one lesson.", show_default=_SUITS)]
Relaxations = Annotated[int | None, typer.Option(metavar="N", help="Relaxations with learning.", show_default=_SUITS)]
Steps = Annotated[int | None, typer.Option(metavar="N", help="Steps in a relaxation.", show_default=_SUITS)]
Probability = Annotated[
    float | None, typer.Option(metavar="P", help="Chance of a lesson after an update.", show_default="0.0001")
]
Increments = Annotated[int, typer.Option(metavar="N", help="Exact landscapes that the slow limit is built from.")]
OptionalReport = Annotated[
    Path | None, typer.Option("--output", "-o", help="Also write a report with figures: .html, .md or .tex.")
]


def read(path: Path) -> "Network":
    from hopfield.networks.files import load

    network = load(path)
    for remark in network.notes:
        note(f"{path}: {remark}")
    return network


def check_network_output(output: Path, source: Path | None = None) -> None:
    check_output(output, (".toml",))
    if source and source.exists() and output.exists() and output.samefile(source):
        raise InputError(f"{output} is the input, and would be overwritten. Choose another name.")


def check_report_output(output: Path | None, figures: FigureFormat | None) -> None:
    if output:
        check_output(output, REPORT_SUFFIXES)
    elif figures:
        raise InputError("--figures saves figures beside a report. Name the report with -o, as in -o report.html.")


def write_report(document: "Document", output: Path, figures: FigureFormat | None) -> None:
    from mads.common import progress
    from mads.common.render.output import write_document

    with progress.shown():
        write_document(document, output, figures and figures.value)
    note(f"Wrote {output}")
