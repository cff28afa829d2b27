"""The landscape of a network."""

from typing import Any

import numpy as np

from hopfield.landscapes.attractors import describe_attractors
from hopfield.landscapes.chains.absorption import Absorption
from hopfield.landscapes.chains.choice import Chain, chain_of, is_halved
from hopfield.landscapes.result import Landscape
from hopfield.networks.files import NetworkSource, load
from hopfield.networks.network import Network
from hopfield.networks.regulatory.network import read_state
from hopfield.networks.states import State, decode, encode, spell
from hopfield.updates.rules import UpdateRule
from mads.common.errors import InputError


def landscape(
    network: NetworkSource,
    *,
    update: str = "random",
    ties: str = "stay",
    start: State | None = None,
    fractions: bool = False,
    samples: int | None = None,
    seed: int = 0,
) -> Landscape:
    """Every attractor, with the probability of ending there from a uniformly random state, or from `start`.

    Time and memory double with each agent, unless `samples` is given.

    Args:
        network: A network, or anything that `load` takes.
        update: Who moves: "random", "steepest", "sweep" or "synchronous".
        ties: What an indifferent agent does: "stay", "plus" or "coin".
        start: A state, as text such as "+-+" or as spins [agent]. In a regulatory network, also the names of the
            active units.
        fractions: Add the basins as exact fractions, for a tiny network.
        samples: Estimate the basins from this many runs.
        seed: For those runs.

    >>> [(a.states, a.basin) for a in landscape([[0, 1], [1, 0]]).attractors]
    [(('--',), 0.5), (('++',), 0.5)]
    """
    network, rule = load(network), UpdateRule(update, ties)
    spins = None if start is None else read_state(start, network)
    if samples is not None:
        # This import and the next are slow, and most calls need neither.
        from hopfield.landscapes.sampling import sampled_landscape

        if fractions:
            raise InputError("Sampled basins have no exact fractions. Ask for samples or for fractions.")
        return sampled_landscape(network, rule, spins, samples, seed)
    if fractions:
        from hopfield.landscapes.chains.rational import MAX_AGENTS, exact_basins

        if network.size > MAX_AGENTS:
            raise InputError(f"Exact fractions stop at {MAX_AGENTS} agents, not {network.size}. Leave out --fractions.")
        graph = Absorption(network, rule)
        exact = exact_basins(graph, None if spins is None else int(encode(spins)))
        return assemble(network, rule, graph, spins, 0.0, basin=list(map(float, exact)), fraction=exact)[0]
    chain = chain_of(network, rule, halved=spins is None and is_halved(network, rule))
    mass = None
    if spins is not None:
        mass = np.zeros(chain.states)
        mass[encode(spins)] = 1
    basins, error = chain.basins(mass)
    return assemble(network, rule, chain, spins, error, basin=basins.tolist())[0]


def assemble(
    network: Network, rule: UpdateRule, chain: Chain, start: np.ndarray | None, error: float, **columns: list[Any]
) -> tuple[Landscape, np.ndarray]:
    """A landscape, and for each of its attractors the index that it has in the chain."""
    spins = decode(chain.members, network.size)
    attractors, order = describe_attractors(network, rule, spins, chain.offsets, **columns)
    if start is not None:
        order = order[np.array(columns["basin"])[order] > 0]
    origin = None if start is None else spell(start)[0]
    return Landscape(network, rule, tuple(attractors[k] for k in order), chain.method, origin, error), order
