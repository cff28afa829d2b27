"""Relaxations under the protocols in which all agents learn at once: as each one ends, or after every turn.

The time goes into fetching weights from memory, so they are held in coarse units that need few bits. A lesson is a
whole number of those units, and so what the rounding left over never changes. It is read only where a local field is
so near zero that it could change the sign. Every decision is therefore exact.
"""

import math
from typing import NamedTuple

import numpy as np

from hopfield.learning.plasticity import hebb, teach_all
from hopfield.learning.relaxation import BaseLearner, Learner
from hopfield.learning.schedule import Schedule
from hopfield.networks.network import Network
from hopfield.updates.single_run import flip, may_switch, set_local_fields, switches
from mads.common.runtime.jit import compiled

_MOST_COARSENED = 5000  # agents. The remainders are a second matrix, for which larger networks have no room.
# The mean weight keeps at least this many units for each square root of N. Then few turns in a hundred are close.
_FEWEST_UNITS = 5


class _Weights(NamedTuple):
    """The weight of i on j is `scale` (columns[j, i] + taught[j] amounts[i]) + remainders[i, j].

    `taught` is 0 unless a lesson is pending. The remainders move the local field of i by at most `scale` doubts[i].
    """

    columns: np.ndarray
    fields: np.ndarray
    taught: np.ndarray
    amounts: np.ndarray
    scale: int
    remainders: np.ndarray
    field_remainders: np.ndarray
    doubts: np.ndarray


@compiled(inline="always")
def _draw_agent(seed: np.uint64, turn: int, size: int) -> int:
    """By SplitMix64, which takes a third of the time of a call to numpy's generator."""
    bits = seed + np.uint64(turn) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    # The index stays unsigned, which spares numba its test for negative ones.
    return ((bits >> np.uint64(32)) * np.uint64(size)) >> np.uint64(32)  # type: ignore[return-value]


@compiled
def _settle(weights: _Weights, spins: np.ndarray, local_fields: np.ndarray) -> None:
    """Add any pending lesson to the columns, and set the local fields of `spins`."""
    if weights.taught[0]:
        teach_all(weights.columns, weights.fields, weights.taught, weights.amounts, spins, local_fields)
    else:
        set_local_fields(weights.columns, weights.fields, spins, local_fields)
    weights.taught[:] = 0
    weights.amounts[:] = 0


@compiled(inline="always")
def _coarse_field(amounts: np.ndarray, spins: np.ndarray, local_fields: np.ndarray, agent: int, elapsed: int) -> int:
    """With what the agent has learned during this relaxation."""
    learned = (len(spins) - 1) * (amounts[agent] + elapsed * spins[agent]) if elapsed else 0
    return local_fields[agent] + learned


@compiled(inline="always")
def _signed_field(weights: _Weights, spins: np.ndarray, agent: int, coarse_field: int) -> int:
    """A number with the sign of the exact local field."""
    field = coarse_field
    if abs(field) <= weights.doubts[agent] and weights.scale > 1:
        field = weights.scale * field + weights.field_remainders[agent]
        for other in range(len(spins)):
            field += hebb(spins[other], weights.remainders[agent, other])
    return field


@compiled
def _rests(weights: _Weights, spins: np.ndarray, local_fields: np.ndarray, ties: int, elapsed: int) -> bool:
    for agent in range(len(spins)):
        field = _coarse_field(weights.amounts, spins, local_fields, agent, elapsed)
        is_content = spins[agent] * field > weights.doubts[agent]
        if not is_content and may_switch(spins[agent], _signed_field(weights, spins, agent, field), ties):
            return False
    return True


@compiled(inline="always")
def _flip_while_learning(
    columns: np.ndarray,
    amounts: np.ndarray,
    spins: np.ndarray,
    local_fields: np.ndarray,
    agent: int,
    elapsed: int,
) -> None:
    """The weights on the agent hold s_agent a_i apart. That changes sign now, and its row makes up the difference."""
    row, spin, field = columns[agent], spins[agent], local_fields[agent]
    for i in range(len(spins)):
        learned = columns.dtype.type(hebb(spin, amounts[i] + hebb(spins[i], elapsed)))
        weight = columns.dtype.type(row[i] + learned)
        row[i] = weight + learned
        local_fields[i] -= 2 * hebb(spin, weight)
    row[agent], local_fields[agent] = 0, field
    amounts[agent] += 2 * elapsed * spin
    spins[agent] = -spin


