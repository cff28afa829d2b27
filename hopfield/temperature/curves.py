"""A network over a range of temperatures."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from hopfield.common.results import NetworkResult, data_frame
from hopfield.networks.network import Network
from hopfield.temperature.result import QUANTITIES, Thermal
from mads.common.provenance import Provenance
from mads.common.results import json_fields
from mads.common.status import Status

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class ThermalCurves(NetworkResult):
    """A network at rising temperatures. If it has learned, `before` holds its true weights at the same ones."""

    network: Network
    points: tuple[Thermal, ...] = field(repr=False)
    before: tuple[Thermal, ...] = field(repr=False)
    provenance: Provenance

    described_in = "hopfield.text.temperature.curves"
    json_keys = ("names", "temperatures", "*_bare_points", "*doubts")

    @property
    def _bare_points(self) -> dict[str, list[dict[str, Any]]]:
        """For JSON: each temperature's fields, without the settings that all share."""
        return {
            key: [json_fields(point, without=(*point.inapplicable_keys, "method")) for point in points]
            for key, points in {"points": self.points, "before": self.before}.items()
            if points
        }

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

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each temperature, before and after learning."""
        rows = []
        for when, points in self.sides.items():
            side = {"when": when} if when else {}
            rows += [side | {key: getattr(point, key) for key in ("temperature", *QUANTITIES)} for point in points]
        return data_frame(rows)
