"""Eigenvalue enclosures: Gershgorin's discs, in a basis of approximate eigenvectors."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mads.models.game.game import Floats
from mads.numeric.intervals.matrices import Enclosed
from mads.numeric.intervals.rounding import EPSILON, PADDING, TINY
from mads.rules.time import Time

# A repeated eigenvalue may have too few eigenvectors. Those of a slightly shaken matrix then serve as the basis.
_SHAKES = (0, 1e-13, 1e-10, 1e-7, 1e-4)
_LEAST_BLUR = 1e-2


class Eigenvalues(NamedTuple):
    """Of a stack of Jacobians. Where `errors` is finite, as many true eigenvalues grow and decay as `signs` says, none
    is on the boundary, and each lies within that error of one of the `values`."""

    values: NDArray[np.complex128]
    signs: NDArray[np.int64]
    errors: Floats


def enclose_eigenvalues(jacobians: Enclosed, time: Time) -> Eigenvalues:
    """For [matrix, row, column]. The boundary is the imaginary axis, or for a map the circle |1 + value| = 1."""
    values, basis = np.linalg.eig(jacobians.middle)
    values = values.astype(complex)
    signs, errors = np.sign(time.margin(time.values(values))).astype(np.int64), np.full(len(values), np.inf)
    if not values.size:
        return Eigenvalues(values, signs, np.zeros(len(values)))
    # A shake blurs the discs by about its own size, and so cannot place a value that is far nearer to the boundary.
    clearances = np.abs(time.margin_of_eigenvalues(values)).min(axis=1)
    sizes = np.abs(jacobians.middle).max(axis=(1, 2))
    for shake in _SHAKES:
        undecided = np.flatnonzero(np.isinf(errors) & (clearances >= _LEAST_BLUR * shake * sizes))
        if not len(undecided):
            break
        matrices = jacobians[undecided]
        with np.errstate(all="ignore"):
            centres, radii = _discs(matrices, _shaken_basis(matrices.middle, shake) if shake else basis)
            margins = time.margin(time.values(centres))
            clear = (np.abs(margins) > radii + 4 * EPSILON * time.neutral * (1 + np.abs(centres))).all(axis=1)
            clear &= (np.sort(np.sign(margins)) == np.sort(signs[undecided])).all(axis=1)
            strays = np.abs(centres[:, :, None] - values[undecided, None, :]).min(axis=2)
            reach = (radii + strays + 2 * EPSILON * (time.neutral + np.abs(centres))).max(axis=1) * PADDING
        errors[undecided[clear]] = reach[clear]
    return Eigenvalues(values, signs, errors)


def _shaken_basis(matrices: Floats, shake: float) -> np.ndarray:
    noise = np.random.default_rng(0).normal(size=matrices.shape[1:])
    return np.linalg.eig(matrices + shake * np.abs(matrices).max(axis=(1, 2), keepdims=True) * noise)[1]


def _near_inverse(matrices: np.ndarray) -> np.ndarray:
    try:
        return np.linalg.inv(matrices)
    except np.linalg.LinAlgError:  # one of them is singular
        return np.linalg.pinv(matrices)


def _discs(matrices: Enclosed, basis: np.ndarray) -> tuple[NDArray[np.complex128], Floats]:
    """Centres and radii. A union of k discs that is apart from the others holds exactly k eigenvalues.

    With W near the inverse of the basis V, and W V = I + E, the matrix J is similar to (I + E)^-1 W J V. If the
    norm of E is below 1/2, that differs from W J V by less than twice that norm times its own.
    """
    right, left = Enclosed.exactly(basis), Enclosed.exactly(_near_inverse(basis))
    identity = np.eye(basis.shape[-1])
    moved, defect = left @ matrices @ right, left @ right - Enclosed.exactly(identity)
    norm, slip = ((np.abs(m.middle) + m.radius).sum(axis=2).max(axis=1, keepdims=True) for m in (moved, defect))
    radii = (np.abs(moved.middle) * (1 - identity) + moved.radius).sum(axis=2) + 2 * slip * norm
    return np.diagonal(moved.middle, axis1=1, axis2=2), np.where(slip < 0.49, radii * PADDING + TINY, np.inf)
