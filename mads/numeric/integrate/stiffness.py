"""Noticing that a flow is stiff, and following it by implicit steps for as long as they pay.

All is decided from an orbit's own states and numbers of steps, so neither the clock nor other orbits play a part.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mads.compile.kernels.calling import LINE
from mads.compile.kernels.tables import Integers
from mads.models.game.game import Floats
from mads.numeric.integrate import radau
from mads.numeric.integrate.chunks import Run, steps_per_chunk
from mads.numeric.integrate.methods import RADAU
from mads.numeric.system import System

FIRST_LOOK = 512  # explicit steps
MAX_DENSE_DIMENSION = 200  # beyond it, only the memory loss is taken implicitly
_TRIAL = 32  # implicit steps, enough for them to grow to their full length
_STRAIGHT = 0.02  # the change of the velocity within a step, relative to itself
_FELT = 0.1  # the step times the fastest rate, below which that rate is not what limits it
_UNSTABLE = 3.0  # the step times a rate of growth. Far beyond it, an implicit step turns growth into decay
_FINEST = 1e-13  # tolerance; Newton's method needs some room above rounding


class Trail(NamedTuple):
    """The ends of some implicit steps, and the Jacobian's eigenvalues there, by descending real part."""

    times: Floats
    states: Floats
    eigenvalues: NDArray[np.complex128]

    @property
    def covered(self) -> float:
        """The time, in units of the fastest time scale."""
        return float(np.diff(self.times) @ np.abs(self.eigenvalues[1:]).max(axis=1))


