"""What is called proved, held against an independent search and against ball arithmetic."""

import numpy as np
import pytest
import scipy.optimize

import mads
from tests.mads.analysis import fixed_oracle as oracle

SEEDS = range(12)


@pytest.mark.parametrize("seed", SEEDS)
def test_an_independent_search_finds_no_further_point(seed):
    model = oracle.mixed_bag(seed)
    found = mads.fixed_points(model)
    listed, roots = np.array([point.log_state.flat for point in found]), oracle.roots_from_many_starts(model, 25)
    assert found.complete and found.index_sum == 1 and roots
    for root in roots:
        assert (np.abs(listed - root).max(axis=1) < 1e-7).sum() == 1


@pytest.mark.parametrize("seed", SEEDS)
def test_states_and_eigenvalues_lie_within_their_stated_errors(seed):
    model = oracle.mixed_bag(seed)
    for point in mads.fixed_points(model):
        logs, rates = oracle.in_high_precision(model, point.log_state.flat)
        values = rates + model.game.discrete
        assert "numerical" not in (point.status, point.spectrum.status)
        assert all(
            abs(true - ours) < (point.error or 1e-15) < 1e-8
            for true, ours in zip(logs, point.log_state.flat, strict=True)
        )
        assert np.abs(values[:, None] - point.eigenvalues).min(axis=1).max() <= (point.spectrum.error or 1e-12)
        assert point.unstable_directions == (np.abs(values) > 1 if model.game.discrete else values.real > 0).sum()


@pytest.mark.parametrize("seed", SEEDS)
def test_every_rest_point_of_a_degenerate_tensor_game_is_on_a_listed_set(seed):
    model = oracle.tensor_game(seed, (2, 2, 2), largest=1)
    found, game = mads.fixed_points(model), model.evaluated.mapped(float)
    assert found.complete

    def velocity(p):
        rewards = game.rewards(np.column_stack([p, 1 - p]).ravel()).astype(float)
        return p * (1 - p) * (rewards[::2] - rewards[1::2])

    for point in found:
        assert np.abs(velocity(point.state.flat[::2])).max() < 1e-14
    grid = np.array(np.meshgrid(*[np.array([0, 3, 4, 6, 8, 9, 12]) / 12] * 3)).reshape(3, -1).T
    for p in (p for p in grid if np.abs(velocity(p)).max() < 1e-14):
        assert any(_holds(point, np.column_stack([p, 1 - p]).ravel()) for point in found), p


def _holds(point, x):
    if point.corners is not None:
        return scipy.optimize.nnls(point.corners.flat.astype(float).T, x)[1] < 1e-9
    if point.equations:
        return ((point.state.flat > 0) == (x > 0)).all()
    return np.abs(point.state.flat - x).max() < 1e-9


@pytest.mark.parametrize("distance", ["1e-3", "1e-6", "1e-9", "1e-12", "1e-15", "1e-30"])
@pytest.mark.parametrize(("side", "count"), [("+", 1), ("-", 3)])
def test_next_to_a_pitchfork_the_count_is_right_or_undecided(distance, side, count):
    found = mads.fixed_points(mads.load("coordination", alpha=f"1/2 {side} {distance}"))
    assert len(found) == count if found.complete else float(distance) < 1e-6 and found.undecided
    (uniform,) = (point for point in found if point.status == "exact")
    assert uniform.stability == ("stable" if count == 1 else "unstable")


def test_the_proof_is_for_the_exact_payoffs_and_not_for_their_floats():
    table = [["10**20 + 1", "10**20"], ["10**20", "10**20 + 1"]]
    found = mads.fixed_points(mads.two_agents(table, table, second_rows="own", alpha=0.2))
    assert found.complete and len(found) == 3


@pytest.mark.parametrize(
    ("rewards", "alpha", "place"),
    [
        (["pi*X[1]", "pi*X[2]", "pi*X[3]"], "pi/3", 1 / 3),
        (["9/2*(X[1] - 2/3) + log(2)", "0"], 1, 2 / 3),
        (["1000**2/999*(X[1] - 999/1000) + log(999)", "0"], 1, 0.999),
        (["(X[1] - sqrt(2)/2)**2", "0"], 0, 0.5**0.5),
    ],
)
def test_a_jacobian_that_vanishes_altogether_gives_no_verdict(rewards, alpha, place):
    agents = [mads.Agent("X", len(rewards), alpha=alpha)]
    found = mads.fixed_points(mads.Model(agents, rewards=[mads.Reward("X", rewards)]))
    assert [point.stability for point in found if abs(point.state["X"][0] - place) < 1e-4] == ["undecided"]


@pytest.mark.parametrize("rate", ["(1 + sqrt(2))**2 - 3 - 2*sqrt(2)", "log(6) - log(2) - log(3)"])
def test_a_rate_that_is_zero_in_disguise_is_refused(rate):
    with pytest.raises(mads.InputError, match="cannot be told from 0"):
        mads.one_population([[1, 0], [0, 1]], beta=rate)
