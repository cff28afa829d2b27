"""More nodes on a path, where an eigenvalue may cross and cross back within one of its steps."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from mads.numeric.solve.corrector import corrected_node
from mads.numeric.solve.curve import Node
from mads.numeric.solve.equilibria import Equilibria
from mads.numeric.solve.paths import Path, between

_NODES = 128
_NOISE = 1e-11  # of an eigenvalue, relative to the terms of the Jacobian


def refined(curve: Equilibria, path: Path, low: float, high: float) -> Path:
    """With nodes at even values of the parameter from low to high."""
    nodes, values = list(path.nodes[:1]), np.linspace(low, high, _NODES)
    for first, second in pairwise(path.nodes):
        with np.errstate(all="ignore"):
            fractions = (values - first.y[-1]) / (second.y[-1] - first.y[-1])
        for fraction in np.sort(fractions[(fractions > 0) & (fractions < 1)]).tolist():
            node = corrected_node(curve, between(first, second, fraction), first.tangent, first.velocity)
            if node:
                nodes.append(_with_signs(curve, node.matched(nodes[-1].values), nodes[-1]))
        nodes.append(second)
    return replace(path, nodes=nodes)


def _with_signs(curve: Equilibria, node: Node, before: Node) -> Node:
    """Beside a branch point a node's own estimate of its error is far too gloomy for the branch that passes through."""
    margins = curve.margins(node.values)
    is_clear = np.abs(margins) > _NOISE * curve.magnitude(node.y)
    return replace(node, signs=np.where(is_clear, np.sign(margins).astype(int), before.signs), unsure=0)
