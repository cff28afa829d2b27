"""The option `-o FILE` of the commands that write one result as a page, a figure or a table."""

from pathlib import Path
from typing import Any

from mads.common.commands.cli import command_line, show
from mads.common.commands.delivery import hand_over
from mads.common.documents.document import Block, Document, Section, figures_in, reproduction
from mads.common.files.outputs import check_output, write_output
from mads.common.files.reading import FIGURE_SUFFIXES, REPORT_SUFFIXES

_ALL_SUFFIXES = (*REPORT_SUFFIXES, *FIGURE_SUFFIXES, ".csv")


def check_outputs(outputs: list[Path] | None, suffixes: tuple[str, ...] = _ALL_SUFFIXES) -> None:
    for output in outputs or ():
        check_output(output, suffixes)


def deliver(result: Any, outputs: list[Path] | None, as_json: bool, **looks: Any) -> None:
    """Write the outputs and print the result. `looks` are the options of `section_of`."""

    def write(output: Path) -> None:
        if output.suffix.lower() == ".csv":
            from mads.common.tables.writing import as_csv

            write_output(output, as_csv(result.to_pandas()))
        else:
            from mads.present.reports.sections import section_of

            _write_drawn(output, result, section_of(result, **looks))

    hand_over(outputs or (), write, lambda: show(result, as_json))


def _write_drawn(output: Path, result: Any, section: Section) -> None:
    """A figure alone is the section's first."""
    from mads.common.documents.figures import image
    from mads.common.documents.render.output import write_document
    from mads.present.reports.typography import typeset

    suffix = output.suffix.lower()
    if suffix in FIGURE_SUFFIXES:
        write_output(output, image(figures_in(section.blocks)[0].draw, suffix[1:]))
        return
    title = section.title
    closing: list[Block] = [reproduction(result.provenance, command_line())]
    if hasattr(result, "model"):
        closing = list(typeset(closing, result.model))
        if result.model.title:
            title += f": {result.model.title}"
    write_document(Document(title, [*section.blocks, *closing]), output)
