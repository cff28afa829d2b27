"""Formulas and constants at which a plain evaluation gives a wrong verdict."""

import numpy as np
import pytest

import mads
from mads import Agent, InputError, Model, Reward


def population(*formulas, start=None, **parameters):
    actions = list("abc"[: len(formulas)])
    return Model([Agent("X", actions, start=start)], parameters=parameters, rewards=[Reward("X", formulas)])


def at(model, state):
    (point,) = (point for point in mads.fixed_points(model) if point.state["X"].tolist() == state)
    return point


@pytest.mark.parametrize(
    ("formula", "rate"),
    [
        ("(1 - X[b]^3)/(1 - X[b])", 2.5),
        ("sin(2*X[a])/X[a]", 1.5),
        ("(1 - exp(-X[a]))/(1 - X[b])", 0.5),
        ("1 + X[a]*log(X[a])", 0.5),
    ],
)
def test_zero_over_zero_on_a_face_is_a_limit(formula, rate):
    corner = at(population(formula, "1/2"), [0, 1])
    assert (corner.eigenvalues.tolist(), corner.stability, corner.nash) == ([rate], "unstable", False)


def test_a_limit_that_depends_on_the_direction_decides_only_if_one_invader_gains():
    share = "X[a]/(X[a] + X[b])"
    assert at(population(share, f"1 - {share}", "1/2"), [0, 0, 1]).stability == "unstable"
    doubtful = at(population(f"4*{share}*(1 - {share})", f"4*{share}*(1 - {share})", "1/2"), [0, 0, 1])
    assert (doubtful.stability, doubtful.spectrum.status, doubtful.nash) == ("undecided", "numerical", None)


def test_public_goods_with_loners_have_no_stable_state_and_a_report():
    others = "X[c]^4 + 3*X[a]/(1 - X[c])*(1 - (1 - X[c]^5)/(5*(1 - X[c])))"
    model = population(f"{others} - (1 + 2*X[c]^4 - 3/5*(1 - X[c]^5)/(1 - X[c]))", others, "1", start=[0.3, 0.3, 0.4])
    points = mads.fixed_points(model)
    assert points.complete and "stable" not in [point.stability for point in points]
    report = mads.report(model)
    findings = " ".join(report.to_json()["findings"])
    assert report.verification.passed and "closed" in findings and "plays only" not in findings


def test_a_smooth_formula_has_no_kink_where_probabilities_tie():
    model = population("tanh(X[c] - X[b])", "tanh(X[a] - X[c])", "tanh(X[b] - X[a])", alpha=0.1)
    (point,) = mads.fixed_points(model)
    assert point.kind == "stable focus" and point.eigenvalues[0] == pytest.approx(-0.1 + 1j / 3**0.5)


@pytest.mark.parametrize("first", ["-T*log(X[a])", "-T*log(X[a]^2/X[b])/2 - T*log(X[b])/2", "-T*log(1 - X[b])"])
def test_a_logarithm_of_a_probability_does_not_underflow(first):
    model = population(first, "1 - T*log(X[b])", start=[0.5, 0.5], T=0.001)
    assert mads.simulate(model, 2000).log_state["X"][-1, 0] == pytest.approx(-1000 * (1 - np.exp(-2)))
    inner, *corners = mads.fixed_points(model)
    assert inner.log_state["X"][0] == pytest.approx(-1000)
    assert [corner.eigenvalues.tolist() for corner in corners] == [[np.inf]] * 2


def test_a_ratio_of_dying_probabilities_keeps_its_value():
    model = population("X[a]/(1 - X[c])", "X[b]/(1 - X[c])", "3/2", start=[0.25, 0.25, 0.5])
    assert mads.simulate(model, 2000).log_state["X"][-1, 0] == pytest.approx(np.log(0.5) - 2000)


def test_a_flat_function_is_not_stepped_over():
    model = population("1/2 - tanh(500*(X[a] - 1/2))", "0", start=[0.01, 0.99])
    assert mads.simulate(model, 30).state["X"][-1, 0] == pytest.approx(0.5 + np.arctanh(0.5) / 500, abs=1e-9)


@pytest.mark.parametrize(
    "constant",
    ["1e13*max(log(1 + 3e-13), 1e-13)", "1 + 1e13*abs(log(1 + 3e-13) - 1e-13)", "-1e13*min(-log(1 + 3e-13), -1e-13)"],
)
def test_the_sign_of_a_constant_is_decided_rigorously(constant):
    points = mads.fixed_points(mads.one_population([["c", 0], [0, "c"]], alpha=1, c=constant))
    assert points.complete and len(points) == 3


def test_an_action_that_gains_ever_so_little_spoils_an_equilibrium():
    tiny = "1e-20*sqrt(2)"
    model = mads.two_agents([[1, -1], [-1, 1], [tiny, tiny]], [[-1, 1, 2], [1, -1, -3]], second_rows="own")
    mixed = at(model, [0.5, 0.5, 0])
    assert (mixed.nash, mixed.stability) == (False, "unstable")


@pytest.mark.parametrize("beta", [10**8, 10**17, 10**40])
def test_a_steep_maps_exact_multiplier_keeps_its_digits(beta):
    model = mads.one_population(np.eye(2), time="discrete", beta=beta)
    assert at(model, [0.5, 0.5]).eigenvalues.tolist() == pytest.approx([1 + beta / 2], rel=1e-15)


def test_no_verdict_rests_on_the_noise_of_computed_payoffs():
    model = mads.one_population(np.array([[2, 1, 3], [3, 2, 1], [1, 3, 2]]) / 7 + np.pi / 9)
    (centre,) = (point for point in mads.fixed_points(model) if point.interior)
    assert (centre.stability, centre.spectrum.status) == ("undecided", "numerical")


@pytest.mark.parametrize("run", [mads.simulate, mads.lyapunov, lambda model, until: mads.ensemble(model, 4, until)])
@pytest.mark.parametrize("tie", [-0.5, -0.365])
def test_a_run_with_no_practical_end_is_refused(run, tie):
    with pytest.raises(InputError, match="weeks away"):
        run(mads.load("rock-scissors-paper", beta=1e30, alpha=0, eps_Y=tie), 100)


def test_functions_take_what_load_takes():
    assert len(mads.fixed_points("stag-hunt")) == 3
    with pytest.raises(InputError, match="two_agents"):
        mads.simulate(np.eye(2), 1)
