"""The landscape as learning proceeds."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from hopfield.common.formats import Column, first_rows, rounded_within, share
from hopfield.common.results import data_frame, standing
from hopfield.comparison.scores import Judge, Measures, judge_by
from hopfield.landscapes.basins import landscape
from hopfield.landscapes.result import Landscape
from hopfield.learning.habituation import Learning
from mads.common.arguments import check_result
from mads.common.documents.document import Block
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.runtime import progress
from mads.common.status import Status, weakest

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Course(Result):
    """The landscape at each stage of a learning run, scored with the true weights."""

    learning: Learning
    landscapes: tuple[Landscape, ...]
    judge: Judge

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

    def lifetimes(self) -> list[int]:
        """For each attractor of the first stage, the number of stages before it is first missing."""
        present = [{frozenset(a.states) for a in stage.attractors} for stage in self.landscapes]
        keys = [frozenset(attractor.states) for attractor in self.landscapes[0].attractors]
        return [next((k for k, stage in enumerate(present) if key not in stage), len(present)) for key in keys]

    def __repr__(self) -> str:
        return f"<Course of {len(self.landscapes)} landscapes>"

    def blocks(self) -> list[Block]:
        measures, qualities = self.measures, map(self.judge.quality, self.landscapes)
        columns: list[Column] = [
            ("Relaxations", "r", [f"{done:,}" for done in self.learning.relaxations]),
            ("Attractors", "r", [f"{m.attractors:,}" for m in measures]),
            ("Optimum's share", "r", ["" if m.optimum_share is None else share(m.optimum_share) for m in measures]),
            (f"Mean {self.judge.yardstick.name}", "r", [rounded_within(*each) if each else "" for each in qualities]),
            ("Entropy (bits)", "r", ["" if m.entropy is None else f"{m.entropy:.3f}" for m in measures]),
        ]
        return first_rows(
            columns, len(measures), f"{'Exact' if self.landscapes[0].exact else 'Sampled'} basins, in one run."
        )

    def as_record(self) -> dict[str, Any]:
        columns = dict(zip(Measures._fields, zip(*self.measures, strict=True), strict=True))
        return {
            "exact": self.landscapes[0].exact,
            "relaxations": self.learning.relaxations,
            **columns,
            **standing(self),
        }

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each stage."""
        stages = zip(self.learning.relaxations, self.measures, strict=True)
        return data_frame({"relaxations": done, **measures._asdict()} for done, measures in stages)


def follow(learning: Learning, *, update: str = "random", samples: int | None = None, seed: int = 0) -> Course:
    """The landscape at each stage that `learn(..., stages=n)` kept, under the tie rule with which it learned."""
    check_result(learning, Learning, "learn")
    landscapes = []
    with progress.task("Landscapes along the way", len(learning.stages)) as advance:
        for network in learning.stages:
            landscapes.append(
                landscape(network, update=update, ties=learning.schedule.ties, samples=samples, seed=seed)
            )
            advance(1)
    return Course(learning, tuple(landscapes), judge_by(learning.network.truth, landscapes))
