"""Writing a document and its figures to disk."""

import re
from pathlib import Path

from mads.common import progress
from mads.common.document import Document, figures_in
from mads.common.files import REPORT_SUFFIXES, check_output, write_whole
from mads.common.render import html, latex, markdown

_FIGURE_KIND = {".html": "svg", ".md": "svg", ".tex": "pdf"}


def write_document(document: Document, path: Path, figures: str | None = None) -> None:
    """Write the format that the suffix names.

    HTML holds its figures. Markdown and LaTeX keep theirs in the folder `<stem>-figures` beside the file, which also
    receives a copy of each as `figures` (pdf, svg or png). Nothing is written until everything is drawn.
    """
    check_output(path, REPORT_SUFFIXES)
    suffix = path.suffix.lower()
    kind = _FIGURE_KIND[suffix]
    # Links and \includegraphics cannot hold every character that a file name can.
    folder = re.sub(r"[^\w-]", "-", path.stem) + "-figures"
    saved = {figures} if figures else set()
    images = _draw(document, saved | {kind})
    if suffix == ".html":
        text = html.page(document, {name: content for (name, form), content in images.items() if form == kind})
    else:
        saved.add(kind)
        text = (markdown if suffix == ".md" else latex).page(document, folder)
    for (name, form), content in images.items():
        if form in saved:
            write_whole(path.parent / folder / f"{name}.{form}", content)
    write_whole(path, text)


def _draw(document: Document, kinds: set[str]) -> dict[tuple[str, str], bytes]:
    wanted = [(figure, kind) for figure in figures_in(document.blocks) for kind in sorted(kinds)]
    if not wanted:
        return {}
    from mads.common.figures import image  # matplotlib is slow to load

    images = {}
    with progress.stage("Drawing figures"):
        for figure, kind in wanted:
            images[figure.name, kind] = image(figure.draw, kind)
    return images
