"""Keep learning in whole numbers that cannot overflow."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np

from hopfield.networks.network import Network
from hopfield.networks.numbers import LARGEST_MULTIPLE, LARGEST_TOTAL
from mads.common.errors import InputError

_COARSEST = 1e-6  # the largest unit to which weights are rounded, as a part of the largest weight


def _total(network: Network, step: Fraction, growth: float) -> Fraction:
    """A bound on the summed size of all weights and fields, at any time during learning."""
    return (int(network.stakes.sum()) + 1) * network.unit + abs(step) + Fraction(growth)


def _common_unit(network: Network, step: Fraction, growth: float) -> Fraction | None:
    """The largest unit that measures both the weights and a step, or None if sums in it could overflow."""
    unit = Fraction(
        math.gcd(network.unit.numerator, step.numerator), math.lcm(network.unit.denominator, step.denominator)
    )
    return unit if _total(network, step, growth) / unit < LARGEST_TOTAL else None


def with_room(network: Network, step: Fraction, growth: float) -> tuple[Network, Fraction | None]:
    """The network from which to learn, and the unit to which its last digits were rounded, if they left no room.

    Only perceived weights are rounded, and never one to zero.
    """
    if _common_unit(network, step, growth):
        return network, None
    unit = Fraction(10) ** math.ceil(math.log10(2 * _total(network, step, growth) / LARGEST_TOTAL))
    ratio, multiples = network.unit / unit, np.vstack([network.weights_int, network.fields_int])
    largest = int(np.abs(multiples).max())
    if _COARSEST * largest * ratio < 1:
        return network, None
    # Small multiples keep their ratios, and so their ties.
    if largest <= LARGEST_MULTIPLE:
        coarse = multiples * round(ratio)
    else:
        coarse = np.rint(multiples * float(ratio)).astype(np.int64)
    if np.count_nonzero(coarse) < np.count_nonzero(multiples):
        return network, None
    return replace(network, stored_weights=coarse[:-1], fields_int=coarse[-1], unit=unit, original=network.truth), unit


def shared_unit(network: Network, step: Fraction, growth: float) -> tuple[Fraction, int, int]:
    """A unit that measures both the weights and a learning step, and the network's unit and the step in it.

    `growth` bounds the summed change of all weights.
    """
    unit = _common_unit(network, step, growth)
    if unit is None:
        raise InputError(
            "The learned weights would need more than 17 digits, too many to add exactly. "
            "Round the weights and the rate to fewer digits, or learn less."
        )
    return unit, int(network.unit / unit), int(step / unit)
