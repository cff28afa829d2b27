import html
import io
import re
import shutil
import subprocess
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from markdown_it import MarkdownIt
from matplotlib.image import imread

from mads.common.documents.document import (
    Bullets,
    Code,
    Document,
    Equations,
    Figure,
    Listing,
    Paragraph,
    Section,
    Strong,
    Table,
    with_error,
)
from mads.common.documents.figures import image, new_figure, panels, style
from mads.common.documents.render.output import write_document
from mads.common.documents.render.terminal import to_string
from mads.common.errors import InputError
from mads.common.files import reading as files
from mads.common.files.atomic import write_whole
from mads.common.files.outputs import check_output

NAMES = [r"a_b & 5% <b>$x$|y</b>", r"\input{x} #1 ^~ {", "[bold]*é* `ü` 協力 сотрудничество α", "1. - [a](b) ![c](d)"]


def document(name):
    table = Table([name, "n"], [[name, Code(name)], [Strong(name), "1"]], name)
    return Document(name, [Section(name, [Paragraph(name), Bullets([name]), table, Listing(name)])])


def visible_text(page):
    return html.unescape(re.sub(r"<[^>]*>", "", page))


@pytest.mark.parametrize("name", NAMES)
def test_text_stays_text_in_html_markdown_and_the_terminal(name, tmp_path):
    for suffix in ("html", "md"):
        write_document(document(name), tmp_path / f"page.{suffix}")
    from_markdown = MarkdownIt("commonmark").enable("table").render((tmp_path / "page.md").read_text())
    assert visible_text(from_markdown).count(name) == 10
    assert visible_text((tmp_path / "page.html").read_text()).count(name) >= 10
    assert name in to_string([Paragraph(name)])


def test_text_compiles_in_latex(pdflatex, tmp_path):
    write_document(Document(NAMES[0], [block for name in NAMES for block in document(name).blocks]), tmp_path / "a.tex")
    pdflatex(tmp_path / "a.tex")


def test_displayed_mathematics_is_well_formed(tmp_path):
    write_document(Document("", [Equations([r"a &= \frac{1}{2} \pm b", r"c &< d"])]), tmp_path / "page.html")
    math = ET.fromstring(re.search(r"<math.*</math>", (tmp_path / "page.html").read_text(), re.DOTALL)[0])
    assert len(math.findall(".//{*}mtr")) == 2


def test_a_failure_leaves_the_old_report_whole(tmp_path):
    (tmp_path / "page.md").write_text("old")
    with pytest.raises(ZeroDivisionError):
        write_document(Document("", [Figure("figure", lambda: 1 / 0, "")]), tmp_path / "page.md", force=True)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("page.md", "old")]


def test_unusable_files_are_refused_with_the_cause(tmp_path):
    (tmp_path / "latin.toml").write_bytes("é".encode("latin-1"))
    with pytest.raises(InputError, match="Save it as UTF-8"):
        files.read_text(tmp_path / "latin.toml")
    with pytest.raises(InputError, match="Cannot write"):
        write_whole(tmp_path / "latin.toml" / "below.txt", "")
    for name in ("latin.toml/below.md", "x" * 300 + ".md"):
        with pytest.raises(InputError, match="Cannot write"):
            check_output(tmp_path / name, (".md",))


def test_only_panels_in_one_column_share_their_x_axis():
    for columns, shared in (1, (0, 9)), (2, (0, 1)):
        first, *_, last = panels(None, 2, columns, 4, 4)
        first.set_xlim(0, 9)
        assert last.get_xlim() == shared


@pytest.mark.parametrize(
    ("value", "error", "texts"),
    [
        (0.0442137, 0.0017321, ("0.0442", "0.0017")),
        (-1e-9, 0.25, ("0.00", "0.25")),
        (1234.5, 56.7, ("1234", "57")),
        (-0.3, 1e-14, ("-0.30000000", "1e-14")),
        (0.5, 0, ("0.500000", "0")),
    ],
)
def test_a_value_has_the_digits_that_its_error_allows(value, error, texts):
    assert with_error(value, error) == texts


def test_a_compact_svg_shows_the_same_picture(tmp_path):
    if not shutil.which("rsvg-convert"):
        pytest.skip("rsvg-convert is not installed")

    def draw():
        axes = new_figure().subplots()
        axes.plot(np.sin(np.linspace(0, 9, 80)), "o-", label='x="1.23456" L $\\alpha$')
        return axes.legend().figure

    with style():
        draw().savefig(tmp_path / "whole.svg")
    (tmp_path / "compact.svg").write_bytes(image(draw, "svg"))
    whole, compact = (
        imread(io.BytesIO(subprocess.run(["rsvg-convert", tmp_path / f"{name}.svg"], capture_output=True).stdout))
        for name in ("whole", "compact")
    )
    assert whole.std() > 0.05 and np.abs(whole - compact).max() < 0.25
    assert (tmp_path / "compact.svg").stat().st_size < 0.7 * (tmp_path / "whole.svg").stat().st_size
