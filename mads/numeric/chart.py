"""The coordinates u of a state. They come in blocks, in this order:

    an agent      -log x if its chart is `logarithmic`, and -x if it is `plain`. Only differences within it matter
    a variable    one number, whose meaning is in `models.game.coordinates`
    a memory      an agent's last rewards. Again only differences matter

Every method takes one flat vector or a stack of them.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mads.common.errors import ComputationError
from mads.models.game.game import Floats
from mads.numeric import blockwise
from mads.numeric.frame import NO_REFERENCE, Frame

ABSENT = 1e5  # as u, it makes a probability of exactly zero
_OFF_SIMPLEX = -0.05  # a probability; far beyond the error of any integration


class Chart:
    """`sizes` has an entry for each block, and `logarithmic` one for each agent. The `variables` follow the agents."""

    def __init__(
        self,
        sizes: Sequence[int] | NDArray[np.intp],
        logarithmic: Sequence[bool] | NDArray[np.bool_],
        variables: int = 0,
    ) -> None:
        self.sizes, self.agents = np.array(sizes, dtype=np.int64), len(logarithmic)
        self.offsets = np.append(0, np.cumsum(self.sizes))
        self.owner = np.repeat(np.arange(len(sizes)), self.sizes)  # the block of each entry
        self.size = len(self.owner)
        self.actions = int(self.offsets[self.agents + variables])  # the entries of a flat state, which has no memories
        self.variable_entries = slice(self.actions - variables, self.actions)
        self.dimension = self.size - len(sizes) + variables
        self.logarithmic = np.append(logarithmic, np.zeros(len(sizes) - self.agents)).astype(bool)
        self.plain = ~self.logarithmic & (np.arange(len(sizes)) < self.agents)
        self._variables, self._all_logarithmic = variables, bool(self.logarithmic.all())
        self._counts = self.sizes[self.owner]
        self._has_leader = np.ones(len(sizes), bool)
        self._has_leader[self.agents : self.agents + variables] = False

    def restricted(self, present: NDArray[np.bool_]) -> "Chart":
        sizes = np.add.reduceat(present.astype(int), self.offsets[:-1])
        return Chart(sizes, self.logarithmic[: self.agents], self._variables)

    def leaders(self, u: Floats) -> NDArray[np.intp]:
        """The index of each block's least entry, which is an agent's most likely action: [..., block]."""
        leaders = np.empty((*u.shape[:-1], len(self.sizes)), np.intp)
        for blocks, entries in self._blocks_by_size:
            leaders[..., blocks] = u.take(entries, axis=-1).argmin(axis=-1) + entries[:, 0]
        return leaders

    def frame(self, u: Floats) -> Frame:
        """Coordinates for the tangent space at one state, in which each simplex's leader is the reference.

        In differences to the leader a nearly extinct action has a nearly diagonal column in the Jacobian, which keeps
        eigenvalues accurate.
        """
        return self._frame_with(self.leaders(u))

    @property
    def fixed_frame(self) -> Frame:
        """Coordinates for the tangent space at every state, in which each simplex's last entry is the reference."""
        return self._frame_with(self.offsets[1:] - 1)

    def behind_leader(self, u: Floats, values: Floats) -> Floats:
        """Each entry of `values`, less that of its block's leader at u. A variable has no leader."""
        return blockwise.behind_leader(u, values, self.offsets, self._has_leader)

    def totals(self, values: Floats) -> Floats:
        """Each entry replaced by the sum over its block."""
        return blockwise.totals(values, self.offsets)

    def centred(self, values: Floats) -> Floats:
        """Without what all entries of a simplex share, which changes no state."""
        return values - self._shared(self.totals(values) / self._counts)

    def normalised(self, u: Floats) -> Floats:
        """The same state as -log x, as -x, or with the sum 0. An absent action has u = inf.

        A logarithm has its full relative accuracy, even where x is next to 1.
        """
        logarithms = blockwise.normalised(u, self.offsets, self.logarithmic)
        if self._all_logarithmic:
            return logarithms
        with np.errstate(invalid="ignore"):
            return np.where(self.logarithmic[self.owner], logarithms, u + self._linear_gauge(u))

    def onto_simplex(self, u: Floats) -> Floats:
        """Nearly normalised u, without the negative probabilities that the plain chart can hold."""
        if not self.plain.any():
            return u
        inside = np.minimum(u, 0)
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.where(self.plain[self.owner], inside / -self.totals(inside), u)

    def gauge(self, u: Floats) -> tuple[Floats, Floats]:
        """For nearly normalised u: what is to be added to normalise it, and the weights by which that falls with u."""
        x = np.exp(-np.where(self.logarithmic[self.owner], u, 0))
        totals = self.totals(x)
        if self._all_logarithmic:
            return np.log(totals), x / totals
        return np.where(self.logarithmic[self.owner], np.log(totals), self._linear_gauge(u)), self._shared(x / totals)

    def log_state(self, u: Floats) -> Floats:
        """log x: [..., action]. In the plain chart, probabilities are known to an absolute accuracy only."""
        logs = -self.normalised(u)[..., : self.actions]
        if self.plain.any():
            plain = self.plain[self.owner[: self.actions]]
            if (logs[..., plain] < _OFF_SIMPLEX).any():
                raise ComputationError("The orbit leaves the simplex. Let each loss in the rule be in proportion to x.")
            x = np.clip(logs[..., plain], 0, 1)
            with np.errstate(divide="ignore"):
                logs[..., plain] = np.log(np.where(x > np.finfo(float).eps, x, 0))
        return logs

    def velocity(self, u: Floats, change: Floats) -> Floats:
        """The change of x [..., action] that goes with a small change of u."""
        _, weights = self.gauge(self.normalised(u))
        deviations = self.totals(weights * change) - change
        return np.where(self.logarithmic[self.owner], weights * deviations, deviations)[..., : self.actions]

    def softmax(self, u: Floats) -> Floats:
        """log x for x in proportion to exp(-u) [..., action], in any agent's chart. A variable's entry is -u."""
        return Chart(self.sizes[: self.agents + self._variables], [True] * self.agents, self._variables).log_state(u)

    @cached_property
    def _blocks_by_size(self) -> list[tuple[NDArray[np.intp], NDArray[np.intp]]]:
        """For each size, the blocks that have it, and their entries [block, entry]."""
        groups = {size: np.flatnonzero(self.sizes == size) for size in np.unique(self.sizes)}
        return [(blocks, self.offsets[blocks, None] + np.arange(size)) for size, blocks in groups.items()]

    def _frame_with(self, references: NDArray[np.intp]) -> Frame:
        references = references[self.owner]
        references[self.variable_entries] = NO_REFERENCE
        entries = np.flatnonzero(references != np.arange(self.size))
        return Frame(entries, references[entries], self.size)

    def _shared(self, values: Floats) -> Floats:
        """What the entries of each block have in common, in place. A variable shares nothing."""
        values[..., self.variable_entries] = 0
        return values

    def _linear_gauge(self, u: Floats) -> Floats:
        return self._shared(-(self.totals(u) + self.plain[self.owner]) / self._counts)
