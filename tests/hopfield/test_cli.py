import json
import re
import shlex
import subprocess
import sys
from html import escape
from pathlib import Path

import numpy as np
import pytest

import hopfield
from tests.hopfield.samples import glass12


@pytest.fixture
def run(command):
    """Run a command in a folder that holds glass.toml, and return its status, output and messages."""
    hopfield.save(glass12(), "glass.toml")
    return lambda line: command("hopfield", *shlex.split(line))


@pytest.mark.parametrize(
    ("line", "key", "shown"),
    [
        ("landscape glass.toml", "attractors", "27.97%"),
        ("landscape glass.toml --start -+--++++++++ --fractions", "exact", "100.00%"),
        ("landscape glass.toml --starts 50 --update sweep", "unsettled", "Sampled"),
        ("landscape glass.toml --starts 50", "samples", "50 runs"),
        ("minima glass.toml", "minima", "14 states"),
        ("barriers glass.toml", "merges", "Saddle"),
        ("state glass.toml --at -+--++++++++", "agent_utilities", "utility is 92. This is a Nash"),
        ("learn glass.toml -o learned.toml", "weights", "2,900 relaxations"),
        ("learn glass.toml -o learned.toml --protocol slow-limit --increments 4", "utilities", "exact basins"),
        ("compare glass.toml glass.toml --flows", "optimum_share", "14 kept, 0 lost"),
        ("generate hebbian --pattern ++-- --pattern +-+- -o h.toml", "weights", "4 agents"),
        ("generate modular --agents 6 --modules 2 -o m.toml", "weights", "6 agents"),
        ("experiment --agents 12 --runs 1 --relaxations 50", "percentile", "brief"),
        ("census --agents 4", "classes", "3 classes"),
        ("model glass.toml -o model.toml --set beta=1/3", "payoffs", "mads fixed-points model.toml"),
    ],
)
def test_commands_print_a_table_or_one_json_document(run, line, key, shown):
    status, output, _ = run(line)
    assert (status, shown in output) == (0, True), output
    assert {key, "version", "parameters", "tolerances", "seed"} <= json.loads(run(line + " --json")[1]).keys()


