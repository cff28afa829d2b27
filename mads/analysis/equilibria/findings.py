"""What a search has found so far."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from mads.analysis.equilibria.exact import continua
from mads.analysis.equilibria.exact.indifference import Corner
from mads.analysis.equilibria.point import FixedPoint
from mads.analysis.equilibria.points import Describer
from mads.analysis.states.by_agent import state_texts
from mads.common.runtime.budget import Budget
from mads.models.game.game import Face, Floats, Game
from mads.models.spec.model import Model

MAX_POINTS = 100_000
_MAX_NUMBERS = 5_000_000  # in all the listed states together
_LARGEST_GAIN = 1e9  # payoffs times beta/alpha, beyond which floats cannot resolve a logit response
_FAR_OUT = 1e9  # times a variable's magnitude
_ONE_PLACE = 0.05  # the spread in probability of boxes that are said to lie near one state


class TooMany(Exception):
    """The list of fixed points is full."""


class Findings:
    """The methods add points, the clauses that say what they did, and sentences on what they left open."""

    def __init__(self, model: Model, budget: Budget, seed: int) -> None:
        self.model, self.budget, self.seed = model, budget, seed
        self.describer = Describer(model, budget)
        self.points: list[FixedPoint] = []
        self._holders: defaultdict[Corner, set[int]] = defaultdict(set)  # the continua that have each corner
        self._continua = 0
        self._singles: set[tuple[Any, ...]] = set()  # which cutting a continuum could give again
        self.methods: dict[str, None] = {}
        self.undecided: dict[str, None] = {}
        self.capacity = min(MAX_POINTS, max(10, _MAX_NUMBERS // model.game.size))

    def add(self, points: Iterable[FixedPoint | None]) -> None:
        for point in filter(None, points):
            if len(self.points) >= self.capacity:
                raise TooMany
            self.points.append(point)

    def add_rest_set(self, corners: list[Corner]) -> None:
        """A continuum on the boundary of an earlier one is left out."""
        describer, states = self.describer, continua.as_states(corners, self.model.game.size)
        if len(corners) > 1:
            if set.intersection(*(self._holders[corner] for corner in corners)):
                return
            self._continua += 1
            for corner in corners:
                self._holders[corner].add(self._continua)
            nash = describer.nash_corners(states) if describer.judge.needs_nash.all() else None
            if nash is None:
                self.meet_continuum()
            else:
                states = nash
        if len(states) > 1:
            self.add([describer.polytope(states)])
        elif len(states) and tuple(states[0]) not in self._singles:
            if describer.judge.needs_nash.any():
                self._singles.add(tuple(states[0]))
            self.add([describer.exact(states[0])])

    def meet_continuum(self) -> None:
        """Under a rule that rests only at Nash equilibria, a set of equal rewards need not rest as a whole."""
        if self.describer.judge.needs_nash.any():
            self.leave_open("A continuum of states was tested at one point only, and may rest in part.")

    def used(self, method: str) -> None:
        self.methods[method] = None

    def leave_open(self, statement: str) -> None:
        self.undecided[statement] = None

    def leave_undecided(self, face: Face, centres: Floats) -> None:
        """Name the place of some boxes, by their centres [box, action of the face] in log x."""
        model, x = self.model, _without_logarithms(self.model.game, centres)
        logs = np.full(model.game.size, -np.inf)
        logs[model.game.indices(face)] = centres[np.abs(x - x.mean(axis=0)).sum(axis=1).argmin()]
        far = self._far_out(logs)
        if far:
            self.leave_open(f"Fixed points may be missing where {far} is very large. Give it a range to search in.")
            return
        near = self._place(logs)
        spread = np.ptp(x, axis=0).max()
        where = f"near {near}" if spread < _ONE_PLACE else f"in several places, such as near {near}"
        system = self.describer.system
        if (system.drive > _LARGEST_GAIN * system.memory_loss)[system.memory_loss > 0].any():
            cause = "when beta/alpha is too large for the precision of floats; alpha = 0 gives the limit exactly"
        elif not system.memory_loss.all():
            cause = "on a continuum, or where a fixed point is degenerate or enters a face"
        else:
            cause = "at or very near a bifurcation; a slightly different parameter value avoids it"
        if self.describer.game.has_formulas:
            cause += ". It also happens where a formula has a pole, a kink or the edge of its domain"
        self.leave_open(f"The number of fixed points is undecided {where}. That happens {cause}.")

    def _far_out(self, logs: Floats) -> str | None:
        """A variable without a range that lies far beyond its usual size at this flat state."""
        game, units = self.model.game, self.describer.system.variables.units
        for variable, value, unit in zip(game.variables, logs[game.actions :], units, strict=True):
            if variable.range is None and abs(value) > _FAR_OUT * unit:
                return variable.name
        return None

    def leave_doubtful_states(self) -> None:
        for logs in self.describer.doubtful:
            self.leave_open(
                f"Whether the equations are defined at or beside the solution {self._place(logs)} is undecided. A "
                "formula has a pole there, or the edge of its domain."
            )
        for logs in self.describer.judge.doubtful:
            self.leave_open(
                f"Whether play rests at {self._place(logs)} is undecided. That happens where the field has no limit at "
                "a face, or where an absent action all but ties with those in use."
            )

    def _place(self, logs: Floats) -> str:
        texts = state_texts(self.model, logs)
        return ", ".join(f"{heading.partition(' (')[0]} = {text}" for heading, text in texts.items())

    def leave_unfinished(self) -> None:
        self.leave_open(
            f"The search cannot finish within its time limit of {self.budget.seconds:g} s. "
            "Raise that with --time-limit."
        )


def _without_logarithms(game: Game, centres: Floats) -> Floats:
    """Probabilities, and variables as shares of their largest size, from flat states on a face [box, entry]."""
    logs, values = np.split(centres, [centres.shape[1] - len(game.variables)], axis=1)
    return np.hstack([np.exp(logs), values / np.abs(values).max(axis=0).clip(np.finfo(float).tiny)])
