"""Write any result as a page, a figure or a table."""

import os
import sys
from pathlib import Path
from typing import Any, cast

from hopfield.common.results import Findings
from mads.common.documents.document import Block, Bullets, Document, figures_in, reproduction
from mads.common.errors import InputError, excerpt
from mads.common.files.outputs import check_output, write_output
from mads.common.files.reading import FIGURE_SUFFIXES, REPORT_SUFFIXES
from mads.common.results import Result
from mads.common.tables.writing import as_csv

SUFFIXES = (*REPORT_SUFFIXES, *FIGURE_SUFFIXES, ".csv")


class SavedReport(Findings):
    """A report, whose page joins several analyses. In the terminal it shows just its findings."""

    def blocks(self) -> list[Block]:
        return [Bullets(self.findings())]

    def save(self, path: str | os.PathLike[str], figures: str | None = None, *, force: bool = False) -> None:
        """Write .html, .md or .tex. `figures` ("pdf", "svg" or "png") also saves each figure in that format."""
        save_page(self, path, figures, force=force)


def save_page(
    result: Result,
    path: str | os.PathLike[str],
    figures: str | None = None,
    *,
    force: bool = False,
    command: str = "In Python, with the settings below",
) -> None:
    """Write a result as the commands' -o does.

    Args:
        result: What an analysis returned.
        path: A page (.html, .md, .tex), its main figure (.pdf, .svg, .png) or its table (.csv).
        figures: "pdf", "svg" or "png" also saves each figure of a page beside it.
        force: Replace a file that is not an untouched output of this program.
        command: Shown on a page as the way to reproduce it.
    """
    if not (hasattr(result, "provenance") and isinstance(path, str | os.PathLike)):
        raise InputError(
            f"Give a result and the name of a file, not {excerpt(repr(result))} and {excerpt(repr(path))}."
        )
    path = Path(path)
    check_output(path, SUFFIXES, force=force)
    suffix = path.suffix.lower()
    if suffix == ".csv":
        write_output(path, as_csv(cast(Any, result).to_pandas()), force=force)
        return
    # matplotlib is slow to load.
    from mads.common.documents.figures import image
    from mads.common.documents.render.output import write_document

    document = _document_of(result, command)
    if suffix in REPORT_SUFFIXES:
        write_document(document, path, figures, force=force)
        return
    drawn = figures_in(document.blocks)
    if not drawn:
        raise InputError(f"This result has no figure. End {path} in .html, .md, .tex or .csv.")
    write_output(path, image(drawn[0].draw, suffix[1:]), force=force)


def _document_of(result: Any, command: str) -> Document:
    from hopfield.reporting import data_reports, study_reports  # noqa: F401 (they register their layouts)
    from hopfield.reporting.layouts import layout

    if "hopfield.bridging.crossing" in sys.modules:  # otherwise there is no Bridge, and sympy need not be loaded
        from hopfield.reporting import bridge_report  # noqa: F401

    page = layout(result)
    return Document(page.title, [*page.blocks, reproduction(result.provenance, command)])
