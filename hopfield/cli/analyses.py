"""Commands on one network as it is."""

import re
from pathlib import Path
from typing import Annotated

import typer

import hopfield
from hopfield.cli.options import As, NetworkFile, Starts, Ties, Update, deliver, option, read
from mads.common.commands.cli import AsJson, Figures, Seed
from mads.common.commands.options import Outputs
from mads.common.errors import InputError
from mads.common.files.reading import REPORT_SUFFIXES
from mads.common.sweeps.options import given

_DEFAULT_POINTS = 24  # of a range


def landscape(
    network: NetworkFile,
    kind: As = None,
    update: Update = "random",
    ties: Ties = "stay",
    start: Annotated[str | None, option("STATE", "Start from this state: +-+-, or active units A,C.")] = None,
    fractions: Annotated[bool, typer.Option("--fractions", help="Add exact fractions (up to 14 agents).")] = False,
    samples: Starts = None,
    seed: Seed = 0,
    outputs: Outputs = None,
    figures: Figures = None,
    as_json: AsJson = False,
) -> None:
    """List every attractor with its basin."""
    options = given(update=update, ties=ties, start=start, fractions=fractions, samples=samples, seed=seed)
    deliver(lambda: hopfield.landscape(read(network, kind), **options), [network], outputs, figures, as_json)


def pathway(
    network: NetworkFile,
    kind: As = None,
    update: Update = "random",
    ties: Ties = "stay",
    attractor: Annotated[int | None, option("NO", "The attractor's number.", default="the largest")] = None,
    start: Annotated[str | None, option("STATE", "Follow this state: +-+-, or active units A,C.")] = None,
    outputs: Outputs = None,
    figures: Figures = None,
    as_json: AsJson = False,
) -> None:
    """Trace the flow between states into an attractor."""
    options = given(update=update, ties=ties, attractor=attractor, start=start)
    deliver(lambda: hopfield.pathway(read(network, kind), **options), [network], outputs, figures, as_json)


def minima(
    network: NetworkFile, kind: As = None, outputs: Outputs = None, figures: Figures = None, as_json: AsJson = False
) -> None:
    """List the states that no flip improves (to 50 agents)."""
    deliver(lambda: hopfield.minima(read(network, kind)), [network], outputs, figures, as_json)


def barriers(
    network: NetworkFile,
    kind: As = None,
    origin: Annotated[
        str | None, option("MINIMUM", "The path's start: a number or a state.", "--from", default="2")
    ] = None,
    destination: Annotated[str | None, option("MINIMUM", "Its end.", "--to", default="1")] = None,
    outputs: Outputs = None,
    figures: Figures = None,
    as_json: AsJson = False,
) -> None:
    """List the saddles between minima, and a lowest path."""
    ends = given(origin=origin, destination=destination)
    deliver(lambda: hopfield.barriers(read(network, kind), **ends), [network], outputs, figures, as_json)


