"""One prediction against one measurement."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Check:
    """`tolerance` is absolute. `method` is a sentence that says what was predicted, and how it was measured."""

    name: str
    predicted: float
    measured: float
    tolerance: float
    method: str

    @property
    def passed(self) -> bool:
        return bool(abs(self.measured - self.predicted) <= self.tolerance)  # false for NaN

    def as_record(self) -> dict[str, Any]:
        return {**vars(self), "passed": self.passed}


@dataclass(frozen=True)
class Skipped:
    """A prediction that applies to the model but could not be tested. It is shown, and counts neither way."""

    name: str
    reason: str
