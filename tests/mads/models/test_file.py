from pathlib import Path

import numpy as np
import pytest
import sympy as sp

import mads
from mads.models.builders.catalogue import BUILT_IN

STORED = Path(__file__).parents[2] / "stored"
GAME = """
[parameters]
a = 0.1
alpha = 0.2

[agents.X]
actions = ["U", "D"]
start = [0.25, 0.75]

[agents.Y]
actions = 3

[[payoffs]]
agent = "X"
against = ["Y"]
table = [["a", 2, 3], [4, 5, 6]]

[[payoffs]]
agent = "Y"
against = ["X"]
table = [[1, 2], [3, 4], [5, "a/3"]]
"""


@pytest.fixture
def load(tmp_path):
    def load(text, **parameters):
        (tmp_path / "game.toml").write_text(text, encoding="utf-8", newline="")
        return mads.load(tmp_path / "game.toml", **parameters)

    return load


def rewards(model, *state):
    return list(model.evaluated.rewards([sp.Rational(x) for x in state]))


def test_rows_are_the_receiving_agents_actions(load):
    assert rewards(load(GAME), 0, 1, 1, 0, 0) == [sp.Rational(1, 10), 4, 2, 4, sp.Rational(1, 30)]


def test_keywords_set_parameters_and_those_defined_by_them(load):
    model = load(GAME.replace("a = 0.1", 'b = 1\na = "3*b"'), b="1/2")
    assert model.values["a"] == sp.Rational(3, 2)


def test_rates_default_to_the_replicator_equation(load):
    game = load(GAME.replace("alpha = 0.2", "")).evaluated
    assert [learner.rates for learner in game.learners] == [(0, 1), (0, 1)]


def test_a_byte_order_mark_and_windows_line_ends_change_nothing(load):
    assert load("\ufeff" + GAME.replace("\n", "\r\n")).to_json() == load(GAME).to_json()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            '[[1, 2], [3, 4], [5, "a/3"]]',
            "[[1, 2, 3], [4, 5, 6]]",
            "Payoffs of 'Y'.*must be 3 x 2. It looks transposed",
        ),
        ("[4, 5, 6]", "[4, 5]", "Payoffs of 'X'.*row 2 has 2 entries"),
        ('"a/3"', '"b/3"', "unknown name 'b'"),
        ('"a/3"', "\"__import__('os')\"", "row 3, column 2"),
        ('"a/3"', "nan", "not a finite number"),
        ('"a/3"', "1/3", "not valid TOML"),
        ('against = ["X"]', 'against = ["Z"]', "no agent or role 'Z'"),
        ('against = ["X"]', 'agianst = ["X"]', "unknown key 'agianst'.*against"),
        ("alpha = 0.2", "alpha = -0.2", "alpha = -0.2 is negative"),
        ("alpha = 0.2", "aplha = 0.2", "Did you mean 'alpha'"),
        ("a = 0.1", 'a = "2*a"', "circle"),
        ("[0.25, 0.75]", "[0.25, 0.7]", "start sums to 0.95"),
        ("[0.25, 0.75]", "[-0.25, 1.25]", "negative entry"),
        ('["U", "D"]', '["U", "U"]', "'U' twice"),
        ("actions = 3", "actions = 100000000000", "Give it 1 to"),
        ("[parameters]", "format = 3\n[parameters]", "format 3 is newer"),
        ("[parameters]", 'time = "weekly"\n[parameters]', "weekly"),
        ("[parameters]", "beta = 2\n[parameters]", "Move it under"),
    ],
)
def test_a_fault_is_named_with_its_place(load, old, new, message):
    with pytest.raises(mads.InputError, match=f"game.toml.*{message}"):
        load(GAME.replace(old, new))


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_survives_export(name, tmp_path):
    model = mads.load(name)
    mads.export(model, tmp_path / "copy.toml")
    copy, state = mads.load(tmp_path / "copy.toml"), [sp.Rational(1, k + 2) for k in range(model.game.size)]
    assert (copy.agents, copy.parameters, copy.time) == (model.agents, model.parameters, model.time)
    assert rewards(copy, *state) == rewards(model, *state)


def test_a_file_of_format_1_opens_whole():
    model = mads.load(STORED / "model-format-1.toml")
    assert model.names == ("X", "Y", "a", "b")
    assert model.agents[0].actions == ("HR", "HS", "TR", "TS")
    (alpha, _), (_, beta), *_ = (learner.rates for learner in model.evaluated.learners)
    assert (model.time, beta, alpha) == ("discrete", sp.S("3/2"), sp.S("1/4"))
    # X plays TS, Y plays go, a plays 1 and b plays 2. Worked out by hand from the file.
    assert rewards(model, 0, 0, 0, 1, 1, 0, 1, 0, 0, 1) == [1, 1, 3, 3, 14, 2, 0, 6, 3, 0]


@pytest.mark.parametrize(
    "text",
    [
        "source,target,weight\na,b,0.5\nb,c,2\n",
        "\ufeffMy links\r\n\r\nSource;Target;Weight\r\na;b;0,5\r\n\r\nb;c;2\r\n",
        '"","from","to","weight"\n"1","a","b",0.5\n"2","b","c",2\n',
        "weight,note,target,source\n0.5,,b,a\n2,checked,c,b\n",
        "source target weight\na b 0.5\nb c 2\n",
    ],
)
def test_edge_lists_as_people_save_them(load, tmp_path, text):
    (tmp_path / "links.csv").write_text(text, encoding="utf-8", newline="")
    model = load('[[networks]]\nedges = "links.csv"\nactions = 2\ntable = [[1, 0], [0, 1]]')
    assert model.names == ("a", "b", "c")
    assert np.array(rewards(model, 1, 0, 1, 0, 0, 1), dtype=float).tolist() == [0.5, 0, 0.5, 2, 2, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("who,whom\nb,c\n", "a header or a link"),
        ("source,target,year\na,b,2020\n", "'year' could hold weights"),
        ("source,target\na,b,2\n", "line 2"),
        ("source,target,weight\na,b,0,5\n", "line 2"),
        ("source,target\na,b\na,b\n", "line 3.*twice"),
    ],
)
def test_an_ambiguous_edge_list_is_refused(load, tmp_path, text, message):
    (tmp_path / "links.csv").write_text(text)
    with pytest.raises(mads.InputError, match=message):
        load('[[networks]]\nedges = "links.csv"\nactions = 2\ntable = [[1, 0], [0, 1]]')
