"""The finder for many values of the parameters at once, as a search over them needs it.

All starts of all candidates run together, and leave the run as they come near a stable fixed point. Orbits that keep
moving are not named. A few for each candidate go on instead, until their time averages repeat.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mads.analysis.attractors.finder.averages import TOLERANCE, Formulas, run_stage, weighted_mean
from mads.analysis.attractors.finder.sameness import appearances
from mads.analysis.attractors.finder.stable_points import NONE, StablePoints
from mads.analysis.attractors.finder.starts import EXPLORING, Starts, representatives
from mads.analysis.attractors.finder.targets import Labels
from mads.analysis.bifurcations.implicit import Faces
from mads.models.game.game import Floats
from mads.numeric.integrate.batches import end_states
from mads.numeric.timescale import TimeScales, time_scales_at

_FIRST_STAGE, _SHORTEST_WAIT = 12.5, 100.0  # time scales
_MEMORIES = 8  # for how long all starts are followed, in units of the longest memory
_SLOW_SCALES = 50  # for how long an orbit may drift
_ABOUT_TO_REACH = 0.02  # in `positions`. An orbit this near a stable point is taken to go there
_GUESSES = 6  # for Newton's method, for each candidate and stage
_GUESS_SPACING, _PROBE_SPACING = 0.05, 1e-3  # in `appearances`
_SAMPLES_PER_TIME_SCALE = 2  # in the first stage of an average
_STATES_FOR_TIME_SCALES = 8
_VALUES_AT_ONCE = 4_000_000


class Effort(NamedTuple):
    """Times are in each candidate's time scale."""

    patience: float  # the longest that all starts are followed
    horizon: float  # and the longest that a few are
    probes: int  # how many those are
    samples: int  # of each, in a stage
    accuracy: float  # at which their averages are taken to repeat


ROUGH = Effort(patience=400, horizon=2**10, probes=4, samples=128, accuracy=1e-3)
FINE = Effort(patience=800, horizon=2**13, probes=6, samples=256, accuracy=1e-6)
FINAL = Effort(patience=800, horizon=2**17, probes=12, samples=4096, accuracy=1e-8)


class Outcomes(NamedTuple):
    """A row for each attractor of each candidate. One that moves may have several, each with some of its starts."""

    owner: Labels  # the candidate
    logs: Floats  # [outcome, entry]: the fixed point, or the last state of an orbit
    centre: Floats  # [outcome, entry]: log x of the time average
    counts: Floats  # [outcome, replicate]: how many starts led there
    means: Floats  # [outcome, formula]
    errors: Floats  # [outcome, formula]: by how much the means changed in the last stage
    is_solved: NDArray[np.bool_]  # a stable fixed point, by Newton's method
    is_still: NDArray[np.bool_]
    is_drifting: NDArray[np.bool_]  # it neither rests nor returns, and may yet go elsewhere

    @classmethod
    def at_rest(cls, owner: Labels, logs: Floats, counts: Floats, means: Floats) -> "Outcomes":
        """Stable fixed points."""
        yes = np.ones(len(owner), bool)
        return cls(owner, logs, logs, counts, means, np.zeros_like(means), yes, yes, ~yes)

    def rows(self, chosen: Any) -> "Outcomes":
        return Outcomes._make(column[chosen] for column in self)

    def joined(self, *others: "Outcomes") -> "Outcomes":
        return Outcomes._make(map(np.concatenate, zip(self, *others, strict=True)))


def screen(
    faces: Faces,
    values: Floats,
    starts: Starts,
    scales: TimeScales,
    formulas: Formulas,
    effort: Effort,
    threads: int | None = None,
) -> Outcomes:
    """Where the starts lead at each row of `values` [candidate, parameter], with the `formulas` averaged there.

    `scales` are those at some typical values. Each candidate's own are judged at the same states.
    """
    run = _Run(faces, values, starts, scales, threads)
    probes = run.settle(effort)
    owner, rows = np.nonzero(probes == np.arange(probes.shape[1]))
    moving = run.average(owner, rows, formulas, effort)
    # Each start follows its probe, which may have come to a fixed point after all.
    labels, points = run.labels, run.points
    is_unsolved = labels[owner, rows] == NONE
    labels[owner[is_unsolved], rows[is_unsolved]] = len(points.owner) + np.arange(is_unsolved.sum())
    labels = np.where(probes < 0, labels, np.take_along_axis(labels, probes, axis=1))
    at_points = formulas(points.logs, values[points.owner])
    found = Outcomes.at_rest(points.owner, points.logs, np.zeros(len(at_points)), at_points)
    found = found.joined(moving.rows(is_unsolved))
    counts = [
        np.bincount(labels[:, starts.replicate == replicate].ravel(), minlength=len(found.owner))
        for replicate in range(starts.replicates)
    ]
    return found._replace(counts=np.column_stack(counts).astype(float))


