"""How sure each minimum is: fit again to blocks of the recording drawn with replacement."""

from typing import NamedTuple

import numpy as np

from hopfield.common.machine import in_parallel
from hopfield.networks.generators import random_stream
from hopfield.recordings.fitting import LIKELIHOODS, Fit, network_of
from hopfield.recordings.likelihoods import packed
from hopfield.recordings.maximum import NoFit, maximise
from hopfield.updates.rules import UpdateRule
from hopfield.updates.runs import relax

RESCUING_RIDGE = 0.1
_FORGOTTEN = 0.05  # autocorrelation
_FEWEST_BLOCKS = 10
_LONGEST_LOOK = 2**17


class Bootstrap(NamedTuple):
    """By minimum: the shares of fits in which it is one, or leads to one within a flip; and its occupancy's interval.

    `rescued` resamples had no fit, and were given a small ridge.
    """

    resamples: int
    block: int
    support: np.ndarray
    support_nearby: np.ndarray
    occupancy_intervals: np.ndarray
    rescued: int


def suitable_resamples(fit: Fit) -> int:
    size = fit.network.size
    return 200 if size <= 16 else 100 if size <= 20 else 40


def suitable_block(spins: np.ndarray) -> int:
    """Three times as long as the units remember, and at least the cube root of the length, as is usual."""
    centred = spins[:_LONGEST_LOOK] - spins[:_LONGEST_LOOK].mean(axis=0)
    power = sum(np.abs(np.fft.rfft(unit, 2 * len(centred))) ** 2 for unit in centred.T)
    covariance = np.fft.irfft(power)[: len(centred)]
    memory = int(np.argmax(covariance <= _FORGOTTEN * covariance[0]))
    return max(1, min(max(3 * memory, round(len(spins) ** (1 / 3))), len(spins) // _FEWEST_BLOCKS))


def bootstrap(fit: Fit, minima: np.ndarray, sequence: np.ndarray, resamples: int, block: int, seed: int) -> Bootstrap:
    """`minima` is [minimum, unit], and `sequence` [observation] holds positions in it. Blocks wrap round the end."""
    (patterns, places), names = fit.recording.tally, fit.network.names
    kind, start = LIKELIHOODS[fit.method], packed(fit.fields, fit.weights)

    def refit(number: int) -> tuple[np.ndarray, np.ndarray, bool]:
        firsts = random_stream(seed, 11, number).integers(len(places), size=-(-len(places) // block))
        drawn = (firsts[:, None] + np.arange(block)).ravel()[: len(places)] % len(places)
        counts, rescued = np.bincount(places[drawn], minlength=len(patterns)), False
        try:
            parameters = maximise(kind, patterns, counts, names, fit.ridge, start)
        except NoFit:
            parameters, rescued = maximise(kind, patterns, counts, names, RESCUING_RIDGE, start), True
        relax(network_of(parameters, names), UpdateRule("steepest"), ends := minima.copy(), seed)
        return (ends != minima).sum(axis=1), np.bincount(sequence[drawn], minlength=len(minima)) / len(drawn), rescued

    moves, occupancies, rescued = map(np.array, zip(*in_parallel(refit, range(resamples), "Resampling"), strict=True))
    intervals = np.quantile(occupancies, [0.025, 0.975], axis=0).T
    return Bootstrap(
        resamples, block, (moves == 0).mean(axis=0), (moves <= 1).mean(axis=0), intervals, int(rescued.sum())
    )
