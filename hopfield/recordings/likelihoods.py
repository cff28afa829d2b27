"""The two likelihoods of the pairwise model, for each observation, less a ridge penalty.

The parameters are the fields and then the upper triangle of the weights. `at` gives the value there, and a function for
the gradient and Newton's step, which cost more.
"""

from collections.abc import Callable
from functools import cache, reduce

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

Evaluation = tuple[float, Callable[[], tuple[np.ndarray, np.ndarray]]]
BYTES_PER_STATE = 32
_BITS_AT_ONCE = 4  # in one pass of the transform, which then multiplies by a 16 x 16 matrix
# Keeps the curvature invertible along a direction in which the likelihood has no maximum.
_LEAST_CURVATURE = 1e-14


def packed(fields: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.concatenate([fields, weights[np.triu_indices(len(fields), 1)]])


def unpacked(parameters: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    weights = np.zeros((size, size))
    weights[np.triu_indices(size, 1)] = parameters[size:]
    return parameters[:size], weights + weights.T


@cache
def _products(bits: int) -> np.ndarray:
    """[group, state]: the product of the spins of a group of agents. Both are codes."""
    return reduce(np.kron, [np.array([[1.0, 1.0], [-1.0, 1.0]])] * bits)


def walsh_hadamard(values: np.ndarray, to_moments: bool) -> np.ndarray:
    """From probabilities to the means of all products of spins, or from coefficients of products to their sums.

    Each pass is one matrix product over the highest bits, which then become the lowest. It overwrites `values`.
    """
    size, spare = len(values).bit_length() - 1, np.empty_like(values)
    for done in range(0, size, _BITS_AT_ONCE):
        matrix = _products(min(_BITS_AT_ONCE, size - done))
        np.matmul(
            values.reshape(len(matrix), -1).T, matrix.T if to_moments else matrix, out=spare.reshape(-1, len(matrix))
        )
        values, spare = spare, values
    return values


class Likelihood:
    """Over all 2^N states. `shares` [pattern] are those of the `patterns` [pattern, unit] in the data."""

    def __init__(self, patterns: np.ndarray, shares: np.ndarray, ridge: float) -> None:
        self._size, self._ridge, spins = patterns.shape[1], ridge, patterns.astype(float)
        self._observed = packed(shares @ spins, (spins.T * shares) @ spins)
        singles = 1 << np.arange(self._size)
        self._groups = packed(singles, singles[:, None] | singles)

    def at(self, parameters: np.ndarray) -> Evaluation:
        weights = np.zeros(2**self._size)
        weights[self._groups] = parameters
        weights = walsh_hadamard(weights, to_moments=False)
        highest = weights.max()
        weights -= highest
        total = np.exp(weights, out=weights).sum()

        def newton() -> tuple[np.ndarray, np.ndarray]:
            moments = walsh_hadamard(weights, to_moments=True)
            expected = moments[self._groups] / total
            # A spin's square is 1, so two groups multiply to the agents that only one of them has.
            covariance = moments[self._groups[:, None] ^ self._groups] / total - np.outer(expected, expected)
            gradient = self._observed - expected - self._ridge * parameters
            return gradient, np.linalg.solve(
                covariance + (self._ridge + _LEAST_CURVATURE) * np.eye(len(gradient)), gradient
            )

        return float(parameters @ (self._observed - self._ridge / 2 * parameters) - highest - np.log(total)), newton


class PseudoLikelihood:
    """The summed log probability of each unit given all the others (Besag). It never visits all states."""

    def __init__(self, patterns: np.ndarray, shares: np.ndarray, ridge: float) -> None:
        self._spins, self._shares, self._ridge = patterns.astype(float), shares[:, None], ridge
        self._size, self._means = patterns.shape[1], shares @ self._spins

    def _local_fields(self, parameters: np.ndarray) -> np.ndarray:
        fields, weights = unpacked(parameters, self._size)
        return self._spins @ weights + fields

    def _pulled_back(self, slopes: np.ndarray, spins: np.ndarray) -> np.ndarray:
        products = spins.T @ slopes
        return packed(slopes.sum(axis=0), products + products.T)

    def at(self, parameters: np.ndarray) -> Evaluation:
        margins = self._spins * self._local_fields(parameters)
        surprise = np.logaddexp(0, -2 * margins)

        def newton() -> tuple[np.ndarray, np.ndarray]:
            wrong = -np.expm1(-surprise)
            gradient = self._pulled_back(2 * self._shares * self._spins * wrong, self._spins) - self._ridge * parameters
            return gradient, self._solve(4 * self._shares * wrong * np.exp(-surprise), gradient)

        return float(-(self._shares * surprise).sum() - self._ridge / 2 * parameters @ parameters), newton

    def _solve(self, curvatures: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        """Conjugate gradients. Measuring spins from their means parts the fields from the weights of rare units."""
        size, means, ridge = self._size, self._means, self._ridge + _LEAST_CURVATURE
        diagonal = self._pulled_back(curvatures, (self._spins - means) ** 2) + ridge

        def curvature(step: np.ndarray) -> np.ndarray:
            return self._pulled_back(curvatures * self._local_fields(step), self._spins) + ridge * step

        def rough_inverse(slope: np.ndarray) -> np.ndarray:
            shift = np.outer(slope[:size], means)
            step = (slope - packed(np.zeros(size), shift + shift.T)) / diagonal
            step[:size] -= unpacked(step, size)[1] @ means
            return step

        matrix, inverse = (
            LinearOperator((len(gradient),) * 2, apply, dtype=float) for apply in (curvature, rough_inverse)
        )
        return cg(matrix, gradient, rtol=1e-3, maxiter=2000, M=inverse)[0]
