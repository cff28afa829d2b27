"""Where play ends, for many values of the parameters at once.

All starts of all candidates run together, and leave the run as they come near a stable fixed point. Of those that keep
moving, a few for each candidate go on, in stages of doubling length, until their time averages stop changing.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sympy import nextprime

from mads.analysis.attractors.finder.stable_points import RARE, Indices, StablePoints
from mads.analysis.attractors.finder.starts import Starts, representatives
from mads.analysis.bifurcations.implicit import Faces
from mads.analysis.states.motion import paces
from mads.models.game.game import Floats
from mads.numeric.integrate.batches import end_states, sampled_states
from mads.numeric.system import System

TOLERANCE = 1e-8  # of the integration; fixed points are solved for, and do not depend on it
_FIRST_STAGE, _SHORTEST_WAIT = 25.0, 200.0  # units of time
_MEMORIES = 8  # how long all starts are followed, in units of the longest memory
_GUESSES, _GUESS_SPACING, _PROBE_SPACING = 6, 0.05, 1e-3
_STILL, _CREEPING, _GROWTH = 1e-6, 1e-4, 1e-3  # over a stage
_VALUES_AT_ONCE = 4_000_000


class Effort(NamedTuple):
    """Times are in a candidate's own unit, within which its state can change much."""

    patience: float  # the longest that all starts are followed
    horizon: float  # and the longest that a few are
    probes: int  # how many those are
    samples: int  # of each, in a stage
    accuracy: float  # at which their averages are taken to have converged


class Outcomes(NamedTuple):
    """A row for each attractor of each candidate. A cycle may be listed several times, with parts of its share."""

    owner: Indices  # the candidate
    logs: Floats  # [outcome, action]: the fixed point, or the last state of an orbit
    centre: Floats  # [outcome, action]: log x of the time average
    share: Floats
    means: Floats  # [outcome, formula]
    errors: Floats  # by how much the means changed in the last stage
    is_solved: NDArray[np.bool_]  # a stable fixed point, by Newton's method
    is_still: NDArray[np.bool_]
    is_drifting: NDArray[np.bool_]  # it neither rests nor returns, and may yet go elsewhere

    @classmethod
    def at_rest(cls, owner: Indices, logs: Floats, means: Floats) -> "Outcomes":
        """Stable fixed points, as yet without shares."""
        always = np.ones(len(owner), bool)
        return cls(owner, logs, logs, 0.0 * always, means, np.zeros_like(means), always, always, ~always)

    def rows(self, chosen: Any) -> "Outcomes":
        return Outcomes._make(column[chosen] for column in self)

    def joined(self, other: "Outcomes") -> "Outcomes":
        return Outcomes._make(map(np.concatenate, zip(self, other, strict=True)))


def outcomes(
    faces: Faces,
    values: Floats,
    starts: Starts,
    formulas: Callable[[Floats, Floats], Floats],
    effort: Effort,
    threads: int | None = None,
) -> Outcomes:
    """`values` is [candidate, parameter]. `formulas` maps log x and values to what is averaged, [..., formula]."""
    run = _Run(faces, values, starts, threads)
    probes = run.settle(effort)
    owner, rows = np.nonzero(probes == np.arange(probes.shape[1]))
    moving = run.average(owner, rows, formulas, effort)
    # Each start follows its probe, which may have come to a fixed point after all.
    labels, points = run.labels, run.points
    unsolved = labels[owner, rows] < 0
    labels[owner[unsolved], rows[unsolved]] = len(points.owner) + np.arange(unsolved.sum())
    labels = np.where(probes < 0, labels, np.take_along_axis(labels, probes, axis=1))
    resting = Outcomes.at_rest(points.owner, points.logs, formulas(points.logs, values[points.owner]))
    found = resting.joined(moving.rows(unsolved))
    counts = np.bincount(labels[:, : starts.sampled].ravel(), minlength=len(found.owner))
    return found._replace(share=counts / max(starts.sampled, 1))


