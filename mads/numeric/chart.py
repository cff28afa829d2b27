"""The coordinates u of a state. They come in blocks, and within a block only differences matter.

    logarithmic   an agent's -log x
    plain         an agent's -x
    neither       numbers that are no probabilities, such as an agent's last rewards. These blocks come last

Every method takes one flat vector or a stack of them.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mads.common.errors import ComputationError
from mads.models.game.game import Floats

ABSENT = 1e5  # as u, it makes a probability of exactly zero
_OFF_SIMPLEX = -0.05  # far beyond the error of any integration


class Chart:
    def __init__(
        self, sizes: Sequence[int] | NDArray[np.intp], logarithmic: Sequence[bool] | NDArray[np.bool_]
    ) -> None:
        """`sizes` has an entry for each block, and `logarithmic` one for each agent."""
        self.sizes, self.agents = np.array(sizes, dtype=np.int64), len(logarithmic)
        self.offsets = np.append(0, np.cumsum(self.sizes))
        self.owner = np.repeat(np.arange(len(sizes)), sizes)  # the block of each entry
        self.size, self.actions = len(self.owner), int(self.offsets[self.agents])
        self.dimension = self.size - len(sizes)
        self.logarithmic = np.append(logarithmic, np.zeros(len(sizes) - self.agents)).astype(bool)
        self.plain = ~self.logarithmic & (np.arange(len(sizes)) < self.agents)
        self._all_logarithmic, self._counts = bool(self.logarithmic.all()), self.sizes[self.owner]

    def restricted(self, present: NDArray[np.bool_]) -> "Chart":
        return Chart(np.add.reduceat(present.astype(int), self.offsets[:-1]), self.logarithmic[: self.agents])

    def leaders(self, u: Floats) -> NDArray[np.intp]:
        """The index of each block's least entry, which is an agent's most likely action: [..., block]."""
        least = np.minimum.reduceat(u, self.offsets[:-1], axis=-1)[..., self.owner]
        return np.minimum.reduceat(np.where(u > least, self.size, np.arange(self.size)), self.offsets[:-1], axis=-1)

    def frame(self, u: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Coordinates for the tangent space at one state: the entries that do not lead, and the leader of each.

        In differences to the leader a nearly extinct action has a nearly diagonal column in the Jacobian, which keeps
        eigenvalues accurate.
        """
        leaders = self.leaders(u)[self.owner]
        others = np.flatnonzero(leaders != np.arange(self.size))
        return others, leaders[others]

    def behind_leader(self, u: Floats, values: Floats) -> Floats:
        """Each entry of `values`, less that of its block's leader at u."""
        return values - np.take_along_axis(values, self.leaders(u), axis=-1)[..., self.owner]

    def totals(self, values: Floats) -> Floats:
        """Each entry replaced by the sum over its block."""
        return np.add.reduceat(values, self.offsets[:-1], axis=-1)[..., self.owner]

    def centred(self, values: Floats) -> Floats:
        return values - self.totals(values) / self._counts

    def normalised(self, u: Floats) -> Floats:
        """The same state as -log x, as -x, or with the sum 0. An absent action has u = inf.

        A logarithm has its full relative accuracy, even where x is next to 1.
        """
        leaders = self.leaders(u)
        gaps = u - np.take_along_axis(u, leaders, axis=-1)[..., self.owner]
        others = np.exp(-gaps)
        np.put_along_axis(others, leaders, 0.0, axis=-1)
        logarithms = gaps + np.log1p(self.totals(others))
        if self._all_logarithmic:
            return logarithms
        with np.errstate(invalid="ignore"):
            return np.where(self.logarithmic[self.owner], logarithms, u + self._linear_gauge(u))

    def onto_simplex(self, u: Floats) -> Floats:
        """Nearly normalised u, without the negative probabilities that the plain chart can hold."""
        if not self.plain.any():
            return u
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.where(self.plain[self.owner], (inside := np.minimum(u, 0)) / -self.totals(inside), u)

    def gauge(self, u: Floats) -> tuple[Floats, Floats]:
        """For nearly normalised u: what is to be added to normalise it, and the weights by which that falls with u."""
        x = np.exp(-np.where(self.logarithmic[self.owner], u, 0))
        totals = self.totals(x)
        if self._all_logarithmic:
            return np.log(totals), x / totals
        return np.where(self.logarithmic[self.owner], np.log(totals), self._linear_gauge(u)), x / totals

    def log_state(self, u: Floats) -> Floats:
        """log x: [..., action]. In the plain chart, probabilities are known to an absolute accuracy only."""
        values = -self.normalised(u)[..., : self.actions]
        if self.plain.any():
            plain = self.plain[self.owner[: self.actions]]
            if (values[..., plain] < _OFF_SIMPLEX).any():
                raise ComputationError("The orbit leaves the simplex. Let each loss in the rule be in proportion to x.")
            x = np.clip(values[..., plain], 0, 1)
            with np.errstate(divide="ignore"):
                values[..., plain] = np.log(np.where(x > np.finfo(float).eps, x, 0))
        return values

    def velocity(self, u: Floats, change: Floats) -> Floats:
        """The change of x [..., action] that goes with a small change of u."""
        _, weights = self.gauge(self.normalised(u))
        deviations = self.totals(weights * change) - change
        return np.where(self.logarithmic[self.owner], weights * deviations, deviations)[..., : self.actions]

    def softmax(self, u: Floats) -> Floats:
        """log x for x in proportion to exp(-u) [..., action], whatever the agents' own charts are."""
        return Chart(self.sizes[: self.agents], [True] * self.agents).log_state(u)

    def _linear_gauge(self, u: Floats) -> Floats:
        return -(self.totals(u) + self.plain[self.owner]) / self._counts
