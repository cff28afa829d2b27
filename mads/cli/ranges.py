"""The option `--vary NAME=LOW:HIGH`."""

from typing import Annotated

import typer

from mads.common.errors import InputError

Vary = Annotated[
    list[str] | None, typer.Option("--vary", metavar="NAME=LOW:HIGH", help="A parameter to vary, and its range.")
]


def ranges(texts: list[str] | None, least: int = 0, most: int = 2) -> dict[str, tuple[str, str]]:
    """Each parameter's ends as typed. The analyses read them as they read any number, so 1/3 is allowed."""
    found = {}
    for text in texts or []:
        name, _, ends = (part.strip() for part in text.partition("="))
        low, _, high = (part.strip() for part in ends.partition(":"))
        if not (name and low and high) or ":" in high:
            raise InputError(f"--vary {text} is not of the form NAME=LOW:HIGH. Write it as --vary alpha=0.1:1.")
        if name in found:
            raise InputError(f"--vary names '{name}' twice. Give each parameter one range.")
        found[name] = low, high
    if len(found) < least:
        raise InputError("Say which parameter to vary, as --vary alpha=0.1:1.")
    if len(found) > most:
        raise InputError(f"--vary is given {len(found)} times, and the limit here is {most}. Fix the rest with --set.")
    return found
