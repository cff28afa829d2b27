"""Finding every fixed point: which faces to visit, and by which method."""

import time
from collections.abc import Iterator
from itertools import product
from math import log2, prod

from mads.analysis.fixed import continua, indifference, newton
from mads.analysis.fixed.indifference import Corner
from mads.analysis.fixed.points import Describer
from mads.analysis.fixed.result import FixedPoint, FixedPoints
from mads.common import progress
from mads.common.errors import InputError
from mads.models.game import Face
from mads.models.model import Model

TIME_LIMIT = 60.0
MAX_FACES = 2**24  # two agents with twelve actions each


def fixed_points(model: Model, *, faces: bool = False, time_limit: float = TIME_LIMIT, seed: int = 0) -> FixedPoints:
    """Every fixed point of a model that can be found, with its stability.

    All faces of an agent with alpha = 0 are searched. An agent with alpha > 0 is repelled by its faces, which are left
    out unless `faces` is set. After `time_limit` seconds the search stops, and keeps what it has found.

    >>> import mads
    >>> [point.kind for point in fixed_points(mads.load("stag-hunt"))]
    ['stable node', 'stable node', 'saddle']
    """
    if not time_limit > 0:
        raise InputError(f"time_limit = {time_limit:g} leaves no time. Give a positive number of seconds.")
    search = _Search(model, faces, time_limit, seed)
    search.run()
    return search.result()


class _Search:
    def __init__(self, model: Model, faces: bool, time_limit: float, seed: int) -> None:
        self.describer = Describer(model)
        self.game = game = model.evaluated
        self.seed, self.time_limit, self.deadline = seed, time_limit, time.monotonic() + time_limit
        # A map with alpha = 1 leaves every face in one step.
        self.has_faces = [alpha == 0 or (faces and not (game.discrete and alpha == 1)) for alpha in game.alpha]
        self.points: list[FixedPoint] = []
        self.continua: list[list[Corner]] = []
        self.numerical_faces = 0
        self.timed_out = False

    def run(self) -> None:
        sizes = [size for size, has_faces in zip(self.game.sizes, self.has_faces, strict=True) if has_faces]
        if (bits := sum(log2(2**size - 1) for size in sizes)) > log2(MAX_FACES):
            raise InputError(
                f"The model has about 2^{bits:.0f} faces to search, and the limit is 2^{log2(MAX_FACES):.0f}. "
                "Give its agents alpha > 0, which leaves only the interior, or follow orbits with `mads simulate`."
            )
        with progress.task("Searching for fixed points", prod(size + 1 for size in sizes)) as advanced:
            for pattern in self._patterns():
                self._search_pattern(pattern)
                advanced(1)
                if self._out_of_time():
                    break
        for corners in continua.maximal(self.continua):
            self.points.append(self.describer.polytope(continua.as_states(corners, self.game.size)))

    def result(self) -> FixedPoints:
        undecided = []
        if self.numerical_faces:
            undecided.append("A numerical search cannot show that no fixed point is missing.")
        if self.timed_out:
            undecided.append(f"The search reached its time limit of {self.time_limit:g} s. Raise it with --time-limit.")
        method = (
            "Newton's method ran from many starts."
            if self.numerical_faces
            else "Each face was solved in exact arithmetic."
        )
        model = self.describer.model
        provenance = model.provenance(self.seed, residual=newton.RESIDUAL)
        return FixedPoints(model, tuple(self.points), not undecided, method, tuple(undecided), provenance)

    def _out_of_time(self) -> bool:
        self.timed_out = time.monotonic() > self.deadline
        return self.timed_out

    def _patterns(self) -> Iterator[Face]:
        """Each way for agents to play one action, or else to mix (shown by all their actions)."""
        choices = (
            [*((action,) for action in actions if has_faces and len(actions) > 1), actions]
            for actions, has_faces in zip(self.game.interior, self.has_faces, strict=True)
        )
        return product(*choices)

    def _search_pattern(self, pattern: Face) -> None:
        mixing = [agent for agent, actions in enumerate(pattern) if len(actions) > 1]
        rational = self.describer.rational_game
        if not mixing:
            self._add_rest_set([frozenset((index, 1, 1) for index in self.game.indices(pattern))])
        elif (
            rational is not None
            and all(self.game.alpha[agent] == 0 for agent in mixing)
            and indifference.is_affine(subgame := rational.restrict(pattern), mixing)
        ):
            for corners in indifference.rest_sets(subgame, self.game.indices(pattern)):
                if corners:
                    self._add_rest_set(corners)
                if self._out_of_time():
                    return
        else:
            supports = (
                indifference.mixed_supports(len(actions)) if has_faces and len(actions) > 1 else [actions]
                for actions, has_faces in zip(pattern, self.has_faces, strict=True)
            )
            for face in product(*supports):
                self._search_numerically(face)
                if self._out_of_time():
                    return

    def _add_rest_set(self, corners: list[Corner]) -> None:
        if len(corners) > 1:
            self.continua.append(corners)
        else:
            self.points.append(self.describer.exact(continua.as_states(corners, self.game.size)[0]))

    def _search_numerically(self, face: Face) -> None:
        self.numerical_faces += 1
        roots = newton.search(self.describer.system_on(face), self.seed, self.deadline)
        self.points += [self.describer.numerical(face, root) for root in roots]
