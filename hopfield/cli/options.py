"""Options and steps that several commands share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from mads.common.commands.cli import FigureFormat, command_line, note, show
from mads.common.commands.delivery import hand_over
from mads.common.errors import InputError
from mads.common.files.outputs import check_output, keep_inputs
from mads.common.files.reading import FIGURE_SUFFIXES, REPORT_SUFFIXES
from mads.common.results import Result
from mads.common.runtime import progress

if TYPE_CHECKING:
    from hopfield.networks.network import Network

Found = TypeVar("Found", bound=Result)
SUFFIXES = (*REPORT_SUFFIXES, *FIGURE_SUFFIXES, ".csv")
_SUITS = "suits the network"


def option(metavar: str, text: str, *names: str, default: str | bool = True) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, show_default=default)


NetworkFile = Annotated[
    Path, typer.Argument(metavar="NETWORK", help="A matrix of weights, a list of links, a problem or a .toml file.")
]
As = Annotated[
    str | None, option("KIND", "Read the file as ising, qubo, symmetric-qubo, maxcut or regulatory.", "--as")
]
Update = Annotated[str, option("RULE", "Who moves: random, steepest, sweep or synchronous.")]
Ties = Annotated[str, option("RULE", "What an indifferent agent does: stay, plus or coin.")]
Starts = Annotated[int | None, option("N", "Estimate from N random starts, instead of from all states.", "--starts")]

Protocol = Annotated[
    str | None,
    option(
        "NAME",
        "When agents learn: mutual, one-sided, at-end, continuous, brief, every-update or slow-limit.",
        default="mutual",
    ),
]
Rate = Annotated[float | None, option("R", "A weight's change in one lesson. A negative one unlearns.", default=_SUITS)]
Relaxations = Annotated[int | None, option("N", "Relaxations with learning.", default=_SUITS)]
Steps = Annotated[int | None, option("N", "Steps in a relaxation.", default=_SUITS)]
Probability = Annotated[float | None, option("P", "Chance of a lesson after an update.", default="0.0001")]
Increments = Annotated[int | None, option("N", "Exact landscapes that the slow limit is built from.", default="100")]
Unlearn = Annotated[
    bool, typer.Option("--unlearn", help="Weaken the attractors that are visited, at a rate that suits.")
]
FieldAgent = Annotated[bool, typer.Option("--field-agent", help="Learn with the fields as one more agent.")]
Runs = Annotated[int | None, option("N", "Runs of learning.", default="40")]

Storage = Annotated[str | None, option("RULE", "hebbian: hebb, storkey or pseudo-inverse.", default="hebb")]
Order = Annotated[int | None, option("K", "hebbian: above 2, a dense memory of this order.", default="2")]


def read(path: Path, kind: str | None = None, hint: str = "") -> "Network":
    """`hint` is a further remedy, for a table that may hold something other than a network."""
    from hopfield.networks.files import load

    try:
        network = load(path, kind)
    except InputError as error:
        if not hint or kind or path.suffix.lower() == ".toml" or not path.is_file():
            raise
        raise InputError(f"{error} {hint}") from None
    for remark in network.notes:
        note(f"{path}: {remark}")
    return network


def check_outputs(outputs: Sequence[Path], sources: Sequence[Path], suffixes: tuple[str, ...]) -> None:
    keep_inputs(outputs, sources)
    for output in outputs:
        check_output(output, suffixes)


def deliver(
    analyse: Callable[[], Found],
    sources: Sequence[Path],
    outputs: Sequence[Path] | None,
    figures: FigureFormat | None,
    as_json: bool,
    suffixes: tuple[str, ...] = SUFFIXES,
) -> Found:
    """Check the outputs, run an analysis, write them, and print its result. A .toml file gets the result's network."""
    outputs = outputs or ()
    check_outputs(outputs, sources, suffixes)
    if figures and not any(output.suffix.lower() in REPORT_SUFFIXES for output in outputs):
        raise InputError("--figures saves figures beside a page. Name the page with -o, as in -o report.html.")
    with progress.shown():
        result: Any = analyse()

    def write(output: Path) -> None:
        if output.suffix.lower() == ".toml":
            from hopfield.networks.files import save

            save(result.network, output)
        else:
            from hopfield.reporting.results import save_page

            save_page(result, output, figures and figures.value, command=command_line())

    # The network first: it holds the work, and the rest can be drawn again.
    hand_over(sorted(outputs, key=lambda path: path.suffix.lower() != ".toml"), write, lambda: show(result, as_json))
    return result
