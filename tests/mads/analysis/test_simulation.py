import csv
from fractions import Fraction

import numpy as np
import pytest
from scipy.special import expit

import mads
from mads import Agent, Model, Payoff
from mads.analysis.states.by_agent import probability_text
from mads.common.errors import ComputationError, InputError

HANDS = mads.load("rock-scissors-paper")
START = {"X": [0.5, 0.3, 0.2]}


def test_the_end_of_a_chaotic_orbit():
    orbit = mads.simulate(HANDS, 50)
    assert orbit.times.tolist() == np.linspace(0, 50, 1001).tolist()
    assert orbit.state["X"][0] == pytest.approx([0.05, 0.35, 0.6], rel=1e-15)
    assert orbit.state["X"][-1] == pytest.approx([0.5971303460858064, 0.2059074166516396, 0.196962237262554])
    assert orbit.state["Y"][-1] == pytest.approx([0.7546083328542841, 0.21831160731615704, 0.027080059829558988])


def test_three_agents():
    orbit = mads.simulate(mads.load("rock-scissors-paper-3"), 10)
    assert orbit.state["Z"][-1] == pytest.approx([0.1107054647671672, 0.21676004770562068, 0.672534487527212])


def test_a_heteroclinic_orbit_reaches_probabilities_of_1e_minus_900():
    model = HANDS.with_parameters(eps_X=-0.5, eps_Y=-0.1, alpha=0)
    start = {"X": [0.5, 0.2, 0.3], "Y": [0.25, 0.25, 0.5]}
    expected = [-1566.900866714677, -447.36246328799007, 0, 0, -1854.8879217555987, -2129.5467720808124]
    for result in (
        mads.simulate(model, 1e4, start=start),
        mads.ensemble(model, start, 1e4),
        mads.lyapunov(model, 1e4, start=start),
    ):
        assert result.log_state.flat.ravel()[-6:] == pytest.approx(expected, abs=1e-4)
    assert "1.4e-925" in str(mads.simulate(model, 1e4, start=start))


def test_one_population():
    cyclic = mads.simulate(mads.one_population([[0, -2, 1], [1, 0, -2], [-2, 1, 0]]), 300, start=START)
    negative = mads.simulate(mads.one_population([[-4, -3, -5], [-5, -4, -3], [-3, -5, -4]]), 10, start=START)
    assert cyclic.log_state["X"][-1] == pytest.approx([-190.0249112016799, 0, -92.63433760530117], abs=1e-5)
    assert negative.state["X"][-1] == pytest.approx([0.38669787942991757, 0.4349278248890512, 0.17837429568103122])


def test_a_zero_sum_game_conserves_its_sum_of_logarithms():
    orbit = mads.simulate(HANDS.with_parameters(eps_Y=-0.5, alpha=0), 1e4)
    assert np.ptp(orbit.log_state.flat.sum(axis=1)) < 1e-8


def test_a_start_below_the_range_of_floats_comes_back_on_time():
    model, depth = mads.one_population([[1, 1, 1], [0, 0, 0], [0, 0, 0]]), 900 * np.log(10)
    orbit = mads.simulate(model, times=[0, depth, depth + 2], start={"X": ["1e-900", 0.5, 0.5]})
    assert orbit.log_state["X"][0, 0] == pytest.approx(-depth)
    assert orbit.state["X"][1:, 0] == pytest.approx([0.5, expit(2)], abs=1e-9)


def test_a_start_on_a_face_stays_there():
    model = Model([Agent("X", 3, start=[0.5, 0.5, 0])], [Payoff("X", [], [1, 0, 2])], {"alpha": 0.5})
    orbit = mads.simulate(model, 10)
    assert orbit.state["X"][:, 0] == pytest.approx(expit(2 * (1 - np.exp(-orbit.times / 2))), abs=1e-9)
    assert (orbit.log_state["X"][:, 2] == -np.inf).all()


def test_a_start_at_a_corner_stays_there():
    orbit = mads.simulate(HANDS, 5, start={"X": [0, 1, 0], "Y": [1, 0, 0]})
    assert (orbit.state.flat == [0, 1, 0, 1, 0, 0]).all()


def test_a_map_counts_steps():
    orbit, x = mads.simulate(mads.load("congestion-map", beta=5), 6), [0.52]
    for _ in range(6):
        x.append(expit(np.log(x[-1] / (1 - x[-1])) + 5 * (0.3 - x[-1])))
    assert orbit.times.tolist() == list(range(7))
    assert orbit.state["X"][:, 0] == pytest.approx(x)


def test_a_map_that_forgets_everything_leaves_a_face():
    orbit = mads.simulate(mads.load("congestion-map", beta=5, alpha=1), 1, start={"X": [0, 1]})
    assert orbit.state["X"][:, 0] == pytest.approx([0, expit(1.5)])


