import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.special import softmax

import mads
from mads.analysis.attractors.chaos import sections

HANDS = mads.load("rock-scissors-paper")
CYCLE = HANDS.with_parameters(eps_Y=0.025, alpha=0.08)


def test_crossings_match_the_events_of_an_independent_integrator():
    a, b = (np.array([[tie, 1, -1], [-1, tie, 1], [1, -1, tie]]) for tie in (0.5, -0.365))

    def field(_, w):
        return np.concatenate([a @ softmax(w[3:]), b @ softmax(w[:3])]) - 0.01 * w

    def level(_, w):
        return softmax(w[:3])[0] - 2 * softmax(w[3:])[1] + 0.1

    level.direction = 1
    start = np.log([0.05, 0.35, 0.6, 0.1, 0.2, 0.7])
    oracle = solve_ivp(field, (0, 100), start, "DOP853", events=level, rtol=1e-11, atol=1e-11, max_step=0.5)
    section = mads.poincare(HANDS, 100, plane="X[R] + 0.1 = 2*Y[S]")
    assert len(section) > 3
    assert section.times == pytest.approx(oracle.t_events[0], abs=1e-5)
    assert section.state["Y"] == pytest.approx(softmax(oracle.y_events[0][:, 3:], axis=1), abs=1e-5)


def test_a_cycle_leaves_one_point_once_a_period(monkeypatch):
    monkeypatch.setattr(sections, "_VALUES_AT_ONCE", 300)  # no crossing may be lost or doubled between stretches
    section = mads.poincare(CYCLE, 300, 3000)
    assert len(section) >= 25 and section.times[0] > 3000
    assert np.diff(section.times) == pytest.approx(11.91008412, abs=1e-6)
    assert np.ptp(section.state.flat, axis=0).max() < 1e-7


def test_an_orbit_at_rest_on_the_plane_does_not_cross_it():
    section = mads.poincare(HANDS.with_parameters(alpha=0.5), 200, 200, plane="X[R] = 1/3")
    assert len(section) == len(section.to_pandas()) == 0
    assert "0 upward crossings" in str(section)


@pytest.mark.parametrize(
    ("plane", "words"),
    [
        ("X[R]*Y[R] = 0.1", "not linear"),
        ("X[Q] = 0.1", "no action"),
        ("X[R] = c", "unknown name"),
        ("X[R] + X[S] + X[P] = 1", "does not depend"),
        ("X[R] =", "plane"),
    ],
)
def test_bad_planes_are_refused(plane, words):
    with pytest.raises(mads.InputError, match=words):
        mads.poincare(HANDS, plane=plane)


def test_a_map_has_no_section():
    with pytest.raises(mads.InputError, match="map"):
        mads.poincare(mads.load("pennies-map"))


def test_a_plane_may_hold_a_variable_or_the_time():
    section = mads.poincare("commons", 20, plane="n = 1/2")
    assert len(section) > 2 and section.variables["n"] == pytest.approx(0.5)
    seasons = mads.Model([mads.Agent("X", 2, alpha=0.1)], [mads.Payoff("X", [], ["sin(t)", 0])])
    assert mads.poincare(seasons, 20, 1, plane="sin(t) = 0").times == pytest.approx(2 * np.pi * np.array([1, 2, 3]))
