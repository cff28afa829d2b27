from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import mads
from mads.analysis.equilibria.stability.ess import has_ess


def stable_states(table, **parameters):
    points = mads.fixed_points(mads.one_population(table, **parameters))
    verdicts = [point.ess for point in points]
    assert None not in verdicts
    return sorted(point.state.flat.round(6).tolist() for point, ess in zip(points, verdicts, strict=True) if ess)


def resists_mutants(matrix, x, steps):
    """Maynard Smith's two conditions, against every mutant on a grid."""
    for counts in product(range(steps + 1), repeat=len(x) - 1):
        y = np.array([*counts, steps - sum(counts)], dtype=object) * Fraction(1, steps)
        if y[-1] >= 0 and (y != x).any() and ((x - y) @ matrix @ x, (x - y) @ matrix @ y) <= (0, 0):
            return False
    return True


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ([[10, 14, 50], [9, 30, 30], [0, 30, 30]], [[1, 0, 0]]),  # tit for tat drifts to cooperation
        ([[-1, 2], [0, 1]], [[0.5, 0.5]]),  # hawk and dove
        ([[0, 1, -1], [-1, 0, 1], [1, -1, 0]], []),
        ([[0, 6, -4], [-3, 0, 5], [-1, 3, 0]], [[1, 0, 0]]),  # Zeeman's game, whose interior attractor is no ESS
        (
            [[1, 1, 1], [1, 0, 3], [1, 3, 0]],
            [[0, 0.5, 0.5]],
        ),  # the first action resists each other, but not their mixture
        ([[1, 1, 1], [1, 0, 2], [1, 2, 0]], []),  # there the mixture ties
        ([[1, 1, 1], [1, 0, -5], [1, -5, 0]], [[1, 0, 0]]),  # only steps off the simplex would invade
        ([[0, "sqrt(2)"], [1, 0]], [[0.585786, 0.414214]]),
        ([["sqrt(2)", 0], [0, 1]], [[0, 1], [1, 0]]),
    ],
)
@pytest.mark.parametrize("rule", ["replicator", "smith"])
def test_known_games(table, expected, rule):
    assert stable_states(table, rule=rule) == expected


def test_games_full_of_ties_agree_with_the_definition():
    verdicts = []
    for seed in range(30):
        rng, size = np.random.default_rng(seed), 3 + (seed % 5 == 0)
        matrix = rng.integers(-2, 3, (size, size)).astype(object)
        matrix[:, 0] *= seed % 2
        for point in mads.fixed_points(mads.one_population(matrix.astype(int))):
            if point.nash and not point.dimension:
                verdicts.append(point.ess)
                assert verdicts[-1] == resists_mutants(matrix, point.exact_state.flat, 24 if size == 3 else 12), seed
    assert 10 < sum(verdicts) < len(verdicts) - 10


def test_the_last_digits_of_computed_floats_decide_nothing():
    table = np.array([[0, 1, -1], [-1, 0, 1], [1, -1, 0]]) * np.sqrt([[2], [3], [5]])
    table = table - table.T
    [inside] = [point for point in mads.fixed_points(mads.one_population(table)) if point.interior]
    assert inside.ess is None


def test_the_question_is_about_one_population_without_memory_loss():
    assert has_ess(mads.one_population(np.eye(2)))
    assert not has_ess(mads.one_population(np.eye(2), alpha=0.1)) and not has_ess(mads.load("coordination", alpha=0))
