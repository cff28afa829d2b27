"""The fixed-point equations of a game of tables, in floats whose distance from the exact numbers is known.

An agent with alpha > 0 rests where log x_i - L R_i is the same for all its actions, with L = beta/alpha, and its
unknowns are log x. An agent with alpha = 0 rests where R_i is the same, and its unknowns are x. Flows and maps share
these equations.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import flint
import numpy as np
from numpy.typing import NDArray

from mads.models.expressions.constants import number
from mads.models.game.game import Exacts, Face, Floats, Game
from mads.numeric.intervals.rounding import PADDING, TINY

LARGEST_ENTRY = 1e30  # keeps overflow, and underflow that is multiplied up, out of the error bounds
AGENT, FIRST_ENTRY, COLUMNS, ORDER, OPPONENTS = range(5)  # a row of `Equations.terms`; the opponents run to its end
_PRECISION = 1024


class Equations(NamedTuple):
    offsets: NDArray[np.int64]
    logarithmic: NDArray[np.bool_]  # for each unknown
    terms: NDArray[np.int64]
    entries: Floats  # each within 2^-52 of its size, plus TINY/10^20, of the exact number
    rounding: float  # the relative error of the longest chain of operations, twice over


class ScaledTables:
    """A game's tables, added up by opponents, times L, and less each column's best entry, all before rounding."""

    def __init__(self, game: Game, alphas: Sequence[Any], betas: Sequence[Any]) -> None:
        self.game, self.responds = game, [beta != 0 for beta in betas]
        self.forgets = np.array([alpha != 0 for alpha in alphas])
        with flint.ctx.workprec(_PRECISION):
            numbers = game.mapped(number)
            sums: dict[tuple[int, ...], Exacts] = {}
            for term in numbers.terms:
                axes = (term.agent, *term.against)
                sums[axes] = sums[axes] + term.table if axes in sums else term.table
            rates = list(zip(map(number, alphas), map(number, betas), self.forgets, strict=True))
            gains = [beta / alpha if forgets else 1 for alpha, beta, forgets in rates]
            self.tables = {axes: _rounded(_below_best(table) * gains[axes[0]]) for axes, table in sums.items()}
            # What the scaled rewards must be multiplied by to give beta R.
            self.speeds = np.array([_nearest_float(alpha if forgets else beta) for alpha, beta, forgets in rates])

    @property
    def are_in_range(self) -> bool:
        """A rate whose terms cancel so far that its enclosure reaches 0 is out of range too."""
        rates = zip(self.speeds, self.responds, strict=True)
        return all(speed > TINY or not responds for speed, responds in rates) and all(
            np.abs(table).max() <= LARGEST_ENTRY for table in self.tables.values()
        )

    def on(self, face: Face) -> tuple[Equations, Floats]:
        """The equations on a face, and a box [2, unknown] that holds all their solutions."""
        sizes = np.array([len(actions) for actions in face])
        tables = {
            axes: table[np.ix_(*(face[agent] for agent in axes))]
            for axes, table in self.tables.items()
            if sizes[axes[0]] > 1 and self.responds[axes[0]]
        }
        terms = np.zeros((len(tables), OPPONENTS + max(map(len, tables), default=0)), dtype=np.int64)
        spread, columns, first = np.zeros(len(face)), np.zeros(len(face)), 0
        for row, ((agent, *against), table) in zip(terms, tables.items(), strict=True):
            row[: OPPONENTS + len(against)] = agent, first, table[0].size, len(against), *against
            first += table.size
            spread[agent] += np.abs(table).max()
            columns[agent] += table[0].size * max(1, len(against))
        logarithmic = np.repeat(self.forgets, sizes)
        equations = Equations(
            np.append(0, np.cumsum(sizes)),
            logarithmic,
            terms,
            np.concatenate([np.empty(0), *(table.ravel() for table in tables.values())]),
            float(2 * sizes.sum() + columns.max() + 2 * terms.shape[1] + 16) * 2.0**-52,
        )
        least_logs = np.repeat(-(spread + sizes) * PADDING, sizes)
        return equations, np.where(logarithmic, [least_logs, 0 * least_logs], [[0.0], [1.0]])


def nearest_floats(numbers: Exacts) -> Floats:
    """Each sympy number within 2^-52 of its size, plus TINY/10^20. Infinity where that cannot be done."""
    with flint.ctx.workprec(_PRECISION):
        return _rounded(np.frompyfunc(cache(number), 1, 1)(numbers))


def _below_best(table: Exacts) -> Exacts:
    return table - table.max(axis=0, keepdims=True)


def _rounded(table: Exacts) -> Floats:
    return np.array([_nearest_float(entry) for entry in table.flat]).reshape(table.shape)


def _nearest_float(entry: Any) -> float:
    """Infinity for a number that is out of range or not known well enough."""
    if isinstance(entry, flint.arb):
        return float(entry) if entry.rad() < TINY * 1e-21 else np.inf
    return int(entry.p) / int(entry.q) if entry.p.bit_length() - entry.q.bit_length() < 1000 else np.inf
