"""Whether a fixed point lies on the principal branch, which leaves uniform play as the rewards grow from nothing."""

from dataclasses import replace

import numpy as np
import sympy as sp

from mads.analysis.equilibria.structure.logit_form import logit_form
from mads.common.runtime.budget import Budget
from mads.models.game.game import Floats
from mads.models.game.terms import Term
from mads.models.spec.model import Model
from mads.numeric.solve.corrector import corrected_node
from mads.numeric.solve.equilibria import Equilibria
from mads.numeric.solve.paths import Path, follow
from mads.numeric.solve.span import Span
from mads.numeric.system import System

_FARTHEST = 100  # times the rewards; the branch can turn back from beyond their true size


def is_principal(model: Model, logs: Floats, budget: Budget) -> bool | None:
    """None unless the model rests at its logit equilibria, for which the branch is defined, or if it is lost."""
    if not model.is_plain or (game := logit_form(model.evaluated)) is None or 0 in game.alpha:
        return None
    factor = sp.Dummy(real=True)
    terms = tuple(Term(term.agent, term.against, term.table * factor) for term in game.terms)
    scaled = replace(game, terms=terms, constants={**game.constants, factor: factor}).with_formulas(
        lambda own: own * factor
    )
    system = System(scaled, {factor: sp.S.One})
    gain = max(1.0, float((system.drive / system.memory_loss).max()))
    curve = Equilibria(system, None, [Span("factor", 0, _FARTHEST * max(1, 100 / gain), poles=(-1 / gain,))])
    onward = np.eye(system.size + 1)[-1]
    if (start := corrected_node(curve, np.append(system.normalised(np.zeros(system.size)), 0), onward, onward)) is None:
        return None
    nodes, ending = follow(curve, start, budget)
    if Path(curve, nodes, ("range", ending)).holds(np.append(curve.point(logs), 1)):
        return True
    return False if ending == "range" else None
