"""The range of a parameter, and the scale on which it changes the dynamics."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mads.models.game.game import Floats

_NEAREST_TO_POLE = 1e-6  # of the range; a branch needs a few steps for each further factor of 10
_ACCURACY = 1e-9  # of a located value, in units of the scale
_LISTED = 6


@dataclass(frozen=True)
class Span:
    """A range. A pole is a value at which a rate vanishes or the model stops being defined; it is never reached."""

    name: str
    low: float
    high: float
    poles: tuple[float, ...] = ()

    @property
    def width(self) -> float:
        return self.high - self.low

    @property
    def first(self) -> float:
        return self.low + self._clearance(self.low)

    @property
    def last(self) -> float:
        return self.high - self._clearance(self.high)

    def at(self, fraction: Any) -> Any:
        return self.first + fraction * (self.last - self.first)

    def scale(self, value: Any) -> Any:
        """A change in the parameter that counts as large at this value."""
        scale = np.maximum(np.abs(value), min(1.0, max(abs(self.low), abs(self.high))))
        for pole in self.poles:
            scale = np.minimum(scale, np.abs(value - pole))
        return scale

    def holds(self, value: float) -> bool:
        slack = _ACCURACY * self.scale(value)
        return bool(self.first - slack <= value <= self.last + slack)

    def graded(self, fractions: Floats) -> Floats:
        """Values that are evenly spread in units of `scale`, so geometrically towards a pole."""
        tail = np.geomspace(1e-12, 1, 400)
        values = np.unique(self.at(np.concatenate([tail, 1 - tail, np.linspace(0, 1, 2001)])))
        lengths = np.cumsum([0, *(np.diff(values) / self.scale((values[1:] + values[:-1]) / 2))])
        return np.interp(fractions * lengths[-1], lengths, values)

    def text(self, value: float, digits: int = 9) -> str:
        return "0" if abs(value) < _ACCURACY * self.scale(value) else f"{value:.{digits}g}"

    def listed(self, values: Iterable[float]) -> str:
        """The first few, as "alpha = 0.1, 0.2"."""
        texts = list(dict.fromkeys(self.text(value, 6) for value in sorted(values)))
        shown = texts if len(texts) <= _LISTED else [*texts[:_LISTED], "..."]
        return f"{self.name} = {', '.join(shown)}"

    def is_at_an_end(self, value: float) -> bool:
        return min(abs(value - self.first), abs(value - self.last)) < 1e-9 * self.width

    def as_record(self) -> dict[str, Any]:
        return {"name": self.name, "low": self.low, "high": self.high, "followed": [self.first, self.last]}

    def _clearance(self, end: float) -> float:
        return _NEAREST_TO_POLE * min(self.width, max(1.0, abs(end))) if end in self.poles else 0.0
