"""Choosing rules: by name, as formulas, agent by agent, and what each is known to do."""

import numpy as np
import pytest

import mads
from mads import Agent, InputError, Model, Payoff
from mads.common.strict_json import strict

DEFAULT_TYPED = "x*(beta*(reward - mean(reward)) - alpha*(log(x) - mean(log(x))))"
MAP_TYPED = "x^(1 - alpha)*exp(beta*reward)/sum(x^(1 - alpha)*exp(beta*reward)) - x"
CYCLIC = [[0, 1, -2], [-2, 0, 1], [1, -2, 0]]


@pytest.mark.parametrize(("name", "rule"), [("rock-scissors-paper", DEFAULT_TYPED), ("pennies-map", MAP_TYPED)])
def test_the_default_rule_typed_runs_the_same_code_and_is_as_proved(name, rule):
    built_in, typed = mads.load(name), mads.load(name, rule=rule)
    assert np.array_equal(mads.simulate(typed, 50).log_state.flat, mads.simulate(built_in, 50).log_state.flat)
    assert strict(mads.fixed_points(typed).to_json()) == strict(mads.fixed_points(built_in).to_json())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rule": "smoth"}, "Did you mean 'smith'"),
        ({"rule": "x*reward"}, "changes add up to"),
        ({"rule": "reward - sum(reward)/sum(1)"}, "would fall below 0"),
        ({"rule": "x*(reward - mean(reward))", "time": "discrete"}, "Take smaller steps"),
        ({"rule": "x*(reward - mean(rewad))"}, "rewad"),
        ({"rule": "x*(X[stag] - mean(X[stag]))"}, "no place in a rule"),
        ({"rule": "__import__('os').x"}, "not an arithmetic expression"),
        ({"rule": "optimistic"}, 'Set time = "discrete"'),
        ({"rule": "smith", "time": "discrete"}, "is a flow"),
        ({"rule": "smith", "alpha": 0.1}, "would change nothing"),
        ({"rule": "ewa", "delta": 2}, "exceeds 1"),
        ({"mu": 0.1}, "no such rate"),
    ],
)
def test_a_faulty_choice_is_refused_with_its_cause(settings, message):
    with pytest.raises(InputError, match=message):
        mads.load("stag-hunt", **settings)


def test_a_mutation_matrix_must_be_stochastic():
    with pytest.raises(InputError, match="row 2 is no distribution"):
        Model([Agent("X", 2, rule="mutator", mutation=[[1, 0], [0.5, 0.6]])], [Payoff("X", [], [1, 0])])


def test_a_file_with_a_rate_that_its_rule_lacks_is_refused(tmp_path):
    text = 'rule = "logit"\n[agents.X]\nactions = 2\nalpha = 1\n[[payoffs]]\nagent = "X"\nagainst = []\ntable = [1, 0]'
    (tmp_path / "m.toml").write_text(text)
    with pytest.raises(InputError, match="has alpha, which its rule, logit, lacks"):
        mads.load(tmp_path / "m.toml")


def test_parameters_named_like_the_settings_keep_their_meaning():
    model = mads.one_population([["time", 0], ["mu", "rule"]], time=2, rule=3, mu=-1).with_parameters(time=5)
    assert model.time == "continuous" and model.evaluated.terms[0].table.tolist() == [[5, 0], [-1, 3]]


def test_agents_of_one_game_follow_their_own_rules_and_rates():
    a, b = np.array([[4, 0], [3, 2]]), np.array([[1, 0], [0, 2]])
    model = mads.two_agents(a, b, second_rows="own", alpha=0.5, rule_Y="logit", beta_Y=3)
    points = mads.fixed_points(model)
    assert points.complete and len(points)
    for point in points:
        (x, y), (x_odds, y_odds) = point.state.values(), (np.diff(logs) for logs in point.log_state.values())
        assert [*x_odds, *y_odds] == pytest.approx([*2 * np.diff(a @ y), *3 * np.diff(b @ x)])
        assert point.eigenvalues.sum().real == pytest.approx(-1.5)


def test_the_command_line_reaches_rules_time_and_block_rates(command):
    shown = command(
        "mads", "show", "stag-hunt", "--rule", "ewa", "--time", "discrete", "--set", "delta_Y=0", "--json"
    ).json
    assert shown["time"] == "discrete" and [agent["delta"] for agent in shown["agents"].values()] == [
        "delta",
        "delta_Y",
    ]
    assert command("mads", "rules", "--json").json["rules"][0]["name"] == "replicator"
    refused = command("mads", "learn", "stag-hunt", "--until", 1, "--set", "rule=smith")
    assert refused.status == 2 and "not to the rule smith" in refused.err