class _Run:
    """`u` is [candidate, start, N], and `labels` has the number of the stable point that each start reached."""

    def __init__(self, faces: Faces, values: Floats, starts: Starts, scales: TimeScales, threads: int | None) -> None:
        system, shape = faces.system, (len(values), len(starts.logs))
        self.system, self.values, self.scales, self.threads = system, values, scales, threads
        typical = scales.states[:: 1 + len(scales.states) // _STATES_FOR_TIME_SCALES]
        self.time_scales = time_scales_at(system, typical, values)
        self.points, self.labels = StablePoints(faces, values, self.time_scales), np.full(shape, NONE)
        logs = np.tile(starts.logs, (len(values), 1))
        self.u = system.coordinates(logs, values.repeat(shape[1], axis=0)).reshape(*shape, -1)
        if system.mortal.any():  # a corner can be stable, and yet have a basin too small for the start beside it
            owner, rows = np.nonzero(np.broadcast_to(starts.replicate == EXPLORING, shape))
            self.points.seek(owner, self.u[owner, rows])

    def settle(self, effort: Effort) -> Labels:
        """Follow all starts for a while. For each that still moves, give the start that stands for it; else -1."""
        system, patience = self.system, self._patience(effort)
        parameters = system.binding.parameters(self.values)
        looks, time = np.zeros((*self.labels.shape, system.game.size)), 0.0
        while True:
            going = (self.labels == NONE) & (time < patience)[:, None]
            if not going.any():
                return representatives(looks, self.labels == NONE, effort.probes, _PROBE_SPACING)
            owner, stage = np.nonzero(going)[0], max(time, _FIRST_STAGE)
            scales = self.time_scales[owner]
            spans = system.time.at_least(stage * scales)
            ends = end_states(
                system, self.u[going], spans, TOLERANCE, self.threads, parameters=parameters[owner], time_scales=scales
            )
            self.u[going], looks[going] = ends, appearances(system, ends)
            is_guess = representatives(looks, going, _GUESSES, _GUESS_SPACING) == np.arange(going.shape[1])
            self.points.seek(np.nonzero(is_guess)[0], self.u[is_guess])
            self.labels[going] = self.points.reached_by(owner, ends, _ABOUT_TO_REACH)
            time += stage

    def average(self, owner: Labels, rows: Labels, formulas: Formulas, effort: Effort) -> Outcomes:
        """Follow these starts until each reaches a stable point, stops, or has averages that repeat."""
        system, u = self.system, self.u[owner, rows]
        logs = system.log_state(u)
        means = np.full_like(formulas(logs, self.values[owner]), np.inf)
        flags = np.zeros((3, len(u)), bool)
        found = Outcomes(owner, logs, logs.copy(), np.zeros(len(u)), means, np.zeros_like(means), *flags)
        squares = np.full_like(logs, np.inf)
        # An implicit method follows a flow's slow mode at little cost, and a map has no such method.
        longest_drift = 0 if system.time.step else _SLOW_SCALES * self.scales.slow / self.scales.fast
        is_going, length = np.ones(len(u), bool), effort.samples / _SAMPLES_PER_TIME_SCALE
        while is_going.any():
            going = np.flatnonzero(is_going)
            for some in np.array_split(going, 1 + len(going) * effort.samples * system.size // _VALUES_AT_ONCE):
                spacing = length / effort.samples * self.time_scales[owner[some]]
                values = self.values[owner[some]]
                stage = run_stage(system, u[some], values, spacing, effort.samples, formulas, self.threads)
                with np.errstate(invalid="ignore"):
                    changes = np.abs(stage.means - found.means[some])
                repeats = ~(changes > effort.accuracy * stage.sizes).any(axis=1)
                repeats &= np.abs(stage.squares - squares[some]).max(axis=1) <= effort.accuracy
                u[some], squares[some] = stage.next_start, stage.squares
                found.logs[some], found.centre[some], found.means[some] = stage.logs, stage.centre, stage.means
                found.errors[some] = np.where(stage.is_still[:, None], stage.spreads, changes)
                found.is_still[some], found.is_drifting[some] = stage.is_still, stage.is_drifting
                has_arrived = self._arrive(owner[some], rows[some], stage.states)
                is_going[some] = ~(has_arrived | stage.is_still | (repeats & ~stage.is_drifting))
            length *= 2
            is_going &= (length <= effort.horizon) | (found.is_drifting & (length <= longest_drift))
        return found

    def _patience(self, effort: Effort) -> Floats:
        """For each candidate. An action may take any time to die, and otherwise memory sets the pace."""
        if self.system.mortal.any():
            return np.full(len(self.values), effort.patience)
        losses = self.system.scales(self.values)[0]
        longest_memory = 1 / np.where(losses > 0, losses, np.inf).min(axis=1)
        return np.clip(_MEMORIES * longest_memory / self.time_scales, _SHORTEST_WAIT, effort.patience)

    def _arrive(self, owner: Labels, rows: Labels, states: Floats) -> NDArray[np.bool_]:
        """Label the orbits [orbit, sample, N] that end near a stable point."""
        # The middle of a slow spiral is nearer to its fixed point than its end is.
        ends, middles = states[:, -1], weighted_mean(self.system.centred(states))
        self.points.seek(np.tile(owner, 2), np.vstack([ends, middles]))
        self.labels[owner, rows] = self.points.reached_by(owner, ends, _ABOUT_TO_REACH)
        return self.labels[owner, rows] != NONE
