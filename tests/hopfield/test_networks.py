import tomllib
from fractions import Fraction
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import hopfield
from mads.common.errors import InputError

WEIGHTS = [[0, 1.5, -1, 0], [1.5, 0, 0.25, 2], [-1, 0.25, 0, -3], [0, 2, -3, 0]]
NAMES = ("a", "b", "c", "d")
NUMBERED = ("0", "1", "2", "3")


@pytest.fixture
def read(tmp_path):
    def load(text, suffix=".csv"):
        path = tmp_path / f"network{suffix}"
        path.write_bytes(text.encode())
        return hopfield.load(path)

    return load


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("0,1.5,-1,0\n1.5,0,0.25,2\n-1,0.25,0,-3\n0,2,-3,0\n", NUMBERED),
        ("0,1,2,3\n0,1.5,-1,0\n1.5,0,0.25,2\n-1,0.25,0,-3\n0,2,-3,0\n", NUMBERED),
        (",3/2,-1,0\n3/2,,1/4,2\n-1,1/4,,-3\n0,2,-3,\n", NUMBERED),
        (
            "\ufeffTeam\r\n\r\n;a;b;c;d\r\na;0;1,5;-1;0\r\nb;1,5;0;0,25;2\r\nc;-1;0,25;0;-3\r\nd;0;2;-3;0\r\n;;;;\r\n",
            NAMES,
        ),
        (",d,c,b,a\na,0,-1,1.5,0\nb,2,0.25,0,1.5\nc,-3,0,0.25,-1\nd,0,-3,2,0\n", NAMES),
        ("a,b,1.5\na,c,-1\nb,c,0.25\nb,d,2\nc,d,-3\n", NAMES),
        ("Weight;Source;Target;Type\n1,5;a;b;x\n-1;a;c;x\n0,25;b;c;x\n2;b;d;x\n-3;c;d;x\n", NAMES),
        ("2 3 -3\n0 1 1.5\n0 2 -1\n1 2 0.25\n1 3 2\n", NUMBERED),
        ("i,j,w\n2,3,-3\n0,1,1.5\n0,2,-1\n1,2,0.25\n1,3,2\n", NUMBERED),
    ],
)
def test_tables_as_people_save_them(read, text, names):
    assert read(text) == hopfield.from_weights(WEIGHTS, names=names)


def test_arrays_graphs_and_numpy_files_give_the_same_network(tmp_path):
    weights = np.array(WEIGHTS) / 10
    np.savetxt(tmp_path / "w.txt", weights)
    np.save(tmp_path / "w.npy", weights.astype(np.float32))
    expected = hopfield.from_weights([[Fraction(str(w)) / 10 for w in row] for row in WEIGHTS])
    for source in (weights, nx.from_numpy_array(weights), tmp_path / "w.txt", str(tmp_path / "w.npy")):
        assert hopfield.load(source) == expected


def test_a_data_frame_keeps_its_names_in_memory_and_in_a_workbook(tmp_path):
    frame = pd.DataFrame(WEIGHTS, NAMES, NAMES)[["d", "b", "a", "c"]]
    with pd.ExcelWriter(tmp_path / "w.xlsx") as book:
        pd.DataFrame({"Read me": ["Weights are on the next sheet"]}).to_excel(book, sheet_name="Notes", index=False)
        frame.to_excel(book, sheet_name="Weights")
    expected = hopfield.from_weights(WEIGHTS, names=NAMES)
    assert hopfield.load(frame) == hopfield.load(tmp_path / "w.xlsx") == expected
    assert hopfield.load(expected.to_pandas()) == hopfield.load(pd.DataFrame(WEIGHTS, columns=NAMES)) == expected


def test_a_data_frame_of_three_links_is_no_matrix():
    triangle = nx.cycle_graph(3)
    nx.set_edge_attributes(triangle, 5, "weight")
    assert hopfield.load(nx.to_pandas_edgelist(triangle)) == hopfield.load(triangle)


