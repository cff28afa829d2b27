from fractions import Fraction
from itertools import product
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import hopfield
from hopfield import InputError
from hopfield.networks.states import encode
from hopfield.updates.rules import TIES, UPDATES
from tests.hopfield.oracle import Oracle, spell

ARROWS = [("a", "b", 1), ("b", "c", 1), ("c", "a", -1), ("b", "b", -1), ("d", "a", 1), ("d", "d", 1)]
THRESHOLDS = {"c": 0.5}
NETWORK = hopfield.regulatory_network(ARROWS, THRESHOLDS)


class RegulatoryOracle(Oracle):
    """Inputs are summed over the active units, as papers state them."""

    def __init__(self, size, arrows, thresholds):
        self.size, self.arrows, self.thresholds = size, arrows, thresholds
        self.states = list(product((-1, 1), repeat=size))

    def field(self, state, i):
        arriving = (Fraction(str(w)) for source, target, w in self.arrows if target == i and state[source] > 0)
        return sum(arriving) - Fraction(str(self.thresholds[i]))


def random_case(seed, size=4):
    stream = np.random.default_rng(seed)
    weights = stream.choice([-2, -1, 0, 0, 1, 1], (size, size))
    if seed % 3 == 0:  # mutual arrows, which must not pass for an energy
        weights = np.triu(weights) + np.triu(weights, 1).T
    arrows = [(i, j, int(weights[i, j])) for i, j in product(range(size), repeat=2)]
    thresholds = dict(enumerate(stream.choice([0, 0, 0, 0.5, -0.5, 1], size).tolist()))
    return hopfield.regulatory_network(arrows, thresholds), RegulatoryOracle(size, arrows, thresholds)


@pytest.mark.parametrize(("update", "ties"), list(product(UPDATES, TIES)))
def test_every_rule_agrees_with_sums_over_the_active_units(update, ties):
    for seed in range(6):
        network, oracle = random_case(seed)
        expected = oracle.basins(update, ties)
        found = hopfield.landscape(network, update=update, ties=ties)
        assert {frozenset(each.states): each.basin for each in found.attractors} == pytest.approx(expected)
        assert all(each.energy is None and each.weighted_energy is None for each in found.attractors)
        sampled = hopfield.landscape(network, update=update, ties=ties, samples=300)
        for each in sampled.attractors:
            assert each.basin == pytest.approx(float(expected[frozenset(each.states)]), abs=0.12)


def test_minima_are_the_fixed_points():
    for seed in range(12):
        network, oracle = random_case(seed, size=6)
        assert {each.state for each in hopfield.minima(network).minima} == set(map(spell, oracle.minima()))


@pytest.mark.parametrize(("update", "ties"), [("synchronous", "stay"), ("random", "stay"), ("sweep", "coin")])
def test_the_flow_agrees_with_the_fundamental_matrix(update, ties):
    for seed in range(8):
        network, oracle = random_case(seed)
        found = hopfield.pathway(network, update=update, ties=ties)
        goal, fates = frozenset(found.attractor.states), oracle.fates(update, ties)
        assert found.attractor.basin == pytest.approx(float(max(oracle.basins(update, ties).values())))
        closed = set().union(*(attractor for fate in fates.values() for attractor in fate))
        texts, moves = list(map(spell, oracle.states)), np.zeros((16, 16))
        for k, state in enumerate(oracle.states):
            for target, chance in oracle.step(state, update, ties).items():
                idle = update == "random" and target == state
                moves[k, oracle.states.index(target)] = 0 if idle or texts[k] in closed else chance
        moves /= np.maximum(moves.sum(axis=1, keepdims=True), 1e-300)
        visits = np.linalg.solve(np.eye(16) - moves.T, np.full(16, 1 / 16))
        traffic = visits * [float(fates[text].get(goal, 0)) for text in texts]
        assert found.flow.traffic[encode(np.array(oracle.states))] == pytest.approx(traffic, abs=1e-9)

        graph = nx.DiGraph((texts[i], texts[j], {"weight": -np.log(moves[i, j])}) for i, j in np.argwhere(moves))
        graph.add_nodes_from(goal)
        costs = nx.multi_source_dijkstra_path_length(graph.reverse(), goal)
        path = [step.state for step in found.steps]
        assert path[-1] in goal
        assert np.exp(-nx.path_weight(graph, path, "weight")) == pytest.approx(found.chance)
        assert found.chance == pytest.approx(np.exp(-costs[path[0]]))


def test_states_are_given_and_shown_by_the_names_of_the_active_units():
    found = hopfield.pathway(NETWORK, update="synchronous", start="b")
    assert [step.active for step in found.steps] == [("b",), ("c",), ()]
    for start in "-+--", "0100", ["b"], [0, 1, 0, 0]:
        assert hopfield.landscape(NETWORK, update="synchronous", start=start).attractors[0].active == ((),)
    assert "none" in str(hopfield.landscape(NETWORK, start="none"))
    with pytest.raises(InputError, match="'e', which is no unit"):
        hopfield.landscape(NETWORK, start="a,e")
    with pytest.raises(InputError, match="No run from this start"):
        hopfield.pathway(NETWORK, update="synchronous", start="b", attractor=3 - found.attractor.number)


