"""Test many measures for a difference between two samples at once, by permuting their subjects.

Samples are [measure, subject], with NaN where a subject has no value.
"""

from math import comb
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri
from scipy.stats import permutation_test

_VALUES_AT_ONCE = 2**21
_TIE = 1e-9  # the relative difference within which two statistics are one, summed in another order


class PermutationTest(NamedTuple):
    """By measure. `adjusted` p-values bound the chance of any false finding among all of them.

    They come from so many `permutations`, which are `exhaustive` if there are no others. No data could give a
    p-value below `least_p`.
    """

    p_values: np.ndarray
    adjusted: np.ndarray
    permutations: int
    exhaustive: bool
    least_p: float


class Moments(NamedTuple):
    size: np.ndarray
    mean: np.ndarray
    variance: np.ndarray


@np.errstate(all="ignore")
def moments(sample: np.ndarray) -> Moments:
    """Along the last axis, of the values that are known."""
    known = np.isfinite(sample)
    count = known.sum(axis=-1)
    mean = np.where(known, sample, 0).sum(axis=-1) / count
    squares = (np.where(known, sample - mean[..., None], 0) ** 2).sum(axis=-1)
    return Moments(count, mean, np.where(count > 1, squares / (count - 1), np.nan))


@np.errstate(all="ignore")
def _t_size(difference: np.ndarray, squared_error: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """|t|, or 0 where it has no value. Equal values differ by rounding, which must not be divided by its like."""
    size = np.abs(difference) / np.sqrt(squared_error + (_TIE * scale) ** 2)
    return np.where(np.isfinite(size) & (np.abs(difference) > _TIE * scale), size, 0)


def welch_t(first: np.ndarray, second: np.ndarray, axis: int = -1) -> np.ndarray:
    """The size of Welch's t. Unlike a plain difference of means, it keeps the test's level if the spreads differ."""
    one, two = moments(np.moveaxis(first, axis, -1)), moments(np.moveaxis(second, axis, -1))
    with np.errstate(all="ignore"):
        squared_error = one.variance / one.size + two.variance / two.size
    return _t_size(two.mean - one.mean, squared_error, np.abs(one.mean) + np.abs(two.mean))


def paired_t(first: np.ndarray, second: np.ndarray, axis: int = -1) -> np.ndarray:
    """The size of Student's t for the subjects' own differences."""
    change = moments(np.moveaxis(second - first, axis, -1))
    scale = moments(np.moveaxis(np.abs(first) + np.abs(second), axis, -1)).mean
    with np.errstate(all="ignore"):
        return _t_size(change.mean, change.variance / change.size, scale)


def permute(
    first: np.ndarray, second: np.ndarray, paired: bool, most: int, stream: np.random.Generator
) -> PermutationTest:
    """Two-sided, with Westfall and Young's step-down adjustment by the largest t.

    Every measure sees the same permutations, so the adjustment allows for how the measures depend on each other. If
    the samples are `paired`, each subject's two values change places.
    """
    test = permutation_test(
        (first, second),
        paired_t if paired else welch_t,
        permutation_type="samples" if paired else "independent",
        vectorized=True,
        n_resamples=most,
        batch=1 + _VALUES_AT_ONCE // (first.size + second.size),
        alternative="greater",
        axis=-1,
        random_state=stream,
    )
    observed, null = test.statistic * (1 - _TIE), test.null_distribution
    exhaustive = _arrangements(first.shape[1], second.shape[1], paired) <= most
    # A random sample of permutations may lack the true one, which must count.
    unlisted = 0 if exhaustive else 1

    def share_reaching(statistics: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        return ((statistics >= bounds).sum(axis=0) + unlisted) / (len(null) + unlisted)

    # Each measure is set against the largest of those that are no stronger than itself.
    rising = np.argsort(observed, kind="stable")
    stepwise = share_reaching(np.maximum.accumulate(null[:, rising], axis=1), observed[rising])
    adjusted = np.empty(len(observed))
    adjusted[rising[::-1]] = np.maximum.accumulate(stepwise[::-1])
    # Where the two samples can change places whole, that gives the same statistics again.
    ties = 2 if exhaustive and first.shape == second.shape else 1
    return PermutationTest(
        share_reaching(null, observed), adjusted, len(null), exhaustive, ties / (len(null) + unlisted)
    )


def _arrangements(first: int, second: int, paired: bool) -> int:
    return 2**first if paired else comb(first + second, first)


@np.errstate(all="ignore")
def hedges_g(first: np.ndarray, second: np.ndarray, paired: bool) -> tuple[np.ndarray, np.ndarray]:
    """The effect size [measure], and its 95% interval [measure, 2] by the normal approximation.

    It is the difference of the means over the subjects' standard deviation, less its bias in small samples. That
    deviation is pooled from both samples or, if they are `paired`, that of each subject's difference.
    """
    if paired:
        count, difference, variance = moments(second - first)
        freedom, sampling = count - 1, 1 / count
    else:
        one, two = moments(first), moments(second)
        count, difference, freedom = one.size + two.size, two.mean - one.mean, one.size + two.size - 2
        variance = ((one.size - 1) * one.variance + (two.size - 1) * two.variance) / freedom
        sampling = 1 / one.size + 1 / two.size
    varies = np.sqrt(variance) > _TIE * moments(np.abs(np.hstack([first, second]))).mean
    effect = np.where(varies & (freedom > 1), difference / np.sqrt(variance) * (1 - 3 / (4 * freedom - 1)), np.nan)
    half = ndtri(0.975) * np.sqrt(sampling + effect**2 / (2 * count))
    return effect, np.stack([effect - half, effect + half], axis=-1)
