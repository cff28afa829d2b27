"""`mads simulate`."""

from typing import Annotated

import typer

import mads
from mads.cli import options
from mads.cli.outputs import check_outputs, deliver
from mads.common.commands.cli import AsJson, Seed
from mads.common.commands.options import Outputs
from mads.common.runtime import progress


def simulate(
    source: options.Source,
    until: Annotated[float, typer.Option(metavar="T", help="The final time; for a map, the number of steps.")],
    settings: options.Settings = None,
    starts: options.Starts = None,
    samples: Annotated[
        int | None, typer.Option(help="How many times to record. [default: 1001; fewer if large]")
    ] = None,
    tolerance: options.Tolerance = 1e-10,
    outputs: Outputs = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Follow one orbit."""
    check_outputs(outputs)
    with progress.shown():
        model = options.load(source, settings)
        orbit = mads.simulate(
            model, until, tolerance=tolerance, samples=samples, start=options.starts(starts), seed=seed
        )
    deliver(orbit, outputs, as_json)


COMMANDS = (simulate,)
