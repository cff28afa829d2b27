"""Square matrices of whole numbers, in the form that suits their size.

Up to `PLAIN_AGENTS` a matrix is an int64 array. A larger one is an array of the narrowest integers that hold it or, if
it came as a list of links, a scipy.sparse CSR array of int64. The functions here take all three, and never make a
temporary copy of a large array at full width.
"""

import math
from typing import Any

import numpy as np

Matrix = Any  # a numpy array or a scipy.sparse.csr_array

PLAIN_AGENTS = 2000  # 32 MB of int64
_ENTRIES_AT_ONCE = 2**19  # 4 MB of int64, which stays in the cache


def is_sparse(matrix: Matrix) -> bool:
    return hasattr(matrix, "toarray")


def row_blocks(size: int) -> list[slice]:
    """Consecutive groups of rows that are small enough to copy."""
    height = max(1, _ENTRIES_AT_ONCE // size)
    return [slice(first, min(first + height, size)) for first in range(0, size, height)]


def narrowest(largest: float) -> type[np.signedinteger]:
    """The smallest integer type that holds all numbers from -`largest` to `largest`."""
    return next(kind for kind in (np.int8, np.int16, np.int32, np.int64) if largest <= np.iinfo(kind).max)


def largest_size(matrix: Matrix) -> int:
    return max(int(matrix.max()), -int(matrix.min()))


def count_links(matrix: Matrix) -> int:
    """The entries other than 0."""
    return int(matrix.nnz if is_sparse(matrix) else np.count_nonzero(matrix))


def compact(matrix: Matrix) -> Matrix:
    """The matrix in its stored form. It is not copied if it has that form already."""
    if matrix.shape[0] <= PLAIN_AGENTS:
        return as_array(matrix, np.int64)
    if not is_sparse(matrix):
        return as_array(matrix, narrowest(largest_size(matrix)))
    links = matrix.tocsr().astype(np.int64, copy=False)
    links.sum_duplicates()
    links.eliminate_zeros()
    return links


def as_array(matrix: Matrix, kind: type[np.number]) -> np.ndarray:
    """A C-ordered array of this type, which may be the matrix itself."""
    return matrix.astype(kind).toarray(order="C") if is_sparse(matrix) else np.ascontiguousarray(matrix, dtype=kind)


def as_sparse(matrix: Matrix) -> Matrix:
    """The matrix as a CSR array of int64."""
    from scipy import sparse  # slow to load, and small networks do without it

    if is_sparse(matrix):
        return matrix
    return sparse.vstack([sparse.csr_array(matrix[rows], dtype=np.int64) for rows in row_blocks(len(matrix))], "csr")


def from_entries(rows: np.ndarray, columns: np.ndarray, values: np.ndarray, size: int) -> Matrix:
    """The int64 matrix with these entries, which add up where they share a place. A large one is sparse."""
    if size > PLAIN_AGENTS:
        from scipy import sparse

        return sparse.csr_array((values.astype(np.int64), (rows, columns)), shape=(size, size))
    matrix = np.zeros((size, size), np.int64)
    np.add.at(matrix, (rows, columns), values)
    return matrix


def without_diagonal(matrix: Matrix) -> Matrix:
    if is_sparse(matrix):
        agents = np.arange(matrix.shape[0])
        return matrix - from_entries(agents, agents, matrix.diagonal(), len(agents))
    hollow = matrix.copy()
    np.fill_diagonal(hollow, 0)
    return hollow


def common_divisor(matrix: Matrix, vector: np.ndarray) -> int:
    """The greatest common divisor of all entries of both, or 0 if all are 0."""
    divisor = int(np.gcd.reduce(vector))
    for part in [matrix.data] if is_sparse(matrix) else matrix:
        if divisor == 1:  # which the first row nearly always shows
            break
        divisor = math.gcd(divisor, int(np.gcd.reduce(part)))
    return divisor


def divided(matrix: Matrix, divisor: int) -> Matrix:
    """For a divisor of all entries."""
    if not is_sparse(matrix):
        return matrix // divisor if matrix.any() else matrix  # beside zeros, the divisor may exceed a narrow type
    quotient = matrix.copy()
    quotient.data //= divisor
    return quotient


def absolute_row_sums(matrix: Matrix) -> np.ndarray:
    if is_sparse(matrix):
        return abs(matrix).sum(axis=1)
    return np.concatenate([np.abs(matrix[rows]).sum(axis=1, dtype=np.int64) for rows in row_blocks(len(matrix))])


def sum_of_squares(matrix: Matrix) -> float:
    parts = [matrix.data] if is_sparse(matrix) else (matrix[rows] for rows in row_blocks(len(matrix)))
    return sum(float(np.square(part, dtype=float).sum()) for part in parts)


def are_equal(first: Matrix, second: Matrix) -> bool:
    """For two matrices of one size, in any forms."""
    if is_sparse(first) or is_sparse(second):
        return (as_sparse(first) != as_sparse(second)).nnz == 0
    return all(np.array_equal(first[rows], second[rows]) for rows in row_blocks(len(first)))


def plus_transpose(matrix: Matrix) -> Matrix:
    if is_sparse(matrix):
        return matrix + matrix.T
    return np.add(matrix, matrix.T, dtype=narrowest(2 * largest_size(matrix)))


def exact_type(largest_sum: int) -> type[np.number]:
    """The fastest type in which sums up to this size are exact. BLAS multiplies floats many times as fast."""
    return np.float32 if largest_sum < 2**24 else np.float64 if largest_sum < 2**53 else np.int64


def weighted_sums(matrix: Matrix, spins: np.ndarray, kind: type[np.number]) -> np.ndarray:
    """`spins @ matrix.T` in int64, for spins [..., agent]. An array is multiplied in the type `kind`."""
    size = matrix.shape[0]
    if is_sparse(matrix):
        return (matrix @ spins.reshape(-1, size).T).T.reshape(spins.shape).astype(np.int64, copy=False)
    sums, factors = np.empty(spins.shape, np.int64), spins.astype(kind)
    for rows in row_blocks(size):
        sums[..., rows] = factors @ matrix[rows].astype(kind).T
    return sums
