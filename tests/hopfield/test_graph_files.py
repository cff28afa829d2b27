"""Files of graphs and problems, which a library would misread or which can be read in two ways."""

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import hopfield
from mads.common.errors import InputError

PATH = [[0, 2, 0], [2, 0, -1], [0, -1, 0]]
STAR = [[0, 1, 1], [1, 0, 0], [1, 0, 0]]
DEFAULT_FOR_ALL = '<key id="w" attr.name="weight" attr.type="int"><default>-2</default></key>'
TRIANGLE = "3 4\n1 1 -3\n1 2 2\n2 2 -3\n2 3 -1\n"


def gml(edge, node="", graph=""):
    return f"graph [ {graph} node [ id 0 {node} ] node [ id 1 ] edge [ source 0 target 1 {edge} ] ]"


def graphml(edges, key='<key id="w" for="edge" attr.name="weight" attr.type="double"/>'):
    graph = f'<graph edgedefault="undirected"><node id="a"/><node id="b"/>{edges}</graph>'
    return f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{key}{graph}</graphml>'


def market(kind, lines):
    return f"%%MatrixMarket matrix coordinate {kind}\n% A comment.\n2 2 {len(lines)}\n" + "\n".join(lines)


@pytest.fixture
def read(tmp_path):
    def load(name, text, kind=None):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return hopfield.load(tmp_path / name, kind)

    return load


@pytest.mark.parametrize(
    ("name", "text", "weights"),
    [
        ("a.gml", gml("weight 2e-05"), [[0, 2e-5], [2e-5, 0]]),
        ("a.gml", gml("weight -1E+3", node='label "3e5 x"'), [[0, -1000], [-1000, 0]]),
        ("a.net", "*Vertices 3\n*Edges\n1 2 2\n2 3 -1\n", PATH),
        ("a.net", '% Title\n*Network x\n*vertices 3\n2 "Bo Lee" 0.1 0.2\n*edges\n1 2 2 c Red\n2 3 -1\n', PATH),
        ("a.net", '*Vertices 3\n1 "2"\n2 "3"\n3 "1"\n*Edges\n1 2 2\n2 3 -1\n', PATH),
        ("a.net", "*Vertices 3\n*Edgeslist\n1 2 3\n2 1\n", STAR),
        ("a.net", "*Vertices 3\n*Edges\n1 2 c Blue\n1 3\n", STAR),
        ("a.net", "*Vertices 2\n*Arcslist\n1 2\n", [[0, 1], [0, 0]]),
        ("a.net", "*Vertices 2\n*Matrix\n0 1e-2\n-3 0\n", [[0, 0.01], [-3, 0]]),
        (
            "a.graphml",
            graphml('<edge source="a" target="b"/>', DEFAULT_FOR_ALL),
            [[0, -2], [-2, 0]],
        ),
        ("a.mtx", market("real general", ["2 1 1.5D+02"]), [[0, 0], [150, 0]]),
        ("out.tribes", "% sym signed\n% 2 3 3\n1\t2 2\n2\t3 -1\n", PATH),
        ("out.peers.net", "% asym multisigned\n1 2 1 100\n1 2 -1 200\n1 2 2 300\n", [[0, 2], [0, 0]]),
        ("out", "% asym weighted\n1 2 1999\n2 1 2005\n", [[0, 1999], [2005, 0]]),
        ("a.coo", "source target weight\n0 1 2\n1 2 -1\n", PATH),
    ],
)
def test_weights_are_read_as_they_are_written(read, name, text, weights):
    assert read(name, text).weights.tolist() == weights


