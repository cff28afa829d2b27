"""Rules that store patterns in a network. Each gives its weights as whole numbers over one denominator."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hopfield.networks.dense import DenseMemory, check_order
from hopfield.networks.images import as_signs, checked_shape, read_rows
from hopfield.networks.network import Network, check_size, from_grid, from_weights
from hopfield.networks.numbers import LARGEST_TOTAL
from hopfield.networks.states import State, as_patterns
from mads.common.arguments import check_choice
from mads.common.errors import InputError
from mads.common.floats import Rounding
from mads.common.wording import counted

MOST_PATTERNS = 10_000
# With more patterns the denominators far outgrow 64 bits, so the weights would be rounded in any case.
_MOST_EXACT_PATTERNS = 32
_MOST_STORKEY_WORK = 10**10  # patterns times pairs of agents, which takes minutes
# A projection's entries are at most 1. Where one is truly 0, floats leave noise far below this.
_PROJECTION_NOISE = 1e-11


def _hebb(patterns: np.ndarray) -> tuple[np.ndarray, int]:
    return (patterns.T.astype(float) @ patterns).astype(np.int64), patterns.shape[1]


def _storkey(patterns: np.ndarray) -> tuple[np.ndarray, int]:
    count, size = patterns.shape
    if count * size**2 > _MOST_STORKEY_WORK:
        raise InputError(f"Storkey's rule for {count:,} patterns of {size:,} agents would take too long. Store fewer.")
    exact = size**count < 2**64 or (count <= _MOST_EXACT_PATTERNS and size <= 256)
    weights, denominator = np.zeros((size, size), object if exact else float), 1
    for pattern in patterns.astype(weights.dtype):
        # h_ij p_j, where h_ij is the local field of agent i without agent j.
        crosstalk = np.outer(weights @ pattern, pattern) - weights
        weights = size * weights + denominator * np.outer(pattern, pattern) - (crosstalk + crosstalk.T)
        np.fill_diagonal(weights, 0)
        weights, denominator = (weights, denominator * size) if exact else (weights / size, 1)
    return weights, denominator


def _pseudo_inverse(patterns: np.ndarray) -> tuple[np.ndarray, int]:
    """The projection X'(XX')^-1 X, for a basis X of the patterns."""
    distinct = np.unique(patterns * patterns[:, :1], axis=0)
    if np.linalg.matrix_rank(distinct) > _MOST_EXACT_PATTERNS:
        projection = np.linalg.pinv(distinct.astype(float), rtol=1e-10) @ distinct
        return np.where(np.abs(projection) < _PROJECTION_NOISE, 0, projection), 1
    import flint

    echelon, _, rank = flint.fmpz_mat(distinct.tolist()).rref()
    basis = flint.fmpz_mat(echelon.tolist()[:rank])
    solved, denominator = (basis * basis.transpose()).solve(basis).numer_denom()
    return np.frompyfunc(int, 1, 1)(np.array((basis.transpose() * solved).tolist(), dtype=object)), int(denominator)


RULES: dict[str, Callable[[np.ndarray], tuple[np.ndarray, int]]] = {
    "hebb": _hebb,
    "storkey": _storkey,
    "pseudo-inverse": _pseudo_inverse,
}


def store(
    patterns: str | os.PathLike[str] | Sequence[State] | ArrayLike,
    storage: str = "hebb",
    *,
    order: int = 2,
    names: Sequence[str] | None = None,
    shape: Sequence[int] | None = None,
    threshold: float | None = None,
) -> Network:
    """A network that stores patterns. Landscapes name the attractors that recall them.

    Args:
        patterns: [pattern, agent], as text or numbers, in + and - or in 1 and 0; or images [pattern, row, column];
            or a file or data frame of either.
        storage: "hebb", "storkey" or "pseudo-inverse". Weights are exact fractions wherever those fit in 64 bits.
        order: Above 2, Hebbian storage is dense: the energy is -sum of (p.s)^order / (order N^(order - 1)).
        names: [agent]. By default, the header of a table.
        shape: The rows and columns of the images that flat patterns stand for, row by row.
        threshold: For grey levels: a pixel is + above this.

    >>> store(["1100", "1010"], "pseudo-inverse").weights[0].tolist()
    [0.0, 0.0, 0.0, -0.5]
    """
    rows = read_rows(patterns, checked_shape(shape))
    spins, names = _checked_patterns(rows.values, threshold), rows.names if names is None else names
    shape = checked_shape(rows.shape, spins.shape[1])
    check_choice("storage rule", storage, RULES)
    if not isinstance(order, Integral) or order < 2:
        raise InputError(f"The order is a whole number from 2 upward, not {order!r}.")
    title, size = counted(len(spins), "stored pattern"), spins.shape[1]
    if order == 2:
        return replace(_from_fractions(*RULES[storage](spins), names), patterns=spins, title=title, shape=shape)
    if storage != "hebb":
        raise InputError(f"Only Hebbian storage can be dense. Use hebb in place of {storage}, or leave out the order.")
    check_order(int(order), len(spins), size)
    blank = from_weights(np.zeros((size, size)), names=names)
    parts = blank.weights_int, blank.fields_int, blank.unit, blank.names, spins, title
    return DenseMemory(*parts, shape=shape, order=int(order))


def hebbian(patterns: Sequence[State] | np.ndarray) -> Network:
    """Store `patterns` [pattern, agent] by Hebb's rule, w_ij = sum of p_i p_j / N."""
    return store(patterns)


def _checked_patterns(patterns: Any, threshold: float | None) -> np.ndarray:
    if not isinstance(patterns, list | tuple | np.ndarray) or not np.shape(patterns[:1] if len(patterns) else 0):
        raise InputError("Give a list of one or more patterns to store, such as ['++--', '+-+-'].")
    if len(patterns) > MOST_PATTERNS:
        raise InputError(f"Store up to {MOST_PATTERNS:,} patterns, not {len(patterns):,}.")
    size = len(patterns[0].strip()) if isinstance(patterns[0], str) else np.size(patterns[0])
    check_size(size)
    if isinstance(patterns, np.ndarray) and patterns.dtype == float:
        if np.isnan(patterns).any():
            raise InputError("A pattern to store has an unknown entry. Only a cue may have those.")
        if threshold is not None or not np.isin(patterns, (-1, 0, 1)).all():
            patterns = as_signs(patterns, threshold)
    return as_patterns(patterns, size)


def _from_fractions(numerators: np.ndarray, denominator: int, names: Any) -> Network:
    np.fill_diagonal(numerators, 0)
    if numerators.dtype != float:
        common = math.gcd(*set(numerators.ravel().tolist())) or 1
        whole = numerators // common
        if np.abs(whole).sum() < LARGEST_TOTAL:
            fields = np.zeros(len(whole), np.int64)
            return from_grid(whole.astype(np.int64), fields, Fraction(common, denominator), Rounding(), names)
    return from_weights((numerators / denominator).astype(float), names=names)
