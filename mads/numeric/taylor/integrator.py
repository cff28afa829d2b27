"""The Taylor method for a `System`: when it applies, and the way to its coordinates and back."""

import math
from collections.abc import Callable

import numpy as np

from mads.models.game import Floats
from mads.numeric.spells import Spell, check_progress
from mads.numeric.system import System
from mads.numeric.taylor.loops import LANES, advance_lanes, carry_vectors, record_orbit
from mads.numeric.taylor.machine import step_address
from mads.numeric.taylor.shape import ORDER, Shape
from mads.numeric.taylor.step import Plan

MAX_OPERATIONS = 12_000  # in a step; they compile in about two seconds
_MAX_SIZE = 100
_OPERATIONS_PER_SPELL = 200_000_000
_VECTOR_WIDTH = 4
_STILL = 1e-30  # a rate at which nothing moves in any time allowed


def applies(system: System, vectors: int = 0) -> bool:
    """Whether this is a flow of tables, small enough for generated code that carries this many tangent vectors."""
    game = system.game
    if game.discrete or game.formulas or not game.dimension or game.size > _MAX_SIZE:
        return False
    return Shape.of(game).operations * (1 + _padded(vectors) / _VECTOR_WIDTH) <= MAX_OPERATIONS * (2 if vectors else 1)


class Taylor:
    """Time is stretched by a power of two near the system's rate, so that no coefficient leaves the range of floats.

    `pack` gives the lanes to the agents where they are alike, which suits a single orbit.
    """

    def __init__(self, system: System, tolerance: float, pack: bool = False) -> None:
        plain = Shape.of(system.game)
        packed = plain.packed() if pack else None
        self.system, self.shape, self.lanes = system, packed or plain, len(plain.sizes) if packed else 1
        self.speed = 2.0 ** round(math.log2(system.rate))
        self.budget = _OPERATIONS_PER_SPELL // plain.operations
        last = system.offsets[1:][system.owner] - 1
        self._free = self._interleaved(np.flatnonzero(last != np.arange(len(last))))
        self._last = last[self._free]
        self._precisions = 1 / np.repeat([tolerance, min(1e-3, 1e3 * tolerance)], self.lanes)
        self.numbers = np.concatenate([self._precisions, self._rates(system.reals[None])[0] / self.speed])

    def for_rows(self, reals: Floats) -> tuple[Floats, Floats]:
        """`numbers` and `speed` for each row of a kernel's numbers."""
        rates = self._rates(reals)
        speeds = np.ldexp(1.0, np.frexp(abs(rates).max(axis=1, initial=_STILL))[1])
        return np.hstack([np.tile(self._precisions, (len(reals), 1)), rates / speeds[:, None]]), speeds

    def _rates(self, reals: Floats) -> Floats:
        """The shape's own numbers, for each row of a kernel's."""
        game, rows = self.system.game, len(reals)
        ends = np.cumsum([len(game.sizes)] * 2 + [term.table.size for term in game.terms])
        alpha, beta, *tables = np.split(reals, ends[:-1], axis=1)
        pairs, gains = list(zip(game.terms, tables, strict=True)), [np.empty((rows, 0))]
        for term, flat in sorted(pairs, key=lambda pair: pair[0].agent) if self.lanes > 1 else pairs:
            table = flat.reshape(rows, len(term.table), -1)
            gains.append(beta[:, [term.agent]] * (table[:, :-1] - table[:, -1:]).reshape(rows, -1))
        return np.hstack([-alpha[:, self.system.sizes > 1], self._interleaved(np.hstack(gains))])

    def _interleaved(self, by_agent: np.ndarray) -> np.ndarray:
        return by_agent[..., np.arange(by_agent.shape[-1]).reshape(self.lanes, -1).T.ravel()]

    def w(self, u: Floats) -> Floats:
        return np.ascontiguousarray(u[..., self._last] - u[..., self._free])

    def u(self, w: Floats) -> Floats:
        u = np.zeros((*w.shape[:-1], self.system.game.size))
        u[..., self._free] = -w
        return u

    def orbit(self, start: Floats, times: Floats, advanced: Callable[[float], None]) -> Floats:
        """u at the ascending, positive `times`."""
        address, w, times = step_address(Plan(self.shape, self.lanes)), self.w(start), times * self.speed
        out, series = np.empty((len(times), len(w))), np.empty((ORDER + 1, len(w)))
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
        address = step_address(Plan(self.shape, LANES, LANES))

        def advance(states: Floats, clocks: Floats, numbers: Floats) -> None:
            clocks[:, :2] *= clocks[:, 2:]
            advance_lanes(address, states, np.ascontiguousarray(numbers), clocks, self.budget)
            clocks[:, :2] /= clocks[:, 2:]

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
