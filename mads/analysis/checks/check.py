"""One prediction against one measurement."""

from dataclasses import dataclass

from mads.common.results import Record


@dataclass(frozen=True)
class Check(Record):
    """`tolerance` is absolute. `method` is a sentence that says what was predicted, and how it was measured."""

    name: str
    predicted: float
    measured: float
    tolerance: float
    method: str
    json_keys = ("passed",)

    @property
    def passed(self) -> bool:
        return bool(abs(self.measured - self.predicted) <= self.tolerance)  # false for NaN


@dataclass(frozen=True)
class Skipped:
    """A prediction that applies to the model but could not be tested. It is shown, and counts neither way."""

    name: str
    reason: str
