"""Relaxations from random states, during which agents may learn."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hopfield.common.machine import spans
from hopfield.learning.plasticity import teach
from hopfield.learning.schedule import Schedule
from hopfield.learning.units import shared_unit
from hopfield.networks.matrices import as_array, largest_size
from hopfield.networks.network import Network, check_full
from hopfield.updates.rules import TIES
from hopfield.updates.single_run import flip, set_local_fields, switches, update_at_random
from mads.common.runtime.jit import compiled

_WORK_AT_ONCE = 2**24  # turns and changed weights, after which a kernel pauses for Ctrl-C
_LONGEST_WAIT = 2**21  # turns without a lesson that are taken in one go
_WORK_IN_A_BATCH = 10**8  # about a tenth of a second
# The types of weights and of local fields, narrowest first. Each pair is compiled by itself, so they are few.
_INTEGER_TYPES = ((np.int16, np.int32), (np.int32, np.int64), (np.int64, np.int64))


class _Lessons(NamedTuple):
    """As in `Protocol`, with the rate in the weights' units."""

    rate: int
    probability: float = 0.0
    mutual: bool = False
    at_end: bool = False


@compiled
def _relax(
    columns: np.ndarray,
    fields: np.ndarray,
    ends: np.ndarray,
    left: int,
    moving: tuple[int, int],
    lessons: _Lessons,
    stream: np.random.Generator,
) -> tuple[int, int]:
    """Fill each row of `ends` with the last state of a relaxation. Only the turns that teach are drawn singly.

    Pauses for Ctrl-C, and returns the rows finished and the turns left in the next. The first row has `left`.
    """
    updates, ties = moving
    size, work = len(columns), 0
    local_fields = np.empty(size, fields.dtype)
    for row, spins in enumerate(ends):
        if left == updates:
            for agent in range(size):
                spins[agent] = 2 * (stream.random() < 0.5) - 1
        set_local_fields(columns, fields, spins, local_fields)
        while left > 0:
            if work > _WORK_AT_ONCE and left < updates:
                return row, left
            # The turns until the next lesson are geometric. That has no memory, so a long wait can be drawn again.
            wait = np.inf
            if lessons.probability > 0:
                wait = stream.standard_exponential() / -np.log1p(-lessons.probability)
            span = min(left, _LONGEST_WAIT)
            quiet = int(min(wait, span))
            update_at_random(columns, spins, local_fields, ties, quiet, stream)
            left, work = left - quiet, work + quiet + size
            if quiet < span:
                left, agent = left - 1, int(stream.random() * size)
                if switches(spins[agent], local_fields[agent], ties, stream):
                    flip(columns, spins, local_fields, agent)
                teach(columns, spins, local_fields, agent, lessons.rate, lessons.mutual)
        if lessons.at_end:
            for agent in range(size):
                teach(columns, spins, local_fields, agent, lessons.rate, False)
        left = updates
    return len(ends), left


class BaseLearner(ABC):
    """A network whose perceived weights change as it relaxes. They are held in the narrowest integers that will do."""

    def __init__(self, network: Network, schedule: Schedule, stream: np.random.Generator) -> None:
        check_full(network)
        self.start, self.stream, self._schedule = network, stream, schedule
        self._unit, self._factor, self._rate = shared_unit(network, schedule.step, schedule.growth(network.size))
        self._moving = schedule.updates(network.size), TIES.index(schedule.ties)
        change = schedule.largest_change(network.size) / float(self._unit)
        self._largest_weight = max(largest_size(network.stored_weights), 1) * self._factor + change
        self._largest_field = max(int(network.stakes.max()), 1) * self._factor + network.size * change

    def _integer_types(self, scale: int = 1) -> tuple[type[np.signedinteger], type[np.signedinteger]]:
        """Those of the weights and of the local fields, if both are rounded to multiples of `scale` units."""
        return next(
            (weight_type, field_type)
            for weight_type, field_type in _INTEGER_TYPES
            if self._largest_weight / scale + 1 < np.iinfo(weight_type).max
            and self._largest_field / scale + self.start.size < np.iinfo(field_type).max
        )

    def _narrow_weights(self) -> tuple[np.ndarray, np.ndarray]:
        """New arrays of the columns and the fields at the start."""
        network, (weight_type, field_type) = self.start, self._integer_types()
        transposed = network.stored_weights if network.symmetric else network.stored_weights.T
        return as_array(transposed, weight_type) * self._factor, network.fields_int.astype(field_type) * self._factor

    @abstractmethod
    def _exact_weights(self) -> tuple[np.ndarray, np.ndarray]:
        """The columns and the fields as they are now."""

    @abstractmethod
    def _fill(self, ends: np.ndarray, learning: bool) -> None:
        """Fill each row with the last state of a relaxation."""

    def network(self, last: bool = False) -> Network:
        """The perceived weights as they are now. The `last` time they are not copied, and the learner is spent."""
        columns, fields = self._exact_weights()
        matrix = columns if self.start.symmetric and self._schedule.details.mutual else columns.T
        return replace(
            self.start,
            stored_weights=matrix if last else matrix.copy(),
            fields_int=fields.astype(np.int64),
            unit=self._unit,
            original=self.start.truth,
        )

    @property
    def updates(self) -> int:
        """The number of turns in a relaxation."""
        return self._moving[0]

    @property
    def batch(self) -> int:
        """How many relaxations take a moment at worst."""
        size = self.start.size
        work = self.updates * (4 + self._schedule.probability * size) + size**2
        return max(1, int(_WORK_IN_A_BATCH / work))

    def relax(self, count: int, learning: bool, advance: Callable[[float], None] | None = None) -> np.ndarray:
        """The end states [relaxation, agent] of `count` relaxations. `advance` hears how many more are done."""
        ends = np.empty((count, self.start.size), np.int8)
        for start, stop in spans(count, self.batch):
            self._fill(ends[start:stop], learning)
            if advance:
                advance(stop - start)
        return ends


class Learner(BaseLearner):
    """For a schedule in which single agents learn by chance, or none learns."""

    def __init__(self, network: Network, schedule: Schedule, stream: np.random.Generator) -> None:
        super().__init__(network, schedule, stream)
        self._columns, self._fields = self._narrow_weights()

    def _exact_weights(self) -> tuple[np.ndarray, np.ndarray]:
        return self._columns, self._fields

    def _fill(self, ends: np.ndarray, learning: bool) -> None:
        lessons, protocol = _Lessons(self._rate), self._schedule.details
        if learning:
            lessons = _Lessons(self._rate, self._schedule.probability, protocol.mutual, protocol.at_end)
        done, left = 0, self.updates
        while done < len(ends):
            rows, left = _relax(self._columns, self._fields, ends[done:], left, self._moving, lessons, self.stream)
            done += rows

    def trace(self, updates: np.ndarray) -> np.ndarray:
        """The states of one relaxation without learning, after each of the rising numbers of `updates`."""
        spins = self.stream.choice(np.array([-1, 1], np.int8), self.start.size)
        local_fields, states = np.empty_like(self._fields), []
        set_local_fields(self._columns, self._fields, spins, local_fields)
        for gap in np.diff(updates, prepend=0):
            update_at_random(self._columns, spins, local_fields, self._moving[1], gap, self.stream)
            states.append(spins.copy())
        return np.array(states)
