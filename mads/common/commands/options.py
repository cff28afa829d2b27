"""Options that mean the same in both commands."""

from pathlib import Path
from typing import Annotated

import typer

from mads.common.errors import InputError

Settings = Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Set a parameter. Repeatable.")]
Outputs = Annotated[
    list[Path] | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Write a page (.html, .md, .tex), a figure (.png, .svg, .pdf) or a table (.csv). Repeatable.",
    ),
]


def assignments(texts: list[str] | None, option: str, example: str) -> dict[str, str]:
    pairs = {}
    for text in texts or []:
        # A parameter's value may hold a comparison, and an agent's name may hold anything.
        name, _, value = map(str.strip, text.partition("=") if option == "--set" else text.rpartition("="))
        if not name or not value:
            raise InputError(f"{option} {text} is not of the form NAME=VALUE. Write it as {option} {example}.")
        pairs[name] = value
    return pairs
