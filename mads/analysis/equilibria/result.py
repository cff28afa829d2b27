"""The list of fixed points, as users receive it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mads.analysis.convergence.result import Convergence
from mads.analysis.convergence.theorems import prove_convergence
from mads.analysis.equilibria.point import FixedPoint
from mads.analysis.states.by_agent import observables
from mads.analysis.states.refinement import Discretised, Shown
from mads.common.provenance import Provenance
from mads.common.status import Hypothesis, Status, weakest
from mads.models.spec.model import Model

if TYPE_CHECKING:
    import pandas

_RANKS = {"stable": 0, "neutral": 1, "undecided": 1, "unstable": 2}


@dataclass(frozen=True, eq=False)
class FixedPoints(Discretised):
    """A sequence of fixed points, stable ones first.

    `complete` is true only when it is proved that none is missing, within the `hypotheses`. `method` says how they were
    found, and `undecided` what stands in the way of a proof. For continuous actions, `discretisation` says whether a
    finer grid confirms the points.
    """

    model: Model
    fixed_points: tuple[FixedPoint, ...]
    complete: bool
    method: str
    undecided: tuple[str, ...]
    provenance: Provenance
    hypotheses: tuple[Hypothesis, ...] = ()
    json_keys = ("index_sum", "convergence", "convergence_proof")
    described_in = "mads.present.text.fixed_points"

    def __post_init__(self) -> None:
        vars(self).update(fixed_points=tuple(sorted(self.fixed_points, key=_rank)))

    def __iter__(self) -> Iterator[FixedPoint]:
        return iter(self.fixed_points)

    def states_shown(self) -> Iterator[Shown]:
        return (Shown(point.log_state.flat) for point in self)

    def __len__(self) -> int:
        return len(self.fixed_points)

    def __getitem__(self, position: int) -> FixedPoint:
        return self.fixed_points[position]

    @property
    def status(self) -> Status:
        """Of the list as a whole, with its verdicts."""
        statuses = [status for point in self for status in (point.status, point.spectrum.status)]
        return weakest([Status.exact, *statuses]) if self.complete else Status.numerical

    @property
    def index_sum(self) -> int | None:
        """The sum of the interior points' indices, which is 1 if none is missing. None where that does not apply."""
        indices = [point.spectrum.index for point in self if point.interior]
        if None in indices or self.model.variables:
            return None
        if any(learner.memory_loss == 0 for learner in set(self.model.evaluated.learners)):
            return None
        return sum(index for index in indices if index)

    @cached_property
    def convergence_proof(self) -> Convergence | None:
        """Why every orbit converges, if that is proved."""
        proof = prove_convergence(self.model)
        return proof and proof.given(self.fixed_points, self.complete)

    @property
    def convergence(self) -> str | None:
        """What is proved: "unique", that every interior orbit goes to the one fixed point, or "fixed-points", that
        every orbit approaches the set of them."""
        return self.convergence_proof.verdict if self.convergence_proof else None

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each fixed point, with a column `agent[action]` for each probability, and for each variable."""
        import pandas

        keys = ("stability", "kind", "unstable_directions", "dimension", "interior", "nash", "status")
        logs = np.reshape([point.log_state.flat for point in self], (-1, self.model.game.size))
        states = pandas.DataFrame(observables(self.model, logs))
        return states.assign(**{key: [getattr(point, key) for point in self] for key in keys})


def _rank(point: FixedPoint) -> tuple[Any, ...]:
    position = (-np.round(point.state.flat, 9)).tolist()
    return _RANKS[point.stability], point.nash is False, point.unstable_directions, -point.dimension, position
