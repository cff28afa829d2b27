"""Basins where every move lowers the energy: symmetric weights, random updates and no coin tosses.

The moves then form an acyclic graph. A state passes its probability in equal parts along its improving flips, so its
value follows from those of its uphill neighbours, and one pass from the top settles everything. The order of that
pass is only a hint: a value that is still missing is computed on the spot. So threads need no locks (at worst, two of
them store the same number), the order need not be exact, and the result depends on neither.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from hopfield.common.machine import in_parallel, spans
from hopfield.energy.flips import count_bits, flip_masks
from hopfield.energy.kinds import Energy
from mads.common.runtime.jit import compiled

BYTES_PER_STATE = 12
_STATES_AT_ONCE = 2**17
_BATCH = 128  # states whose reads of memory overlap; their work arrays still fit in the fastest cache


@compiled
def _settle(
    tables: np.ndarray, flips: np.ndarray, states: np.ndarray, start: np.ndarray, values: np.ndarray, forward: bool
) -> None:
    """Fill in `values` for `states`. NaN means missing, and the last value is a spare zero.

    Forward, a value is the probability that a state sends along each exit, or keeps if it has none. Backward, it is
    the mean of the values that its exits lead to. The time goes into waiting for memory, so states are taken in
    batches, whose reads have no branches between them and can overlap.
    """
    batch, sources, exits = np.empty(_BATCH, np.int64), np.empty(_BATCH, np.int64), np.empty(_BATCH, np.int64)
    places, totals = np.empty(_BATCH, np.uint64), np.empty(_BATCH)
    uniform_start = 1.0 if forward else 0.0
    for first in range(0, len(states), _BATCH):
        count = min(_BATCH, len(states) - first)
        for k in range(count):
            batch[k] = states[len(states) - 1 - first - k if forward else first + k]
            exits[k], losers = flip_masks(tables, batch[k])
            sources[k] = losers if forward else exits[k]
        for k in range(count):
            totals[k] = start[batch[k]] if len(start) else uniform_start
        for agent, flip in enumerate(flips):
            for k in range(count):
                places[k] = batch[k] ^ flip if sources[k] >> agent & 1 else len(values) - 1
            for k in range(count):
                totals[k] += values[places[k]]
        for k in range(count):
            if np.isnan(totals[k]):
                _settle_early(tables, flips, batch[k], start, values, forward)
            elif forward or exits[k]:
                values[batch[k]] = totals[k] / max(count_bits(exits[k]), 1)


@compiled
def _settle_early(
    tables: np.ndarray, flips: np.ndarray, first: int, start: np.ndarray, values: np.ndarray, forward: bool
) -> None:
    """Settle one state after the missing values that it needs, adding in the same order as `_settle`."""
    pending, uniform_start = [first], 1.0 if forward else 0.0
    while pending:
        state = pending[-1]
        exits, losers = flip_masks(tables, state)
        sources = losers if forward else exits
        total = start[state] if len(start) else uniform_start
        while sources and not np.isnan(total):
            neighbour = state ^ flips[trailing_zeros(sources)]
            total += values[neighbour]
            sources &= sources - 1
        if np.isnan(total):
            pending.append(neighbour)
        else:
            values[pending.pop()] = total / max(count_bits(exits), 1)


class Descent:
    """The acyclic chain of a network. If `mirrored`, it holds only the states whose last agent plays -."""

    method = "one pass down all states"
    has_loops = False

    def __init__(self, energy: Energy, ties: str, mirrored: bool) -> None:
        network = energy.network
        if ties == "plus":
            energy = energy.favouring_plus()
        bits = network.size - 1 if mirrored else network.size
        self.states = 2**bits
        self.members = energy.minimum_codes()
        self.offsets = np.arange(len(self.members) + 1)
        self._held = np.where(self.members < self.states, self.members, 2 * self.states - 1 - self.members)
        self._all_states = 2**network.size
        self._flips = 1 << np.arange(network.size)
        if mirrored:
            # Flipping the last agent leads to the mirror image of flipping all the others.
            self._flips[-1] -= 1
        self._tables = energy.flip_tables
        self._order, _ = energy.in_bands(bits)

    def basins(self, start: np.ndarray | None = None) -> tuple[np.ndarray, float]:
        """Each attractor's probability from the probabilities `start` (default: uniform), and a bound on the error."""
        values = self._pass(np.empty(0) if start is None else start, np.nan, forward=True)
        return values[self._held] / (self._all_states if start is None else 1), 0.0

    def reach(self, chosen: np.ndarray) -> np.ndarray:
        """For every state, the probability of ending in one of the `chosen` attractors (a mask)."""
        return self._pass(np.empty(0), chosen, forward=False)

    def _pass(self, start: np.ndarray, at_rest: np.ndarray | float, forward: bool) -> np.ndarray:
        values = np.full(self.states + 1, np.nan)
        values[self._held], values[-1] = at_rest, 0

        def settle(span: tuple[int, int]) -> None:
            _settle(self._tables, self._flips, self._order[slice(*span)], start, values, forward)

        pieces = spans(self.states, _STATES_AT_ONCE)
        list(in_parallel(settle, pieces[::-1] if forward else pieces, "Following every state"))
        return values[:-1]
