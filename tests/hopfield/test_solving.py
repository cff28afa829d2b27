"""The best state and the camps, against brute force and planted optima."""

from itertools import product

import numpy as np
import pytest
from scipy import sparse

import hopfield
from hopfield.solving import annealing, ground_states
from hopfield.solving.groups import adjacency_of
from mads.common.errors import InputError


def all_spins(size):
    return np.array(list(product((1, -1), repeat=size)))


def random_weights(stream, size, density=0.5):
    return (
        stream.integers(-3, 4, (size, size)) * (stream.random((size, size)) < density) * (1 - np.eye(size, dtype=int))
    )


def spins_of(state):
    return np.array([1 if sign == "+" else -1 for sign in state])


@pytest.mark.parametrize("seed", range(12))
def test_small_networks_are_solved_exactly(seed):
    stream = np.random.default_rng(seed)
    upper = np.triu(random_weights(stream, 9, density=0.15 + 0.05 * seed))
    weights, fields, spins = upper + upper.T, stream.integers(-2, 3, 9) * (seed % 2), all_spins(9)
    found = hopfield.solve(hopfield.from_weights(weights, fields))
    energies = -((spins @ weights) * spins).sum(axis=1) / 2 - spins @ fields
    best = spins_of(found.best.state)
    assert found.best.energy == energies.min() == -best @ weights @ best / 2 - best @ fields
    assert (found.proved, found.status, found.reached) == (True, "exact", None)


def test_without_an_energy_the_best_state_has_the_most_utility():
    stream = np.random.default_rng(1)
    for _ in range(8):
        network = hopfield.from_weights(random_weights(stream, 7, 0.8), stream.integers(-6, 7, 7))
        best = hopfield.solve(network).best
        assert (best.energy, best.utility) == (None, network.utilities(all_spins(7)).max())


def test_size_weighted_learned_and_dense_networks_are_solved_in_their_own_terms():
    glass = hopfield.gaussian(8, seed=2)
    lowest = hopfield.minima(glass).minima[0].energy
    assert hopfield.solve(hopfield.learn(glass, relaxations=30).network).best.energy == lowest
    weighted = hopfield.load(hopfield.random_games(8, seed=2).weights * np.arange(1, 9)[:, None])
    assert hopfield.solve(weighted).best.weighted_energy == hopfield.minima(weighted).minima[0].weighted_energy
    memory = hopfield.random_memories(9, order=3)
    assert hopfield.solve(memory).best.energy == memory.energies(all_spins(9)).min()
    with pytest.raises(InputError, match="up to 24 agents"):
        hopfield.solve(hopfield.random_memories(25, order=3))


