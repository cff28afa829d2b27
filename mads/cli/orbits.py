"""`mads simulate`."""

from pathlib import Path
from typing import Annotated

import typer

import mads
from mads.cli import options
from mads.common import progress
from mads.common.cli import AsJson, Seed, note, show
from mads.common.files import check_output


def simulate(
    source: options.Source,
    until: Annotated[float, typer.Option(metavar="T", help="The final time; for a map, the number of steps.")],
    settings: options.Settings = None,
    starts: options.Starts = None,
    samples: Annotated[
        int | None, typer.Option(help="How many times to record. [default: 1001; fewer if large]")
    ] = None,
    tolerance: options.Tolerance = 1e-10,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write the orbit to this .csv file.")] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Follow one orbit."""
    if output:
        check_output(output, (".csv",))
    with progress.shown():
        model = options.load(source, settings)
        orbit = mads.simulate(
            model, until, tolerance=tolerance, samples=samples, start=options.starts(starts), seed=seed
        )
    if output:
        orbit.to_csv(output)
        note(f"Wrote {output}")
    show(orbit, as_json)


COMMANDS = (simulate,)
