"""What each analysis says of a model, in the names and units of its plain form.

Every analysis runs with its default horizons, grids and tolerances. An answer is a list of (verdict, numbers).
"""

import numpy as np

import mads
from tests.mads.invariance.guises import RENAMED

PLAIN_NAMES = {new: old for old, new in RENAMED.items()}
RANGE = (0.1, 1)  # of the parameter p


def place(model, guise, found):
    """The chances of C, the moments and the variables at a state, in the order of their plain names."""
    values = {name: value / guise.unit for name, value in found.variables.items()}
    for agent in model.agents:
        if agent.name in found.moments:
            moments = found.moments[agent.name]
            values[agent.name] = moments["mean"] / guise.unit
            values[f"{agent.name}.spread"] = np.sqrt(moments["variance"]) / guise.unit
        else:
            values[agent.name] = found.state[agent.name][..., agent.actions.index(guise.name("C"))]
    plain = {tuple(PLAIN_NAMES.get(part, part) for part in name.split(".")): value for name, value in values.items()}
    return np.array([plain[name] for name in sorted(plain)]).ravel().tolist()


def orbit(model, guise):
    found = mads.simulate(model, 12 / guise.pace, samples=4)
    return [("orbit", place(model, guise, found))]


def fixed_points(model, guise):
    found = mads.fixed_points(model)
    points = [
        (point.stability, [*place(model, guise, point), point.eigenvalues[0].real / guise.pace]) for point in found
    ]
    return [(f"complete: {found.complete}", []), *points]


def exponents(model, guise):
    found = mads.lyapunov(model)
    return [(found.behaviour, [(found.period or 0) * guise.pace])]


def basins(model, guise):
    found = mads.basins(model, 24)
    return [(f"unsettled: {found.unsettled.count}", []), *(_attractor(model, guise, end) for end in found.attractors)]


def _attractor(model, guise, attractor):
    if attractor.kind == "cycle":
        return attractor.kind, [attractor.period * guise.pace]
    return attractor.kind, place(model, guise, attractor)


def cycles(model, guise):
    return [("cycle", [cycle.period * guise.pace]) for cycle in mads.limit_cycles(model, starts=3)]


def bifurcations(model, guise):
    found = mads.bifurcations(model, {guise.name("p"): RANGE}, cycles=False)
    return [(f"complete: {found.complete}", []), *((point.name, [point.value]) for point in found.bifurcations)]


def robustness(model, guise):
    p = guise.name("p")
    found = mads.robustness(model, {p: RANGE}, starts=8)
    return [
        ("stable", [*place(model, guise, stable.point), *(end or 0 for end in stable.margins[p])]) for stable in found
    ]


def design(model, guise):
    """With p all but fixed, this is the design's view of where play ends."""
    p = guise.name("p")
    value = float(model.values[p])
    found = mads.design(model, {p: (value - 1e-3, value)}, maximise=p, starts=24)
    return [(ending.kind.split(" of ")[0], [found.best[p]]) for ending in found.after.attractors]


def checks(model, guise):
    return [(f"passed: {mads.verify(model).passed}", [])]
