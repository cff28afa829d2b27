"""`mads fixed-points`."""

from typing import Annotated

import typer

import mads
from mads.cli import options
from mads.cli.outputs import check_outputs, deliver
from mads.common.commands.cli import AsJson, Seed
from mads.common.commands.options import Outputs
from mads.common.runtime import progress


def fixed_points(
    source: options.Source,
    settings: options.Settings = None,
    faces: Annotated[bool, typer.Option("--faces", help="Also search the faces of agents with alpha > 0.")] = False,
    time_limit: options.TimeLimit = 60,
    outputs: Outputs = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Find the fixed points and their stability."""
    check_outputs(outputs)
    with progress.shown():
        result = mads.fixed_points(options.load(source, settings), faces=faces, time_limit=time_limit, seed=seed)
    deliver(result, outputs, as_json)


COMMANDS = (fixed_points,)
