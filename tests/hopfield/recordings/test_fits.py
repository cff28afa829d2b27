from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import softmax
from scipy.stats import entropy

import hopfield
from hopfield import InputError
from hopfield.recordings.bootstrap import suitable_block
from tests.hopfield.oracle import Oracle, spell

METHODS = ["exact", "pseudo-likelihood"]


def states(size):
    return np.array(list(product((-1, 1), repeat=size)))


def drawn(network, count, seed=0):
    every = states(network.size)
    return every[np.random.default_rng(seed).choice(len(every), count, p=softmax(-network.energies(every)))]


def glass(size=5, scale=0.4):
    return hopfield.from_weights(hopfield.gaussian(size, seed=2).weights * scale, np.linspace(-0.3, 0.2, size))


@pytest.mark.parametrize("size", [2, 5, 9])
def test_an_exact_fit_has_the_moments_of_the_data(size):
    data, every = drawn(glass(size, 0.25), 3000), states(size)
    found = hopfield.fit(data)
    chances = softmax(-found.network.energies(every))
    assert chances @ every == pytest.approx(data.mean(axis=0), abs=1e-8)
    assert (every.T * chances) @ every == pytest.approx(data.T @ data / len(data), abs=1e-8)
    seen, active = (data[:, None] == every).all(axis=2).mean(axis=0), (data > 0).mean(axis=0)
    independent = np.where(every > 0, active, 1 - active).prod(axis=1)
    assert found.accuracy == pytest.approx(1 - entropy(seen, chances) / entropy(seen, independent))
    assert (found.method, "Fitted exactly" in str(found)) == ("exact", True)


@pytest.mark.parametrize(("method", "ridge"), [("pseudo-likelihood", 0), ("pseudo-likelihood", 3), ("exact", 3)])
def test_fits_agree_with_a_general_optimiser(method, ridge):
    data, upper = drawn(glass(4), 200), np.triu_indices(4, 1)

    def loss(values):
        weights = np.zeros((4, 4))
        weights[upper] = values[4:]
        own, every = (((s @ weights + values[:4]) * s).sum(axis=1) for s in (data, states(4)))
        conditional = np.logaddexp(0, -2 * data * (data @ (weights + weights.T) + values[:4])).sum()
        return (
            200 * np.log(np.exp(every).sum()) - own.sum() if method == "exact" else conditional
        ) + ridge * values @ values / 2

    found = hopfield.fit(data, method=method, ridge=ridge)
    assert [*found.fields, *found.weights[upper]] == pytest.approx(minimize(loss, np.zeros(10)).x, abs=1e-5)


def test_beyond_24_units_the_fit_is_by_pseudo_likelihood():
    links = np.where(np.random.default_rng(0).random((4000, 30)) < softmax([0.5, -0.5])[0], 1, -1)
    links[:, 0] = np.random.default_rng(1).choice([-1, 1], 4000)
    found = hopfield.data_landscape(links.cumprod(axis=1), resamples=0)
    assert (found.fit.method, found.fit.accuracy, found.barriers) == ("pseudo-likelihood", None, None)
    assert found.fit.weights == pytest.approx((np.eye(30, k=1) + np.eye(30, k=-1)) / 2, abs=0.1)
    assert sum(minimum.occupancy for minimum in found.minima) == pytest.approx(1)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("allowed", "words"),
    [
        (lambda s: s[:, 1] < 0, "b is never active"),
        (lambda s: s[:, 0] + s[:, 2] < 2, "a and c are never active together"),
        (lambda s: s[:, 3] <= s[:, 4], "d is never active without e"),
        (lambda s: abs(s[:, 0] + s[:, 1] + s[:, 3]) < 3, "units a, b and d never"),
        (lambda s: abs(s[:, :5].sum(axis=1)) == 1, "units a, b, c, d and e never"),
    ],
)
def test_data_without_a_fit_are_refused_with_the_units_at_fault(allowed, words, method):
    data = drawn(glass(6, 0.2), 4000)
    frame = pd.DataFrame(data[allowed(data)], columns=list("abcdef"))
    with pytest.raises(InputError, match=f"{words}.*--ridge"):
        hopfield.fit(frame, method=method)
    assert np.abs(hopfield.fit(frame, method=method, ridge=1).weights).max() < 5


@pytest.mark.parametrize("method", METHODS)
def test_one_observation_is_enough_for_a_fit_to_exist(method):
    data = np.repeat([[1, 1], [1, -1], [-1, 1], [-1, -1]], [1, 10**5, 10**5, 10**5], axis=0)
    assert hopfield.fit(data, method=method).weights[0, 1] == pytest.approx(-np.log(10**5) / 4, abs=1e-7)


def test_data_read_alike_however_they_are_saved(command):
    data = pd.DataFrame(drawn(glass(), 300) > 0, columns=list("abcde")).astype(int)
    real = data * 3.5 - 0.25
    data.to_csv("plain.csv", index=False)
    data.to_csv("indexed.csv")
    data.astype(bool).to_csv("logical.csv", index=False)
    (2 * data - 1).T.to_csv("wide.dat", sep="\t", header=False, index=False)
    real.assign(time=data.index * 0.72)[["time", *"abcde"]].to_csv("real.csv", index=False, sep=";", decimal=",")
    np.save("array.npy", data.to_numpy())
    data[:100].to_csv("first.csv", index=False)
    data[100:][list("edcba")].to_csv("second.csv", index=False)
    lines = ["plain.csv", "indexed.csv", "logical.csv", "wide.dat --transpose", "array.npy", "first.csv second.csv"]
    for line in [*lines, "real.csv --threshold mean", "real.csv --threshold 1"]:
        done = command("hopfield", "fit", *line.split(), "--json", "-o", "fit.toml")
        assert done.status == 0, done.err
        assert done.json["weights"] == hopfield.fit(data).weights.tolist() == hopfield.load("fit.toml").weights.tolist()
    assert "Utility" not in command("hopfield", "landscape", "fit.toml").out
    for line, words in (
        ("real.csv", "--threshold"),
        ("wide.dat", "--transpose"),
        ("plain.csv --units a,x", "no unit 'x'"),
    ):
        assert words in command("hopfield", "fit", *line.split()).err


