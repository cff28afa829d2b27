"""A network over a range of temperatures."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from hopfield.common.formats import Column, capitalised, first_rows, rounded, rounded_within, share_within, steps
from hopfield.common.results import data_frame, standing
from hopfield.networks.network import Network
from hopfield.temperature.result import QUANTITIES, Thermal
from mads.common.documents.document import Block, Paragraph
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.status import Status

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class ThermalCurves(Result):
    """A network at rising temperatures. If it has learned, `before` holds its true weights at the same ones."""

    points: tuple[Thermal, ...]
    before: tuple[Thermal, ...]
    provenance: Provenance

    @property
    def network(self) -> Network:
        return self.points[0].network

    @property
    def status(self) -> Status:
        return self.points[0].status

    @property
    def method(self) -> str:
        return self.points[0].method

    @property
    def temperatures(self) -> np.ndarray:
        return np.array([point.temperature for point in self.points])

    @property
    def sides(self) -> dict[str, tuple[Thermal, ...]]:
        return {"before learning": self.before, "after learning": self.points} if self.before else {"": self.points}

    def __repr__(self) -> str:
        return f"<ThermalCurves: {self.network!r} at {len(self.points)} temperatures>"

    def summary(self) -> str:
        sentences = [_course(points, when) for when, points in self.sides.items()]
        if doubtful := [point.temperature for point in (*self.before, *self.points) if not point.converged]:
            sentences.append(f"The runs did not reach equilibrium at every temperature up to {max(doubtful):.3g}.")
        return " ".join(sentences)

    def blocks(self) -> list[Block]:
        return [Paragraph(self.summary()), *self.tables(), Paragraph(self.basis())]

    def basis(self) -> str:
        return self.points[0].basis()

    def tables(self) -> list[Block]:
        blocks = []
        for when, points in self.sides.items():
            columns: list[Column] = [("Temperature", "r", [rounded(point.temperature) for point in points])]
            for key in (
                "true_energy" if points[0].network.original else "mean_energy",
                "heat_capacity",
                "relaxation_time",
            ):
                cells = [rounded_within(getattr(point, key), point.intervals.get(key)) for point in points]
                columns.append((QUANTITIES[key], "r", cells))
            tops = [max(point.minima, key=lambda minimum: minimum.weight, default=None) for point in points]
            columns.append(("Largest weight", "r", [share_within(*top[1:]) if top else "" for top in tops]))
            blocks += first_rows(columns, len(points), when.capitalize() + "." * bool(when))
        return blocks

    def as_record(self) -> dict[str, Any]:
        found = {"temperatures": self.temperatures, "points": [point.findings_json() for point in self.points]}
        before = {"before": [point.findings_json() for point in self.before]} if self.before else {}
        return {"names": self.network.names, **found, **before, **standing(self, self.network)}

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each temperature, before and after learning."""
        return data_frame(
            {**({"when": when} if when else {}), **{key: getattr(point, key) for key in ("temperature", *QUANTITIES)}}
            for when, points in self.sides.items()
            for point in points
        )


def _course(points: tuple[Thermal, ...], when: str) -> str:
    cold, hot, parts = points[0], points[-1], []
    if cold.heat_capacity is not None:
        peak = max(points, key=lambda point: point.heat_capacity or 0)
        where = "peaks near" if peak not in (cold, hot) else "is largest at the end of the range,"
        parts.append(f"the heat capacity {where} temperature {peak.temperature:.3g}")
    if cold.relaxation_time and hot.relaxation_time:
        parts.append(
            f"the relaxation time goes from {steps(hot.relaxation_time)} steps at temperature {hot.temperature:.3g} "
            f"to {steps(cold.relaxation_time)} at {cold.temperature:.3g}"
        )
    text = ", and ".join(parts) or f"the temperature runs from {cold.temperature:.3g} to {hot.temperature:.3g}"
    return capitalised(f"{when}, {text}." if when else f"{text}.")
