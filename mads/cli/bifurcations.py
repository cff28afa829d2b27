"""`mads bifurcations`, `cycles`, `conditions`, `census` and `orbit-diagram`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mads.cli import options
from mads.cli.ranges import Vary, ranges
from mads.common import progress
from mads.common.cli import AsJson, Seed, command_line, note, show
from mads.common.document import figures_in
from mads.common.files import check_output, write_whole

if TYPE_CHECKING:
    from mads.reporting.bifurcations import Shown

_PAGES, _IMAGES = (".html", ".md", ".tex"), (".png", ".svg", ".pdf")
Picture = Annotated[
    Path | None, typer.Option("--output", "-o", help="Write a figure (.png, .svg, .pdf) or a page (.html, .md, .tex).")
]


def bifurcations(
    source: options.Source,
    vary: Vary = None,
    settings: options.Settings = None,
    output: Picture = None,
    cycles: Annotated[bool, typer.Option(help="Follow cycles from Hopf points and flips.")] = True,
    searches: Annotated[int, typer.Option(metavar="N", help="At how many values to search for all fixed points.")] = 17,
    time_limit: options.TimeLimit = 120,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Follow all fixed points in one parameter, or map stability in two."""
    from mads.analysis.continuation import diagram, plane

    varied = ranges(vary, least=1)
    _check(output)
    with progress.shown():
        model = options.load(source, settings)
        result = (
            diagram.bifurcations(model, varied, cycles=cycles, searches=searches, time_limit=time_limit, seed=seed)
            if len(varied) == 1
            else plane.stability_map(model, varied, time_limit=time_limit, seed=seed)
        )
    _write(result, output)
    show(result, as_json)


def cycles(
    source: options.Source,
    settings: options.Settings = None,
    output: Picture = None,
    starts: Annotated[int, typer.Option(metavar="N", help="How many orbits to follow.")] = 16,
    until: Annotated[float | None, typer.Option(metavar="T", help="How long. [default: set by the rates]")] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Find stable limit cycles, with their periods and Floquet exponents."""
    from mads.analysis.continuation.attracting import limit_cycles

    _check(output)
    with progress.shown():
        result = limit_cycles(options.load(source, settings), starts=starts, until=until, seed=seed)
    _write(result, output)
    show(result, as_json)


def conditions(
    source: options.Source,
    settings: options.Settings = None,
    at: Annotated[
        list[str] | None, typer.Option(metavar="AGENT=P1,P2,...", help="A fixed point, with one --at for each agent.")
    ] = None,
    parameter: Annotated[
        str | None, typer.Option("--for", metavar="NAME", help="The parameter to solve for. [default: a rate]")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write a page: .tex, .html or .md.")] = None,
    as_json: AsJson = False,
) -> None:
    """Derive stability conditions and thresholds in closed form."""
    from mads.analysis.closed_forms import stability_conditions

    _check(output, _PAGES)
    state = {name: entries.split(",") for name, entries in options.assignments(at, "--at", "X=1/3,2/3").items()}
    with progress.shown():
        result = stability_conditions(options.load(source, settings), at=state, parameter=parameter)
    _write(result, output)
    show(result, as_json)


def census(
    swap: Annotated[bool, typer.Option("--swap", help="Count games that differ by swapping the agents once.")] = False,
    output: Picture = None,
    as_json: AsJson = False,
) -> None:
    """Classify all strict ordinal 2 x 2 games by their bifurcations."""
    from mads.analysis.census import ordinal_census

    _check(output)
    with progress.shown():
        result = ordinal_census(swap=swap)
    _write(result, output)
    show(result, as_json)


def orbit_diagram(
    source: options.Source,
    vary: Vary = None,
    settings: options.Settings = None,
    output: Picture = None,
    values: Annotated[int, typer.Option(metavar="N", help="How many values of the parameter.")] = 600,
    transient: Annotated[int, typer.Option(metavar="STEPS", help="How many steps to discard.")] = 5000,
    samples: Annotated[int, typer.Option(metavar="STEPS", help="How many steps to record.")] = 128,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Show where a map's orbit settles at each value of a parameter."""
    from mads.analysis.continuation import iterates

    varied = ranges(vary, least=1, most=1)
    _check(output)
    with progress.shown():
        model = options.load(source, settings)
        result = iterates.orbit_diagram(model, varied, values=values, transient=transient, samples=samples, seed=seed)
    _write(result, output)
    show(result, as_json)


def _check(output: Path | None, suffixes: tuple[str, ...] = _IMAGES + _PAGES) -> None:
    if output:
        check_output(output, suffixes)


def _write(result: "Shown", output: Path | None) -> None:
    if output is None:
        return
    from mads.common.figures import image
    from mads.common.render.output import write_document
    from mads.reporting.bifurcations import page

    document = page(result, command_line())
    if (suffix := output.suffix.lower()) in _PAGES:
        write_document(document, output)
    else:
        write_whole(output, image(figures_in(document.blocks)[0].draw, suffix[1:]))
    note(f"Wrote {output}")


COMMANDS = (bifurcations, cycles, conditions, census, orbit_diagram)
