"""`mads lyapunov`, `poincare`, `basins` and `sato-akiyama-farmer`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import mads
from mads.cli import options
from mads.common import progress
from mads.common.cli import AsJson, Seed, command_line, note, show
from mads.common.document import Block, Document, figures_in, reproduction
from mads.common.files import check_output, csv_text, write_whole

if TYPE_CHECKING:
    from mads.analysis.basins.result import Basins
    from mads.analysis.chaos.exponents import LyapunovSpectrum
    from mads.analysis.chaos.published import ChaosTable
    from mads.analysis.chaos.sections import PoincareSection

_PAGES, _IMAGES = (".html", ".md", ".tex"), (".png", ".svg", ".pdf")
Until = Annotated[float, typer.Option(metavar="T", help="How long to measure, after the transient.")]
Transient = Annotated[float, typer.Option(metavar="T0", help="How long to let the orbit settle first.")]
Outputs = Annotated[
    list[Path] | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Write a figure (.png, .svg, .pdf), a page (.html, .md, .tex) or a .csv. Repeatable.",
    ),
]


def lyapunov(
    source: options.Source,
    until: Until = 10_000,
    transient: Transient = 0,
    settings: options.Settings = None,
    starts: options.Starts = None,
    count: Annotated[
        int | None, typer.Option(help="How many leading exponents. [default: all; 3 above 24 dimensions]")
    ] = None,
    tolerance: options.Tolerance = 1e-10,
    outputs: Outputs = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Measure an orbit's Lyapunov exponents, and name its long-run behaviour."""

    def page() -> list[Block]:
        from mads.reporting.long_run import spectrum_blocks

        return spectrum_blocks(result)

    _check(outputs)
    with progress.shown():
        model, start = options.load(source, settings), options.starts(starts)
        result = mads.lyapunov(model, until, transient, tolerance=tolerance, count=count, start=start, seed=seed)
    _write(outputs, result, f"Lyapunov exponents: {model.title}", page)
    show(result, as_json)


def poincare(
    source: options.Source,
    until: Until = 10_000,
    transient: Transient = 0,
    plane: Annotated[
        str | None,
        typer.Option(metavar="EQUATION", help="Such as 'X[R] = 1/3'. [default: the busiest probability's mid-range]"),
    ] = None,
    shown: Annotated[
        list[str] | None, typer.Option("--show", metavar="AGENT[ACTION]", help="An axis of the figure. Give it twice.")
    ] = None,
    settings: options.Settings = None,
    starts: options.Starts = None,
    tolerance: options.Tolerance = 1e-10,
    outputs: Outputs = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Find where an orbit crosses a plane: its Poincare section."""

    def page() -> list[Block]:
        from mads.reporting.long_run import section_figure

        return [section_figure(result, shown or ()), *result.blocks()[1:]]

    _check(outputs)
    with progress.shown():
        model, start = options.load(source, settings), options.starts(starts)
        if shown:
            from mads.plots.chaos import shown_entries

            shown_entries(model, shown)
        result = mads.poincare(model, until, transient, plane=plane, tolerance=tolerance, start=start, seed=seed)
    _write(outputs, result, f"Poincaré section: {model.title}", page)
    show(result, as_json)


def basins(
    source: options.Source,
    settings: options.Settings = None,
    starts: Annotated[int, typer.Option(metavar="N", help="How many random starts.")] = 1000,
    until: Annotated[
        float | None, typer.Option(metavar="T", help="How long to follow each at most. [default: set by the rates]")
    ] = None,
    resolution: Annotated[
        int | None, typer.Option(min=2, max=2000, metavar="N", help="The picture's pixels a side. [default: by cost]")
    ] = None,
    tolerance: options.Tolerance = 1e-10,
    outputs: Outputs = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Sample the share of starts that reach each attractor."""

    def page() -> list[Block]:
        from mads.reporting.basins import basins_figure

        return [*result.blocks(), basins_figure(result, resolution)]

    _check(outputs)
    with progress.shown():
        model = options.load(source, settings)
        result = mads.basins(model, starts, until, tolerance=tolerance, seed=seed)
    _write(outputs, result, f"Basins: {model.title}", page)
    show(result, as_json)


def sato_akiyama_farmer(
    runs: Annotated[int, typer.Option(metavar="N", help="How many runs for each entry.")] = 8,
    until: Annotated[float, typer.Option(metavar="T", help="The length of each run.")] = 100_000,
    tolerance: options.Tolerance = 1e-10,
    outputs: Outputs = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Reproduce the published table of chaos in rock-paper-scissors."""

    def page() -> list[Block]:
        from mads.reporting.published import table_blocks

        return table_blocks(result)

    _check(outputs)
    with progress.shown():
        result = mads.sato_akiyama_farmer(runs, until, tolerance=tolerance, seed=seed)
    _write(outputs, result, "Chaos in learning rock-paper-scissors", page)
    show(result, as_json)
    if result.agreements < len(result.cells):
        raise typer.Exit(1)


def _check(outputs: list[Path] | None) -> None:
    for output in outputs or ():
        check_output(output, (*_IMAGES, *_PAGES, ".csv"))


def _write(
    outputs: list[Path] | None,
    result: "LyapunovSpectrum | PoincareSection | Basins | ChaosTable",
    title: str,
    page: Callable[[], Sequence[Block]],
) -> None:
    for output in outputs or ():
        with progress.shown():
            if (suffix := output.suffix.lower()) == ".csv":
                write_whole(
                    output, result.to_pandas().rename(columns=csv_text).to_csv(index=False, lineterminator="\n")
                )
            elif suffix in _IMAGES:
                from mads.common.figures import image

                write_whole(output, image(figures_in(page())[0].draw, suffix[1:]))
            else:
                from mads.common.render.output import write_document

                blocks = [*page(), reproduction(result.provenance, command_line())]
                write_document(Document(title.removesuffix(": "), blocks), output)
        note(f"Wrote {output}")


COMMANDS = (lyapunov, poincare, basins, sato_akiyama_farmer)
