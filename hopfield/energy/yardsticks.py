"""What the quality of a state is measured in, under the true weights."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hopfield.energy.sizes import potential
from hopfield.networks.network import Network


class Yardstick(NamedTuple):
    """`measure` takes spins [..., agent]."""

    name: str
    measure: Callable[[np.ndarray], np.ndarray]
    maximised: bool


def yardstick(network: Network) -> Yardstick:
    """A problem's own objective, else the energy, and total utility where there is no energy."""
    if network.problem:
        return Yardstick(network.problem.quantity, network.objectives, network.problem.maximised)
    surface = potential(network)
    return Yardstick("true energy", surface.energies, maximised=False) if surface else utility_of(network)


def utility_of(network: Network) -> Yardstick:
    return Yardstick("total utility", network.utilities, maximised=True)
