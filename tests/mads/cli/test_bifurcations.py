from pathlib import Path

import pytest

CYCLE = ("rock-scissors-paper", "--set", "eps_Y=0.025", "--set", "alpha=0.08")


@pytest.mark.parametrize(
    ("arguments", "key", "length", "text"),
    [
        (("bifurcations", "stag-hunt", "--vary", "alpha=1/10:1", "--searches", 3), "bifurcations", 1, "0.321236227"),
        (("bifurcations", "congestion-map", "--vary", "beta=9:13.5", "--searches", 3), "cycles", 2, "12.9060153"),
        (("bifurcations", "congestion-map", "--vary", "alpha=0.2:1", "--vary", "beta=2:9"), "regions", 2, "flip curve"),
        (("cycles", *CYCLE, "--starts", 1), "cycles", 1, "11.91008412"),
        (("cycles", "rock-scissors-paper", "--set", "alpha=1", "--starts", 1), "cycles", 0, "0 stable limit cycles"),
        (("census", "--swap"), "games", 78, "pitchfork"),
        (("orbit-diagram", "congestion-map", "--vary", "beta=9:14", "--values", 6), "periods", 6, "periods 1, 2, 4, 8"),
    ],
)
def test_json_and_page_with_its_figure(command, arguments, key, length, text):
    done = command("mads", *arguments, "--json", "-o", "page.html")
    page = Path("page.html").read_text()
    assert (done.status, len(done.json[key])) == (0, length)
    assert text in page
    assert "svg" in page


def test_table_and_image(command):
    done = command("mads", "bifurcations", *CYCLE[:3], "--vary", "alpha=0.07:0.1", "--searches", 3, "-o", "a.png")
    assert "supercritical Hopf point" in done.out
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


def test_conditions_compile(command, pdflatex):
    done = command("mads", "conditions", "rock-scissors-paper", "--json", "-o", "a.tex")
    assert done.json["points"][0]["thresholds"][0]["value"] == pytest.approx(0.0218306405)
    pdflatex(Path("a.tex").resolve())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "which parameter"),
        (("--vary", "alpha"), "NAME=LOW:HIGH"),
        (("--vary", "alpha=0:1:5"), "NAME=LOW:HIGH"),
        (("--vary", "alpha=0:1", "--vary", "alpha=1:2"), "twice"),
        (("--vary", "a=0:1", "--vary", "b=0:1", "--vary", "c=0:1"), "3 times"),
        (("--vary", "alpha=0:1", "--time-limit", 0), "no time"),
        (("--vary", "alpha=0:1", "--searches", 1), "out of range"),
        (("--vary", "alpha=0:1", "-o", "a.docx"), ".png"),
    ],
)
def test_bad_options(command, options, message):
    done = command("mads", "bifurcations", "stag-hunt", *options)
    assert (done.status, done.out) == (2, "")
    assert message in done.err
