"""How sure each minimum is: fit again to subjects, or to blocks of the recording, drawn with replacement."""

from typing import NamedTuple

import numpy as np

from hopfield.common.machine import in_parallel
from hopfield.networks.generators import random_stream
from hopfield.recordings.fitting import LIKELIHOODS, Fit, network_of
from hopfield.recordings.likelihoods import packed
from hopfield.recordings.maximum import NoFit, maximise
from hopfield.recordings.recording import Recording
from hopfield.updates.rules import UpdateRule
from hopfield.updates.runs import relax
from mads.common.runtime.blas import one_blas_thread

RESCUING_RIDGE = 0.1
FEWEST_DRAWN = 10  # subjects or blocks, for their spread to say anything
_FORGOTTEN_CORRELATION = 0.05
_LONGEST_LOOK = 2**17  # observations, from which the autocorrelation is estimated


class Bootstrap(NamedTuple):
    """By minimum: the shares of fits in which it is one, or leads to one within a flip; and its occupancy's interval.

    `block` is None where whole subjects were drawn. `rescued` resamples had no fit, and were given a small ridge.
    """

    resamples: int
    block: int | None
    support: np.ndarray
    support_nearby: np.ndarray
    occupancy_intervals: np.ndarray
    rescued: int


def suitable_resamples(fit: Fit) -> int:
    size = fit.network.size
    return 200 if size <= 16 else 100 if size <= 20 else 40


def suitable_draw(recording: Recording) -> int | None:
    """The length of the blocks to draw, or None for whole subjects, who differ more than one's own blocks do."""
    if len(recording.subjects) >= FEWEST_DRAWN:
        return None
    return suitable_block(recording.spins) if recording.ordered else 1


def suitable_block(spins: np.ndarray) -> int:
    """Three times as long as the units remember, and at least the cube root of the length, as is usual."""
    centred = spins[:_LONGEST_LOOK] - spins[:_LONGEST_LOOK].mean(axis=0)
    power = sum(np.abs(np.fft.rfft(unit, 2 * len(centred))) ** 2 for unit in centred.T)
    covariance = np.fft.irfft(power)[: len(centred)]
    memory = int(np.argmax(covariance <= _FORGOTTEN_CORRELATION * covariance[0]))
    return max(1, min(max(3 * memory, round(len(spins) ** (1 / 3))), len(spins) // FEWEST_DRAWN))


def bootstrap(
    fit: Fit, minima: np.ndarray, basins: np.ndarray, resamples: int, block: int | None, seed: int
) -> Bootstrap:
    """`minima` is [minimum, unit], and `basins` [observation] holds positions in it."""
    recording = fit.recording
    patterns, places = recording.tally
    likelihood, start = LIKELIHOODS[fit.method], packed(fit.fields, fit.weights)
    subjects = np.unique([session.subject for session in recording.sessions], return_inverse=True)[1]

    def refit(number: int) -> tuple[np.ndarray, np.ndarray, bool]:
        stream = random_stream(seed, 11, number)
        if block is None:
            copies = _copies_of_subjects(subjects, stream)[recording.session_of]
        else:
            copies = _copies_in_blocks(len(places), block, stream)
        counts, rescued = np.bincount(places, copies, len(patterns)), False
        try:
            parameters = maximise(likelihood, patterns, counts, fit.names, fit.ridge, start)
        except NoFit:
            parameters, rescued = maximise(likelihood, patterns, counts, fit.names, RESCUING_RIDGE, start), True
        ends = minima.copy()
        relax(network_of(parameters, fit.names), UpdateRule("steepest"), ends, seed)
        return (ends != minima).sum(axis=1), np.bincount(basins, copies, len(minima)) / copies.sum(), rescued

    with one_blas_thread():
        refits = list(in_parallel(refit, range(resamples), "Resampling"))
    flips, occupancies, rescued = map(np.array, zip(*refits, strict=True))
    intervals = np.quantile(occupancies, [0.025, 0.975], axis=0).T
    support, support_nearby = (flips == 0).mean(axis=0), (flips <= 1).mean(axis=0)
    return Bootstrap(resamples, block, support, support_nearby, intervals, int(rescued.sum()))


def _copies_of_subjects(subjects: np.ndarray, stream: np.random.Generator) -> np.ndarray:
    """How often each session is drawn, given the number of its subject: the cluster bootstrap."""
    count = subjects.max() + 1
    return np.bincount(stream.integers(count, size=count), minlength=count)[subjects]


def _copies_in_blocks(observations: int, block: int, stream: np.random.Generator) -> np.ndarray:
    """How often each observation is drawn, in blocks that wrap round the end: the circular block bootstrap."""
    firsts = stream.integers(observations, size=-(-observations // block))
    drawn = (firsts[:, None] + np.arange(block)).ravel()[:observations] % observations
    return np.bincount(drawn, minlength=observations)
