"""Branch and prune: every part of a box is excluded, proved to hold one solution, or handed back as undecided."""

import sys
from contextlib import nullcontext
from functools import cache

import numpy as np
from numpy.typing import NDArray

from mads.common.runtime import progress
from mads.common.runtime.jit import compiled, inner, is_cached
from mads.common.runtime.uncompiled import Uncompiled
from mads.models.game.game import Floats
from mads.numeric.intervals import tree_size
from mads.numeric.intervals.solutions import Solutions
from mads.numeric.intervals.tables.equations import Equations
from mads.numeric.intervals.tables.krawczyk import narrow_by_strips, prove
from mads.numeric.intervals.tables.pairs import narrow_by_pairs
from mads.numeric.intervals.tables.workspace import Workspace, narrow_to_probabilities, workspace

_WORTH_PROVING = 1e-8  # curvatures; about the square of a width
_TOO_SMALL_TO_SPLIT = 1e-15
_SPLIT = 0.487  # not a half, where symmetric games have solutions
_LONGEST_STEP = 4.5  # in log x; an action that much rarer is as good as out of use
_WORK_PER_CALL = 2e7
_SAMPLE = 32  # boxes of each level, for an estimate of the whole search
_SECONDS_UNCOMPILED = 0.4  # about as long as it takes to load a compiled kernel; compiling takes ten times that
_LOADING = "Loading the interval search, which compiles on first use"
_WAITING, _UNDECIDED = range(2)


class Bisection:
    """A search that its caller advances for as long as there is time. Boxes are arrays [2, unknown].

    Once it is finished, each solution is in an `undecided` box or is alone in one of the enclosures handed out.
    """

    def __init__(self, equations: Equations, box: Floats) -> None:
        size = box.shape[1]
        self._solutions = Solutions(size)
        self.undecided = self._solutions.undecided
        self._equations, self._stack, self._counts = equations, box[None], np.array([1, 0])
        self._batch = int(np.clip(_WORK_PER_CALL / (size**3 + size * len(equations.entries)), 1, 256))
        self._work = workspace(size, len(equations.entries) + equations.terms.size)
        self._examined = 0

    @property
    def is_finished(self) -> bool:
        return not self._counts[_WAITING]

    def advance(self) -> Floats:
        """Work for some milliseconds. Gives the enclosures of the solutions that are new."""
        shape = self._stack.shape[1:]
        self._stack = np.concatenate([self._stack[: self._counts[_WAITING]], np.empty((self._batch, *shape))])
        leaves, proved = np.empty((self._batch, 2, *shape)), np.empty(self._batch, dtype=bool)
        count = self._examine(self._stack, self._counts, leaves, proved)
        self._examined += self._batch
        leaves, proved = leaves[:count], proved[:count]
        self.undecided += list(leaves[~proved, 0])
        return np.reshape([leaf[1] for leaf in leaves[proved] if self._solutions.is_new(leaf)], (-1, *shape))

    def seems_hopeless(self) -> bool:
        waiting = self._stack[: self._counts[_WAITING]]
        return tree_size.seems_hopeless(waiting, self._children, self._batch + self._examined, _SAMPLE)

    def _children(self, boxes: Floats) -> Floats:
        leaf, proved, children = np.empty((1, 2, *boxes.shape[1:])), np.empty(1, dtype=bool), []
        for box in boxes:
            stack, counts = np.array([box, box]), np.array([1, 0])
            self._examine(stack, counts, leaf, proved)
            children.append(stack[: counts[_WAITING]])
        return np.concatenate(children)

    def _examine(self, stack: Floats, counts: NDArray[np.int64], found: Floats, proved: np.ndarray) -> int:
        """`examine`. Where that is yet to be compiled, Python does the first boxes, and so all of a small game."""
        leaves, left = 0, len(found)
        while left and counts[_WAITING] and _uncompiled().has_time:
            room = slice(leaves, leaves + 1)
            leaves += _uncompiled()(self._equations, stack, counts, found[room], proved[room], self._work)
            left -= 1
        if not (left and counts[_WAITING]):
            return leaves
        room = slice(leaves, leaves + left)
        with nullcontext() if is_loaded() else progress.task(_LOADING):
            return leaves + examine(self._equations, stack, counts, found[room], proved[room], self._work)


