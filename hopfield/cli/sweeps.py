"""`hopfield sweep`."""

from pathlib import Path
from typing import Annotated

import typer

from hopfield.cli.options import Probability, Rate, Relaxations, Samples, Steps, read
from mads.common import progress
from mads.common.cli import AsJson, Seed, note, show
from mads.common.errors import InputError, suggest
from mads.common.sweeps.options import Outputs, Plot, Scheduler, Vary, Workers, axes, given

_NETWORK = "A network file, or a kind of random network: games, asymmetric, gaussian, sparse, modular or hebbian."


def sweep(
    network: Annotated[str, typer.Argument(metavar="NETWORK", help=_NETWORK)],
    vary: Vary,
    analysis: Annotated[str, typer.Option(metavar="NAME", help="landscape, minima or learn.")] = "landscape",
    agents: Annotated[int | None, typer.Option(metavar="N", help="The size of a random network.")] = None,
    degree: Annotated[float | None, typer.Option(metavar="K", help="sparse: mean neighbours.")] = None,
    modules: Annotated[int | None, typer.Option(metavar="M", help="modular: groups.")] = None,
    coupling: Annotated[float | None, typer.Option(metavar="W", help="modular: weight between groups.")] = None,
    memories: Annotated[int | None, typer.Option(metavar="P", help="hebbian: patterns to store.")] = None,
    update: Annotated[str | None, typer.Option(metavar="RULE", help="As in `hopfield landscape`.")] = None,
    ties: Annotated[str | None, typer.Option(metavar="RULE", help="As in `hopfield landscape`.")] = None,
    samples: Samples = None,
    reading: Annotated[str | None, typer.Option(metavar="NAME", help="As in `hopfield learn`.")] = None,
    rate: Rate = None,
    relaxations: Relaxations = None,
    steps: Steps = None,
    probability: Probability = None,
    increments: Annotated[int | None, typer.Option(metavar="N", help="As in `hopfield learn`.")] = None,
    output: Outputs = None,
    plot: Plot = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Run an analysis over a grid of sizes, rules, rates or seeds.

    Vary seed, or any option of the network or the analysis. To resume an interrupted sweep, repeat the command.
    """
    from hopfield.networks.generators import KINDS
    from hopfield.studies import sweeping

    if network not in KINDS and not Path(network).suffix:
        raise InputError(f"{network!r} is neither a network file nor a kind of network. {suggest(network, KINDS)}")
    subject = network if network in KINDS else read(Path(network))
    with progress.shown():
        result = sweeping.sweep(
            subject,
            analysis,
            axes(vary),
            seed=seed,
            output=output or (),
            plot=plot,
            workers=workers,
            scheduler=scheduler,
            **given(agents=agents, degree=degree, modules=modules, coupling=coupling, memories=memories),
            **given(update=update, ties=ties, samples=samples, reading=reading, increments=increments),
            **given(rate=rate, relaxations=relaxations, steps=steps, probability=probability),
        )
    for path in output or ():
        note(f"Wrote {path}")
    show(result, as_json)
