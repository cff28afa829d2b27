"""`mads fixed-points`."""

from typing import Annotated

import typer

import mads
from mads.cli import options
from mads.common import progress
from mads.common.cli import AsJson, Seed, show


def fixed_points(
    source: options.Source,
    settings: options.Settings = None,
    faces: Annotated[bool, typer.Option("--faces", help="Also search the faces of agents with alpha > 0.")] = False,
    time_limit: options.TimeLimit = 60,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Find the fixed points and their stability."""
    with progress.shown():
        result = mads.fixed_points(options.load(source, settings), faces=faces, time_limit=time_limit, seed=seed)
    show(result, as_json)


COMMANDS = (fixed_points,)