@compiled
def _relax(
    weights: _Weights,
    ends: np.ndarray,
    moving: tuple[int, int],
    rates: tuple[int, int],
    stream: np.random.Generator,
) -> None:
    """Fill each row of `ends` with the last state of a relaxation. `rates` are those after a turn and at the end.

    A lesson after every turn costs O(1). Let a_i be that rate times the sum of s_i over the turns so far. While j keeps
    its action, the weight of i on j grows by s_j a_i. That part stays out of the columns and the local fields until
    the relaxation ends, and row j is corrected whenever j flips.
    """
    columns, taught, amounts, doubts = weights.columns, weights.taught, weights.amounts, weights.doubts
    (updates, ties), (turn_rate, end_rate), size = moving, rates, len(columns)
    local_fields = np.empty(size, weights.fields.dtype)
    for spins in ends:
        for i in range(size):
            spins[i] = 2 * (stream.random() < 0.5) - 1
        _settle(weights, spins, local_fields)
        seed, last_flip = np.uint64(stream.random() * 2**53), 0
        for turn in range(updates):
            # After N quiet turns, see whether all are at rest. They then stay so, unless they unlearn as they go.
            if turn == last_flip + size and turn_rate >= 0:
                if _rests(weights, spins, local_fields, ties, turn * turn_rate):
                    break
                last_flip = turn
            agent, elapsed = _draw_agent(seed, turn, size), turn * turn_rate  # a_i is amounts[i] + elapsed s_i
            field = _coarse_field(amounts, spins, local_fields, agent, elapsed)
            if spins[agent] * field > doubts[agent]:
                continue
            if not switches(spins[agent], _signed_field(weights, spins, agent, field), ties, stream):
                continue
            last_flip = turn
            if turn_rate:
                _flip_while_learning(columns, amounts, spins, local_fields, agent, elapsed)
            else:
                flip(columns, spins, local_fields, agent)
        if turn_rate or end_rate:
            for agent in range(size):
                taught[agent] = spins[agent]
                amounts[agent] += (updates * turn_rate + end_rate) * spins[agent]


class JointLearner(BaseLearner):
    """For a schedule whose lessons all come to every agent at once."""

    def __init__(self, network: Network, schedule: Schedule, stream: np.random.Generator) -> None:
        super().__init__(network, schedule, stream)
        size, scale = network.size, self._coarse_unit()
        if scale == 1:
            columns, fields = self._narrow_weights()
            remainders, field_remainders = np.zeros((0, 0), np.int64), np.zeros(size, np.int64)
            doubts = np.zeros(size, np.int64)
        else:
            weight_type, field_type = self._integer_types(scale)
            coarse, remainders = _split(network.full_matrix(np.int64) * self._factor, scale)
            fields, field_remainders = _split(network.fields_int * self._factor, scale)
            columns, fields = coarse.T.astype(weight_type, order="C"), fields.astype(field_type)
            doubts = (np.abs(remainders).sum(axis=1) + np.abs(field_remainders)) // scale
        taught, amounts = np.zeros(size, np.int8), np.zeros(size, columns.dtype)
        self._weights = _Weights(columns, fields, taught, amounts, scale, remainders, field_remainders, doubts)

    def _coarse_unit(self) -> int:
        """The finest divisor of the rate that allows the narrowest types, if it leaves the weights enough digits."""
        size = self.start.size
        if size > _MOST_COARSENED:
            return 1
        mean_weight = int(self.start.stakes.sum()) * self._factor / size**2
        divisors = {math.gcd(self._rate, 10**digits) for digits in range(19)} | {abs(self._rate)}
        usable = [1, *(scale for scale in divisors if 0 < scale * _FEWEST_UNITS * math.sqrt(size) <= mean_weight)]
        return min(usable, key=lambda scale: (np.iinfo(self._integer_types(scale)[0]).bits, scale))

    def _exact_weights(self) -> tuple[np.ndarray, np.ndarray]:
        weights = self._weights
        _settle(weights, np.ones(self.start.size, np.int8), np.empty_like(weights.fields))
        if weights.scale == 1:
            return weights.columns, weights.fields
        scale = np.int64(weights.scale)
        remainders = weights.remainders if self.start.symmetric else weights.remainders.T
        return weights.columns * scale + remainders, weights.fields * scale + weights.field_remainders

    def _fill(self, ends: np.ndarray, learning: bool) -> None:
        rate = self._rate // self._weights.scale if learning else 0
        rates = (rate, 0) if self._schedule.details.throughout else (0, rate)
        _relax(self._weights, ends, self._moving, rates, self.stream)


def _split(numbers: np.ndarray, scale: int) -> tuple[np.ndarray, np.ndarray]:
    """The nearest multiples of `scale`, counted in it, and what is left over."""
    coarse = (numbers + scale // 2) // scale
    return coarse, numbers - scale * coarse


def learner_for(network: Network, schedule: Schedule, stream: np.random.Generator) -> BaseLearner:
    protocol = schedule.details
    only_joint_lessons = (protocol.at_end or protocol.throughout) and not schedule.probability
    return (JointLearner if only_joint_lessons else Learner)(network, schedule, stream)
