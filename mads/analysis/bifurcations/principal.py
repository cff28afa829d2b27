"""The principal branch: the curve of fixed points that leaves uniform play as the rewards grow from nothing."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import sympy as sp

from mads.analysis.bifurcations.window import Window
from mads.analysis.equilibria.structure.logit_form import logit_form
from mads.common.runtime.budget import Budget
from mads.models.expressions.constants import sign, substituted
from mads.models.expressions.parsing import symbol
from mads.models.game.game import Floats
from mads.models.game.learners import Learner
from mads.models.game.terms import Term
from mads.models.spec.model import Model
from mads.numeric.solve.corrector import corrected_node
from mads.numeric.solve.curve import Curve
from mads.numeric.solve.equilibria import Equilibria
from mads.numeric.solve.paths import Path, clipped, follow
from mads.numeric.solve.span import Span
from mads.numeric.system import System

_NEARLY_ZERO = 1e-6  # of the range's first value; play is uniform there, as nearly as Newton's method needs
_SAME_POINT = 1e-5  # relative; two paths that end this near each other at the edge of the range are one curve
_FARTHEST = 100  # times the rewards; the branch can turn back from beyond their true size


class _Unjudged(Equilibria):
    """Without eigenvalues a path takes long steps, as it need not slow down for bifurcations."""

    least_steps = 5
    spectrum = Curve.spectrum  # type: ignore[assignment]


def is_principal(model: Model, logs: Floats, budget: Budget) -> bool | None:
    """For one fixed point. None if the branch is lost, or if the model does not rest at its logit equilibria."""
    game = logit_form(model.evaluated) if model.is_plain else None
    if game is None or 0 in game.alpha:
        return None
    factor = sp.Dummy(real=True)
    terms = tuple(Term(term.agent, term.against, term.table * factor) for term in game.terms)
    scaled = replace(game, terms=terms, constants={**game.constants, factor: factor})
    system = System(scaled.with_formulas(lambda reward: reward * factor), {factor: sp.S.One})
    gain = max(1.0, float((system.drive / system.memory_loss).max()))
    curve = Equilibria(system, None, [Span("factor", 0, _FARTHEST * max(1, 100 / gain), poles=(-1 / gain,))])
    path = _followed(curve, _uniform_play(curve), budget)
    if path and path.holds(np.append(curve.point(logs), 1)):
        return True
    return False if path and path.endings[1] == "range" else None


def are_principal(window: Window, paths: Sequence[Path], budget: Budget) -> list[bool]:
    """For the paths of a diagram in beta. Any parameter counts as that if at 0 every agent only forgets."""
    (span,), game, found = window.spans, window.general_game, [False] * len(paths)
    if span.low < 0 or game.variables or not all(_forgets_only(learner, span.name) for learner in set(game.learners)):
        return found
    below = _Unjudged(window.family.system, None, [Span(span.name, _NEARLY_ZERO * span.first, span.first)])
    ends = [(number, _end(path, side)) for number, path in enumerate(paths) for side in (0, -1)]
    entry = _entry(below, _uniform_play(below), budget)
    while entry is not None:  # the curve may turn back below the range, and come into it again
        places = [place for place, (_, end) in enumerate(ends) if np.allclose(end, entry, _SAME_POINT, _SAME_POINT)]
        if not places:
            break
        number, other_end = ends[places[0] ^ 1]
        if found[number]:
            break
        found[number] = True
        entry = _entry(below, other_end, budget) if np.isclose(other_end[-1], span.first, _SAME_POINT, 0) else None
    return found


def _uniform_play(curve: Equilibria) -> Floats:
    """The point at the low end of the curve's span."""
    values = np.array([curve.spans[0].first])
    return np.append(curve.point(curve.system.scattered(np.zeros(curve.system.actions)), values), values)


def _followed(curve: Equilibria, y: Floats, budget: Budget) -> Path | None:
    """The path from a guess at either end of the curve's span, into that."""
    inward = np.eye(len(y))[-1] * (1 if y[-1] < curve.spans[0].high / 2 else -1)
    start = corrected_node(curve, y, inward, inward)
    if start is None:
        return None
    nodes, ending = follow(curve, start, budget)
    return Path(curve, nodes, ("range", ending))


def _entry(below: Equilibria, y: Floats, budget: Budget) -> Floats | None:
    """Where the curve from one end of the values below a range reaches that range."""
    path = _followed(below, y, budget)
    arrives = path and path.endings[1] == "range" and path.nodes[-1].y[-1] > below.spans[0].high
    return _end(path, -1) if path and arrives else None


def _end(path: Path, side: int) -> Floats:
    nodes = path.nodes
    return clipped(path.curve, nodes[1 if side == 0 else -2], nodes[side]) if len(nodes) > 1 else nodes[0].y


def _forgets_only(learner: Learner, name: str) -> bool:
    if learner.rest is None:
        return False
    loss, gain = (substituted(rate, {symbol(name): sp.S.Zero}) for rate in learner.rest[:2])
    return gain == 0 and sign(loss) == 1
