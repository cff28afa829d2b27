"""Seeded random networks."""

from collections.abc import Callable, Sequence
from functools import partial
from numbers import Integral, Real

import numpy as np

from hopfield.networks.matrices import PLAIN_AGENTS, from_entries
from hopfield.networks.network import Network, check_size, from_weights
from hopfield.networks.states import decode
from hopfield.networks.storage import MOST_PATTERNS, store
from mads.common.errors import InputError

Seed = int | Sequence[int]

_MOST_LINKS = 10**7


def random_stream(seed: Seed, *purpose: int) -> np.random.Generator:
    """A generator for one use of a seed, independent of its other uses."""
    try:
        # None would draw a new seed each time.
        return np.random.default_rng(np.random.SeedSequence(-1 if seed is None else seed, spawn_key=purpose))
    except (TypeError, ValueError) as error:
        raise InputError(f"{seed!r} is not a seed. Use a whole number, 0 or more.") from error


def random_spins(stream: np.random.Generator, count: int, size: int) -> np.ndarray:
    return 2 * stream.integers(0, 2, (count, size), dtype=np.int8) - 1


def _signs(stream: np.random.Generator, agents: int) -> np.ndarray:
    check_size(agents)
    return random_spins(stream, agents, agents)


def _from_upper_triangle(matrix: np.ndarray, title: str) -> Network:
    """Overwrites the rest of the matrix, which spares a large one two copies."""
    for agent in range(len(matrix)):
        matrix[agent, agent] = 0
        matrix[agent, :agent] = matrix[:agent, agent]
    return from_weights(matrix, title=title)


def random_games(agents: int, *, seed: Seed = 0, symmetric: bool = True) -> Network:
    """Every pair plays a coordination game (+1) or an anti-coordination game (-1), with equal probability.

    Args:
        agents: The number of agents.
        seed: Draws the signs.
        symmetric: If false, the two directions of a pair are drawn apart.
    """
    signs = _signs(random_stream(seed), agents)
    if symmetric:
        return _from_upper_triangle(signs, f"Random games, seed {seed}")
    np.fill_diagonal(signs, 0)
    return from_weights(signs, title=f"Asymmetric random games, seed {seed}")


def gaussian(agents: int, *, seed: Seed = 0) -> Network:
    """Symmetric standard normal weights, to nine decimals: the Sherrington-Kirkpatrick spin glass.

    Args:
        agents: The number of agents.
        seed: Draws the weights.
    """
    check_size(agents)
    weights = random_stream(seed).standard_normal((agents, agents))
    return _from_upper_triangle(weights.round(9, out=weights), f"Gaussian weights, seed {seed}")


def sparse(agents: int, *, degree: float = 3, seed: Seed = 0) -> Network:
    """Random games on an Erdos-Renyi graph.

    Args:
        agents: The number of agents, up to a million.
        degree: The mean number of an agent's neighbours.
        seed: Draws the links and their signs.
    """
    stream = random_stream(seed)
    check_size(agents, sparse=True)
    if not (isinstance(degree, Real) and 0 <= degree <= agents - 1):
        raise InputError(f"Among {agents} agents the mean degree lies between 0 and {agents - 1}, not at {degree}.")
    title = f"Sparse games of mean degree {degree:g}, seed {seed}"
    if agents <= PLAIN_AGENTS:
        signs = _signs(stream, agents)
        linked = stream.random((agents, agents)) * (agents - 1) < degree
        return _from_upper_triangle(signs * linked, title)
    if agents * degree > 2 * _MOST_LINKS:
        raise InputError(f"A sparse network has up to {_MOST_LINKS:,} links. Choose fewer agents or a lower degree.")
    # Draw how many pairs are linked, and then which. Pair (i, j) with j < i has the number i (i - 1) / 2 + j.
    pairs = agents * (agents - 1) // 2
    chosen = stream.choice(pairs, stream.binomial(pairs, degree / (agents - 1)), replace=False)
    first_of_row = np.arange(agents).cumsum() - np.arange(agents)
    rows = first_of_row.searchsorted(chosen, side="right") - 1
    lower = from_entries(rows, chosen - first_of_row[rows], random_spins(stream, 1, len(chosen))[0], agents)
    return from_weights(lower + lower.T, title=title)


def modular(agents: int, *, modules: int = 4, coupling: float = 0.1, seed: Seed = 0) -> Network:
    """Random games of weight +-1 within each of `modules` consecutive groups, and of +-`coupling` between groups.

    Args:
        agents: The number of agents.
        modules: The number of groups, whose sizes differ by at most one.
        coupling: The size of a weight between two groups.
        seed: Draws the signs.
    """
    signs = _signs(random_stream(seed), agents)
    if not (isinstance(modules, Integral) and 1 <= modules <= agents):
        raise InputError(f"{agents} agents make 1 to {agents} modules, not {modules}.")
    if not isinstance(coupling, Real):
        raise InputError(f"The coupling is a number, not {coupling!r}.")
    group = np.arange(agents) * modules // agents
    strength = np.where(group[:, None] == group, 1, coupling)
    return _from_upper_triangle(signs * strength, f"{modules} modules coupled by {coupling:g}, seed {seed}")


def random_memories(
    agents: int, *, memories: int = 3, storage: str = "hebb", order: int = 2, seed: Seed = 0
) -> Network:
    """`store` for random patterns.

    Args:
        agents: The length of a pattern.
        memories: The number of patterns.
        storage, order: As in `store`.
        seed: Draws the patterns.
    """
    check_size(agents)
    if not (isinstance(memories, Integral) and 1 <= memories <= MOST_PATTERNS):
        raise InputError(f"Store 1 to {MOST_PATTERNS:,} random patterns, not {memories}.")
    return store(random_spins(random_stream(seed), memories, agents), storage, order=order)


def complete_games(code: int, agents: int) -> Network:
    """The +-1 network whose links, read along the rows of the upper triangle, are the bits of `code`."""
    signs = np.zeros((agents, agents))
    if agents > 1:
        signs[np.triu_indices(agents, 1)] = decode(code, agents * (agents - 1) // 2)[0]
    return _from_upper_triangle(signs, "")


# Each kind of random network, with the options that it has beside `agents`.
KINDS: dict[str, tuple[Callable[..., Network], tuple[str, ...]]] = {
    "games": (random_games, ()),
    "asymmetric": (partial(random_games, symmetric=False), ()),
    "gaussian": (gaussian, ()),
    "sparse": (sparse, ("degree",)),
    "modular": (modular, ("modules", "coupling")),
    "hebbian": (random_memories, ("memories", "storage", "order")),
}
