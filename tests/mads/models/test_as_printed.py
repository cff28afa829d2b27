"""A model as a paper prints it: symbols, assumptions, definitions, comparisons and tables of outcomes."""

import runpy
from itertools import product
from math import comb
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import sympy as sp

import mads
from mads import Agent, InputError, Model, Reward, Variable
from mads.models.expressions.assumptions import parse_assumptions
from mads.models.expressions.parsing import exact, written

STORED = Path(__file__).parents[2] / "stored" / "model-format-2.toml"
VALUES = {"audit": 1, "fine": 6, "alpha": 0.25, "abatement": 2, "goodwill": 1, "effort": 1, "redress": 0.5}
ACTIONS = {"A": ["in", "out"], "B": ["lo", "mid", "hi"], "C": ["on", "off"]}
OUTCOMES = {
    profile: [100 * agent + number for agent in range(3)] for number, profile in enumerate(product(*ACTIONS.values()))
}


def tables(model):
    return [[[written(entry) for entry in row] for row in payoff.table] for payoff in model.payoffs]


def saved(folder, content, name="game.csv"):
    path = folder / name
    if isinstance(content, str):
        path.write_text(content)
    else:
        book = openpyxl.Workbook()
        for row in content:
            book.active.append(row)
        path = path.with_suffix(".xlsx")
        book.save(path)
    return path


def assert_pays(model, outcomes):
    """At each pure profile, every agent's action earns the payoff of that row."""
    for profile, payoffs in outcomes.items():
        played = [agent.actions.index(action) for agent, action in zip(model.agents, profile, strict=True)]
        state = [
            sp.Integer(int(k == at))
            for agent, at in zip(model.agents, played, strict=True)
            for k in range(len(agent.actions))
        ]
        rewards = model.evaluated.rewards(state)
        assert [rewards[offset + at] for offset, at in zip(model.offsets, played, strict=False)] == payoffs


def test_outcomes_from_python_files_and_workbooks_are_one_game(tmp_path):
    model = mads.outcome_game(ACTIONS, dict(reversed(OUTCOMES.items())))
    mads.export(model, tmp_path / "exported.toml")
    assert '"in, mid, off" = [3, 103, 203]' in (tmp_path / "exported.toml").read_text()
    rows = [[*profile, paid[2], paid[0], paid[1]] for profile, paid in OUTCOMES.items()]
    rows.insert(0, ["A", "B", "C", "payoff of C", "A gets", "u_B"])
    merged = [
        [None if k % 6 and not column else cell for column, cell in enumerate(row)] for k, row in enumerate(rows[1:])
    ]
    text = "Table 2\n" + "\n".join(",".join(map(str, row)) for row in rows)
    tuples = "Profile;A;B;C\n" + "\n".join(f"({', '.join(p)});{';'.join(map(str, v))}" for p, v in OUTCOMES.items())
    agents = "".join(f"[agents.{name}]\nactions = {ACTIONS[name][::-1]}\n" for name in ACTIONS)
    sources = [
        model,
        tmp_path / "exported.toml",
        saved(tmp_path, text),
        saved(tmp_path, tuples, "tuples.csv"),
        saved(tmp_path, [[], rows[0], *merged]),
        saved(tmp_path, 'outcomes = "game.csv"\n' + agents, "beside.toml"),
    ]
    for source in sources:
        assert mads.load(source).names == ("A", "B", "C")
        assert_pays(mads.load(source), OUTCOMES)


def test_the_template_is_a_game_in_symbols_that_exports_as_it_is(tmp_path, command):
    path = tmp_path / "three.toml"
    assert command("mads", "init", str(path), "--template", "three-parties").status == 0
    mads.export(path, tmp_path / "again.toml")
    assert mads.load(path).to_json() == mads.load(tmp_path / "again.toml").to_json()
    assert_pays(
        mads.load(STORED, **VALUES), {("strict", "dirty", "watch"): [sp.Rational(7, 2), sp.Rational(-13, 2), 1]}
    )


