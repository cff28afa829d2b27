"""The energy of weights between pairs, which is never tabulated."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from numba import int64

from hopfield.energy.flips import margin
from hopfield.energy.scan import EnergyScan, consecutive_levels
from hopfield.energy.search import minimum_codes
from hopfield.networks.near_ties import can_cancel
from hopfield.networks.network import Network
from hopfield.networks.states import decode
from mads.common.runtime.jit import compiled


@compiled
def _levels_of(tables: np.ndarray, fields: np.ndarray, states: np.ndarray) -> np.ndarray:
    levels = np.zeros(len(states), np.int64)
    for k, state in enumerate(states):
        for agent, field in enumerate(fields):
            levels[k] -= margin(tables, int64(state), agent) + (field if state >> agent & 1 else -field)
    return levels


class PairEnergy:
    """Flips cost what they do even where the weights are asymmetric, but levels then mean nothing."""

    bytes_per_state = 0

    def __init__(self, network: Network) -> None:
        self.network = network
        self.mirror_symmetric = not network.fields_int.any()

    @cached_property
    def flip_tables(self) -> np.ndarray:
        size, width = self.network.size, -(-self.network.size // 3)
        # The agent axis is padded to a multiple of 16, so that loops over it vectorise with no remainder.
        columns = np.zeros((3 * width, -(-size // 16) * 16), dtype=np.int64)
        columns[:size, :size] = self.network.weights_int.T
        tables = decode(np.arange(2**width), width) @ columns.reshape(3, width, -1)
        tables[2, :, :size] += self.network.fields_int
        return tables

    def margin(self, spins: np.ndarray, agent: int) -> np.ndarray:
        return spins[..., agent] * (spins @ self.network.weights_int[agent] + self.network.fields_int[agent])

    def favouring_plus(self) -> "PairEnergy":
        network, doubled = self.network, 2 * self.network.weights_int
        return PairEnergy(replace(network, stored_weights=doubled, fields_int=2 * network.fields_int + 1))

    def can_tie(self) -> bool:
        rows = zip(self.network.weights_int, self.network.fields_int, strict=True)
        return any(can_cancel(row[row != 0], field, noise=0) for row, field in rows)

    def minimum_codes(self) -> np.ndarray:
        return minimum_codes(self.network)

    def lowest_level(self) -> int:
        return EnergyScan(self.network, self.network.size - self.mirror_symmetric).lowest

    def levels_of(self, codes: np.ndarray) -> np.ndarray:
        return _levels_of(self.flip_tables, self.network.fields_int, codes)

    def consecutive_levels(self, first: int, count: int) -> np.ndarray:
        return consecutive_levels(self.network, first, count)

    def in_bands(self, bits: int) -> tuple[np.ndarray, np.ndarray]:
        return EnergyScan(self.network, bits).in_bands()
