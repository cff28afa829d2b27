"""The number of unstable directions of a whole set of Jacobians, by diagonal dominance in some basis.

If a matrix dominates its rows with some weights, then so does each one on the way to its diagonal. No eigenvalue meets
the boundary on that way, so the diagonal gives the count. The same weights serve the whole convex set, so the verdict
also holds for an orbit that switches among its matrices, as one does at a kink.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mads.models.game.game import Floats
from mads.numeric.intervals.matrices import Enclosed
from mads.numeric.intervals.rounding import EPSILON, PADDING, TINY
from mads.rules.time import Time

UNKNOWN = -1
_SHAKES = (None, 0, 1e-4)  # no change of basis; eigenvectors; those of a shaken matrix, in case there are too few
_NEGLIGIBLE = 1e-12  # relative to the largest entry
_ITERATIONS = 6  # in the search for weights, besides one for each row


def unstable_directions(forms: Floats, time: Time) -> NDArray[np.int64]:
    """For sets [set, row, column, :] of a field's Jacobians, whose entries are affine forms. `UNKNOWN` if not shown."""
    counts, size = np.full(len(forms), UNKNOWN), forms.shape[1]
    if not size:
        return 0 * counts
    usable, noise = np.isfinite(forms).all(axis=(1, 2, 3)), np.random.default_rng(0).normal(size=(size, size))
    for shake in _SHAKES if size > 1 else _SHAKES[:1]:
        undecided = np.flatnonzero(usable & (counts == UNKNOWN))
        if not len(undecided):
            break
        terms, errors = np.moveaxis(forms[undecided, :, :, :-1], 3, 1), forms[undecided, :, :, -1]
        with np.errstate(all="ignore"):
            if shake is not None:
                middle = terms[:, 0]
                scale = np.abs(middle).max(axis=(1, 2), keepdims=True)
                # The column of a rare action is all but diagonal, and its eigenvector must not be spoilt by noise.
                basis = np.linalg.eig(middle * (np.abs(middle) > _NEGLIGIBLE * scale) + shake * scale * noise)[1]
                terms, errors = _in_basis(terms, errors, basis)
            counts[undecided] = _by_dominance(terms, errors, time)
    return counts


def _in_basis(terms: Floats, errors: Floats, right: Any) -> tuple[Any, Floats]:
    """With W near the inverse of V, and W V = I + E, the matrix J is similar to (I + E)^-1 W J V.

    If the norm of E is below 1/2, each entry of that is within twice the norm times the largest in its column of W J V.
    """
    size, identity = right.shape[-1], np.eye(right.shape[-1])
    left = np.linalg.inv(np.where(np.isfinite(np.linalg.slogdet(right)[1])[:, None, None], right, identity))
    defect = Enclosed.exactly(left) @ Enclosed.exactly(right) - Enclosed.exactly(identity)
    slip = (np.abs(defect.middle) + defect.radius).sum(axis=2).max(axis=1)[:, None, None]
    moved = left[:, None] @ terms @ right[:, None]
    errors = np.abs(left) @ (errors + 4 * (size + 2) * EPSILON * np.abs(terms).sum(axis=1)) @ np.abs(right)
    largest = (np.abs(moved).sum(axis=1) + errors).max(axis=1, keepdims=True)
    return moved, np.where(slip < 0.49, (errors + 2 * slip * largest) * PADDING, np.inf)


def _by_dominance(terms: Any, errors: Floats, time: Time) -> NDArray[np.int64]:
    diagonals = np.diagonal(terms, axis1=2, axis2=3)
    centres, moves = diagonals[:, 0], diagonals[:, 1:]
    margins = time.margin(time.values(centres))
    doubts = np.abs(time.dominance(moves)).sum(axis=1) + np.diagonal(errors, axis1=1, axis2=2)
    slip = 4 * EPSILON * time.neutral * (1 + np.abs(centres))  # in the modulus of a multiplier
    clearance = np.abs(margins) / PADDING - (doubts + slip) * PADDING - TINY
    pulls = ((np.abs(terms).sum(axis=1) + errors) * (1 - np.eye(errors.shape[1])) + TINY) / clearance[:, :, None]
    weights = np.ones((*clearance.shape, 1))
    for _ in range(_ITERATIONS + errors.shape[1]):
        weights = 1 + 1.01 * pulls @ weights
    holds = (clearance > 0) & (pulls @ weights * PADDING < weights)[..., 0]
    return np.where(holds.all(axis=1), (margins > 0).sum(axis=1), UNKNOWN)
