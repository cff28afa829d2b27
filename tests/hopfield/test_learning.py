from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import chisquare

import hopfield
from hopfield.learning import joint, relaxation
from hopfield.learning.protocols import PROTOCOLS
from hopfield.learning.schedule import schedule_for
from hopfield.networks.generators import random_stream
from mads.common.errors import ComputationError, InputError
from tests.hopfield.oracle import Oracle, random_case
from tests.hopfield.samples import glass12

FERROMAGNET = hopfield.load(1 - np.eye(6))


def test_defaults_are_the_papers_and_follow_size_and_scale():
    paper = schedule_for(hopfield.random_games(100))
    assert (paper.rate, paper.relaxations, paper.steps, paper.probability) == (Fraction(1, 200), 1000, 1000, 1e-4)
    assert schedule_for(hopfield.random_games(400)).rate == Fraction(1, 400)
    assert schedule_for(hopfield.random_games(25)).relaxations == 2000


def test_scaling_the_weights_scales_what_is_learned():
    small, large = (hopfield.learn(hopfield.load(glass12().weights * k), seed=2).network for k in (1e-3, 1e3))
    assert (small.weights_int == large.weights_int).all()
    assert large.unit == small.unit * 10**6


@pytest.mark.parametrize(
    ("protocol", "lessons"),
    [
        ("mutual", 40),
        ("one-sided", 20),
        ("at-end", 1),
        ("continuous", 2000),
        ("brief", 40 / 6),
        ("every-update", 40 / 6),
    ],
)
def test_weights_drift_at_the_rate_that_the_protocol_implies(protocol, lessons):
    probability = 0.01 if PROTOCOLS[protocol].probability else None
    run = hopfield.learn(FERROMAGNET, protocol=protocol, rate=0.01, relaxations=40, steps=2000, probability=probability)
    change = (run.network.weights - FERROMAGNET.weights).sum() / 30
    assert change == pytest.approx(40 * 0.01 * lessons, rel=0.12)
    assert run.schedule.drift(6) == pytest.approx(0.01 * lessons)
    assert run.network.symmetric == PROTOCOLS[protocol].mutual


def naive_joint_learning(weights, fields, protocol, rate, ties, stream):
    """Six relaxations of 40 turns, which change every weight at once and keep no local fields."""
    size, ends = len(weights), []
    for _ in range(6):
        spins = np.where(stream.random(size) < 0.5, 1, -1)
        seed = np.uint64(stream.random() * 2**53)
        for turn in range(40):
            agent = joint._draw_agent(seed, turn, size)
            field = weights[agent] @ spins + fields[agent]
            if field or ties == "plus":
                spins[agent] = 1 if field >= 0 else -1
            elif ties == "coin" and stream.random() < 0.5:
                spins[agent] *= -1
            if protocol == "continuous" or turn == 39:
                weights = weights + rate * (np.outer(spins, spins) - np.eye(size, dtype=int))
        ends.append(spins)
    return weights, np.array(ends)


@pytest.mark.parametrize("protocol", ["at-end", "continuous"])
@pytest.mark.parametrize(
    ("sign", "ties", "symmetric"), [(1, "stay", True), (-1, "coin", True), (1, "coin", False), (1, "plus", False)]
)
@pytest.mark.parametrize(
    ("weight", "rate", "kind", "coarse"),
    [
        (20, 1, np.int16, False),
        (10**6, 1, np.int32, False),
        (10**12, 1, np.int64, False),
        (10**9, 10**6, np.int16, True),
    ],
)
def test_joint_lessons_equal_changing_every_weight(protocol, sign, ties, symmetric, weight, rate, kind, coarse):
    signs = hopfield.random_games(7, seed=3, symmetric=symmetric).weights_int
    # Sums of six such weights nearly cancel, so their last digits decide.
    weights = signs * weight + hopfield.random_games(7, seed=4).weights_int * (weight > 20)
    fields = np.array([2, 0, -2, 0, 0, 4, 0]) * weight + [0, 2, 0, 0, 0, 0, 0]
    network = hopfield.from_weights(weights, fields)
    options = {"protocol": protocol, "rate": sign * rate, "relaxations": 6, "steps": 40, "ties": ties}
    held = joint.learner_for(network, schedule_for(network, **options), random_stream(0))._weights
    assert (held.columns.dtype, held.scale > 1) == (kind, coarse)
    for seed in range(3):
        run = hopfield.learn(network, seed=seed, stages=3, **options)
        expected, ends = naive_joint_learning(weights, fields, protocol, sign * rate, ties, random_stream(seed, 3))
        assert (run.network.weights.tolist(), run.network.fields.tolist()) == (expected.tolist(), fields.tolist())
        assert run.utilities.tolist() == network.utilities(ends).tolist()
        assert not symmetric or run.qualities.tolist() == network.energies(ends).tolist()