def positions(system: System, logs: Floats) -> Floats:
    """Coordinates for distances and averages: x, but log x for a variable without a range, which is linear in that."""
    return np.where(system.unbounded[system.owner[: system.actions]], logs, np.exp(logs))


def logs_at(system: System, places: Floats) -> Floats:
    """The inverse of `positions`."""
    with np.errstate(divide="ignore"):
        return np.where(system.unbounded[system.owner[: system.actions]], places, np.log(np.abs(places)))


def time_units(system: System, values: Floats) -> Floats:
    """For each candidate, the time in which its state can change much. For a map it is at least one step."""
    u, losses = system.sampled_states(8), system.scales(values)[0]
    states, rows = np.tile(u, (len(values), 1)), values.repeat(len(u), axis=0)
    drives = system.field(states, rows).reshape(len(values), *u.shape) + losses[:, None, system.owner] * u
    rates = 2 * np.nan_to_num(np.abs(system.centred(drives)), posinf=0).max(axis=(1, 2)) + losses.max(axis=1)
    rates *= (paces(system).max() or 1) / system.rate  # a hopeless action sets no pace
    return 1 / system.time.resolved(rates.clip(1e-9))


class _Run:
    """`u` is [candidate, start, N], and `labels` has the number of the stable point that each start reached, or -1."""

    def __init__(self, faces: Faces, values: Floats, starts: Starts, threads: int | None) -> None:
        self.system, self.values, self.threads = (system := faces.system), values, threads
        self.points, shape = StablePoints(faces, values), (len(values), len(starts.logs))
        logs, rows = np.tile(starts.logs, (len(values), 1)), values.repeat(shape[1], axis=0)
        self.u, self.labels = system.coordinates(logs, rows).reshape(*shape, -1), np.full(shape, -1)
        self.reals, self.units = system.binding.reals(values), time_units(system, values)
        # A corner can be stable, and yet have a basin too small for the start beside it.
        if system.can_die.any() and shape[1] > starts.sampled:
            owner = np.arange(len(values)).repeat(shape[1] - starts.sampled)
            self.points.seek(owner, self.u[:, starts.sampled :].reshape(len(owner), -1))

    def settle(self, effort: Effort) -> Indices:
        """Follow all starts for a while. For each that still moves, give the start that stands for it; else -1."""
        system, losses = self.system, self.system.scales(self.values)[0]
        memories = 1 / np.where(losses > 0, losses, np.inf).min(axis=1) + np.where(system.can_die.any(), np.inf, 0)
        patience = np.clip(_MEMORIES * memories / self.units, _SHORTEST_WAIT, effort.patience)
        x, time = np.zeros((*self.labels.shape, system.actions)), 0.0
        while (going := (self.labels < 0) & (time < patience)[:, None]).any():
            owner, stage = np.nonzero(going)[0], max(time, _FIRST_STAGE)
            spans = system.time.at_least(stage * self.units[owner])
            self.u[going] = end_states(system, self.u[going], spans, TOLERANCE, self.threads, reals=self.reals[owner])
            x[going] = positions(system, logs := system.log_state(self.u[going]))
            guesses = representatives(x, going, _GUESSES, _GUESS_SPACING) == np.arange(going.shape[1])
            self.points.seek(np.nonzero(guesses)[0], self.u[guesses])
            self.labels[going], time = self.points.reached_by(owner, logs), time + stage
        return representatives(x, self.labels < 0, effort.probes, _PROBE_SPACING)

    def average(
        self, owner: Indices, rows: Indices, formulas: Callable[[Floats, Floats], Floats], effort: Effort
    ) -> Outcomes:
        system, u = self.system, self.u[owner, rows]
        logs, never = system.log_state(u), np.zeros(len(u), bool)
        means = np.full_like(formulas(logs, self.values[owner]), np.inf)
        errors, still, drifting = np.zeros_like(means), never.copy(), never.copy()
        squares, going, stage = np.full_like(logs, np.inf), np.arange(len(u)), float(effort.samples)
        centres = positions(system, logs)
        while len(going) and stage <= effort.horizon:
            finished = []
            for some in np.array_split(going, 1 + len(going) * effort.samples * system.size // _VALUES_AT_ONCE):
                own, states = owner[some], self._samples(owner[some], u[some], stage, effort.samples)
                u[some], x = states[:, -1], positions(system, path := system.log_state(states))
                with np.errstate(invalid="ignore"):
                    series = formulas(path, self.values[own, None])
                    latest, sizes = _mean(series), np.abs(series).max(axis=1)
                    errors[some], means[some] = np.abs(latest - means[some]), latest
                    changes = np.abs(_mean(x**2) - squares[some]).max(axis=1)
                logs[some], centres[some], squares[some] = path[:, -1], _mean(x), _mean(x**2)
                still[some], drifting[some] = _motion(system, path, x)
                errors[some] = np.where(still[some, None], np.ptp(series, axis=1), errors[some])
                # The middle of a slow spiral is nearer to its fixed point than its end is.
                self.points.seek(np.tile(own, 2), np.vstack([u[some], _mean(system.centred(states))]))
                self.labels[own, rows[some]] = reached = self.points.reached_by(own, logs[some])
                agree = (changes <= effort.accuracy) & ~(errors[some] > effort.accuracy * sizes).any(axis=1)
                u[some] = _hastened(system, states[:, 0], u[some], np.ptp(x, axis=1).max(axis=1) <= _STILL)
                finished.append((reached >= 0) | still[some] | (agree & ~drifting[some]))
            going, stage = going[~np.concatenate(finished)], 2 * stage
        return Outcomes(owner, logs, logs_at(system, centres), 0.0 * never, means, errors, never, still, drifting)

    def _samples(self, owner: Indices, u: Floats, stage: float, count: int) -> Floats:
        steps = stage / count * self.units[owner]
        if self.system.discrete:  # an even stride would see one half of a cycle of period 2
            steps = np.array([1 if step <= 1 else nextprime(max(int(step), 7)) for step in steps])
        times = steps[:, None] * np.arange(1.0, count + 1)
        return sampled_states(self.system, u, times, TOLERANCE, self.threads, reals=self.reals[owner])


def _hastened(system: System, first: Floats, last: Floats, waits: NDArray[np.bool_]) -> Floats:
    """An orbit that `waits` on a face only for a very rare action to grow skips that wait, which has no bound."""
    before, depths = system.normalised(first), system.normalised(last)
    invades = waits[:, None] & system.can_die[system.owner] & (depths < before - _GROWTH)
    return np.where(invades, np.minimum(depths, RARE), depths)


def _mean(series: Floats) -> Floats:
    """Over axis 1. With weights that fade smoothly, it converges faster than any power on a cycle or a torus."""
    times = (np.arange(series.shape[1]) + 0.5) / series.shape[1]
    weights = np.exp(-1 / (times * (1 - times)))
    return weights / weights.sum() @ series


def _motion(system: System, logs: Floats, x: Floats) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Whether each orbit [orbit, time, action] is still, and whether it drifts. A rare action may grow unseen in x."""
    with np.errstate(invalid="ignore"):
        grows = (system.logarithmic[system.owner[: system.actions]] & (logs[:, -1] - logs[:, 0] > _GROWTH)).any(axis=1)
    extent, length = np.ptp(x, axis=1).max(axis=1), np.abs(np.diff(x, axis=1)).sum(axis=1).max(axis=1)
    # At a kink of the rule, rest may be reached as slowly as 1/t.
    still = (extent <= (_CREEPING if system.rule_has_kinks else _STILL)) & ~grows
    return still, ~still & (length <= 3 * extent) & (not system.rule_has_kinks)
