"""The share of random starts that reach each attractor."""

from contextlib import suppress
from functools import partial

import numpy as np

from mads.analysis.attractors.basins.result import Attractor, Basins, Share
from mads.analysis.attractors.effort import cost
from mads.analysis.attractors.finder.numbering import numbered
from mads.analysis.attractors.finder.sameness import RESOLUTION, resolution_for
from mads.analysis.attractors.finder.search import find_attractors
from mads.analysis.attractors.finder.targets import AT_REST, Labels
from mads.analysis.convergence.result import Convergence
from mads.analysis.convergence.theorems import prove_convergence
from mads.analysis.equilibria.result import FixedPoints
from mads.analysis.equilibria.search import fixed_points
from mads.analysis.orbits.ensembles import random_starts
from mads.analysis.orbits.simulation import TOLERANCE, check_time, check_tolerance
from mads.analysis.states.by_agent import ByAgent
from mads.analysis.states.refinement import confirmed
from mads.common.errors import InputError
from mads.common.frozen import read_only
from mads.models.game.game import Floats
from mads.models.loading import ModelLike, load
from mads.models.spec.model import Model
from mads.numeric.system import System
from mads.numeric.timescale import round_time, typical_time_scales

STARTS = 1000
MAX_STARTS = 1_000_000
MAX_SIZE = 1000  # actions in all
_SEARCH_SECONDS, _MAX_SEARCHED_SIZE = 10.0, 40  # for the list of fixed points, which only gives the numbers
_WITH_A_PROOF = 500  # time scales; more would add nothing where every orbit's end is known


@confirmed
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

    model       a `Model`, or what `load` takes
    starts      how many
    until       the time for which a start is followed at most. By default it is set by the time scales of the orbits,
                and grows as needed
    points      the model's `fixed_points`, if you have them. They give the attractors their numbers
    tolerance   of the integration, as in `simulate`
    seed        draws the starts
    threads     by default, all cores. The result does not depend on it

    >>> import mads
    >>> [(attractor.number, attractor.kind) for attractor in basins(mads.load("stag-hunt"), starts=100).attractors]
    [(2, 'fixed point'), (1, 'fixed point')]
    """
    model = load(model)
    _check(model, starts, until, tolerance, threads)
    logs = random_starts(model, starts, seed)
    return basins_from(model, logs, until, points=points, tolerance=tolerance, seed=seed, threads=threads)


def basins_from(
    model: Model,
    logs: Floats,
    until: float | None = None,
    *,
    points: FixedPoints | None = None,
    tolerance: float = TOLERANCE,
    seed: int = 0,
    threads: int | None = None,
) -> Basins:
    """`basins` from these interior starts, log x [start, entry]."""
    system = System(model.evaluated)
    if points is not None and points.model.densities != model.densities:  # their states mean something else
        points = None
    proof = prove_convergence(model)
    if proof and points is None:
        points = _search(model, seed, proof.kind == "unique")
    if proof and points is not None:
        proof = proof.given(points.fixed_points, points.complete)
    only = _only_point(proof, points)
    if only and until is None:
        until = round_time(_WITH_A_PROOF * typical_time_scales(system, logs).fast)
    find = partial(find_attractors, system, logs, until, tolerance=tolerance, threads=threads, converges=bool(proof))
    found = find(resolution=_resolution(system, points))
    if points is None and not proof and any(target.kind in AT_REST for target in found.targets):
        points = _search(model, seed, False)
        if _resolution(system, points) < RESOLUTION:  # some are closer together than the first look could tell
            found = find(resolution=_resolution(system, points))
    numbers, targets = numbered(system, found, points, only)
    counts, listed = np.bincount(numbers), len(points or ())
    ranked = [number for number in (1 + np.argsort(-counts[1:], kind="stable")).tolist() if counts[number]]
    ranks = np.zeros(len(counts), np.intp)
    ranks[ranked] = 1 + np.arange(len(ranked))
    unlisted = iter(range(listed + 1, len(counts)))  # these are numbered by rank, and without gaps
    attractors = []
    for number in ranked:
        share, shown = Share(int(counts[number]), len(logs)), number if number <= listed else next(unlisted)
        attractors.append(Attractor.of(model, targets[number], share, shown, is_listed=number <= listed))
    return Basins(
        model,
        tuple(attractors),
        Share(int(counts[0]), len(logs)),
        dict(found.behaviours.most_common()),
        float(found.until),
        proof,
        ByAgent(model, model.game.linear(logs)),
        ByAgent(model, model.game.linear(found.ends)),
        read_only(ranks[numbers]),
        model.provenance(seed, integration=tolerance),
        points,
        tuple(targets[number] for number in ranked),
        read_only(found.ends),
        found.mean_time * cost(system, found.scales.fast),
    )


def reached_from(found: Basins, states: Floats) -> Labels:
    """Like `found.reached`, for further interior starts x [start, N]. Attractors that it missed come after its own."""
    if _only_point(found.convergence_proof, found.points):
        return np.ones(len(states), np.intp)
    system = System(found.model.evaluated)
    more = find_attractors(
        system,
        system.game.from_linear(states),
        found.until,
        tolerance=found.provenance.tolerances["integration"],
        converges=found.convergence_proof is not None,
        known=found.targets,
        resolution=_resolution(system, found.points),
    )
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
    if is_unique or model.densities or model.game.size <= _MAX_SEARCHED_SIZE:
        with suppress(InputError):  # too many faces
            return fixed_points(model, time_limit=_SEARCH_SECONDS, seed=seed)
    return None


def _resolution(system: System, points: FixedPoints | None) -> float:
    """Two fixed points of the list are never merged, however close they are."""
    logs = [point.log_state.flat for point in points or () if not point.dimension]
    return resolution_for(system, np.array(logs)) if len(logs) > 1 else RESOLUTION


def _only_point(proof: Convergence | None, points: FixedPoints | None) -> int:
    """The number of the fixed point to which every start is proved to go, or 0."""
    if not (proof and proof.kind == "unique" and points):
        return 0
    numbers = [number for number, point in enumerate(points, 1) if len(points) == 1 or point.interior]
    return numbers[0] if len(numbers) == 1 else 0
