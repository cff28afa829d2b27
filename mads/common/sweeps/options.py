"""What `mads sweep` and `hopfield sweep` share on the command line."""

from pathlib import Path
from typing import Annotated, Any

import typer

from mads.common.errors import InputError

Vary = Annotated[
    list[str],
    typer.Option(
        "--vary",
        metavar="NAME=VALUES",
        help="An axis: LOW:HIGH:COUNT, LOW:HIGH:COUNT:log, A,B,C or, for whole numbers, FIRST:LAST. Repeatable.",
    ),
]
Outputs = Annotated[
    list[Path] | None, typer.Option("--output", "-o", help="Write .nc or .csv, or draw .pdf, .svg or .png. Repeatable.")
]
Plot = Annotated[str | None, typer.Option(metavar="QUANTITY", help="What figures show.", show_default="the first")]
Workers = Annotated[int | None, typer.Option(metavar="N", help="Local processes.", show_default="one a core")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this dask.distributed cluster.")]


def axes(texts: list[str]) -> dict[str, str]:
    varied = {}
    for text in texts:
        name, _, values = (part.strip() for part in text.rpartition("="))
        if not name or not values:
            raise InputError(f"--vary {text} is not of the form NAME=VALUES. Write it as --vary seed=0:9.")
        if name in varied:
            raise InputError(f"--vary names '{name}' twice. Give all its values at once, as A,B,C.")
        varied[name] = values
    return varied


def given(**options: Any) -> dict[str, Any]:
    """The options that the user typed."""
    return {name: value for name, value in options.items() if value is not None}
