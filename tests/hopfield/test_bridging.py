from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import brentq

import hopfield
import mads
from hopfield.bridging.branches import follow_down, threshold
from mads.common.errors import InputError
from tests.hopfield.samples import glass12

PAIR = hopfield.load([[0, 2], [2, 0]])
WITH_FIELDS = hopfield.from_weights([[0, 1.5, -1], [0.5, 0, 0.25], [-1, "1/3", 0]], [0.2, 0, -0.1], names="abc")


def mean_spins(point):
    return point.state.flat.reshape(-1, 2) @ [1, -1]


def residual(network, ratio, means):
    return np.abs(means - np.tanh(ratio * (means @ network.weights.T + network.fields))).max()


@pytest.mark.parametrize("beta", [0.1, 1.3])
def test_the_models_fixed_points_solve_the_mean_field_equation(beta):
    found = mads.fixed_points(hopfield.as_model(WITH_FIELDS, alpha=0.5, beta=beta))
    assert len(found) == (1 if beta < 1 else 3)
    assert max(residual(WITH_FIELDS, beta / 0.5, mean_spins(point)) for point in found) < 1e-10


def test_uniform_play_loses_stability_at_one_over_the_largest_eigenvalue():
    network = hopfield.gaussian(3, seed=2)
    critical = 1 / np.linalg.eigvalsh(network.weights)[-1]
    assert threshold(network) == pytest.approx(critical)
    for factor, verdict in (0.999, "stable"), (1.001, "unstable"):
        found = mads.fixed_points(hopfield.as_model(network, beta=factor * critical))
        assert min(found, key=lambda point: np.abs(mean_spins(point)).max()).stability == verdict


@pytest.mark.parametrize("network", [WITH_FIELDS, hopfield.load([[0, 1], [-1, 0]]), hopfield.load([[0]])])
def test_there_is_no_threshold_with_fields_or_without_growth(network):
    assert threshold(network) is None


@pytest.mark.parametrize("network", [WITH_FIELDS, hopfield.load([[0]])])
def test_a_saved_model_loads_with_exact_payoffs(network, tmp_path):
    hopfield.save_model(network, tmp_path / "model.toml", beta="1/3")
    loaded, built = mads.load(tmp_path / "model.toml"), hopfield.as_model(network, beta="1/3")
    assert (loaded.names, loaded.values) == (network.names, built.values)
    assert [p.table.tolist() for p in loaded.payoffs] == [p.table.tolist() for p in built.payoffs]


def test_a_branch_ends_at_its_pitchfork():
    branch = follow_down(PAIR, np.array([1, 1]), 0.01)
    assert branch.onset == pytest.approx(0.5, rel=1e-4)
    assert branch.means_at(0.8) == pytest.approx(brentq(lambda m: m - np.tanh(1.6 * m), 0.1, 1))
    assert branch.means_at(1e6) == pytest.approx(1)


def test_a_field_makes_one_branch_fold_and_lets_the_other_reach_zero():
    network = hopfield.from_weights([[0, 1], [1, 0]], [0.25, 0.25])

    def excess(ratio):  # at the fold, L (1 - m^2) = 1
        mean = -np.sqrt(1 - 1 / ratio)
        return np.arctanh(mean) - ratio * (mean + 0.25)

    assert follow_down(network, np.array([-1, -1]), 0.01).onset == pytest.approx(brentq(excess, 1.01, 9), rel=1e-6)
    assert follow_down(network, np.array([1, 1]), 0.01).onset == 0


@pytest.mark.parametrize(
    "network", [glass12(), hopfield.gaussian(9, seed=3), hopfield.random_games(8, seed=3, symmetric=False)]
)
def test_each_strict_minimum_gets_a_stable_point(network):
    strict = [attractor.spins[0] for attractor in hopfield.landscape(network).attractors if attractor.strict]
    assert strict
    for spins in strict:
        branch = follow_down(network, spins, 1e-3)
        assert branch.means[-1] == pytest.approx(spins)
        # The damped iteration is the flow itself, in Euler steps, so it holds only stable points.
        ratio = 1.2 * branch.onset
        means = branch.means_at(ratio)
        fields = np.arctanh(means.clip(-1 + 1e-12, 1 - 1e-12)) + 1e-3
        for _ in range(2000):
            fields += 0.1 * (ratio * network.weights @ np.tanh(fields) - fields)
        assert np.tanh(fields) == pytest.approx(means, abs=1e-5)


def test_the_bridge_of_a_coordinating_pair():
    result = hopfield.bridge(PAIR, ratios=[3, 0.3], time_limit=600, protocol="slow-limit", increments=2)
    learned = result.after.landscape.network.weights[0, 1]
    assert (result.before.threshold, result.after.threshold) == pytest.approx((0.5, 1 / learned))
    table = result.to_pandas()[["ratio", "fixed_points", "stable", "strict"]]
    assert table.to_numpy().tolist() == [[0.3, 1, 1, 0], [3, 3, 2, 2], [0.3, 3, 2, 2], [3, 3, 2, 2]]
    assert "loses stability at L = 0.5; after" in result.findings()[0]


@pytest.mark.parametrize("seed", [0, 3, 9])
def test_onsets_agree_with_the_search_on_either_side(seed):
    network = hopfield.from_weights(hopfield.random_games(6, seed=seed).weights, [0.1, 0, -0.2, 0, 0, 0.3])
    branches = [follow_down(network, a.spins[0], 0.01) for a in hopfield.landscape(network).attractors]
    onset = max(branch.onset for branch in branches)
    below, above = (
        mads.fixed_points(hopfield.as_model(network, beta=factor * onset), time_limit=600) for factor in (0.999, 1.001)
    )
    assert below.complete and above.complete
    stable = [[mean_spins(point) for point in found if point.stability == "stable"] for found in (below, above)]
    assert len(stable[0]) < len(stable[1]) == len(branches)
    for branch in branches:
        assert np.abs(stable[1] - branch.means_at(1.001 * onset)).max(axis=1).min() < 1e-8


def test_branches_fill_in_what_a_hurried_search_misses():
    network = hopfield.learn(hopfield.gaussian(6, seed=4), relaxations=5).network
    result = hopfield.bridge(network, ratios=[300], time_limit=0.001)
    assert result.before.landscape.network == network.original
    for side in result.sides.values():
        (search,) = side.searches
        stable = {tuple(np.sign(means)) for means in search.means[search.stable]}
        assert stable == {tuple(attractor.spins[0]) for attractor in side.landscape.attractors}
        assert search.tally() == {"strict": len(stable)}


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        (lambda: hopfield.bridge(hopfield.random_games(25)), "stops at 24"),
        (lambda: hopfield.bridge(PAIR, ratios=[0]), "ratio"),
        (lambda: hopfield.bridge(PAIR, time_limit=float("nan")), "time limit"),
        (lambda: hopfield.as_model(hopfield.random_games(400)), "100,000"),
    ],
)
def test_requests_past_the_limits_are_refused(request_, words):
    with pytest.raises(InputError, match=words):
        request_()


def test_an_attractor_keeps_its_number_across_the_bridge():
    learned = replace(hopfield.load([[0, -1], [-1, 0]]), original=hopfield.load([[0, 1], [1, 0]]))
    found = hopfield.bridge(learned, ratios=[0.5]).to_json()
    numbers = {tuple(a["states"]): a["number"] for side in ("before", "after") for a in found[side]["attractors"]}
    assert numbers == {
        change.attractor.states: change.number for change in hopfield.compare(learned.truth, learned).changes
    }
