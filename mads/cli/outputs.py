"""The option `-o FILE` of the commands that write one result as a page, a figure or a table."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from mads.common.commands.cli import command_line, note
from mads.common.documents.document import Block, Document, Figure, Section, figures_in, reproduction
from mads.common.files.outputs import check_output, write_output
from mads.common.files.reading import FIGURE_SUFFIXES, REPORT_SUFFIXES
from mads.common.runtime import progress

_ALL = (*REPORT_SUFFIXES, *FIGURE_SUFFIXES, ".csv")


def check_outputs(outputs: list[Path] | None, suffixes: tuple[str, ...] = _ALL) -> None:
    for output in outputs or ():
        check_output(output, suffixes)


def write_outputs(
    outputs: list[Path] | None, result: Any, lay_out: Callable[[], Section] | None = None, **looks: Any
) -> None:
    """`lay_out` gives the result's section, by default `section_of` with `looks`. A figure alone is its first."""
    for output in outputs or ():
        with progress.shown():
            if output.suffix.lower() == ".csv":
                from mads.common.tables.writing import as_csv

                write_output(output, as_csv(result.to_pandas()))
            else:
                from mads.present.reports.sections import section_of

                _write_drawn(output, result, lay_out() if lay_out else section_of(result, **looks))
        note(f"Wrote {output}")


def illustrated(title: str, result: Any, plot: Callable[..., Any], name: str, caption: str) -> Section:
    from mads.common.documents.figures import figure_of

    return Section(title, [*result.blocks(), Figure(name, figure_of(plot, result), caption)])


def _write_drawn(output: Path, result: Any, section: Section) -> None:
    from mads.common.documents.figures import image
    from mads.common.documents.render.output import write_document
    from mads.present.reports.typography import typeset

    if (suffix := output.suffix.lower()) in FIGURE_SUFFIXES:
        write_output(output, image(figures_in(section.blocks)[0].draw, suffix[1:]))
    else:
        subject = result.model.title if hasattr(result, "model") else ""
        title = f"{section.title}: {subject}" if subject else section.title
        closing: list[Block] = [reproduction(result.provenance, command_line())]
        closing = list(typeset(closing, result.model)) if hasattr(result, "model") else closing
        write_document(Document(title, [*section.blocks, *closing]), output)
