"""What the page computes, against closed forms and against Python."""

import numpy as np
import pytest
import sympy as sp
from scipy.integrate import solve_ivp

import mads
from mads.rules.rule import named_rule, rule_names
from mads.rules.time import TIMES

RATES = {"alpha": 0.1, "beta": 0.8, "delta": 0.4, "mu": 0.05, "optimism": 0.5}
TYPED = "x*(reward - mean(reward)) + mu*(1/sum(1) - x)"


def ring_of_rules(time):
    """An agent for each rule, with two or three actions. The first also has formulas with kinks."""
    rules = [*(own for own in rule_names() if TIMES[time] in named_rule(own).times), TYPED]
    agents = [mads.Agent(f"A{k}", 2 + k % 2, rule=rule) for k, rule in enumerate(rules)]
    table = np.array([["c/3", -0.3, 0.1], [0, 0.3, -0.3], [0.2, "-c/4", 0]], object)
    payoffs = [
        mads.Payoff(own.name, [other.name], table[: len(own.actions), : len(other.actions)].tolist())
        for own, other in zip(agents, [*agents[1:], agents[0]], strict=True)
    ]
    rewards = [mads.Reward("A0", ["max(0, A0[1] - A1[2])", "-abs(c)*A0[2]^2"])]
    return mads.Model(agents, payoffs, {"c": 1} | RATES, time=time, rewards=rewards)


def printed_orbit(model, start, until):
    """By the simplex form that `mads equations` shows, which shares no program with the page."""
    derived = mads.derive(model)
    form = derived.simplex_form.xreplace(dict(model.substitutions))
    lasts = sorted(form.free_symbols - set(derived.state), key=str)
    step = sp.lambdify([[*derived.state, *lasts]], list(form), dummify=True)
    if not model.game.discrete:
        return solve_ivp(lambda _, x: step(x), (0, until), start, "DOP853", rtol=1e-11, atol=1e-12).y[:, -1]
    state = [*start, *step([*start, *[0] * len(lasts)])[len(start) :]]
    for _ in range(until):
        state = step(state)
    return state[: len(start)]


@pytest.mark.parametrize("time", list(TIMES))
def test_every_rule_follows_its_printed_equations_after_a_slider_moves(reader, time):
    reader.open(mads.explore(model := ring_of_rules(time), until=12)).type("c", -0.7)
    assert reader.end == pytest.approx(printed_orbit(model.with_parameters(c=-0.7), reader.starts[0], 12), abs=1e-6)


def test_a_chaotic_orbit_agrees_with_simulate_and_eigenvalues_with_their_closed_form(reader):
    reader.open(mads.explore("rock-scissors-paper", until=100))
    assert reader.end == pytest.approx(mads.simulate("rock-scissors-paper", 100).state.flat[-1], abs=1e-6)
    (point,) = reader.points
    root = np.sqrt((0.5 + 3**0.5 * 1j) * (-0.365 + 3**0.5 * 1j)) / 3
    expected = [own - 0.01 for own in (root, -root, root.conjugate(), -root.conjugate())]
    found = [complex(own["re"], own["im"]) for own in point["spectrum"]]
    assert np.poly(found) == pytest.approx(np.poly(expected), abs=1e-8)
    assert point["kind"] == "saddle-focus"


def test_an_action_comes_back_from_far_below_the_range_of_floats(reader):
    model = mads.load("rock-scissors-paper", eps_X=-0.5, eps_Y=-0.1, alpha=0)
    reader.open(mads.explore(model, until=10_000))
    assert reader.read("explorer.selected.states.some(state => state.includes(0))")
    assert reader.end == pytest.approx(mads.simulate(model, 10_000).state.flat[-1], abs=1e-6)


def test_an_absent_action_stays_absent_despite_memory_loss(reader):
    reader.open(mads.explore("single-agent", start={"X": [0.5, 0.5, 0]}, until=200))
    assert reader.end == pytest.approx([1 / (1 + np.exp(-5)), 1 / (1 + np.exp(5)), 0], abs=1e-9)


