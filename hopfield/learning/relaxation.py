"""Relaxations from random states, during which agents may learn."""

from dataclasses import replace

import numpy as np

from hopfield.learning.plasticity import teach
from hopfield.learning.schedule import Schedule
from hopfield.learning.units import shared_unit
from hopfield.networks.network import Network
from hopfield.updates.rules import TIES
from hopfield.updates.single_run import flip, set_local_fields, switches, update_at_random
from mads.common.runtime.jit import compiled

_WORK_AT_ONCE, _LONGEST_WAIT = 2**24, 2**21


@compiled
def _relax(
    columns: np.ndarray,
    fields_int: np.ndarray,
    ends: np.ndarray,
    left: int,
    moving: tuple[int, int],
    learning: tuple[float, int, bool, bool],
    stream: np.random.Generator,
) -> tuple[int, int]:
    """Fill each row of `ends` with the last state of a relaxation. Only the updates that teach are drawn singly.

    Pauses for Ctrl-C, and returns the rows finished and the updates left in the next. The first row has `left`.
    """
    (updates, ties), (probability, increment, mutual, at_end) = moving, learning
    size, work = len(fields_int), 0
    local_fields = np.empty(size, np.int64)
    for row, spins in enumerate(ends):
        for agent in range(size if left == updates else 0):
            spins[agent] = 2 * (stream.random() < 0.5) - 1
        set_local_fields(columns, fields_int, spins, local_fields)
        while left > 0:
            if work > _WORK_AT_ONCE and left < updates:
                return row, left
            wait = stream.standard_exponential() / -np.log1p(-probability) if probability > 0 else np.inf
            # Waiting has no memory, so a long wait can be cut short and drawn again.
            span = min(left, _LONGEST_WAIT)
            quiet = int(min(wait, span))
            update_at_random(columns, spins, local_fields, ties, quiet, stream)
            left, work = left - quiet, work + quiet + size
            if quiet < span:
                left, agent = left - 1, int(stream.random() * size)
                if switches(spins[agent], local_fields[agent], ties, stream):
                    flip(columns, spins, local_fields, agent)
                teach(columns, spins, local_fields, agent, increment, mutual)
        for agent in range(size if at_end else 0):
            teach(columns, spins, local_fields, agent, increment, not at_end)
        left = updates
    return len(ends), left


class Learner:
    """A network whose perceived weights change as it relaxes."""

    def __init__(self, network: Network, schedule: Schedule, stream: np.random.Generator) -> None:
        self._start, self._schedule, self._stream = network, schedule, stream
        self._unit, factor, self._increment = shared_unit(network, schedule.step, schedule.growth(network.size))
        self._columns, self._fields_int = (
            np.ascontiguousarray(network.weights_int.T * factor),
            network.fields_int * factor,
        )
        self._moving = schedule.updates(network.size), TIES.index(schedule.ties)

    @property
    def network(self) -> Network:
        """The perceived weights as they are now."""
        start = self._start
        return replace(
            start,
            stored_weights=self._columns.T.copy(),
            fields_int=self._fields_int,
            unit=self._unit,
            original=start.truth,
        )

    @property
    def updates(self) -> int:
        """The length of a relaxation."""
        return self._moving[0]

    @property
    def batch(self) -> int:
        """How many relaxations take a moment at worst."""
        updates, size = self.updates, self._start.size
        return max(1, int(10**8 / (updates * (4 + self._schedule.probability * size) + size**2)))

    def relax(self, count: int, learning: bool) -> np.ndarray:
        """The end states [relaxation, agent] of `count` relaxations."""
        details = self._schedule.details
        lessons = self._schedule.probability * learning, self._increment, details.mutual, details.at_end and learning
        ends = np.empty((count, self._start.size), np.int8)
        done, left = 0, self.updates
        while done < count:
            rows, left = _relax(self._columns, self._fields_int, ends[done:], left, self._moving, lessons, self._stream)
            done += rows
        return ends

    def trace(self, updates: np.ndarray) -> np.ndarray:
        """The states of one relaxation without learning, after each of the rising numbers of `updates`."""
        spins = self._stream.choice(np.array([-1, 1], np.int8), self._start.size)
        local_fields, states = np.empty(len(spins), np.int64), []
        set_local_fields(self._columns, self._fields_int, spins, local_fields)
        for gap in np.diff(updates, prepend=0):
            update_at_random(self._columns, spins, local_fields, self._moving[1], gap, self._stream)
            states.append(spins.copy())
        return np.array(states)
