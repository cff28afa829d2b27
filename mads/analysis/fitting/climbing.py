"""The likelihood on the set of all fixed points, with the state and the parameters as unknowns together.

In those terms a fold is an ordinary point, so a climb can go round it.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from mads.analysis.bifurcations.implicit import log_slopes
from mads.analysis.fitting.counts import Counts
from mads.models.game.game import Floats
from mads.numeric.solve.equilibria import Equilibria

_RESIDUAL = 1e-9
_RAREST = 1e-13  # of probabilities that are their own coordinates


class Point(NamedTuple):
    """A fixed point y of a face, which ends in the parameters' values."""

    face: Equilibria
    y: Floats
    log_likelihood: float

    @property
    def values(self) -> Floats:
        return self.face.values(self.y)

    @property
    def logs(self) -> Floats:
        return self.face.log_state(self.y)

    @property
    def place(self) -> Floats:
        """The probabilities, and each variable by its own magnitude."""
        chances = np.exp(self.logs[: self.face.system.game.actions])
        return np.append(chances, self.face.system.variables.places(self.y[self.face.variables]))


def point_at(counts: Counts, face: Equilibria, y: Floats) -> Point:
    return Point(face, y, float(counts.log_likelihood(face.log_state(y))))


def climb(counts: Counts, face: Equilibria, start: Floats, held: int | None = None, steps: int = 150) -> Point | None:
    """A local maximum near the `start`, which need not be a fixed point. The parameter number `held` does not move."""
    chart, system, count = face.chart, face.system, len(face.used)
    plain, used = chart.plain[chart.owner], face.used[: chart.actions]
    of_state = [(-1, 0) if is_plain else (-np.inf, np.inf) for is_plain in plain]
    ends = np.array(of_state + [(span.first, span.last) for span in face.spans])
    ends[face.variables] = system.variables.bounds(0).T
    scale = np.maximum(face.scale(start), np.append(np.zeros(count), 0.01 * np.ptp(ends[count:], axis=1)))
    free, total = np.arange(len(start)) != (-1 if held is None else count + held), counts.counts.sum()

    def point(z: Floats) -> Floats:
        y = start.copy()
        y[free] = z * scale[free]
        return y

    def deviance(z: Floats) -> tuple[float, Floats]:
        """For one observation. Off the set of fixed points, the state still has to be normalised."""
        y, depths = point(z), np.full(system.actions, np.inf)
        y[:count] = np.where(plain, np.minimum(y[:count], -_RAREST), y[:count])
        depths[used] = np.where(plain, -np.log(np.abs(y[:count]) + 1e-300), y[:count])[: chart.actions]
        logs = system.softmax(depths)
        gradient, actions = counts.gradient(logs), system.game.actions
        totals = np.add.reduceat(gradient[:actions], system.offsets[: system.agents])
        gradient[:actions] -= np.exp(logs[:actions]) * totals[system.owner[:actions]]
        slopes = (gradient @ log_slopes(face, y) * scale)[free]
        return (counts.saturated - float(counts.log_likelihood(logs))) / total, -slopes / total

    @lru_cache(1)
    def equations(*z: float) -> tuple[Floats, Floats]:
        residual, jacobian = face.linearise(point(np.array(z)))
        return residual, (jacobian * scale)[:, free]

    with np.errstate(all="ignore"):
        solution = minimize(
            deviance,
            (start.clip(*ends.T) / scale)[free],
            jac=True,
            method="SLSQP",
            bounds=(ends / scale[:, None])[free],
            constraints={"type": "eq", "fun": lambda z: equations(*z)[0], "jac": lambda z: equations(*z)[1]},
            options={"ftol": 1e-14, "maxiter": steps},
        )
    if not np.abs(equations(*solution.x)[0]).max() < _RESIDUAL:
        return None
    return point_at(counts, face, point(solution.x).clip(*ends.T))
