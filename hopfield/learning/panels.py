"""The data of the four panels in which Davies et al. show what learning does."""

from typing import NamedTuple

import numpy as np

from hopfield.common.results import is_game
from hopfield.energy.yardsticks import Yardstick, utility_of, yardstick
from hopfield.learning.habituation import Learning
from hopfield.learning.relaxation import Learner
from hopfield.learning.schedule import PAPER_RELAXATIONS
from hopfield.networks.generators import random_stream

_TRACES = 10  # relaxations that are drawn along their course, before learning and after it
_TRACE_POINTS = 200
_TRACE_STEPS = 15  # of N turns each, by which nearly every relaxation is at rest
_LARGE = 200  # agents, beyond which a fifth as many relaxations are shown


class Panels(NamedTuple):
    """A `quantity` along relaxations [relaxation, update] after `updates`, and at the end of each relaxation.

    The values `during` learning are spread evenly over its `relaxations`.
    """

    quantity: str
    updates: np.ndarray
    traces_before: np.ndarray
    traces_after: np.ndarray
    before: np.ndarray
    during: np.ndarray
    after: np.ndarray
    relaxations: int


def traced(
    ruler: Yardstick,
    naive: Learner,
    learned: Learner,
    ends: tuple[np.ndarray, np.ndarray, np.ndarray],
    relaxations: int,
) -> Panels:
    """Add the first steps of a few relaxations to the values at the `ends`: before, during and after learning."""
    last = min(naive.updates, _TRACE_STEPS * naive.start.size)
    updates = np.unique(np.linspace(0, last, _TRACE_POINTS).astype(int))
    before, after = (
        np.array([ruler.measure(each.trace(updates)) for _ in range(_TRACES)]) for each in (naive, learned)
    )
    return Panels(ruler.name, updates, before, after, *ends, relaxations)


def panels_of(run: Learning) -> Panels:
    """In total utility, as in the paper, wherever that mirrors the energy of a game."""
    truth, schedule = run.network.truth, run.schedule
    as_in_the_paper = is_game(truth) and truth.symmetric and not truth.fields_int.any()
    ruler, during = (utility_of(truth), run.utilities) if as_in_the_paper else (yardstick(truth), run.qualities)
    stream = random_stream(run.provenance.seed or 0, 8)
    count = PAPER_RELAXATIONS // 5 if truth.size > _LARGE else PAPER_RELAXATIONS
    naive, learned = (Learner(network, schedule.paused(), stream) for network in (run.stages[0], run.network))
    before, after = (ruler.measure(learner.relax(count, learning=False)) for learner in (naive, learned))
    return traced(ruler, naive, learned, (before, during, after), schedule.relaxations)
