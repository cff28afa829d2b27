"""Fixed points at any value of the parameter, from random starts.

With the parameter free, Newton's method goes to the nearest branch. An isola then draws starts from a region that
stays large however small the isola is.
"""

import numpy as np

from mads.analysis.continuation.equilibria import Equilibria
from mads.models.game import Floats

_STARTS = 1000
_WORK = 2e6  # starts times the cube of the size
_ITERATIONS = 40
_LONGEST_MOVE = 0.4


def stray_solutions(curve: Equilibria, generator: np.random.Generator) -> Floats:
    """Rows y that nearly solve the equations, with many on each branch."""
    span, size = curve.window.spans[0], len(curve.used)
    count = int(np.clip(_WORK / size**3, 20, _STARTS))
    fractions = generator.random(count)
    values = np.where(np.arange(count) % 2, span.graded(fractions), span.at(fractions))
    u = generator.normal(size=(count, size)) * np.exp(generator.uniform(-0.5, 2.5, (count, 1)))
    ys = np.column_stack([-curve.system.log_state(u), values])
    solved = [ys[:0]]
    for _ in range(_ITERATIONS):
        residuals, jacobians = curve.linearise_rows(ys)
        misfits = np.abs(residuals).max(axis=1)
        solved.append(ys[misfits <= 1e-12])
        going = (misfits > 1e-12) & np.isfinite(misfits) & np.isfinite(jacobians).all(axis=(1, 2))
        if not going.any():
            break
        ys = _moved(curve, ys[going], residuals[going], jacobians[going])
    return np.concatenate(solved)


def _moved(curve: Equilibria, ys: Floats, residuals: Floats, jacobians: Floats) -> Floats:
    span, scales = curve.window.spans[0], curve.scale(ys)
    scales[:, -1] = np.minimum(scales[:, -1], span.width)
    matrices = jacobians * scales[:, None]
    squares = matrices @ matrices.swapaxes(1, 2)
    squares += 1e-14 * np.trace(squares, axis1=1, axis2=2)[:, None, None] * np.eye(residuals.shape[1])
    moves = (matrices.swapaxes(1, 2) @ np.linalg.solve(squares, residuals[..., None]))[..., 0]
    ys = ys - scales * moves / np.maximum(1, np.abs(moves).max(axis=1, keepdims=True) / _LONGEST_MOVE)
    return np.column_stack([-curve.system.log_state(ys[:, :-1]), np.clip(ys[:, -1], span.first, span.last)])
