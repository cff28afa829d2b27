"""The Gaussian solution of quadratic payoffs, against the fixed point that was found on the grid."""

from collections.abc import Iterator

import numpy as np

from mads.analysis.checks.check import Check
from mads.analysis.equilibria.result import FixedPoints
from mads.models.expressions.constants import substituted, to_float
from mads.models.spec.model import Model
from mads.symbolic.derive.gaussian import gaussian_solution

_WIDE = 6  # standard deviations to each end, beyond which the interval is as good as the whole line
_SHOWN = 2  # agents


def checks(model: Model, points: FixedPoints | None) -> Iterator[Check]:
    solution = gaussian_solution(model) if model.densities and points else None
    if not (solution and points):
        return
    means, variances = (
        {name: to_float(substituted(formula, model.substitutions)) for name, formula in formulas.items()}
        for formulas in solution
    )
    point = min(points, key=lambda point: sum(abs(point.moments[name]["mean"] - means[name]) for name in means))
    for name in model.names[:_SHOWN]:
        actions = np.linspace(*model.densities[name].ends, 9)
        logs = point.model.densities[name].log_density(point.log_state[name], actions)
        curvature = np.polynomial.Polynomial.fit(actions, logs, 2).deriv(2)(0)
        method = "With quadratic payoffs a density is a Gaussian curve. Its variance, against a fit to its logarithm."
        yield Check(f"Width of the density of {name}", variances[name], -1 / curvature, 1e-6 * variances[name], method)
    ends = {name: np.array(density.ends) for name, density in model.densities.items()}
    if all(((ends[name] - means[name]) * [-1, 1]).min() > _WIDE * variances[name] ** 0.5 for name in ends):
        method = "The Gaussian solution on the whole line, against the moments of the fixed point on the grid."
        for name in model.names[:_SHOWN]:
            moments, variance = point.moments[name], variances[name]
            yield Check(f"Mean action of {name}", means[name], moments["mean"], 1e-5 * variance**0.5, method)
            yield Check(f"Variance of the action of {name}", variance, moments["variance"], 1e-5 * variance, method)
