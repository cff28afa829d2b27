"""Ising, QUBO and MaxCut problems as networks whose lowest energy is their optimum.

| Kind | Objective, for terms t[i, j] |
| ising | Minimise the sum of t[i, j] s_i s_j, and of t[i, i] s_i |
| qubo | Minimise the sum of t[i, j] x_i x_j, where x is 1 for + and 0 for - |
| symmetric-qubo | Minimise x'Qx, where t is one triangle of the symmetric Q. So a pair counts twice |
| maxcut | Maximise the sum of t[i, j] over the pairs with s_i != s_j |
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from hopfield.networks.matrices import PLAIN_AGENTS, are_equal, from_entries, is_sparse, without_diagonal
from hopfield.networks.network import Network, checked_size, from_grid
from hopfield.networks.numbers import LARGEST_TOTAL, Grid, as_numbers, on_grid
from hopfield.networks.objectives import Problem
from mads.common.errors import InputError

# Collections write QUBO problems in two ways that look alike, and whose optima differ.
_READINGS = {
    "qubo": "Each pair's term counts once. If they are one triangle of a symmetric Q, use "
    "--as symmetric-qubo, under which a pair counts twice.",
    "symmetric-qubo": "The terms are one triangle of a symmetric Q, so each pair counts twice.",
}


def from_terms(terms: Grid, kind: str, names: Sequence[str] | None, offset: Fraction = Fraction(0)) -> Network:
    """`terms.multiples` is [agent, agent], dense or sparse, and both t[i, j] and t[j, i] count."""
    multiples, unit = terms.multiples, terms.unit
    times_counted = 2 if kind == "symmetric-qubo" else 1
    if 4 * times_counted * int(abs(multiples).sum()) >= LARGEST_TOTAL:
        raise InputError("The terms have too many digits to add exactly. Round them to 15 digits of the largest.")
    linear = multiples.diagonal()
    pairs = times_counted * without_diagonal(multiples + multiples.T)
    pair_total = int(pairs.sum()) // 2
    if kind == "ising":
        costs, constant = linear, Fraction(0)
    elif kind == "maxcut":  # a pair is cut by (1 - s s) / 2, and a loop never
        costs, constant = np.zeros_like(linear), unit * pair_total / 2
    else:  # x = (1 + s) / 2
        unit /= 4
        costs, constant = 2 * linear + pairs.sum(axis=1), unit * (pair_total + 2 * int(linear.sum()))
    network = from_grid(-pairs, -costs, unit, terms.rounding, names)
    return replace(network, problem=Problem(kind, offset + constant))


def with_reading(network: Network, terms: Grid, kind: str) -> Network:
    """Add a note on how the pairs of a QUBO were counted. Terms that name a pair both ways leave no doubt."""
    listed = without_diagonal(terms.multiples) != 0
    if kind not in _READINGS or not listed.sum() or (listed * listed.T).sum():
        return network
    return replace(network, notes=(*network.notes, _READINGS[kind]))


def from_problem_matrix(matrix: Any, kind: str, names: Sequence[str] | None) -> Network:
    """A QUBO matrix is the Q of x'Qx. For the other kinds, a symmetric matrix names each pair twice."""
    if is_sparse(matrix) and max(matrix.shape) > PLAIN_AGENTS:
        size, entries = checked_size(matrix), matrix.tocoo()
        grid = on_grid(as_numbers(entries.data, "stored terms"))
        terms = from_entries(entries.row, entries.col, grid.multiples, size)
    else:
        numbers = as_numbers(matrix, "terms")
        size, grid = checked_size(numbers), on_grid(numbers)
        terms = grid.multiples.reshape(size, size)
    rows, columns = terms.nonzero()
    if kind != "qubo" and (rows < columns).any() and (rows > columns).any():
        if not are_equal(terms, terms.T):
            raise InputError(f"The matrix is neither symmetric nor triangular, as that of {kind} must be. Make it so.")
        rows, columns = rows[rows <= columns], columns[rows <= columns]
        terms = from_entries(rows, columns, terms[rows, columns], size)
    grid = grid._replace(multiples=terms)
    return with_reading(from_terms(grid, kind, names), grid, kind)
