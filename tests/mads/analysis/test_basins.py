from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

import mads
from mads.analysis.basins.result import Share
from mads.analysis.basins.sampling import reached_from


def test_each_start_of_pure_coordination_goes_to_its_side_of_the_diagonal():
    found = mads.basins(mads.load("coordination", alpha=0))
    corners = np.array([attractor.state["X"][0] for attractor in found.attractors])
    assert sorted(corners) == [0, 1] and found.no_fixed_point.count == 0
    assert (corners[found.reached - 1] == (found.start["X"][:, 0] + found.start["Y"][:, 0] > 1)).all()


def test_the_shares_of_one_population_match_their_closed_form():
    # With the payoffs diag(1, 2, 3), the action with the largest i x_i wins.
    found = mads.basins(mads.one_population(np.diag([1, 2, 3])), 4000)
    winners = np.array([attractor.state["X"].argmax() for attractor in found.attractors])
    assert (winners[found.reached - 1] == (found.start["X"] * [1, 2, 3]).argmax(axis=1)).all()
    for attractor, share in zip(found.attractors, (117 / 220, 56 / 165, 17 / 132), strict=True):
        assert attractor.share == pytest.approx(share, abs=np.ptp(attractor.interval))


def test_attractors_are_the_stable_fixed_points():
    model = mads.load("stag-hunt")
    stable = sorted(point.log_state.flat.tolist() for point in mads.fixed_points(model) if point.stability == "stable")
    found = sorted(attractor.log_state.flat.tolist() for attractor in mads.basins(model, 100).attractors)
    assert np.array(found) == pytest.approx(np.array(stable), abs=1e-5)


@pytest.mark.parametrize("count", [0, 1, 37, 100])
def test_intervals_are_clopper_and_pearsons(count):
    assert Share(count, 100).interval == pytest.approx(tuple(binomtest(count, 100).proportion_ci()))


def test_a_continuum_is_one_attractor():
    found = mads.basins(mads.two_agents([[2, 0], [2, 3]], [[1, 3], [4, 0]], second_rows="own"), 200)
    assert [(attractor.kind, attractor.count) for attractor in found.attractors] == [("continuum", 200)]
    assert np.ptp(found.end["X"][:, 0]) > 0.2


def test_orbits_that_creep_at_a_bifurcation_make_no_attractors():
    found = mads.basins(mads.load("coordination", alpha=0.5))
    assert all(np.abs(attractor.state.flat - 0.5).max() < 1e-4 for attractor in found.attractors)
    assert found.unsettled.count > 900


def test_neutral_cycles_are_no_attractors():
    found = mads.basins(mads.load("matching-pennies", alpha=0), 20, 500)
    assert not found.attractors and found.behaviours == {"cycle": 4}
    assert "none reaches a fixed point" in found.summary()


def test_lingering_at_a_corner_is_not_reaching_it():
    found = mads.basins(mads.one_population([[0, -2, 1], [1, 0, -2], [-2, 1, 0]]), 50)
    assert found.unsettled.count == 50 and set(found.behaviours) == {"heteroclinic"}


def test_a_limit_cycle_has_a_basin():
    found = mads.basins(mads.load("rock-scissors-paper", eps_Y=0.025, alpha=0.08), 30)
    [cycle] = found.attractors
    assert cycle.period == pytest.approx(11.91008412, abs=1e-6)
    assert cycle.count == found.no_fixed_point.count == 30


@pytest.mark.parametrize(("beta", "kinds"), [(5, ["fixed point"]), (13.5, ["cycle of period 4"]), (16, [])])
def test_a_map(beta, kinds):
    found = mads.basins(mads.load("congestion-map", beta=beta), 200)
    assert [attractor.name for attractor in found.attractors] == kinds
    assert found.unsettled.count == (0 if kinds else 200)


def test_a_map_can_have_a_cycle_beside_its_fixed_points():
    found = mads.basins(replace(mads.load("coordination", alpha=1, beta=10), time="discrete"), 400)
    assert [attractor.name for attractor in found.attractors] == ["cycle of period 2", "fixed point", "fixed point"]
    disagree = (found.start["X"][:, 0] > 0.5) != (found.start["Y"][:, 0] > 0.5)
    assert ((found.reached == 1) == disagree).all()


def test_results_depend_on_the_seed_and_not_on_the_threads():
    model = mads.load("stag-hunt")
    one, two, other = (mads.basins(model, 300, seed=seed, threads=n) for seed, n in ((1, 1), (1, 2), (2, 1)))
    assert one.to_pandas().equals(two.to_pandas()) and not one.to_pandas().equals(other.to_pandas())
    assert (reached_from(one, one.start.flat) == one.reached).all()


@pytest.mark.parametrize("options", [{"starts": 0}, {"starts": 10**7}, {"until": 0}, {"until": -1}, {"threads": 0}])
def test_bad_requests_are_refused(options):
    with pytest.raises(mads.InputError):
        mads.basins(mads.load("stag-hunt"), **options)