def state(
    network: NetworkFile,
    at: Annotated[str, option("STATE", "The state, such as +-+-.")],
    kind: As = None,
    outputs: Annotated[
        list[Path] | None, option("FILE", "Write a page (.html, .md, .tex) or a table (.csv).", "--output", "-o")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show what each agent earns, or could gain, in one state."""
    deliver(
        lambda: hopfield.game(read(network, kind), at), [network], outputs, None, as_json, (*REPORT_SUFFIXES, ".csv")
    )


def thermal(
    network: NetworkFile,
    temperature: Annotated[
        str | None,
        option(
            "T",
            "One temperature, a list 1,2,5, or a range LOW:HIGH[:COUNT] in equal ratios.",
            default="a range that suits",
        ),
    ] = None,
    kind: As = None,
    times: Annotated[bool, typer.Option(help="Also find the relaxation and passage times.")] = True,
    samples: Starts = None,
    seed: Seed = 0,
    outputs: Outputs = None,
    figures: Figures = None,
    as_json: AsJson = False,
) -> None:
    """Give thermodynamics, weights and passage times.

    Over a range, a learned network is set beside the one that it learned from.
    """
    chosen = _numbers("--temperature", temperature, ratios=True)
    options = given(times=times, samples=samples, seed=seed)

    def analyse() -> "hopfield.Thermal | hopfield.ThermalCurves":
        if chosen and len(chosen) == 1:
            return hopfield.thermal(read(network, kind), chosen[0], **options)
        return hopfield.thermal_curves(read(network, kind), chosen, **options)

    deliver(analyse, [network], outputs, figures, as_json)


def recall(
    network: NetworkFile,
    noise: Annotated[
        str | None, option("SHARE", "Of agents flipped in the cue: 0.1, a list, or LOW:HIGH[:COUNT].", default="0:0.5")
    ] = None,
    within: Annotated[float, option("SHARE", "Of agents that may still be wrong at rest.")] = 0,
    update: Update = "random",
    ties: Ties = "stay",
    samples: Starts = None,
    seed: Seed = 0,
    outputs: Outputs = None,
    figures: Figures = None,
    as_json: AsJson = False,
) -> None:
    """Give the chance of recall against the noise in the cue."""
    options = given(
        noise=_numbers("--noise", noise), within=within, update=update, ties=ties, samples=samples, seed=seed
    )
    hint = "If its rows are patterns, store them first: hopfield generate hebbian --pattern FILE -o memory.toml"
    deliver(lambda: hopfield.recall(read(network, hint=hint), **options), [network], outputs, figures, as_json)


def complete(
    network: NetworkFile,
    cue: Annotated[list[str], option("STATE|FILE", "A cue such as +-??, repeatable, or a file of rows or images.")],
    threshold: Annotated[float | None, option("LEVEL", "Grey levels: a pixel is + above this.")] = None,
    update: Update = "random",
    ties: Ties = "stay",
    samples: Annotated[int | None, option("N", "Runs for each cue.", "--starts", default="all, or 200")] = None,
    seed: Seed = 0,
    outputs: Outputs = None,
    figures: Figures = None,
    as_json: AsJson = False,
) -> None:
    """Run a memory from cues with unknown parts."""
    options = given(threshold=threshold, update=update, ties=ties, samples=samples, seed=seed)
    cues, files = cue[0] if len(cue) == 1 else cue, [Path(each) for each in cue if Path(each).suffix]
    deliver(lambda: hopfield.complete(read(network), cues, **options), [network, *files], outputs, figures, as_json)


def _numbers(name: str, text: str | None, ratios: bool = False) -> list[float] | None:
    """One number, a list, or a range in equal steps or in equal `ratios`."""
    if text is None:
        return None
    try:
        return _range(text, ratios) if ":" in text else _list(text)
    except ValueError:
        points = "2 to 1000 points, above zero" if ratios else "2 to 1000 points"
        raise InputError(
            f"Cannot read {name} {text}. Give a number with a decimal point, a list such as 0.1,0.2, or a rising range "
            f"such as 0.1:0.4 or 0.1:0.4:10, with {points}."
        ) from None


def _list(text: str) -> list[float]:
    if re.fullmatch(r"\s*0,[^.,]*", text):
        raise ValueError("0,5 is more likely a decimal comma than a list")
    return [float(part) for part in text.split(",")]


def _range(text: str, ratios: bool) -> list[float]:
    low, high, *counts = map(float, text.split(":"))
    (count,) = counts or [_DEFAULT_POINTS]
    if not (count in range(2, 1001) and high > low and (low > 0 or not ratios)):
        raise ValueError("not a rising range")
    parts = [k / (count - 1) for k in range(int(count))]
    values = [low * (high / low) ** part if ratios else low + (high - low) * part for part in parts]
    # Tables read better with three digits, if those keep the points apart.
    digits = 3 if ratios and values[1] > 1.05 * low else 6
    return [low, *(float(f"{value:.{digits}g}") for value in values[1:-1]), high]
