"""Limit cycles of flows by multiple shooting, which finds unstable cycles as readily as stable ones."""

import numpy as np
import scipy.linalg

from mads.analysis.bifurcations.crossings import Crossing
from mads.analysis.bifurcations.cycles.periodic import Birth, Loops
from mads.compile.kernels.calling import Kernel
from mads.models.game.game import Floats
from mads.numeric.integrate.dop853 import advance
from mads.numeric.integrate.guard import NO_BOUNDS
from mads.numeric.solve.curve import Node
from mads.numeric.solve.equilibria import Equilibria
from mads.numeric.solve.spectrum import Spectrum

SEGMENTS = 8
INTEGRATION = 1e-11
LONGEST_PERIOD = 20  # reference periods
_SAMPLES = 32  # in each segment
_SHRINK = 1e-2  # tangent vectors need fewer digits than the orbit, and the tolerance is absolute
_MAX_STEPS = 20_000
_SECTOR = 0.1  # the angle of its middle
_SLOWEST = 1e-3  # of the greatest speed


class Cycles(Loops):
    """The knots are even in time. After them y has the logarithm of the period over a reference period."""

    resolution = 1e-2
    tolerance = 1e-6
    first_amplitude = 0.04

    def __init__(self, face: Equilibria, period: float) -> None:
        super().__init__(face, SEGMENTS)
        self.reference = period

    def point(self, u: Floats, values: Floats) -> Floats:
        """y from the states [segment, N] of a cycle with the reference period."""
        return np.concatenate([self.reduced(u).ravel(), [0], values])

    def period(self, y: Floats) -> float:
        return float(self.reference * np.exp(y[-self.varied - 1]))

    def amplitude(self, y: Floats) -> float:
        return float(np.ptp(self.knots(y), axis=0).max() / 2)

    def orbit(self, y: Floats) -> tuple[Floats, Floats]:
        kernel, starts = self._kernel(y), self.starts(y)
        times = np.linspace(0, self.period(y), SEGMENTS * _SAMPLES + 1)
        u = np.vstack([starts[:1], *(_stretch(kernel, start, times[1 : _SAMPLES + 1]) for start in starts)])
        return times, self.face.logs_at(u)

    def exponents(self, node: Node) -> Floats:
        return np.append(SEGMENTS * np.log(np.abs(node.values)) / self.period(node.y), 0)

    def linearise(self, y: Floats) -> tuple[Floats, Floats]:
        values, duration = self.values(y), self.period(y) / SEGMENTS
        system, scales, parameters = self.system, self.values(self.scale(y)), self.system.parameters_with_slopes(values)
        parameters[len(system.parameters) :] *= _SHRINK * np.repeat(scales, len(system.parameters))
        kernel = system.tangent_kernel(self.dimension, varied=True)._replace(parameters=parameters)
        vectors = np.vstack([_SHRINK * np.eye(system.size)[self.others], np.zeros((self.varied, system.size))])
        runs = [_stretch(kernel, np.append(u, vectors), np.array([duration])) for u in self.starts(y)]
        rows = np.reshape(runs, (SEGMENTS, -1, system.size))
        ends, images = rows[:, 0], self.reduced(rows[:, 1:]).swapaxes(1, 2) / _SHRINK
        flows = self.reduced(system.field(ends, values))
        misses, in_knots = self.closure(y, ends, images[..., : self.dimension])
        in_values = images[..., self.dimension :].reshape(len(misses), self.varied) / scales
        no_time_shift = np.zeros(len(y))
        no_time_shift[: len(misses)] = np.roll(flows, 1, axis=0).ravel() / (np.linalg.norm(flows) or 1)
        jacobian = np.column_stack([in_knots, duration * flows.ravel(), in_values])
        return np.append(misses, 0), np.vstack([jacobian, no_time_shift])

    def spectrum(self, y: Floats, jacobian: Floats, error: float) -> Spectrum:
        """The Floquet multipliers but the trivial one, each with its modulus taken to the power 1/SEGMENTS.

        The segments' matrices are never multiplied together, which would lose the small multipliers to rounding.
        """
        across = [scipy.linalg.null_space(flow[None]) for flow in self.knots(jacobian[-1])]
        parts = np.split(np.arange(SEGMENTS * self.dimension), SEGMENTS)
        steps = [jacobian[np.ix_(part, part)] for part in parts]
        blocks = [across[(k + 1) % SEGMENTS].T @ step @ across[k] for k, step in enumerate(steps)]
        roots = np.linalg.eigvals(np.roll(scipy.linalg.block_diag(*blocks), self.dimension - 1, axis=0))
        # Each multiplier appears with all its roots, so any sector that holds their share has one of each. Real
        # multipliers would have roots on the edges of a sector about the real axis.
        roots = roots[np.argsort(np.abs(np.angle(roots) - _SECTOR))[: self.dimension - 1]]
        values = np.abs(roots) * np.exp(1j * SEGMENTS * np.angle(roots))
        if not self.face.present.all():
            kernel, starts = self._kernel(y), self.starts(y)
            ends = np.vstack([_stretch(kernel, u, np.array([self.period(y) / SEGMENTS])) for u in starts])
            values = np.append(values, self.invasion_factors(starts, ends))
        return self.verdicts(values)

    def ending(self, y: Floats) -> str | None:
        growth = self.period(y) / self.reference
        if growth > 2:
            # Nearer to a homoclinic orbit, the cycles' values and bifurcations differ by less than their errors.
            speeds = np.abs(np.diff(self.orbit(y)[1][:, self.face.used[: self.face.chart.actions]], axis=0)).max(axis=1)
            if speeds.min() < _SLOWEST * speeds.max():
                return "homoclinic"
        return "period" if growth > LONGEST_PERIOD else super().ending(y)

    def _kernel(self, y: Floats) -> Kernel:
        return self.system.kernel._replace(parameters=self.system.binding.parameters(self.values(y)))


def _stretch(kernel: Kernel, state: Floats, times: Floats) -> Floats:
    """The state at each time, or NaN where the orbit could not be followed."""
    out = np.full((len(times), len(state)), np.nan)
    advance(kernel, state.copy(), 0.0, times[-1] / 8, times, out, INTEGRATION, _MAX_STEPS, NO_BOUNDS)
    return out


def birth_at_hopf(hopf: Crossing, direction: np.ndarray) -> Birth:
    """`direction` is the critical eigenvector, in the chart at the Hopf point."""
    face, curve = hopf.curve, Cycles(hopf.curve, 2 * np.pi / hopf.eigenvalue.imag)
    rest = np.tile(face.coordinates(hopf.y), (SEGMENTS, 1))
    circle = np.zeros_like(rest)
    circle[:, face.frame(hopf.y)[0]] = np.outer(np.exp(2j * np.pi * np.arange(SEGMENTS) / SEGMENTS), direction).real
    return Birth(curve, curve.point(rest, hopf.y[-1:]), curve.point(circle, np.zeros(1)))
