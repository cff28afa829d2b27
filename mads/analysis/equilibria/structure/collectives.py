"""Fixed points of larger models with alpha > 0, from their structure."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np

from mads.analysis.equilibria import proof
from mads.analysis.equilibria.findings import Findings
from mads.analysis.equilibria.numerical import homotopy
from mads.analysis.equilibria.point import FixedPoint
from mads.analysis.equilibria.structure.logit_form import logit_form
from mads.analysis.equilibria.structure.parts import Parts
from mads.analysis.equilibria.structure.uniqueness import Couplings
from mads.common.status import Status
from mads.models.expressions.constants import sign, substituted
from mads.models.game.learners import Learner
from mads.models.spec.model import Model

_QUICK_SIZE, _QUICK_ENTRIES = 24, 300  # actions and payoffs, up to which a search soon finds a first point


def solve_by_parts(findings: Findings, search: Callable[[Model], Findings]) -> bool:
    """If the model falls into independent games, search each, and join their fixed points in every way."""
    game = findings.model.evaluated
    if game.formulas or not all(learner.is_boltzmann and _forgets_in_part(learner) for learner in set(game.learners)):
        return False
    parts = Parts(findings.model, findings.budget)
    if parts.count == 1:
        return False
    findings.used(f"a split into {parts.count:,} independent games")
    found = []
    for part in parts.distinct():
        with findings.budget.share(0.9):
            found.append(search(part))
        findings.methods |= found[-1].methods
        findings.undecided |= found[-1].undecided
    for points in product(*(found[kind].points for kind in parts.kinds)):
        findings.add([parts.joined(points)])
    return True


def solve_if_unique(findings: Findings) -> bool:
    """If a contraction or monotonicity shows that there is one fixed point, find it."""
    model, game = findings.model, findings.describer.form
    if not game or not findings.describer.system.memory_loss.all():
        return False
    only_tasks = (
        model.tasks
        and game.has_same_rewards
        and not model.rewards
        and all(sign(substituted(task.kappa, model.substitutions) + 1) in (0, 1) for task in model.tasks)
    )
    if game.formulas and not only_tasks:
        return False
    couplings = Couplings(logit_form(model.evaluated) or game if only_tasks else game, findings.budget)
    if not couplings.is_usable:
        return False
    if not only_tasks and couplings.contraction_scales() is not None:
        reason, is_stable = "contraction", all(map(_forgets_in_part, set(game.learners)))
    elif couplings.monotone_weights(equal_weights=bool(only_tasks)) is not None:
        reason = "a concave potential" if only_tasks and not model.payoffs else "monotonicity"
        is_stable = not game.discrete
    else:
        return False
    point = _located(findings)
    if point is None:
        return False
    if is_stable and game.has_same_dynamics:
        if point.stability == "unstable":  # which contradicts the theorem, so neither is to be trusted
            return False
        if point.spectrum.status == "numerical":
            signs = np.full(len(point.eigenvalues), -1)
            point = replace(point, spectrum=replace(point.spectrum, signs=signs, status=Status.proved))
    findings.used(f"uniqueness by {reason}")
    findings.add([point])
    return True


@contextmanager
def at_least_one(findings: Findings) -> Iterator[None]:
    """With alpha > 0 and bounded rewards there is a fixed point. If the search inside finds none, continuation does."""

    @cache
    def spare() -> FixedPoint | None:
        with findings.budget.share(0.8):
            return _located(findings)
        return None

    game, all_forget = findings.describer.game, bool((findings.describer.system.memory_loss > 0).all())
    if all_forget and (game.size > _QUICK_SIZE or game.table_entries > _QUICK_ENTRIES):
        spare()  # beforehand, as the search may take all the time
    try:
        yield
    finally:
        if all_forget and not findings.points:
            findings.used("continuation from uniform play")
            findings.add([spare()])
            if not findings.points and findings.describer.points_inward:
                findings.leave_open("A fixed point exists, but none was located. A longer --time-limit may help.")


def _forgets_in_part(learner: Learner) -> bool:
    """Whether what it remembers shrinks without changing its sign. A typed map may overshoot."""
    loss = learner.memory_loss
    return sign(loss) == 1 and sign(1 - loss * learner.dynamics.time.step) in (0, 1)


def _located(findings: Findings) -> FixedPoint | None:
    describer, face = findings.describer, findings.describer.game.interior
    with np.errstate(all="ignore"):
        root = homotopy.locate(describer.faces.on(face))
    if root is None:
        return None
    box = proof.certified(findings, face, root)
    return next(describer.proved(face, box)) if len(box) else describer.numerical(face, root)
