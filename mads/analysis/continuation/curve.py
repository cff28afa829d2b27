"""A curve of solutions, and single points on it. Lengths and angles are measured in units of the curve's `scale`."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from mads.analysis.continuation.window import Window
from mads.analysis.fixed.stability import Spectrum
from mads.models.game import Floats

_ITERATIONS = 8
_ROUNDING = 1e-14  # residuals are scaled to terms of size 1
_SINGULAR = 1e-11
_NO_SPECTRUM = Spectrum(np.empty(0, complex), np.empty(0, int), "numerical")


class Curve:
    """The points y at which some equations hold. The last entries of y are the window's parameters."""

    resolution = 1e-4  # the longest step within which stability may change
    tolerance = 1e-11
    discrete = False  # whether `spectrum` gives multipliers
    may_have_corners = False

    def __init__(self, window: Window) -> None:
        self.window = window
        self.varied = len(window.spans)

    def linearise(self, y: Floats) -> tuple[Floats, Floats]:
        """The residual and its Jacobian."""
        raise NotImplementedError

    def scale(self, y: Floats) -> Floats:
        scale = 1 + np.abs(y)
        self.values(scale)[:] = self.window.scale(self.values(y))
        return scale

    def values(self, y: Floats) -> Floats:
        """A view of the parameters' entries."""
        return y[..., y.shape[-1] - self.varied :]

    def spectrum(self, y: Floats, jacobian: Floats, error: float) -> Spectrum:
        """What decides stability at y, which is known to the relative `error`."""
        return _NO_SPECTRUM

    def ending(self, y: Floats) -> str | None:
        """Why the curve is not followed beyond y."""
        return None if self.window.holds(self.values(y)) else "range"

    def margins(self, values: NDArray[np.complex128]) -> Floats:
        """How far each eigenvalue lies on the unstable side."""
        return np.abs(values) - 1 if self.discrete else values.real


@dataclass(frozen=True, eq=False)
class Node:
    """A point of a curve. Along a path, each eigenvalue keeps its place in `values` and `signs`."""

    y: Floats
    scale: Floats
    tangent: Floats  # of length 1, in units of `scale`
    singular_values: Floats  # of the Jacobian, descending; the last vanishes where branches meet
    values: NDArray[np.complex128]
    signs: NDArray[np.int64]
    unsure: int = 0  # how many eigenvalues are within their error of the boundary, whatever signs they are lent

    @property
    def velocity(self) -> Floats:
        return self.tangent * self.scale

    @property
    def regularity(self) -> float:
        return float(self.singular_values.min(initial=1.0))

    @property
    def error(self) -> float:
        return _error(self.singular_values)

    def reversed(self) -> "Node":
        return replace(self, tangent=-self.tangent)

    def matched(self, expected: NDArray[np.complex128]) -> "Node":
        """With the eigenvalues in the order of the nearest expected ones."""
        _, order = linear_sum_assignment(np.abs(expected[:, None] - self.values) ** 2)
        return replace(self, values=self.values[order], signs=self.signs[order])


def unit(vector: Floats) -> Floats:
    return vector / np.linalg.norm(vector)


def settle(curve: Curve, guess: Floats, normal: Floats | None = None, heading: Floats | None = None) -> Node | None:
    """Newton's method, in the plane through `guess` with this normal, or else by the shortest steps.

    The node's tangent is the one nearest to `heading`. Directions in which the equations are singular are left alone,
    which keeps a symmetric branch symmetric.
    """
    y, scale, previous = guess, curve.scale(guess), 1.0
    for _ in range(_ITERATIONS):
        residual, jacobian = curve.linearise(y)
        matrix = jacobian * scale
        if not (np.isfinite(matrix).all() and np.isfinite(residual).all()):
            return None
        if normal is not None:
            matrix, residual = np.vstack([matrix, normal]), np.append(residual, 0)
        change = np.linalg.lstsq(matrix, residual, _SINGULAR)[0]
        y, length, misfit = y - change * scale, np.abs(change).max(), np.abs(residual).max(initial=0)
        if misfit <= _ROUNDING or (length <= curve.tolerance and misfit <= 1e3 * curve.tolerance):
            return node_at(curve, y, jacobian, heading)
        if length > previous:
            return None
        previous = length
    return None


def node_at(curve: Curve, y: Floats, jacobian: Floats, heading: Floats | None = None) -> Node:
    scale = curve.scale(y)
    _, singular_values, directions = np.linalg.svd(jacobian * scale, len(jacobian) < len(y))
    singular_values = singular_values[: len(y) - 1]
    tangent = directions[-1]
    if heading is not None:
        # Differences in the parameter leave noise, which would steer the tangent along a nearly singular direction.
        free = directions[(singular_values > 100 * _SINGULAR).sum() :]
        projection = free @ (heading / scale) @ free
        tangent = unit(projection) if projection.any() else tangent
    spectrum = curve.spectrum(y, jacobian, _error(singular_values))
    return Node(y, scale, tangent, singular_values, spectrum.values, spectrum.signs, int((spectrum.signs == 0).sum()))


def _error(singular_values: Floats) -> float:
    return 1e-13 + 1e-15 / max(singular_values.min(initial=1.0), _SINGULAR)
