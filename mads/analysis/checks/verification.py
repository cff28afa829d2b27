"""Every prediction that applies to a model, each against an independent measurement."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mads.analysis.bifurcations.window import Ranges
from mads.analysis.checks import densities, descent, flow, perturbations, predictions, service, stochastic
from mads.analysis.checks.check import Check, Skipped
from mads.analysis.checks.thresholds import threshold_checks
from mads.analysis.equilibria.result import FixedPoints
from mads.analysis.equilibria.search import fixed_points
from mads.common.errors import InputError
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.runtime import progress
from mads.common.status import Status
from mads.models.loading import ModelLike, load
from mads.symbolic.derivation import Derivation, derive

if TYPE_CHECKING:
    import pandas

SEARCH_SECONDS = 25.0


@dataclass(frozen=True)
class Verification(Result):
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
    """Derive the predictions that apply to a model, and test each numerically.

    `predict` adds your own, such as "growth_rate = -alpha" or "X[1] = 1/2". They speak of fixed point number `at`, and
    hold within the relative `tolerance`. `vary` gives ranges in which closed-form thresholds are
    tested against continuation.

    >>> import mads
    >>> verify(mads.load("matching-pennies"), ["frequency = beta*sqrt(-eps_X*eps_Y)"]).passed
    True
    """
    model = load(model)
    if not 0 <= tolerance < 1:
        raise InputError(f"tolerance = {tolerance:g} is out of range. Use a small number such as 1e-6.")
    own = [predictions.parse(model, text) for text in ([predict] if isinstance(predict, str) else predict)]
    model.evaluated  # noqa: B018  a model without values is the caller's fault, unlike one too large to search
    try:
        points = fixed_points(model, time_limit=SEARCH_SECONDS, seed=seed)
    except InputError:  # or it depends on time
        points = None
    added = [predictions.check(model, prediction, points, at, tolerance, seed) for prediction in own]
    return collect(derive(model), points, seed, vary, added)


def collect(
    derivation: Derivation, points: FixedPoints | None, seed: int, vary: Ranges | None, added: Sequence[Check] = ()
) -> Verification:
    """The checks of a model whose equations and fixed points are already known."""
    with progress.task("Checking predictions"):
        found = [*added, *_derived(derivation, points, seed), *threshold_checks(derivation.model, vary, points)]
    return Verification(
        tuple(item for item in found if isinstance(item, Check)),
        tuple(item for item in found if isinstance(item, Skipped)),
        derivation.model.provenance(seed, integration_in_checks=flow.TIGHT),
    )


def _derived(derivation: Derivation, points: FixedPoints | None, seed: int) -> Iterator[Check | Skipped]:
    yield from flow.checks(derivation, seed)
    yield from perturbations.checks(derivation, points)
    if points is None and not derivation.model.depends_on_time:
        yield Skipped("Fixed points", "The model is too large to search.")
    elif points is not None and points.index_sum is not None:
        yield _index_sum(points.index_sum, points.complete)
    yield from descent.checks(derivation.model, points, seed)
    yield from densities.checks(derivation.model, points)
    yield from service.checks(derivation.model, points)
    yield from stochastic.learner_checks(derivation.model, seed)


def _index_sum(found: int, is_complete: bool) -> Check | Skipped:
    name = "Sum of the fixed points' indices"
    if found != 1 and not is_complete:
        return Skipped(name, f"The search did not finish. The sum is {found} and not 1, so some points are missing.")
    method = "The indices of all interior fixed points sum to 1 (Poincaré-Hopf), against the sum over those found."
    return Check(name, 1, found, 0, method)
