"""What a search has found so far."""

from collections import defaultdict
from collections.abc import Iterable

from mads.analysis.fixed import continua
from mads.analysis.fixed.budget import Budget
from mads.analysis.fixed.indifference import Corner
from mads.analysis.fixed.points import Describer
from mads.analysis.fixed.result import FixedPoint
from mads.models.model import Model

MAX_POINTS = 100_000
_MAX_NUMBERS = 5_000_000  # in all the listed states together


class TooMany(Exception):
    """The list of fixed points is full."""


class Findings:
    """The methods add points, the clauses that say what they did, and sentences on what they left open."""

    def __init__(self, model: Model, budget: Budget, seed: int) -> None:
        self.model, self.budget, self.seed = model, budget, seed
        self.describer = Describer(model, budget)
        self.points: list[FixedPoint] = []
        self._holders: defaultdict[Corner, set[int]] = defaultdict(set)  # the continua that have each corner
        self.methods: dict[str, None] = {}
        self.undecided: dict[str, None] = {}
        self.capacity = min(MAX_POINTS, max(10, _MAX_NUMBERS // model.game.size))

    def add(self, points: Iterable[FixedPoint]) -> None:
        for point in points:
            if len(self.points) >= self.capacity:
                raise TooMany
            self.points.append(point)

    def add_rest_set(self, corners: list[Corner]) -> None:
        """A continuum on the boundary of an earlier one is left out."""
        if len(corners) == 1:
            self.add([self.describer.exact(continua.as_states(corners, self.model.game.size)[0])])
        elif not set.intersection(*(self._holders[corner] for corner in corners)):
            self.add([self.describer.polytope(continua.as_states(corners, self.model.game.size))])
            for corner in corners:
                self._holders[corner].add(len(self.points))

    def used(self, method: str) -> None:
        self.methods[method] = None

    def leave_open(self, statement: str) -> None:
        self.undecided[statement] = None

    def leave_unfinished(self) -> None:
        self.leave_open(
            f"The search did not finish within its time limit of {self.budget.seconds:g} s. "
            "Raise that with --time-limit."
        )
