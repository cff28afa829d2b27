"""The command that makes networks."""

import re
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import hopfield
from hopfield.cli.options import Order, Storage, check_outputs
from mads.common.commands.cli import AsJson, Seed, print_json
from mads.common.errors import InputError
from mads.common.provenance import Provenance, version
from mads.common.sweeps.options import given


class Kind(StrEnum):
    games = "games"
    asymmetric = "asymmetric"
    gaussian = "gaussian"
    sparse = "sparse"
    modular = "modular"
    hebbian = "hebbian"


def generate(
    kind: Annotated[
        Kind, typer.Argument(help="games is the paper's network: each pair coordinates or anti-coordinates.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .toml file to write.")],
    agents: Annotated[int | None, typer.Option(metavar="N", help="The number of agents.")] = None,
    degree: Annotated[
        float | None, typer.Option(metavar="K", help="sparse: mean neighbours.", show_default="3")
    ] = None,
    modules: Annotated[int | None, typer.Option(metavar="M", help="modular: groups.", show_default="4")] = None,
    coupling: Annotated[
        float | None, typer.Option(metavar="W", help="modular: weight between groups.", show_default="0.1")
    ] = None,
    pattern: Annotated[
        list[str] | None,
        typer.Option(
            metavar="STATE|FILE", help="hebbian: a pattern to store, or a file of rows or images. Repeatable."
        ),
    ] = None,
    memories: Annotated[
        int | None, typer.Option(metavar="P", help="hebbian: store P random patterns instead.", show_default="3")
    ] = None,
    shape: Annotated[str | None, typer.Option(metavar="8x8", help="hebbian: the patterns are such images.")] = None,
    threshold: Annotated[float | None, typer.Option(metavar="LEVEL", help="hebbian: a pixel is + above this.")] = None,
    storage: Storage = None,
    order: Order = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Make a random network, or one that stores patterns."""
    from hopfield.networks.generators import KINDS
    from hopfield.networks.matrices import PLAIN_AGENTS
    from hopfield.networks.states import spell

    check_outputs([output], [Path(each) for each in pattern or () if Path(each).suffix], (".toml",))
    make, allowed = KINDS[kind]
    options = given(degree=degree, modules=modules, coupling=coupling, memories=memories, storage=storage, order=order)
    strays = [name for name in options if name not in allowed]
    if strays:
        owner = next(other for other, (_, names) in KINDS.items() if strays[0] in names)
        raise InputError(f"--{strays[0]} applies to {owner} networks, not to {kind}. Leave it out.")
    pictures = given(shape=shape and _shape(shape), threshold=threshold)
    if pictures and not pattern:
        raise InputError(f"--{min(pictures)} says how to read a --pattern. Give one, or leave it out.")
    options |= pictures
    if pattern:
        network = _storing(pattern, kind, agents, options)
    elif agents is None:
        raise InputError("The size is missing. Give it, as in --agents 16.")
    else:
        network = make(agents, seed=seed, **options)
    settings = {"kind": kind.value, "agents": network.size, **options}
    hopfield.save(replace(network, made_by={"version": version(), **settings, "seed": seed}), output)
    if as_json:
        print_json(
            {
                "weights": network.weights if (order or 2) == 2 and network.size <= PLAIN_AGENTS else None,
                "patterns": spell(network.patterns),
                **Provenance(settings, network.rounding.tolerances(), seed).as_record(),
            }
        )
    else:
        typer.echo(f"Wrote {output}: {network.describe()}.")


def _shape(text: str) -> list[int]:
    match = re.fullmatch(r"(\d{1,6}) ?[x×,] ?(\d{1,6})", text.lower())
    if not match:
        raise InputError(f"Cannot read --shape {text}. Give the rows and columns of an image, as in 8x8.")
    return [int(match[1]), int(match[2])]


def _storing(patterns: list[str], kind: Kind, agents: int | None, options: dict[str, Any]) -> "hopfield.Network":
    if kind == Kind.hebbian and "memories" not in options:
        is_file = len(patterns) == 1 and Path(patterns[0]).suffix
        network = hopfield.store(patterns[0] if is_file else patterns, **options)
        if agents in (None, network.size):
            return network
    raise InputError("--pattern fixes a hebbian network by itself. Use it without --agents and --memories.")
