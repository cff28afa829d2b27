"""All that the exact analyses ask of an energy. A new kind is one class with these methods."""

from typing import Protocol

import numpy as np

from hopfield.energy.pairs import PairEnergy
from hopfield.energy.tabulated import TabulatedEnergy
from hopfield.networks.dense import DenseMemory
from hopfield.networks.network import Network, check_full


class Energy(Protocol):
    """States are codes, and levels are those of `Network.levels`. Nothing is computed until it is asked for."""

    bytes_per_state: int
    mirror_symmetric: bool

    @property
    def network(self) -> Network: ...

    @property
    def flip_tables(self) -> np.ndarray:
        """What the kernels in `flips` read."""

    def margin(self, spins: np.ndarray, agent: int) -> np.ndarray:
        """One agent's entry of `Network.margins`."""

    def favouring_plus(self) -> "Energy":
        """The energy with a field too weak to outweigh any preference, which sends every tie to +."""

    def can_tie(self) -> bool:
        """False only if no agent is indifferent in any state."""

    def minimum_codes(self) -> np.ndarray:
        """The states in which no agent gains by switching, sorted."""

    def lowest_level(self) -> int: ...

    def levels_of(self, codes: np.ndarray) -> np.ndarray: ...

    def consecutive_levels(self, first: int, count: int) -> np.ndarray:
        """`count` is a power of two that divides `first`."""

    def in_bands(self, bits: int) -> tuple[np.ndarray, np.ndarray]:
        """The first 2^`bits` states in rising bands of energy, and where each band ends."""


def energy_of(network: Network) -> Energy:
    check_full(network)
    return TabulatedEnergy(network) if isinstance(network, DenseMemory) else PairEnergy(network)
