from fractions import Fraction
from functools import partial
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy

import hopfield
from hopfield import InputError
from hopfield.updates.rules import TIES, UPDATES
from tests.hopfield.oracle import DenseOracle, Oracle, spell


def patterns_of(count, size, seed=0):
    return np.random.default_rng(seed).choice([-1, 1], (count, size)).tolist()


def fractions_of(network):
    return (network.weights_int.astype(object) * network.unit).tolist()


def storkey(patterns):
    agents = range(size := len(patterns[0]))
    w = [[Fraction(0)] * size for _ in agents]
    for p in patterns:
        h = [[sum(w[i][k] * p[k] for k in agents if k not in (i, j)) for j in agents] for i in agents]
        w = [
            [(w[i][j] + Fraction(p[i] * p[j] - p[i] * h[j][i] - h[i][j] * p[j], size)) * (i != j) for j in agents]
            for i in agents
        ]
    return w


def test_storkey_storage_is_exact_while_it_fits_and_then_says_that_it_rounds():
    assert fractions_of(hopfield.store(few := patterns_of(5, 7), "storkey")) == storkey(few)
    rounded = hopfield.store(many := patterns_of(40, 7), "storkey")
    assert rounded.weights == pytest.approx(np.array(storkey(many), dtype=float), abs=1e-11)
    assert "input uncertainty" in hopfield.minima(rounded).to_json()["tolerances"]


def test_the_pseudo_inverse_is_the_exact_projection_even_of_dependent_patterns():
    patterns = patterns_of(3, 8)
    patterns += [[-spin for spin in patterns[0]], patterns[1]]
    projection = sympy.Matrix(patterns).pinv() * sympy.Matrix(patterns)
    expected = [[Fraction(str(projection[i, j])) * (i != j) for j in range(8)] for i in range(8)]
    assert fractions_of(hopfield.store(patterns, "pseudo-inverse")) == expected
    assert hopfield.recall(hopfield.store(patterns_of(40, 60), "pseudo-inverse"), noise=0, samples=1).stable.all()


@pytest.mark.parametrize(("update", "ties"), list(product(UPDATES, TIES)))
def test_dense_memories_agree_with_the_oracle(update, ties):
    for order in 3, 4:
        patterns = patterns_of(3, 5, seed=order + len(update + ties))
        network, expected = hopfield.store(patterns, order=order), DenseOracle(patterns, order).basins(update, ties)
        exact, sampled = (
            {
                frozenset(a.states): a.basin
                for a in hopfield.landscape(network, update=update, ties=ties, samples=n).attractors
            }
            for n in (None, 256)
        )
        assert exact == pytest.approx(expected, abs=1e-11)
        assert sampled.keys() <= exact.keys()
        assert [sampled.get(key, 0) for key in exact] == pytest.approx(list(exact.values()), abs=0.12)


def test_a_dense_memory_has_energies_barriers_and_a_file_but_cannot_learn(tmp_path):
    patterns = patterns_of(4, 6, seed=2)
    network, oracle = hopfield.store(patterns, order=3), DenseOracle(patterns, 3)
    found = hopfield.barriers(network)
    assert {m.state: m.energy for m in found.minima} == pytest.approx(
        {spell(s): oracle.energy(s) for s in oracle.minima()}
    )
    for first, second in combinations(oracle.minima(), 2):
        assert found.saddle(first, second) == pytest.approx(oracle.saddle(first, second))
    hopfield.save(network, tmp_path / "dense.toml")
    assert hopfield.load(tmp_path / "dense.toml") == network != hopfield.store(patterns, order=5)
    for job in hopfield.learn, hopfield.as_model, hopfield.camps, partial(hopfield.report, learn=True):
        with pytest.raises(InputError, match="order 3"):
            job(network)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('patterns = ["++-"]', 'storage = "hebb"'),
        ('storage = "storky"\npatterns = ["++-"]', "Did you mean 'storkey'"),
        ('storage = "hebb"', "one or more patterns"),
        ('storage = "hebb"\npatterns = ["++-", "+-"]', "not a state of 3"),
        ('storage = "hebb"\npatterns = [[1, 0, -1]]', "not a state of 3"),
        ('storage = "hebb"\npatterns = [101]', "not a state"),
        ('storage = "hebb"\npatterns = ["++"]\nweights = [[0, 1], [1, 0]]', "Leave out"),
        ('storage = "storkey"\norder = 3\npatterns = ["++-"]', "Only Hebbian"),
        ('storage = "hebb"\norder = 60\npatterns = ["++-"]', "too many digits"),
        ('storage = "hebb"\norder = 3\npatterns = ["++"]\nfields = [1, 0]', "no 'fields'"),
    ],
)
def test_bad_memories_are_refused(text, words, tmp_path):
    (tmp_path / "memory.toml").write_text(text)
    with pytest.raises(InputError, match=words):
        hopfield.load(tmp_path / "memory.toml")


