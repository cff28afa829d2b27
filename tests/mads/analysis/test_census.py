from collections import Counter
from itertools import permutations, product

import numpy as np
import pytest
from scipy.special import expit

from mads import ordinal_census


def fixed_point_count(game, gain):
    """Sign changes of the reply to a reply, in X's log-odds."""
    odds = np.linspace(-3.01 * gain, 3.02 * gain, 20_001)
    (a, b), (c, d) = (np.subtract(*table) for table in (game.first, game.second))
    y = expit(gain * (c * expit(odds) + d * expit(-odds)))
    return np.count_nonzero(np.diff(gain * (a * y + b * (1 - y)) > odds))


def renamings(first, second):
    steps = product((1, -1), repeat=2)
    return {(*np.array(first)[::i, ::j].flat, *np.array(second)[::j, ::i].flat) for i, j in steps}


def test_144_games_stand_for_all_576():
    games = ordinal_census().games
    every = {first + second for first, second in product(permutations(range(1, 5)), repeat=2)}
    assert len(games) == 144
    assert set().union(*(renamings(game.first, game.second) for game in games)) == every
    assert Counter(game.family for game in games) == {"dominance": 108, "cyclic": 18, "fold": 9, "pitchfork": 9}


def test_78_games_when_the_agents_may_swap():
    frame = ordinal_census(swap=True).to_pandas()
    assert len(frame) == len(set(map(frozenset, zip(frame["first"], frame.second, strict=True)))) == 78


def test_counts_change_where_the_census_says():
    for game in ordinal_census().games:
        thresholds = [value for _, value in game.bifurcations]
        beside = [value * factor for value in thresholds for factor in (0.9999, 1.0001)]
        for gain in (*beside, 0.3, 1.7, 4, 15, 50):
            assert fixed_point_count(game, gain) == game.fixed_points[np.searchsorted(thresholds, gain)]


def test_pure_coordination_splits_at_its_closed_form():
    game = next(game for game in ordinal_census().games if game.first == game.second == ((4, 1), (3, 2)))
    assert (game.bifurcations, game.stable) == ((("branch", pytest.approx(2, abs=1e-8)),), (1, 2))
