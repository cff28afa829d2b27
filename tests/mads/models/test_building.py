import networkx as nx
import numpy as np
import pandas as pd
import pytest
import sympy as sp

import mads
from mads import Agent, Model, Payoff


def random_state(model, seed=0):
    generator = np.random.default_rng(seed)
    return [generator.dirichlet(np.ones(size)) for size in model.game.sizes]


def rewards(model, state):
    flat = np.array(list(model.evaluated.rewards(list(map(sp.Float, np.concatenate(state))))), dtype=float)
    return [flat[part] for part in model.game.slices]


@pytest.mark.parametrize("kind", [list, np.array, sp.Matrix])
def test_lists_arrays_and_sympy_matrices_give_one_model(kind):
    model = mads.two_agents(kind([[1, 0.5, 0], [2, 3, 4]]), kind([[1, 2, 3], [4, 5, 6]]), second_rows="opponent")
    assert model.payoffs[0].table.tolist() == [[1, sp.Rational(1, 2), 0], [2, 3, 4]]
    assert model.payoffs[1].table.tolist() == [[1, 4], [2, 5], [3, 6]]


def test_the_second_matrix_is_never_guessed():
    with pytest.raises(TypeError, match="second_rows"):
        mads.two_agents([[1]], [[1]])


def test_an_agents_tables_add_up():
    generator = np.random.default_rng(1)
    constant, own, tensor = (generator.integers(-9, 9, shape) for shape in [(2,), (2, 2), (2, 4, 3)])
    payoffs = [Payoff("X", [], constant), Payoff("X", "X", own), Payoff("X", ["Z", "Y"], tensor)]
    model = Model([Agent("X", 2), Agent("Y", 3), Agent("Z", 4)], payoffs)
    x, y, z = state = random_state(model)
    assert rewards(model, state)[0] == pytest.approx(constant + own @ x + np.einsum("ikj,j,k", tensor, y, z))


def test_roles_play_through_their_marginals():
    model = mads.load("role-playing")
    x, y, z = state = random_state(model)
    coin, hand = np.kron(np.eye(2), np.ones(3)), np.kron(np.ones(2), np.eye(3))
    pennies, hands = np.array([[-1, 1], [1, -1]]), np.array([[0, 1, -1], [-1, 0, 1], [1, -1, 0]])
    for_x, for_y, for_z = rewards(model, state)
    assert for_x == pytest.approx(coin.T @ (0.5 * pennies) @ z + hand.T @ (hands + 0.5 * np.eye(3)) @ y)
    assert for_y == pytest.approx((hands - 0.365 * np.eye(3)) @ hand @ x)
    assert for_z == pytest.approx(-0.3 * pennies @ coin @ x)


def test_an_open_lattice_pairs_facing_roles():
    left, right = np.array([[1, 2], [3, 4]]), np.array([[5, 6], [7, 9]])
    model = mads.lattice(3, left, right, closed=False)
    state = random_state(model)
    p, q = np.kron(np.eye(2), np.ones(2)), np.kron(np.ones(2), np.eye(2))
    first, middle, _ = rewards(model, state)
    assert first == pytest.approx(q.T @ right @ p @ state[1])
    assert middle == pytest.approx(p.T @ left @ q @ state[0] + q.T @ right @ p @ state[2])


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_a_game_on_a_graph_sums_over_weighted_neighbours(kind):
    graph = kind([(0, 1, {"weight": 2}), (1, 2), (2, 0, {"weight": -0.5})])
    graph.add_node(3)
    table = np.array([[1, 2], [3, 5]])
    model = mads.network_game(graph, table)
    state = random_state(model)
    assert np.array(rewards(model, state)) == pytest.approx(nx.to_numpy_array(graph) @ np.array(state) @ table.T)


def test_tasks_pay_their_deficit_and_idling_pays_nothing():
    model = mads.task_servicing(3, [2.5, 0.1], kappa=2, idle=True)
    state = random_state(model)
    deficit = np.array([2.5, 0.1]) - sum(state)[:2]
    assert deficit[0] > 0 > deficit[1]
    assert rewards(model, state)[1] == pytest.approx([3 * deficit[0], deficit[1], 0])


def test_three_agent_hands_follow_their_definition():
    table = mads.load("rock-scissors-paper-3").evaluated.terms[0].table
    rock, scissors, paper = range(3)
    assert [table[rock, scissors, scissors], table[rock, paper, paper]] == [2, -2]
    assert [table[rock, rock, scissors], table[rock, rock, paper]] == [1, -1]
    assert table[rock, rock, rock] == table[rock, scissors, paper] == sp.Rational(1, 2)


def test_a_symbolic_model_says_which_values_a_computation_needs():
    with pytest.raises(mads.InputError, match="needs values for alpha_X"):
        mads.simulate(mads.symbolic_game(2, 3), until=1)


def test_models_are_immutable():
    model = mads.load("stag-hunt")
    with pytest.raises(ValueError, match="read-only"):
        model.payoffs[0].table[0, 0] = 7
    with pytest.raises(TypeError):
        model.parameters["alpha"] = 1


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("rock-paper-scissors", {}, "rock-scissors-paper"),
        ("stag-hunt", {"alpah": 1}, "no parameter 'alpah'.*alpha"),
        ("ring", {"agents": 10**9}, "out of range"),
        ("ring", {"agents": 2.5}, "whole number"),
        ("ring", {"closed": 7}, "0 or 1"),
        ("pennies-map", {"alpha": 2}, "exceeds 1"),
        ("missing.toml", {}, "Cannot read"),
    ],
)
def test_loading_refuses_with_a_remedy(name, settings, message):
    with pytest.raises(mads.InputError, match=message):
        mads.load(name, **settings)


def test_data_frames_are_matched_by_their_labels():
    first = pd.DataFrame([[4, 0], [3, 2]], index=["S", "H"], columns=["S", "H"])
    second = first.loc[["H", "S"], ["H", "S"]]
    model = mads.two_agents(first, second, second_rows="own")
    assert (model.agents[1].actions, model.payoffs[1].table.tolist()) == (("S", "H"), [[4, 0], [3, 2]])
    assert mads.one_population(first[["H", "S"]], actions=["H", "S"]).payoffs[0].table.tolist() == [[2, 3], [0, 4]]
    with pytest.raises(mads.InputError, match="labels would be ignored"):
        Payoff("X", "Y", first)
