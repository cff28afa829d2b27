"""Let a network learn."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hopfield.common.formats import rounded
from hopfield.common.machine import spans
from hopfield.common.results import data_frame, provenance_of, standing
from hopfield.energy.yardsticks import yardstick
from hopfield.learning.convergence import CONVERGED, leading_share
from hopfield.learning.protocols import SLOW_LIMIT, protocol_named
from hopfield.learning.relaxation import Learner
from hopfield.learning.schedule import Schedule, schedule_for
from hopfield.learning.slow_limit import resting_states, slow_course
from hopfield.learning.units import with_room
from hopfield.networks.field_agent import has_field_agent, with_field_agent
from hopfield.networks.files import load_pairwise
from hopfield.networks.generators import random_stream
from hopfield.networks.network import Network
from mads.common.arguments import check_count
from mads.common.documents.document import Block, Paragraph, Table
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
_TEST_RELAXATIONS = 100


@dataclass(frozen=True, eq=False, repr=False)
class Learning(Result):
    """`stages` holds the network after each number of `relaxations`, from none to all.

    `utilities` holds the true total utility at the end of each relaxation, and `qualities` the true energy or a
    problem's objective. In the slow limit they hold the expected values at the start of each increment.
    `leading_share` is that of the starts which, after learning, end in the commonest state or its mirror image.
    """

    schedule: Schedule
    relaxations: tuple[int, ...]
    stages: tuple[Network, ...]
    utilities: np.ndarray
    qualities: np.ndarray
    leading_share: float
    provenance: Provenance

    @property
    def network(self) -> Network:
        """The learned network. Its `original` has the true weights."""
        return self.stages[-1]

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

    def summary(self) -> str:
        schedule = self.schedule
        return (
            f"Learning took {counted(schedule.relaxations, 'relaxation')}, each of "
            f"{schedule.updates(self.network.size):,} turns from a random state, at rate {float(schedule.rate):g}. "
            f"{schedule.details.description}."
        )

    def verdict(self) -> str:
        """Empty for unlearning."""
        held = f"the commonest end state and its mirror image draw about {self.leading_share:.0%} of the starts"
        if self.converged is False:
            return f"Learning has not converged: {held}. More relaxations or a higher rate would take it further."
        return f"Learning has converged: {held}." * bool(self.converged)

    def blocks(self) -> list[Block]:
        name, tenths = yardstick(self.network.truth).name, np.array_split(self.qualities, min(10, len(self.qualities)))
        ends = np.cumsum(list(map(len, tenths))) * self.schedule.relaxations // len(self.qualities)
        rows = [[f"{end:,}", rounded(part.mean())] for end, part in zip(ends, tenths, strict=True)]
        opening = f"The mean {name} goes from {rows[0][1]} early in learning to {rows[-1][1]} at its end."
        sampled = "Sampled, in one run; 'hopfield trials' makes many."
        caption = "Expected, from exact basins." if self.provenance.seed is None else sampled
        return [
            Paragraph(f"{opening} {self.verdict()}".strip()),
            Table(["Up to relaxation", f"Mean {name}"], rows, caption, "rr"),
            Paragraph(f"{self.stages[0].describe()}. {self.summary()}"),
        ]

    def as_record(self) -> dict[str, Any]:
        learned = {"names": self.network.names, "weights": self.network.weights, "fields": self.network.fields}
        keys = ("utilities", "qualities", "converged", "leading_share")
        return {**learned, **{key: getattr(self, key) for key in keys}, **standing(self)}

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each of the `utilities`, with the number of relaxations that came before."""
        spacing = self.schedule.relaxations / len(self.utilities)
        values = zip(self.utilities, self.qualities, strict=True)
        return data_frame({"relaxations": k * spacing, "utility": u, "quality": q} for k, (u, q) in enumerate(values))


class _Stretch(NamedTuple):
    """The total utility and the quality [2, relaxation] between two stages, and the network at the second."""

    values: np.ndarray
    network: Network


