"""Each check passes on what the program found, and fails once a fault is planted in that."""

from dataclasses import replace

import numpy as np
import pytest

import mads
from mads.analysis.checks import findings, flow, orbits, perturbations, service, verification
from mads.analysis.checks.check import Check, Skipped
from mads.analysis.states.by_agent import ByAgent
from mads.analysis.studies.service import Theory
from mads.numeric.system import System
from mads.symbolic.derive import equations

PREY = mads.Model(
    variables=[mads.Variable("n", "n*(1 - p)", 2, (0, 1e6)), mads.Variable("p", "p*(n - 1)", 1, (0, 1e6))]
)


def failed(outcomes):
    checks = [outcome for outcome in outcomes if isinstance(outcome, Check)]
    assert checks
    return [check.name for check in checks if not check.passed]


def with_states(result, logs):
    return replace(result, log_state=ByAgent(result.model, logs))


@pytest.mark.parametrize("model", [PREY, "stag-hunt", "pennies-map", "cooling"], ids=str)
def test_an_orbit_that_runs_a_little_fast(model):
    orbit = mads.simulate(model, times=np.arange(0, 50, 2))
    assert not failed(orbits.checks(orbit))
    hurried = mads.simulate(model, times=np.arange(0, 50, 2) + (np.arange(25) > 2))
    assert failed(orbits.checks(with_states(orbit, hurried.log_state.flat))) == ["Orbit, from its start"]


def test_a_chaotic_orbit_that_goes_wrong_late():
    orbit = mads.simulate("rock-scissors-paper", 3000, samples=301)
    assert not failed(orbits.checks(orbit))
    logs = orbit.log_state.flat.copy()
    logs[280:] = logs[-22:-1]
    assert failed(orbits.checks(with_states(orbit, logs))) == ["Orbit, piece by piece"]


def test_a_point_that_is_not_at_rest():
    points = mads.fixed_points("stag-hunt")
    assert not failed(findings.rest(points, 1.0))
    others = mads.fixed_points(mads.load("stag-hunt", alpha=points.model.values["alpha"] * 1.001))
    assert failed(findings.rest(replace(others, model=points.model), 1.0)) == ["Drift of the fixed points"]


def test_play_that_is_said_to_end_at_the_other_stable_point():
    points = mads.fixed_points("stag-hunt")
    orbit = mads.simulate("stag-hunt", 200)
    stable = [point for point in points if point.stability == "stable"]
    ends = [findings.Ending("End", point.model, "fixed point", point.log_state.flat[None]) for point in stable]
    assert sorted(findings.arrival(orbit, end, points).passed for end in ends) == [False, True]


def test_a_wrong_period():
    ending, *_ = verification.endings_of(mads.basins(mads.load("rock-scissors-paper", eps_Y=0.025, alpha=0.08), 4))
    assert not failed(findings.motions([ending]))
    assert failed(findings.motions([ending._replace(period=ending.period * 1.01)]))


def test_a_wrong_exponent_and_chaos_that_is_none():
    endings = verification.endings_of(mads.basins("rock-scissors-paper", 8))
    chaos = next(ending for ending in endings if ending.kind == "chaotic")
    assert not failed(findings.motions([chaos]))
    assert failed(findings.motions([chaos._replace(exponent=1.0)]))
    calm = mads.simulate("matching-pennies", 100, samples=17)
    assert failed(findings.motions([chaos._replace(model=calm.model, logs=calm.log_state.flat)]))


def test_wrong_eigenvalues():
    model = mads.load("commons", alpha=0.1)
    points = mads.fixed_points(model)
    assert not failed(perturbations.checks(mads.derive(model), points))
    hurried = mads.fixed_points(model.with_parameters(beta=model.values["beta"] * 1.01))
    wrong = [replace(point, model=model) for point in hurried]
    names = failed(perturbations.checks(mads.derive(model), wrong))
    assert any(name.startswith("Growth") for name in names) and any(name.startswith("Frequency") for name in names)


def test_a_wrong_computed_jacobian(monkeypatch):
    right = System.jacobian
    monkeypatch.setattr(System, "jacobian", lambda *arguments: right(*arguments) * 1.001)
    assert failed(flow.checks(mads.derive("hawk-dove"), 0)) == ["Jacobian in log-probabilities"]


def test_a_wrong_printed_jacobian(monkeypatch):
    right = equations.jacobian
    monkeypatch.setattr(equations, "jacobian", lambda *arguments: right(*arguments) * 1.001)
    assert failed(flow.checks(mads.derive("hawk-dove"), 0)) == ["Jacobian in probabilities"]


def test_a_wrong_memory_loss(monkeypatch):
    derivation = mads.derive(mads.load("role-playing", alpha=0.1))
    assert not failed(flow.checks(derivation, 0))
    right = System.memory_loss.func
    monkeypatch.setattr(System, "memory_loss", property(lambda system: right(system) * 1.001))
    assert failed(flow.checks(derivation, 0)) == ["Divergence of the flow", "Correlation between roles"]


@pytest.mark.parametrize(
    ("method", "name"),
    [
        ("error", "Service error"),
        ("deficit_coefficients", "Deficit at large beta/alpha"),
        ("approach_rates", "Rate of approach"),
    ],
)
def test_a_wrong_theory_of_tasks(monkeypatch, method, name):
    points = mads.fixed_points("task-servicing")
    assert not failed(service.checks(points.model, points))
    right = getattr(Theory, method)
    monkeypatch.setattr(Theory, method, lambda *arguments: np.multiply(right(*arguments), 1.1))
    assert failed(service.checks(points.model, points)) == [name]


def test_a_wrong_rate_of_agreement(monkeypatch):
    points = mads.fixed_points("task-servicing")
    right = System.memory_loss.func
    monkeypatch.setattr(System, "memory_loss", property(lambda system: right(system) * 1.001))
    assert "Rate of agreement" in failed(service.checks(points.model, points))


def test_a_missing_fixed_point():
    points = mads.fixed_points("stag-hunt")
    found = verification.Findings(replace(points, fixed_points=points.fixed_points[:2]))
    assert failed(verification.collect(mads.derive("stag-hunt"), found, 0, None).checks) == [
        "Sum of the fixed points' indices"
    ]


def test_a_tolerance_as_wide_as_the_effect_tests_nothing():
    assert isinstance(Check("Growth", -2, -1.9, 2, "").if_telling(), Skipped)
    assert not Check("Growth", -2, 3, 2, "").if_telling().passed


@pytest.mark.parametrize("rule", ["bnn", "smith"])
def test_an_approach_like_a_power_of_time_raises_no_false_alarm(rule):
    report = mads.report(mads.load("prisoners-dilemma", rule=rule))
    assert report.verification.passed and len(report.verification.checks) > 3
