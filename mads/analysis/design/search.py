"""The search for the best parameters: a rough evolution, a local refinement, and a close look at the winner.

If that look finds an attractor that the search missed, all candidates start from it too, and the search runs again.
"""

from collections.abc import Sequence

import numpy as np

from mads.analysis.attractors.finder.averages import TOLERANCE
from mads.analysis.attractors.finder.starts import even_points
from mads.analysis.bifurcations.implicit import Faces, window_over
from mads.analysis.bifurcations.window import Ranges, Window, count_of
from mads.analysis.design.evolution import Evolution
from mads.analysis.design.goal import AS_MEASURED, UNDEFINED, Goal, Over, Scores
from mads.analysis.design.refinement import refine
from mads.analysis.design.result import Design, Slice
from mads.analysis.design.scoring import Scorer
from mads.analysis.design.verdict import Verdict, verdict_on
from mads.analysis.states.starts import seeded
from mads.common.arguments import check_count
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
_GENERATIONS = 20  # at most, and as many again for each parameter
_ROUGH, _FINE, _SAMPLED = 1e-3, 1e-7, 1e-4  # tolerances, relative to how much the scores vary over the ranges
_NEARBY, _BESIDE = 0.02, 1e-3  # of a range: where the fine search starts, and where edges are sought
# Of a range: the distances from the winner of the candidates that may take its place, without and with sampled shares.
_RETREATS, _SAMPLED_RETREATS = (1e-6, 1e-4), (2e-3, 1e-2)
_POINTS_IN_A_SLICE = 49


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

    model                a `Model`, or what `load` takes
    vary                 {name: (low, high)}
    maximise, minimise   one of them: an expression in probabilities, variables, parameters, payoff(X), regret(X),
                         welfare, service_error, unmet and wasted
    require              inequalities between such expressions, as "X[Stag] > 0.9"
    over                 "worst": the worst attractor counts, and all must meet the requirements. "best": the best that
                         meets them counts. "mean": objective and requirements are weighted by the basins' shares
    starts               how many orbits give those shares. Fresh ones confirm the design: for a mean, 8 times as many
    time_limit           the seconds after which the search stops, and confirms the best so far
    seed                 draws the candidates and the starts
    threads              by default, all cores. The result does not depend on it

    >>> import mads
    >>> found = design("prisoners-dilemma", {"T": (0, 5)}, maximise="T", require="X[Cooperate] > 0.9", over="best")
    >>> found.feasible, round(found.best["T"], 3)
    (True, 2.401)
    """
    if not 1 <= count_of(vary) <= MAX_PARAMETERS:
        raise InputError(f'A design varies 1 to {MAX_PARAMETERS} parameters, as {{"toll": (0, 2)}}, not {len(vary)}.')
    starts, budget, generator = check_count("starts", starts, MAX_STARTS), Budget(time_limit), seeded(seed)
    threads = threads if threads is None else check_count("threads", threads, 4096)
    window = window_over(load(model), vary, "attractors to design")
    model = window.model
    goal = Goal(model, window.names, maximise, minimise, require, over)
    faces = Faces(window.family.system, window.spans)
    scorer = Scorer(window.model_at(window.centre), faces, goal, starts, seed, threads)
    with budget.excused(), progress.task("Judging the model as it is"):
        before = _as_given(window, scorer) if model.is_numeric else None
    for _ in range(_ROUNDS):
        fine, scale, is_polished = _search(scorer, before, generator, budget)
        after, holds = _confirmed(window, fine, scale)
        if holds or budget.is_spent:
            break
        scorer.learn_from_failure(after.logs)
    values = np.array([*after.values.values()])
    notes = []
    if budget.is_spent:
        notes.append(f"The time limit of {time_limit:g} s ended the search early. Raise it with --time-limit.")
    if not holds:
        notes.append("The close look rates this choice lower than the search did, so a better one may lie near it.")
    with progress.task("Looking around the design"):
        slices = FrozenMapping({span.name: _slice(scorer, values, axis) for axis, span in enumerate(window.spans)})
        edges = _edges(scorer, values)
    method = f"differential evolution over {scorer.candidates:,} candidates"
    if is_polished:
        method += ", polished with gradients"
    provenance = window.provenance(seed, integration=TOLERANCE)
    return Design(model, goal, tuple(window.spans), before, after, edges, slices, method, tuple(notes), provenance)


def _as_given(window: Window, scorer: Scorer) -> Verdict:
    """The model's own values may lie outside the ranges, where the equations can have another form."""
    model = window.model
    faces = Faces(Family(model, window.names).system, window.spans)
    values = np.array([float(model.values[name]) for name in window.names])
    return verdict_on(model, values, Scorer(model, faces, scorer.goal, scorer.starts, scorer.seed, scorer.threads))


