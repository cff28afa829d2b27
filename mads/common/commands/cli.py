"""What the two commands do alike: options, output and exit statuses."""

import atexit
import errno
import functools
import gc
import inspect
import io
import os
import shlex
import sys
from collections.abc import Callable, Mapping
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from mads.common.errors import ComputationError, InputError
from mads.common.files import outputs
from mads.common.provenance import version
from mads.common.results import Result
from mads.common.strict_json import json_pieces


class FigureFormat(StrEnum):
    pdf = "pdf"
    svg = "svg"
    png = "png"


AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document instead of tables.")]
Seed = Annotated[int, typer.Option(min=0, max=2**63 - 1, metavar="N", help="Seed of every random choice.")]
ReportFile = Annotated[Path, typer.Option("--output", "-o", help="The report to write: .html, .md or .tex.")]
Figures = Annotated[FigureFormat | None, typer.Option(help="Also save each figure beside the report in this format.")]


_FORCE = Annotated[
    bool, typer.Option("--force", help="Replace a file that holds edits, other content or another long computation.")
]
_WRITE_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EPIPE, errno.EBADF, errno.EIO)


class _App(typer.Typer):
    def command(self, *arguments: Any, **options: Any) -> Callable[[Any], Any]:
        register = super().command(*arguments, **options)
        return lambda command: register(_with_force(command))


def _with_force(command: Callable[..., None]) -> Callable[..., None]:
    """Give --force to a command that has the parameter `output` or `outputs`."""
    signature = inspect.signature(command)
    if {"output", "outputs"}.isdisjoint(signature.parameters):
        return command

    @functools.wraps(command)
    def extended(force: bool, **others: Any) -> None:
        with outputs.written_by(command_line(), force):
            command(**others)

    option = inspect.Parameter("force", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=_FORCE)
    vars(extended)["__signature__"] = signature.replace(parameters=[*signature.parameters.values(), option])
    extended.__annotations__ = command.__annotations__ | {"force": _FORCE}
    return extended


def new_app(name: str, summary: str) -> typer.Typer:
    app = _App(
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
    # Loading the libraries makes most of a million lasting objects, which the collector would scan to no purpose.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack the letters of a user's names
    try:
        if sys.stdout is None:
            raise OSError(errno.EBADF, "it is closed")
        try:
            app(prog_name=app.info.name)
        finally:
            sys.stdout.flush()
    except (InputError, ComputationError, MemoryError) as error:
        _fail(str(error) or "Out of memory.", 2 if isinstance(error, InputError) else 1)
    except OSError as error:
        if error.filename or error.errno not in _WRITE_FAULTS:  # our own files explain their faults themselves
            _fail(f"The system refused: {error}.", 1)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would try again as it exits
        _fail(f"Cannot write to standard output: {error.strerror}. Send it elsewhere.", 1)


def _fail(message: str, status: int) -> NoReturn:
    note(f"Error: {message}")
    sys.exit(status)


def print_json(document: Mapping[str, Any]) -> None:
    sys.stdout.writelines(json_pieces(document))
    sys.stdout.write("\n")
    sys.stdout.flush()


def show(result: Result, as_json: bool) -> None:
    """Print a result on standard output. Call this after leaving `progress.shown()`."""
    if as_json:
        print_json(result.as_record())
    else:
        from mads.common.documents.render.terminal import print_blocks

        print_blocks(result.blocks())


def command_line() -> str:
    """The running command, as a report quotes it."""
    program = Path(sys.argv[0])
    name = program.parent.name if program.stem == "__main__" else program.stem
    return shlex.join([name, *(word for word in sys.argv[1:] if word != "--force")])


def note(message: str) -> None:
    typer.echo(message, err=True)
