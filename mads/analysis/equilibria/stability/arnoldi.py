"""The leading eigenvalues of a model whose Jacobian is known only by its products with vectors."""

from contextlib import suppress

import numpy as np
from scipy.sparse.linalg import ArpackError, LinearOperator, eigs

from mads.common.status import Status
from mads.models.game.game import Floats
from mads.numeric.solve.equilibria import Equilibria
from mads.numeric.solve.spectrum import Spectrum

_LEADING = 6
_TOLERANCES = (0.3, 1e-2, 1e-4, 1e-10)  # the eigenvalues of a long ring lie too close together for the last


def leading_spectrum(face: Equilibria, y: Floats) -> Spectrum:
    """By Arnoldi's method, at ever tighter tolerances while it converges quickly."""
    product, size, time = face.tangent_product(y), face.chart.dimension, face.time
    # For a flow, the shift turns ARPACK's relative tolerance into one on the scale of the whole spectrum.
    shift = time.size_of_values(face.system.rate)
    operator = LinearOperator((size, size), lambda vector: product(vector) + shift * vector.ravel(), dtype=float)
    start = np.random.default_rng(0).normal(size=size)
    values, doubt = np.empty(0, dtype=complex), np.inf
    restarts = int(np.clip(300_000 / size, 10, 60))
    with face.budget.share(0.9), suppress(ArpackError):
        for tolerance in _TOLERANCES:
            options = {"which": time.dominant_in_arpack, "ncv": 40, "maxiter": restarts, "tol": tolerance}
            values = eigs(operator, _LEADING, v0=start, return_eigenvectors=False, **options)
            doubt = 2 * tolerance * np.abs(values).max()
    values = time.values(values - shift)
    margins = face.margins(values.astype(complex))
    signs = (margins > doubt).astype(int) - (margins < -doubt)
    return Spectrum(values.astype(complex), signs, Status.numerical, time, omitted=size - len(values))