def test_patterns_may_be_written_in_bits(tmp_path):
    (tmp_path / "bits.toml").write_text('storage = "hebb"\npatterns = ["1001", [1, 1, 0, 0], "+-+-"]')
    assert hopfield.load(tmp_path / "bits.toml") == hopfield.hebbian(["+--+", "++--", "+-+-"])


@pytest.mark.parametrize(("order", "update", "within"), [(2, "random", 0), (2, "synchronous", 0.2), (3, "random", 0)])
def test_recall_is_the_mean_over_all_cues(order, update, within):
    patterns = patterns_of(3, 6, seed=5)
    network = hopfield.store(patterns, order=order)
    fates = (DenseOracle(patterns, order) if order > 2 else Oracle(fractions_of(network))).fates(update)

    def distance(first, second):
        return sum(a != b for a, b in zip(first, second, strict=True))

    def chance(cue, pattern):
        return sum(p for end, p in fates[cue].items() if len(end) == 1 and distance(*end, pattern) <= within * 6)

    expected = [
        [
            float(np.mean([chance(cue, pattern) for cue in fates if distance(cue, pattern) == flips]))
            for flips in range(4)
        ]
        for pattern in map(spell, patterns)
    ]
    exact, sampled = (hopfield.recall(network, update=update, within=within, samples=n) for n in (None, 1000))
    assert exact.by_pattern == pytest.approx(np.array(expected), abs=1e-12)
    assert sampled.chances == pytest.approx(exact.chances, abs=0.06)
    assert (exact.status, sampled.status) == ("exact", "sampled")


def test_unlearning_steadies_an_overloaded_memory():
    run = hopfield.learn(hopfield.random_memories(30, memories=8, seed=1), unlearn=True)
    found = hopfield.recall(run.network, noise=0.1, samples=300)
    assert (run.schedule.rate < 0, run.converged, found.stable.all(), found.before.stable.all()) == (
        True,
        None,
        True,
        False,
    )
    assert found.intervals[0, 0] > found.before.intervals[0, 1]


def test_a_sweep_draws_the_capacity_curve(command):
    line = "sweep hebbian --analysis recall --agents 60 --starts 50 --vary memories=3,18 --vary storage=hebb,storkey"
    (few, few_too), (hebb, storkeys) = command("hopfield", *line.split(), "--workers", 1, "-o", "c.md", "--json").json[
        "values"
    ]["recall"]
    assert min(few, few_too) > 0.95
    assert hebb < 0.2 < 0.7 < storkeys


def test_patterns_come_from_a_table_too(command):
    expected = hopfield.store(["1100", "1010"], "storkey", names=list("abcd"))
    Path("patterns.csv").write_text("a,b,c,d\n1,1,0,0\n1,0,1,0\n")
    assert hopfield.store(pd.read_csv("patterns.csv"), "storkey") == expected
    assert "--pattern FILE" in command("hopfield", "recall", "patterns.csv").err
    command("hopfield", "generate", "hebbian", "--pattern", "patterns.csv", "--storage", "storkey", "-o", "m.toml")
    assert hopfield.load("m.toml") == expected
