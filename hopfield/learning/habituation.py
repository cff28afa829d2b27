"""Let a network learn."""

from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hopfield.common.machine import spans
from hopfield.common.results import data_frame, provenance_of
from hopfield.energy.yardsticks import yardstick
from hopfield.learning.convergence import CONVERGED, leading_share, mirror_classes
from hopfield.learning.joint import learner_for
from hopfield.learning.protocols import DEFAULT_PROTOCOL, SLOW_LIMIT
from hopfield.learning.schedule import Schedule, schedule_for
from hopfield.learning.slow_limit import resting_states, slow_course
from hopfield.learning.units import with_room
from hopfield.networks.field_agent import has_field_agent, with_field_agent
from hopfield.networks.files import NetworkSource, load_pairwise
from hopfield.networks.generators import random_stream
from hopfield.networks.matrices import PLAIN_AGENTS
from hopfield.networks.network import Network, check_full
from hopfield.networks.numbers import in_units
from mads.common.arguments import check_count
from mads.common.errors import InputError
from mads.common.provenance import Provenance, version
from mads.common.results import Result
from mads.common.runtime import progress
from mads.common.status import Status
from mads.common.wording import counted

if TYPE_CHECKING:
    import pandas as pd

INCREMENTS = 100
_MAX_STAGES = 1000
_TEST_RELAXATIONS = 100  # after learning, to see whether it has converged
_SCORED_AT_ONCE = 256  # end states, which share one pass over the true weights


