"""Every prediction that applies to a model, each against an independent measurement."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from mads.analysis.attractors.basins.result import Basins
from mads.analysis.attractors.basins.sampling import basins
from mads.analysis.bifurcations.window import Ranges
from mads.analysis.checks import (
    densities,
    descent,
    findings,
    flow,
    noise,
    orbits,
    perturbations,
    predictions,
    service,
    stochastic,
)
from mads.analysis.checks.check import TIGHT, Check, Outcome, Skipped
from mads.analysis.checks.findings import Ending
from mads.analysis.checks.thresholds import threshold_checks
from mads.analysis.equilibria.result import FixedPoints
from mads.analysis.equilibria.search import fixed_points
from mads.analysis.orbits.simulation import Trajectory, simulate
from mads.analysis.states.faces import OnFace
from mads.analysis.states.starts import log_start
from mads.common.errors import ComputationError, InputError
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.runtime import progress
from mads.common.status import Status
from mads.models.game.game import Floats
from mads.models.loading import ModelLike, load
from mads.models.spec.model import Model
from mads.numeric.timescale import round_time, time_scale
from mads.symbolic.derivation import Derivation, derive

if TYPE_CHECKING:
    import pandas

SEARCH_SECONDS = 25.0
WHERE_PLAY_ENDS = "Where play ends"
_SPAN, _SAMPLED_SPAN = 200, 4000  # time scales for the orbit, and for the random starts
_STARTS, _MAX_SAMPLED_SIZE, _MOST_ATTRACTORS = 8, 16, 4


class Findings(NamedTuple):
    """What is reported on a model. `fate` is where the last of the `orbits` ends, and `failure` why there is none."""

    points: FixedPoints | None
    orbits: tuple[Trajectory, ...] = ()
    fate: Ending | None = None
    attractors: tuple[Ending, ...] = ()
    failure: str = ""


@dataclass(frozen=True)
class Verification(Result):
    """`checks` were made, and `skipped` could not be. It has `passed` if no check failed."""

    checks: tuple[Check, ...]
    skipped: tuple[Skipped, ...]
    provenance: Provenance
    status = Status.numerical
    method = "derived predictions against measurements"
    json_keys = ("passed",)
    described_in = "mads.present.text.checks"

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame([check.as_record() for check in self.checks])


def verify(
    model: ModelLike,
    predict: Sequence[str] = (),
    *,
    at: int = 1,
    tolerance: float = predictions.TOLERANCE,
    vary: Ranges | None = None,
    seed: int = 0,
) -> Verification:
    """Test the predictions that apply to a model, and its orbit, fixed points and attractors, each by a measurement.

    model       a model, a built-in name or a file
    predict     predictions of your own, such as "growth_rate = -alpha" or "X[1] = 1/2"
    at          the number of the fixed point that they speak of
    tolerance   their relative error
    vary        ranges of parameters, in which thresholds in closed form are tested against continuation
    seed        of the random starts

    >>> import mads
    >>> verify(mads.load("matching-pennies"), ["frequency = beta*sqrt(-eps_X*eps_Y)"]).passed
    True
    """
    model = load(model)
    if not 0 <= tolerance < 1:
        raise InputError(f"tolerance = {tolerance:g} is out of range. Use a small number such as 1e-6.")
    parsed = [predictions.parse(model, text) for text in ([predict] if isinstance(predict, str) else predict)]
    model.evaluated  # noqa: B018  a model without values is the caller's fault, unlike one too large to search
    try:
        points = fixed_points(model, time_limit=SEARCH_SECONDS, seed=seed)
    except InputError:  # or it depends on time
        points = None
    added = [predictions.check(model, prediction, points, at, tolerance, seed) for prediction in parsed]
    return collect(derive(model), _findings(model, points, seed), seed, vary, added)


def collect(
    derivation: Derivation,
    found: Findings,
    seed: int,
    vary: Ranges | None,
    added: Sequence[Check] = (),
    *,
    unstable_faces: bool = True,
) -> Verification:
    """The checks of a model whose equations and findings are already known.

    Without `unstable_faces`, the thresholds of unstable points on a face are left out, as a report shows none.
    """
    with progress.task("Checking predictions"):
        outcomes = [
            *added,
            *flow.checks(derivation, seed),
            *_of_findings(derivation.model, found),
            *_of_theory(derivation, found.points, seed),
            *threshold_checks(derivation.model, vary, found.points, unstable_faces=unstable_faces),
        ]
    return Verification(
        tuple(outcome for outcome in outcomes if isinstance(outcome, Check)),
        tuple(outcome for outcome in outcomes if isinstance(outcome, Skipped)),
        derivation.model.provenance(seed, integration_in_checks=TIGHT),
    )


def _findings(model: Model, points: FixedPoints | None, seed: int) -> Findings:
    """What a report would show: an orbit from the model's start, and the attractors of a few random starts."""
    scale = _time_scale(model, log_start(model, seed))
    try:
        orbit = simulate(model, model.game.time.at_least(round_time(_SPAN * scale)), seed=seed)
    except (InputError, ComputationError) as error:
        return Findings(points, failure=str(error))
    has_proof = points is not None and points.convergence is not None
    if model.depends_on_time or model.game.size > _MAX_SAMPLED_SIZE or has_proof:
        return Findings(points, (orbit,), _nearest_rest(orbit, points))
    try:
        until = model.game.time.at_least(round_time(_SAMPLED_SPAN * scale))
        sample = basins(model, _STARTS, until, points=points, seed=seed)
    except (InputError, ComputationError):
        return Findings(points, (orbit,), _nearest_rest(orbit, points))
    return Findings(points, (orbit,), _nearest_rest(orbit, points), endings_of(sample))


