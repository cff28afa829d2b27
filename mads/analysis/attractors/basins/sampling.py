"""The share of random starts that reach each attractor."""

from contextlib import suppress
from copy import copy
from dataclasses import replace

import numpy as np

from mads.analysis.attractors.basins.result import Attractor, Basins, Share
from mads.analysis.attractors.effort import rounded
from mads.analysis.attractors.finder.numbering import numbered
from mads.analysis.attractors.finder.search import horizon, survey
from mads.analysis.attractors.finder.targets import AT_REST, Labels
from mads.analysis.convergence.result import Convergence
from mads.analysis.convergence.theorems import prove_convergence
from mads.analysis.equilibria.result import FixedPoints
from mads.analysis.equilibria.search import fixed_points
from mads.analysis.orbits.ensembles import random_starts
from mads.analysis.orbits.simulation import TOLERANCE, check_time, check_tolerance
from mads.analysis.states.by_agent import ByAgent
from mads.analysis.states.refinement import regridded
from mads.common.errors import InputError
from mads.common.frozen import read_only
from mads.models.game.game import Floats
from mads.models.loading import ModelLike, load
from mads.models.spec.model import Model
from mads.numeric.system import System

STARTS = 1000
MAX_STARTS = 1_000_000
MAX_SIZE = 1000  # actions in all
_SEARCH_SECONDS, _MAX_SEARCHED_SIZE = 10.0, 40
_WITH_A_PROOF = 1000  # of the fastest time scale; more would add nothing where every orbit's end is known


def basins(
    model: ModelLike,
    starts: int = STARTS,
    until: float | None = None,
    *,
    points: FixedPoints | None = None,
    tolerance: float = TOLERANCE,
    seed: int = 0,
    threads: int | None = None,
) -> Basins:
    """Follow uniformly random starts until each reaches an attractor.

    starts    how many
    until     the time for which a start is followed at most. By default it is set by the rates, and grows as needed
    points    the model's `fixed_points`, if you have them. They give the attractors their numbers

    >>> import mads
    >>> [(attractor.number, attractor.kind) for attractor in basins(mads.load("stag-hunt"), starts=100).attractors]
    [(2, 'fixed point'), (1, 'fixed point')]
    """
    model = load(model)
    _check(model, starts, until, tolerance, threads)
    system, logs, proof = System(model.evaluated), random_starts(model, starts, seed), prove_convergence(model)
    if proof:
        points = _search(model, seed, proof.kind == "unique") if points is None else points
        proof = proof if points is None else proof.given(points.fixed_points, points.complete)
    if (only := _only_point(proof, points)) and until is None:
        until = min(horizon(system), max(rounded(_WITH_A_PROOF / system.rate), system.time.step))
    found = survey(system, logs, until, tolerance=tolerance, threads=threads, converges=proof is not None)
    if points is None and not proof and any(target.kind in AT_REST for target in found.targets):
        points = _search(model, seed, False)
    if points is not None and points.model.game.sizes != model.game.sizes:
        points = _on_the_grid_of(model, points)
    numbers, targets = numbered(system, found, points, only)
    counts = np.bincount(numbers)
    ranked = [int(number) for number in 1 + np.argsort(-counts[1:], kind="stable") if counts[number]]
    ranks = np.zeros(len(counts), np.intp)
    ranks[ranked] = 1 + np.arange(len(ranked))
    listed = len(points or ())
    others = iter(range(listed + 1, len(counts)))  # by rank, and without gaps
    attractors = tuple(
        Attractor.of(model, targets[own], int(counts[own]), starts, own if own <= listed else next(others), listed)
        for own in ranked
    )
    return Basins(
        model,
        attractors,
        Share(int(counts[0]), starts),
        dict(found.behaviours.most_common()),
        float(found.until),
        proof,
        ByAgent(model, np.exp(logs)),
        ByAgent(model, np.exp(found.ends)),
        read_only(ranks[numbers]),
        model.provenance(seed, integration=tolerance),
        points,
        tuple(targets[own] for own in ranked),
        found.mean_time,
    )


def reached_from(found: Basins, states: Floats) -> Labels:
    """Like `found.reached`, for further interior starts x [start, N]. Attractors that it missed come after its own."""
    if _only_point(found.convergence_proof, found.points):
        return np.ones(len(states), np.intp)
    system, tolerance = System(found.model.evaluated), found.provenance.tolerances["integration"]
    converges = found.convergence is not None
    more = survey(system, np.log(states), found.until, tolerance=tolerance, converges=converges, known=found.targets)
    numbers, listed = numbered(system, more, found.points).numbers, len(found.points or ())
    ranks = np.append(0, len(found.attractors) + np.arange(1, numbers.max(initial=0) + listed + len(more.targets) + 1))
    for rank, attractor in enumerate(found.attractors, 1):
        ranks[listed + rank] = ranks[attractor.fixed_point or listed + rank] = rank
    return ranks[numbers]


def _check(model: Model, starts: int, until: float | None, tolerance: float, threads: int | None) -> None:
    check_tolerance(tolerance)
    model.refuse_time("attractors that stay in place")
    if model.game.size > MAX_SIZE:
        raise InputError(
            f"The model has {model.game.size:,} actions, and basins are limited to {MAX_SIZE:,}. "
            "Use fewer agents, or find where many starts end with `mads.ensemble`."
        )
    if not 1 <= starts <= MAX_STARTS:
        raise InputError(f"starts = {starts:,} is out of range. Use 1 to {MAX_STARTS:,}.")
    if threads is not None and threads < 1:
        raise InputError(f"threads = {threads} is too few. Use 1 or more.")
    if until is not None:
        check_time(model, "until", until)
    if until == 0:
        raise InputError("until = 0 leaves no time to reach an attractor. Give a positive time.")


def _search(model: Model, seed: int, is_unique: bool) -> FixedPoints | None:
    if is_unique or model.grids or model.game.size <= _MAX_SEARCHED_SIZE:
        with suppress(InputError):  # too many faces
            return fixed_points(model, time_limit=_SEARCH_SECONDS, seed=seed)
    return None


def _on_the_grid_of(model: Model, points: FixedPoints) -> FixedPoints:
    """The search may have refined the grid of continuous actions."""
    logs = [ByAgent(model, regridded(points.model, model, point.log_state.flat)) for point in points]
    moved = (
        replace(point, model=model, log_state=own, exact_state=None) for point, own in zip(points, logs, strict=True)
    )
    vars(found := copy(points)).update(fixed_points=tuple(moved))  # in the same order
    return found


def _only_point(proof: Convergence | None, points: FixedPoints | None) -> int:
    """The number of the fixed point to which every start is proved to go, or 0."""
    if not (proof and proof.kind == "unique" and points):
        return 0
    numbers = [number for number, point in enumerate(points, 1) if len(points) == 1 or point.interior]
    return numbers[0] if len(numbers) == 1 else 0
