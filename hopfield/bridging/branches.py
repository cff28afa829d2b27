"""Follow the stable solution of m = tanh(L (W m + h)) that lies beside a strict minimum, as L falls.

The unknown is the mean local field f = W m + h, which stays finite as the mean spins m = tanh(L f) near +-1.
"""

from dataclasses import dataclass

import numpy as np

from hopfield.networks.network import Network
from mads.common.errors import ComputationError
from mads.common.runtime.budget import Budget
from mads.common.status import Status
from mads.numeric.solve.corrector import correct, corrected_node
from mads.numeric.solve.curve import Curve
from mads.numeric.solve.paths import clipped, follow
from mads.numeric.solve.span import Span
from mads.numeric.solve.spectrum import Spectrum

MARGINAL = 1e-4  # a branch ends where its slowest decay rate, in units of alpha, falls to this
_SATURATED = 20  # tanh of this rounds to 1


@dataclass(frozen=True, eq=False)
class Branch:
    """The mean local fields [point, agent] at rising `ratios` L. Above the last they no longer change, to rounding.

    Below `onset` the point is gone or unstable. An onset of 0 means that it stays stable all the way down.
    """

    network: Network
    onset: float
    ratios: np.ndarray
    fields: np.ndarray

    @property
    def means(self) -> np.ndarray:
        return np.tanh(self.ratios[:, None] * self.fields)

    def means_at(self, ratio: float) -> np.ndarray:
        """The mean spins at a ratio that is no lower than the first of `ratios`."""
        guess = np.array([np.interp(ratio, self.ratios, column) for column in self.fields.T])
        curve = _MeanField(self.network, ratio, ratio)
        found = correct(curve, np.append(guess / curve.units, ratio)[None], curve.across)
        if not found:
            raise ComputationError(f"A stable point was lost at beta/alpha = {ratio:g}. Choose a ratio nearby.")
        return np.tanh(ratio * found[0][0][:-1] * curve.units)


def threshold(network: Network) -> float | None:
    """The L at which uniform play loses stability. None if it never does, or if fields make it no fixed point."""
    largest = np.linalg.eigvals(network.weights).real.max()
    # A multiple zero eigenvalue of an asymmetric matrix is computed only roughly.
    grows = largest > 1e-7 * np.abs(network.weights).max()
    return float(1 / largest) if grows and not network.fields.any() else None


def calm_ratio(network: Network) -> float:
    """Below this L the equation is a contraction, so it has one solution, which is stable."""
    return float(1 / (np.linalg.norm(network.weights, 2) or np.abs(network.fields).max() or 1))


def follow_down(network: Network, spins: np.ndarray, lowest: float) -> Branch:
    """The branch of a strict minimum, from saturation down to its onset or to `lowest`, which is below `calm_ratio`."""
    fields = spins * network.margins(spins) * float(network.unit)
    highest = max(_SATURATED / np.abs(fields).min(), 2 * lowest)
    curve = _MeanField(network, lowest, highest)
    start = corrected_node(curve, np.append(fields / curve.units, highest), curve.across, -curve.across)
    assert start is not None  # at saturation the equations are linear
    nodes, ending = follow(curve, start, Budget())
    points = np.array([node.y for node in nodes])
    if ending == "range":
        points[-1] = clipped(curve, *nodes[-2:])
    ratios = np.minimum.accumulate(points[:, -1])[::-1]  # the last step may have passed a fold
    return Branch(network, 0.0 if ending == "range" else float(ratios[0]), ratios, points[::-1, :-1] * curve.units)


class _MeanField(Curve):
    """y holds the mean local fields, in `units`, and then L. The Jacobian in the fields is the flow's, over alpha."""

    resolution, least_steps = 1e-6, 1

    def __init__(self, network: Network, lowest: float, highest: float) -> None:
        super().__init__([Span("L", lowest, highest, poles=(0.0,))])
        self.units = np.abs(network.weights).sum(axis=1) + np.abs(network.fields)
        self._weights, self._fields = network.weights / self.units[:, None], network.fields / self.units
        self.across = np.eye(len(self.units) + 1)[-1]

    def linearise(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        means = np.tanh(y[-1] * self.units * y[:-1])
        slopes = self._weights * (1 - means**2) * self.units
        jacobian = np.column_stack([y[-1] * slopes - np.eye(len(means)), slopes @ y[:-1]])
        return self._weights @ means + self._fields - y[:-1], jacobian

    def scale(self, y: np.ndarray) -> np.ndarray:
        """A field matters on the scale 1/L until it saturates its spin."""
        scale = np.abs(y)
        scale[..., :-1] += np.minimum(1, 1 / (y[..., -1:] * self.units))
        return scale

    def spectrum(self, y: np.ndarray, jacobian: np.ndarray, error: float) -> Spectrum:
        values = np.linalg.eigvals(jacobian[:, :-1])
        return Spectrum(values, np.sign(values.real), Status.numerical)

    def ending(self, y: np.ndarray) -> str | None:
        is_marginal = np.linalg.eigvals(self.linearise(y)[1][:, :-1]).real.max() >= -MARGINAL
        return super().ending(y) or ("marginal" if is_marginal else None)
