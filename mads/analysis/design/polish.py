"""The last digits of a design whose attractors are smooth fixed points, from the derived gradients.

The unknowns are the parameters, each attractor's state, and a bound on all their objectives, which is minimised: the
worst of several objectives has corners, and a fold is an ordinary point only where the state is an unknown too. Each
barrier adds its own state, and its distance from the design.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.optimize import minimize

from mads.analysis.bifurcations.implicit import Faces, log_slopes
from mads.analysis.design.barriers import Barrier, Marginal
from mads.analysis.design.goal import Goal
from mads.models.game.game import Floats
from mads.numeric.solve.equilibria import Equilibria

_SLACK = 1e-9  # of its slope: by how much a requirement is met, so that rounding cannot break it
_STEP = 0.05  # of each range; it sets the length of the first step
_RESIDUAL = 1e-8  # of the scaled equations and inequalities, at a solution
_FLAT = 1e-12  # a formula's slope, relative to its value, below which it is constant
_MARGIN = 100  # times the room; at a fold, an eigenvalue grows as the root of the distance


def polished(
    faces: Faces, goal: Goal, values: Floats, attractors: Floats, barriers: Sequence[Barrier], room: float
) -> Floats | None:
    """A local optimum near the `values`, at which the `attractors` (log x) stay stable.

    It keeps `room`, as a part of the ranges, to the `barriers`. It knows of no other attractor that may appear, so it
    is still to be judged.
    """
    count, points = len(values), [faces.beside(logs, values) for logs in attractors]
    start, units, lifts, distances = _unknowns(faces, values, [y for _, y in points], barriers)
    tracked = [(face, lift) for (face, _), lift in zip(points, lifts, strict=False)]
    # Each formula is measured from its level, in units of its steepest slope.
    at_start = [_formulas(goal, face, lift @ start) for face, lift in tracked]
    levels = np.array([formulas for formulas, _ in at_start])
    gradients = [slopes @ lift for (_, slopes), (_, lift) in zip(at_start, tracked, strict=True)]
    steepest, largest = np.abs(gradients).max(axis=(0, 2)), np.abs(levels).max(axis=0)
    sizes = np.where(steepest > _FLAT * largest, steepest, np.where(largest > 0, largest, 1))
    factors = np.append(-goal.sign, np.ones(len(sizes) - 1)) / sizes
    thresholds = np.append(goal.sign * (goal.sign * levels[:, 0]).max(), _SLACK * sizes[1:] / _STEP)
    bound = np.outer(np.eye(len(sizes))[0], units[count])

    @lru_cache(1)
    def conditions(*unknowns: float) -> list[Floats]:
        """The equations and their Jacobian, and the inequalities and theirs."""
        z, equal = np.array(unknowns), []
        positive = [(distances @ z - room, distances)]
        for face, lift in tracked:
            rows, jacobian = Marginal(face).linearise(lift @ z)  # the last row is the margin of stability
            equal.append((rows[:-1], jacobian[:-1] @ lift))
            positive.append((-rows[-1:] - _MARGIN * room, -jacobian[-1:] @ lift))
            formulas, slopes = _formulas(goal, face, lift @ z)
            positive.append(((formulas - thresholds) * factors + bound @ z, factors[:, None] * slopes @ lift + bound))
        for barrier, lift in zip(barriers, lifts[len(tracked) :], strict=True):
            rows, jacobian = Marginal(barrier.face).linearise(lift @ z)
            equal.append((rows, jacobian @ lift))
        return [np.concatenate(part) for pairs in (equal, positive) for part in zip(*pairs, strict=True)]

    bounds = [*(faces.ends / units.diagonal()[:count]).T, *((None, None) for _ in start[count:])]
    try:
        with np.errstate(all="ignore"):
            solution = minimize(
                lambda z: (z[count], units[count]),
                start,
                jac=True,
                method="SLSQP",
                bounds=bounds,
                constraints=[
                    {"type": "eq", "fun": lambda z: conditions(*z)[0], "jac": lambda z: conditions(*z)[1]},
                    {"type": "ineq", "fun": lambda z: conditions(*z)[2], "jac": lambda z: conditions(*z)[3]},
                ],
                options={"ftol": 1e-12, "maxiter": 100},
            )
            residuals, _, slacks, _ = conditions(*solution.x)
    except np.linalg.LinAlgError:  # it strayed to where the equations are not finite
        return None
    # Status 8 says that rounding ended the line search, which it does at the optimum.
    is_found = solution.status in (0, 8) and np.abs(residuals).max() < _RESIDUAL and slacks.min() > -_RESIDUAL
    return (units[:count] @ solution.x).clip(*faces.ends) if is_found else None


def _unknowns(
    faces: Faces, values: Floats, ys: Sequence[Floats], barriers: Sequence[Barrier]
) -> tuple[Floats, Floats, list[Floats], Floats]:
    """The first value of the scaled unknowns z, which begin with the parameters and the bound, and matrices on z.

    Those give the unknowns unscaled, the y of each attractor and then of each barrier, and the barriers' distances.
    """
    count, widths = len(values), np.ptp(faces.ends, axis=0)
    behind = [(values - face.values(y)) / widths @ (away / widths) for face, y, away in barriers]
    states = [y[:-count] for y in (*ys, *(barrier.y for barrier in barriers))]
    start = np.concatenate([values, [0], behind, *states])
    scale = np.concatenate([_STEP * widths, [1], [_STEP] * len(behind), *(1 + np.abs(state) for state in states)])
    sizes = [count, 1, len(behind), *map(len, states)]
    units = np.diag(scale)
    parameters, _, distances, *rows = np.split(units, np.cumsum(sizes[:-1]))
    moved = [
        parameters - np.outer(barrier.away, distance) for barrier, distance in zip(barriers, distances, strict=True)
    ]
    lifts = list(map(np.vstack, zip(rows, [parameters] * len(ys) + moved, strict=True)))
    return start / scale, units, lifts, distances


def _formulas(goal: Goal, face: Equilibria, y: Floats) -> tuple[Floats, Floats]:
    """Their values, and their gradients in y. The equations see to it that y is normalised."""
    chart, logs = face.chart, np.full(face.system.actions, -np.inf)
    u = y[: chart.actions]
    logs[face.used[: len(u)]] = np.where(chart.plain[chart.owner[: len(u)]], np.log(np.maximum(-u, 1e-300)), -u)
    logs[face.system.variable_entries] = face.system.variables.values(y[face.variables])
    chain = np.vstack([log_slopes(face, y), np.eye(len(y))[-face.varied :]])
    return goal.formulas(logs, face.values(y)), goal.formulas.gradients(logs, face.values(y)) @ chain
