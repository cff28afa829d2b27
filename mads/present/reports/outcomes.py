"""Where play ends. An attractor has one number throughout a report: a fixed point's is its row in their table."""

from functools import partial
from typing import NamedTuple

import numpy as np

from mads.analysis.attractors.basins.result import Basins, Share
from mads.analysis.attractors.basins.sampling import MAX_SIZE, STARTS, basins
from mads.analysis.attractors.chaos.exponents import LyapunovSpectrum, measure
from mads.analysis.attractors.effort import cheap_vectors, cost
from mads.analysis.attractors.finder.sameness import LOOKS_ALIKE, appearances, distances, positions
from mads.analysis.attractors.finder.search import PROBES, first_horizon
from mads.analysis.convergence.result import Convergence
from mads.analysis.convergence.theorems import prove_convergence
from mads.analysis.equilibria.point import FixedPoint
from mads.analysis.equilibria.result import FixedPoints
from mads.analysis.orbits.ensembles import random_starts
from mads.analysis.orbits.simulation import TOLERANCE
from mads.analysis.states.by_agent import ByAgent, observables
from mads.analysis.states.faces import OnFace
from mads.analysis.states.motion import at_rest
from mads.analysis.states.starts import has_random_starts
from mads.common.errors import InputError
from mads.common.runtime import progress
from mads.models.game.game import Floats
from mads.models.spec.model import Model
from mads.numeric.system import System
from mads.numeric.timescale import round_time, time_scales, typical_time_scales
from mads.present.reports.study import Study, if_possible, once
from mads.present.text.narration import narrate

_SAMPLE_SECONDS, _FATE_SECONDS = 1.2, 1.0  # nominal
_FEWEST_STARTS = 100
_CREEPING_FATE = 4  # lengths of the orbit that is shown
_SHORTEST_SAMPLE, _SHORTEST_FATE, _LONGEST_FATE = 500, 1000, 50_000  # time scales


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
    for attractor in sampled.attractors if sampled else ():
        point = points[attractor.fixed_point - 1] if points and attractor.fixed_point else None
        states = attractor.state, attractor.log_state
        found.append(
            Outcome(study.model, attractor.number, attractor.kind, *states, attractor, point, attractor.period)
        )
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
    if not has_random_starts(model):
        raise InputError("No variable has a range in which to draw starts.")
    if model.game.size > MAX_SIZE:
        raise InputError(f"Basins are limited to {MAX_SIZE:,} actions in all.")
    scales = typical_time_scales(system, random_starts(model, _FEWEST_STARTS, study.seed))
    each, probing = cost(system, scales.fast), 2 * PROBES * cost(system, scales.fast, cheap_vectors(system))
    until = round_time(min(first_horizon(system, scales), 2 * _SAMPLE_SECONDS / (_FEWEST_STARTS * each + probing)))
    if until < _SHORTEST_SAMPLE * scales.fast:
        raise InputError("A sample of starts would take too long for a report. `mads basins` takes the time.")
    sampled = partial(basins, model, until=until, points=study.points, seed=study.seed)
    starts = _affordable_starts(each * until)
    found = sampled(starts)
    has_choice = len(found.attractors) > 1 or (found.attractors and not is_merely_slow(found))
    more = _affordable_starts(found.seconds_per_start)  # orbits that settle early are cheap
    return sampled(more) if has_choice and more > 3 * starts else found


@once
def fate(study: Study) -> Fate:
    """The orbit is followed on from its end."""
    model, orbit = study.long_orbit.model, study.long_orbit
    start, end = orbit.log_state.flat[0], orbit.log_state.flat[-1]
    face = OnFace(model.evaluated, end)
    system, points = face.system, study.points or ()
    if is_foregone(study) and np.isfinite(start).all():
        only = outcomes(study)[0]
        return Fate(only.model, "fixed point", only.log_state)
    number = number_at(model, end, study.points)
    if number and points[number - 1].stability == "stable":
        return Fate(points[number - 1].model, "fixed point", points[number - 1].log_state)
    scales = time_scales(system, face.u(start))
    if not system.dimension or at_rest(system, face.u(end), scales):
        return Fate(model, "fixed point", ByAgent(model, end))
    vectors = cheap_vectors(system)
    affordable = _FATE_SECONDS / cost(system, scales.fast, vectors)
    if affordable < _SHORTEST_FATE * scales.fast:
        raise InputError("Lyapunov exponents would take too long for a report. `mads lyapunov` takes the time.")
    transient = float(orbit.times[-1] - orbit.times[0])
    until = round_time(min(affordable, _LONGEST_FATE * scales.fast))
    if study.until is None and transient > until:  # the orbit creeps, which costs little
        until = _CREEPING_FATE * transient
    spectrum = measure(model, start, until, transient, TOLERANCE, vectors, study.seed)
    has_stopped = spectrum.verdict.grounds == "at rest"
    return Fate(model, spectrum.behaviour, spectrum.log_state, None if has_stopped else spectrum)


def number_at(model: Model, logs: Floats, points: FixedPoints | None) -> int | None:
    """The number of the single fixed point at this log x. Densities on different grids meet in their moments."""
    if not points:
        return None
    listed = np.array([point.log_state.flat for point in points])
    if points.model.game.sizes == model.game.sizes:
        system = System(model.evaluated)
        here, there = system.coordinates(logs), system.coordinates(listed)
        gaps = distances(appearances(system, there), appearances(system, here))
        ranks = distances(positions(system, there), positions(system, here))  # points that look alike differ in these
    else:
        moments = np.column_stack(list(observables(points.model, listed).values()))
        gaps = ranks = distances(moments, np.array(list(observables(model, logs).values())))
    near = [index for index, point in enumerate(points) if not point.dimension and gaps[index] < LOOKS_ALIKE]
    return 1 + min(near, key=lambda index: ranks[index]) if near else None


def is_merely_slow(found: Basins) -> bool:
    """Whether the starts that have not settled, if there are any, are on their way to rest."""
    return not found.unsettled.count or bool(found.convergence_proof) or set(found.behaviours) == {"fixed point"}


def _affordable_starts(seconds_each: float) -> int:
    return int(np.clip(round_time(_SAMPLE_SECONDS / seconds_each), _FEWEST_STARTS, STARTS))
