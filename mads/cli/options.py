"""The arguments that the commands share."""

from typing import TYPE_CHECKING, Annotated

import typer

from mads.common.errors import InputError

if TYPE_CHECKING:
    from mads.models.model import Model

Source = Annotated[str, typer.Argument(metavar="MODEL", help="A built-in name (see `mads games`) or a model file.")]
Settings = Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Set a parameter. Repeatable.")]
Starts = Annotated[
    list[str] | None, typer.Option("--start", metavar="AGENT=P1,P2,...", help="Set an agent's start. Repeatable.")
]
Tolerance = Annotated[float, typer.Option(help="The relative error allowed in each probability, per step.")]
TimeLimit = Annotated[float, typer.Option(metavar="SECONDS", help="When to stop searching, and keep what was found.")]


def assignments(texts: list[str] | None, option: str, example: str) -> dict[str, str]:
    pairs = {}
    for text in texts or []:
        name, _, value = (part.strip() for part in text.rpartition("="))
        if not name or not value:
            raise InputError(f"{option} {text} is not of the form NAME=VALUE. Write it as {option} {example}.")
        pairs[name] = value
    return pairs


def load(source: str, settings: list[str] | None) -> "Model":
    from mads.models.loading import load

    return load(source, **assignments(settings, "--set", "alpha=0.1"))


def starts(texts: list[str] | None) -> dict[str, list[str]]:
    return {name: entries.split(",") for name, entries in assignments(texts, "--start", "X=0.2,0.8").items()}
