"""One fixed point of a game of any size in which every agent forgets, by homotopy continuation.

As all rewards grow from nothing to their full size, a path of fixed points leaves uniform play. It is bounded and
cannot return to its start, so it reaches the full rewards.
"""

from typing import Any

import numpy as np

from mads.analysis.equilibria.numerical.multistart import Root
from mads.models.game.game import Floats
from mads.numeric.solve.corrector import correct, corrected_node, shortest_steps
from mads.numeric.solve.curve import Curve, unit
from mads.numeric.solve.equilibria import Equilibria
from mads.numeric.solve.paths import clipped, follow
from mads.numeric.solve.span import Span

_MAX_STEPS = 50_000  # along the path, which may fold many times in a large game
_ROOT_ERROR = 1e-10  # relative; a generous bound on what Newton's method leaves


def locate(target: Equilibria) -> Root | None:
    """Newton's method from uniform play is far quicker, where it converges."""
    uniform = target.chart.normalised(np.zeros(len(target.used)))
    found: list[tuple[Floats, Any]] = []
    with target.budget.share(0.2):
        found = correct(target, uniform[None], far=True, budget=target.budget)
    near = None if found else _end_of_path(target, uniform)
    if near is not None:
        found = correct(target, near[None], far=True, budget=target.budget)
    if not found:
        return None
    y = target.chart.normalised(found[0][0])
    return Root(y, _ROOT_ERROR * (1 + np.abs(y)))


def _end_of_path(target: Equilibria, uniform: Floats) -> Floats | None:
    curve, onward = _Homotopy(target), np.eye(1, len(uniform) + 1, len(uniform))[0]
    start = corrected_node(curve, np.append(uniform, 0), onward, onward)
    nodes, ending = follow(curve, start, target.budget, _MAX_STEPS) if start else ([], "stalled")
    target.budget.check()
    return clipped(curve, *nodes[-2:])[:-1] if ending == "range" and nodes[-1].y[-1] > 1 else None


class _Homotopy(Curve):
    """y ends in the share of the rewards. The residual blends the target's with that of memory loss alone."""

    resolution, longest_step, least_steps, tolerance = 1e-2, 0.3, 3, 1e-7
    may_be_singular = False

    def __init__(self, target: Equilibria) -> None:
        self.target, system = target, target.system
        self._gains = (system.block_rates / system.memory_loss)[target.chart.owner]
        super().__init__([Span("share", 0, 1, poles=(-1 / self._gains.max(),))])

    def linearise(self, y: Floats) -> tuple[Floats, Any]:
        chart, u, share = self.target.chart, y[:-1], y[-1]
        residual, jacobian = self.target.linearise(u)
        shifts, weights = chart.gauge(u)
        # Each row's weight changes with the share, and keeps the terms of size 1. That does not move the solutions.
        full, empty = (weight / (1 + share * (self._gains - 1)) for weight in (self._gains, 1))
        forgetting = shifts - chart.centred(u)
        slope = full * residual - empty * forgetting

        def product(change: Floats) -> Floats:
            moved = change[..., :-1]
            forgotten = -chart.totals(weights * moved) - chart.centred(moved)
            return share * full * (jacobian @ moved.T).T + (1 - share) * empty * forgotten + change[..., -1:] * slope

        blended = share * full * residual + (1 - share) * empty * forgetting
        if isinstance(jacobian, np.ndarray):
            return blended, product(np.eye(len(y))).T
        from scipy.sparse.linalg import LinearOperator

        return blended, LinearOperator((len(u), len(y)), product, dtype=float)

    def linearise_rows(self, ys: Floats) -> tuple[Floats, Any]:
        residual, jacobian = self.linearise(ys[0])
        return residual[None], _as_row(jacobian)

    def tangent(self, jacobian: Any, scale: Floats, heading: Floats | None) -> tuple[Floats, Floats]:
        """By one more solve, as a decomposition would cost too much."""
        assert heading is not None
        jacobians = _as_row(jacobian)
        along = shortest_steps(self, jacobians, scale[None], np.zeros((1, len(scale) - 1)), unit(heading / scale), 1)
        return unit(along[0]), np.ones(1)


def _as_row(jacobian: Any) -> np.ndarray:
    """A stack of one matrix, or of one operator."""
    return jacobian[None] if isinstance(jacobian, np.ndarray) else np.fromiter([jacobian], object)