def test_a_link_from_i_to_j_is_the_weight_that_i_puts_on_j(read):
    graph = nx.MultiDiGraph([("a", "b"), ("a", "b")])
    graph.nodes["b"]["field"] = 0.5
    assert hopfield.load(graph) == hopfield.from_weights([[0, 2], [0, 0]], [0, 0.5], names="ab")
    for text in ("a,b,2\nb,a,0\n", "Source,Target,Type,Weight\na,b,Directed,2\n"):
        assert read(text).weights.tolist() == [[0, 2], [0, 0]]


@pytest.mark.parametrize("text", ["0,1,1\n1,0,1\n1,1,0\n", "0,1,2\n0,1,1\n1,0,1\n1,1,0\n", "a,0,1\nb,1,0\n"])
def test_three_columns_can_be_a_matrix(read, text):
    network = read(text)
    assert (network.weights == 1 - np.eye(network.size)).all()


@pytest.mark.parametrize(
    ("text", "suffix", "words"),
    [
        ("0,1,1,1,1\n1,0,1,1,1\n1,1,0,1,1\n", ".csv", "3 rows and 5 columns"),
        ("0,1,1\n1,0,1\n1,1,0\n1,1,1\n1,1,1\n", ".csv", "5 rows and 3 columns"),
        ("0,1\nnan,0\n", ".csv", "line 2: 'nan'"),
        ("0,1e999\n1,0\n", ".csv", "too large"),
        ("0,,1\n1,0,1\n1,1,0\n", ".csv", "line 1: weight 2 is missing"),
        ("0,1,5\n1,2,7\n0,2,3\n", ".csv", "3 x 3 matrix or a list of three links"),
        ("a,b,1\nb,a,1\nb,c,1\n", ".csv", "both directions"),
        ("a,b,1\na,b,2\n", ".csv", "line 2.*twice"),
        ("Ann,Bo,1\nann,Cy,2\n", ".csv", "'Ann' and 'ann'"),
        ("source,target,weight\na,b,n/a\nc,d,1\n", ".csv", "line 2: 'n/a'"),
        (",a,b,c\na,0,1,1\nb,1,0,1\nx,1,1,0\n", ".csv", "'c' labels a row or a column"),
        (",a,b,Total\na,0,1,1\nb,1,0,1\nTotal,1,1,2\n", ".csv", "looks like a sum"),
        ("source;target;weight\na;b;1,5\na;c;1.200,5\n", ".csv", "line 3: '1.200,5'"),
        ("source,weight\na,1\na,2\nb,3\n", ".csv", "source, target and weight"),
        ("a,b,1\nb\0,c,2\n", ".csv", "names both"),
        ("weights = []", ".toml", "empty"),
        ("weights = [[0, 1], [1]]", ".toml", "equal length"),
        ("weights = [[0, nan], [1, 0]]", ".toml", r"weights\[0\]\[1\] is nan"),
        ("weights = [[0, '1e999999999'], [1, 0]]", ".toml", "not a usable number"),
        ("weights = [[0]]\nfeilds = [1]", ".toml", "Did you mean 'fields'"),
        ("weights = [[0]]\nfields = [1, 2]", ".toml", "1 agents but 2 fields"),
        ("weights = [[0, 1], [1, 0]]\nnames = ['a', 'a']", ".toml", "named 'a'"),
        ("weights = [[0]]\npatterns = ['++']", ".toml", "not a state"),
        ("format = 3", ".toml", "later release"),
        ("text", ".npy", "numpy.save"),
        ("0", ".xlsx", "as a workbook"),
        ("0", ".mat", "savemat"),
        ("0", ".graphml", "as GraphML"),
        ("0", ".json", "Save the network as"),
    ],
)
def test_bad_files_are_refused_by_name(read, text, suffix, words):
    with pytest.raises(InputError, match=words) as caught:
        read(text, suffix)
    assert f"network{suffix}" in str(caught.value)


def test_a_pickled_array_is_not_loaded(tmp_path):
    np.save(tmp_path / "w.npy", np.array([[{}]], dtype=object))
    with pytest.raises(InputError, match="not an array of numbers"):
        hopfield.load(tmp_path / "w.npy")


