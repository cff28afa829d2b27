"""The energy of a dense memory, as a table of all states."""

from functools import cached_property

import numpy as np

from hopfield.common.machine import in_parallel, require_memory, spans
from hopfield.energy.flips import LEVEL, MASKS, MAX_EXACT_AGENTS, count_bits
from hopfield.energy.scan import BANDS
from hopfield.energy.search import check_listable
from hopfield.networks.dense import DenseMemory
from hopfield.networks.states import encode
from mads.common.errors import InputError
from mads.common.runtime.jit import compiled

_STATES_AT_ONCE = 2**13


@compiled
def _fill_levels(levels: np.ndarray, first: int, patterns: np.ndarray, by_distance: np.ndarray) -> None:
    for pattern in patterns:
        for k in range(len(levels)):
            levels[k] += by_distance[np.uint64(count_bits((first + k) ^ pattern))]


@compiled
def _fill_rows(rows: np.ndarray, first: int, levels: np.ndarray, size: int) -> None:
    masks = np.zeros(len(rows), np.int64)
    for agent in range(size):
        for k in range(len(rows)):
            rise = levels[np.uint64((first + k) ^ 1 << agent)] - levels[np.uint64(first + k)]
            masks[k] |= ((rise < 0) | (rise > 0) << 32) << agent
    for k in range(len(rows)):
        rows[k, LEVEL], rows[k, MASKS] = levels[first + k], masks[k]


class TabulatedEnergy:
    """With `favour_plus`, levels are doubled and each + takes off a little, which breaks every tie towards +."""

    bytes_per_state = 40

    def __init__(self, network: DenseMemory, favour_plus: bool = False) -> None:
        self.network, self._favour_plus = network, favour_plus
        self.mirror_symmetric = network.order % 2 == 0 and not favour_plus

    @cached_property
    def _levels(self) -> np.ndarray:
        size, patterns = self.network.size, encode(self.network.patterns)
        job, remedy = f"The energies of all states of {size} agents", "Try 'hopfield landscape' with --starts 10000."
        require_memory(self.bytes_per_state * 2**size, job, remedy)
        if size > MAX_EXACT_AGENTS:
            raise InputError(f"{job} are beyond the limit of {MAX_EXACT_AGENTS} agents. {remedy}")
        levels, by_distance = np.zeros(2**size, np.int64), -4 * (size - 2 * np.arange(size + 1)) ** self.network.order

        def fill(span: tuple[int, int]) -> None:
            part = levels[slice(*span)]
            _fill_levels(part, span[0], patterns, by_distance)
            if self._favour_plus:
                part += part - 4 * np.bitwise_count(np.arange(*span)).astype(np.int64)

        list(in_parallel(fill, spans(len(levels), _STATES_AT_ONCE), "Tabulating energies"))
        return levels

    @cached_property
    def flip_tables(self) -> np.ndarray:
        levels = self._levels
        tables = np.empty((1, len(levels), 2), np.int64)

        def fill(span: tuple[int, int]) -> None:
            _fill_rows(tables[0, slice(*span)], span[0], levels, self.network.size)

        list(in_parallel(fill, spans(len(levels), _STATES_AT_ONCE), "Tabulating flips"))
        return tables

    def margin(self, spins: np.ndarray, agent: int) -> np.ndarray:
        return self.network.margins(spins)[..., agent]

    def favouring_plus(self) -> "TabulatedEnergy":
        return TabulatedEnergy(self.network, favour_plus=True)

    def can_tie(self) -> bool:
        return True

    def minimum_codes(self) -> np.ndarray:
        codes = np.flatnonzero(self.flip_tables[0, :, MASKS].astype(np.uint32) == 0)
        check_listable(len(codes), "minima")
        return codes

    def lowest_level(self) -> int:
        return int(self._levels.min())

    def levels_of(self, codes: np.ndarray) -> np.ndarray:
        return self._levels[codes]

    def consecutive_levels(self, first: int, count: int) -> np.ndarray:
        return self._levels[first : first + count]

    def in_bands(self, bits: int) -> tuple[np.ndarray, np.ndarray]:
        levels = self._levels[: 2**bits]
        bands = ((levels - levels.min()) >> int(np.ptp(levels) // BANDS).bit_length()).astype(np.uint16)
        return np.argsort(bands, kind="stable").astype(np.uint32), np.bincount(bands).cumsum()
