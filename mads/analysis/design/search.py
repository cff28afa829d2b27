"""The search for the best parameters: a rough evolution, a local refinement, and a close look at the winner.

If that look finds an attractor that the search missed, all candidates start from it too, and the search runs again.
"""

from collections.abc import Sequence

import numpy as np

from mads.analysis.attractors.finder.screening import TOLERANCE
from mads.analysis.attractors.finder.starts import even_points
from mads.analysis.bifurcations.implicit import Faces, window_over
from mads.analysis.bifurcations.window import Ranges, Window, count_of
from mads.analysis.design.evolution import Evolution
from mads.analysis.design.goal import UNDEFINED, Goal, Over, Scores
from mads.analysis.design.judge import Judge
from mads.analysis.design.refinement import refine
from mads.analysis.design.result import Design, Slice
from mads.analysis.design.verdict import Verdict, verdict_on
from mads.analysis.orbits.simulation import checked_count
from mads.analysis.states.starts import seeded
from mads.common.errors import ComputationError, InputError
from mads.common.frozen import FrozenMapping
from mads.common.runtime import progress
from mads.common.runtime.budget import Budget
from mads.models.game.game import Floats
from mads.models.loading import ModelLike, load
from mads.numeric.parameters.family import Family

MAX_PARAMETERS, STARTS, MAX_STARTS, TIME_LIMIT = 20, 1024, 100_000, 120.0
_ROUNDS = 3
_SURVEY, _POPULATION = 64, 8  # candidates for each parameter
_ROUGH, _FINE, _SAMPLED = 1e-3, 1e-7, 1e-4  # tolerances, relative to how much the scores vary over the ranges
_NEARBY, _BESIDE = 0.02, 1e-3  # of a range
_RETREATS = 1e-6, 1e-4  # of a range
_SLICE = 49


def design(
    model: ModelLike,
    vary: Ranges,
    *,
    maximise: str | None = None,
    minimise: str | None = None,
    require: str | Sequence[str] = (),
    over: Over = "worst",
    starts: int = STARTS,
    time_limit: float = TIME_LIMIT,
    seed: int = 0,
    threads: int | None = None,
) -> Design:
    """Search for the parameters at which play ends best. Where it keeps moving, time averages count.

    vary                 {name: (low, high)}
    maximise, minimise   one of them: an expression in probabilities, variables, parameters, payoff(X), regret(X),
                         welfare, service_error, unmet and wasted
    require              inequalities between such expressions, as "X[Stag] > 0.9"
    over                 "worst": the worst attractor counts, and all must meet the requirements. "best": the best that
                         meets them counts. "mean": objective and requirements are weighted by the basins' shares
    starts               how many orbits confirm the design, and give those shares
    time_limit           the seconds after which the search stops, and confirms the best so far
    threads              by default, all cores. The result does not depend on it

    >>> import mads
    >>> found = design("prisoners-dilemma", {"T": (0, 5)}, maximise="T", require="X[Cooperate] > 0.9", over="best")
    >>> found.feasible, round(found.best["T"], 3)
    (True, 2.401)
    """
    if not 1 <= count_of(vary) <= MAX_PARAMETERS:
        raise InputError(f'A design varies 1 to {MAX_PARAMETERS} parameters, as {{"toll": (0, 2)}}, not {len(vary)}.')
    starts, budget, generator = checked_count("starts", starts, MAX_STARTS), Budget(time_limit), seeded(seed)
    threads = threads if threads is None else checked_count("threads", threads, 4096)
    model = (window := window_over(load(model), vary, "attractors to design")).model
    goal = Goal(model, window.names, maximise, minimise, require, over)
    judge, before = (
        Judge(window.model_at(window.centre), Faces(window.family.system, window.spans), goal, starts, seed, threads),
        None,
    )
    with budget.excused(), progress.task("Judging the model as it is"):
        if model.is_numeric:  # its own values may lie outside the ranges, where the equations can have another form
            own = Judge(model, Faces(Family(model, window.names).system, window.spans), goal, starts, seed, threads)
            before = verdict_on(model, np.array([float(model.values[name]) for name in window.names]), own)
    for _ in range(_ROUNDS):
        fine, scale, refinement = _search(judge, before, generator, budget)
        after, holds = _confirmed(window, fine, scale)
        if holds or budget.is_spent:
            break
        judge.hints = np.vstack([judge.hints, after.logs])
    values = np.array([*after.values.values()])
    notes = {
        f"The time limit of {time_limit:g} s ended the search early. Raise it with --time-limit.": budget.is_spent,
        "The close look rates this choice lower than the search did, so a better one may lie near it.": not holds,
    }
    with progress.task("Looking around the design"):
        slices = FrozenMapping({span.name: _slice(judge, values, axis) for axis, span in enumerate(window.spans)})
        edges = _edges(judge, values)
    return Design(
        model,
        goal,
        tuple(window.spans),
        before,
        after,
        edges,
        slices,
        f"differential evolution over {judge.candidates:,} candidates{refinement}",
        tuple(note for note, applies in notes.items() if applies),
        window.provenance(seed, integration=TOLERANCE),
    )


