"""The principal branch: the curve of fixed points that leaves uniform play at beta = 0."""

from collections.abc import Sequence

import numpy as np
import sympy as sp

from mads.analysis.bifurcations.window import Window
from mads.common.runtime.budget import Budget
from mads.models.expressions.constants import sign, substituted
from mads.models.expressions.parsing import symbol
from mads.models.game.game import Floats
from mads.models.game.learners import Learner
from mads.numeric.solve.corrector import corrected_node
from mads.numeric.solve.curve import Curve
from mads.numeric.solve.equilibria import Equilibria
from mads.numeric.solve.paths import Path, clipped, follow
from mads.numeric.solve.span import Span

_NEARLY_ZERO = 1e-6  # of the range's first value
_SAME_POINT = 1e-5


class _Unjudged(Equilibria):
    """Without eigenvalues a path takes long steps, as it need not slow down for bifurcations."""

    least_steps = 5
    spectrum = Curve.spectrum  # type: ignore[assignment]


def are_principal(window: Window, paths: Sequence[Path], budget: Budget) -> list[bool]:
    """Any parameter counts as beta if at 0 every agent forgets, and none heeds its rewards."""
    (span,), found = window.spans, [False] * len(paths)
    if span.low < 0 or not all(_forgets_only(own, span.name) for own in set(window.general_game.learners)):
        return found
    below = _Unjudged(window.family.system, None, [Span(span.name, _NEARLY_ZERO * span.first, span.first)])
    values = np.array([below.spans[0].first])
    y = np.append(below.point(below.system.softmax(np.zeros(below.system.actions)), values), values)
    ends = [(number, _end(path, side)) for number, path in enumerate(paths) for side in (0, -1)]
    # The curve may turn back below the range, and come into it again.
    while (entry := _entry(below, y, budget)) is not None:
        places = [k for k, (_, end) in enumerate(ends) if np.allclose(end, entry, _SAME_POINT, _SAME_POINT)]
        if not places:
            break
        number, y = ends[places[0] ^ 1]  # the other end of that path
        if found[number]:
            break
        found[number] = True
        if not np.isclose(y[-1], span.first, _SAME_POINT, 0):
            break
    return found


def _forgets_only(learner: Learner, name: str) -> bool:
    if (rest := learner.rest) is None:
        return False
    loss, gain = (substituted(rate, {symbol(name): sp.S.Zero}) for rate in rest[:2])
    return gain == 0 and sign(loss) == 1


def _entry(below: Equilibria, y: Floats, budget: Budget) -> Floats | None:
    """Where the curve from one end of the values below the range reaches the range."""
    (span,) = below.spans
    onward = np.eye(len(y))[-1] * (1 if y[-1] < span.high / 2 else -1)
    if (start := corrected_node(below, y, onward, onward)) is None:
        return None
    nodes, ending = follow(below, start, budget)
    return clipped(below, *nodes[-2:]) if ending == "range" and nodes[-1].y[-1] > span.high else None


def _end(path: Path, side: int) -> Floats:
    nodes = path.nodes
    return clipped(path.curve, nodes[1 if side == 0 else -2], nodes[side]) if len(nodes) > 1 else nodes[0].y
