"""Limit cycles by multiple shooting, which finds unstable cycles as readily as stable ones.

A point y holds the cycle's states at even times, as log-ratios to each agent's last action in use; then the logarithm
of the period over a reference period; then the parameters.
"""

import numpy as np
import scipy.linalg

from mads.analysis.continuation.curve import Curve
from mads.analysis.continuation.equilibria import ABSENT, Equilibria
from mads.analysis.fixed.stability import Spectrum
from mads.models.game import Floats
from mads.numeric.sensitivity import stretch, stretch_with_derivatives

SEGMENTS = 8
MAX_DIMENSION = 30
INTEGRATION = 1e-11
FIRST_AMPLITUDE = 0.04
LONGEST_PERIOD = 20  # reference periods
_SAMPLES = 32  # in each segment
_DIFFERENCE = 1e-7
_NEUTRAL = 1e-7


class Cycles(Curve):
    resolution = 1e-2
    tolerance = 1e-6
    discrete = True

    def __init__(self, face: Equilibria, period: float) -> None:
        super().__init__(face.window)
        self.face, self.family, self.reference = face, face.family, period
        lasts = face.used[np.searchsorted(face.owner, face.owner, side="right") - 1]
        self.others, self.lasts = face.used[lasts != face.used], lasts[lasts != face.used]
        self.dimension = len(self.others)

    def point(self, u: Floats, values: Floats) -> Floats:
        """y from the states [segment, N] of a cycle with the reference period."""
        return np.concatenate([self._reduced(u).ravel(), [0], values])

    def period(self, y: Floats) -> float:
        return float(self.reference * np.exp(y[-self.varied - 1]))

    def amplitude(self, y: Floats) -> float:
        return float(np.ptp(self._knots(y), axis=0).max() / 2)

    def orbit(self, y: Floats) -> tuple[Floats, Floats]:
        """Times over one period, and log x at each."""
        kernel, starts = self.family.kernel(self.values(y)), self._starts(y)
        times = np.linspace(0, self.period(y), SEGMENTS * _SAMPLES + 1)
        u = np.vstack([starts[:1], *(stretch(kernel, start, times[1 : _SAMPLES + 1], INTEGRATION) for start in starts)])
        return times, np.where(self.face.present, self.face.system.log_state(u), -np.inf)

    def linearise(self, y: Floats) -> tuple[Floats, Floats]:
        values, size, duration = self.values(y), self.dimension, self.period(y) / SEGMENTS
        shift = _DIFFERENCE * self.window.scale(values)
        kernel, twin = self.family.kernel(values), self.family.reals(values + shift)
        vectors = np.eye(len(self.face.present))[self.others]
        runs = [stretch_with_derivatives(kernel, twin, u, vectors, duration, INTEGRATION) for u in self._starts(y)]
        ends, twin_ends, images = (np.array(part) for part in zip(*runs, strict=True))
        flows = self._reduced(self.family.field(ends, np.tile(kernel.reals, (SEGMENTS, 1))))
        jacobian = np.zeros((SEGMENTS * size + 1, len(y)))
        jacobian[:-1, : SEGMENTS * size] = scipy.linalg.block_diag(*self._reduced(images).swapaxes(1, 2))
        jacobian[:-1, : SEGMENTS * size] -= np.roll(np.eye(SEGMENTS * size), size, axis=1)
        jacobian[:-1, SEGMENTS * size] = duration * flows.ravel()
        self.values(jacobian[:-1])[:] = self._reduced(twin_ends - ends).reshape(-1, 1) / shift
        # The last row forbids a mere shift in time.
        jacobian[-1, : SEGMENTS * size] = np.roll(flows, 1, axis=0).ravel() / (np.linalg.norm(flows) or 1)
        return np.append(self._reduced(ends) - np.roll(self._knots(y), -1, axis=0), 0), jacobian

    def spectrum(self, y: Floats, jacobian: Floats, error: float) -> Spectrum:
        """The Floquet multipliers but the trivial one, each with its modulus taken to the power 1/SEGMENTS.

        The segments' matrices are never multiplied together, which would lose the small multipliers to rounding.
        """
        size = self.dimension
        across = [scipy.linalg.null_space(flow[None]) for flow in jacobian[-1, : SEGMENTS * size].reshape(-1, size)]
        blocks = [jacobian[k * size : (k + 1) * size, k * size : (k + 1) * size] for k in range(SEGMENTS)]
        blocks = [across[(k + 1) % SEGMENTS].T @ block @ across[k] for k, block in enumerate(blocks)]
        roots = np.linalg.eigvals(np.roll(scipy.linalg.block_diag(*blocks), size - 1, axis=0))
        # Each multiplier appears with all its roots. The principal ones are those nearest the positive axis.
        roots = roots[np.argsort(np.abs(np.angle(roots) - 1e-7))[: size - 1]]
        values = np.append(np.abs(roots) * np.exp(1j * SEGMENTS * np.angle(roots)), self._invasion_factors(y))
        margins = self.margins(values)
        return Spectrum(values, np.where(np.abs(margins) > _NEUTRAL, np.sign(margins), 0), "numerical", True)

    def ending(self, y: Floats) -> str | None:
        if self.amplitude(y) < 0.7 * FIRST_AMPLITUDE:
            return "hopf"
        return "period" if self.period(y) > LONGEST_PERIOD * self.reference else super().ending(y)

    def _invasion_factors(self, y: Floats) -> Floats:
        """The factor by which each absent action grows in an average segment."""
        if not (absent := ~self.face.present).any():
            return np.empty(0)
        kernel, starts = self.family.kernel(self.values(y)), self._starts(y)
        duration = np.array([self.period(y) / SEGMENTS])
        ends = np.vstack([stretch(kernel, start, duration, INTEGRATION) for start in starts])
        growth = self.face.system.log_state(ends) - self.face.system.log_state(starts)
        return np.exp(np.clip(growth.mean(axis=0)[absent], -300, 300))

    def _knots(self, y: Floats) -> Floats:
        return y[: SEGMENTS * self.dimension].reshape(SEGMENTS, -1)

    def _starts(self, y: Floats) -> Floats:
        u = np.tile(np.where(self.face.present, 0, ABSENT), (SEGMENTS, 1))
        u[:, self.others] = self._knots(y)
        return u

    def _reduced(self, u: Floats) -> Floats:
        return u[..., self.others] - u[..., self.lasts]
