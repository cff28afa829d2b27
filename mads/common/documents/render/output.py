"""Writing a document and its figures to disk."""

import hashlib
import os
import re
from pathlib import Path

from mads.common.documents.document import Document, figures_in
from mads.common.documents.render import html, latex, markdown
from mads.common.errors import InputError
from mads.common.files.outputs import check_output, write_output
from mads.common.files.reading import FIGURE_SUFFIXES, REPORT_SUFFIXES
from mads.common.runtime import progress

_FIGURE_KIND = {".html": "svg", ".md": "svg", ".tex": "pdf"}


def write_document(document: Document, path: Path, figures: str | None = None, *, force: bool = False) -> None:
    """Write the format that the suffix names.

    HTML holds its figures. Markdown and LaTeX keep theirs in a folder beside the file, which also receives a copy of
    each as `figures` (pdf, svg or png). Nothing is written until everything is drawn and may be written.
    """
    check_output(path, REPORT_SUFFIXES, force=force)
    if figures and f".{figures}" not in FIGURE_SUFFIXES:
        raise InputError(f"figures = {figures!r} is no format. Use pdf, svg or png.")
    suffix = path.suffix.lower()
    kind = _FIGURE_KIND[suffix]
    folders = {str(figures): _folder_for_copies(path, figures)} if figures else {}
    images = _draw(document, {*folders, kind})
    if suffix == ".html":
        text = html.page(document, {name: content for (name, form), content in images.items() if form == kind})
    else:
        folders[kind] = _figure_folder(path)
        text = (markdown if suffix == ".md" else latex).page(document, folders[kind])
    beside = {
        path.parent / folders[form] / f"{name}.{form}": content
        for (name, form), content in images.items()
        if form in folders
    }
    for place in beside:
        check_output(place, FIGURE_SUFFIXES, force=force)
    for place, content in beside.items():
        write_output(place, content, force=force, work="")  # the page stands for the work
    write_output(path, text, force=force)


def _figure_folder(page: Path) -> str:
    """Links and LaTeX cannot hold every character that a name can. A checksum stands in for those that are lost."""
    stem = re.sub(r"[^\w-]", "-", page.stem)
    if stem != page.stem or not page.suffix.islower():
        name = page.stem if page.suffix.islower() else page.name
        stem += "-" + hashlib.sha256(os.fsencode(name)).hexdigest()[:8]
    return f"{stem}-figures"


def _folder_for_copies(page: Path, kind: str) -> str:
    """Copies must not replace the figures that a page of the same stem shows."""
    showing = {page.with_suffix(suffix) for suffix in (".md", ".tex") if _FIGURE_KIND[suffix] == kind} - {page}
    return f"{page.name}-figures" if any(other.exists() for other in showing) else _figure_folder(page)


def _draw(document: Document, kinds: set[str]) -> dict[tuple[str, str], bytes]:
    wanted = [(figure, kind) for figure in figures_in(document.blocks) for kind in sorted(kinds)]
    if not wanted:
        return {}
    from mads.common.documents.figures import image  # matplotlib is slow to load

    images = {}
    with progress.stage("Drawing figures"):
        for figure, kind in wanted:
            images[figure.name, kind] = image(figure.draw, kind)
    return images
