"""From a followed path to a branch as users receive it."""

import numpy as np

from mads.analysis.bifurcations.crossings import Crossing
from mads.analysis.bifurcations.result import Branch
from mads.analysis.states.by_agent import ByAgent
from mads.common.frozen import read_only
from mads.common.status import Status
from mads.models.game.game import Floats
from mads.models.spec.model import Model
from mads.numeric.solve.corrector import correct
from mads.numeric.solve.curve import Node
from mads.numeric.solve.equilibria import Equilibria
from mads.numeric.solve.paths import Path, between, clipped
from mads.numeric.solve.spectrum import Spectrum

_BISECTIONS = 30  # of a step, which leaves less than the margin by which a point may be outside


def branch_of(model: Model, curve: Equilibria, path: Path, crossings: list[Crossing]) -> Branch:
    nodes, points = path.nodes, path.points.copy()
    spectra = [Spectrum(node.values, node.signs, Status.numerical, curve.time) for node in nodes]
    for end, inner in ((0, 1), (-1, -2)) if len(nodes) > 1 else ():
        if not curve.is_in_range(points[end]) or curve.is_outside(points[end]):
            points[end] = clipped(curve, nodes[inner], nodes[end])
            if curve.is_outside(points[end]):
                points[end] = _last_inside(curve, nodes[inner], nodes[end])
            spectra[end] = curve.spectrum(points[end], error=1e-9)
    rows = {float(number): row for number, row in enumerate(zip(points, spectra, strict=True))}
    rows |= {c.step + c.fraction: (c.y, curve.spectrum(c.y, error=1e-8)) for c in crossings}
    kinds, places = {c.step + c.fraction: c.kind for c in crossings}, sorted(rows)
    places = [place for place in places if not curve.is_outside(rows[place][0])] or places
    ys, spectra = np.array([rows[place][0] for place in places]), [rows[place][1] for place in places]
    return Branch(
        model,
        read_only(ys[:, -1]),
        ByAgent(model, curve.log_state(ys)),
        tuple(spectrum.verdict for spectrum in spectra),
        read_only(np.array([spectrum.unstable_directions for spectrum in spectra])),
        tuple(map(kinds.get, places)),
        path.endings[0] == "closed",
    )


def _last_inside(curve: Equilibria, inner: Node, outer: Node) -> Floats:
    """Where the step between two nodes leaves the simplices or a variable's range, by bisection."""
    low, high, inside = 0.0, 1.0, inner.y
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        found = correct(curve, between(inner, outer, middle)[None], inner.tangent)
        if found and curve.ending(found[0][0]) is None:
            low, inside = middle, found[0][0]
        else:
            high = middle
    return inside
