"""Newton's method. Where solutions are not isolated, it takes the shortest steps."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mads.common.runtime.budget import Budget
from mads.models.game.game import Floats
from mads.numeric.solve.curve import SINGULAR, Curve, Node, node_at

RESIDUAL = 1e-12  # what a solution from afar must reach
_ROUNDING = 1e-14  # a residual that no further step would lower
_NEAR_ITERATIONS = 8  # a guess that needs more is better replaced by one from a shorter step
_FAR_ITERATIONS = 40


class Converged(NamedTuple):
    rows: NDArray[np.intp]  # among the guesses
    ys: Floats
    jacobians: Any


def correct(
    curve: Curve, ys: Floats, normal: Floats | None = None, far: bool = False, budget: Budget | None = None
) -> list[tuple[Floats, Any]]:
    """The solution, and the Jacobian beside it, for each row of guesses that converges.

    With a `normal`, each stays in the plane through its guess. Unless the guesses are `far`, the steps must shrink from
    the start, so that no row strays to another solution.
    """
    batches = converged(curve, ys, normal, far, budget)
    return [pair for batch in batches for pair in zip(batch.ys, batch.jacobians, strict=True)]


def converged(
    curve: Curve, ys: Floats, normal: Floats | None = None, far: bool = False, budget: Budget | None = None
) -> list[Converged]:
    """The same as `correct`, in a batch for each iteration at which some rows are done."""
    rows, scales, previous = np.arange(len(ys)), curve.scale(ys), np.ones(len(ys))
    batches = []
    with np.errstate(all="ignore"):
        for _ in range(_FAR_ITERATIONS if far else _NEAR_ITERATIONS):
            if budget:
                budget.check()
            residuals, jacobians = curve.linearise_rows(ys)
            misfits = np.abs(residuals).max(axis=1, initial=0)
            steps = shortest_steps(curve, jacobians, scales, residuals, normal)
            lengths, changes = np.abs(steps).max(axis=1), -steps * scales
            is_tight = (lengths <= curve.tolerance) & (misfits <= 1e3 * curve.tolerance)
            done = is_tight | ((misfits <= (RESIDUAL if far else _ROUNDING)) & np.isfinite(lengths))
            if done.any():
                # At a singular solution, a last step would only magnify the rounding.
                is_shrinking = lengths <= np.minimum(previous, 1e-3)
                batches.append(Converged(rows[done], (ys + changes * is_shrinking[:, None])[done], jacobians[done]))
            going = ~done & (lengths <= (np.inf if far else previous))
            if not going.all():
                if not going.any():
                    break
                curve = curve.for_rows(going)
                rows, ys, changes, scales, lengths = (each[going] for each in (rows, ys, changes, scales, lengths))
            ys, previous = curve.approach(ys, changes) if far else ys + changes, lengths
            scales = curve.scale(ys) if far else scales
    return batches


def corrected_node(
    curve: Curve, guess: Floats, normal: Floats | None = None, heading: Floats | None = None
) -> Node | None:
    """The node beside a guess. Its tangent is the one nearest to `heading`."""
    found = correct(curve, guess[None], normal)
    return node_at(curve, *found[0], heading) if found else None


def shortest_steps(
    curve: Curve, jacobians: Any, scales: Floats, residuals: Floats, normal: Floats | None = None, along: float = 0
) -> Floats:
    """For each row, the s with J (scale s) = residual and normal.s = `along`; NaN where those are not finite.

    Directions in which the equations are singular are left alone, which keeps a symmetric branch symmetric.
    """
    right = residuals if normal is None else np.hstack([residuals, np.full((len(residuals), 1), along)])
    if jacobians[0].__class__ is not np.ndarray:
        return np.array([_by_products(*row, normal) for row in zip(jacobians, scales, right, strict=True)])
    matrices = jacobians * scales[:, None]
    if normal is not None:
        matrices = np.concatenate([matrices, normal[None, None].repeat(len(matrices), axis=0)], axis=1)
    if np.isfinite(matrices.sum() + right.sum()):
        return np.asarray(_dense(matrices, right[..., None], curve.may_be_singular)[..., 0])
    steps, finite = np.full(scales.shape, np.nan), np.isfinite(matrices.sum(axis=(1, 2)) + right.sum(axis=1))
    if finite.any():
        steps[finite] = _dense(matrices[finite], right[finite, :, None], curve.may_be_singular)[..., 0]
    return steps


def _dense(matrices: Floats, right: Floats, may_be_singular: bool) -> Any:
    count, rows, columns = matrices.shape
    if rows == columns and not may_be_singular:
        with suppress(np.linalg.LinAlgError):  # a row may sit exactly on a bifurcation
            return np.linalg.solve(matrices, right)
    if count == 1:
        return np.linalg.lstsq(matrices[0], right[0], SINGULAR)[0][None]
    if rows >= columns:
        return np.linalg.pinv(matrices, 10 * SINGULAR) @ right
    squares = matrices @ matrices.swapaxes(1, 2)  # many times quicker than a decomposition of each
    squares += 1e-14 * np.trace(squares, axis1=1, axis2=2)[:, None, None] * np.eye(rows)
    return matrices.swapaxes(1, 2) @ np.linalg.solve(squares, right)


def _by_products(jacobian: Any, scale: Floats, right: Floats, normal: Floats | None) -> Floats:
    """Rows are scaled like their unknowns, so that the diagonal stays of one size."""
    from scipy.sparse.linalg import LinearOperator, lgmres

    rows = np.append(scale[: jacobian.shape[0]], np.ones(len(scale) - jacobian.shape[0]))

    def product(step: Floats) -> Floats:
        return np.append(jacobian @ (scale * step), [] if normal is None else normal @ step) / rows

    if not np.isfinite(right).all():
        return np.full(len(scale), np.nan)
    return lgmres(LinearOperator((len(scale),) * 2, product, dtype=float), right / rows, rtol=1e-6, maxiter=30)[0]
