"""Each name has one meaning: a user's alpha is not the memory loss, and no two quantities print alike."""

import re
from pathlib import Path

import numpy as np
import pytest
import sympy as sp

import mads
from mads import Agent, InputError, Model, Payoff, Reward, Task, Variable
from mads.analysis.states.strategies import known_strategies
from mads.analysis.studies.service import with_structure
from mads.models.expressions.parsing import symbol

STORED = Path(__file__).parents[2] / "stored"
SHARE = """
[parameters]
alpha = 0.8

[agents.X]
actions = ["a", "b"]

[[payoffs]]
agent = "X"
against = ["X"]
table = [["alpha", 0], [0, 0.4]]
"""
X = [Agent("X", 2)]


def written(folder, text):
    path = folder / "game.toml"
    path.write_text(text)
    return path


def rates(model):
    return {rate.name: value for rate, value in model.evaluated.learners[0].values.items()}


def test_the_lines_that_the_refusal_gives_mend_the_file(tmp_path):
    with pytest.raises(InputError, match="'alpha' is ambiguous") as refusal:
        mads.load(written(tmp_path, SHARE))
    lines = re.search(r"(?s)\[learning\].*?\n\n", str(refusal.value))[0]
    points = mads.fixed_points(mads.load(written(tmp_path, SHARE + lines)))
    found = sorted((round(point.state["X"][0], 9), point.stability) for point in points)
    assert found == [(0, "stable"), (round(1 / 3, 9), "unstable"), (1, "stable")]


@pytest.mark.parametrize(
    ("name", "build"),
    [
        ("alpha", lambda **more: mads.one_population([["c", 0], [0, 1]], c="2*d", d="alpha", alpha=0.5, **more)),
        ("beta", lambda **more: Model(X, [], {"beta": 0.5, **more}, rewards=[Reward("X", ["beta*X[1]", 0])])),
        ("beta", lambda **more: Model(X, [], {"beta": 0.5, **more}, tasks=[Task("1", "beta")])),
        ("alpha", lambda **more: Model(X, [], {"alpha": 0.5, **more}, variables=[Variable("v", "-alpha*v", 1)])),
        ("alpha", lambda **more: Model([Agent("X", 2, start=["alpha", 0.5])], [], {"alpha": 0.5, **more})),
        ("delta", lambda **more: mads.one_population([["delta", 0], [0, 1]], delta=0.5, rule="ewa", **more)),
        (
            "mu",
            lambda **more: Model(
                [Agent("X", 2, mutation=[["1 - mu", "mu"], [0, 1]])], [], {"mu": 0.5, **more}, rule="mutator"
            ),
        ),
        (
            "alpha",
            lambda **more: mads.markov_game(
                [[["alpha", 0.5], [0, 1]], [[0, 1], [1, 0]]], [[[1, 2], [0, 0]]], discount=0.9, alpha=0.5, **more
            ),
        ),
    ],
)
def test_a_rate_in_any_part_of_the_game_is_refused_until_it_is_stated(name, build):
    with pytest.raises(InputError, match=rf"(?s)'{name}' is ambiguous.*\[learning\]\n{name} = "):
        build()
    apart, tied = build(learning={name: 0.25}), build(learning={name: name})
    assert (rates(apart)[name], apart.values[name], rates(tied)[name]) == (sp.Rational(1, 4), sp.S.Half, sp.S.Half)


def test_only_a_rate_in_use_is_ambiguous():
    table = [["alpha", 0], [0, "delta"]]
    under_logit = mads.one_population(table, rule="logit", alpha=0.8, delta=0.1)
    with pytest.raises(InputError, match="'alpha' is ambiguous"):
        under_logit.with_parameters(rule="replicator")
    with pytest.raises(InputError, match="'alpha' is ambiguous"):
        Model([Agent("X", 2, alpha=0), Agent("Y", 2)], [Payoff("X", "Y", table)], {"alpha": 0.8, "delta": 0})
    assert rates(Model([Agent("X", 2, alpha=0)], [Payoff("X", "X", table)], {"alpha": 0.8, "delta": 0}))["alpha"] == 0


def test_an_agents_rate_is_not_taken_from_the_game():
    model = mads.one_population([["c", 0], [0, 1]], c="2*alpha_X", alpha_X=0.3)
    assert rates(model)["alpha"] == 0


def test_the_command_line_states_rates_for_files_and_tables(tmp_path, command):
    for source in ([str(written(tmp_path, SHARE))], ["(alpha, 1) (0, 0); (0, 0) (1, 1)", "--set", "alpha=0.8"]):
        assert command("mads", "show", *source).status == 2
        shown = command("mads", "show", *source, "--learning", "alpha=0.1", "--json").json
        assert (shown["agents"]["X"]["alpha"], shown["parameters"]["alpha"]) == ("0.1", 0.8)


def test_a_rate_of_learning_can_be_set_and_varied_while_its_name_is_free():
    model = mads.load("stag-hunt", learning={"alpha": 0.5})
    assert "alpha" not in model.parameters
    assert rates(model.with_parameters(alpha=0.125))["alpha"] == sp.Rational(1, 8)
    assert model.with_parameters(alpha=None).partly_evaluated.learners[0].memory_loss == symbol("alpha")


@pytest.mark.parametrize("opening", ["[learning]\nbeta = 1\n", 'rule = "x*(reward - mean(reward))"\n'])
def test_an_undefined_name_in_a_payoff_takes_no_default(tmp_path, opening):
    with pytest.raises(InputError, match="unknown name 'beta'"):
        mads.load(written(tmp_path, opening + SHARE.replace("alpha =", "c =").replace("alpha", "c*beta")))


