"""A batch of orbits, each labelled with the attractor that it has reached."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mads.analysis.attractors.behaviour.history import record
from mads.analysis.attractors.behaviour.naming import name_behaviour
from mads.analysis.attractors.effort import cheap_vectors, time_unit
from mads.analysis.attractors.finder import heteroclinic, recurrent, resting
from mads.analysis.attractors.finder.targets import AT_REST, SAME, Labels, Target
from mads.analysis.states.motion import at_rest, limit_of, places
from mads.models.game.game import Floats
from mads.numeric.integrate.batches import end_states
from mads.numeric.system import System

_FIRST_STAGE = 25  # units of time
_GROWTH = 1.5  # of each stage's end over the last one's
_LEAK = 0.02  # of the orbits that still move
_OVERLAP = 0.2  # of a new sample's points
_MOST_MOVING, _MOST_ENDS = 16, 4000
_AT_A_KINK = 10 * SAME  # where the field is quadratic in the distance, an orbit stops this far off


class Survey(NamedTuple):
    """`labels` [start] has the position of each orbit's attractor in `targets`, from 1, or 0 if it has reached none.

    `ends` [start, action] is log x where each orbit was left, and `radii` how far from its limit one at rest may be.
    `behaviours` counts what some unsettled orbits did when they were followed further.
    """

    targets: tuple[Target, ...]
    labels: Labels
    ends: Floats
    radii: Floats
    behaviours: Counter[str]
    until: float
    mean_time: float

    @property
    def shares(self) -> Floats:
        return np.bincount(self.labels, minlength=len(self.targets) + 1)[1:] / len(self.labels)


class Orbits:
    """An orbit with a `final` label is followed no further. The other `labels` are judged anew at each horizon."""

    def __init__(
        self,
        system: System,
        starts: Floats,
        tolerance: float,
        threads: int | None,
        known: Sequence[Target],
        converges: bool,
    ) -> None:
        self.system, self.starts, self.tolerance, self.threads = system, starts, tolerance, threads
        self.states, self.targets, self.converges = starts.copy(), list(known), converges
        self.final, self.labels = np.zeros((2, len(starts)), np.intp)
        self.radii = np.full(len(starts), _AT_A_KINK if system.rule_has_kinks else SAME)
        self.time, self.time_spent, self.may_change = 0.0, 0.0, True
        self._moves, self._settled_at = np.zeros((len(starts), resting.STAGES)), np.zeros(len(starts))
        self._behaviours, self._creeping = Counter[str](), list[Target]()
        game = system.game
        # In these games the fixed points within a face form a convex set, and so are all one continuum.
        self._is_convex = game.is_pairwise and system.can_die.all() and all(own.is_boltzmann for own in game.learners)

    def follow(self, until: float, advanced: Callable[[float], None]) -> None:
        while self.time < until and len(rows := np.flatnonzero(self.final == 0)):
            end = max(_FIRST_STAGE * time_unit(self.system), _GROWTH * self.time)
            span = self._whole((until if end * _GROWTH**0.5 > until else end) - self.time)
            before, weight = self._x(self.states[rows]), span / until / len(rows)
            self.states[rows] = end_states(
                self.system,
                self.states[rows],
                span,
                self.tolerance,
                self.threads,
                lambda orbits, weight=weight: advanced(orbits * weight),  # type: ignore[misc]
            )
            move = np.abs(self._x(self.states[rows]) - before).max(axis=1)
            self._moves[rows] = np.column_stack([self._moves[rows, 1:], move])
            self.time, self.time_spent = self.time + span, self.time_spent + span * len(rows)
            self._settled_at[rows] = self.time
            self._settle(rows)

    def judge(self, probes: int) -> None:
        """Label the orbits that still move. A few are examined one by one, which is how new attractors are found."""
        self.labels, self._creeping = self.final.copy(), []
        for number in range(1, len(self.targets) + 1):
            self._claim(number)
        creeping = self._way_left(rows := np.flatnonzero(self.labels == 0)) < np.inf
        outcomes: dict[int, tuple[str, bool]] = {}
        for row in rows[~creeping].tolist():
            if sum(self.labels[probed] == 0 for probed in outcomes) >= probes:
                break
            if self.labels[row] == 0:
                outcomes[row] = self._examine(row)
        self._label_creeping(rows[creeping & (self.labels[rows] == 0)])
        left = [outcome for row, outcome in outcomes.items() if self.labels[row] == 0]
        self._behaviours = Counter(name for name, _ in left)
        # Where orbits still drop out of the motion, that motion may be a transient.
        late = (self.final > 0) & (self._settled_at > self.time / 2)
        is_leaking = late.sum() > _LEAK * (self.final == 0).sum()
        is_open = (self.labels == 0).any() and not (left and all(is_lasting for _, is_lasting in left))
        self.may_change = bool(is_open or (is_leaking and (self.labels != self.final).any()))

    def result(self, until: float) -> Survey:
        system, targets, ends = self.system, [*self.targets, *self._creeping], self.system.log_state(self.states)
        for number, target in enumerate(targets, 1):
            if target.kind == "continuum" and len(rows := np.flatnonzero(self.labels == number)[:_MOST_ENDS]):
                targets[number - 1] = target._replace(logs=system.log_state(limit_of(system, self.states[rows])))
        mean_time = self.time_spent / len(ends)
        return Survey(tuple(targets), self.labels, ends, self.radii, self._behaviours, until, mean_time)

    def _examine(self, row: int) -> tuple[str, bool]:
        """Follow an orbit for as long again. Gives its behaviour, and whether more time would show nothing new."""
        system, time = self.system, self.time
        history = record(system, self.starts[row], cheap_vectors(system), time, time, self.tolerance, 0, lambda _: None)
        verdict = name_behaviour(history)
        if verdict.name == "heteroclinic":
            found = heteroclinic.sampled(history)
        elif verdict.period or verdict.name in ("torus", "chaotic"):
            found = recurrent.sampled(history, verdict)
            if not (verdict.attracts if verdict.period else recurrent.attracts(history, found, self._advance)):
                return verdict.name, not system.divergence
        else:
            return verdict.name, False
        if number := self._register(found):
            self._claim(number)
            if not verdict.period:  # which is reached exactly, or not yet
                self.labels[row] = number
        return verdict.name, False

    def _register(self, found: Target) -> int:
        """The label of a moving attractor. A sample that overlaps a known one is more of the same."""
        is_near = heteroclinic.is_near if found.kind == "heteroclinic" else recurrent.is_near
        for number, target in enumerate(self.targets, 1):
            if target.kind == found.kind and is_near(self.system, target, found.logs).mean() > _OVERLAP:
                if found.kind != "cycle":
                    self.targets[number - 1] = found._replace(logs=np.vstack([target.logs, found.logs]))
                return number
        if sum(target.kind not in AT_REST for target in self.targets) >= _MOST_MOVING:
            return 0
        self.targets.append(found)
        return len(self.targets)

    def _claim(self, number: int) -> None:
        """A cycle is the sharper evidence, so it takes orbits from the other moving attractors too."""
        system, target = self.system, self.targets[number - 1]
        rows = np.flatnonzero((self.final if target.kind == "cycle" else self.labels) == 0)
        if target.kind in AT_REST or not len(rows):
            return
        if target.kind == "cycle":
            rows = rows[recurrent.is_near(system, target, system.log_state(self.states[rows]))]
            self.final[rows] = number
        elif target.kind == "heteroclinic":
            rows = rows[heteroclinic.is_near(system, target, system.log_state(self.states[rows]))]
        else:
            rows = rows[recurrent.stays_on(system, target, self.states[rows], self._advance)]
        self.labels[rows] = number

    def _settle(self, rows: Labels) -> None:
        system, stopped = self.system, rows[at_rest(self.system, self.states[rows])]
        logs = system.log_state(limit_of(system, self.states[stopped]))
        cells = np.where(np.isfinite(logs), places(system, logs) // (SAME / 2), np.inf)
        _, firsts, groups = np.unique(cells, axis=0, return_index=True, return_inverse=True)
        numbers = np.array([self._number(stopped[first], logs[first]) for first in firsts], np.intp)
        self.final[stopped] = numbers[groups.ravel()]
        for number, target in enumerate(self.targets, 1):
            if target.kind == "cycle":
                self._claim(number)

    def _number(self, row: int, logs: Floats) -> int:
        """The label of one orbit at rest, whose limit is `logs`."""
        if number := _nearby(self.system, self.targets, logs, self.radii[row]):
            return number
        faces = ((own.kind == "continuum" and (np.isinf(own.logs[0]) == np.isinf(logs)).all()) for own in self.targets)
        continuum = next((number for number, is_same in enumerate(faces, 1) if is_same), 0)
        if continuum and self._is_convex:
            return continuum
        found = resting.kind_of_rest(self.system, self.states[row])
        if found is None or (found == "continuum" and continuum):
            return continuum if found else 0
        self.targets.append(Target(found, logs[None]))
        return len(self.targets)

    def _way_left(self, rows: Labels) -> Floats:
        travelled = np.abs(self._x(self.states[rows]) - self._x(self.starts[rows])).max(axis=1)
        return resting.way_left(self.system, self.states[rows], self._moves[rows], travelled, self.time, self.converges)

    def _label_creeping(self, rows: Labels) -> None:
        """The orbit that has least far to go stands for the others."""
        self.radii[rows] = self._way_left(rows)
        rows = rows[np.argsort(self.radii[rows], kind="stable")]
        for row, logs in zip(rows, self.system.log_state(self.states[rows]), strict=True):
            if not (number := _nearby(self.system, [*self.targets, *self._creeping], logs, 2 * self.radii[row])):
                self._creeping.append(Target("fixed point", logs[None]))
            self.labels[row] = number or len(self.targets) + len(self._creeping)

    def _advance(self, states: Floats, time: float) -> Floats:
        return end_states(self.system, states, self._whole(time), self.tolerance, self.threads)

    def _whole(self, time: float) -> float:
        return float(self.system.time.at_least(time))

    def _x(self, states: Floats) -> Floats:
        return places(self.system, self.system.log_state(states))


def _nearby(system: System, targets: Sequence[Target], logs: Floats, radius: float) -> int:
    """The label of a fixed point within the radius, or 0."""
    numbers = [number for number, target in enumerate(targets, 1) if target.kind == "fixed point"]
    points = np.reshape([targets[number - 1].logs[0] for number in numbers], (-1, len(logs)))
    distances = np.abs(places(system, points) - places(system, logs)).max(axis=1)
    return numbers[distances.argmin()] if (distances < radius).any() else 0
