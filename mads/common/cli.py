"""What the two commands do alike: options, output and exit statuses."""

import atexit
import gc
import io
import json
import math
import shlex
import sys
from collections.abc import Mapping
from enum import StrEnum
from numbers import Integral, Real
from pathlib import Path
from typing import Annotated, Any

import typer

from mads.common.document import Result
from mads.common.errors import ComputationError, InputError
from mads.common.provenance import version


class FigureFormat(StrEnum):
    pdf = "pdf"
    svg = "svg"
    png = "png"


AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document instead of tables.")]
Seed = Annotated[int, typer.Option(min=0, max=2**63 - 1, metavar="N", help="Seed of every random choice.")]
ReportFile = Annotated[Path, typer.Option("--output", "-o", help="The report to write: .html, .md or .tex.")]
Figures = Annotated[FigureFormat | None, typer.Option(help="Also save each figure beside the report in this format.")]


def new_app(name: str, summary: str) -> typer.Typer:
    app = typer.Typer(
        name=name,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    def print_version(asked: bool) -> None:
        if asked:
            typer.echo(f"mads-hopfield {version()}")
            raise typer.Exit

    @app.callback(help=summary)
    def options(
        asked: Annotated[bool, typer.Option("--version", callback=print_version, help="Print the version.")] = False,
    ) -> None:
        pass

    return app


def run(app: typer.Typer) -> None:
    """Run a command, and turn its failures into a message and an exit status."""
    # Loading sympy and numba makes millions of lasting objects, which the collector would scan again and again.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack the letters of a user's names
    try:
        app()
    except (InputError, ComputationError, MemoryError) as error:
        typer.echo(f"Error: {str(error) or 'Out of memory.'}", err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)


def strict(value: Any) -> Any:
    """Plain JSON data from nested results. What is not finite becomes null."""
    if value is None or isinstance(value, str | bool):
        return value
    if hasattr(value, "tolist"):
        return strict(value.tolist())
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, complex):
        return [strict(value.real), strict(value.imag)]
    if isinstance(value, Mapping):
        return {str(key): strict(item) for key, item in value.items()}
    return [strict(item) for item in value]


def print_json(document: Mapping[str, Any]) -> None:
    typer.echo(json.dumps(strict(document), allow_nan=False))


def show(result: Result, as_json: bool) -> None:
    """Print a result on standard output. Call this after leaving `progress.shown()`."""
    if as_json:
        print_json(result.to_json())
    else:
        from mads.common.render.terminal import print_blocks

        print_blocks(result.blocks())


def command_line() -> str:
    """The running command, as a report quotes it."""
    return shlex.join([Path(sys.argv[0]).stem, *sys.argv[1:]])


def note(message: str) -> None:
    typer.echo(message, err=True)
