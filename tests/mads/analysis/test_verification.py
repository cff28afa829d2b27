from dataclasses import replace

import numpy as np
import pytest

import mads
from mads.analysis.checks import densities, descent, flow, independent
from mads.analysis.checks.check import Check
from mads.symbolic.derive import equations

PENNIES = mads.load("matching-pennies")


def verdicts(checks):
    return {check.name: check.passed for check in checks if isinstance(check, Check)}


def test_right_predictions_pass_and_wrong_ones_fail():
    right = ["growth_rate = -alpha", "frequency = beta*sqrt(-eps_X*eps_Y)", "divergence = -2*alpha"]
    right += ["X[H] = 1/2", "fixed_points = 1", "stable_points = 1"]
    wrong = ["growth_rate = alpha", "frequency = 1.001*sqrt(-eps_X*eps_Y)", "divergence = -alpha"]
    wrong += ["X[H] = 0.5001", "fixed_points = 3", "constant = log(X[H]*X[T])"]
    result = mads.verify(PENNIES, right + wrong)
    assert [name for name, passed in verdicts(result.checks).items() if not passed] == wrong
    assert not result.passed
    assert result.to_pandas()["passed"].sum() == len(result.checks) - len(wrong)


def test_a_users_invariant_is_followed_along_an_orbit():
    invariant = "constant = log(X[H]*X[T])/eps_X - log(Y[H]*Y[T])/eps_Y"
    assert mads.verify(PENNIES.with_parameters(alpha=0), [invariant]).passed


def test_a_wrong_invariant_fails():
    derivation = mads.derive(PENNIES)
    (weights,) = derivation.invariants.weights
    vars(derivation)["invariants"] = replace(derivation.invariants, weights=((2 * weights[0], *weights[1:]),))
    assert [name for name, passed in verdicts(flow.checks(derivation, 0)).items() if not passed] == [
        "K, conserved without memory loss"
    ]


def test_a_wrong_simplex_form_fails(monkeypatch):
    right = equations.simplex_form
    monkeypatch.setattr(equations, "simplex_form", lambda game: right(game) * 1.001)
    assert not verdicts(flow.checks(mads.derive(mads.load("matching-pennies")), 0))["Orbit as printed and as computed"]


def test_a_measurement_that_is_no_number_fails():
    assert not Check("", 0, float("nan"), 1, "").passed


@pytest.mark.parametrize(
    ("prediction", "message"),
    [("growth_rate", "no '='"), ("growthrate = 1", "growth_rate"), ("X[Q] = 1", "no action 'Q'"), ("1 = 1", "nothing")],
)
def test_a_malformed_prediction_is_refused(prediction, message):
    with pytest.raises(mads.InputError, match=message):
        mads.verify(PENNIES, [prediction])


def test_small_predictions_are_held_to_their_own_scale():
    hunt = mads.load("stag-hunt", alpha=0.05)
    checks = mads.verify(hunt, ["X[Hare] = 4e-7", "X[Hare] = exp(-20)"]).checks
    assert [check.passed for check in checks[:2]] == [False, True]


@pytest.mark.parametrize("alpha", [0, 0.1])
def test_a_measurement_too_coarse_to_tell_passes_nothing(alpha):
    with pytest.raises(mads.ComputationError, match="cannot be"):
        mads.verify(mads.load_matrices("1e7 0; 0 1e7", "same", alpha=alpha), ["divergence = 0.2"])


def test_a_sharply_bent_formula_raises_no_false_alarm():
    rewards = [mads.Reward("X", ["1/(X[a] - 1/2)", "sqrt(X[b] - 0.3)"])]
    model = mads.Model([mads.Agent("X", ["a", "b"])], [], {"alpha": 0.1}, rewards=rewards)
    assert verdicts(flow.checks(mads.derive(model), 0))["Jacobian in probabilities"]


@pytest.mark.parametrize("name", ["matching-pennies", "battle-of-the-sexes"])
def test_a_lyapunov_function_falls_and_a_wrong_one_does_not(name):
    points = mads.fixed_points(name)
    proof = points.convergence_proof
    assert descent.rise(proof, points, 0).passed
    wrong = replace(proof.function, weights=(proof.function.weights[0], -proof.function.weights[1]))
    assert not descent.rise(replace(proof, function=wrong), points, 0).passed


def test_a_zero_sum_proof_with_a_weight_slightly_off_fails():
    points = mads.fixed_points(PENNIES.with_parameters(alpha=1e-7))
    proof = points.convergence_proof
    wrong = replace(proof.function, weights=(proof.function.weights[0], proof.function.weights[1] * 1001 / 1000))
    assert descent.rise(proof, points, 0).passed and not descent.rise(replace(proof, function=wrong), points, 0).passed


def test_a_prediction_may_speak_of_variables_and_payoffs():
    centre = 1 + [point.interior for point in mads.fixed_points("commons")].index(True)
    checks = mads.verify("commons", ["n = 1/2", "n = 1/3", "payoff(X) = welfare"], at=centre).checks
    assert [check.name for check in checks if not check.passed] == ["n = 1/3"]


def test_a_model_that_depends_on_time_is_checked_without_fixed_points():
    result = mads.verify("cooling")
    assert result.passed and len(result.checks) > 2 and not result.skipped


def test_the_gaussian_solution_is_checked():
    model = mads.load("cournot")
    [width, _] = densities.checks(model, mads.fixed_points(model))
    assert width.passed and width.predicted == pytest.approx(float(model.values["alpha"] / model.values["beta"] / 2))
    assert not any(c.passed for c in densities.checks(model.with_parameters(alpha=1), mads.fixed_points(model)))


@pytest.mark.parametrize("time", ["continuous", "discrete"])
def test_the_independent_orbit_is_the_same_in_doubles_and_in_long_doubles(time, monkeypatch):
    model = mads.load("rock-scissors-paper", time=time, alpha=0.1, beta=0.3)
    starts = np.log([[0.5, 0.3, 0.2, 0.1, 0.2, 0.7], [0.3, 0.3, 0.4, 0.6, 0.2, 0.2]])

    def ends(rows):
        return independent.equations_of(model).after(starts[rows], np.full(2, 5.0)[rows], 1e-12, independent.Work(1e9))

    together, alone = ends(slice(2)), ends(slice(1))
    monkeypatch.setattr(independent, "_COMMON", np.inf)
    assert together == pytest.approx(ends(slice(2)), abs=1e-10)
    assert alone == pytest.approx(together[:1], abs=1e-10)


def test_verify_tests_the_thresholds_of_unstable_corners_and_a_report_only_those_that_it_shows():
    model = mads.load("hawk-dove", alpha=0)
    unstable = [number for number, point in enumerate(mads.fixed_points(model), 1) if point.stability == "unstable"]

    def tested(verification):
        names = [check.name for check in verification.checks]
        return [number for number in unstable if any(f"branch point of fixed point {number}" in name for name in names)]

    assert tested(mads.verify(model))
    assert not tested(mads.report(model).verification)
