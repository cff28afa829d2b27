"""A curve of solutions, and single points on it. Lengths and angles are measured in units of the curve's `scale`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mads.common.status import Status
from mads.models.game.game import Floats
from mads.numeric.solve.span import Span
from mads.numeric.solve.spectrum import Spectrum
from mads.rules.time import FLOW, Time

SINGULAR = 1e-11  # a singular value of the scaled Jacobian that is taken for 0
_NO_SPECTRUM = Spectrum(np.empty(0, complex), np.empty(0, int), Status.numerical)


class Curve:
    """The points y at which some equations hold. The last entries of y are parameters, one for each of the `spans`.

    With no parameter, the solutions are single points. Residuals are scaled to terms of size 1.
    """

    resolution = 1e-4  # the longest step within which stability may change
    longest_step = 0.12  # in any one coordinate
    least_steps = 40  # across a span
    tolerance = 1e-11
    time: Time = FLOW  # says whether `spectrum` gives eigenvalues or multipliers
    may_have_corners = False
    may_be_singular = True

    def __init__(self, spans: Sequence[Span]) -> None:
        self.spans, self.varied = spans, len(spans)

    def linearise(self, y: Floats) -> tuple[Floats, Any]:
        """The residual and its Jacobian, which for a large model is a scipy `LinearOperator`."""
        raise NotImplementedError

    def linearise_rows(self, ys: Floats) -> tuple[Floats, Any]:
        residuals, jacobians = zip(*map(self.linearise, ys), strict=True)
        return np.array(residuals), np.array(jacobians)

    def for_rows(self, kept: NDArray[np.bool_]) -> "Curve":
        """For the rows of points that are kept, where each row has equations of its own."""
        return self

    def approach(self, ys: Floats, changes: Floats) -> Floats:
        """Where Newton's `changes` lead from rows that may still be far from any solution."""
        return ys + changes

    def scale(self, y: Floats) -> Floats:
        scale = 1 + np.abs(y)
        for index, span in enumerate(self.spans, -self.varied):
            scale[..., index] = span.scale(y[..., index])
        return scale

    def values(self, y: Floats) -> Floats:
        """A view of the parameters' entries."""
        return y[..., y.shape[-1] - self.varied :]

    def is_in_range(self, y: Floats) -> bool:
        return all(span.holds(value) for span, value in zip(self.spans, self.values(y), strict=True))

    def spectrum(self, y: Floats, jacobian: Floats, error: float) -> Spectrum:
        """What decides stability at y, which is known to the relative `error`."""
        return _NO_SPECTRUM

    def ending(self, y: Floats) -> str | None:
        """Why the curve is not followed beyond y."""
        return None if self.is_in_range(y) else "range"

    def margins(self, values: NDArray[np.complex128]) -> Floats:
        """How far each eigenvalue lies on the unstable side."""
        return self.time.margin(values)

    def tangent(self, jacobian: Any, scale: Floats, heading: Floats | None) -> tuple[Floats, Floats]:
        """The unit tangent that is nearest to `heading`, and the Jacobian's singular values."""
        _, singular_values, directions = np.linalg.svd(jacobian * scale, len(jacobian) < len(scale))
        singular_values = singular_values[: len(scale) - 1]
        if heading is None:
            return directions[-1], singular_values
        # Rounding would steer the tangent along a nearly singular direction.
        free = directions[(singular_values > 100 * SINGULAR).sum() :]
        projection = free @ (heading / scale) @ free
        return unit(projection) if projection.any() else directions[-1], singular_values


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
        from scipy.optimize import linear_sum_assignment  # slow to load, and a search for fixed points does without

        _, order = linear_sum_assignment(np.abs(expected[:, None] - self.values) ** 2)
        return replace(self, values=self.values[order], signs=self.signs[order])


def unit(vector: Floats) -> Floats:
    return vector / np.linalg.norm(vector)


def node_at(curve: Curve, y: Floats, jacobian: Any, heading: Floats | None = None) -> Node:
    scale = curve.scale(y)
    tangent, singular_values = curve.tangent(jacobian, scale, heading)
    spectrum = curve.spectrum(y, jacobian, _error(singular_values))
    return Node(y, scale, tangent, singular_values, spectrum.values, spectrum.signs, int((spectrum.signs == 0).sum()))


def _error(singular_values: Floats) -> float:
    """Of a solution, relative to the scale: what the corrector leaves, and rounding times the condition number."""
    return 1e-13 + 1e-15 / max(singular_values.min(initial=1.0), SINGULAR)
