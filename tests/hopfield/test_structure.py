"""Numbers, paths, problems, sizes and camps."""

from itertools import combinations, pairwise, product
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import hopfield
from tests.hopfield.oracle import Oracle, flipped, random_case, spell
from tests.hopfield.samples import glass12


def test_a_minimum_has_one_number_everywhere():
    network = hopfield.random_games(9, seed=2)
    numbers = {attractor.states[0]: attractor.number for attractor in hopfield.landscape(network).attractors}
    assert list(numbers.values()) == list(range(1, len(numbers) + 1))
    tree, weights = hopfield.barriers(network), hopfield.thermal(network, 1, times=False).minima
    for listed in hopfield.minima(network).minima, tree.minima:
        assert {minimum.state: minimum.number for minimum in listed} == numbers
    assert {minimum.state: minimum.attractor.number for minimum in weights} == numbers
    labels = {int(text.get_text()): text.xy[1] for text in hopfield.plot_disconnectivity(tree).texts}
    assert labels == {minimum.number: minimum.energy for minimum in tree.minima[:40]}
    changed = hopfield.compare(network, hopfield.random_games(9, seed=3))
    assert {c.attractor.states[0]: c.number for c in changed.changes if c.fate != "created"} == numbers
    assert sorted(change.number for change in changed.changes) == list(range(1, len(changed.changes) + 1))


@pytest.mark.parametrize("fields", [False, True])
def test_a_path_is_the_shortest_that_stays_below_its_saddle(fields):
    case = random_case(np.random.default_rng(8), 6, True, fields)
    oracle, found = Oracle(*case), hopfield.barriers(hopfield.from_weights(*case))
    assert len(oracle.minima()) > 2
    for first, second in list(combinations(oracle.minima(), 2))[:6]:
        path, saddle = found.path(first, second), oracle.saddle(first, second)
        wet = [state for state in oracle.states if oracle.energy(state) <= saddle]
        graph = nx.Graph([(s, flipped(s, agent)) for s in wet for agent in range(6)]).subgraph(wet)
        assert (path[0].state, path[-1].state) == (spell(first), spell(second))
        assert len(path) - 1 == nx.shortest_path_length(graph, first, second)
        assert (
            max(step.energy for step in path)
            == found.network.energy(found.saddle_state(first, second))
            == pytest.approx(saddle)
        )
        for a, b in pairwise(path):
            assert [str(k) for k in range(6) if a.state[k] != b.state[k]] == [b.flipped]


def test_a_problem_is_answered_in_its_own_terms(command):
    edges = [(1, 2, 3), (2, 3, 1), (3, 4, 2), (4, 5, 2), (5, 1, 1), (1, 3, 2)]
    Path("cut.txt").write_text("5 6\n" + "".join("{} {} {}\n".format(*edge) for edge in edges))

    def cut(state):
        return sum(weight for i, j, weight in edges if state[i - 1] != state[j - 1])

    def run(line):
        return command("hopfield", *line.split(), "--as", "maxcut", "--json").json

    best = max(map(cut, product("+-", repeat=5)))
    assert all(a["objective"] == cut(a["states"][0]) for a in run("landscape cut.txt")["attractors"])
    for line in "minima cut.txt", "barriers cut.txt", "thermal cut.txt --temperature 1":
        assert run(line)["minima"][0]["objective"] == best
    assert run("state cut.txt --at +-+-+")["objective"] == cut("+-+-+")
    assert cut(run("trials cut.txt --runs 2")["best_state"]) == best
    run("learn cut.txt -o learned.toml")
    assert run("compare cut.txt learned.toml")["changes"][0]["quality"] == best
    table = command("hopfield", "landscape", "cut.txt", "--as", "maxcut").out
    assert ("Cut" in table, "Utility" in table, "Nash" in table) == (True, False, False)


@pytest.mark.parametrize("sizes", [[1, 2, 3, 5, 2, 7], np.pi ** np.linspace(0, 2, 6)])
def test_a_size_weighted_network_has_the_energy_of_its_flows(sizes):
    flows, sizes = (
        hopfield.from_weights(hopfield.gaussian(6, seed=4).weights.round(2), [0.5, 0, 0, -1, 0, 0]),
        np.array(sizes),
    )
    network = hopfield.from_weights(flows.weights / sizes[:, None], flows.fields / sizes)
    found, expected = hopfield.landscape(network), hopfield.landscape(flows)
    assert found.to_json()["sizes"] == pytest.approx(sizes)
    assert [(a.states, a.energy) for a in found.attractors] == [(a.states, None) for a in expected.attractors]
    assert [a.weighted_energy for a in found.attractors] == pytest.approx([a.energy for a in expected.attractors])
    assert hopfield.barriers(network).barrier(2, 1) == pytest.approx(hopfield.barriers(flows).barrier(2, 1))
    assert hopfield.compare(network, network).judge.optimum == pytest.approx(expected.attractors[0].energy)


def test_sizes_must_fit_every_loop():
    with pytest.raises(hopfield.InputError, match="no energy"):
        hopfield.barriers([[0, 2, 1], [1, 0, 2], [2, 1, 0]])


def test_camps_frustrate_the_least_weight():
    stream = np.random.default_rng(0)
    for size in 1, 3, 5, 6, 7, 7:
        weights = np.array(random_case(stream, size, True, False)[0]) * np.outer(*[stream.random(size) < 0.9] * 2)
        found = hopfield.camps(weights)
        costs = [np.maximum(-weights * np.outer(s, s), 0).sum() / 2 for s in product((1, -1), repeat=size)]
        assert found.frustrated_weight == pytest.approx(min(costs))
        assert found.splits * 2 ** (found.groups + len(found.unlinked)) == np.isclose(costs, min(costs)).sum()
        for link in found.frustrated:
            assert ((link.first in found.camps[0]) == (link.second in found.camps[0])) == (link.weight < 0)


def test_large_camps_are_exact_if_balanced_and_otherwise_annealed():
    sides = np.random.default_rng(0).choice([-1, 1], 60)
    weights = np.outer(sides, sides) * np.abs(hopfield.sparse(60, degree=8).weights)
    assert (hopfield.camps(weights).balanced, hopfield.camps(weights).status) == (True, "exact")
    i, j = np.argwhere(weights)[0]
    weights[[i, j], [j, i]] *= -1
    found = hopfield.camps(weights, samples=4)
    assert ([link[:2] for link in found.frustrated], found.status) == ([(str(i), str(j))], "sampled")


def test_noise_in_the_weights_is_recorded_and_a_near_tie_is_not_exact():
    assert hopfield.landscape(glass12()).status == "exact"
    a, b = np.pi, np.e
    found = hopfield.landscape([[0, a, b, a + b], [a, 0, 9, 9], [b, 9, 0, 9], [a + b, 9, 9, 0]])
    document = found.to_json()
    assert (document["status"], document["near_ties"]) == ("numerical", ["0"])
    assert ("input uncertainty" in document["tolerances"], "Exact" in str(found)) == (True, False)
