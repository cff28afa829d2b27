"""Learning over many runs, and findings that must not mislead."""

import re

import numpy as np
import pytest
from scipy.stats import binomtest

import hopfield
from hopfield.text.learning.findings import findings
from tests.hopfield.samples import glass12

BIASED = hopfield.from_weights(hopfield.gaussian(8, seed=1).weights.round(2), [1, -0.5, 0.5, 1, 0, -1, 0.5, 0.5])


def test_each_trial_is_a_run_that_its_seed_repeats():
    network = hopfield.random_games(10, seed=4)
    found = hopfield.trials(network, runs=8, seed=5)
    comparisons = [hopfield.compare(network, hopfield.learn(network, seed=run.seed).network) for run in found.runs]
    assert [run.optimum_share for run in found.runs] == pytest.approx([c.optimum_share.after for c in comparisons])
    assert [run.quality for run in found.runs] == pytest.approx([c.measures[1].expected_energy for c in comparisons])
    hits = sum(c.optimum_share.after >= 0.9 for c in comparisons)
    assert (found.runs[0].seed, 0 < hits < 8) == (5, True)
    assert found.found.interval == pytest.approx(binomtest(hits, 8).proportion_ci())
    assert found.findings()[0].startswith(
        f"After learning, {np.mean([c.optimum_share.after for c in comparisons]):.0%}"
    )
    assert f"in {hits} of 8 runs" in found.summary()


def test_learning_says_when_it_has_not_converged():
    short, long = (hopfield.learn(glass12(), relaxations=count) for count in (5, None))
    assert (short.converged, long.converged) == (False, True)
    assert "not converged" in str(short)
    assert "not converged in 2 of 2" in str(hopfield.trials(glass12(), runs=2, relaxations=5))


def test_a_loss_is_called_one_in_the_first_finding():
    result = hopfield.report(BIASED, runs=5, stages=1)
    (before, after), first = result.comparison.measures, result.to_json()["findings"][0]
    assert after.expected_energy > before.expected_energy
    assert "The mean true energy where play ends gets worse" in first
    assert any("mirror image" in text and "--field-agent" in text for text in findings(result.comparison))


def test_the_field_agent_keeps_energies_and_cures_the_mirror_state():
    run = hopfield.learn(BIASED, field_agent=True)
    assert all(run.network.truth.energy(m.state + "+") == m.energy for m in hopfield.minima(BIASED).minima)
    found = hopfield.compare(BIASED, run.network)
    assert found.judge.optimum == hopfield.minima(BIASED).minima[0].energy
    assert found.optimum_share.after == pytest.approx(1)
    assert f"it is {hopfield.minima(BIASED).minima[0].state}." in " ".join(findings(found))


def test_sampled_entropy_is_withheld_until_it_measures_the_basins():
    pairs = np.kron(np.eye(12), [[0, 1], [1, 0]])
    assert hopfield.landscape(pairs, samples=100).entropy is None
    assert hopfield.landscape(pairs[:8, :8], samples=3000).entropy == pytest.approx(4, abs=0.02)


def test_sampled_counts_add_up_and_sampled_headlines_have_intervals():
    network = hopfield.gaussian(40, seed=1)
    result = hopfield.compare(network, hopfield.learn(network, relaxations=150).network, samples=300)
    found = result.to_json()
    assert found["attractors"] == {"before": found["kept"] + found["lost"], "after": found["kept"] + found["created"]}
    assert found["attractors_met"]["after"] < found["attractors"]["after"]
    assert found["optimum_share_interval"]["before"][0] < found["optimum_share"]["before"]
    assert [len(re.findall(r"\(\S+ to \S+\)", text)) for text in findings(result)[:2]] == [2, 2]


def test_asymmetric_weights_get_no_optimum():
    result = hopfield.report(hopfield.random_games(6, seed=1, symmetric=False), runs=2, stages=1, relaxations=20)
    found = result.to_json()
    assert (found["optimum"], found["trials"]["found"]) == ({"energy": None, "proved": False}, None)
    assert found["optimum_share"] == {"before": None, "after": None}
    assert "global optimum" not in str(result)


def test_the_four_panels_show_the_users_own_run():
    run = hopfield.learn(BIASED, relaxations=50)
    before, during, _ = hopfield.plot_learning(run)[1].lines
    assert during.get_ydata().tolist() == run.qualities.tolist()
    assert set(before.get_ydata()) <= {minimum.energy for minimum in hopfield.minima(BIASED).minima}


def test_crowded_fates_are_summed_by_energy():
    network = hopfield.random_games(100)
    result = hopfield.compare(network, hopfield.learn(network).network, samples=150)
    assert hopfield.plot_fates(result).get_xlabel() == "true energy"
    assert [hopfield.plot_basins(side).get_xlabel() for side in (result.before, result.after)] == [
        "energy",
        "attractor no.",
    ]


def test_without_a_proved_optimum_a_gain_is_ranked_among_the_starts_before():
    found = hopfield.trials(hopfield.random_games(40), runs=2)
    beaten = sum(a.basin for a in found.before.attractors if a.energy > found.quality.mean + 1e-6)
    assert f"better than {beaten:.0%} of the starts" in " ".join(found.findings())


@pytest.mark.parametrize(
    ("network", "words"),
    [
        (hopfield.from_weights([[0, -1], [-1, 0]], [1, 0], names=["Ann", "Bo"]), "Ann plays + and the others -"),
        (hopfield.from_weights([[0, 1], [1, 0]], [-1, 0], names=["Ann", "Bo"]), "every agent plays -"),
        (hopfield.load({(0, 0): -1, (1, 1): -1, (2, 2): 1}, "qubo"), "variables 0 and 1 are 1 and the others 0"),
        (hopfield.load({(0, 0): 1, (1, 1): -1}, "ising"), "variable 1 is +1 and the others -1"),
        (hopfield.load({("a", "b"): 1, ("a", "c"): 1}, "maxcut"), "one side of the cut is a"),
        (hopfield.store(["++-"]), "pattern 1 is recalled"),
    ],
)
def test_the_best_state_is_told_in_the_users_own_terms(network, words):
    assert words in hopfield.landscape(network).summary()
    assert words in hopfield.minima(network).blocks()[0].text
    assert words in " ".join(hopfield.trials(network, runs=1, relaxations=1).findings())


def test_a_report_leads_with_recall_for_a_memory_and_leaves_out_camps_that_say_nothing():
    quick = {"runs": 1, "relaxations": 1, "stages": 1}
    assert "2 of 2 patterns" in hopfield.report(hopfield.store(["++++--", "+-+-+-"]), **quick).headlines()[0]
    foes = [hopfield.from_weights(np.eye(size) - 1, names="abcde"[:size]) for size in (2, 5)]
    assert [bool(hopfield.report(network, **quick).camps) for network in foes] == [True, False]
