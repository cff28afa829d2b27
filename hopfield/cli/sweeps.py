"""`hopfield sweep`."""

from pathlib import Path
from typing import Annotated

import typer

from hopfield.cli.options import (
    As,
    FieldAgent,
    Order,
    Probability,
    Protocol,
    Rate,
    Relaxations,
    Starts,
    Steps,
    Storage,
    Unlearn,
    check_outputs,
    option,
    read,
)
from mads.common.commands.cli import AsJson, Seed, command_line, note, show
from mads.common.errors import InputError, suggest
from mads.common.files.reading import FIGURE_SUFFIXES, REPORT_SUFFIXES
from mads.common.runtime import progress
from mads.common.sweeps.options import Plot, Scheduler, Vary, Workers, axes, given

_NETWORK = "A network file, or a kind of random network: games, asymmetric, gaussian, sparse, modular or hebbian."


def sweep(
    network: Annotated[str, typer.Argument(metavar="NETWORK", help=_NETWORK)],
    vary: Vary,
    analysis: Annotated[
        str, typer.Option(metavar="NAME", help="landscape, minima, learn, thermal or recall.")
    ] = "landscape",
    agents: Annotated[int | None, typer.Option(metavar="N", help="The size of a random network.")] = None,
    degree: Annotated[float | None, typer.Option(metavar="K", help="sparse: mean neighbours.")] = None,
    modules: Annotated[int | None, typer.Option(metavar="M", help="modular: groups.")] = None,
    coupling: Annotated[float | None, typer.Option(metavar="W", help="modular: weight between groups.")] = None,
    memories: Annotated[int | None, typer.Option(metavar="P", help="hebbian: patterns to store.")] = None,
    storage: Storage = None,
    order: Order = None,
    kind: As = None,
    update: Annotated[str | None, typer.Option(metavar="RULE", help="As in `hopfield landscape`.")] = None,
    ties: Annotated[str | None, typer.Option(metavar="RULE", help="As in `hopfield landscape`.")] = None,
    samples: Starts = None,
    protocol: Protocol = None,
    rate: Rate = None,
    relaxations: Relaxations = None,
    steps: Steps = None,
    probability: Probability = None,
    increments: Annotated[int | None, typer.Option(metavar="N", help="As in `hopfield learn`.")] = None,
    unlearn: Unlearn = False,
    field_agent: FieldAgent = False,
    temperature: Annotated[float | None, option("T", "thermal: the temperature.", default="1")] = None,
    noise: Annotated[float | None, option("SHARE", "recall: of agents flipped in the cue.", default="0.1")] = None,
    within: Annotated[float | None, option("SHARE", "recall: of agents that may stay wrong.", default="0")] = None,
    output: Annotated[
        list[Path] | None,
        option(
            "FILE",
            "Write the results (.nc, .csv), a figure (.png, .svg, .pdf) or a page. Repeatable.",
            "--output",
            "-o",
        ),
    ] = None,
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

    if network not in KINDS and not (Path(network).suffix or Path(network).is_file()):
        raise InputError(f"{network!r} is neither a network file nor a kind of network. {suggest(network, KINDS)}")
    pages = [path for path in output or () if path.suffix.lower() in REPORT_SUFFIXES]
    sources = [] if network in KINDS else [Path(network)]
    check_outputs(pages, sources, REPORT_SUFFIXES)
    subject = network if network in KINDS else read(Path(network), kind)
    with progress.shown():
        result = sweeping.sweep(
            subject,
            analysis,
            axes(vary),
            seed=seed,
            output=[path for path in output or () if path not in pages],
            plot=plot if not pages or any(path.suffix.lower() in FIGURE_SUFFIXES for path in output or ()) else None,
            workers=workers,
            scheduler=scheduler,
            **given(agents=agents, degree=degree, modules=modules, coupling=coupling, memories=memories),
            **given(update=update, ties=ties, samples=samples, protocol=protocol, increments=increments),
            **given(storage=storage, order=order, temperature=temperature, noise=noise, within=within),
            **given(unlearn=unlearn or None, field_agent=field_agent or None),
            **given(rate=rate, relaxations=relaxations, steps=steps, probability=probability),
        )
        for page in pages:
            from hopfield.reporting.sweep_report import sweep_document
            from mads.common.documents.render.output import write_document

            write_document(sweep_document(result, plot, command_line()), page)
    for path in output or ():
        note(f"Wrote {path}")
    show(result, as_json)
