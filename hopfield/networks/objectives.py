"""What a network's energy means in the terms of the problem from which it was made."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from mads.common.errors import InputError, suggest

# Each kind of problem, and what it calls its objective.
_QUANTITIES = {"ising": "Ising energy", "qubo": "QUBO value", "symmetric-qubo": "QUBO value", "maxcut": "cut"}


def check_kind(kind: object) -> None:
    if not isinstance(kind, str) or kind not in _QUANTITIES:
        raise InputError(f"There is no kind of problem {kind!r}. {suggest(str(kind).lower(), _QUANTITIES)}")


@dataclass(frozen=True)
class Problem:
    """The objective is `offset` plus the energy, or for a cut `offset` less half the energy."""

    kind: str
    offset: Fraction

    def __post_init__(self) -> None:
        check_kind(self.kind)

    @property
    def maximised(self) -> bool:
        return self.kind == "maxcut"

    @property
    def binary(self) -> bool:
        """Whether the variables are 0 and 1, rather than spins."""
        return self.kind.endswith("qubo")

    @property
    def quantity(self) -> str:
        return _QUANTITIES[self.kind]

    def objectives(self, levels: np.ndarray, unit: Fraction) -> np.ndarray:
        """From energies of any shape, as whole multiples of `unit`. Each is rounded once, so 0 is 0."""
        distinct, places = np.unique(levels, return_inverse=True)
        step = -unit / 2 if self.maximised else unit
        return np.array([float(self.offset + level * step) for level in distinct.tolist()])[places]
