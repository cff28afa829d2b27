from collections import Counter
from itertools import permutations, product

import numba
import numpy as np
import pytest
from scipy import stats

import hopfield
from hopfield.networks.generators import complete_games
from hopfield.reporting.results import save_page
from hopfield.studies.classes import switching_classes
from hopfield.studies.evidence import one_attractor, percentile
from hopfield.studies.paper import mid_rank_percentile
from mads.common.errors import InputError
from mads.common.estimates import estimate


def test_percentiles_count_ties_as_half():
    assert mid_rank_percentile(np.array([2, 9]), np.array([1, 2, 2, 3])) == 75


def test_intervals_are_students():
    values = [1, 2, 4, 8]
    assert estimate(values).interval == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert [estimate(values).exceeds(threshold) for threshold in (-5, 3, 20)] == [True, None, False]
    assert estimate([1]).interval is None


def test_the_literal_reading_learns_nothing():
    assert hopfield.experiment(runs=4, protocol="brief").percentile.mean == pytest.approx(50, abs=3)


def test_the_experiment_does_not_depend_on_threads_or_on_its_extras(monkeypatch):
    plain = hopfield.experiment(agents=20, runs=3, relaxations=200, seed=5)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
    full = hopfield.experiment(agents=20, runs=3, relaxations=200, seed=5, readings=True, sweep=True)
    assert plain.outcome == full.outcome == full.readings[0] == full.sweep[1]
    assert mid_rank_percentile(plain.panels.after, plain.panels.before) == plain.outcome.runs[0].percentile


def test_the_claims_get_their_known_verdicts(tmp_path):
    result = hopfield.verify(seed=1, runs=4, networks=25)
    verdicts = {check.name: check.holds for check in result.checks}
    assert result.passed
    assert verdicts["The optimum has the largest basin"] is False
    assert Counter(verdicts.values())[True] >= 6
    assert f"{Counter(verdicts.values())[True]} hold" in result.summary()
    assert {type(holds) for holds in verdicts.values()} <= {bool, type(None)}
    assert result.to_pandas()["name"].tolist() == list(verdicts)
    assert 85 < result.experiment.percentile.mean < 100
    best, largest = result.counterexample.attractors[0], max(result.counterexample.attractors, key=lambda a: a.basin)
    assert largest.energy > best.energy
    save_page(result, tmp_path / "claims.md")
    assert best.states[0] in (tmp_path / "claims.md").read_text()


def test_few_runs_leave_the_percentile_undecided_and_enough_runs_confirm_it():
    few, enough = hopfield.experiment(runs=4), hopfield.experiment(runs=20)
    assert few.percentile.interval[0] > 95  # these four all miss the lower tail
    assert [percentile(few).holds, one_attractor(few).holds] == [None, None]
    assert [percentile(enough).holds, one_attractor(enough).holds] == [True, True]


def test_class_counts_and_sizes():
    for agents, count in enumerate([1, 1, 2, 3, 7, 16, 54], start=1):
        sizes = [size for _, size in switching_classes(agents)]
        assert (len(sizes), sum(sizes)) == (count, 2 ** (agents * (agents - 1) // 2))


def test_classes_are_the_orbits_of_relabelling_and_switching():
    seen = set()
    for network, size in switching_classes(5):
        switched = [network.weights_int * np.outer(signs, signs) for signs in product((1, -1), repeat=5)]
        orbit = {w[np.ix_(order, order)].tobytes() for w in switched for order in permutations(range(5))}
        assert len(orbit) == size
        seen |= orbit
    assert seen == {complete_games(code, 5).weights_int.tobytes() for code in range(1024)}


def test_the_census_of_three_agents():
    balanced, frustrated = hopfield.census(3).classes
    assert (balanced.attractors, balanced.optimum, balanced.share, balanced.attractors_after) == (2, -3, 1, 2)
    assert (frustrated.attractors, frustrated.optimum, frustrated.share_after) == (6, -1, pytest.approx(1))


def test_a_census_stops_at_eight():
    with pytest.raises(InputError, match="1 to 8"):
        hopfield.census(9)