class Stiffness:
    """The test for stiffness, and the stepper for it. `parameters` replace the system's own."""

    name = RADAU
    _length = 1.0  # of tangent vectors

    def __init__(self, system: System, tolerance: float, parameters: Floats | None = None) -> None:
        self.system, self.tolerance = system, max(tolerance, _FINEST)
        self.is_dense = system.dimension <= MAX_DENSE_DIMENSION
        self._parameters = system.parameters if parameters is None else parameters
        self._step, self._covered = 0.0, 0.0

    @cached_property
    def budget(self) -> int:
        """A step costs about ten explicit ones in evaluations, and then its linear algebra."""
        cubes = self.system.dimension**3 * self.is_dense
        return 1 + int(1 / (12 / steps_per_chunk(self.system) + cubes / 1e7))

    def suspects(self, u: Floats, parameters: Floats, steps: Floats, spans: Floats, budget: int) -> NDArray[np.bool_]:
        """Which orbits have far to go, in `steps` that are much shorter than their paths call for.

        `spans` are the times that remain, and `budget` is the explicit method's.
        """
        system = self.system
        far = spans > steps * budget * max(0.5, 2 * _TRIAL / self.budget)
        if system.discrete or not far.any():
            return np.zeros(len(u), bool)
        with np.errstate(all="ignore"):
            move = steps[:, None] * system.run(system.stepping_kernel, u, parameters)
            bend = steps[:, None] * system.run(system.stepping_kernel, u + move, parameters) - move
            move, bend, size = (np.abs(system.centred(vector)).max(axis=1) for vector in (move, bend, u))
            return far & (bend < _STRAIGHT * move + 1e3 * (self.tolerance + 1e-16 * size))

    def relieve(self, run: Run, step: float, budget: int) -> bool:
        """Take over from explicit steps of this length, if that pays and while it does. Returns whether it did."""
        u, span = run.state[None, : self.system.size], np.array([run.end - run.time])
        if not self.suspects(u, self._parameters, np.array([step]), span, budget)[0]:
            return False
        rates, price = step * self._eigenvalues(u)[0], budget / self.budget
        if not (np.abs(rates).max() > _FELT and rates[0].real * price < 1):
            return False
        self._step, steps, has_paid = 10 * step, _TRIAL, False
        while not run.is_done and run.chunk(self, steps, may_fail=True):
            # Explicit steps would have kept their length beside the fastest rate.
            if not self._covered / np.abs(rates).max() > price * steps:
                break
            steps, has_paid = min(8 * steps, max(_TRIAL, self.budget)), True
        return has_paid

    def advance(self, state: Floats, time: float, times: Floats, out: Floats, steps: int) -> tuple[float, int]:
        trail, self._step, filled = self._stable_steps(state, time, times, out, steps)
        out[:filled], state[:] = self.system.centred(out[:filled]), self.system.centred(trail.states[-1])
        self._covered = trail.covered
        return trail.times[-1], filled

    def _stable_steps(self, u: Floats, time: float, times: Floats, out: Floats, steps: int) -> tuple[Trail, float, int]:
        """As `_steps`, but only up to the first that is too long to show an instability. u stays as it is."""
        trail, step, filled = self._steps(u.copy(), np.empty(0), self._step, time, times, out, steps)
        growth = trail.eigenvalues[:, 0].real
        is_safe = np.diff(trail.times) * np.maximum(growth[:-1], growth[1:]) < _UNSTABLE
        if is_safe.all():
            return trail, step, filled
        kept = slice(1 + np.argmin(is_safe))
        trail = Trail(trail.times[kept], trail.states[kept], trail.eigenvalues[kept])
        return trail, _UNSTABLE / 2 / growth[len(trail.times)], int(np.searchsorted(times, trail.times[-1], "right"))

    def _steps(
        self, state: Floats, growth: Floats, step: float, time: float, times: Floats, out: Floats, steps: int
    ) -> tuple[Trail, float, int]:
        """Move u and a vector for each entry of `growth`. Returns the trail, the next step and the rows filled."""
        system, u = self.system, state[: self.system.size]
        u[:] = system.behind_leader(u, u)  # so that no extinct action costs the others their digits
        free, held, _ = system.frame(u)
        firsts = system.size * np.arange(1 + len(growth))[:, None]
        kernel = system.tangent_kernel(len(growth)) if len(growth) else system.stepping_kernel
        kernel = kernel._replace(parameters=self._parameters)
        linear = system.tangent_kernel(len(free))._replace(parameters=self._parameters) if self.is_dense else kernel
        probe = self._probes(u[None], free).ravel() if self.is_dense else np.empty(0)
        is_relative = (kernel.blocks[2, system.owner[free]] == LINE) & (firsts == 0)
        unknowns = (firsts + free).ravel(), np.where(held < 0, held, firsts + held).ravel(), is_relative.ravel()
        decay = np.zeros(len(free)) if self.is_dense else self._decay[free]
        problem = radau.Problem(kernel, linear, probe, decay, *unknowns, self.tolerance, self._length)
        trail = np.empty((steps + 1, 1 + system.size))
        trail[0, 0], trail[0, 1:] = time, u
        step, filled, taken = radau.advance(problem, state, growth, step, times, out, trail)
        states = trail[: taken + 1, 1:]
        return Trail(trail[: taken + 1, 0], states, self._eigenvalues(states)), step, filled

    def _eigenvalues(self, states: Floats) -> NDArray[np.complex128]:
        """[state, eigenvalue]. They are NaN where the Jacobian is not finite."""
        system = self.system
        if not self.is_dense:
            return np.tile([0j, -self._decay.max()], (len(states), 1))
        frame = system.tangent_frame(states[0])
        free = frame.entries
        probes = self._probes(states, free)
        images = system.run(system.tangent_kernel(len(free)), probes.reshape(len(states), -1), self._parameters)
        images, values = images.reshape(probes.shape)[:, 1:], np.full((len(states), len(free)), np.nan, complex)
        finite = np.isfinite(images).all(axis=(1, 2))
        values[finite] = np.linalg.eigvals(frame(images[finite]))
        return -np.sort(-values)

    def _probes(self, states: Floats, free: Integers) -> Floats:
        probes = np.zeros((len(states), 1 + len(free), self.system.size))
        probes[:, 0], probes[:, 1 + np.arange(len(free)), free] = states, 1
        return probes

    @cached_property
    def _decay(self) -> Floats:
        """The memory loss of each entry, for these parameters. It is all that a shift of a whole simplex changes."""
        u = self.system.sampled_states(1)
        shift = np.ones(self.system.size)
        shift[self.system.variable_entries] = 0
        low, high = self.system.run(self.system.stepping_kernel, np.vstack([u, u + shift]), self._parameters)
        return low - high
