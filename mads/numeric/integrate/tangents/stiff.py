"""Tangent vectors along a stiff orbit.

An implicit step damps a fast direction, but not by the right amount. So only the slow vectors are carried. A direction
that decays many times over within a step follows the Jacobian's eigenvector, and its exponent is the mean of that
eigenvalue's real part, up to the rate at which the eigenvectors turn.
"""

import numpy as np

from mads.models.game.game import Floats
from mads.numeric.integrate.orthonormal import renew
from mads.numeric.integrate.stiffness import Stiffness, Trail
from mads.numeric.system import System

_FAST = 20.0  # a rate of decay beyond that of the slow directions, times the orbit's mean step
_VECTOR_TOLERANCE, _QUADRATURE = 1e-8, 1e-4
_MOST_HALVINGS = 9  # of a step
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(4)


class StiffTangents(Stiffness):
    def __init__(self, system: System, count: int, tolerance: float) -> None:
        super().__init__(system, tolerance)
        # The tolerance is absolute, so shorter vectors are held to a looser one.
        self._count, self._length = count, min(1.0, self.tolerance / _VECTOR_TOLERANCE)

    def advance(self, state: Floats, time: float, times: Floats, out: Floats, steps: int) -> tuple[float, int]:
        """The orbit goes ahead alone, which shows how far implicit steps can go, and which directions are fast."""
        size, count, self._covered = self.system.size, self._count, 0.0
        ahead, step, _ = self._stable_steps(state[:size], time, times[-1:], np.empty((1, size)), steps)
        slow, filled = min(count, self._slow_directions(ahead)), 0
        carried, growth = state[: size * (1 + slow)], state[-count:]
        carried[size:] *= self._length
        while steps > 0 and time < ahead.times[-1]:
            before, end = growth[:slow].sum(), np.array([min(times[filled], ahead.times[-1])])
            trail, following, _ = self._steps(carried, growth[:slow], self._step, time, end, out[filled:], steps)
            if slow < count:
                integrals = self._integrals(trail)
                # All exponents add up to the trace, which fixes what the turning adds to the fast ones.
                turning = (integrals[:slow].sum() - (growth[:slow].sum() - before)) / (len(integrals) - slow)
                growth[slow:] += integrals[slow:count] + turning
            self._covered += trail.covered
            time, steps = trail.times[-1], steps - len(trail.times) + 1 if trail.times[-1] == end[0] else 0
            self._step = max(self._step, following) if steps else following
            while filled < len(times) and times[filled] <= time:
                out[filled, :size], out[filled, size:], filled = carried[:size], growth, filled + 1
        self._step = self._step if slow else step
        carried[size:] /= self._length
        renew(
            self.system.kernel.blocks, state[:-count], np.zeros(count), 1.0
        )  # the fast vectors stay across the slow ones
        return time, filled

    def _integrals(self, trail: Trail) -> Floats:
        """Of the eigenvalues' real parts. They can change with the time while the orbit rests and takes long steps."""
        integrals, edges = np.asarray(np.trapezoid(trail.eigenvalues.real, trail.times, axis=0)), trail.times
        for _ in range(_MOST_HALVINGS * (len(edges) > 1)):
            halves = np.diff(edges)[:, None] / 2
            times = (edges[:-1, None] + halves * (1 + _NODES)).ravel()
            u, out, steps = trail.states[0].copy(), np.empty((len(times), self.system.size)), 4 * len(trail.times)
            if self._steps(u, np.empty(0), trail.times[1] - edges[0], edges[0], times, out, steps)[2] < len(times):
                break
            coarse, integrals = integrals, (halves * _WEIGHTS).ravel() @ self._eigenvalues(out).real
            if np.abs(integrals - coarse).max() <= _QUADRATURE * np.abs(integrals).max():
                break
            edges = np.union1d(edges, edges[:-1] + halves[:, 0])
        return integrals

    def _slow_directions(self, trail: Trail) -> int:
        """How many come before the first wide gap in the rates of decay that stays open all along the trail."""
        if not self.is_dense:
            return self.system.dimension
        rates = trail.eigenvalues.real * (trail.times[-1] - trail.times[0]) / len(trail.times)
        before = np.minimum(0, np.insert(rates[:, :-1], 0, 0, axis=1))
        return int(np.argmax([*(before - rates > _FAST).all(axis=0), True]))
