"""The experiment of Davies, Watson, Mills, Buckley and Noble: relaxations before, during and after habituation."""

from collections.abc import Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from functools import cached_property, partial
from math import ceil
from threading import Event
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hopfield.common.machine import in_parallel, spans
from hopfield.common.results import data_frame
from hopfield.energy.yardsticks import utility_of
from hopfield.learning.joint import learner_for
from hopfield.learning.panels import Panels, traced
from hopfield.learning.protocols import DEFAULT_PROTOCOL, SLOW_LIMIT
from hopfield.learning.relaxation import BaseLearner, Learner
from hopfield.learning.schedule import PAPER_AGENTS, PAPER_RELAXATIONS, Schedule, schedule_for
from hopfield.networks.generators import random_games, random_stream
from hopfield.networks.network import MAX_AGENTS
from mads.common.arguments import check_count
from mads.common.errors import InputError
from mads.common.estimates import Estimate, estimate
from mads.common.provenance import Provenance
from mads.common.results import Record, Result
from mads.common.status import Status

if TYPE_CHECKING:
    import pandas as pd

PUBLISHED_PERCENTILE = 93
PAPER_RUNS = 50
SWEEP_FACTORS = (0.5, 1, 2, 4, 10, 20, 50)  # by which a sweep multiplies the rate
# The protocols to which the ways of reading the paper's text lead.
READINGS = ("mutual", "one-sided", "at-end", "brief", "every-update")


class Run(NamedTuple):
    """The mean mid-rank percentile of the utilities after among those before, and the end states left after."""

    percentile: float
    pairs_left: int


@dataclass(frozen=True)
class Outcome(Record):
    """All runs under one schedule."""

    schedule: Schedule = field(repr=False)
    runs: tuple[Run, ...] = field(repr=False)

    json_keys = ("*settings", "percentile", "single_attractor")

    @cached_property
    def percentile(self) -> Estimate:
        return estimate([run.percentile for run in self.runs], within=(0, 100))

    @property
    def single_attractor(self) -> int:
        """The number of runs in which every later relaxation ended in one state or its mirror image."""
        return sum(run.pairs_left == 1 for run in self.runs)

    @property
    def settings(self) -> dict[str, Any]:
        return self.schedule.settings()