@pytest.mark.parametrize(
    ("row", "tied"),
    [
        ([0.1, 0.2, -0.3], True),
        ([0.1, 0.2, -(0.1 + 0.2)], True),
        ([1 / 3, 2 / 7, -13 / 21], True),
        ([1e-30, 2e-30, -3e-30], True),
        ([1e30, 2e30, -3e30], True),
        ([0.123456789, 0.2, -0.323456789], True),
        ([0.1, 0.2, -0.30000000000001], False),
        (["1/3", "1/6", "-0.5000000000000001"], False),
    ],
)
def test_ties_are_decided_exactly(row, tied):
    network = hopfield.from_weights([[0, *row], [0] * 4, [0] * 4, [0] * 4])
    assert (network.margins(np.ones(4, np.int8))[0] == 0) == tied
    assert not network.notes


def test_rounding_is_announced_and_never_drops_a_weight():
    assert "rounded by at most 5.4e-15" in hopfield.load([[0, np.pi], [np.e / 1000, 0]]).notes[0]
    with pytest.raises(InputError, match="too widely"):
        hopfield.load([[0, 1], [1e-20, 0]])


def test_the_diagonal_is_dropped_with_a_note():
    network = hopfield.load([[np.pi, 1], [1, -7]])
    assert network == hopfield.load([[0, 1], [1, 0]])
    assert "diagonal" in network.notes[0]


def test_the_game_view():
    network = hopfield.from_weights([[0, 2, -1], [2, 0, 1], [-1, 1, 0]], [0, 0, 3])
    played = hopfield.game(network, "++-")
    assert played.utilities.tolist() == [3, 2, 1]
    assert played.gains.tolist() == [-3, -1, 3]
    assert (network.utility("++-"), network.energy("++-"), network.is_nash("++-")) == (6, 1, False)
    assert network.agent_utilities("+++")[2] == 1 + 3
    assert network.is_nash([1, 1, 1])


@pytest.mark.parametrize(
    "network",
    [
        hopfield.from_weights(WEIGHTS, [0, 0.1, 0, 0], names=['a"\n', "ü", "\\", "#"], title="é"),
        hopfield.load(np.random.default_rng(0).normal(size=(7, 7))),
        hopfield.from_weights([[0, "1/3"], ["1/9999991", 0]]),
        hopfield.random_memories(9),
        hopfield.load([[0]]),
    ],
)
def test_networks_save_and_load_without_loss(network, tmp_path):
    for each in (network, hopfield.learn(network, relaxations=50).network):
        hopfield.save(each, tmp_path / "n.toml")
        loaded = hopfield.load(tmp_path / "n.toml")
        assert loaded == each
        assert loaded.made_by == each.made_by


def test_a_file_of_format_1_opens(read):
    network = read(
        'format = 1\ntitle = "T"\nnames = ["a", "b"]\npatterns = ["+-"]\nweights = [[0, "1/3"], [0.5, 0]]\n'
        "fields = [0, 2]\n[original]\nweights = [[0, 1], [1, 0]]\n[made_by]\nseed = 4\n",
        ".toml",
    )
    assert (network.weights_int * network.unit).tolist() == [[0, Fraction(1, 3)], [Fraction(1, 2), 0]]
    assert (network.title, network.patterns.tolist(), network.made_by) == ("T", [[1, -1]], {"seed": 4})
    assert network.original == hopfield.from_weights([[0, 1], [1, 0]], names="ab")


def test_a_network_learned_by_the_first_release_opens():
    """The file is never regenerated: later releases must read it as it is."""
    network = hopfield.load(Path(__file__).parents[1] / "stored" / "network-format-1.toml")
    assert network.original == hopfield.from_weights(WEIGHTS, [0, 0.1, 0, 0], names=["a", "b", "ü", "d"])
    assert (network.names, network.fields.tolist()) == (network.original.names, [0, 0.1, 0, 0])
    assert (network.weights_int[0] * network.unit).tolist() == [0, *map(Fraction, ("1.664", "-1.1394", "0.164"))]
    assert (network.made_by["version"], network.made_by["seed"]) == ("0.1.0", 1)


