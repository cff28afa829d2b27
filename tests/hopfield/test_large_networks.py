"""Networks beyond 2000 agents, which are held compactly, and the files of large networks."""

import tracemalloc
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import hopfield
from hopfield.networks.formats import documents
from mads.common.errors import InputError
from mads.common.files import reading

STORED = Path(__file__).parents[1] / "stored"
SIZE = 2010


def ring(values, size=SIZE):
    """Symmetric weights between neighbours, as a sparse matrix."""
    agents = np.arange(size)
    links = sparse.csr_array((np.resize(values, size), (agents, (agents + 1) % size)), shape=(size, size))
    return links + links.T


@pytest.mark.parametrize("values", [[1, -127], [1 / 3, -2 / 3, 0.25], np.float32([0.1, 0.7]), [True]])
def test_full_and_sparse_forms_are_one_network_and_agree_with_a_small_one(values):
    fields = np.arange(SIZE) % 3 / 2
    as_links, as_array = (hopfield.from_weights(form, fields) for form in (ring(values), ring(values).toarray()))
    assert (as_links == as_array, hash(as_links) == hash(as_array), as_array.stored_weights.itemsize < 8) == (True,) * 3
    assert as_links.unit == hopfield.from_weights(ring(values, 6), fields[:6]).unit
    spins = np.random.default_rng(0).choice([-1, 1], SIZE)
    expected = -spins @ (ring(values).astype(float) @ spins) / 2 - fields @ spins
    assert as_links.energy(spins) == as_array.energy(spins) == pytest.approx(expected, abs=1e-4)


def test_a_large_array_of_computed_floats_stays_symmetric_and_is_called_rounded():
    weights = np.zeros((SIZE, SIZE))
    weights[:400, :400] = np.random.default_rng(0).normal(size=(400, 400))
    weights = weights + weights.T * (1 + 1e-15)
    network = hopfield.load(weights)
    assert (network.symmetric, network.near_ties, "diagonal" in network.notes[0]) == (True, None, True)
    np.fill_diagonal(weights, 0)
    assert np.abs(network.weights - weights).max() <= 1.01 * network.rounding.change < 1e-10
    weights[1500, 7] = np.nan
    with pytest.raises(InputError, match=r"weights\[1500\]\[7\] is nan"):
        hopfield.load(weights)


def test_a_sparse_network_takes_memory_by_its_links_and_other_analyses_refuse_it():
    hopfield.camps(hopfield.sparse(100, degree=6), sweeps=1)
    tracemalloc.start()
    network = hopfield.sparse(30_000, degree=4, seed=1)
    best, split = hopfield.solve(network, starts=2, sweeps=3).best, hopfield.camps(network, samples=2, sweeps=3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert split.links == pytest.approx(60_000, abs=1000)
    assert peak < 500 * split.links
    assert (network.is_nash(best.state), best.energy) == (True, 2 * len(split.frustrated) - split.links)
    for analysis in hopfield.landscape, hopfield.barriers, hopfield.learn:
        with pytest.raises(InputError, match="Use solve or camps"):
            analysis(network)


@pytest.mark.parametrize(("protocol", "chance"), [("at-end", 0), ("one-sided", 0.01)])
def test_a_large_network_learns_in_narrow_integers_and_is_saved_without_loss(protocol, chance, tmp_path):
    network = hopfield.load(ring([1, -1, 1]))
    learned = hopfield.learn(network, protocol=protocol, rate=0.25, relaxations=1, steps=2, probability=chance).network
    assert learned.stored_weights.dtype == np.int8
    hopfield.save(learned, tmp_path / "learned.toml")
    assert hopfield.load(tmp_path / "learned.toml") == learned
    assert (tmp_path / "learned.toml").stat().st_size < SIZE**2 / 4


def test_the_samples_of_format_2_open_whole():
    learned = hopfield.load(STORED / "network-format-2.toml")
    true = [[0, 2, -1], [2, 0, "1/3"], [-1, "1/3", 0]]
    assert learned.original == hopfield.from_weights(true, [0, 0, 0.5], names=["Ann", "Bo", "Cy"], patterns=["++-"])
    assert (learned.weights_int.tolist(), learned.unit) == ([[0, 30, -18], [27, 0, 1], [-18, 4, 0]], Fraction(1, 12))
    assert (learned.fields.tolist(), learned.made_by["protocol"]) == ([0, 0, 0.5], "one-sided")
    cut = hopfield.load(STORED / "sparse-network-format-2.toml")
    assert cut == hopfield.load(sparse.coo_array(([1.5, -2], ([0, 7], [2999, 8])), shape=(3000, 3000)), "maxcut")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("packed.agents = 3", "packed.agents = 4", "does not hold 16 numbers"),
        ("'int8:e", "'int8:f", "damaged"),
        ('packed.unit = "1/12"', 'packed.unit = "1/0"', "damaged"),
        ('packed.layout = "full"', "", "no 'layout'"),
        ("format = 2", "format = 2\nfields = [1, 2, 3]", "Leave out 'fields'"),
    ],
)
def test_a_damaged_packed_file_is_refused(old, new, words, tmp_path):
    (tmp_path / "damaged.toml").write_text((STORED / "network-format-2.toml").read_text().replace(old, new))
    with pytest.raises(InputError, match=words):
        hopfield.load(tmp_path / "damaged.toml")


def test_a_network_in_format_1_opens_beyond_the_size_of_other_files(tmp_path, monkeypatch):
    learned = hopfield.learn(hopfield.gaussian(20), relaxations=3).network
    text = documents.as_text(learned)
    (tmp_path / "long.toml").write_text(text + ("#" * 2**20 + "\n") * (reading.MAX_FILE_BYTES // 2**20))
    assert (text.startswith("format = 1"), hopfield.load(tmp_path / "long.toml") == learned) == (True, True)


@pytest.mark.parametrize(
    "cell", ["0.1", '"1/3"', "0.3333333333333333", "0.10000000000000000001", "1e-5", "1_000", "+2"]
)
def test_the_quick_way_to_read_a_matrix_agrees_with_toml(cell):
    text = f"weights = [\n    [0, {cell}],\n    [1, 0],\n]\n"
    quick, plain = (documents.from_document(parse(text, "")) for parse in (documents._parsed, reading.parse_toml))
    assert quick == plain
    titled = f"title = '''\n{text}'''\nweights = [[0]]\n"
    assert documents._parsed(titled, "")["title"] == text
