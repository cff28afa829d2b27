"""Curves of bifurcations in two parameters: the equations of a fixed point, and more that make it critical."""

from typing import Any

import numpy as np

from mads.analysis.bifurcations.crossings import Crossing
from mads.models.game.game import Floats
from mads.numeric.solve.curve import Curve
from mads.numeric.solve.equilibria import Equilibria

_DIFFERENCE = 1e-5  # the step of central differences, in units of the scale
_LOST_RANK = 1e-6  # a singular value below this vanishes at the bifurcation
_SLOWEST_ROTATION = 2e-3  # in units of the first frequency; a complex pair is then about to become real


class Boundary(Curve):
    """y holds a fixed point, the frequency of a complex critical eigenvalue, and both parameters.

    Where branches fold or meet, the Jacobian's part along its smallest singular vectors must vanish. That is smooth,
    and holds a branch point on its line of symmetry. Elsewhere an eigenvalue must lie on the boundary of stability.
    """

    tolerance = 1e-8

    def __init__(self, face: Equilibria, crossing: Crossing, values: Floats) -> None:
        """`crossing` comes from a slice along one parameter, and `values` has both."""
        super().__init__(face.spans)
        self.face, self.kind, self.critical = face, crossing.kind, crossing.eigenvalue
        self.rotates = self.kind in ("hopf", "neimark-sacker")
        self.start = self.point(crossing, values)
        scale = crossing.curve.scale(crossing.y)
        singular_values = np.linalg.svd(crossing.curve.linearise(crossing.y)[1] * scale, compute_uv=False)
        self.lost_rank = {"fold": 1, "branch": int((singular_values < _LOST_RANK).sum())}.get(self.kind, 0)

    def point(self, crossing: Crossing, values: Floats) -> Floats:
        frequency = [self._frequency(crossing.eigenvalue)] if self.rotates else []
        return np.concatenate([crossing.y[:-1], frequency, values])

    def linearise(self, y: Floats) -> tuple[Floats, Floats]:
        steps = _DIFFERENCE * self.scale(y)
        ys = np.vstack([y, y + np.diag(steps), y - np.diag(steps)])
        residuals, jacobians = self.face.linearise_rows(ys if self.lost_rank else ys[:1])
        if not np.isfinite(jacobians).all():
            return residuals[0], np.full((1, len(y)), np.nan)
        if self.lost_rank:
            columns = slice(-self.varied if self.kind == "fold" else None)
            matrices = (jacobians * self.scale(ys)[:, None])[..., columns]
            smallest = np.linalg.svd(matrices)[0][..., -self.lost_rank :]
            extra = (smallest @ smallest.swapaxes(1, 2) @ matrices).reshape(len(ys), -1)
        else:
            extra = self._criticality(ys)
        slopes = (extra[1 : len(y) + 1] - extra[len(y) + 1 :]).T / (2 * steps)
        of_rest = np.insert(jacobians[0], -self.varied, 0, axis=1) if self.rotates else jacobians[0]
        return np.append(residuals[0], extra[0]), np.vstack([of_rest, slopes])

    def ending(self, y: Floats) -> str | None:
        if self.rotates:
            frequency = y[-self.varied - 1]
            if not _SLOWEST_ROTATION <= frequency <= self.face.time.highest_frequency - _SLOWEST_ROTATION:
                return "real"  # the pair of eigenvalues has met on the real axis
        return self.face.ending(y)

    @property
    def _unit_of_frequency(self) -> float:
        """For a flow, that of the first point."""
        return self.face.time.size_of_values(self.critical.imag)

    def _frequency(self, eigenvalues: Any) -> Any:
        return self.face.time.frequency(eigenvalues) / self._unit_of_frequency

    def _criticality(self, ys: Floats) -> Floats:
        values, time, frequencies = self.face.eigenvalues(ys), self.face.time, ys[:, -self.varied - 1]
        target = self.critical
        if self.rotates:
            target = time.value_of_exponent(1j * frequencies[0] * self._unit_of_frequency)
        nearest = values[np.arange(len(ys)), np.abs(values - target).argmin(axis=1)]
        margins = self.face.margins(nearest) / time.size_of_values(self.face.system.rate)
        return np.column_stack([margins, self._frequency(nearest) - frequencies] if self.rotates else [margins])
