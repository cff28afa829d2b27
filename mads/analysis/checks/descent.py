"""The Lyapunov function of a proof of convergence, followed along orbits."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from mads.analysis.checks.check import MAX_SIZE, TIGHT, Check, Outcome, Skipped
from mads.analysis.convergence.functions import Along
from mads.analysis.convergence.result import Convergence
from mads.analysis.convergence.theorems import prove_convergence
from mads.analysis.equilibria.result import FixedPoints
from mads.analysis.equilibria.search import fixed_points
from mads.analysis.orbits.simulation import follow
from mads.analysis.states.payoffs import rewards
from mads.analysis.states.starts import random_log_states, seeded
from mads.models.game.terms import Term
from mads.models.spec.model import Model
from mads.numeric.system import System
from mads.numeric.timescale import time_scale

NAME = "Rise of the Lyapunov function"
_ORBITS, _SAMPLES, _SPAN = 3, 60, 30  # the last in units of time
_MOST_PARTS, _PART_SECONDS = 3, 5.0
_MOST_PAIRS = 200_000  # of one agent's actions, over all agents


def checks(model: Model, points: FixedPoints | None, seed: int) -> Iterator[Outcome]:
    proof = prove_convergence(model if points is None else points.model)  # on the same grid
    if proof is None:
        return
    if proof.function:
        yield rise(proof, points, seed)
    for number, part in enumerate(proof.parts[:_MOST_PARTS], 1):
        found = rise(part, fixed_points(part.model, time_limit=_PART_SECONDS), seed)
        yield replace(found, name=f"{NAME}, independent game {number}")


def rise(proof: Convergence, points: FixedPoints | None, seed: int) -> Outcome:
    model, function = proof.model, proof.function
    if function is None or sum(size**2 for size in model.game.sizes) > _MOST_PAIRS:
        return Skipped(NAME, "The model is too large for a quick check.")
    if function.needs_rest and not (points and (points.complete or proof.kind == "unique")):
        return Skipped(NAME, "It is measured from the fixed point, which was not found.")
    rest = points[0].log_state.flat if points and function.needs_rest else None
    # The prior of a density counts as a reward here.
    terms = tuple(Term(term.agent, term.against, term.table) for term in function.game.terms)
    game = replace(function.game, terms=terms)
    system = System(model.evaluated)
    unit = time_scale(system, system.sampled_states(4))
    times = game.time.distinct(np.linspace(0, _SPAN * unit, _SAMPLES + 1))
    rises = []
    for start in random_log_states(model, seeded(seed), _ORBITS if game.size <= MAX_SIZE else 1):
        with np.errstate(all="ignore"):
            values = function.values(Along(follow(model.evaluated, start, times, TIGHT), partial(rewards, game), rest))
        if not np.isfinite(values).all():
            return Skipped(NAME, "Its values are beyond the range of floats.")
        rises.append((values - np.minimum.accumulate(values)).max() / (np.abs(values).max() or 1))
    method = (
        "The proof of convergence says that V never rises. Measured is its largest rise, as a share of its size, "
        f"along random orbits up to t = {times[-1]:.3g}."
    )
    # The potential of a formula is an integral, whose quadrature suffers at a kink.
    return Check(NAME, 0, float(max(rises)), 1e-3 if game.formulas and function.has_potential else 1e-7, method)