@pytest.mark.parametrize("rule", ["smith", "bnn"])
@pytest.mark.parametrize("seed", range(4))
def test_smith_and_bnn_rest_exactly_at_the_nash_equilibria(rule, seed):
    a, b = np.random.default_rng(seed).integers(-3, 4, (2, 3, 3))
    game = mads.two_agents(a, b, second_rows="own")
    points = mads.fixed_points(game.with_parameters(rule=rule))
    equilibria = {tuple(p.exact_state.flat) for p in mads.fixed_points(game) if p.nash and not p.dimension}
    assert points.complete and equilibria <= {tuple(point.exact_state.flat) for point in points}
    for point in points:
        x, y = point.state.values()
        assert (a @ y).max() == pytest.approx(x @ a @ y) and (b @ x).max() == pytest.approx(y @ b @ x)
        moved = mads.simulate(point.model, 0.1, start=point.exact_state).state.flat[-1]
        assert moved == pytest.approx(point.state.flat, abs=1e-12)


def test_a_kink_of_the_rule_gets_the_verdict_on_which_its_pieces_agree():
    assert [p.kind for p in mads.fixed_points(mads.load("stag-hunt", rule="smith"))] == [
        *["stable node"] * 2,
        "unstable point on a kink",
    ]


def test_an_absent_action_appears_at_once_under_smith():
    orbit = mads.simulate(mads.one_population([[0, 0], [1, 1]], rule="smith"), 2, start={"X": [1, 0]})
    assert orbit.state["X"][:, 0] == pytest.approx(np.exp(-orbit.times), abs=1e-9)


def test_mutation_stills_the_cycle_at_one_sixth():
    (hopf,) = mads.bifurcations(mads.one_population(CYCLIC, rule="mutator", mu=0.1), {"mu": (0, 0.3)}).bifurcations
    assert (hopf.kind, hopf.value) == ("hopf", pytest.approx(1 / 6))


def test_a_mutator_that_never_mutates_keeps_its_faces():
    model = mads.one_population(CYCLIC, rule="mutator")
    assert mads.fixed_points(model).complete and mads.simulate(model, 3000).log_state.flat.min() < -800
    ends = mads.ensemble(model, {"X": [0, 1, 0]}, 1, parameters={"mu": [0, 0.1]}).state["X"]
    assert ends[0] == pytest.approx([0, 1, 0], abs=1e-14) and ends[1].min() > 0.01


def test_optimism_makes_the_map_converge_in_matching_pennies():
    plain = mads.two_agents([[1, -1], [-1, 1]], [[-1, 1], [1, -1]], second_rows="own", time="discrete", beta=0.25)
    kinds = [
        [p.kind for p in mads.fixed_points(m) if p.interior] for m in (plain, plain.with_parameters(rule="optimistic"))
    ]
    assert kinds == [["unstable focus"], ["stable focus"]]


def test_the_logit_rule_does_not_overflow():
    model = mads.load("prisoners-dilemma", rule="logit", beta=1e4)
    assert mads.simulate(model, 40).state["X"][-1] == pytest.approx([0, 1], abs=1e-9)
    assert mads.fixed_points(model)[0].log_state["X"][0] < -1000


def test_a_large_collective_may_mix_rules():
    ring = mads.load("ring", agents=20, rule_1="smith", rule_2="logit")
    assert [check.name for check in mads.verify(ring).checks if not check.passed] == []


def test_a_sweep_varies_the_rule():
    ends = mads.sweep("stag-hunt", "fixed-points", {"rule": ["logit", "smith"]}, workers=1)
    assert ends["fixed_points"].values.tolist() == [1, 3]


def test_a_report_sets_rules_side_by_side(tmp_path, pdflatex):
    report = mads.report("matching-pennies", compare=["smith", "optimistic"])
    report.save(tmp_path / "rules.tex")
    assert "optimistic, from the start shown, play settles: both play H and T" in " ".join(report.to_json()["findings"])
    pdflatex(tmp_path / "rules.tex")


def test_a_rule_built_in_python_runs_but_is_never_stored_as_another(tmp_path):
    logit = mads.load("stag-hunt", rule="logit")
    quicker = mads.load("stag-hunt", rule=mads.Rule("logit", change=2 * logit.rule.change))
    assert mads.simulate(quicker, 1).state.flat[-1] == pytest.approx(mads.simulate(logit, 2).state.flat[-1])
    with pytest.raises(mads.InputError, match="built in Python"):
        mads.export(quicker, tmp_path / "model.toml")
