"""Dense and sparse matrices with a bound on each entry's error, in real or complex floats."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mads.numeric.intervals.rounding import EPSILON, PADDING, TINY


@dataclass(frozen=True)
class Enclosed:
    """Every matrix within `radius` of `middle`. Underflow is left to a margin of TINY in the final test."""

    middle: Any
    radius: Any

    @classmethod
    def exactly(cls, matrix: Any) -> "Enclosed":
        return cls(matrix, 0 * abs(matrix))

    @classmethod
    def rounded(cls, matrix: Any) -> "Enclosed":
        return cls(matrix, 2 * EPSILON * abs(matrix))

    @classmethod
    def between(cls, low: Any, high: Any) -> "Enclosed":
        return cls((low + high) / 2, (high - low) / 2 * PADDING + EPSILON * (abs(low) + abs(high)) + TINY)

    def __getitem__(self, index: Any) -> "Enclosed":
        return Enclosed(self.middle[index], self.radius[index])

    @property
    def T(self) -> "Enclosed":
        return Enclosed(self.middle.T, self.radius.T)

    def __add__(self, other: "Enclosed") -> "Enclosed":
        middle = self.middle + other.middle
        return Enclosed(middle, (self.radius + other.radius + EPSILON * abs(middle)) * PADDING)

    def __sub__(self, other: "Enclosed") -> "Enclosed":
        return self + Enclosed(-other.middle, other.radius)

    def __mul__(self, other: "Enclosed") -> "Enclosed":
        size = abs(self.middle)
        radius = (self.radius + 2 * EPSILON * size) * abs(other.middle) + (size + self.radius) * other.radius
        return Enclosed(self.middle * other.middle, radius * PADDING)

    def __matmul__(self, other: "Enclosed") -> "Enclosed":
        size = abs(self.middle)
        terms = size.shape[-1] if isinstance(size, np.ndarray) else (size != 0).sum(axis=1).max(initial=0)
        radius = (self.radius + (terms + 2) * EPSILON * size) @ abs(other.middle) + (size + self.radius) @ other.radius
        return Enclosed(self.middle @ other.middle, radius * PADDING)
