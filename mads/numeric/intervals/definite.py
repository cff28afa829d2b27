"""A proof that a sparse symmetric matrix is positive definite."""

from typing import Any

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import splu

from mads.numeric.intervals.matrices import Enclosed
from mads.numeric.intervals.rounding import EPSILON, TINY

_LOWERING = 1e-9  # relative; room for the rounding in the factor
_LARGEST_FACTORISATION = 2e8  # operations; the graph of a ring needs few, and a large random one too many


def is_positive_definite(matrix: Enclosed) -> bool:
    """True only if every symmetric matrix in the enclosure is positive definite.

    It is if it dominates its rows, as it stands or after some product B B' is taken away. B is a Cholesky factor of
    the matrix with a slightly lowered diagonal, and need not be accurate.
    """
    diagonal = matrix.middle.diagonal()
    if not ((diagonal > 0) & (diagonal < np.inf)).all():
        return False
    weights = diagonal**-0.5
    if _is_dominant(matrix, weights):
        return True
    lowering = 2 * (matrix.radius @ weights) / weights + _LOWERING * diagonal
    factor = _cholesky(matrix.middle - scipy.sparse.diags_array(lowering)) if np.isfinite(lowering).all() else None
    return factor is not None and _is_dominant(matrix - Enclosed.exactly(factor) @ Enclosed.exactly(factor.T), weights)


def _is_dominant(matrix: Enclosed, weights: np.ndarray) -> bool:
    # The diagonal stands on both sides, so that nothing is subtracted.
    row_sums = (abs(matrix.middle) + matrix.radius) @ weights * (1 + (len(weights) + 4) * EPSILON)
    return bool((2 * matrix.middle.diagonal() * weights > row_sums + TINY * weights.sum()).all())


def _cholesky(matrix: Any) -> Any:
    """None if the matrix seems not to be positive definite, or if its factor would fill in too much."""
    order = reverse_cuthill_mckee(scipy.sparse.csr_array(matrix), symmetric_mode=True)
    banded = matrix[order][:, order].tocoo()
    widths = np.zeros(len(order))
    np.maximum.at(widths, banded.row, banded.row - banded.col)
    if widths @ widths > _LARGEST_FACTORISATION:
        return None
    try:
        factors = splu(matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    except RuntimeError:
        return None
    pivots = factors.U.diagonal()
    if not pivots.min() > 0:
        return None
    return scipy.sparse.csr_array(factors.L)[factors.perm_r] @ scipy.sparse.diags_array(np.sqrt(pivots))
