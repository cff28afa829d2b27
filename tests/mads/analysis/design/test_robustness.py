import numpy as np
import pytest
from scipy.special import logit

import mads
from mads.common.errors import InputError

PATIENT = {"time_limit": 3600, "starts": 20}


def test_sensitivities_and_margins_of_a_stag_hunt(hunt):
    stag, hare = found = mads.robustness(hunt.model, {"subsidy": (-2, 2)}, **PATIENT)
    for point, x in (stag, hunt.rest(0.9, 1)), (hare, hunt.rest(0, 0.1)):
        slope = 1 / (1 / (5 * x * (1 - x)) - 3)
        assert point.sensitivity["subsidy"]["Y"] == pytest.approx([slope, -slope], rel=1e-8)
    assert stag.margins["subsidy"] == (pytest.approx(hunt.stag_ends, abs=1e-8), None)
    assert hare.margins["subsidy"] == (None, pytest.approx(hunt.hare_ends, abs=1e-8))
    limit = stag.limits["subsidy"][0]
    assert (limit.kind, limit.keeps_moving) == ("fold", False) and limit.then["X"][0] < 1e-3
    assert stag.basin.count + hare.basin.count == 20 and found.complete


def test_the_payoff_change_ends_the_point_and_is_the_least_among_symmetric_ones(hunt):
    """To make x a fold, the advantage of Stag must have the value logit(x)/5 and the slope 1/(5 x (1 - x)) there."""
    change = mads.robustness(hunt.model, **PATIENT)[0].payoff_change
    x = np.linspace(0.8, 0.999, 20_000)
    value, slope = logit(x) / 5 - (3 * x - 2), 1 / (5 * x * (1 - x)) - 3
    assert change.size == pytest.approx(np.hypot(value - slope * x, value + slope * (1 - x)).min(), rel=1e-4)

    def stable_points(part):
        tables = ([[4, 0], [3, 2]] + part * change.size * own.table for own in change.direction)
        points = mads.fixed_points(mads.two_agents(*tables, second_rows="own", alpha=0.2))
        return sum(point.stability == "stable" for point in points)

    assert [stable_points(0.99), stable_points(1.01)] == [2, 1]


def test_a_strict_equilibrium_ends_when_one_agent_is_indifferent(hunt):
    stag, hare = mads.robustness(hunt.model.with_parameters(alpha=0), {"subsidy": (-2, 3)}, **PATIENT)
    assert (stag.margins["subsidy"][0], hare.margins["subsidy"][1]) == pytest.approx((-1, 2), abs=1e-7)
    assert (stag.payoff_change.size, hare.payoff_change.size) == pytest.approx((0.5**0.5, 2**0.5), rel=1e-4)


def test_a_mixed_point_lasts_until_an_action_dies_out(toll):
    [point] = mads.robustness(toll.with_parameters(alpha=0, toll=0.3), {"toll": (-1, 2)}, **PATIENT)
    assert point.margins["toll"] == pytest.approx((0, 1), abs=1e-8)
    assert point.sensitivity["toll"]["X"] == pytest.approx([-1, 1])


def test_past_a_flip_play_keeps_moving(command):
    asked = "robustness", "congestion-map", "--set", "beta=5", "--vary", "beta=1:16", "--starts", 20
    [point] = command("mads", *asked, "--json", "--time-limit", 3600, "-o", "margins.png").json["fixed_points"]
    assert point["margins"]["beta"] == [None, pytest.approx(2 / 0.21)]
    assert (point["limits"]["beta"][1]["kind"], point["limits"]["beta"][1]["keeps_moving"]) == ("flip", True)


def test_a_range_must_hold_the_models_value(hunt):
    with pytest.raises(InputError, match="does not hold the model's own value, 0"):
        mads.robustness(hunt.model, {"subsidy": (1, 2)})


def test_the_sensitivity_of_a_variable():
    model = mads.Model(variables=[mads.Variable("v", "p^2 - v", 1)], parameters={"p": 3})
    found = mads.robustness(model, {"p": (1, 4)})
    assert found[0].sensitivity["p"]["v"] == pytest.approx(6)
    assert "+6 in v" in str(found) and "was not varied" in str(found)
