"""Dense associative memories (Krotov and Hopfield 2016), whose agents interact in groups larger than pairs."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from hopfield.networks.network import Network
from hopfield.networks.numbers import LARGEST_TOTAL
from mads.common.errors import InputError
from mads.common.wording import counted


@dataclass(frozen=True, eq=False, repr=False)
class DenseMemory(Network):
    """E = -sum over patterns of (p.s)^order / (order N^(order - 1)). It has no weights, fields or utilities."""

    order: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        # A flip changes the sum of powers by its margin, and so the energy by twice that many units.
        object.__setattr__(self, "unit", Fraction(1, 2 * self.order * self.size ** (self.order - 1)))

    @property
    def weights(self) -> np.ndarray:
        raise InputError(f"A memory of order {self.order} has no weights between pairs. Store with order 2 for those.")

    def margins(self, spins: np.ndarray) -> np.ndarray:
        overlaps = self._overlaps(spins)
        # An agent who agrees with a pattern lowers its overlap by 2 in switching, and any other raises it.
        if_agreeing, if_not = (overlaps**self.order - (overlaps + step) ** self.order for step in (-2, 2))
        halved = (if_agreeing - if_not) // 2
        exact_floats = len(self.patterns) * (self.size + 2) ** self.order < 2**53
        pulls = (halved @ self.patterns.astype(float if exact_floats else np.int64)).astype(np.int64)
        return (if_not + halved).sum(axis=-1, keepdims=True) + spins * pulls

    def levels(self, spins: np.ndarray) -> np.ndarray:
        return -4 * (self._overlaps(spins) ** self.order).sum(axis=-1)

    def _overlaps(self, spins: np.ndarray) -> np.ndarray:
        return (spins @ self.patterns.T.astype(float)).astype(np.int64)

    def payoffs(self, spins: np.ndarray) -> np.ndarray:
        return np.full(spins.shape, np.nan)

    def utility_of_margins(self, summed: np.ndarray) -> np.ndarray:
        return np.full(np.shape(summed), np.nan)

    def describe(self) -> str:
        return f"{counted(self.size, 'agent')}, {counted(len(self.patterns), 'pattern')} stored at order {self.order}"

    def _repr_html_(self) -> str:
        return self.describe()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DenseMemory) and self.order == other.order and super().__eq__(other)

    __hash__ = Network.__hash__


def check_order(order: int, patterns: int, size: int) -> None:
    if order > 64 or 8 * patterns * (size + 2) ** order >= LARGEST_TOTAL:
        raise InputError(
            f"At order {order}, the energies of {size} agents have too many digits to add exactly. Choose a lower one."
        )
