"""Seeded random networks, and Hebbian storage of patterns."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from hopfield.networks.network import Network, check_size, from_weights
from hopfield.networks.states import State, as_patterns, decode
from mads.common.errors import InputError

Seed = int | Sequence[int]
_MOST_MEMORIES = 10_000


def random_stream(seed: Seed, *purpose: int) -> np.random.Generator:
    """A generator for one use of a seed, independent of its other uses."""
    try:
        return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=purpose))
    except (TypeError, ValueError) as error:
        raise InputError(f"{seed!r} is not a seed. Use a whole number, 0 or more.") from error


def random_spins(stream: np.random.Generator, count: int, size: int) -> np.ndarray:
    return 2 * stream.integers(0, 2, (count, size), dtype=np.int8) - 1


def _signs(stream: np.random.Generator, agents: int) -> np.ndarray:
    check_size(agents)
    return random_spins(stream, agents, agents)


def _from_upper_triangle(matrix: np.ndarray, title: str) -> Network:
    upper = np.triu(matrix, 1)
    return from_weights(upper + upper.T, title=title)


def random_games(agents: int, *, seed: Seed = 0, symmetric: bool = True) -> Network:
    """Every pair plays a coordination game (+1) or an anti-coordination game (-1), with equal probability."""
    signs = _signs(random_stream(seed), agents)
    if symmetric:
        return _from_upper_triangle(signs, f"Random games, seed {seed}")
    np.fill_diagonal(signs, 0)
    return from_weights(signs, title=f"Asymmetric random games, seed {seed}")


def gaussian(agents: int, *, seed: Seed = 0) -> Network:
    """Symmetric standard normal weights, to nine decimals: the Sherrington-Kirkpatrick spin glass."""
    check_size(agents)
    weights = random_stream(seed).standard_normal((agents, agents)).round(9)
    return _from_upper_triangle(weights, f"Gaussian weights, seed {seed}")


def sparse(agents: int, *, degree: float = 3, seed: Seed = 0) -> Network:
    """Random games on an Erdos-Renyi graph in which an agent has `degree` neighbours on average."""
    stream = random_stream(seed)
    signs = _signs(stream, agents)
    if not 0 <= degree <= agents - 1:
        raise InputError(f"Among {agents} agents the mean degree lies between 0 and {agents - 1}, not at {degree}.")
    linked = stream.random((agents, agents)) * (agents - 1) < degree
    return _from_upper_triangle(signs * linked, f"Sparse games of mean degree {degree:g}, seed {seed}")


def modular(agents: int, *, modules: int = 4, coupling: float = 0.1, seed: Seed = 0) -> Network:
    """Random games of weight +-1 within each of `modules` consecutive groups, and of +-`coupling` between groups."""
    signs = _signs(random_stream(seed), agents)
    if not 1 <= modules <= agents:
        raise InputError(f"{agents} agents make 1 to {agents} modules, not {modules}.")
    group = np.arange(agents) * modules // agents
    strength = np.where(group[:, None] == group, 1, coupling)
    return _from_upper_triangle(signs * strength, f"{modules} modules coupled by {coupling:g}, seed {seed}")


def hebbian(patterns: Sequence[State] | np.ndarray) -> Network:
    """Store patterns by Hebb's rule, w_ij = sum of p_i p_j / N. Landscapes name the attractors that recall them."""
    if isinstance(patterns, str) or len(patterns) == 0:
        raise InputError("Give a list of one or more patterns to store, such as ['++--', '+-+-'].")
    first = patterns[0]
    size = len(first.strip()) if isinstance(first, str) else np.size(first)
    check_size(size)
    spins = as_patterns(patterns, size)
    overlaps = spins.T.astype(float) @ spins
    return replace(_from_upper_triangle(overlaps / size, f"{len(spins)} stored patterns"), patterns=spins)


def random_memories(agents: int, *, memories: int = 3, seed: Seed = 0) -> Network:
    """Hebbian storage of random patterns."""
    check_size(agents)
    if not 1 <= memories <= _MOST_MEMORIES:
        raise InputError(f"Store 1 to {_MOST_MEMORIES:,} random patterns, not {memories}.")
    return hebbian(random_spins(random_stream(seed), memories, agents))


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
    "hebbian": (random_memories, ("memories",)),
}
