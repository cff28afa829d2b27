"""The Taylor method for a `System`: when it applies, and the way to its coordinates and back."""

import math
from collections.abc import Callable

import numpy as np

from mads.models.game import Floats, Game
from mads.numeric.spells import Spell, check_progress
from mads.numeric.system import System
from mads.numeric.taylor.loops import LANES, advance_lanes, carry_vectors, record_orbit
from mads.numeric.taylor.machine import step_address
from mads.numeric.taylor.series import ORDER, Shape
from mads.numeric.taylor.step import Plan

MAX_OPERATIONS = 12_000  # in a step; they compile in about two seconds
_MAX_SIZE = 100
_OPERATIONS_PER_SPELL = 200_000_000
_VECTOR_WIDTH = 4


def applies(system: System, vectors: int = 0) -> bool:
    """Whether this is a flow of tables, small enough for generated code that carries this many tangent vectors."""
    game = system.game
    if game.discrete or game.formulas or not game.dimension or game.size > _MAX_SIZE:
        return False
    return _shape(game).operations * (1 + _padded(vectors) / _VECTOR_WIDTH) <= MAX_OPERATIONS * (2 if vectors else 1)


class Taylor:
    """Time is stretched by a power of two near the system's rate, so that no coefficient leaves the range of floats."""

    def __init__(self, system: System, tolerance: float) -> None:
        self.system, self.shape = system, _shape(system.game)
        self.speed = 2.0 ** round(math.log2(system.rate))
        self.budget = _OPERATIONS_PER_SPELL // self.shape.operations
        last = system.offsets[1:][system.owner] - 1
        self._free = np.flatnonzero(last != np.arange(len(last)))
        self._last = last[self._free]
        tables = [
            system.beta[term.agent] * (table[:-1] - table[-1]).ravel()
            for term, table in zip(system.game.terms, system.tables, strict=True)
        ]
        rates = np.concatenate([-system.alpha[system.sizes > 1], *tables]) / self.speed
        self.numbers = np.concatenate([[1 / tolerance, 1 / min(1e-3, 1e3 * tolerance)], rates])

    def w(self, u: Floats) -> Floats:
        return np.ascontiguousarray(u[..., self._last] - u[..., self._free])

    def u(self, w: Floats) -> Floats:
        u = np.zeros((*w.shape[:-1], self.system.game.size))
        u[..., self._free] = -w
        return u

    def orbit(self, start: Floats, times: Floats, advanced: Callable[[float], None]) -> Floats:
        """u at the ascending, positive `times`."""
        address, w, times = step_address(Plan(self.shape)), self.w(start), times * self.speed
        out, series = np.empty((len(times), len(w))), np.empty((len(w), ORDER + 1))
        time, filled = 0.0, 0
        while filled < len(times):
            reached, more = record_orbit(
                address, w, self.numbers, series, time, times[filled:], out[filled:], self.budget
            )
            check_progress(time / self.speed, reached / self.speed, w)
            advanced((reached - time) / self.speed)
            time, filled = reached, filled + more
        return self.u(out)

    def spell(self) -> Spell:
        """For rows of w, with clocks in the system's time."""
        address, numbers = step_address(Plan(self.shape, LANES)), np.repeat(self.numbers, LANES)

        def advance(states: Floats, clocks: Floats) -> None:
            clocks *= self.speed
            advance_lanes(address, states, numbers, clocks, self.budget)
            clocks /= self.speed

        return advance


class TaylorCarrier:
    """The tangent vectors share the orbit's coefficients, and run side by side in SIMD lanes."""

    def __init__(self, system: System, start: Floats, vectors: Floats, tolerance: float) -> None:
        self._method = method = Taylor(system, tolerance)
        dimension, count = vectors.shape
        self._address = step_address(Plan(method.shape, vectors=_padded(count)))
        self._state = np.concatenate([method.w(start), np.zeros(dimension * _padded(count))])
        self.point, self._vectors = self._state[:dimension], self._state[dimension:].reshape(dimension, -1)
        self._vectors[:, :count] = vectors

    def spell(self, time: float, end: float, growth: Floats) -> float:
        method, speed = self._method, self._method.speed
        arrays = self._state, self._vectors, method.numbers
        return carry_vectors(self._address, *arrays, time * speed, end * speed, growth, method.budget // 4) / speed

    def u(self, points: Floats) -> Floats:
        return self._method.u(points)


def _padded(vectors: int) -> int:
    return math.ceil(vectors / _VECTOR_WIDTH) * _VECTOR_WIDTH


def _shape(game: Game) -> Shape:
    """Without the agents that have one action: as opponents they only add an axis of length 1 to a table."""
    numbers = {agent: number for number, agent in enumerate(a for a, size in enumerate(game.sizes) if size > 1)}
    terms = tuple(
        (numbers[term.agent], tuple(numbers[opponent] for opponent in term.against if opponent in numbers))
        for term in game.terms
        if term.agent in numbers
    )
    return Shape(tuple(game.sizes[agent] for agent in numbers), terms)