def _search(
    judge: Judge, before: Verdict | None, generator: np.random.Generator, budget: Budget
) -> tuple[Evolution, Scores, str]:
    """The candidates that were judged finely, the scale of scores, and words for the refinement that ran."""
    ends, rough = judge.faces.ends, Evolution(judge, judge.rough, budget)
    size, count = _POPULATION * (1 + ends.shape[1]), ends.shape[1]
    with progress.task("Surveying the ranges"):
        survey = [even_points(_SURVEY * count, count, judge.seed), np.zeros((1, count)), np.ones((1, count))]
        survey += [(np.array([[*before.values.values()]]) - ends[0]) / np.ptp(ends, axis=0)] if before else []
        if (rough.scores(np.vstack(survey)).violation >= UNDEFINED).all():
            raise ComputationError(
                "The objective or a requirement is undefined wherever play ends. Check it for a division by zero, and "
                "for a root or logarithm of a negative number."
            )
    scale = rough.scale()
    rough.run(rough.ranked()[:size], Scores(*(_ROUGH * own for own in scale)), 20 + 20 * count, "Evolving candidates")
    best, fine = rough.ranked()[0], Evolution(judge, judge.fine, budget)
    if refine(fine, best):
        return fine, scale, ", polished with gradients"
    nearby = (best + _NEARBY * generator.uniform(-1, 1, (size - 1, count))).clip(0, 1)
    tolerance = _SAMPLED if judge.fine.starts > judge.rough.starts else _FINE
    if count == 1:
        fine.zoom(best, _NEARBY, 2 * tolerance)
    elif not budget.is_spent:
        fine.run(np.vstack([best, nearby]), Scores(*(tolerance * own for own in scale)), 20 + 20 * count, "Refining")
    refinement = ", polished with gradients" * refine(fine, fine.ranked()[0])
    return fine, scale, refinement


def _confirmed(window: Window, fine: Evolution, scale: Scores) -> tuple[Verdict, bool]:
    """The verdict on the best candidate, and whether it agrees with the search.

    Right at a bifurcation the search can be wrong by a hair. So two candidates a little way off may take its place.
    """
    ranked, verdicts = fine.ranked(), []
    distances, is_feasible = np.abs(ranked - ranked[0]).max(axis=1), fine.scores(ranked).violation == 0
    retreats = (ranked[is_feasible & (own <= distances) & (distances <= 100 * own)][:1] for own in _RETREATS)
    with progress.task("Confirming the design"):
        for place in np.vstack([ranked[:1], *retreats]):
            verdicts.append(verdict_on(window.model_at(values := fine.values(place)), values, fine.judge))
            if _bears_out(verdicts[-1], fine.judge.goal, fine.scores(place), scale):
                return verdicts[-1], True
    return verdicts[0], False


def _bears_out(verdict: Verdict, goal: Goal, expected: Scores, scale: Scores) -> bool:
    if expected.violation[0] > 0:
        return True
    noise = _ROUGH * scale.loss + 1e-9 + 10 * max(ending.error for ending in verdict.attractors)
    return verdict.feasible and not goal.sign * verdict.value > expected.loss[0] + noise


def _slice(judge: Judge, values: Floats, axis: int) -> Slice:
    rows = np.tile(values, (_SLICE, 1))
    rows[:, axis] = judge.faces.spans[axis].at(np.linspace(0, 1, _SLICE))
    rows = rows[np.isfinite(judge.faces.system.binding.reals(rows)).all(axis=1)]
    found, goal = judge.outcomes(rows, judge.rough), judge.goal
    scores, each = goal.scores(found, len(rows), wary=False), np.column_stack([rows[found.owner, axis], found.means])
    return Slice(rows[:, axis], goal.sign * scores.loss, scores.violation == 0, each[:, [0, 1 + goal.watched]])


def _edges(judge: Judge, values: Floats) -> tuple[str, ...]:
    """The parameters in which the number of stable fixed points changes right beside these values."""
    moves = _BESIDE * np.diag(np.ptp(judge.faces.ends, axis=0))
    rows = np.vstack([values + moves, values - moves]).clip(*judge.faces.ends)
    rows[~np.isfinite(judge.faces.system.binding.reals(rows)).all(axis=1)] = values
    found = judge.outcomes(rows, judge.fine._replace(starts=judge.rough.starts))
    above, below = np.bincount(found.owner, found.is_solved, len(rows)).reshape(2, -1)
    return tuple(span.name for span, differs in zip(judge.faces.spans, above != below, strict=True) if differs)