def test_namesakes_stay_apart_and_fields_are_kept(read):
    network = read("a.net", '*Vertices 4\n1 "Kim"\n2 "Ode" 0 0 box field 0.5\n3 "Kim"\n*Edges\n1 2 1\n3 4 -1\n')
    assert (network.names, network.fields.tolist()) == (("Kim (1)", "Ode", "Kim (3)", "4"), [0, 0.5, 0, 0])
    assert read("a.gml", gml("", node="Field -3e-2")).fields.tolist() == [-0.03, 0]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.gml", gml("weight 1.5D+02"), "'1.5D\\+02' is not a number"),
        ("a.gml", gml("weight 2 directed 1"), "disagree"),
        ("a.gml", gml("weight 2", graph='directed "0"'), "without quotes"),
        ("a.gml", gml('weight 2 kind "negative"'), "the sign is negative"),
        ("a.gml", gml("weight 2 ] edge [ source 1 target 1 value 3"), "has no 'weight'"),
        ("a.graphml", graphml('<edge source="a" target="b" directed="1"/>'), "disagree"),
        ("a.graphml", graphml('<edge source="a" target="b" weight="-4"/>'), "in its tag"),
        ("a.graphml", graphml('<edge source="a" target="B"/>'), "not listed"),
        ("a.graphml", graphml('<edge id="e" source="a" target="b"/>' * 2), "same id"),
        ("a.graphml", graphml('<edge source="a" target="b"/></graph><graph edgedefault="directed">'), "several graphs"),
        ("a.net", "*Vertices 2\n*Edges\n1 2 1,5\n", "line 3: cannot read '1,5'"),
        ("a.net", "*Vertices 2\n*Edges\n1 3 1\n", "line 3: '3' is none of the vertices"),
        ("a.net", "*Vertices 2\n*Edges\n1 2 1 [1-5]\n", "only at some times"),
        ("a.net", '*Vertices 2\n*Arcs :1 "likes"\n1 2\n*Arcs :2 "dislikes"\n2 1\n', "second relation"),
        ("a.net", "*Vertices 2\n*Matrix\n0 1\n", "2 numbers for 2 vertices"),
        ("a.mtx", market("integer general", ["2 1 1.5"]), "no integer"),
        ("a.mtx", market("pattern general", ["2 1 -1"]), "has 2 numbers"),
        ("a.mtx", market("real symmetric", ["2 1 1.5", "1 2 1.5"]), "pair twice"),
        ("a.coo", "0 1 1.0\n1 2 -1.0\n", "--as"),
        ("a.qubo", "0 1\n1 0\n", "--as"),
        ("a.txt", "0 0 1.0\n0 1 1.0\n1 1 -2.0\n1 2 -1.0\n", "suggests a problem"),
        ("a.csv", "source,target,weight,relation\na,b,2,-\nb,c,1,+\n", "line 2: the sign is -"),
    ],
)
def test_what_cannot_be_read_surely_is_refused(read, name, text, words):
    with pytest.raises(InputError, match=words):
        read(name, text)


def test_the_two_readings_of_a_qubo_differ_and_a_note_says_which_was_used(read):
    once, twice = (read("q.txt", TRIANGLE, kind) for kind in ("qubo", "symmetric-qubo"))
    assert [hopfield.solve(each).best.objective for each in (once, twice)] == [-5, -5]
    assert [each.objective("++-") for each in (once, twice)] == [-4, -2]
    assert ("--as symmetric-qubo" in once.notes[0], "counts twice" in twice.notes[0]) == (True, True)
    assert "are 1 and the others 0" in hopfield.solve(twice).summary()
    with pytest.raises(InputError, match="count of problems"):
        read("q.txt", "1\n" + TRIANGLE, "symmetric-qubo")


@pytest.mark.parametrize("size", [5, 2100])
@pytest.mark.parametrize("kind", ["ising", "qubo", "symmetric-qubo", "maxcut"])
def test_every_form_of_a_problem_has_the_objective_of_its_definition(read, kind, size):
    stream = np.random.default_rng(size)
    pairs = np.triu(np.array(nx.to_numpy_array(nx.cycle_graph(5))) * stream.integers(1, 9, (5, 5)))
    linear, spins = stream.integers(1, 9, 5), stream.choice([-1, 1], size)
    few, bits = spins[:5], (spins[:5] + 1) // 2
    expected = {
        "ising": few @ pairs @ few + linear @ few,
        "qubo": bits @ pairs @ bits + linear @ bits,
        "symmetric-qubo": bits @ (pairs + pairs.T) @ bits + linear @ bits,
        "maxcut": pairs[few[:, None] != few].sum(),
    }[kind]
    terms = sparse.coo_array(pairs + np.diag(linear))
    rows = "".join(f"{i + 1} {j + 1} {value}\n" for i, j, value in zip(terms.row, terms.col, terms.data, strict=True))
    triangle = sparse.coo_array((terms.data, (terms.row, terms.col)), shape=(size, size))
    forms = [read("problem", f"{size} {terms.nnz}\n{rows}", kind), hopfield.load(triangle, kind)]
    if kind != "qubo":
        forms.append(hopfield.load(triangle + sparse.triu(triangle, 1).T, kind))
    assert [form.objective(spins) for form in forms] == [expected] * len(forms)