@pytest.mark.parametrize(
    ("old", "new", "settings", "message"),
    [
        ("", "", {"audit": None}, r"needs values for audit\. .*--set audit="),
        ("", "", {"alpha": 1}, "With alpha = 1, the assumption alpha < 1 cannot hold"),
        ("", "", {"bounty": 1}, "'bounty' is a definition"),
        ('"0 < alpha < 1"', '"bounty > fine", "0 < alpha < 1"', {}, r"alpha\*fine > fine and .* for any values"),
        ('"0 < alpha < 1"', '"alfa > 0"', {}, "unknown name 'alfa'.*Did you mean 'alpha'"),
        ('"lax, dirty, ignore"    = [0, 0, 0]', "", {}, 'the outcome "lax, dirty, ignore" is missing'),
        ('"lax, dirty, ignore"', '"lax,dirty,watch"', {}, '"lax, dirty, watch" is repeated'),
        ('"lax, dirty, ignore"', '"dirty, lax, ignore"', {}, "'Regulator' has no action 'dirty'"),
        ("[0, 0, 0]", "[0, 0]", {}, "2 payoffs for 3 agents"),
        ('"alpha*fine"', '"alpha*bounty"', {}, "Definitions are defined in a circle"),
        ("beta = 1", 'beta = 1\nsymbols = ["b"]', {}, "Move it to the top"),
    ],
)
def test_a_fault_is_refused_with_its_remedy(tmp_path, old, new, settings, message):
    with pytest.raises(InputError, match=message):
        _ = mads.load(saved(tmp_path, STORED.read_text().replace(old, new), "game.toml"), **VALUES | settings).evaluated


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("V, C > 0", "V > 0; C > 0"),
        ("0 < a, b ≤ 1", "0 < a; 0 < b; a <= 1; b <= 1"),
        ("a > 0, b > 1", "a > 0; b > 1"),
        ("0 < a, 1 < b", "0 < a; 1 < b"),
        ("T > R > max(P, S) and a + b = 1", "T > R; R > max(P, S); a + b == 1"),
    ],
)
def test_assumptions_are_read_as_papers_write_them(text, meaning):
    assert "; ".join(map(str, parse_assumptions(text))) == meaning


@pytest.mark.parametrize("text", ["a > 0,5", "a > b, c > d", "a > 0 or b > 0", "a in (0, 1)"])
def test_an_assumption_with_two_readings_is_refused(text):
    with pytest.raises(InputError):
        parse_assumptions(text)


@pytest.mark.parametrize(
    ("assume", "values", "can_hold"),
    [
        (["a > b > 0", "a^2 < b^2"], {}, False),
        (["a > b", "a^2 < b^2"], {}, True),
        (["a/b > 1", "0 < a < b"], {}, False),
        (["a/b > 1", "a < b"], {}, True),
        (["exp(a) < 0"], {}, False),
        (["sqrt(a) > a > 0"], {}, True),
        (["a > b > 2"], {"a": 1}, False),
        (["a > b > 2"], {"a": 3}, True),
    ],
)
def test_assumptions_are_refused_just_when_they_cannot_hold(assume, values, can_hold):
    if can_hold:
        assert mads.one_population([["a", 0], [0, "b"]], assume=assume, **values).assumptions
    else:
        with pytest.raises(InputError, match="cannot hold"):
            mads.one_population([["a", 0], [0, "b"]], assume=assume, **values)


def test_the_command_line_assumes_too(command):
    assert command("mads", "show", "hawk-dove", "--assume", "V, C > 0", "--assume", "C >= V").status == 0
    assert command("mads", "show", "hawk-dove", "--assume", "C >= V", "--set", "V=5").status == 2


@pytest.mark.parametrize("threshold", [2, 3, 3.5])
def test_a_comparison_of_counts_gives_a_binomial_tail(tmp_path, threshold):
    text = """symbols = ["M", "N"]
    [definitions]
    with_me = "count[C] + 1"
    [agents.X]
    actions = ["C", "D"]
    [[rewards]]
    agent = "X"
    group = "N"
    formulas = ["with_me >= M", "(M < 3)"]"""
    model = mads.load(saved(tmp_path, text, "risk.toml"), M=threshold, N=6)
    x = sp.Rational(3, 10)
    tail = sum(comb(5, k) * x**k * (1 - x) ** (5 - k) for k in range(6) if k + 1 >= threshold)
    assert list(model.evaluated.rewards([x, 1 - x])) == [tail, int(threshold < 3)]
    mads.export(model, tmp_path / "risk.py")
    change = runpy.run_path(str(tmp_path / "risk.py"))["simplex_form"](0, np.array([0.3, 0.7]))
    assert change[0] == pytest.approx(float(x * (1 - x) * (tail - int(threshold < 3))))
    with pytest.raises(InputError, match="M cannot be left free"):
        mads.bifurcations(model, {"M": (1, 4)})


@pytest.mark.parametrize("formula", ["(X[1] > 1/2)", "(v > 1)", "(t > 1)", "(level > 1)"])
def test_a_comparison_of_the_state_is_refused(formula):
    with pytest.raises(InputError, match="would jump"):
        Model(
            [Agent("X", 2)], [], {"level": "2*v"}, rewards=[Reward("X", [formula, 0])], variables=[Variable("v", 1, 0)]
        )