def planted(size, degree, seed, scale=1):
    """Weights whose links a random state all satisfies, and that state."""
    stream = np.random.default_rng(seed)
    sides, ends = stream.choice([-1, 1], size), stream.integers(size, size=(2, size * degree // 2))
    ends = np.hstack([ends[:, ends[0] != ends[1]], [np.arange(size - 1), np.arange(1, size)]])
    values = sides[ends[0]] * sides[ends[1]] * stream.integers(scale, 2 * scale, ends.shape[1])
    links = sparse.csr_array((values, tuple(ends)), shape=(size, size))
    return links + links.T, sides


def test_a_large_network_is_proved_only_if_its_links_and_fields_all_agree():
    weights, sides = planted(3000, 4, seed=0)
    found = hopfield.solve(hopfield.from_weights(weights, -sides * (np.arange(3000) % 7 == 6)))
    assert (found.proved, spins_of(found.best.state).tolist()) == (True, (-sides).tolist())
    fields = np.zeros(3000)
    fields[[5, 9]] = sides[5], -sides[9]
    found = hopfield.solve(hopfield.from_weights(weights, fields), starts=2, sweeps=5)
    assert (found.proved, found.status, "may exist" in found.summary()) == (False, "sampled", True)


def test_groups_are_solved_apart_whatever_their_order(monkeypatch):
    triangle = np.eye(3) - 1
    weights = sparse.block_diag([triangle] * 40 + [1 - np.eye(50), [[0]]]).toarray()
    order = np.random.default_rng(0).permutation(len(weights))
    found = hopfield.solve(weights[np.ix_(order, order)])
    assert (found.best.energy, found.proved) == (-40 - 1225, True)
    monkeypatch.setattr(ground_states, "_MOST_SCANNED", 80)
    assert hopfield.solve(weights, sweeps=10).proved is False


@pytest.mark.parametrize(
    ("scale", "spread", "lane_type"),
    [(1, 1, np.int8), (100, 1, np.int16), (10**6, 1, np.int32), (10**12, 1, np.int32), (1, 10**12, np.int64)],
)
def test_annealing_finds_the_optimum_in_every_type_of_lane(scale, spread, lane_type):
    stream = np.random.default_rng(scale)
    upper = np.triu(stream.integers(-3 * scale, 3 * scale + 1, (18, 18)), 1)
    upper[0, 1] = spread
    network = hopfield.from_weights(upper + upper.T, stream.integers(-2 * scale, 2 * scale + 1, 18))
    adjacency = adjacency_of(network)
    coldest = annealing.cooling_schedule(adjacency, 200)[-1]
    assert annealing._lane_weights(adjacency, coldest).doubled.dtype == lane_type
    best, levels = annealing.anneal(adjacency, starts=70, sweeps=200, seed=1)
    assert network.levels(best) == levels.min() == network.levels(spins_of(hopfield.solve(network).best.state))
    assert len(levels) == 70
    if spread == 1:  # descent alone gets there far less often
        quenched = annealing.anneal(adjacency, starts=70, sweeps=1, seed=1).levels
        assert (levels == levels.min()).sum() > (quenched == levels.min()).sum()


def test_sweeps_at_one_temperature_draw_from_the_boltzmann_distribution():
    """The largest local field is 127, so the doubled weights wrap around in int8."""
    network = hopfield.from_weights([[0, 90, -30], [90, 0, 20], [-30, 20, 0]], [7, -10, 25])
    adjacency, stream, counts = adjacency_of(network), np.random.default_rng(0), np.zeros(8)
    weights, is_minus = annealing._lane_weights(adjacency, 1), np.zeros(3 * 64, np.int8)
    for _ in range(400):
        exponentials, bits = stream.standard_exponential(4096 + 64, np.float32), stream.integers(2**64, dtype=np.uint64)
        annealing._sweep(adjacency, weights, is_minus, np.full(10, 80.0), exponentials, bits)
        counts += np.bincount(np.array([4, 2, 1]) @ -is_minus.reshape(3, 64), minlength=8)
    expected = np.exp(-network.energies(all_spins(3)) / 80)
    assert counts / counts.sum() == pytest.approx(expected / expected.sum(), abs=0.012)


def test_annealing_takes_a_seed_and_not_the_number_of_threads(monkeypatch):
    network = hopfield.gaussian(150, seed=1)
    first, other_seed = (hopfield.solve(network, sweeps=2, seed=seed).to_json() for seed in (3, 4))
    monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", 1)
    assert first == hopfield.solve(network, sweeps=2, seed=3).to_json()
    assert first["best"] != other_seed["best"]
    assert network.is_nash(first["best"]["state"])


def test_rounded_weights_withdraw_the_word_exact():
    weights = np.random.default_rng(0).normal(size=(6, 6))
    assert hopfield.solve(weights + weights.T).status == "proved"
    assert hopfield.camps(weights + weights.T).status == "numerical"


def test_opposite_arcs_never_cancel():
    found = hopfield.camps([[0, 1, 0], [-1, 0, 1], [0, 1, 0]])
    assert (found.balanced, found.frustration, found.frustrated_weight) == (False, 0.25, 1)
    assert (found.splits, found.groups, found.unlinked) == (2, 1, ())


@pytest.mark.parametrize("seed", range(10))
def test_directed_camps_frustrate_the_least_weight_of_arcs(seed):
    stream = np.random.default_rng(seed)
    weights = np.sign(random_weights(stream, 7, 0.3))
    weights[0], weights[:, 0] = -weights[:, 0].copy(), weights[:, 0].copy()  # all arcs of agent 0 cancel
    found = hopfield.camps(weights)
    costs = np.array([np.maximum(-weights * np.outer(spins, spins), 0).sum() for spins in all_spins(7)])
    assert (found.frustrated_weight, found.balanced) == (costs.min(), costs.min() == 0)
    assert found.frustration == costs.min() / np.abs(weights).sum()
    assert found.splits * 2 ** (found.groups + len(found.unlinked)) == (costs == costs.min()).sum()


def test_learning_is_judged_by_the_annealer_and_not_by_its_own_best_run():
    network = hopfield.gaussian(120, seed=1)
    found = hopfield.trials(network, runs=2, rate=0.5, relaxations=20)
    assert found.optimum == (hopfield.solve(network).best.energy, False)
    assert (found.optimum_share.mean, found.found.mean) == (0, 0)
    assert "simulated annealing" in found.summary()
    assert hopfield.trials(planted(60, 4, seed=1)[0], runs=1, relaxations=5).optimum.proved
