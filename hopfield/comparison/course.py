"""The landscape as learning proceeds."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from hopfield.common.results import data_frame
from hopfield.comparison.scores import Measures, NetworkJudge, judge_by
from hopfield.landscapes.basins import landscape
from hopfield.landscapes.result import Landscape
from hopfield.learning.habituation import Learning
from mads.common.arguments import takes_result
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.runtime import progress
from mads.common.status import Status, weakest

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Course(Result):
    """The landscape at each stage of a learning run, scored with the true weights."""

    learning: Learning = field(repr=False)
    landscapes: tuple[Landscape, ...] = field(repr=False)
    judge: NetworkJudge = field(repr=False)

    described_in = "hopfield.text.learning.course"
    json_keys = ("exact", "relaxations", "*series")

    @property
    def exact(self) -> bool:
        return self.landscapes[0].exact

    @property
    def relaxations(self) -> tuple[int, ...]:
        """How many came before each stage."""
        return self.learning.relaxations

    @property
    def status(self) -> Status:
        return weakest([self.learning.status, *(stage.status for stage in self.landscapes)])

    @property
    def method(self) -> str:
        return f"{self.learning.method}, and {self.landscapes[0].method}"

    @property
    def provenance(self) -> Provenance:
        return self.learning.provenance

    @cached_property
    def measures(self) -> tuple[Measures, ...]:
        return tuple(map(self.judge.measure, self.landscapes))

    @property
    def series(self) -> dict[str, tuple[float | None, ...]]:
        """Each of the `measures` by its name, stage by stage."""
        return {name: tuple(getattr(stage, name) for stage in self.measures) for name in Measures._fields}

    def lifetimes(self) -> list[int]:
        """For each attractor of the first stage, the number of stages before it is first missing."""
        present = [{frozenset(attractor.states) for attractor in stage.attractors} for stage in self.landscapes]
        keys = [frozenset(attractor.states) for attractor in self.landscapes[0].attractors]
        return [next((k for k, stage in enumerate(present) if key not in stage), len(present)) for key in keys]

    def __repr__(self) -> str:
        return f"<Course of {len(self.landscapes)} landscapes>"

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each stage."""
        stages = zip(self.learning.relaxations, self.measures, strict=True)
        return data_frame({"relaxations": done, **measures._asdict()} for done, measures in stages)


@takes_result
def follow(learning: Learning, *, update: str = "random", samples: int | None = None, seed: int = 0) -> Course:
    """The landscape at each stage that `learn(..., stages=n)` kept, under the tie rule with which it learned.

    Args:
        learning: What `learn` returned.
        update, samples, seed: As in `landscape`.
    """
    landscapes = []
    with progress.task("Landscapes along the way", len(learning.stages)) as advance:
        for network in learning.stages:
            landscapes.append(
                landscape(network, update=update, ties=learning.schedule.ties, samples=samples, seed=seed)
            )
            advance(1)
    return Course(learning, tuple(landscapes), judge_by(learning.network.truth, landscapes))
