"""The list of fixed points, as users receive it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mads.analysis.equilibria import wording
from mads.analysis.equilibria.point import FixedPoint
from mads.analysis.states.by_agent import SHOWN_AGENTS, observables
from mads.analysis.states.refinement import Discretisation
from mads.common.documents.document import Block, Bullets, Paragraph, Table
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.status import Status, weakest
from mads.models.spec.model import Model

if TYPE_CHECKING:
    import pandas

    from mads.analysis.convergence.result import Convergence

_SHOWN_POINTS = 300
_VERDICTS = {True: "yes", False: "no", None: "undecided"}
_RANKS = {"stable": 0, "neutral": 1, "unstable": 2}


@dataclass(frozen=True, eq=False)
class FixedPoints(Result):
    """A sequence of fixed points, stable ones first.

    `complete` is true only when it is proved that none is missing. `method` says how they were found, and `undecided`
    what stands in the way of a proof.
    """

    model: Model
    fixed_points: tuple[FixedPoint, ...]
    complete: bool
    method: str
    undecided: tuple[str, ...]
    provenance: Provenance

    def __post_init__(self) -> None:
        vars(self).update(fixed_points=tuple(sorted(self.fixed_points, key=_rank)))

    def __iter__(self) -> Iterator[FixedPoint]:
        return iter(self.fixed_points)

    def __len__(self) -> int:
        return len(self.fixed_points)

    def __getitem__(self, position: int) -> FixedPoint:
        return self.fixed_points[position]

    @property
    def status(self) -> Status:
        """Of the list as a whole, with its verdicts."""
        statuses = [own for point in self for own in (point.status, point.spectrum.status)]
        return weakest([Status.exact, *statuses]) if self.complete else Status.numerical

    @property
    def index_sum(self) -> int | None:
        """The sum of the interior points' indices, which is 1 if none is missing. None where that does not apply."""
        indices = [point.spectrum.index for point in self if point.interior]
        if None in indices or any(own.memory_loss == 0 for own in set(self.model.evaluated.learners)):
            return None
        return sum(index for index in indices if index)

    @cached_property
    def discretisation(self) -> Discretisation | None:
        """For continuous actions: how far the points and their leading eigenvalues move on a finer grid."""
        from mads.analysis.equilibria.densities import discretisation_of

        return discretisation_of(self) if self.model.grids else None

    @cached_property
    def convergence_proof(self) -> "Convergence | None":
        """Why every orbit converges, if that is proved."""
        from mads.analysis.convergence.theorems import prove_convergence

        proof = prove_convergence(self.model)
        return proof and proof.given(self.fixed_points, self.complete)

    @property
    def convergence(self) -> str | None:
        """What is proved: "unique", that every interior orbit goes to the one fixed point, or "fixed-points", that
        every orbit approaches the set of them."""
        return self.convergence_proof.kind if self.convergence_proof else None

    def summary(self) -> str:
        """How many there are, and how stable."""
        return wording.summary(self.fixed_points, self.complete)

    def findings(self) -> list[str]:
        """The summary with a word on whether the list is whole; then, at alpha = 0, the Nash equilibria."""
        doubt = "Others may exist." if len(self) else "That does not show that there is none."
        proof = (
            f"It is proved that none is missing{' on the grid' * bool(self.model.grids)}." if self.complete else doubt
        )
        return [f"{self.summary()} {proof}", *wording.equilibria(self.fixed_points)]

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each fixed point, with a column `agent[action]` for each probability, and for each variable."""
        import pandas

        keys = ("stability", "kind", "unstable_directions", "dimension", "interior", "nash", "status")
        logs = np.reshape([point.log_state.flat for point in self], (-1, self.model.game.size))
        states = pandas.DataFrame(observables(self.model, logs))
        return states.assign(**{key: [getattr(point, key) for point in self] for key in keys})

    def as_record(self) -> dict[str, Any]:
        proof = self.convergence_proof and self.convergence_proof.as_record()
        more = {"index_sum": self.index_sum, "convergence": self.convergence, "convergence_proof": proof}
        grid = self.discretisation and self.discretisation._asdict()
        return {**super().as_record(), **more, "discretisation": grid}

    def blocks(self, most: int | None = _SHOWN_POINTS) -> list[Block]:
        shown = self.fixed_points[:most]
        reason = [self.convergence_proof.reason] if self.convergence_proof else []
        blocks: list[Block] = [Paragraph(" ".join([*self.findings(), *reason, self.method]))]
        if self.discretisation:
            blocks.append(Paragraph(self.discretisation.sentence()))
        if self.undecided:
            blocks.append(Bullets(self.undecided))
        if shown:
            blocks.append(self._table(shown))
        if sets := [wording.continuum(number, point) for number, point in enumerate(shown, 1) if point.dimension]:
            blocks.append(Paragraph("The table describes one point of each continuum; stability can change along it."))
            blocks.append(Bullets(sets))
        return blocks

    def _table(self, shown: Sequence[FixedPoint]) -> Table:
        cells = [point.cells() for point in shown]
        agents = sum(agent.heading in cells[0] for agent in self.model.agents[: len(cells[0])])
        columns = {"#": [str(number) for number in range(1, len(shown) + 1)]}
        columns |= {heading: [own[heading] for own in cells] for heading in cells[0]}
        if any(point.strategies for point in shown):
            columns["Strategies"] = [" and ".join(dict.fromkeys(point.strategies.values())) for point in shown]
        for state in (
            self.model.states.names[:SHOWN_AGENTS] if self.model.states and not self.model.states.is_memory else ()
        ):
            columns[f"Time in {state}"] = [f"{point.time_in_states[state]:.1%}" for point in shown]
        columns["Type"] = [point.kind for point in shown]
        leading = "Leading multiplier" if self.model.game.discrete else "Leading eigenvalue"
        columns[leading] = [complex_text(point.eigenvalues[0]) if len(point.eigenvalues) else "" for point in shown]
        if any(point.nash is not None for point in shown):
            columns["Nash"] = [_VERDICTS[point.nash] for point in shown]
        if any(point.ess is not None for point in shown):
            columns["ESS"] = [_VERDICTS[point.ess] for point in shown]
        if all(point.status == point.spectrum.status for point in shown):
            columns["Status"] = [point.status for point in shown]
        else:
            columns["Position is"] = [point.status for point in shown]
            columns["Stability is"] = [point.spectrum.status for point in shown]
        omissions = [f"The first {len(shown)} of {len(self):,}; the JSON has all."] * (len(shown) < len(self))
        omissions += [f"The first {agents} agents; the JSON has all."] * (agents < len(self.model.agents))
        omissions += ["Only the leading eigenvalues were computed."] * any(p.spectrum.omitted for p in shown)
        return Table(list(columns), list(zip(*columns.values(), strict=True)), " ".join(omissions), "r")


def complex_text(value: complex) -> str:
    """Four digits of a number and its conjugate."""
    if np.isnan(value):
        return "undecided"
    real = f"{value.real + 0:.4g}".replace("inf", "∞")
    if abs(value.imag) <= 1e-7 * abs(value):
        return real
    return f"{real if value.real else ''} ± {abs(value.imag):.4g}i".lstrip()


def _rank(point: FixedPoint) -> tuple[Any, ...]:
    position = (-np.round(point.state.flat, 9)).tolist()
    return _RANKS[point.stability], point.nash is False, point.unstable_directions, -point.dimension, position