def test_an_outcome_may_depend_on_probabilities_whatever_the_agents_are_called(tmp_path):
    outcomes = {"a, c": ["fine", 0], "a, d": [1, 0], "b, c": [0, 0], "b, d": [0, "3*fine"]}
    definitions = {"fine": "F*'Firm A'[d]"}
    model = mads.outcome_game({"Gov": ["a", "b"], "Firm A": ["c", "d"]}, outcomes, definitions=definitions, F=4)
    mads.export(model, tmp_path / "fines.toml")
    x, y = sp.Rational(1, 3), sp.Rational(1, 5)
    for each in (model, mads.load(tmp_path / "fines.toml")):
        rewards = each.evaluated.rewards([x, 1 - x, y, 1 - y])
        assert list(rewards) == [4 * (1 - y) * y + 1 - y, 0, 0, 12 * (1 - y) * (1 - x)]


@pytest.mark.parametrize(
    "content",
    [
        ',C,D\nC,"(R, R)","(S, T)"\nD,"(T, S)","(1/2, 0.5)"',
        ",C,D\nC,(R, R),(S, T)\nD,(T, S),(0.5, 0.5)",
        "C D\nC (R,R) (S,T)\nD (T,S) (0.5,0.5)",
        [[None, "C", "D"], ["C", "R, R", "S, T"], ["D", "T, S", "0.5, 0.5"]],
    ],
)
def test_pairs_may_be_symbols(tmp_path, content):
    assert tables(mads.load(saved(tmp_path, content))) == [[["R", "S"], ["T", "0.5"]]] * 2


def test_captions_name_the_players(tmp_path):
    rows = [
        [None, None, "Bob"],
        [None, None, "(L, L)", "(L, R)"],
        ["Ann", 1, "(1, 2)", "(3, 4)"],
        [None, 2, "(5, 6)", "(7, 8)"],
    ]
    model = mads.load(saved(tmp_path, rows))
    assert [(agent.name, agent.actions) for agent in model.agents] == [
        ("Ann", ("1", "2")),
        ("Bob", ("(L, L)", "(L, R)")),
    ]
    assert tables(model) == [[["1", "3"], ["5", "7"]], [["2", "6"], ["4", "8"]]]


@pytest.mark.parametrize(
    "content",
    [
        [[None, "Left", "Right"], ["Invest 10", 1, 2], ["Save 20", 3, 4]],
        "\tLeft\tRight\nInvest 10\t1\t2\nSave 20\t3\t4",
        ",Left,Right\nInvest\N{NO-BREAK SPACE}10,1,2\nSave 20,3,4",
    ],
)
def test_a_cell_is_never_split_again(tmp_path, content):
    model = mads.load_matrices(saved(tmp_path, content), "zero-sum")
    assert (model.agents[0].actions, tables(model)[0]) == (("Invest 10", "Save 20"), [["1", "2"], ["3", "4"]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (',L,R\nU,"1,000","2,500"\nD,"3,000","1,200"', "'1,000' could be one number"),
        (',L,R\nU,"1,250.5","2,500.5"\nD,"3,100.5","1,200.5"', "'1,250.5' could be one number"),
        (',L,R\nU,"(1,500)","(2,500)"\nD,"(3,100)","(1,200)"', "could be one number"),
        ("1,000,2,500\n3,000,1,200", "thousands separator"),
        ("1 000\t2 000\n3 000\t4 000", "'1 000' could be one number or several"),
        ([["4 0"], ["3 2"]], "'4 0' is not a finite number"),
        (",L,R\nU,5%,3%\nD,1%,2%", "percent"),
        ("G,E,G,E\na,x,1,NA\na,y,3,4\nb,x,5,6\nb,y,7,8", "'NA' marks a value that is missing"),
        ("G,E,mine,yours\na,x,1,2\na,y,3,4\nb,x,5,6\nb,y,7,8", "do not say which of the agents"),
        ("G,E,G,E\na,x,1,2\na,y,3,4\nb,x,5,6", '"b, y" is missing'),
    ],
)
def test_a_table_with_two_readings_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        mads.load(saved(tmp_path, content))


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("ln(2)", "write log(...)"),
        ("5%", "5/100"),
        ("e^a", "exp(a)"),
        ("Firm A[C]", "'Firm A'[C]"),
        ("2a", "2*a"),
        ("a(1 + a)", "a*(...)"),
        ("aa", "a*a"),
        ("0,5", "decimals with a point"),
        ("1,000", "thousands"),
        ("a²", "a^2"),
        (r"\frac{a}{2}", "LaTeX"),
        ("Exp(a)", "Did you mean 'exp'"),
        ("(a + 1", "brackets do not match"),
    ],
)
def test_a_message_names_what_was_typed(text, advice):
    with pytest.raises(InputError) as refusal:
        Model([Agent("X", 2)], [], {"a": 1}, rewards=[Reward("X", [text, 0])])
    assert advice in str(refusal.value)


def test_typeset_signs_are_read():
    assert exact("（3 − 1）× 6 ÷ 4 + 1e−1", "") == sp.Rational(31, 10)
