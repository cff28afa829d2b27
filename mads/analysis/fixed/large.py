"""Newton's method and eigenvalues for models whose Jacobian is known only by its products with vectors."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from scipy.linalg import lstsq
from scipy.sparse.linalg import ArpackError, LinearOperator, eigs, lgmres

from mads.analysis.fixed.budget import Budget
from mads.analysis.fixed.logit_path import LogitPath
from mads.analysis.fixed.newton import RESIDUAL, Root, relative_residual
from mads.analysis.fixed.stability import Spectrum
from mads.models.game import Floats
from mads.numeric.sparse import FaceSystem

_CORRECTIONS = 30
_MAX_STAGES = 200
_LEAST_STEP = 0.02  # relative; needing less is the sign of a fold
_DENSE_SOLVE = 300  # unknowns
_LEADING = 6  # eigenvalues
_TOLERANCES = (0.3, 1e-2, 1e-4, 1e-10)  # the eigenvalues of a long ring lie too close together for the last


def locate(system: FaceSystem, budget: Budget) -> Root | None:
    """A fixed point for alpha > 0, followed from uniform play as all rewards grow from nothing to their full size."""
    u = _in_stages(system, budget)
    if u is None and (near := LogitPath(system, budget).end()) is not None:
        u = _corrected(system, near, 1, budget)
    if u is None or not relative_residual(system, logs := system.log_state(u)) <= RESIDUAL:
        return None
    return Root(logs, 1e-10 * (1 + np.abs(logs)))


def leading_spectrum(system: FaceSystem, log_state: Floats, budget: Budget) -> Spectrum:
    """The few most unstable eigenvalues, by Arnoldi's method at ever tighter tolerances while it converges quickly."""
    rest, product = system.tangent_product(-log_state)
    discrete = system.game.discrete
    # For a flow, the shift turns ARPACK's relative tolerance into one on the scale of the whole spectrum.
    shift = 1.0 if discrete else system.rate
    operator = _operator(lambda vector: product(vector) + shift * vector, len(rest), budget)
    start = np.random.default_rng(0).normal(size=len(rest))
    values, doubt = np.empty(0, dtype=complex), np.inf
    restarts = int(np.clip(300_000 / len(rest), 10, 60))
    with budget.share(0.9), suppress(ArpackError):
        for tolerance in _TOLERANCES:
            options = {"which": "LM" if discrete else "LR", "ncv": 40, "maxiter": restarts, "tol": tolerance}
            values = eigs(operator, _LEADING, v0=start, return_eigenvectors=False, **options)
            doubt = 2 * tolerance * np.abs(values).max()
    values = values if discrete else values - shift
    margins = np.abs(values) - 1 if discrete else values.real
    signs = (margins > doubt).astype(int) - (margins < -doubt)
    return Spectrum(values.astype(complex), signs, "numerical", discrete, omitted=len(rest) - len(values))


def _in_stages(system: FaceSystem, budget: Budget) -> Floats | None:
    """Far quicker than following the path, but a fold stops it."""
    u, reached, step = np.zeros(system.game.size), 0.0, 1.0
    for _ in range(_MAX_STAGES):
        share = min(1.0, reached + step)
        if (corrected := _corrected(system, u, share, budget)) is None:
            if (step := step / 4) < _LEAST_STEP * reached:
                break
        elif share < 1:
            u, reached, step = corrected, share, 2 * step
        else:
            return corrected
    return None


def _corrected(system: FaceSystem, u: Floats, share: float, budget: Budget) -> Floats | None:
    """Newton's method with a line search, for the game whose rewards are `share` of the true ones."""
    alpha = system.alpha[system.owner]
    scale = (share * system.beta * system.reward_scale / system.alpha + 1).max()

    def residual(u: Floats) -> Floats:
        return system.centred(share * system.field(u) / alpha - (1 - share) * u)

    current = residual(u)
    for _ in range(_CORRECTIONS):
        budget.check()
        if np.abs(current).max() <= 4 * np.finfo(float).eps * scale:
            break
        change = _newton_step(system, u, current, share, budget)
        for length in 0.5 ** np.arange(8):
            if np.linalg.norm(trial := residual(u + length * change)) < (1 - length / 4) * np.linalg.norm(current):
                u, current = u + length * change, trial
                break
        else:
            break
    return u if np.abs(current).max() <= (RESIDUAL if share == 1 else 1e-8) * scale else None


def _newton_step(system: FaceSystem, u: Floats, residual: Floats, share: float, budget: Budget) -> Floats:
    rest, product = system.tangent_product(u)
    alpha = system.alpha[system.owner[rest]]
    right = (residual - residual[system.leaders(u)[system.owner]])[rest]
    change = np.zeros(len(u))
    if len(rest) <= _DENSE_SOLVE:
        matrix = (1 - share) * np.eye(len(rest)) - share * system.tangent_jacobian(u) / alpha[:, None]
        change[rest] = lstsq(np.nan_to_num(matrix), np.nan_to_num(right), lapack_driver="gelsy")[0]
    else:
        operator = _operator(lambda vector: (1 - share) * vector - share * product(vector) / alpha, len(rest), budget)
        change[rest] = lgmres(operator, right, rtol=1e-6, maxiter=30)[0]
    return change


def _operator(product: Callable[[Floats], Floats], size: int, budget: Budget) -> LinearOperator:
    def in_time(vector: Floats) -> Floats:
        budget.check()
        return product(vector.ravel())

    return LinearOperator((size, size), in_time, dtype=float)