@dataclass(frozen=True, eq=False, repr=False)
class Experiment(Result):
    """The `outcome` under the chosen schedule, and those under the paper's other `readings` and a `sweep` of rates."""

    agents: int
    seed: int
    outcome: Outcome = field(repr=False)
    panels: Panels = field(repr=False)
    readings: tuple[Outcome, ...]
    sweep: tuple[Outcome, ...]

    status = Status.sampled
    method = "simulated runs on random networks"
    exact = False
    described_in = "hopfield.text.studies.experiment"
    json_keys = ("exact", "percentile", "runs")

    @property
    def runs(self) -> tuple[Run, ...]:
        return self.outcome.runs

    @property
    def percentile(self) -> Estimate:
        return self.outcome.percentile

    @property
    def provenance(self) -> Provenance:
        settings = {"agents": self.agents, "runs": len(self.outcome.runs), **self.outcome.schedule.settings()}
        return Provenance(settings, seed=self.seed)

    def __repr__(self) -> str:
        return f"<Experiment: percentile {self.percentile.text()}>"

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each run under each schedule."""
        outcomes = {outcome.schedule: outcome for outcome in (self.outcome, *self.readings, *self.sweep)}
        return data_frame(
            {**schedule.settings(), "run": number, **run._asdict()}
            for schedule, outcome in outcomes.items()
            for number, run in enumerate(outcome.runs)
        )


def mid_rank_percentile(values: np.ndarray, among: np.ndarray) -> float:
    """The mean percentile of `values` in another sample. Ties count half."""
    ranked = np.sort(among)
    return float(50 * (ranked.searchsorted(values, "left") + ranked.searchsorted(values, "right")).mean() / len(ranked))


class _Subject:
    """One random network, which may learn afresh under several schedules."""

    def __init__(self, agents: int, seed: int, number: int, stop: Event) -> None:
        self._network, self._seed, self._stop = random_games(agents, seed=(seed, number)), (seed, number), stop
        self._baselines: dict[int, np.ndarray] = {}

    def _learner(self, schedule: Schedule, purpose: int) -> BaseLearner:
        return learner_for(self._network, schedule, random_stream(self._seed, purpose))

    def _ends(self, learner: BaseLearner, count: int, learning: bool = False) -> np.ndarray:
        pieces = []
        for start, stop in spans(count, learner.batch):
            if self._stop.is_set():
                raise CancelledError
            pieces.append(learner.relax(stop - start, learning))
        return np.concatenate(pieces)

    def _before(self, schedule: Schedule) -> np.ndarray:
        """The utilities without learning, which depend only on the length of a relaxation."""
        length = schedule.updates(self._network.size)
        if length not in self._baselines:
            ends = self._ends(self._learner(schedule, 1), PAPER_RELAXATIONS)
            self._baselines[length] = self._network.utilities(ends)
        return self._baselines[length]

    def run(self, schedule: Schedule) -> Run:
        learner = self._learner(schedule, 2)
        self._ends(learner, schedule.relaxations, learning=True)
        after = self._ends(learner, PAPER_RELAXATIONS)
        percentile = mid_rank_percentile(self._network.utilities(after), self._before(schedule))
        return Run(percentile, len(set(map(bytes, after * after[:, :1]))))

    def panels(self, schedule: Schedule) -> Panels:
        """Repeat `run`, keeping its details."""
        learner = self._learner(schedule, 2)
        during = self._network.utilities(self._ends(learner, schedule.relaxations, learning=True))
        after = self._network.utilities(self._ends(learner, PAPER_RELAXATIONS))
        ends = self._before(schedule), during, after
        naive = Learner(self._network, schedule.paused(), random_stream(self._seed, 3))
        learned = Learner(learner.network(), schedule.paused(), learner.stream)
        return traced(utility_of(self._network), naive, learned, ends, schedule.relaxations)


def _outcomes(agents: int, runs: int, seed: int, schedules: Sequence[Schedule]) -> dict[Schedule, Outcome]:
    stop = Event()

    def run_all(number: int) -> list[Run]:
        trial = _Subject(agents, seed, number, stop)
        return [trial.run(schedule) for schedule in schedules]

    columns = zip(*in_parallel(run_all, range(runs), "Running networks", stop), strict=True)
    return {schedule: Outcome(schedule, column) for schedule, column in zip(schedules, columns, strict=True)}


def experiment(
    *,
    agents: int = PAPER_AGENTS,
    runs: int = PAPER_RUNS,
    seed: int = 0,
    protocol: str = DEFAULT_PROTOCOL,
    rate: float | None = None,
    relaxations: int | None = None,
    readings: bool = False,
    sweep: bool = False,
) -> Experiment:
    """On each of `runs` random +-1 networks: 1000 relaxations, then learning, then 1000 more.

    Args:
        agents: The size of each network.
        runs: The number of networks.
        seed: Draws the networks and their runs.
        protocol, rate, relaxations: As in `learn`.
        readings: Repeat it on the same networks, under the protocol of each reading of the paper's text.
        sweep: Repeat it on the same networks at other rates, with the same total change of weights.
    """
    agents, runs = check_count("agents", agents, MAX_AGENTS, least=2), check_count("runs", runs, 10**5)
    if protocol == SLOW_LIMIT:
        raise InputError(
            "The experiment is made of random runs, which the slow limit has not. Choose another protocol."
        )
    plan = partial(schedule_for, random_games(agents, seed=seed))
    main = plan(protocol, rate, relaxations)
    others = [plan(name, rate, relaxations) for name in READINGS] if readings else []
    factors = SWEEP_FACTORS if sweep else ()
    rates = [plan(protocol, float(main.rate) * factor, ceil(main.relaxations / factor)) for factor in factors]
    outcomes = _outcomes(agents, runs, seed, list(dict.fromkeys([main, *others, *rates])))
    panels = _Subject(agents, seed, 0, Event()).panels(main)
    return Experiment(
        agents,
        seed,
        outcomes[main],
        panels,
        tuple(outcomes[other] for other in others),
        tuple(outcomes[each] for each in rates),
    )
