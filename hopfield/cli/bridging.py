"""Commands that carry a network over to `mads`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import hopfield
from hopfield.cli.options import As, NetworkFile, Protocol, Rate, Relaxations, check_outputs, deliver, read
from mads.common.commands.cli import AsJson, Figures, Seed, print_json
from mads.common.commands.options import Outputs, Settings, assignments
from mads.common.errors import InputError
from mads.common.sweeps.options import given


def bridge(
    network: NetworkFile,
    ratio: Annotated[
        list[float] | None,
        typer.Option(metavar="L", help="A beta/alpha to search at. Repeat for more.", show_default="suits the network"),
    ] = None,
    time_limit: Annotated[float, typer.Option(metavar="SECONDS", help="For the search at each ratio.")] = 3,
    kind: As = None,
    protocol: Protocol = None,
    rate: Rate = None,
    relaxations: Relaxations = None,
    seed: Seed = 0,
    outputs: Outputs = None,
    figures: Figures = None,
    as_json: AsJson = False,
) -> None:
    """Set smooth learning's fixed points beside the attractors."""
    options = given(
        ratios=ratio, time_limit=time_limit, seed=seed, protocol=protocol, rate=rate, relaxations=relaxations
    )
    deliver(lambda: hopfield.bridge(read(network, kind), **options), [network], outputs, figures, as_json)


def model(
    network: NetworkFile,
    output: Annotated[Path, typer.Option("--output", "-o", help="The .toml model file to write.")],
    settings: Settings = None,
    kind: As = None,
    as_json: AsJson = False,
) -> None:
    """Save a network as a model for the mads command.

    Its parameters are alpha and beta, which are 1 unless set.
    """
    check_outputs([output], [network], (".toml",))
    parameters: dict[str, Any] = assignments(settings, "--set", "beta=2")
    strays = parameters.keys() - {"alpha", "beta"}
    if strays:
        raise InputError(f"--set {min(strays)} sets neither alpha nor beta. Write it as --set beta=2.")
    loaded = read(network, kind)
    hopfield.save_model(loaded, output, **parameters)
    if as_json:
        described = hopfield.as_model(loaded, **parameters).as_record()
        print_json(described | {"tolerances": described["tolerances"] | loaded.rounding.tolerances()})
    else:
        typer.echo(f"Wrote {output}: {loaded.describe()}. Try: mads fixed-points {output}")
