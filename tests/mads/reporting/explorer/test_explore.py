"""What needs no browser."""

import re
from pathlib import Path

import pytest

import mads
from mads.models.builders.catalogue import BUILT_IN


def test_the_command_writes_one_file_that_refers_to_no_other(command):
    done = command("mads", "explore", "matching-pennies", "-o", "page.html", "--json")
    assert (done.status, done.json["status"], done.json["axes"]) == (0, "numerical", ["X[H]", "Y[H]"])
    page = Path("page.html").read_text(encoding="utf-8")
    assert "<math" in page
    assert not re.search(r"<link|\b(src|href)=|^import ", page, re.MULTILINE)
    Path("page.html").write_text(page + "my notes", encoding="utf-8")
    assert command("mads", "explore", "stag-hunt", "-o", "page.html").status == 2
    assert command("mads", "explore", "stag-hunt", "-o", "page.html", "--force").status == 0


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_slider_ends_where_the_model_still_loads(name):
    if (model := mads.load(name)).grids:
        with pytest.raises(mads.InputError, match="continuous actions"):
            mads.explore(model)
        return
    sliders = mads.explore(model).sliders
    assert sliders
    for slider in sliders:
        assert slider.low <= slider.value <= slider.high > slider.low
        for end in (slider.low, slider.high):
            model.with_parameters(**{slider.name: end})


def test_sliders_stop_at_poles_and_leave_out_what_cannot_slide():
    model = mads.Model(
        [mads.Agent("X", 2, start=["x0", "1 - x0"])],
        [mads.Payoff("X", [], ["b", "sqrt(c)*n"])],
        {"a": 0.5, "b": "1/a", "c": 1, "K": 2, "x0": 0.5, "alpha": 0.5},
        time="discrete",
        variables=[mads.Variable("n", "(K - n)/2", 1, (0, "K"))],
    )
    ranges = {own.name: (own.low, own.high) for own in mads.explore(model).sliders}
    assert ranges == {"a": (0.01, 1), "c": (0, 2), "alpha": (0, 1), "beta": (0, 5)}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("ring --set agents=51", "153 actions"),
        ("coordination --set actions=30 --rule smith", "3,600 terms"),
        ("stag-hunt --axis X[Stog] --axis Y[Stag]", "Did you mean 'X[Stag]'"),
        ("stag-hunt --axis X[Stag]", "Name two of"),
        ("rock-scissors-paper --axis X --axis Y[R]", "make no picture"),
        ("stag-hunt --until 0", "no time"),
        ("pennies-map --until 2.5", "whole number"),
        ("stag-hunt --start X=0.5,0.6", "sums to 1.1"),
        ("stag-hunt" + " --start X=0.5,0.5" * 25, "holds 24 orbits"),
        ("stag-hunt --vary alpha=0:1 --vary beta=1:2", "the limit here is 1"),
        ("stag-hunt --vary alfa=0:1", "Did you mean 'alpha'"),
    ],
)
def test_bad_requests_are_refused_with_their_cause(command, arguments, cause):
    done = command("mads", "explore", *arguments.split(), "-o", "page.html")
    assert (done.status, cause in done.err, Path("page.html").exists()) == (2, True, False), done.err


def test_a_parameter_without_a_value_is_refused():
    with pytest.raises(mads.InputError, match="needs values for alpha"):
        mads.explore(mads.load("stag-hunt", alpha=None))