PLAIN = "a b 1\nb c 1\nc a -1\nb b -1\nd a 1\nd d 1\n"


@pytest.mark.parametrize(
    "text",
    [
        PLAIN + "threshold c 0.5\n",
        "# source target weight\n" + PLAIN.replace(" 1", " +").replace("-1", "-") + "Threshold c 1/2\n",
        "A toy network\nTarget;Regulator;Weight;Threshold\nb;a;1\nc;b;1;0,5\na;c;-1\nb;b;-1\na;d;1\nd;d;1\n",
        "from,to,effect,strength\na,b,activation,1\nb,c,+,1\nc,a,inhibition,1\nb,b,Represses,1\nd,a,up,1\nd,d,1,1\n"
        "threshold,c,,0.5\n",
        "a activates b\nb -> c\nc -| a\nb inhibits b\nd -> a\nd -> d\nthreshold c 0.5\n",
    ],
)
def test_arrows_read_alike_however_they_are_listed(text, tmp_path):
    (tmp_path / "arrows.txt").write_text(text)
    assert hopfield.load(tmp_path / "arrows.txt", "regulatory") == NETWORK


def test_graphs_and_data_frames_read_alike(tmp_path):
    graph = nx.DiGraph()
    graph.add_weighted_edges_from(ARROWS)
    nx.set_node_attributes(graph, THRESHOLDS, "threshold")
    nx.write_graphml(graph, tmp_path / "arrows.graphml")
    frame = pd.DataFrame([*ARROWS, ("threshold", "c", 0.5)], columns=["source", "target", "weight"])
    for source in graph, tmp_path / "arrows.graphml", frame:
        assert hopfield.load(source, "regulatory") == NETWORK
    for source in graph.to_undirected(), np.eye(2):
        with pytest.raises(InputError, match=r"undirected|rows are the sources"):
            hopfield.load(source, "regulatory")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Source Target Type\na b 1\nb a 2\n", "effect '2' is unknown"),
        ("gene,partner,score\na,b,1\n", "which way the arrows run"),
        ("source,target\na,b\n", "activates or inhibits"),
        ("a b 1\nb a\n", "line 2: the arrow has no weight"),
        ("a b 1\nb a -1\na b -1\n", "line 1 has the arrow a -> b too"),
        ("Cln3 b 1\nb CLN3 -1\n", "both 'Cln3' and 'CLN3'"),
        ("a b 1\nthreshold x 1\n", "'x' is none of"),
        ("a b 1\nthreshold b 1\nthreshold b 2\n", "another threshold"),
        ("0 1 0\n0 0 1\n1 0 0\n", "3 x 3 matrix"),
        ("0 1 0 0\n0 0 1 0\n0 0 0 1\n1 0 0 0\n", "rows are the sources"),
        (",a,b\na,0,1\nb,1,0\n", "which way|needs a source"),
        ("0 1\n1 0\n", "no weight"),
    ],
)
def test_what_could_be_misread_is_refused(text, words, tmp_path):
    (tmp_path / "arrows.txt").write_text(text)
    with pytest.raises(InputError, match=words):
        hopfield.load(tmp_path / "arrows.txt", "regulatory")


def test_the_commands_show_names_and_refuse_what_needs_an_energy(command):
    Path("toy.txt").write_text(PLAIN)
    done = command("hopfield", "pathway", "toy.txt", "--as", "regulatory", "--start", "a,b", "-o", "p.md", "--json")
    assert (done.json["steps"][0]["active"], done.json["parameters"]["as"]) == (["a", "b"], "regulatory")
    assert Path("p-figures/flow.svg").exists()
    done = command("hopfield", "report", "toy.txt", "--as", "regulatory", "-o", "r.md", "--json")
    assert done.json["pathway"]["attractor"] == done.json["landscape"]["attractors"][0]
    assert {path.stem for path in Path("r-figures").iterdir()} == {"states", "flow", "arrows"}
    assert "Active units" in command("hopfield", "minima", "toy.txt", "--as", "regulatory").out
    for line in "barriers", "thermal", "camps", "learn -o x.toml", "state --at ++++", "model -o x.toml", "trials":
        done = command("hopfield", *line.split(), "toy.txt", "--as", "regulatory")
        assert (done.status, "regulatory network" in done.err) == (2, True), line


def test_self_links_in_a_list_that_is_read_as_weights_point_to_the_option(tmp_path):
    path = tmp_path / "genes.txt"
    path.write_text("a b 1\nb c -1\nc c -1\nc d 1\n")
    assert any("--as regulatory" in note for note in hopfield.load(path).notes)
    path.write_text("a b 1\nb a -1\nb c 1\nc c -1\n")
    with pytest.raises(hopfield.InputError, match="--as regulatory"):
        hopfield.load(path)
