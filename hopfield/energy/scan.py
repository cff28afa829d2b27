"""Scan the energies of all states of a symmetric network, and order the states by them."""

import numpy as np
from numba import int64

from hopfield.common.machine import in_parallel, spans
from hopfield.networks.network import Network
from mads.common.runtime.jit import compiled

_BLOCK_BITS = 10  # the low agents, whose 2^10 joint choices are filled in together
_BLOCKS_AT_ONCE = 2**11
BANDS = 4096  # of energy, into which a counting sort files the states


@compiled
def _level_among(weights_int: np.ndarray, fields_int: np.ndarray, state: int, first: int, last: int) -> int:
    """The energy, in half units, of the agents first to last - 1 among themselves."""
    level = 0
    for i in range(first, last):
        field = fields_int[i]
        for j in range(first, i):
            field += weights_int[i, j] * (2 * (state >> j & 1) - 1)
        level -= 2 * field * (2 * (state >> i & 1) - 1)
    return level


@compiled
def _inner_levels(weights_int: np.ndarray, fields_int: np.ndarray, bits: int) -> np.ndarray:
    inner = np.empty(1 << bits, np.int64)
    for low in range(1 << bits):
        inner[low] = _level_among(weights_int, fields_int, low, int64(0), bits)
    return inner


@compiled
def _fill_block(
    weights_int: np.ndarray, fields_int: np.ndarray, bits: int, base: int, inner: np.ndarray, levels: np.ndarray
) -> None:
    """The levels of the 2^bits states from `base` on, given those of the low agents among themselves."""
    levels[0] = _level_among(weights_int, fields_int, base, bits, len(fields_int))
    pulls = np.zeros(bits, np.int64)  # what the high agents add to each low agent's local field
    for i in range(bits):
        for j in range(bits, len(fields_int)):
            pulls[i] += weights_int[i, j] * (2 * (base >> j & 1) - 1)
        levels[0] += 2 * pulls[i]
    # Each low agent in turn doubles the table: the same states again, with that agent at +.
    for i in range(bits):
        for low in range(1 << i):
            levels[np.uint64(low + (1 << i))] = levels[low] - 4 * pulls[i]
    for low in range(1 << bits):
        levels[low] += inner[low]


@compiled
def _fill_blocks(weights_int: np.ndarray, fields_int: np.ndarray, bits: int, first: int, levels: np.ndarray) -> None:
    inner = _inner_levels(weights_int, fields_int, bits)
    for block in range(len(levels)):
        _fill_block(weights_int, fields_int, bits, (first + block) << bits, inner, levels[block])


@compiled
def _scan(
    weights_int: np.ndarray,
    fields_int: np.ndarray,
    bits: int,
    blocks: tuple[int, int],
    bands: tuple[int, int],
    cursors: np.ndarray,
    order: np.ndarray,
) -> tuple[int, int]:
    """Return the lowest and highest level in some blocks of 2^bits consecutive states.

    Given `cursors`, also count the states of each energy band, and given `order` too, file them there.
    """
    bottom, shift = bands
    inner, levels = _inner_levels(weights_int, fields_int, bits), np.empty(1 << bits, np.int64)
    lowest, highest = 2**62, -(2**62)
    for block in range(*blocks):
        base = block << bits
        _fill_block(weights_int, fields_int, bits, base, inner, levels)
        for low in range(1 << bits):
            lowest, highest = min(lowest, levels[low]), max(highest, levels[low])
        if not len(cursors):
            continue
        for low in range(1 << bits):
            band = np.uint64((levels[low] - bottom) >> shift)
            if len(order):
                order[cursors[band]] = base + low
            cursors[band] += 1
    return lowest, highest


class EnergyScan:
    """The first 2^`bits` states of a symmetric network. One bit fewer than agents gives one of each mirror pair."""

    def __init__(self, network: Network, bits: int) -> None:
        self._network, self._bits = network, bits
        self._block_bits = min(_BLOCK_BITS, bits)
        self._pieces = spans(2 ** (bits - self._block_bits), _BLOCKS_AT_ONCE)
        extremes = self._run((0, 0), np.empty((len(self._pieces), 0), np.int64), np.empty(0, np.uint32))
        self.lowest, self.highest = min(low for low, _ in extremes), max(high for _, high in extremes)

    def _run(self, bands: tuple[int, int], cursors: np.ndarray, order: np.ndarray) -> list[tuple[int, int]]:
        def scan(piece: int) -> tuple[int, int]:
            weights_int, fields_int = self._network.weights_int, self._network.fields_int
            return _scan(weights_int, fields_int, self._block_bits, self._pieces[piece], bands, cursors[piece], order)

        return list(in_parallel(scan, range(len(self._pieces)), "Scanning energies"))

    def in_bands(self) -> tuple[np.ndarray, np.ndarray]:
        """The states' codes in rising bands of energy, by a counting sort, and where each band ends."""
        shift = ((self.highest - self.lowest) // BANDS).bit_length()
        counts = np.zeros((len(self._pieces), ((self.highest - self.lowest) >> shift) + 1), np.int64)
        self._run((self.lowest, shift), counts, np.empty(0, np.uint32))
        ends = counts.T.cumsum().reshape(counts.T.shape).T
        order = np.empty(2**self._bits, np.uint32)
        self._run((self.lowest, shift), np.ascontiguousarray(ends - counts), order)
        return order, ends[-1]


def consecutive_levels(network: Network, first: int, count: int) -> np.ndarray:
    """The levels of `count` states from `first` on. `count` is a power of two that divides `first`."""
    bits = min(_BLOCK_BITS, count.bit_length() - 1)
    levels = np.empty((count >> bits, 1 << bits), np.int64)
    _fill_blocks(network.weights_int, network.fields_int, bits, first >> bits, levels)
    return levels.ravel()