def test_the_analysis_agrees_with_a_walk_through_the_data():
    sessions = drawn(glass(6, 0.6), 900), drawn(glass(6, 0.6), 500, seed=1)
    found = hopfield.data_landscape(list(sessions), resamples=0, ridge=1)
    oracle = Oracle(found.fit.weights.tolist(), found.fit.fields.tolist())
    ends = {start: next(iter(next(iter(fate)))) for start, fate in oracle.fates("steepest").items()}
    walks = [[ends[spell(row)] for row in session] for session in sessions]
    chances = dict(zip(map(spell, states(6)), softmax(-found.fit.network.energies(states(6))), strict=True))
    assert {minimum.state for minimum in found.minima} == set(map(spell, oracle.minima()))
    assert len(found.minima) > 2
    for minimum in found.minima:
        basin = [start for start, end in ends.items() if end == minimum.state]
        stays = sum(walk.count(minimum.state) for walk in walks)
        visits = sum(a != b == minimum.state for walk in walks for a, b in zip([None, *walk], walk, strict=False))
        onward = [b for walk in walks for a, b in pairwise(walk) if a == minimum.state]
        dwell = len(onward) / (len(onward) - onward.count(minimum.state))
        expected = len(basin) / 64, sum(map(chances.get, basin)), stays / 1400, dwell
        assert minimum.visits == visits
        assert (minimum.basin, minimum.weight, minimum.occupancy, minimum.dwell_time) == pytest.approx(expected)
    first, second = found.minima[:2]
    moves = [move for walk in walks for move in pairwise(walk)]
    assert found.transitions[1, 2] == moves.count((first.state, second.state)) > 0


def test_the_bootstrap_tells_real_minima_from_chance_and_shallow_ones_merge():
    weights = np.zeros((5, 5))
    weights[:3, :3], weights[3, 4], weights[4, 3] = 0.5, 0.3, 0.3
    # The last two agents are all but torn between their fields and each other.
    data = drawn(hopfield.from_weights(weights, [0, 0, 0, 0.27, 0.27]), 1500, seed=3)
    found = hopfield.data_landscape(data, resamples=40)
    support = {minimum.state: minimum.support for minimum in found.minima}
    assert support["+++++"] == support["---++"] == 1
    assert 0.1 < support["-----"] < 0.95
    merged = hopfield.data_landscape(data, resamples=0, merge=0.5)
    assert {minimum.state for minimum in merged.minima} == {"+++++", "---++"}
    for minimum in merged.minima:
        parts = [part for part in found.minima if part.state[:3] == minimum.state[:3]]
        assert minimum.merged == tuple(part.number for part in parts[1:])
        assert minimum.occupancy == pytest.approx(sum(part.occupancy for part in parts))


def test_blocks_keep_repeated_observations_from_passing_for_evidence():
    data = drawn(hopfield.load(0.4 * (1 - np.eye(4))), 300)
    slow = data.repeat(12, axis=0)
    assert suitable_block(data) < 10 < 24 < suitable_block(slow)
    honest, naive = (
        np.ptp(hopfield.data_landscape(slow, resamples=60, block=block).minima[0].occupancy_interval)
        for block in (None, 1)
    )
    assert honest == pytest.approx(2 * 1.96 * np.sqrt(0.25 / 300), rel=0.35)
    assert naive < honest / 2


def test_report_knows_data_and_keeps_their_names_as_text(command, pdflatex):
    names = ["a_&%<b>$", "Zoë \\input{x}", "=1+1", "$\\x_{"]
    pd.DataFrame(drawn(hopfield.load(0.4 * (1 - np.eye(4))), 300), columns=names).to_csv("data.csv", index=False)
    done = command("hopfield", "report", "data.csv", "-o", "data.tex", "--json", "--resamples", 5)
    assert {"accuracy", "minima", "merges", "transitions", "sequence"} <= done.json.keys()
    assert sorted(path.stem for path in Path("data-figures").iterdir()) == ["fit", "minima", "occupancy", "tree"]
    pdflatex(Path("data.tex").resolve())
    assert "report on data" in command("hopfield", "report", "data.csv", "-o", "x.md", "--rate", 1).err


@pytest.mark.parametrize("length", [60, 300])
def test_columns_that_are_no_units_are_left_out_wherever_they_stand(command, length):
    data = pd.DataFrame(drawn(glass(3, 0.2), length) > 0, columns=list("abc")).astype(int)
    expected = hopfield.fit(data).weights.tolist()
    data.assign(seconds=data.index * 0.72).to_csv("timed.csv", index=False)
    data.assign(task="rest", motion=np.nan).to_csv("annotated.csv", index=False, na_rep="NA")
    data.assign(subject=1 + (data.index >= 25)).to_csv("subjects.csv", index=False)
    for line in "timed.csv --threshold 0.5", "annotated.csv --units a,b,c", "subjects.csv":
        assert command("hopfield", "fit", *line.split(), "--json").json["weights"] == expected
    assert "--units" in command("hopfield", "fit", "annotated.csv").err
    assert hopfield.fit("subjects.csv").recording.starts.tolist() == [0, 25]
    assert hopfield.fit(pd.read_csv("annotated.csv"), units=list("abc")).weights.tolist() == expected
