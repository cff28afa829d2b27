"""Fields as links to one more agent, who moves and learns like the others.

Hebb's rule deepens a state and its mirror image alike, and under fixed fields the mirror image can be a very bad state.
Read relative to this agent, the two are the same state.
"""

from dataclasses import replace

import numpy as np

from hopfield.networks.matrices import narrowest
from hopfield.networks.network import Network, check_size

NAME = "(fields)"


def has_field_agent(network: Network) -> bool:
    return network.names[-1] == NAME


def with_field_agent(network: Network) -> Network:
    """The network with a last agent in place of its fields. Where that agent plays +, energies are unchanged."""
    if has_field_agent(network):
        return network
    size = network.size + 1
    check_size(size)
    kind = narrowest(network.stakes.max())
    weights = np.zeros((size, size), kind)
    weights[:-1, :-1] = network.full_matrix(kind)
    weights[-1, :-1] = weights[:-1, -1] = network.fields_int
    return replace(
        network,
        stored_weights=weights,
        fields_int=np.zeros(size, np.int64),
        names=(*network.names, NAME),
        patterns=np.pad(network.patterns, ((0, 0), (0, 1)), constant_values=1),
        shape=None,
        original=network.original and with_field_agent(network.original),
    )
