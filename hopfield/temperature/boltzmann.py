"""Sums over all states under the distribution exp(-E/T)/Z."""

from typing import NamedTuple

import numpy as np

from hopfield.common.machine import in_parallel, spans
from hopfield.energy.kinds import Energy, energy_of
from hopfield.networks.states import decode

BYTES_PER_STATE = 8
_STATES_AT_ONCE = 2**18


class Averages(NamedTuple):
    """What has no meaning is None. `true_energy` is the mean energy under a learned network's true weights."""

    means: np.ndarray
    log_partition: float | None = None
    mean_energy: float | None = None
    heat_capacity: float | None = None
    true_energy: float | None = None


def true_energy_of(energy: Energy) -> Energy | None:
    original = energy.network.original
    return energy_of(original) if original and original.symmetric else None


def boltzmann(energy: Energy, temperature: float, lowest: int, halved: bool) -> tuple[Averages, np.ndarray]:
    """The averages, and the probability of each state by code. `lowest` is the lowest level.

    If `halved`, the energy has mirror symmetry and only the states whose last agent plays - are listed.
    """
    network, truth = energy.network, true_energy_of(energy)
    size, half_unit = network.size, float(network.unit / 2)
    weights = np.empty(2 ** (size - 1 if halved else size))
    piece = min(_STATES_AT_ONCE, len(weights))
    # Mean spins come from a table's row and column sums, with the low agents' choices along its columns.
    low = (piece.bit_length() - 1) // 2
    low_spins = decode(np.arange(2**low), size)[:, :low].astype(float)

    def sums(span: tuple[int, int]) -> np.ndarray:
        # Heights above the lowest state neither overflow nor cancel in the variance when it is cold.
        heights = (energy.consecutive_levels(span[0], piece) - lowest) * half_unit
        part = np.exp(heights / -temperature, out=weights[slice(*span)])
        table, weighted = part.reshape(-1, 2**low), part * heights
        rows, high_spins = table.sum(axis=1), decode(np.arange(*span, 2**low), size)[:, low:]
        spins = np.einsum("k,ki", table.sum(axis=0), low_spins), np.einsum("k,ki", rows, high_spins)
        true_energy = 0.0
        if truth:
            levels = truth.consecutive_levels(span[0], piece)
            true_energy = np.einsum("k,k", part, levels) * float(truth.network.unit / 2)
        moments = [rows.sum(), weighted.sum(), np.einsum("k,k", weighted, heights), true_energy]
        return np.concatenate([moments, *spins])

    totals = np.sum(list(in_parallel(sums, spans(len(weights), piece), "Summing over all states")), axis=0)
    partition = 2 * totals[0] if halved else totals[0]
    weights /= partition
    height, square, true_energy = (totals[1:4] / totals[0]).tolist()
    means = totals[4:] / totals[0]
    if truth and halved:  # the true weights may have fields, which mirror images cancel
        true_energy += float(truth.network.fields @ means)
    averages = Averages(
        np.zeros(size) if halved else means,
        float(np.log(partition)) - lowest * half_unit / temperature,
        lowest * half_unit + height,
        max(square - height**2, 0) / temperature**2,
        true_energy if truth else None,
    )
    return averages, weights