def test_a_contest_that_rounding_would_decide_is_refused():
    tied, ranked = (mads.one_population([[1] * 3, [second] * 3, [-1e6] * 3]) for second in (1, 0))
    assert mads.simulate(tied, 10, start=START).state["X"][-1] == pytest.approx([5 / 8, 3 / 8, 0])
    assert mads.simulate(ranked, 1e10, start=START).log_state["X"][-1] == pytest.approx([0, -1e10, -1.000001e16])
    with pytest.raises(ComputationError, match="cannot tell the likelier actions apart"):
        mads.simulate(tied, 1e10, start=START)


def test_the_seed_fixes_a_random_start():
    first, again, other = (mads.simulate(mads.load("coordination"), 0, seed=seed) for seed in (3, 3, 4))
    assert first.start.flat.tolist() == again.start.flat.tolist() != other.start.flat.tolist()
    assert first.times.tolist() == [0]


def test_a_large_model_gets_fewer_samples():
    orbit = mads.simulate(mads.load("ring", agents=2000), 0.5)
    assert orbit.state.flat.shape == (500, 6000)
    assert np.abs(orbit.state.flat.reshape(-1, 3).sum(axis=1) - 1).max() < 1e-14


def test_other_kinds_of_number_serve():
    assert mads.simulate(HANDS, Fraction(1, 2), samples=3.0).times.tolist() == [0, 0.25, 0.5]
    assert mads.simulate(HANDS, np.int64(2), samples=1).times.tolist() == [2]


def test_results_are_read_only():
    orbit = mads.simulate(HANDS, 1)
    assert not any(array.flags.writeable for array in (orbit.times, orbit.state["X"], orbit.log_state["Y"]))


def test_csv_keeps_every_digit_and_text_as_text(tmp_path):
    model = Model([Agent("=X", ["a,b", 'c"'], start=[0.5, 0.5])], [Payoff("=X", [], [1, 0])])
    orbit = mads.simulate(model, 2000, samples=3)
    orbit.to_csv(tmp_path / "orbit.csv")
    header, *rows = csv.reader((tmp_path / "orbit.csv").read_text().splitlines())
    assert header == ["time", "'=X[a,b]", "'=X[c\"]", "log =X[a,b]", 'log =X[c"]']
    assert np.array(rows, dtype=float).tolist() == orbit.to_pandas().to_numpy().tolist()
    assert np.array(rows[-1], dtype=float) == pytest.approx([2000, 1, 0, 0, -2000])


@pytest.mark.parametrize(
    ("log", "text"), [(0, "1.0000"), (-np.inf, "0"), (np.log(9.99e-5), "1.0e-4"), (-900 * np.log(10), "1.0e-900")]
)
def test_probabilities_print_however_small(log, text):
    assert probability_text(log) == text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either until"),
        ({"until": 1, "times": [1]}, "either until"),
        ({"samples": 5, "times": [1]}, "either until"),
        ({"until": -1}, "until must lie between 0 and"),
        ({"until": np.nan}, "until must lie .* not at nan"),
        ({"until": "3"}, "until must lie"),
        ({"until": 1, "tolerance": 0}, "tolerance must lie"),
        ({"until": 1, "samples": 0}, "number of samples"),
        ({"until": 1, "samples": 2.5}, "whole number"),
        ({"until": 1, "samples": 10**9}, "1 to 33,333,333"),
        ({"until": 1, "seed": -1}, "seed = -1"),
        ({"until": 1, "start": [0.5, 0.5]}, "names no agent"),
        ({"until": 1, "start": {"Z": [1]}}, "no agent 'Z'"),
        ({"until": 1, "start": {"X": [0.5, 0.5, 0.5]}}, "sums to 1.5"),
        ({"times": []}, "number of times"),
        ({"times": 3}, "not a list"),
        ({"times": [[1, 2]]}, "not a list"),
        ({"times": [0, np.nan, 2]}, "nan"),
        ({"times": [2, 1]}, "ascend"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        mads.simulate(HANDS, **options)


@pytest.mark.parametrize("options", [{"until": 2.5}, {"times": [0, 1.5, 3]}])
def test_a_map_takes_whole_steps(options):
    with pytest.raises(InputError, match="counts steps"):
        mads.simulate(mads.load("pennies-map"), **options)


def test_the_command_prints_json_and_writes_csv(command, tmp_path):
    options = "--until 4 --samples 3 --start X=1/2,1/2,0 --set alpha=0 --json -o orbit.csv"
    document = command("mads", "simulate", "rock-scissors-paper", *options.split()).json
    assert (document["times"], document["status"], document["parameters"]["alpha"]) == ([0, 2, 4], "numerical", 0)
    assert (document["state"]["X"][-1][2], document["log_state"]["X"][-1][2]) == (0, None)
    assert np.loadtxt(tmp_path / "orbit.csv", delimiter=",", skiprows=1)[:, 1:4].tolist() == document["state"]["X"]


@pytest.mark.parametrize("options", ["--until -1 -o a.csv", "--until 1 --samples 0", "--until 1 -o a.txt"])
def test_the_command_refuses_bad_input_and_writes_nothing(command, tmp_path, options):
    outcome = command("mads", "simulate", "rock-scissors-paper", *options.split())
    assert (outcome.status, outcome.out, list(tmp_path.iterdir())) == (2, "", [])