def _search(
    scorer: Scorer, before: Verdict | None, generator: np.random.Generator, budget: Budget
) -> tuple[Evolution, Scores, bool]:
    """The candidates that were scored finely, the scale of scores, and whether gradients polished the best."""
    ends, rough = scorer.faces.ends, Evolution(scorer, scorer.rough, budget)
    count = ends.shape[1]
    size, generations = _POPULATION * (1 + count), _GENERATIONS * (1 + count)
    with progress.task("Surveying the ranges"):
        survey = [even_points(_SURVEY * count, count, scorer.seed), np.zeros((1, count)), np.ones((1, count))]
        if before:
            survey.append(rough.places(np.array([[*before.values.values()]])))
        if (rough.scores(np.vstack(survey)).violation >= UNDEFINED).all():
            raise ComputationError(
                "The objective or a requirement is undefined wherever play ends. Check it for a division by zero, and "
                "for a root or logarithm of a negative number."
            )
    scale = rough.scale()
    surveyed, fine = rough.ranked(), Evolution(scorer, scorer.fine, budget)
    # A population can gather on a lesser peak. Unless gradients settle the matter, a second one starts elsewhere.
    populations = [surveyed[:size], surveyed[size : 2 * size]] if count > 1 else [surveyed[:size]]
    for population in populations:
        rough.run(population, _scaled(scale, _ROUGH), generations, "Evolving candidates")
        best = rough.ranked()[0]
        if refine(fine, best):
            return fine, scale, True
    nearby = (best + _NEARBY * generator.uniform(-1, 1, (size - 1, count))).clip(0, 1)
    tolerance = _SAMPLED if scorer.goal.over == "mean" else _FINE
    if count == 1:
        fine.zoom(best, _NEARBY, 2 * tolerance)
    elif not budget.is_spent:
        enough = _scaled(scale, tolerance)
        noise = scorer.sampling_error(fine.values(best))  # smaller gains would only fit this sample of starts
        enough = Scores(np.maximum(enough.loss, noise), enough.violation)
        fine.run(np.vstack([best, nearby]), enough, generations, "Refining")
    return fine, scale, refine(fine, fine.ranked()[0])


def _scaled(scale: Scores, factor: float) -> Scores:
    return Scores(factor * scale.loss, factor * scale.violation)


def _confirmed(window: Window, fine: Evolution, scale: Scores) -> tuple[Verdict, bool]:
    """The verdict on the best candidate, and whether it agrees with the search.

    Right at a bifurcation, or by the luck of its starts, the search can be wrong by a hair. So two candidates a little
    way off may take the place of the best.
    """
    ranked, goal = fine.ranked(), fine.scorer.goal
    distances, is_feasible = np.abs(ranked - ranked[0]).max(axis=1), fine.scores(ranked).violation == 0
    places = [ranked[0]]
    for least in _SAMPLED_RETREATS if goal.over == "mean" else _RETREATS:
        places.extend(ranked[is_feasible & (least <= distances) & (distances <= 100 * least)][:1])
    verdicts = []
    with progress.task("Confirming the design"):
        for attempt, place in enumerate(places):
            values = fine.values(place)
            verdicts.append(verdict_on(window.model_at(values), values, fine.scorer, attempt))
            if _bears_out(verdicts[-1], goal, fine.scores(place), scale):
                return verdicts[-1], True
    return verdicts[0], False


def _bears_out(verdict: Verdict, goal: Goal, expected: Scores, scale: Scores) -> bool:
    if expected.violation[0] > 0:
        return True
    # The search's shorter averages err several times as much as these, and it picks the luckiest of its samples.
    errors = 10 * max(ending.error for ending in verdict.attractors) + 2 * np.ptp(verdict.interval)
    noise = _ROUGH * scale.loss + 1e-9 * abs(expected.loss[0]) + errors
    return verdict.feasible and not goal.sign * verdict.value > expected.loss[0] + noise


def _slice(scorer: Scorer, values: Floats, axis: int) -> Slice:
    rows = np.tile(values, (_POINTS_IN_A_SLICE, 1))
    rows[:, axis] = scorer.faces.spans[axis].at(np.linspace(0, 1, _POINTS_IN_A_SLICE))
    rows = rows[scorer.are_defined(rows)]
    found, goal = scorer.outcomes(rows, scorer.rough), scorer.goal
    scores = goal.scores(found, len(rows), AS_MEASURED)
    attractors = np.column_stack([rows[found.owner, axis], found.means[:, goal.watched]])
    return Slice(rows[:, axis], goal.sign * scores.loss, scores.violation == 0, attractors)


def _edges(scorer: Scorer, values: Floats) -> tuple[str, ...]:
    """The parameters in which the number of stable fixed points changes right beside these values."""
    faces = scorer.faces
    moves = _BESIDE * np.diag(np.ptp(faces.ends, axis=0))
    rows = np.vstack([values + moves, values - moves]).clip(*faces.ends)
    rows[~scorer.are_defined(rows)] = values
    found = scorer.outcomes(rows, scorer.fine._replace(starts=scorer.rough.starts))
    above, below = np.bincount(found.owner, found.is_solved, len(rows)).reshape(2, -1)
    return tuple(span.name for span, differs in zip(faces.spans, above != below, strict=True) if differs)
