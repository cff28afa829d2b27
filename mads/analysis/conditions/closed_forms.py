"""Fixed points, their stability and the regimes, in closed form."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
import sympy as sp

from mads.analysis.conditions import checking
from mads.analysis.conditions.result import StabilityConditions
from mads.analysis.equilibria.point import FixedPoint
from mads.analysis.equilibria.result import FixedPoints
from mads.analysis.equilibria.search import fixed_points
from mads.common.arguments import check_count
from mads.common.errors import InputError, suggest
from mads.common.runtime.budget import Budget
from mads.models.expressions.parsing import exact
from mads.models.kinds.parts import Agent
from mads.models.loading import ModelLike, load
from mads.models.spec.model import Model
from mads.symbolic.conditions.given import conditions_at
from mads.symbolic.conditions.reduced import has_listed_state
from mads.symbolic.conditions.solution import solve
from mads.symbolic.derive.linearisation import State

Entry: TypeAlias = int | float | str | Fraction | sp.Expr
MAX_DIMENSION = 24
MAX_EXACT_POINTS = 12
TIME_LIMIT = 40.0
_SHARE_FOR_ALGEBRA = 0.75  # of the time; the rest is for the checks
_SEARCH_SECONDS = 5  # the exact points are found first, and no others are needed


def stability_conditions(
    model: ModelLike,
    *,
    at: Mapping[str, Sequence[Entry] | Entry] | None = None,
    parameter: str | None = None,
    points: FixedPoints | None = None,
    check: bool = True,
    time_limit: float = TIME_LIMIT,
    seed: int = 0,
) -> StabilityConditions:
    """Every fixed point as a formula, with its eigenvalues, the conditions for its stability, and the regimes.

    That needs rational equations. With memory loss, it gives the conditions at uniform play and other exact points.

    model        a model, a built-in name or a file. Its parameters are symbols, whether or not they have values
    at           {agent: [action], variable: value} names one fixed point instead, in numbers or expressions
    parameter    in which the thresholds are; by default the first rate that the conditions hold
    points       the model's fixed points, if they are known already
    check        whether to hold the formulas against the numerical search and orbits
    time_limit   the seconds after which it stops, keeps what it has, and names the rest
    seed         of the random values from which examples and checks are drawn

    >>> import mads
    >>> hawks = mads.one_population([["(V - C)/2", "V"], [0, "V/2"]], assume=["V, C > 0"])
    >>> found = stability_conditions(hawks, check=False)
    >>> found[2].state[0], found[2].exists, len(found.regimes), found.complete
    (V/C, (C - V,), 2, True)
    >>> stability_conditions(mads.load("coordination", actions=3))[0].thresholds[0].expression
    beta/3
    """
    budget, model = Budget(time_limit), load(model)
    check_count("seed", seed, 2**64, least=0)
    if model.game.dimension > MAX_DIMENSION:
        raise InputError(
            f"The model has dimension {model.game.dimension}, and closed forms are limited to {MAX_DIMENSION}. "
            "Use `mads bifurcations` for numerical thresholds."
        )
    if parameter is not None and parameter not in model.parameters:
        raise InputError(f"The model has no parameter '{parameter}'. {suggest(parameter, model.parameters)}")
    if at:
        return _at_given_state(model, at, parameter)
    solved = solve(model, parameter, Budget(_SHARE_FOR_ALGEBRA * time_limit), seed)
    if solved is None:
        return at_exact_points(model, parameter, points)
    found = StabilityConditions(model, tuple(solved.search.points), model.provenance(seed), solved=solved)
    if not check:
        return found
    checks, skipped = checking.checked(model, solved, budget, seed)
    tolerances = {"checked_states": checking.STATE_TOLERANCE, "checked_eigenvalues": checking.EIGENVALUE_TOLERANCE}
    return replace(found, checks=checks, skipped=skipped, provenance=model.provenance(seed, **tolerances))


def at_exact_points(
    model: Model, parameter: str | None, points: FixedPoints | None, *, unstable_faces: bool = True
) -> StabilityConditions:
    """At uniform play, and at the other fixed points that are rational at the model's values.

    Without `unstable_faces`, it leaves out those of the `points` that lie on a face and are unstable.
    """
    numbers = _numbered(points or (), unstable_faces)
    states = _exact_states(model, None if points is None else numbers)
    found = tuple(filter(None, (conditions_at(model, state, parameter) for state in states[:MAX_EXACT_POINTS])))
    omitted = max(0, len(states) - MAX_EXACT_POINTS)
    return StabilityConditions(model, found, model.provenance(), omitted, numbers)


def can_be_linearised(model: Model) -> bool:
    """Whether closed forms apply at all, so that naming a point can help."""
    return model.is_plain or has_listed_state(model)


def _at_given_state(model: Model, at: Mapping[str, Any], parameter: str | None) -> StabilityConditions:
    if not can_be_linearised(model):
        raise InputError(
            "Closed forms take no model with states, continuous actions or time. "
            "Use `mads bifurcations` for numerical thresholds."
        )
    point = conditions_at(model, _given_state(model, at), parameter)
    if point is None:
        whatever = f" for every value of {parameter}" if parameter else ""
        raise InputError(
            f"That state is not a fixed point{whatever}, or the equations have a kink, no value or no limit there. "
            "`mads fixed-points` lists the fixed points with their stability."
        )
    return StabilityConditions(model, (point,), model.provenance())


def _exact_states(model: Model, known: Iterable[State] | None) -> list[State]:
    if not model.is_plain:
        return []
    states = [tuple(model.game.uniform_play)]
    if model.is_numeric and any(learner.memory_loss == 0 for learner in model.evaluated.learners):
        states += _numbered(fixed_points(model, time_limit=_SEARCH_SECONDS)) if known is None else known
    return list(dict.fromkeys(states))


def _numbered(points: Iterable[FixedPoint], unstable_faces: bool = True) -> dict[State, int]:
    def rational(entry: Fraction) -> sp.Expr:
        return sp.Rational(entry.numerator, entry.denominator) if entry else sp.S.Zero  # most entries are 0

    return {
        tuple(map(rational, point.exact_state.flat)): number
        for number, point in enumerate(points, 1)
        if point.exact_state is not None and not point.dimension
        if unstable_faces or point.interior or point.stability != "unstable"
    }


def _given_state(model: Model, at: Mapping[str, Any]) -> State:
    given = {model.position(name): entries for name, entries in at.items() if name not in model.variable_names}
    state: list[sp.Expr] = []
    for position, agent in enumerate(model.agents):
        if position not in given:
            raise InputError(f"The state lacks agent '{agent.name}'. Give every agent's probabilities.")
        entries = Agent(agent.name, agent.actions, start=given[position]).start or ()
        if model.is_numeric:
            model.exact_start(agent, entries)
        if sp.cancel(sum(entries) - 1) != 0:
            raise InputError(f"The probabilities of '{agent.name}' must sum to exactly 1. Use fractions, such as 1/3.")
        state += entries
    for name in model.variable_names:
        values = np.ravel(np.array(at.get(name, []), dtype=object))
        if len(values) != 1:
            raise InputError(f"The state needs one value for the variable '{name}', such as {name}=1/2.")
        state.append(exact(values[0], f"The value of '{name}'"))
    return tuple(state)
