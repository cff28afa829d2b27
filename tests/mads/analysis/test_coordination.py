import numpy as np
import pytest

import mads
from mads import Agent, InputError, Model
from mads.analysis.states.by_agent import ByAgent

CYCLE = mads.load("rock-scissors-paper", eps_Y=0.025, alpha=0.08)
PERIOD = 11.91008412


def orbit_of(*plays, actions=None):
    """An orbit in which agents "0", "1", ... play as given, [time, action]."""
    plays = [np.atleast_2d(x) for x in plays]
    model = Model([Agent(str(k), actions[k] if actions else x.shape[1]) for k, x in enumerate(plays)])
    with np.errstate(divide="ignore"):
        logs = np.log(np.hstack(plays))
    times, start = np.arange(len(logs), dtype=float), ByAgent(model, np.exp(logs[0]))
    return mads.Trajectory(model, times, ByAgent(model, logs), start, "given", model.provenance())


def circling(turns, lag=0.0):
    angles = np.linspace(0, 2 * np.pi * turns, 601)[:, None] + lag - 2 * np.pi * np.arange(3) / 3
    return (1 + np.cos(angles) / 2) / 3


def emitted(after_heads, after_tails, length, seed=0):
    """A word for each toss of a fair coin."""
    return "".join(np.random.default_rng(seed).choice([after_heads, after_tails], length))


@pytest.fixture(scope="module")
def cycle():
    return mads.simulate(CYCLE, times=np.linspace(2000, 2000 + 50 * PERIOD, 2001))


@pytest.mark.parametrize("count", [2, 3, 5])
def test_dispersion_runs_from_0_to_the_logarithm_of_the_agents(count):
    assert mads.dispersion(orbit_of(*np.eye(count))) == pytest.approx([np.log2(count)])
    assert mads.dispersion(orbit_of(*[[0.2, 0.8]] * count)) == pytest.approx([0], abs=1e-14)


def test_actions_are_matched_by_name():
    assert mads.dispersion(orbit_of([1, 0], [0, 1], actions=[("a", "b"), ("b", "a")])) == pytest.approx([0])
    with pytest.raises(InputError, match="other actions"):
        mads.dispersion(orbit_of([1, 0], [0, 1], actions=[("a", "b"), ("a", "c")]))


def test_the_known_values_on_the_limit_cycle(cycle):
    assert mads.phase_locking(cycle, "X", "Y") == pytest.approx(0.99507, abs=5e-6)
    assert mads.mutual_information(cycle, "X", "Y") == pytest.approx(0.026510, abs=5e-7)
    found = mads.measures(cycle).to_pandas().set_index(["measure", "agents"])["value"]
    assert found["entropy_rate", "X"] == 0
    assert found["statistical_complexity", "Y"] == pytest.approx(np.log2(3), abs=1e-3)


def test_phases_lock_at_any_lag_and_not_at_different_speeds():
    assert mads.phase_locking(orbit_of(circling(3), circling(3, lag=2)), "0", "1") == pytest.approx(1)
    assert mads.phase_locking(orbit_of(circling(3), circling(5)), "0", "1") == pytest.approx(0, abs=1e-12)
    with pytest.raises(InputError, match="3 actions or more"):
        mads.phase_locking(orbit_of([1, 0], [0, 1]), "0", "1")


def test_a_fixed_point_shares_no_information_and_uniform_play_has_no_phase():
    found = mads.measures(mads.simulate(CYCLE.with_parameters(alpha=0.5), until=400), transient=200)
    assert found.pairs[0].mutual_information == pytest.approx(0, abs=1e-12)
    assert found.pairs[0].phase_locking is None
    assert found.sequences["X"].statistical_complexity == 0


def test_agents_who_switch_together_share_one_bit():
    assert mads.mutual_information(orbit_of(np.eye(2), np.eye(2)[::-1]), "0", "1") == pytest.approx(1)


def test_roles_are_measured_by_their_marginals():
    orbit = mads.simulate(mads.load("role-playing"), until=0)
    marginals = orbit_of([0.5, 0.5], [0.3, 0.7])
    assert mads.dispersion(orbit, ["X.coin", "Z"]) == pytest.approx(mads.dispersion(marginals))


@pytest.mark.parametrize("word", ["a", "ab", "aab", "abacd", "aaaaaaab", "abaabbabbbaaaab"])
def test_a_period_p_gives_0_and_twice_log_p(word):
    found, bits = mads.complexity(word * 200), np.log2(len(word))
    assert (found.entropy_rate, found.states) == (0, len(word))
    assert (found.excess_entropy, found.statistical_complexity) == pytest.approx((bits, bits), abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_the_golden_mean_process(seed):
    found = mads.complexity(emitted("1", "01", 100_000, seed))
    values = found.entropy_rate, found.excess_entropy, found.statistical_complexity
    assert values == pytest.approx((2 / 3, 0.2516292, 0.9182958), abs=4e-3)
    assert abs(found.entropy_rate - 2 / 3) < 4 * found.error


def test_a_coin_has_no_structure():
    found = mads.complexity(emitted("0", "1", 10_000))
    assert (found.entropy_rate, found.excess_entropy, found.states) == pytest.approx((1, 0, 1), abs=1e-3)


def test_words_with_one_future_are_one_state():
    """After a and after b alike, c follows."""
    found = mads.complexity(emitted("ac", "bc", 10_000))
    assert (found.entropy_rate, found.statistical_complexity) == pytest.approx((0.5, 1), abs=1e-3)


def test_the_even_process_gets_bounds_because_no_past_is_long_enough():
    """Its entropy rate is 2/3, and its excess entropy and statistical complexity are 0.918."""
    found = mads.complexity(emitted("0", "11", 20_000))
    assert 2 / 3 < found.entropy_rate < 0.72
    assert 0.5 < found.excess_entropy < 0.918
    assert found.statistical_complexity is None
    assert "undecided" in str(found)


@pytest.mark.parametrize("symbols", ["abcabd", ("a" * 400 + "b") * 5])
def test_a_sequence_too_short_for_its_structure_is_undecided(symbols):
    assert mads.complexity(symbols).to_json()["status"] == "undecided"


def test_a_record_too_sparse_for_the_leading_action_is_not_measured():
    found = mads.measures(mads.simulate(CYCLE, until=3000, samples=300))
    assert not found.sequences
    assert "Use more samples" in found.notes[0]
    with pytest.raises(InputError, match="every step"):
        mads.measures(mads.simulate(mads.load("congestion-map"), until=100, samples=11))


def test_the_command(command):
    document = command("mads", "measures", "congestion-map", "--set", "beta=12", "--json").json
    assert document["window"] == {"from": 1000, "to": 11000, "samples": 10001}
    assert document["sequences"]["X"]["excess_entropy"] == pytest.approx(1)
    assert command("mads", "measures", "congestion-map", "--agent", "Q").status == 2
    assert command("mads", "measures", "congestion-map", "--until", 0).status == 2


def test_a_torus_gets_no_decided_entropy_rate():
    orbit = mads.simulate(mads.load("pennies-map"), times=np.arange(1000, 11_001))
    found = mads.measures(orbit).sequences["X"]
    assert found.statistical_complexity is None
    assert "≤" in str(found)
