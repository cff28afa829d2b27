"""Commands that study many networks."""

from typing import Annotated

import typer

import hopfield
from hopfield.cli.options import Protocol, Rate, Relaxations, deliver
from mads.common.commands.cli import AsJson, Figures, Seed
from mads.common.commands.options import Outputs
from mads.common.sweeps.options import given

Runs = Annotated[int, typer.Option(metavar="N", help="Runs of the experiment, each on a network of its own.")]


def experiment(
    agents: Annotated[int, typer.Option(metavar="N", help="The size of each network.")] = 100,
    runs: Runs = 50,
    protocol: Protocol = None,
    rate: Rate = None,
    relaxations: Relaxations = None,
    readings: Annotated[bool, typer.Option(help="Also run the protocols of the other readings of the paper.")] = True,
    sweep: Annotated[bool, typer.Option("--sweep", help="Also run at other learning rates.")] = False,
    seed: Seed = 0,
    outputs: Outputs = None,
    figures: Figures = None,
    as_json: AsJson = False,
) -> None:
    """Run the paper's experiment; -o draws its four panels."""
    options = given(agents=agents, runs=runs, seed=seed, protocol=protocol, rate=rate, relaxations=relaxations)
    deliver(lambda: hopfield.experiment(readings=readings, sweep=sweep, **options), [], outputs, figures, as_json)


def verify(
    runs: Runs = 50,
    networks: Annotated[int, typer.Option(metavar="N", help="Small networks of each kind to solve exactly.")] = 200,
    seed: Seed = 0,
    outputs: Outputs = None,
    figures: Figures = None,
    as_json: AsJson = False,
) -> None:
    """Test the published claims, and say which hold."""
    result = deliver(lambda: hopfield.verify(seed=seed, runs=runs, networks=networks), [], outputs, figures, as_json)
    if not result.passed:
        raise typer.Exit(1)


def census(
    agents: Annotated[int, typer.Option(metavar="N", help="The size of the networks, up to 8.")],
    seed: Seed = 0,
    outputs: Outputs = None,
    figures: Figures = None,
    as_json: AsJson = False,
) -> None:
    """Examine every complete +-1 network of one size."""
    deliver(lambda: hopfield.census(agents, seed=seed), [], outputs, figures, as_json)