def test_t_beside_an_unused_capital_is_a_typo():
    with pytest.raises(InputError, match="Did you mean 'T'"):
        Model(X, [Payoff("X", "X", [[3, 0], ["t", 1]])], {"T": 5})
    assert Model(X, [Payoff("X", "X", [[3, 0], ["sin(t/T)", 1]])], {"T": 5}).depends_on_time


def test_an_export_of_format_1_keeps_its_meaning_until_it_is_edited(tmp_path):
    stored = STORED / "model-export-format-1.toml"
    mads.export(stored, tmp_path / "again.toml")
    unsealed = written(tmp_path, stored.read_text().rpartition("# Written")[0])
    for path in (stored, tmp_path / "again.toml", unsealed):
        model = mads.load(path, mu=0.25, beta=3)
        assert rates(model) == {"beta": 3, "mu": sp.Rational(1, 4)}
        assert model.depends_on_time and model.values["T"] == 5
    with pytest.raises(InputError, match="ambiguous"):
        mads.load(written(tmp_path, stored.read_text().replace("2*beta", "3*beta")))
    with pytest.raises(InputError, match="ambiguous"):
        mads.load(written(tmp_path, 'format = 1\ntitle = "Typed"\ntime = "continuous"\n' + SHARE))


def test_two_spellings_of_one_letter_print_apart():
    model = mads.one_population([["α + a1", 0], [0, "a_1"]], α=0.6, alpha=0.1, a1=1, a_1=2)
    text = mads.derive(model).latex(expanded=True)
    assert r"\begin{pmatrix} a_{1} + \alpha & 0 \\ 0 & \check{a}_{1} \end{pmatrix}" in text
    assert r"$\check{\alpha}$ is the parameter named alpha" in text
    assert r"- \check{\alpha} \, \mathbf{u}^{X}" in text


@pytest.mark.parametrize(
    ("name", "ours"),
    [
        ("x", r"\mathsf{x}_{i}"),
        ("R", r"\mathsf{R}^{X}_{i}"),
        ("u", r"e^{-\mathsf{u}_i}"),
        ("C", r"-\mathsf{C} \log"),
        ("t", r"(\mathsf{t}+1)"),
        ("alpha", r"\hat{\alpha}_{X} = 0"),
    ],
)
def test_the_notation_gives_way_to_the_users_letters(name, ours):
    model = mads.one_population([[name, 0], [0, 1]], learning={"alpha": 0}, time="discrete", **{name: 2})
    text = mads.derive(model).latex(expanded=True)
    assert ours in text
    assert rf"\begin{{pmatrix}} {sp.latex(symbol(name))} & 0" in text
    assert text.isascii()


def test_show_has_all_that_defines_a_model():
    agents = [
        Agent("X", ["a", "b"], rule="mutator", mutation=[[0.875, 0.125], [0, 1]], start=[0.375, 0.625]),
        Agent("Y", 2, rule="3*x*(reward - mean(reward))"),
    ]
    rewards = [Reward("X", ["gain*(count[a] >= 2)", 0], group=7)]
    model = Model(agents, [], {"b": None}, rewards=rewards, definitions={"gain": "5*b"}, assume=["b > 0"])
    for part in ("0.875", "0.375", "3*x*(reward", "5*b*(count[a] >= 2)", "groups of 7", "gain = 5*b", "b > 0"):
        assert part in str(model)
    assert model.to_json()["agents"]["X"]["mutation"] == [["0.875", "0.125"], ["0", "1"]]


@pytest.mark.parametrize("reopened", [False, True])
def test_welfare_counts_a_links_game_and_each_cost_once(tmp_path, reopened):
    model = mads.network_game([("X", "Y")], [[1, 0], [0, 1]], cost=0.6, alpha=0.05)
    if reopened:
        mads.export(model, tmp_path / "link.toml")
        model = mads.load(tmp_path / "link.toml")
    start = {"X": [0.7, 0.3], "Y": [0.6, 0.4], "X~Y": [0.9, 0.1], "Y~X": [0.8, 0.2]}
    by_hand = 2 * (0.7 * 0.6 + 0.3 * 0.4) * 0.9 * 0.8 - 0.6 * (0.9 + 0.8)
    assert mads.simulate(model, until=1, start=start).welfare[0] == pytest.approx(by_hand)
    state = dict(zip(model.game.state_symbols, np.concatenate(list(start.values())), strict=True))
    assert float(model.in_state_symbols(symbol("welfare"), "").xreplace(state)) == pytest.approx(by_hand)


@pytest.mark.parametrize("cooperation", [0, 1])
def test_strategies_are_named_by_the_payoffs_and_not_by_the_order(cooperation):
    order = [cooperation, 1 - cooperation]
    table = np.array([[3, 0], [5, 1]])[np.ix_(order, order)]
    model = mads.repeated_game(mads.two_agents(table, table, second_rows="own"), discount=0.9)
    kind, mean = np.eye(2)[order]
    x = np.concatenate([*[kind] * 4, *[mean] * 4])
    assert known_strategies(model, x) == {"X": "always cooperate", "Y": "always defect"}


def test_a_reports_charge_for_waiting_leaves_the_users_kappa_alone():
    model = Model(X, [], {"kappa": 0.75}, tasks=[Task("1", "kappa")])
    assert with_structure(model, gain=10, kappa=2).values["kappa"] == sp.Rational(3, 4)
