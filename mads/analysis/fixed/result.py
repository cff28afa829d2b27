"""Fixed points as users receive them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mads.analysis.fixed import wording
from mads.analysis.fixed.stability import Spectrum, Status
from mads.analysis.states import ByAgent, distribution_text
from mads.common.document import Block, Bullets, Paragraph, Result, Table
from mads.common.provenance import Provenance
from mads.models.model import Model

if TYPE_CHECKING:
    import pandas

_SHOWN_POINTS = 300
_LONGEST_FRACTION = 7  # characters
_RANKS = {"stable": 0, "neutral": 1, "unstable": 2}


@dataclass(frozen=True, eq=False)
class FixedPoint:
    """A fixed point or, if `dimension` > 0, one point of a continuum; stability and `nash` are then that point's.

    `status` says how the state is known, and `spectrum.status` how the verdict is. An exact point has `exact_state`,
    and a proved one a bound `error` on each entry of `log_state`. A flat continuum is the convex hull of `corners`
    [corner, action], and its Nash equilibria that of `nash_corners`. A curved one is where `equations` hold in its
    face.
    """

    model: Model
    log_state: ByAgent
    spectrum: Spectrum
    status: Status
    nash: bool | None = None
    dimension: int = 0
    exact_state: ByAgent | None = None
    corners: ByAgent | None = None
    nash_corners: ByAgent | None = None
    equations: tuple[str, ...] = ()
    error: float | None = None

    @cached_property
    def state(self) -> ByAgent:
        exact = self.exact_state
        return ByAgent(self.model, np.exp(self.log_state.flat) if exact is None else exact.flat.astype(float))

    @property
    def interior(self) -> bool:
        return bool(np.isfinite(self.log_state.flat).all())

    @property
    def eigenvalues(self) -> NDArray[np.complex128]:
        return self.spectrum.values

    @property
    def unstable_directions(self) -> int:
        return self.spectrum.unstable_directions

    @property
    def stability(self) -> str:
        return self.spectrum.stability

    @property
    def kind(self) -> str:
        return self.spectrum.kind(self.dimension)

    def __repr__(self) -> str:
        return f"<{self.kind} at {self.place()}>"

    def coordinates(self, name: str) -> str:
        """An agent's probabilities as text: as fractions where those are exact and short."""
        if self.exact_state is not None and max(len(str(x)) for x in self.exact_state[name]) <= _LONGEST_FRACTION:
            return wording.fractions(self.exact_state[name])
        return distribution_text(self.log_state[name])

    def place(self) -> str:
        return wording.place(self.model, self.coordinates)

    def to_json(self) -> dict[str, Any]:
        keys = (
            "state",
            "log_state",
            "interior",
            "dimension",
            "eigenvalues",
            "unstable_directions",
            "stability",
            "kind",
            "status",
            "error",
        )
        document = {key: getattr(self, key) for key in keys} | {
            "stability_status": self.spectrum.status,
            "eigenvalue_error": self.spectrum.error,
            "omitted_eigenvalues": self.spectrum.omitted,
        }
        if self.equations:
            document["equations"] = self.equations
        if self.nash is not None:
            document["nash"] = self.nash
        for key in ("exact_state", "corners", "nash_corners"):
            if (exact := getattr(self, key)) is not None:
                document[key] = {name: fractions.astype(str) for name, fractions in exact.items()}
        return document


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
    def index_sum(self) -> int | None:
        """The sum of the interior points' indices, which is 1 if none is missing. None where that does not apply."""
        indices = [point.spectrum.index for point in self if point.interior]
        if None in indices or any(alpha == 0 for alpha in self.model.evaluated.alpha):
            return None
        return sum(index for index in indices if index)

    def summary(self) -> str:
        """How many there are, and how stable."""
        return wording.summary(self)

    def findings(self) -> list[str]:
        """The summary with a word on whether the list is whole; then, at alpha = 0, the Nash equilibria."""
        doubt = "Others may exist." if len(self) else "That does not show that there is none."
        proof = "It is proved that none is missing." if self.complete else doubt
        return [f"{self.summary()} {proof}", *wording.equilibria(self)]

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each fixed point, with a column `agent[action]` for each probability."""
        import pandas

        names = list(self.model.labels)
        keys = ("stability", "kind", "unstable_directions", "dimension", "interior", "nash", "status")
        states = pandas.DataFrame(np.reshape([point.state.flat for point in self], (-1, len(names))), columns=names)
        return states.assign(**{key: [getattr(point, key) for point in self] for key in keys})

    def to_json(self) -> dict[str, Any]:
        keys = {key: getattr(self, key) for key in ("complete", "method", "undecided", "index_sum")}
        return {**self.provenance.to_json(), **keys, "fixed_points": [point.to_json() for point in self]}

    def blocks(self, most: int | None = _SHOWN_POINTS) -> list[Block]:
        shown = self.fixed_points[:most]
        blocks: list[Block] = [Paragraph(" ".join([*self.findings(), self.method]))]
        if self.undecided:
            blocks.append(Bullets(self.undecided))
        if shown:
            blocks.append(self._table(shown))
        if sets := [wording.continuum(number, point) for number, point in enumerate(shown, 1) if point.dimension]:
            blocks.append(Paragraph("The table describes one point of each continuum; stability can change along it."))
            blocks.append(Bullets(sets))
        return blocks

    def _table(self, shown: Sequence[FixedPoint]) -> Table:
        agents = self.model.agents[: wording.SHOWN_AGENTS]
        columns = {"#": [str(number) for number in range(1, len(shown) + 1)]}
        columns |= {a.heading: [p.coordinates(a.name) for p in shown] for a in agents}
        columns["Type"] = [point.kind for point in shown]
        leading = "Leading multiplier" if self.model.game.discrete else "Leading eigenvalue"
        columns[leading] = [complex_text(point.eigenvalues[0]) if len(point.eigenvalues) else "" for point in shown]
        if shown[0].nash is not None:
            columns["Nash"] = ["yes" if point.nash else "no" for point in shown]
        columns["Status"] = [
            point.status + ("" if point.spectrum.status == point.status else f", type {point.spectrum.status}")
            for point in shown
        ]
        omissions = [f"The first {len(shown)} of {len(self):,}; the JSON has all."] * (len(shown) < len(self))
        omissions += [f"The first {len(agents)} agents; the JSON has all."] * (agents != self.model.agents)
        omissions += ["Only the leading eigenvalues were computed."] * any(p.spectrum.omitted for p in shown)
        return Table(list(columns), list(zip(*columns.values(), strict=True)), " ".join(omissions), "r")


def complex_text(value: complex) -> str:
    """Four digits of a number and its conjugate."""
    real = f"{value.real + 0:.4g}".replace("inf", "∞")
    if abs(value.imag) <= 1e-7 * abs(value):
        return real
    return f"{real if value.real else ''} ± {abs(value.imag):.4g}i".lstrip()


def _rank(point: FixedPoint) -> tuple[Any, ...]:
    position = (-np.round(point.state.flat, 9)).tolist()
    return _RANKS[point.stability], point.nash is False, point.unstable_directions, -point.dimension, position
