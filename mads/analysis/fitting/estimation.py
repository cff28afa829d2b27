"""Maximum-likelihood estimates of parameters from counts of observed actions."""

import numpy as np

from mads.analysis.bifurcations.implicit import window_over
from mads.analysis.bifurcations.principal import is_principal
from mads.analysis.bifurcations.window import Ranges, Window, count_of
from mads.analysis.fitting.candidates import Candidates
from mads.analysis.fitting.climbing import Point
from mads.analysis.fitting.counts import CountsLike, read_counts
from mads.analysis.fitting.profiles import REACH, confounded, distance, farthest, profile
from mads.analysis.fitting.result import Estimate, Fit
from mads.analysis.states.by_agent import ByAgent
from mads.analysis.states.starts import seeded
from mads.common.errors import ComputationError, InputError
from mads.common.frozen import FrozenMapping
from mads.common.runtime import progress
from mads.common.runtime.budget import Budget
from mads.models.loading import ModelLike, load

MAX_PARAMETERS, TIME_LIMIT = 10, 120.0
_TIE = 1e-10  # in the log-likelihood of one observation
_DISTINCT = 1e-3  # in a probability
_MOST_RIVALS = 5


def fit(model: ModelLike, counts: CountsLike, vary: Ranges, *, time_limit: float = TIME_LIMIT, seed: int = 0) -> Fit:
    """Maximise the sum of count x log probability, over the parameters and over all fixed points at each.

    model        a `Model`, or what `load` takes
    counts       a table's path or a data frame, with the columns agent, action and count; or {agent: [action]}; or
                 {agent: {action: count}}. Agents who were not observed are left out
    vary         {name: (low, high)}
    time_limit   the seconds after which no further branch is sought, which the result says in `undecided`
    seed         of the search's random starts

    >>> found = fit("stag-hunt", {"X": [95, 5], "Y": [93, 7]}, {"alpha": (0.05, 2)})
    >>> round(found.best["alpha"], 4), found.stability, found.principal
    (0.298, 'stable', False)
    """
    if not 1 <= count_of(vary) <= MAX_PARAMETERS:
        raise InputError(f'A fit varies 1 to {MAX_PARAMETERS} parameters, as {{"beta": (0, 20)}}, not {len(vary)}.')
    seeded(seed)
    window = window_over(load(model), vary, "fixed points to fit")
    model, budget = window.model, Budget(time_limit)
    observed = read_counts(model, counts)
    found = Candidates(window, observed, budget, seed)
    found.gather()
    if not found.maxima:
        raise ComputationError(
            "No fixed point was found in these ranges at which every observed action is played. Widen the ranges, or "
            "give the agents some memory loss, as with --set alpha=0.1."
        )
    with progress.task("Profiling the likelihood"):
        while True:  # a profile can come upon a higher maximum
            best, tie = _preferred(found), _TIE * observed.counts.sum()
            known = [*found.points, *found.maxima]
            ends = [[farthest(observed, best, known, axis, way) for way in (-1, 1)] for axis in range(len(vary))]
            higher = [end for pair in ends for end in pair if end.log_likelihood > found.best.log_likelihood + tie]
            if not higher:
                break
            found.climb_from(higher[0])
        intervals = [(float(low.values[axis]), float(high.values[axis])) for axis, (low, high) in enumerate(ends)]
        profiles = [profile(observed, best, axis, interval) for axis, interval in enumerate(intervals)]
    groups, rank = confounded(observed, best)
    undecided = list(found.undecided)
    if budget.is_spent and not undecided:
        undecided.append(f"The time limit of {time_limit:g} s was reached. Raise it with --time-limit.")
    return Fit(
        model,
        tuple(window.spans),
        observed,
        _estimate(window, best, time_limit),
        FrozenMapping(dict(zip(window.names, intervals, strict=True))),
        FrozenMapping(dict(zip(window.names, profiles, strict=True))),
        tuple(tuple(window.names[axis] for axis in group) for group in groups),
        len(observed.labels) - len({name for name, _ in observed.labels}) - rank,
        tuple(_estimate(window, point, time_limit) for point in _rivals(found, best)),
        _method(found),
        tuple(undecided),
        window.provenance(seed),
    )


def _stability(point: Point) -> str:
    return point.face.spectrum(point.y, error=1e-9).verdict


def _preferred(found: Candidates) -> Point:
    """Of maxima that tie, a stable one."""
    least = found.best.log_likelihood - _TIE * found.counts.counts.sum()
    tied = [point for point in found.maxima if point.log_likelihood >= least]
    return max(tied, key=lambda point: (_stability(point) == "stable", point.log_likelihood))


def _rivals(found: Candidates, best: Point) -> list[Point]:
    kept = [best]
    for point in sorted(found.maxima, key=lambda point: -point.log_likelihood):
        is_new = all(np.abs(point.place - other.place).max() > _DISTINCT for other in kept)
        if is_new and distance(best, point) <= REACH:
            kept.append(point)
    return kept[1 : 1 + _MOST_RIVALS]


def _estimate(window: Window, point: Point, time_limit: float) -> Estimate:
    model = window.model_at(point.values)
    return Estimate(
        FrozenMapping(dict(zip(window.names, point.values.tolist(), strict=True))),
        point.log_likelihood,
        ByAgent(model, model.game.linear(point.logs)),
        ByAgent(model, point.logs),
        _stability(point),
        is_principal(model, point.logs, Budget(time_limit / 4)),
    )


def _method(found: Candidates) -> str:
    searches = (
        f"{len(found.searches)} searches for all fixed points, of which {sum(found.searches)} are proved complete"
    )
    if len(found.faces.spans) == 1:
        return f"maximised along every branch that continuation found from {searches}"
    return f"maximised locally from {searches}, and from random starts"