def test_learning_then_comparing_scores_with_the_first_weights(run):
    run("learn glass.toml --seed 1 -o learned.toml")
    result = json.loads(run("compare glass.toml learned.toml --json")[1])
    assert result["optimum_share"] == pytest.approx({"before": 0.5593020448401332, "after": 1})
    assert result["optimum"] == {"energy": -26, "proved": True}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("landscape missing.csv", "Cannot read missing.csv"),
        ("landscape glass.toml --ties toss", "stay, plus, coin"),
        ("report glass.toml -o report.pdf", ".html"),
        ("learn glass.toml -o glass.toml", "is an input"),
        ("generate games --agents 5 --degree 2 -o x.toml", "applies to sparse"),
        ("model glass.toml -o glass.toml", "is an input"),
        ("model glass.toml -o x.toml --set alpha=-1", "negative"),
        ("model glass.toml -o x.toml --set gamma=1", "neither alpha nor beta"),
        ("landscape missing.xlsx", "Check the path"),
        ("sweep gausian --vary seed=0:2", "gaussian"),
        ("bridge glass.toml --ratio -1 -o x.html", "ratio"),
        ("generate gaussian -o x.toml", "--agents"),
        ("experiment --protocol slow-limit", "another protocol"),
        ("census --agents 4 --figures png", "-o"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(run, line, words):
    status, output, messages = run(line)
    assert (status, output) == (2, "")
    assert words in messages
    assert [path.name for path in Path().iterdir()] == ["glass.toml"]


def test_a_report_opens_with_its_findings_and_keeps_names_as_text(run):
    names = ["<b>&", "$\\x_{", *"abcdefghij"]
    hopfield.save(hopfield.from_weights(glass12().weights, names=names, title="<i>"), "named.toml")
    assert run("report named.toml --seed 1 -o report.html")[0] == 0
    page = Path("report.html").read_text()
    assert page.index("of 40 runs") < page.index("<img") < page.index("rises from 55.93% to 100.00%")
    assert page.count("<img") == 8
    assert escape(names[0]) in page
    assert not re.search("<[bi]>", page)


@pytest.mark.parametrize("analysis", ["report", "bridge --ratio 3"])
def test_awkward_names_are_text_in_markdown_and_compile_in_latex(run, pdflatex, analysis):
    names = ["a_&%<b>$|", "Zoë \\input{x}", "Сосу 般好"]
    hopfield.save(hopfield.from_weights(1 - np.eye(3), names=names, title=" ".join(names)), "named.toml")
    for output in "named.md", "named.tex":
        assert run(f"{analysis} named.toml --relaxations 5 -o {output}")[0] == 0
    markdown = Path("named.md").read_text()
    assert names[2] in markdown
    assert not re.search(r"(?<!\\)<b>|\$\|", markdown)
    pdflatex(Path("named.tex").resolve())


@pytest.mark.parametrize(
    ("make", "options"),
    [
        ("generate games --agents 1", ""),
        ("generate asymmetric --agents 7", "--update synchronous --ties coin"),
        ("generate hebbian --agents 40", "--starts 50"),
        ("generate asymmetric --agents 60", "--starts 2 --rate 0"),
    ],
)
def test_reports_cope_with_unusual_networks(run, make, options):
    run(f"{make} -o unusual.toml")
    status, output, _ = run(f"report unusual.toml -o report.tex --relaxations 20 --stages 2 --runs 2 --json {options}")
    assert status == 0
    assert json.loads(output)["exact"] == ("--starts" not in options)
    assert Path("report-figures/course.pdf").exists()


@pytest.mark.parametrize(
    ("line", "figures"),
    [("experiment --agents 12 --runs 2 --sweep --no-readings", ["panels", "rates"]), ("census --agents 1", ["shares"])],
)
def test_studies_draw_their_figures(run, line, figures):
    assert run(f"{line} -o study.md")[0] == 0
    assert sorted(path.stem for path in Path("study-figures").iterdir()) == figures


@pytest.mark.parametrize("make", ["generate games --agents 3", "generate games --agents 1"])
def test_the_bridge_writes_its_report(run, make):
    run(f"{make} -o small.toml")
    status, output, _ = run("bridge small.toml --ratio 0.3 --ratio 6 --relaxations 10 -o bridge.md --json")
    assert status == 0
    assert [search["ratio"] for search in json.loads(output)["after"]["searches"]] == [0.3, 6]
    assert sorted(path.stem for path in Path("bridge-figures").iterdir()) == ["branches", "counts"]


def test_only_the_bridge_loads_sympy():
    code = (
        "import sys, hopfield\n"
        "bridging = 'Branch Bridge Counterpart Search Side SmoothPoint as_model bridge save_model'.split()\n"
        "for name in set(hopfield.__all__) - set(bridging): getattr(hopfield, name)\n"
        "import hopfield.cli, hopfield.reporting.study_reports\n"
        "sys.exit('sympy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_command_starts_without_the_heavy_libraries():
    code = "import sys, hopfield.cli; print({'numpy', 'numba', 'sympy', 'matplotlib'} & sys.modules.keys())"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"


def test_a_slow_limit_that_is_too_large_names_a_remedy_that_exists(run):
    run("generate games --agents 60 -o large.toml")
    status, _, messages = run("learn large.toml --protocol slow-limit -o learned.toml")
    assert (status, "default protocol" in messages, "--starts" in messages) == (2, True, False)


@pytest.mark.parametrize(
    "line",
    [
        *(f"{name} noisy.npy" for name in ("landscape", "minima", "barriers", "camps")),
        "state noisy.npy --at +++",
        "thermal noisy.npy --temperature 1",
        "thermal noisy.npy --temperature 1,2",
        "learn noisy.npy --relaxations 2 -o learned.toml",
        "trials noisy.npy --relaxations 2 --runs 2",
        "compare noisy.npy noisy.npy",
        "bridge noisy.npy --relaxations 2 --ratio 0.1",
        "model noisy.npy -o model.toml",
        "generate hebbian --agents 23 --memories 20 --storage storkey -o memory.toml",
    ],
)
def test_every_json_document_records_the_rounding_of_computed_floats(run, line):
    np.save("noisy.npy", np.sqrt([[0, 2, 3], [2, 0, 5], [3, 5, 0]]))
    assert json.loads(run(f"{line} --json")[1])["tolerances"]["input uncertainty"] > 0


def test_a_range_of_temperatures_keeps_its_ends_and_its_points_apart(run):
    def temperatures(text):
        return json.loads(run(f"thermal glass.toml --no-times --json --temperature {text}")[1])["temperatures"]

    assert temperatures("1.2345:10:3") == [1.2345, 3.51, 10]
    assert len(temperatures("1:1.01:5")) == 5
