"""`mads lyapunov`."""

from typing import Annotated

import typer

from mads.cli import options
from mads.common import progress
from mads.common.cli import AsJson, Seed, show

Until = Annotated[float, typer.Option(metavar="T", help="How long to measure, after the transient.")]
Transient = Annotated[float, typer.Option(metavar="T0", help="How long to let the orbit settle first.")]


def lyapunov(
    source: options.Source,
    until: Until = 10_000,
    transient: Transient = 0,
    settings: options.Settings = None,
    starts: options.Starts = None,
    count: Annotated[
        int | None, typer.Option(help="How many leading exponents. [default: all; 3 above 24 dimensions]")
    ] = None,
    tolerance: options.Tolerance = 1e-10,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Measure an orbit's Lyapunov exponents, and name its long-run behaviour."""
    from mads.analysis.chaos.exponents import lyapunov

    with progress.shown():
        model, start = options.load(source, settings), options.starts(starts)
        result = lyapunov(model, until, transient, tolerance=tolerance, count=count, start=start, seed=seed)
    show(result, as_json)


COMMANDS = (lyapunov,)