def learn(
    network: Any,
    *,
    seed: int = 0,
    protocol: str | None = None,
    rate: float | None = None,
    relaxations: int | None = None,
    steps: int | None = None,
    probability: float | None = None,
    ties: str = "stay",
    unlearn: bool = False,
    field_agent: bool = False,
    increments: int = INCREMENTS,
    stages: int = 1,
    reading: str | None = None,
) -> Learning:
    """Habituation: over many relaxations from random states, perceived weights move by `rate` s_i s_j.

    What is left out suits the network's size and the scale of its weights.

    Args:
        network: A network, or anything that `load` takes.
        protocol: When agents learn: "mutual" (the default), "one-sided", "at-end", "brief" or "every-update".
            "slow-limit" covers the same distance without noise, in `increments` that each cost an exact landscape.
        rate: A weight's change in one lesson. A negative rate unlearns, and `unlearn` chooses one.
        relaxations, steps: The number of relaxations, and the length of each.
        probability: The chance of a lesson after an update.
        ties: What an indifferent agent does: "stay", "plus" or "coin".
        field_agent: Turn the fields into links to one more agent, who moves and learns too.
        stages: Keep the network at up to this many moments, closest together at first. They do not affect the run.
        reading: In place of `protocol`, the reading of the paper's text that leads to one, such as "both-ends".

    >>> from hopfield import random_games
    >>> network = random_games(12, seed=1)
    >>> learn(network, seed=1).network.original == network
    True
    """
    network = learner_of(network, field_agent)
    protocol = protocol_named(protocol, reading)
    schedule = schedule_for(network, protocol, rate, relaxations, steps, probability, ties, unlearn)
    stages, increments = check_count("stages", stages, _MAX_STAGES), check_count("increments", increments, 10**6)
    slow = protocol == SLOW_LIMIT
    length = increments if slow else schedule.relaxations
    marks = sorted({length * stage**2 // stages**2 for stage in range(stages + 1)})
    start, unit = with_room(network, schedule.step, schedule.growth(network.size))
    values, kept = zip(
        *(_slowly(start, schedule, marks) if slow else _by_chance(start, schedule, marks, seed)), strict=True
    )
    if slow:
        leading = leading_share(*resting_states(kept[-1], ties))
    else:
        leading = leading_share(
            Learner(kept[-1], schedule.paused(), random_stream(seed, 9)).relax(_TEST_RELAXATIONS, False)
        )
    settings = {**schedule.settings(), "increments": increments if slow else None, "field agent": field_agent or None}
    tolerances = {"rounding of perceived weights": float(unit)} if unit else {}
    provenance = provenance_of(network, settings, tolerances, None if slow else seed)
    record = {"version": version(), **provenance.parameters, **({} if slow else {"seed": seed})}
    if "fit" in network.made_by:
        record["fit"] = network.made_by["fit"]
    learned = replace(kept[-1], title=f"{network.truth.title or 'Network'} after learning", made_by=record)
    counts = tuple(mark * schedule.relaxations // length for mark in marks)
    utilities, qualities = np.concatenate(values, axis=1)
    return Learning(schedule, counts, (network, *kept[:-1], learned), utilities, qualities, leading, provenance)


def learner_of(source: Any, field_agent: bool) -> Network:
    """The network that will learn."""
    network = load_pairwise(source, "Learning")
    if field_agent and not network.truth.fields_int.any() and not has_field_agent(network):
        raise InputError("This network has no fields to turn into an agent. Leave out --field-agent.")
    return with_field_agent(network) if field_agent else network


def _scored(network: Network, spins: np.ndarray) -> np.ndarray:
    return np.array([network.utilities(spins), yardstick(network.truth).measure(spins)])


def _by_chance(network: Network, schedule: Schedule, marks: list[int], seed: int) -> Iterator[_Stretch]:
    learner = Learner(network, schedule, random_stream(seed, 3))
    with progress.task("Learning", marks[-1]) as advance:
        for first, last in pairwise(marks):
            values = []
            for start, stop in spans(last - first, learner.batch):
                values.append(_scored(network, learner.relax(stop - start, learning=True)))
                advance(stop - start)
            yield _Stretch(np.concatenate(values, axis=1), learner.network)


def _slowly(network: Network, schedule: Schedule, marks: list[int]) -> Iterator[_Stretch]:
    total, values = schedule.drift(network.size) * schedule.relaxations, []
    with progress.task("Learning in the slow limit", marks[-1]) as advance:
        for done, (spins, basins, learned) in enumerate(slow_course(network, schedule.ties, total, marks[-1]), start=1):
            values.append(np.sum(_scored(network, spins) * basins, axis=1))
            advance(1)
            if done in marks:
                yield _Stretch(np.transpose(values), learned)
                values = []