@dataclass(frozen=True, eq=False, repr=False)
class Learning(Result):
    """`stages` holds the network after each number of `relaxations`, from none to all.

    `utilities` holds the true total utility at the end of each relaxation, and `qualities` the true energy or a
    problem's objective. In the slow limit they hold the expected values at the start of each increment.
    `leading_share` is that of the starts which, after learning, end in the commonest state or its mirror image.
    """

    schedule: Schedule = field(repr=False)
    relaxations: tuple[int, ...] = field(repr=False)
    stages: tuple[Network, ...] = field(repr=False)
    utilities: np.ndarray
    qualities: np.ndarray
    leading_share: float
    provenance: Provenance

    described_in = "hopfield.text.learning.run"
    json_keys = ("converged", "names", "weights", "fields")

    @property
    def network(self) -> Network:
        """The learned network. Its `original` has the true weights."""
        return self.stages[-1]

    @property
    def names(self) -> tuple[str, ...]:
        return self.network.names

    @property
    def weights(self) -> np.ndarray | None:
        """The learned weights. None beyond 2000 agents, where `network` has them in less memory."""
        return self.network.weights if self.network.size <= PLAIN_AGENTS else None

    @property
    def fields(self) -> np.ndarray:
        return self.network.fields

    @property
    def converged(self) -> bool | None:
        """None for unlearning, which does not aim at one attractor."""
        return None if self.schedule.rate < 0 else self.leading_share >= CONVERGED

    @property
    def status(self) -> Status:
        return Status.numerical if self.schedule.protocol == SLOW_LIMIT else Status.sampled

    @property
    def method(self) -> str:
        return "Euler steps on exact basins" if self.schedule.protocol == SLOW_LIMIT else "one simulated run"

    def __repr__(self) -> str:
        return f"<Learning: {counted(self.schedule.relaxations, 'relaxation')} of {self.stages[0]!r}>"

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each of the `utilities`, with the number of relaxations that came before."""
        spacing = self.schedule.relaxations / len(self.utilities)
        return data_frame(
            {"relaxations": k * spacing, "utility": utility, "quality": quality}
            for k, (utility, quality) in enumerate(zip(self.utilities, self.qualities, strict=True))
        )


class _History(NamedTuple):
    """The total utility and the quality [2, relaxation], the network at each mark but the first, and how it ends."""

    scores: np.ndarray
    stages: list[Network]
    leading_share: float


def learn(
    network: NetworkSource,
    *,
    seed: int = 0,
    protocol: str = DEFAULT_PROTOCOL,
    rate: float | None = None,
    relaxations: int | None = None,
    steps: int | None = None,
    probability: float | None = None,
    ties: str = "stay",
    unlearn: bool = False,
    field_agent: bool = False,
    increments: int = INCREMENTS,
    stages: int = 1,
) -> Learning:
    """Habituation: over many relaxations from random states, perceived weights move by `rate` s_i s_j.

    What is left out suits the network's size and the scale of its weights.

    Args:
        network: A network of up to 10,000 agents, or anything that `load` takes.
        seed: Draws the starts, the turns and the lessons.
        protocol: When agents learn: "mutual", "one-sided", "at-end", "continuous", "brief" or "every-update".
            "slow-limit" covers the same distance without noise.
        rate: A weight's change in one lesson. A negative rate unlearns.
        relaxations, steps: The number of relaxations, and the length of each.
        probability: The chance of a lesson after an update.
        ties: What an indifferent agent does: "stay", "plus" or "coin".
        unlearn: Make the rate negative. Its default then suits the number of stored patterns.
        field_agent: Turn the fields into links to one more agent, who moves and learns too.
        increments: The slow limit's Euler steps, each of which costs an exact landscape.
        stages: Keep the network at up to this many moments, closest together at first. They do not affect the run.

    >>> from hopfield import random_games
    >>> network = random_games(12, seed=1)
    >>> learn(network, seed=1).network.original == network
    True
    """
    network = learner_of(network, field_agent)
    schedule = schedule_for(network, protocol, rate, relaxations, steps, probability, ties, unlearn)
    stages, increments = check_count("stages", stages, _MAX_STAGES), check_count("increments", increments, 10**6)
    slow = protocol == SLOW_LIMIT
    length = increments if slow else schedule.relaxations
    marks = sorted({length * stage**2 // stages**2 for stage in range(stages + 1)})
    start, rounding_unit = with_room(network, schedule.step, schedule.growth(network.size))
    history = _slowly(start, schedule, marks) if slow else _by_chance(start, schedule, marks, seed)

    settings = {**schedule.settings(), "increments": increments if slow else None, "field agent": field_agent or None}
    tolerances = {"rounding of perceived weights": float(rounding_unit)} if rounding_unit else {}
    provenance = provenance_of(network, settings, tolerances, None if slow else seed)
    made_by = {"version": version(), **provenance.parameters}
    if not slow:
        made_by["seed"] = seed
    if "fit" in network.made_by:
        made_by["fit"] = network.made_by["fit"]
    *on_the_way, last = history.stages
    learned = replace(last, title=f"{network.truth.title or 'Network'} after learning", made_by=made_by)
    counts = tuple(mark * schedule.relaxations // length for mark in marks)
    utilities, qualities = history.scores
    kept = (network, *on_the_way, learned)
    return Learning(schedule, counts, kept, utilities, qualities, history.leading_share, provenance)


def learner_of(source: NetworkSource, field_agent: bool) -> Network:
    """The network that will learn."""
    network = load_pairwise(source, "Learning")
    check_full(network)
    if field_agent and not network.truth.fields_int.any() and not has_field_agent(network):
        raise InputError("This network has no fields to turn into an agent. Leave out --field-agent.")
    return with_field_agent(network) if field_agent else network


def _scored(network: Network, spins: np.ndarray) -> np.ndarray:
    """The total utility and the quality [2, state]. Learning repeats its end states, and each is scored once."""
    truth = network.truth
    if not truth.symmetric:
        return np.array([truth.utilities(spins), yardstick(truth).measure(spins)])
    # The links give a state and its mirror image the same sum of margins, and both scores follow from that sum.
    classes, from_fields = mirror_classes(spins), spins @ truth.fields_int
    firsts = np.unique(classes, return_index=True)[1]
    from_links = (truth.margins(spins[firsts]).sum(axis=1) - from_fields[firsts])[classes]
    levels = -from_links - 2 * from_fields
    unit = truth.unit / 2
    qualities = truth.problem.objectives(levels, unit) if truth.problem else in_units(levels, unit)
    return np.array([truth.utility_of_margins(from_links + from_fields), qualities])


def _by_chance(network: Network, schedule: Schedule, marks: list[int], seed: int) -> _History:
    learner, scores, stages = learner_for(network, schedule, random_stream(seed, 3)), [], []
    with progress.task("Learning", marks[-1]) as advance:
        for first, last in pairwise(marks):
            if first:
                stages.append(learner.network())
            for start, stop in spans(last - first, _SCORED_AT_ONCE):
                scores.append(_scored(network, learner.relax(stop - start, learning=True, advance=advance)))
    learner.stream = random_stream(seed, 9)
    leading = leading_share(learner.relax(_TEST_RELAXATIONS, learning=False))
    return _History(np.concatenate(scores, axis=1), [*stages, learner.network(last=True)], leading)


def _slowly(network: Network, schedule: Schedule, marks: list[int]) -> _History:
    total, scores, stages = schedule.drift(network.size) * schedule.relaxations, [], []
    with progress.task("Learning in the slow limit", marks[-1]) as advance:
        for done, (spins, basins, learned) in enumerate(slow_course(network, schedule.ties, total, marks[-1]), start=1):
            scores.append(np.sum(_scored(network, spins) * basins, axis=1))
            advance(1)
            if done in marks:
                stages.append(learned)
    return _History(np.transpose(scores), stages, leading_share(*resting_states(stages[-1], schedule.ties)))
