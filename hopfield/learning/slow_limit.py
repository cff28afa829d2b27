"""Learning so slow that the weights feel every attractor at once: dW/dt is the basin-weighted mean of s s'."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from hopfield.landscapes.chains.choice import chain_of, check_room, is_halved
from hopfield.learning.plasticity import mean_lesson
from hopfield.learning.units import shared_unit
from hopfield.networks.network import Network
from hopfield.networks.states import decode
from hopfield.updates.rules import UpdateRule
from mads.common.errors import ComputationError

CORRELATION_STEPS = 10**6  # correlations are rounded to six decimals, so that weights stay whole numbers


def resting_states(network: Network, ties: str) -> tuple[np.ndarray, np.ndarray]:
    """The fixed points [attractor, agent] under random updates, and their exact basins."""
    rule = UpdateRule(ties=ties)
    halved = is_halved(network, rule)
    check_room([network], rule, halved, "The slow limit needs them all, so use the default protocol instead.")
    chain = chain_of(network, rule, halved)
    attractors = len(chain.offsets) - 1
    if len(chain.members) > attractors:
        raise ComputationError(
            "The slow limit needs every attractor to be a fixed point, and this network has a cycle or a plateau. "
            "Use the default protocol instead."
        )
    return decode(chain.members, network.size), chain.basins()[0]


def reinforced(network: Network, spins: np.ndarray, shares: np.ndarray, strength: float) -> Network:
    """Add `strength` times the mean lesson over `spins`, to six decimals, to the perceived weights."""
    # Rounding twice keeps correlations that are equal by symmetry equal, whatever noise their sums picked up.
    mean = mean_lesson(spins, shares).round(11)
    step = Fraction(f"{strength:.6g}") / CORRELATION_STEPS
    unit, factor, increment = shared_unit(network, step, abs(strength) * network.size**2)
    weights_int = network.weights_int * factor + np.rint(mean * CORRELATION_STEPS).astype(np.int64) * increment
    return replace(
        network, stored_weights=weights_int, fields_int=network.fields_int * factor, unit=unit, original=network.truth
    )


def slow_course(
    network: Network, ties: str, total: float, increments: int
) -> Iterator[tuple[np.ndarray, np.ndarray, Network]]:
    """Euler steps that add up to `total`. Yields the fixed points and basins before each, and the network after it."""
    for _ in range(increments):
        spins, basins = resting_states(network, ties)
        network = reinforced(network, spins, basins, total / increments)
        yield spins, basins, network