def endings_of(sample: Basins) -> tuple[Ending, ...]:
    return tuple(
        Ending(
            f"attractor {found.number}", found.model, found.kind, found.log_points.flat, found.period, found.exponent
        )
        for found in sample.attractors[:_MOST_ATTRACTORS]
    )


def _nearest_rest(orbit: Trajectory, points: FixedPoints | None) -> Ending | None:
    """The stable fixed point that the orbit has reached, if there is one."""
    for point in points or ():
        if point.stability == "stable" and findings.has_arrived(orbit, point.model, point.log_state.flat):
            return Ending(WHERE_PLAY_ENDS, point.model, "fixed point", point.log_state.flat[None])
    return None


def _time_scale(model: Model, logs: Floats) -> float:
    face = OnFace(model.evaluated, logs)
    return time_scale(face.system, face.u(logs))


def _of_findings(model: Model, found: Findings) -> Iterator[Outcome]:
    if found.failure:
        yield Skipped("Orbit", found.failure)
    for name, orbit in zip(("Orbit", "Longer orbit"), found.orbits, strict=False):
        yield from orbits.checks(orbit, name)
    if found.points:
        visited = found.orbits[-1].log_state.flat if found.orbits else None
        yield from findings.rest(found.points, _time_scale(model, flow.interior_start(model, 0)), visited)
    if found.fate and found.fate.kind == "fixed point":
        yield findings.arrival(found.orbits[-1], found.fate, found.points)
    yield from findings.motions([*filter(None, [found.fate]), *found.attractors])


def _of_theory(derivation: Derivation, points: FixedPoints | None, seed: int) -> Iterator[Outcome]:
    model = derivation.model
    yield from perturbations.checks(derivation, points)
    if points is None and not model.depends_on_time:
        yield Skipped("Fixed points", "They could not be searched for; `mads fixed-points` says why.")
    elif points is not None and points.index_sum is not None:
        yield _index_sum(points.index_sum, points.complete)
    yield from descent.checks(model, points, seed)
    yield from densities.checks(model, points)
    yield from service.checks(model, points)
    yield from stochastic.learner_checks(model, seed)
    yield from noise.fluctuation_checks(model, points, seed)
    yield from noise.growth_checks(model, seed)


def _index_sum(found: int, is_complete: bool) -> Outcome:
    name = "Sum of the fixed points' indices"
    if found != 1 and not is_complete:
        return Skipped(name, f"The search did not finish. The sum is {found} and not 1, so some points are missing.")
    method = "The indices of all interior fixed points sum to 1 (Poincaré-Hopf), against the sum over those found."
    return Check(name, 1, found, 0, method)
