"""Commands on the user's own networks."""

from pathlib import Path
from typing import Annotated

import typer

import hopfield
from hopfield.cli.options import (
    Increments,
    NetworkFile,
    Probability,
    Rate,
    Reading,
    Relaxations,
    Samples,
    Steps,
    Ties,
    Update,
    check_network_output,
    check_report_output,
    read,
    write_report,
)
from mads.common import progress
from mads.common.cli import AsJson, Figures, ReportFile, Seed, command_line, note, show


def report(
    network: NetworkFile,
    output: ReportFile,
    update: Update = "random",
    ties: Ties = "stay",
    samples: Samples = None,
    reading: Reading = "both-ends",
    rate: Rate = None,
    relaxations: Relaxations = None,
    steps: Steps = None,
    probability: Probability = None,
    increments: Increments = 100,
    stages: Annotated[int | None, typer.Option(metavar="N", help="Landscapes to measure during learning.")] = None,
    seed: Seed = 0,
    figures: Figures = None,
    as_json: AsJson = False,
) -> None:
    """Report on the landscape, learning, and the landscape again."""
    check_report_output(output, figures)
    loaded = read(network)
    schedule = {"rate": rate, "relaxations": relaxations, "steps": steps, "probability": probability}
    with progress.shown():
        result = hopfield.report(
            loaded,
            update=update,
            ties=ties,
            samples=samples,
            seed=seed,
            stages=stages,
            reading=reading,
            increments=increments,
            **schedule,
        )
    write_report(result.document(command_line()), output, figures)
    show(result, as_json)


def landscape(
    network: NetworkFile,
    update: Update = "random",
    ties: Ties = "stay",
    start: Annotated[str | None, typer.Option(metavar="STATE", help="Start from this state, such as +-+-.")] = None,
    fractions: Annotated[bool, typer.Option("--fractions", help="Add exact fractions (up to 14 agents).")] = False,
    samples: Samples = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """List every attractor with its basin."""
    loaded = read(network)
    with progress.shown():
        result = hopfield.landscape(
            loaded, update=update, ties=ties, start=start, fractions=fractions, samples=samples, seed=seed
        )
    show(result, as_json)


def minima(network: NetworkFile, as_json: AsJson = False) -> None:
    """List the states that no flip improves (to 50 agents)."""
    loaded = read(network)
    with progress.shown():
        result = hopfield.minima(loaded)
    show(result, as_json)


def barriers(network: NetworkFile, as_json: AsJson = False) -> None:
    """List the energy barriers between minima."""
    loaded = read(network)
    with progress.shown():
        result = hopfield.barriers(loaded)
    show(result, as_json)


def state(
    network: NetworkFile,
    at: Annotated[str, typer.Option(metavar="STATE", help="The state, such as +-+-.")],
    as_json: AsJson = False,
) -> None:
    """Show each agent's utility in one state."""
    show(hopfield.game(read(network), at), as_json)


def learn(
    network: NetworkFile,
    output: Annotated[Path, typer.Option("--output", "-o", help="The .toml file for the learned network.")],
    reading: Reading = "both-ends",
    rate: Rate = None,
    relaxations: Relaxations = None,
    steps: Steps = None,
    probability: Probability = None,
    increments: Increments = 100,
    ties: Ties = "stay",
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Let a network learn, and save it."""
    check_network_output(output, network)
    loaded = read(network)
    with progress.shown():
        result = hopfield.learn(
            loaded,
            seed=seed,
            reading=reading,
            rate=rate,
            relaxations=relaxations,
            steps=steps,
            probability=probability,
            ties=ties,
            increments=increments,
        )
    hopfield.save(result.network, output)
    note(f"Wrote {output}")
    show(result, as_json)


def compare(
    before: Annotated[Path, typer.Argument(metavar="BEFORE", help="The network whose weights score both.")],
    after: Annotated[Path, typer.Argument(metavar="AFTER", help="The changed network.")],
    update: Update = "random",
    ties: Ties = "stay",
    flows: Annotated[bool, typer.Option("--flows", help="Also trace where the largest basins went.")] = False,
    samples: Samples = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """List the attractors kept, lost and created."""
    networks = read(before), read(after)
    with progress.shown():
        result = hopfield.compare(*networks, update=update, ties=ties, samples=samples, seed=seed, flows=flows)
    show(result, as_json)