def test_turns_go_to_all_agents_alike_and_independently():
    agents = np.array([joint._draw_agent(np.uint64(12345), turn, 5) for turn in range(20_000)], int)
    assert chisquare(np.bincount(5 * agents[::2] + agents[1::2])).pvalue > 0.001


def test_at_end_learning_adds_each_end_state_once():
    network = hopfield.random_games(9, seed=2, symmetric=False)
    learner = relaxation.Learner(network, schedule_for(network, "at-end", rate=0.25), random_stream(0))
    ends = np.vstack([learner.relax(count, learning=True) for count in (1, 4)]).astype(int)
    learner.relax(2, learning=False)
    assert (learner.network().weights == network.weights + (ends.T @ ends - 5 * np.eye(9)) / 4).all()


def test_true_weights_stay_apart_through_repeated_learning():
    twice = hopfield.learn(hopfield.learn(glass12()).network).network
    assert twice.original == glass12()
    assert twice.utility("+" * 12) == glass12().utility("+" * 12)


def test_a_run_depends_on_its_seed_and_not_on_its_stages():
    run = hopfield.learn(glass12(), seed=1, stages=7)
    assert run.network == hopfield.learn(glass12(), seed=1).network != hopfield.learn(glass12(), seed=2).network
    assert (run.relaxations[0], run.relaxations[-1], len(run.stages)) == (0, len(run.utilities), 8)


def test_without_learning_relaxations_follow_the_exact_basins():
    run = hopfield.learn(glass12(), rate=0, relaxations=20_000)
    attractors = hopfield.landscape(glass12()).attractors
    for utility in {a.utility for a in attractors}:
        expected = sum(a.basin for a in attractors if a.utility == utility)
        assert (run.utilities == utility).mean() == pytest.approx(expected, abs=0.013)


def test_the_slow_limit_moves_by_the_basin_weighted_correlation():
    case = random_case(np.random.default_rng(1), 6, True, True)
    expected = np.zeros((6, 6))
    for (state,), basin in Oracle(*case).basins().items():
        spins = [1 if sign == "+" else -1 for sign in state]
        expected += float(basin) * (np.outer(spins, spins) - np.eye(6))
    network = hopfield.from_weights(*case)
    run = hopfield.learn(network, protocol="slow-limit", rate=1, relaxations=5, increments=1)
    assert run.network.weights - network.weights == pytest.approx(expected, abs=1e-6)


def test_slower_learning_approaches_the_slow_limit():
    network = hopfield.gaussian(8, seed=1)
    limit = hopfield.learn(network, protocol="slow-limit", rate=0.005, relaxations=500).network.weights
    gaps = [
        np.abs(hopfield.learn(network, rate=0.005 / k, relaxations=500 * k).network.weights - limit).mean()
        for k in (1, 100)
    ]
    assert gaps[1] < min(gaps[0] / 3, 0.01)


def test_the_slow_limit_refuses_cycles():
    with pytest.raises(ComputationError, match="fixed point"):
        hopfield.learn(hopfield.load([[0, 1], [-1, 0]]), protocol="slow-limit")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"rate": float("nan")}, "rate must lie"),
        ({"rate": 1e-30}, "too many to add exactly"),
        ({"rate": 1e30}, "too many to add exactly"),
        ({"relaxations": 0}, "relaxations"),
        ({"probability": 2}, "probability"),
        ({"protocol": "slow"}, "Unknown protocol"),
    ],
)
def test_bad_settings_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        hopfield.learn(FERROMAGNET, **options)


def test_a_long_relaxation_pauses_for_ctrl_c_and_loses_no_lesson(monkeypatch):
    kernel, pauses = relaxation._relax, []
    monkeypatch.setattr(relaxation, "_relax", lambda *given: pauses.append(kernel(*given)) or pauses[-1])
    # The fields hold every agent at +, from its first turn on.
    network = hopfield.from_weights(np.zeros((10, 10)), np.full(10, 10**9))
    learned = hopfield.learn(network, rate=1, probability=1, steps=300_000, relaxations=1).network
    assert [rows for rows, _ in pauses[:2]] == [0, 1]
    assert learned.weights.sum() == pytest.approx(3_000_000 * 18, abs=2000)


@pytest.mark.parametrize("options", [{"protocol": "every-update"}, {"rate": 0.5}])
def test_weights_with_all_their_digits_can_learn_far(options):
    weights = np.random.default_rng(0).normal(size=(8, 8))
    network = hopfield.load(weights + weights.T)
    run = hopfield.learn(network, **options)
    assert run.network.original == network
    assert 0 < run.provenance.tolerances["rounding of perceived weights"] < 1e-9
    lessons = (run.network.weights - network.weights) / float(run.schedule.step)
    assert lessons == pytest.approx(lessons.round(), abs=1e-6)
    assert np.abs(lessons).max() > 100