def is_loaded() -> bool:
    """Whether the compiled search is. Until then, an advance may take seconds."""
    return bool(examine.overloads)  # type: ignore[attr-defined]


@cache
def _uncompiled() -> Uncompiled:
    return Uncompiled(examine, 0 if is_cached(sys.modules[__name__]) else _SECONDS_UNCOMPILED)


@compiled(_nrt=False, no_cfunc_wrapper=True)
def examine(
    equations: Equations, stack: Floats, counts: NDArray[np.int64], found: Floats, proved: np.ndarray, work: Workspace
) -> int:
    """Examine up to len(found) boxes. A leaf is a region and an enclosure, or an undecided box. Gives their number."""
    leaves = 0
    for _ in range(len(found)):
        if counts[_WAITING] == 0:
            break
        counts[_WAITING] -= 1
        box = stack[counts[_WAITING]]
        if not _narrow(equations, box, work):
            continue
        worst, curvature = _choose_split(equations, box, work.x)
        # Giving up sooner as undecided boxes mount keeps a degenerate point or a continuum from taking all the time.
        hopeless = curvature < _TOO_SMALL_TO_SPLIT * (1 + counts[_UNDECIDED] / 16) ** 4
        small = hopeless or curvature < _WORTH_PROVING
        proved[leaves] = small and prove(equations, box, found[leaves, 0], found[leaves, 1], work)
        if proved[leaves]:
            leaves += 1
        elif hopeless:
            _copy(box, found[leaves, 0])
            leaves += 1
            counts[_UNDECIDED] += 1
        else:
            upper = stack[counts[_WAITING] + 1]
            _copy(box, upper)
            step = _SPLIT * (box[1, worst] - box[0, worst])
            box[1, worst] = upper[0, worst] = box[1, worst] - (
                min(np.log1p(step), _LONGEST_STEP) if equations.logarithmic[worst] else step
            )
            counts[_WAITING] += 2
    return leaves


@inner
def _narrow(equations: Equations, box: Floats, work: Workspace) -> bool:
    """Narrow a box while that pays. False if it holds no solution."""
    x, previous = work.x, np.inf
    for i in range(box.shape[1]):
        x[0, i], x[1, i] = 0.0, 1.0
        narrow_to_probabilities(box, x, i, equations.logarithmic[i])
    while narrow_by_pairs(equations, box, work) and narrow_by_strips(equations, box, work):
        width = 0.0
        for i in range(box.shape[1]):
            width += x[1, i] - x[0, i]
        if not 1e-11 < width < 0.85 * previous:
            return True
        previous = width
    return False


@inner
def _choose_split(equations: Equations, box: Floats, x: Floats) -> tuple[int, float]:
    """The unknown to split, and about how badly a line fits the worst one.

    Boxes are excluded soonest by first settling which actions are in use, one agent at a time. So the choice favours
    wide ranges of log x, and the agent about whom most is known.
    """
    chosen, best, curvature = 0, 0.0, 0.0
    for agent in range(len(equations.offsets) - 1):
        first, last = equations.offsets[agent], equations.offsets[agent + 1]
        doubt = 0.1
        for i in range(first, last):
            doubt += x[1, i] - x[0, i]
        for i in range(first, last):
            square = (box[1, i] - box[0, i]) ** 2
            height = x[1, i] if equations.logarithmic[i] else 1.0
            curvature = max(curvature, height * square / (8 + square))
            score = height * square / (5000 + square) / doubt
            if score > best:
                chosen, best = i, score
    return chosen, curvature


@inner
def _copy(source: Floats, target: Floats) -> None:
    for i in range(source.shape[1]):
        target[0, i], target[1, i] = source[0, i], source[1, i]
