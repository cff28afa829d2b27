"""One prediction against one measurement."""

from dataclasses import dataclass

from mads.common.results import Record

TIGHT = 1e-13  # the tolerance of the compiled integrators in a measurement
MAX_SIZE = 300  # entries of a state, for a check that needs a dense Jacobian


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

    def if_telling(self, size: float | None = None) -> "Check | Skipped":
        """A pass counts only if the tolerance is at most half the `size` of the effect, by default the prediction."""
        size = abs(self.predicted if size is None else size)
        if self.passed and not self.tolerance <= size / 2:
            return Skipped(self.name, f"The measurement is only good to {self.tolerance:.1g}, which cannot tell.")
        return self


@dataclass(frozen=True)
class Skipped:
    """A prediction that applies to the model but could not be tested. It is shown, and counts neither way."""

    name: str
    reason: str


Outcome = Check | Skipped
