"""Where play ends. An attractor has one number throughout a report: a fixed point's is its row in their table."""

from functools import partial
from typing import NamedTuple

import numpy as np

from mads.analysis.attractors.basins.result import Basins, Share
from mads.analysis.attractors.basins.sampling import MAX_SIZE, STARTS, basins
from mads.analysis.attractors.chaos.exponents import LyapunovSpectrum, measure
from mads.analysis.attractors.effort import cheap_vectors, cost, rounded, time_unit
from mads.analysis.attractors.finder.search import PROBES, horizon
from mads.analysis.attractors.finder.targets import SAME
from mads.analysis.convergence.result import Convergence
from mads.analysis.convergence.theorems import prove_convergence
from mads.analysis.equilibria.point import FixedPoint
from mads.analysis.equilibria.result import FixedPoints
from mads.analysis.orbits.simulation import TOLERANCE
from mads.analysis.states.by_agent import ByAgent, observables
from mads.analysis.states.faces import OnFace
from mads.analysis.states.motion import at_rest
from mads.common.errors import InputError
from mads.common.runtime import progress
from mads.models.game.game import Floats
from mads.models.spec.model import Model
from mads.numeric.system import System
from mads.present.reports.study import Study, if_possible, once
from mads.present.text.narration import narrate

_SAMPLE_SECONDS, _FATE_SECONDS = 1.2, 1.0  # nominal
_FEWEST_STARTS = 100
_SHORTEST_SAMPLE, _SHORTEST_FATE, _LONGEST_FATE = 1e3, 2e3, 1e5  # units of time


class Outcome(NamedTuple):
    """An attractor. `share` is None where no starts were sampled, and `point` unless the search has found it."""

    model: Model
    number: int
    kind: str
    state: ByAgent
    log_state: ByAgent
    share: Share | None
    point: FixedPoint | None
    period: float | None = None

    @property
    def words(self) -> str:
        """What is played there."""
        return narrate(self.model, self.log_state.flat)


class Fate(NamedTuple):
    """What the report's own orbit does in the long run. One that comes to rest has no `spectrum`."""

    model: Model
    kind: str
    log_state: ByAgent
    spectrum: LyapunovSpectrum | None = None


@once
def outcomes(study: Study) -> list[Outcome]:
    """The attractors that the sample reached, the largest basin first, and then the other stable fixed points."""
    points = study.points or ()
    if is_foregone(study):
        number, only = next((k, point) for k, point in enumerate(points, 1) if len(points) == 1 or point.interior)
        return [Outcome(only.model, number, "fixed point", only.state, only.log_state, None, only)]
    sampled, found = if_possible(sample, study), []
    for own in sampled.attractors if sampled else ():
        point = points[own.fixed_point - 1] if points and own.fixed_point else None
        found.append(Outcome(study.model, own.number, own.kind, own.state, own.log_state, own, point, own.period))
    reached, nothing = {outcome.number for outcome in found}, Share(0, sampled.unsettled.total) if sampled else None
    return found + [
        Outcome(point.model, number, "fixed point", point.state, point.log_state, nothing, point)
        for number, point in enumerate(points, 1)
        if point.stability == "stable" and number not in reached
    ]


@once
def convergence(study: Study) -> Convergence | None:
    return prove_convergence(study.model) if study.points is None else study.points.convergence_proof


def is_foregone(study: Study) -> bool:
    """Whether every start is proved to end at one listed point, so that a sample could add nothing."""
    proof, points = if_possible(convergence, study), study.points or ()
    return bool(proof and proof.kind == "unique") and 1 in (len(points), sum(point.interior for point in points))


@once
@progress.stage("Sampling starts")
def sample(study: Study) -> Basins:
    """As many random starts as a second or so pays for."""
    study.model.refuse_time("basins")
    model, system = study.model, System(study.model.evaluated)
    each, probing = cost(system), 2 * PROBES * cost(system, cheap_vectors(system))
    until = rounded(min(horizon(system), 2 * _SAMPLE_SECONDS / (_FEWEST_STARTS * each + probing)))
    if model.game.size > MAX_SIZE:
        raise InputError(f"Basins are limited to {MAX_SIZE:,} actions in all.")
    if until < _SHORTEST_SAMPLE * time_unit(system):
        raise InputError("A sample of starts would take too long for a report. `mads basins` takes the time.")
    sampled = partial(basins, model, until=until, points=study.points, seed=study.seed)
    found = sampled(starts := _affordable_starts(each * until))
    has_choice = len(found.attractors) > 1 or (found.attractors and not is_merely_slow(found))
    more = _affordable_starts(each * found.mean_time)  # orbits that settle early are cheap
    return sampled(more) if has_choice and more > 3 * starts else found


@once
def fate(study: Study) -> Fate:
    """The orbit is followed on from its end."""
    model, orbit = study.long_orbit.model, study.long_orbit
    start, end = orbit.log_state.flat[0], orbit.log_state.flat[-1]
    face = OnFace(model.evaluated, end)
    system, points = face.system, study.points or ()
    if is_foregone(study) and np.isfinite(start).all():
        return Fate((only := outcomes(study)[0]).model, "fixed point", only.log_state)
    if (number := number_at(model, end, study.points)) and points[number - 1].stability == "stable":
        return Fate(points[number - 1].model, "fixed point", points[number - 1].log_state)
    if not system.dimension or at_rest(system, face.u(end)):
        return Fate(model, "fixed point", ByAgent(model, end))
    vectors, unit = cheap_vectors(system), time_unit(system)
    if (affordable := _FATE_SECONDS / cost(system, vectors)) < _SHORTEST_FATE * unit:
        raise InputError("Lyapunov exponents would take too long for a report. `mads lyapunov` takes the time.")
    until, transient = rounded(min(affordable, _LONGEST_FATE * unit)), float(orbit.times[-1] - orbit.times[0])
    spectrum = measure(model, start, until, transient, TOLERANCE, vectors, study.seed)
    end = spectrum.log_state.flat
    has_stopped = spectrum.behaviour == "fixed point" and at_rest(system, face.u(end))
    return Fate(model, spectrum.behaviour, spectrum.log_state, None if has_stopped else spectrum)


def number_at(model: Model, logs: Floats, points: FixedPoints | None) -> int | None:
    """The number of the single fixed point at this log x. Densities on different grids meet in their moments."""
    if not points:
        return None
    here = np.array(list(observables(model, logs).values()))
    listed = np.column_stack(list(observables(points.model, np.array([p.log_state.flat for p in points])).values()))
    gaps = np.where([point.dimension for point in points], np.inf, np.abs(listed - here).max(axis=1))
    return int(gaps.argmin()) + 1 if gaps.min() < SAME else None


def is_merely_slow(found: Basins) -> bool:
    """Whether the starts that have not settled, if there are any, are on their way to rest."""
    return not found.unsettled.count or bool(found.convergence) or set(found.behaviours) == {"fixed point"}


def _affordable_starts(seconds_each: float) -> int:
    return int(np.clip(rounded(_SAMPLE_SECONDS / seconds_each), _FEWEST_STARTS, STARTS))
