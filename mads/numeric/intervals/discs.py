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


class Eigenvalues(NamedTuple):
    """Of a stack of Jacobians. Where `errors` is finite, as many true eigenvalues grow and decay as `signs` says, none
    is on the boundary, and each lies within that error of one of the `values`."""

    values: NDArray[np.complex128]
    signs: NDArray[np.int64]
    errors: Floats


def enclose_eigenvalues(jacobians: Enclosed, time: Time) -> Eigenvalues:
    """For [matrix, row, column]. The boundary is the imaginary axis, or for a map the circle |1 + value| = 1."""
    values = np.linalg.eigvals(jacobians.middle).astype(complex)
    signs, errors = np.sign(time.margin(time.values(values))).astype(np.int64), np.full(len(values), np.inf)
    if not values.size:
        return Eigenvalues(values, signs, np.zeros(len(values)))
    noise = np.random.default_rng(0).normal(size=jacobians.middle.shape[1:])
    for shake in _SHAKES:
        undecided = np.flatnonzero(np.isinf(errors))
        if not len(undecided):
            break
        matrices = jacobians[undecided]
        shaken = matrices.middle + shake * np.abs(matrices.middle).max(axis=(1, 2), keepdims=True) * noise
        with np.errstate(all="ignore"):
            centres, radii = _discs(matrices, np.linalg.eig(shaken)[1])
            margins = time.margin(time.values(centres))
            clear = (np.abs(margins) > radii + 4 * EPSILON * time.neutral * (1 + np.abs(centres))).all(axis=1)
            clear &= (np.sort(np.sign(margins)) == np.sort(signs[undecided])).all(axis=1)
            strays = np.abs(centres[:, :, None] - values[undecided, None, :]).min(axis=2)
            reach = (radii + strays + 2 * EPSILON * (time.neutral + np.abs(centres))).max(axis=1) * PADDING
        errors[undecided[clear]] = reach[clear]
    return Eigenvalues(values, signs, errors)


def _discs(matrices: Enclosed, basis: np.ndarray) -> tuple[NDArray[np.complex128], Floats]:
    """Centres and radii. A union of k discs that is apart from the others holds exactly k eigenvalues.

    With W near the inverse of the basis V, and W V = I + E, the matrix J is similar to (I + E)^-1 W J V. If the
    norm of E is below 1/2, that differs from W J V by less than twice that norm times its own.
    """
    right, left = Enclosed.exactly(basis), Enclosed.exactly(np.linalg.pinv(basis))
    identity = np.eye(basis.shape[-1])
    moved, defect = left @ matrices @ right, left @ right - Enclosed.exactly(identity)
    norm, slip = ((np.abs(m.middle) + m.radius).sum(axis=2).max(axis=1, keepdims=True) for m in (moved, defect))
    radii = (np.abs(moved.middle) * (1 - identity) + moved.radius).sum(axis=2) + 2 * slip * norm
    return np.diagonal(moved.middle, axis1=1, axis2=2), np.where(slip < 0.49, radii * PADDING + TINY, np.inf)