def test_generators_are_seeded_and_have_their_structure():
    off_diagonal = ~np.eye(200, dtype=bool)
    games = hopfield.random_games(200, seed=1)
    assert games == hopfield.random_games(200, seed=1) != hopfield.random_games(200, seed=2)
    assert games.symmetric
    assert set(games.weights[off_diagonal]) == {-1, 1}
    assert not hopfield.random_games(200, symmetric=False).symmetric
    assert hopfield.gaussian(200).weights[off_diagonal].std() == pytest.approx(1, abs=0.02)
    assert np.abs(hopfield.sparse(200, degree=6).weights).sum() / 200 == pytest.approx(6, abs=0.7)
    assert np.abs(hopfield.modular(4, modules=2, coupling=0.3).weights[0]).tolist() == [0, 1, 0.3, 0.3]
    assert (hopfield.hebbian(["++-", "+++"]).weights[0] == [0, 2 / 3, 0]).all()


@pytest.mark.parametrize("dtype", ["f8", "f4", ">f4"])
@pytest.mark.parametrize("divisor", [7, 10, np.pi, np.sqrt(13), 1e-20 * np.e])
def test_scaling_whole_weights_keeps_their_ties(dtype, divisor):
    whole = np.array([[0, 1, 2, -3], [1, 0, 5, 4], [2, 5, 0, 7], [-3, 4, 7, 0]])
    network = hopfield.load((whole / divisor).astype(dtype))
    assert network.weights_int.tolist() == whole.tolist()
    assert network.weights == pytest.approx(whole / divisor, rel=1e-6)


def test_noise_does_not_make_computed_weights_asymmetric():
    weights = np.corrcoef(np.random.default_rng(0).normal(size=(40, 60)))
    assert (weights != weights.T).any()
    assert hopfield.load(weights).symmetric
    assert not hopfield.load(weights + np.triu(weights) * 1e-10).symmetric
    assert not hopfield.load([[0, 1e9, 1e-6], [1e9, 0, 0], [2e-6, 0, 0]]).symmetric


@pytest.mark.parametrize(("huge", "tiny"), [("1e9", "1e-6"), ("1e9", "1.5e-5"), ("1e16", "1"), ("3e30", "1e30")])
def test_huge_and_tiny_decimals_stay_exact_and_are_saved_as_such(read, tmp_path, huge, tiny):
    network = read(f"0,{huge}\n{tiny},0")
    assert [k * network.unit for k in network.weights_int.sum(axis=1).tolist()] == [Fraction(huge), Fraction(tiny)]
    assert not network.notes
    hopfield.save(network, tmp_path / "saved.toml")
    saved = tomllib.loads((tmp_path / "saved.toml").read_text(), parse_float=Fraction)["weights"]
    assert (Fraction(saved[0][1]), Fraction(saved[1][0])) == (Fraction(huge), Fraction(tiny))


def test_weights_too_far_apart_for_floats_can_be_saved(tmp_path):
    network = hopfield.load([[0, "1000000000.000001"], ["0.000001", 0]])
    hopfield.save(network, tmp_path / "saved.toml")
    assert hopfield.load(tmp_path / "saved.toml") == network


def test_quoted_numbers_are_not_rounded_in_silence():
    assert "rounded" in hopfield.load([[0, "1.00000000000000000001"], [1, 0]]).notes[0]


@pytest.mark.parametrize("remark", ["weights of run 3", "the weights of my network", "made by my script\na b c d"])
def test_a_remark_from_savetxt_is_not_a_row(tmp_path, remark):
    np.savetxt(tmp_path / "w.txt", WEIGHTS, header=remark)
    assert hopfield.load(tmp_path / "w.txt").weights.tolist() == WEIGHTS


@pytest.mark.parametrize("without", ["index", "header"])
def test_a_numbered_symmetric_matrix_may_have_a_diagonal(read, without):
    frame = pd.DataFrame([[3, 1, 0], [1, 3, 2], [0, 2, 3]])
    assert read(frame.to_csv(**{without: False})).weights.tolist() == [[0, 1, 0], [1, 0, 2], [0, 2, 0]]


def test_two_rows_of_a_larger_matrix_are_not_a_numbered_one(read):
    with pytest.raises(InputError, match="not square"):
        read("0,1,0\n1,0,1")
