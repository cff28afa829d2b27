"""Commands that let a network learn."""

from pathlib import Path
from typing import Annotated

import typer

import hopfield
from hopfield.cli.options import (
    SUFFIXES,
    As,
    FieldAgent,
    Increments,
    NetworkFile,
    Probability,
    Protocol,
    Rate,
    Relaxations,
    Runs,
    Starts,
    Steps,
    Ties,
    Unlearn,
    Update,
    deliver,
    option,
    read,
)
from mads.common.commands.cli import AsJson, Figures, Seed
from mads.common.commands.options import Outputs
from mads.common.sweeps.options import given


def learn(
    network: NetworkFile,
    outputs: Annotated[
        list[Path],
        option(
            "FILE", "The learned network (.toml), or a page, figure or table of the run. Repeatable.", "--output", "-o"
        ),
    ],
    kind: As = None,
    protocol: Protocol = None,
    rate: Rate = None,
    relaxations: Relaxations = None,
    steps: Steps = None,
    probability: Probability = None,
    increments: Increments = None,
    unlearn: Unlearn = False,
    field_agent: FieldAgent = False,
    ties: Ties = "stay",
    seed: Seed = 0,
    figures: Figures = None,
    as_json: AsJson = False,
) -> None:
    """Let a network learn once, and save it."""
    options = given(protocol=protocol, rate=rate, relaxations=relaxations, steps=steps, probability=probability)
    options |= given(increments=increments, unlearn=unlearn, field_agent=field_agent, ties=ties, seed=seed)
    deliver(
        lambda: hopfield.learn(read(network, kind), **options),
        [network],
        outputs,
        figures,
        as_json,
        (".toml", *SUFFIXES),
    )


def trials(
    network: NetworkFile,
    kind: As = None,
    runs: Runs = None,
    protocol: Protocol = None,
    rate: Rate = None,
    relaxations: Relaxations = None,
    steps: Steps = None,
    probability: Probability = None,
    unlearn: Unlearn = False,
    field_agent: FieldAgent = False,
    update: Update = "random",
    ties: Ties = "stay",
    seed: Seed = 0,
    outputs: Outputs = None,
    figures: Figures = None,
    as_json: AsJson = False,
) -> None:
    """Say how often learning finds the optimum."""
    options = given(protocol=protocol, rate=rate, relaxations=relaxations, steps=steps, probability=probability)
    options |= given(runs=runs, unlearn=unlearn, field_agent=field_agent, update=update, ties=ties, seed=seed)
    deliver(lambda: hopfield.trials(read(network, kind), **options), [network], outputs, figures, as_json)


def compare(
    before: Annotated[Path, typer.Argument(metavar="BEFORE", help="The network whose weights score both.")],
    after: Annotated[Path, typer.Argument(metavar="AFTER", help="The changed network.")],
    kind: As = None,
    update: Update = "random",
    ties: Ties = "stay",
    flows: Annotated[bool, typer.Option("--flows", help="Also trace where the largest basins went.")] = False,
    samples: Starts = None,
    seed: Seed = 0,
    outputs: Outputs = None,
    figures: Figures = None,
    as_json: AsJson = False,
) -> None:
    """List the attractors kept, lost and created."""
    options = given(update=update, ties=ties, samples=samples, seed=seed, flows=flows)
    deliver(
        lambda: hopfield.compare(read(before, kind), read(after, kind), **options),
        [before, after],
        outputs,
        figures,
        as_json,
    )
