"""The energy of a size-weighted network: one with d_i w_ij = d_j w_ji for some positive sizes d."""

import math
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hopfield.networks.matrices import PLAIN_AGENTS
from hopfield.networks.network import Network, from_weights
from hopfield.networks.numbers import LARGEST_TOTAL
from hopfield.networks.regulatory.network import RegulatoryNetwork

# Weights that were divided by sizes in floating point, and then rounded, miss the relation by this part of the largest.
_NOISE = 1e-12
# Weights of up to this many units were not rounded, so they must meet the relation exactly.
_LARGEST_SMALL_MULTIPLE = 10**9


class SizeWeighting(NamedTuple):
    """`network` has the symmetric weights d_i w_ij and the fields d_i h_i, and so the same best responses."""

    sizes: tuple[float, ...]
    network: Network


def potential(network: Network) -> Network | None:
    """The symmetric network whose energy each best response lowers, or None if there is none."""
    if network.symmetric:
        return network
    weighting = size_weighting(network)
    return weighting and weighting.network


@lru_cache(maxsize=8)
def size_weighting(network: Network) -> SizeWeighting | None:
    """The sizes are the smallest whole numbers that serve. Where those are too long, the smallest size is 1.

    None if no sizes serve. Networks of over 2000 agents are not searched for them, as that takes exact fractions.
    """
    if isinstance(network, RegulatoryNetwork) or network.size > PLAIN_AGENTS:
        return None
    weights = network.weights_int
    if (np.sign(weights) != np.sign(weights.T)).any():
        return None
    # Floats rule out most networks quickly, and fractions then decide.
    guess = _along_a_tree(weights.astype(float))[0]
    scaled = guess[:, None] * weights
    slack = _NOISE * np.abs(weights).max() * np.maximum.outer(guess, guess)
    if not np.isfinite(scaled).all() or (np.abs(scaled - scaled.T) > slack).any():
        return None
    sizes, groups = _along_a_tree(weights.astype(object) * Fraction(1))
    for group in groups:
        sizes[group] *= math.lcm(*(size.denominator for size in sizes[group]))
    whole, fields = sizes[:, None] * weights.astype(object), sizes * network.fields_int.astype(object)
    if (whole == whole.T).all() and np.abs(whole).sum() + np.abs(fields).sum() < LARGEST_TOTAL:
        exact = replace(
            network, stored_weights=whole.astype(np.int64), fields_int=fields.astype(np.int64), original=None
        )
        return SizeWeighting(tuple(map(float, sizes)), exact)
    if np.abs(weights).max() <= _LARGEST_SMALL_MULTIPLE and (whole != whole.T).any():
        return None
    scaled = guess[:, None] * network.weights
    rounded = from_weights((scaled + scaled.T) / 2, guess * network.fields, names=network.names, title=network.title)
    return SizeWeighting(tuple(guess.tolist()), rounded)


def _along_a_tree(weights: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """The sizes that a spanning tree demands, with 1 as the least in each connected group, and the groups.

    Prim's algorithm takes the strongest links, whose ratios have the least rounding error.
    """
    count, strengths = len(weights), np.abs(weights).astype(float)
    strengths = np.minimum(strengths, strengths.T)
    sizes, group = weights.diagonal() + 1, np.arange(count)  # ones of the weights' type
    waiting, pull, parent = np.ones(count, bool), np.zeros(count), np.zeros(count, int)
    for _ in range(count):
        agent = int(np.where(waiting, pull, -1).argmax())
        if pull[agent]:
            known = parent[agent]
            sizes[agent], group[agent] = sizes[known] * weights[known, agent] / weights[agent, known], group[known]
        waiting[agent] = False
        parent[strengths[agent] > pull] = agent
        pull = np.maximum(pull, strengths[agent])  # each agent's strongest link to the tree
    groups = [np.flatnonzero(group == label) for label in np.unique(group)]
    for members in groups:
        sizes[members] /= sizes[members].min()
    return sizes, groups
