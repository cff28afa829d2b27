"""`mads design`, `robustness` and `fit`."""

import os
from typing import Annotated, Literal

import typer

import mads
from mads.cli import options
from mads.cli.outputs import check_outputs, deliver
from mads.cli.ranges import Vary, ranges
from mads.common.commands.cli import AsJson, Seed
from mads.common.commands.options import Outputs
from mads.common.errors import InputError
from mads.common.runtime import progress

_MOST_VARIED = 20


def design(
    source: options.Source,
    vary: Vary = None,
    maximise: Annotated[
        str | None,
        typer.Option(
            "--maximise",
            "--maximize",
            metavar="EXPR",
            help="The objective, in probabilities such as X[Stag], variables, parameters, payoff(X), regret(X), "
            "welfare, service_error, unmet and wasted.",
        ),
    ] = None,
    minimise: Annotated[
        str | None, typer.Option("--minimise", "--minimize", metavar="EXPR", help="The same, where less is better.")
    ] = None,
    require: Annotated[
        list[str] | None, typer.Option(metavar="INEQUALITY", help='A requirement, as "X[Stag] > 0.9". Repeatable.')
    ] = None,
    over: Annotated[
        Literal["worst", "mean", "best"],
        typer.Option(
            help="Judge a choice by its worst attractor, by all in proportion to their basins, or by its best."
        ),
    ] = "worst",
    settings: options.Settings = None,
    starts: Annotated[
        int, typer.Option(metavar="N", help="How many orbits confirm the design, and size its basins.")
    ] = 1024,
    time_limit: options.TimeLimit = 120,
    threads: Annotated[int | None, typer.Option(metavar="N", help="[default: all cores]")] = None,
    outputs: Outputs = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Search for the parameters at which play ends best."""
    varied = ranges(vary, least=1, most=_MOST_VARIED)
    check_outputs(outputs)
    with progress.shown():
        result = mads.design(
            options.load(source, settings),
            varied,
            maximise=maximise,
            minimise=minimise,
            require=require or (),
            over=over,
            starts=starts,
            time_limit=time_limit,
            seed=seed,
            threads=threads,
        )
    deliver(result, outputs, as_json)


def robustness(
    source: options.Source,
    vary: Vary = None,
    settings: options.Settings = None,
    starts: Annotated[int, typer.Option(metavar="N", help="How many random starts measure the basins.")] = 1000,
    time_limit: options.TimeLimit = 120,
    outputs: Outputs = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Measure how much change each stable fixed point survives."""
    varied = ranges(vary, most=_MOST_VARIED)
    check_outputs(outputs)
    with progress.shown():
        result = mads.robustness(
            options.load(source, settings), varied, starts=starts, time_limit=time_limit, seed=seed
        )
    deliver(result, outputs, as_json)


def fit(
    source: options.Source,
    counts: Annotated[
        str, typer.Option(metavar="FILE", help="A .csv or .xlsx table with the columns agent, action and count.")
    ],
    vary: Vary = None,
    settings: options.Settings = None,
    time_limit: options.TimeLimit = 120,
    outputs: Outputs = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Estimate parameters from counts of observed actions."""
    varied = ranges(vary, least=1, most=_MOST_VARIED)
    if os.path.realpath(counts) in map(os.path.realpath, outputs or ()):
        raise InputError(f"{counts} is an input, and writing to it would lose it. Choose another name.")
    check_outputs(outputs)
    with progress.shown():
        result = mads.fit(options.load(source, settings), counts, varied, time_limit=time_limit, seed=seed)
    deliver(result, outputs, as_json)


COMMANDS = (design, robustness, fit)
