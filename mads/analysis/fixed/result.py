"""Fixed points as users receive them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mads.analysis.fixed.stability import Spectrum, Status
from mads.analysis.states import ByAgent, distribution_text
from mads.common.document import Block, Bullets, Paragraph, Result, Table, counted
from mads.common.provenance import Provenance
from mads.models.model import Model

_SHOWN_AGENTS = 4
_LONGEST_FRACTION = 7  # characters
_SHOWN_CORNERS = 4
_RANKS = {"stable": 0, "neutral": 1, "unstable": 2}


@dataclass(frozen=True, eq=False)
class FixedPoint:
    """A fixed point or, if `dimension` > 0, one point of a continuum of them; its stability and `nash` are that point's.

    `status` says how the state is known, and `spectrum.status` how the verdict is. An exact point has `exact_state`.
    An exact continuum is the convex hull of `corners` [corner, action], and its Nash equilibria that of `nash_corners`.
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
            return _fractions(self.exact_state[name])
        return distribution_text(self.log_state[name])

    def place(self) -> str:
        names = self.model.names
        return ", ".join(
            [
                *(f"{name} = {self.coordinates(name)}" for name in names[:_SHOWN_AGENTS]),
                *["..."][: len(names) > _SHOWN_AGENTS],
            ]
        )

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
        )
        document = {key: getattr(self, key) for key in keys} | {"stability_status": self.spectrum.status}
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
        continua = sum(point.dimension > 0 for point in self)
        found = counted(len(self) - continua, "fixed point")
        if continua:
            found += f" and {counted(continua, 'continuum', 'continua')} of them"
        verdicts = Counter(point.stability for point in self)
        tally = ", ".join(f"{verdicts[verdict]:,} {verdict}" for verdict in _RANKS if verdicts[verdict])
        if len(self) == 1:
            tally = self[0].kind
        opening = f"There {'is' if len(self) == 1 else 'are'} exactly" if self.complete else "The search found"
        return f"{opening} {found}" + (f" ({tally})." if tally else ".")

    def to_json(self) -> dict[str, Any]:
        keys = {key: getattr(self, key) for key in ("complete", "method", "undecided", "index_sum")}
        return {**self.provenance.to_json(), **keys, "fixed_points": [point.to_json() for point in self]}

    def blocks(self, most: int | None = None) -> list[Block]:
        shown = self.fixed_points[:most]
        blocks: list[Block] = [Paragraph(f"{self.summary()} {self.method}")]
        if self.undecided:
            blocks.append(Bullets(self.undecided))
        if shown:
            blocks.append(self._table(shown))
        if sets := [_describe_set(number, point) for number, point in enumerate(shown, 1) if point.dimension]:
            blocks.append(Bullets(sets))
        return blocks

    def _table(self, shown: Sequence[FixedPoint]) -> Table:
        agents = self.model.agents[:_SHOWN_AGENTS]
        columns = {"#": [str(number) for number in range(1, len(shown) + 1)]}
        columns |= {f"{a.name} ({', '.join(a.actions)})": [p.coordinates(a.name) for p in shown] for a in agents}
        columns["Type"] = [point.kind for point in shown]
        leading = "Leading multiplier" if self.model.game.discrete else "Leading eigenvalue"
        columns[leading] = [complex_text(point.eigenvalues[0]) if len(point.eigenvalues) else "" for point in shown]
        if shown[0].nash is not None:
            columns["Nash"] = ["yes" if point.nash else "no" for point in shown]
        columns["Status"] = [
            point.status + ("" if point.spectrum.status == point.status else f", type {point.spectrum.status}")
            for point in shown
        ]
        omissions = [f"The first {len(shown)} of {len(self):,}; `mads fixed-points` lists all."] * (
            len(shown) < len(self)
        )
        omissions += [f"The first {len(agents)} agents; the JSON has all."] * (agents != self.model.agents)
        return Table(list(columns), list(zip(*columns.values(), strict=True)), " ".join(omissions), "r")


def complex_text(value: complex) -> str:
    """Four digits of a number and its conjugate."""
    real = f"{value.real + 0:.4g}".replace("inf", "∞")
    if abs(value.imag) <= 1e-7 * abs(value):
        return real
    return f"{real if value.real else ''} ± {abs(value.imag):.4g}i".lstrip()


def _rank(point: FixedPoint) -> tuple[Any, ...]:
    position = tuple(-np.round(point.state.flat, 9))
    return _RANKS[point.stability], point.nash is False, point.unstable_directions, -point.dimension, position


def _fractions(state: Sequence[Any]) -> str:
    return "(" + ", ".join(map(str, state)) + ")"


def _hull(corners: ByAgent) -> str:
    shown = range(min(len(corners.flat), _SHOWN_CORNERS))
    listed = ["[" + ", ".join(f"{name} = {_fractions(corners[name][i])}" for name in corners) + "]" for i in shown]
    if len(corners.flat) <= 2:
        return f"the point {listed[0]}" if len(listed) == 1 else f"the segment from {listed[0]} to {listed[1]}"
    more = f" and {len(corners.flat) - len(listed)} more corners" if len(corners.flat) > len(listed) else ""
    return f"the convex hull of {', '.join(listed)}{more}"


def _describe_set(number: int, point: FixedPoint) -> str:
    text = f"Number {number} is a continuum of dimension {point.dimension}"
    text += "." if point.corners is None else f": {_hull(point.corners)}."
    if point.corners is not None and point.nash_corners is not None:
        nash = {tuple(corner) for corner in point.nash_corners.flat}
        if nash == {tuple(corner) for corner in point.corners.flat}:
            text += " All its points are Nash equilibria."
        else:
            text += f" Its Nash equilibria are {_hull(point.nash_corners)}." if nash else " It has no Nash equilibrium."
    return text + " The table describes one of its points; stability can change along it."
