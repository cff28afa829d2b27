"""What the cycles of flows and the periodic orbits of maps share: a ring of states, each of which leads to the next."""

from typing import NamedTuple

import numpy as np
import scipy.linalg

from mads.common.status import Status
from mads.models.game.game import Floats
from mads.numeric.chart import ABSENT
from mads.numeric.solve.curve import Curve, Node
from mads.numeric.solve.equilibria import Equilibria
from mads.numeric.solve.spectrum import Spectrum
from mads.rules.time import MAP

MAX_DIMENSION = 30
_NEUTRAL = 1e-7


class Loops(Curve):
    """A point y starts with the states at the `segments` knots, as differences to each block's last entry in use."""

    time = MAP  # the spectrum is that of the return map
    first_amplitude: float  # of the small cycle from which a branch is followed

    def __init__(self, face: Equilibria, segments: int) -> None:
        super().__init__(face.spans)
        self.face, self.system, self.segments = face, face.system, segments
        self.frame = face.in_system(face.chart.fixed_frame)
        self.others, self.dimension = self.frame.entries, self.frame.dimension

    def period(self, y: Floats) -> float:
        raise NotImplementedError

    def amplitude(self, y: Floats) -> float:
        """The distance from what the cycle was born from."""
        raise NotImplementedError

    def orbit(self, y: Floats) -> tuple[Floats, Floats]:
        """Times over one period, both ends included, and log x at each."""
        raise NotImplementedError

    def exponents(self, node: Node) -> Floats:
        """The real parts of the Floquet exponents."""
        raise NotImplementedError

    def ending(self, y: Floats) -> str | None:
        return "merged" if self.amplitude(y) < 0.7 * self.first_amplitude else super().ending(y)

    def knots(self, y: Floats) -> Floats:
        return y[: self.segments * self.dimension].reshape(self.segments, -1)

    def starts(self, y: Floats) -> Floats:
        """u at each knot."""
        u = np.tile(np.where(self.face.present, 0, ABSENT), (self.segments, 1))
        u[:, self.others] = self.knots(y)
        return u

    def reduced(self, u: Floats) -> Floats:
        return self.frame(u)

    def closure(self, y: Floats, ends: Floats, blocks: Floats) -> tuple[Floats, Floats]:
        """How far each segment's end misses the next knot, and the derivative of that in the knots.

        `blocks` [segment, end, start] are the segments' own derivatives.
        """
        shift = np.roll(np.eye(self.segments * self.dimension), self.dimension, axis=1)
        misses = self.reduced(ends) - np.roll(self.knots(y), -1, axis=0)
        return misses.ravel(), scipy.linalg.block_diag(*blocks) - shift

    def invasion_factors(self, starts: Floats, ends: Floats) -> Floats:
        """The factor by which each absent action grows in an average segment."""
        growth = self.system.normalised(starts) - self.system.normalised(ends)
        return np.exp(np.clip(growth.mean(axis=0)[~self.face.present], -300, 300))

    def verdicts(self, values: np.ndarray) -> Spectrum:
        margins = self.margins(values)
        return Spectrum(values, np.where(np.abs(margins) > _NEUTRAL, np.sign(margins), 0), Status.numerical, MAP)


class Birth(NamedTuple):
    """A branch of cycles leaves the point `y` of its curve, where the amplitude is zero, in the direction `outward`."""

    curve: Loops
    y: Floats
    outward: Floats