def test_variables_and_the_clock_follow_their_closed_forms(reader):
    variables = [
        mads.Variable("n", "n*(1 - n/4)", 1, (0, 4)),
        mads.Variable("m", "1 - m", 3, (0, 5)),
        mads.Variable("v", "cos(t)", -2),
    ]
    agent = mads.Agent("X", 2, start=[0.5, 0.5], beta="exp(-t)")
    reader.open(mads.explore(mads.Model([agent], [mads.Payoff("X", [], [1, 0])], variables=variables), until=3))
    fall = np.exp(-3)
    assert reader.end[:1] + reader.end[2:5] == pytest.approx(
        [1 / (1 + np.exp(fall - 1)), 4 / (1 + 3 * fall), 1 + 2 * fall, np.sin(3) - 2], abs=1e-8
    )
    assert "depend on time" in reader.text("#details")
    assert reader.page.locator("#series rect").count() == 4


def test_a_markov_game_agrees_with_its_printed_equations(reader):
    model = mads.load("collapsing-commons", time="discrete")
    reader.open(mads.explore(model, until=8)).type("discount", 0.5)
    assert reader.end == pytest.approx(
        printed_orbit(model.with_parameters(discount=0.5), reader.starts[0], 8), abs=1e-9
    )
    reader.type("discount", 1)
    assert "below 1" in reader.text("#fault")


def test_an_orbit_that_leaves_a_range_stops_and_says_so(reader):
    model = mads.Model([mads.Agent("X", 2)], variables=[mads.Variable("n", 1, 0, (0, 2))])
    assert "n leaves its range" in reader.open(mads.explore(model, until=5)).text("#fault")
    assert 1.9 < reader.end[2] < 2.001


def test_the_commons_has_its_centre_and_four_saddles(reader):
    model = mads.load("commons")
    centre, *corners = reader.open(mads.explore(model)).points
    assert centre["values"][::2] == pytest.approx([1 / (1 + float(model.values["theta"])), 0.5], abs=1e-9)
    assert centre["kind"] == "centre (undecided)"
    assert {(*own["values"][::2], own["kind"]) for own in corners} == {(x, n, "saddle") for x in (0, 1) for n in (0, 1)}


def test_coordination_has_a_fixed_point_for_each_set_of_actions(reader):
    points = reader.open(mads.explore(mads.load("coordination", actions=4, alpha=0.01))).points
    assert [own["stability"] for own in points] == ["stable"] * 4 + ["saddle"] * 11


def test_a_map_loses_stability_at_its_known_flip(reader):
    reader.open(mads.explore("congestion-map"))
    for beta, verdict in [(9.5, "stable"), (2 / 0.21, "undecided"), (9.55, "unstable")]:
        reader.type("beta", beta)
        assert [own["stability"] for own in reader.points if abs(own["values"][0] - 0.3) < 1e-9] == [verdict]


def test_a_logarithm_in_a_reward_repels_however_small_its_weight(reader):
    model = mads.Model([mads.Agent("X", 2)], rewards=[mads.Reward("X", ["-log(X[1])/10000", 1])])
    assert [own["stability"] for own in reader.open(mads.explore(model)).points if own["values"][0] == 0] == [
        "unstable"
    ]


def test_no_verdict_is_given_on_a_kink(reader):
    model = mads.Model([mads.Agent("X", 2)], rewards=[mads.Reward("X", ["max(X[1] - 1/2, 3/2 - 3*X[1])", 0])])
    assert [own["kind"] for own in reader.open(mads.explore(model)).points if 0 < own["values"][0] < 1] == [
        "undecided, on a kink"
    ]


def test_lines_of_fixed_points_are_traced_by_dots(reader):
    points = reader.open(mads.explore(mads.load("even-odd", alpha=0))).points
    away = np.abs([np.array(own["values"][::2]) - 0.5 for own in points if own["singular"]]) > 1e-4
    assert away.sum(axis=1).max() == 1
    assert away.sum(axis=0).min() > 10
    assert "continuum" in reader.text("#more-points")
