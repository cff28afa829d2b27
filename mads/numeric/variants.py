"""A model at many values of its parameters, one row for each.

Building a model takes about a millisecond, which is longer than many an orbit. So all rows are evaluated together in
floats. Only the doubtful ones are built, and then either refused or evaluated exactly.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import chain

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from mads.common import progress
from mads.common.errors import InputError, excerpt
from mads.common.provenance import Provenance
from mads.models.expressions import symbol
from mads.models.game import Face, Floats
from mads.models.model import SMALLEST_RATE, Model
from mads.numeric.generated import formula_parameters
from mads.numeric.rounded import ACCURACY, Rounded
from mads.numeric.system import System

Rows = NDArray[np.intp]
_NUMBERS_AT_ONCE = 2_000_000
_FEWEST_ROWS = 8  # at once, so that threads have work however large the model


class Variants:
    """`values` are arrays of one length. Each row must pass the checks of `with_parameters`.

    `moves_start` says whether the model's start depends on them, and `resets` [row, agent] where a map has alpha = 1.
    """

    def __init__(self, model: Model, values: Mapping[str, Floats]) -> None:
        self._values, count = values, max(map(len, values.values()))
        self._built = lru_cache(2)(model.with_parameters)
        self._first = self.at(0)
        game = self._first.evaluated
        self._moving = {symbol(name) for name in values}  # and then the parameters that these define
        while more := {symbol(name) for name, own in self._first.parameters.items() if self._moves(own)} - self._moving:
            self._moving |= more
        self.moves_start = any(self._moves(entry) for agent in model.agents for entry in agent.start or ())
        self.resets = np.zeros((count, len(game.sizes) if game.discrete else 0), bool)
        doubtful = np.arange(count) if self.moves_start else self._doubtful(np.arange(count))
        with progress.task("Checking the parameters", len(doubtful)) as advanced:
            for row in doubtful:
                built = self.at(row)
                if game.discrete:
                    self.resets[row] = [alpha == 1 for alpha in built.evaluated.alpha]
                advanced(1)

    def at(self, row: int) -> Model:
        values = {name: float(own[row]) for name, own in self._values.items()}
        try:
            return self._built(**values)
        except InputError as error:
            listed = ", ".join(f"{name} = {value!r}" for name, value in values.items())
            raise InputError(f"Row {row} of the parameters ({excerpt(listed)}): {error}") from None

    def provenance(self, seed: int, **tolerances: float) -> Provenance:
        """Parameters that vary have the value None."""
        varying = {name.name: None for name in self._moving}
        return Provenance({**self._first.provenance().parameters, **varying}, tolerances, seed)

    def reals(self, face: Face, rows: Rows) -> Iterator[tuple[Rows, Floats]]:
        """Some of the rows at a time, with the kernel's numbers on a face: [row, number]."""
        game = replace(self._first.game, constants=self._first.substitutions).restrict(face)
        rates = [*game.alpha, *game.beta, *formula_parameters(game)]
        tables = {id(term.table): term.table for term in game.terms}
        shifted = {key: (table - table[0]).ravel() for key, table in tables.items()}  # a common payoff cancels exactly
        groups = [*([rate] for rate in rates), *(shifted[id(term.table)] for term in game.terms)]
        firsts = np.cumsum([0, *map(len, groups[:-1])])
        distinct: dict[sp.Expr, int] = {}
        places = np.array([distinct.setdefault(entry, len(distinct)) for entry in chain(*groups)])
        moving = {entry: place for entry, place in distinct.items() if self._moves(entry)}
        fixed = np.array([0 if e in moving else e.xreplace(self._first.substitutions) for e in distinct], dtype=float)
        for some, rounded in self._in_turns(rows, len(places)):
            values, errors = np.tile(fixed[:, None], len(some)), np.zeros((len(fixed), len(some)))
            for entry, place in moving.items():
                values[place], errors[place] = rounded(entry)
            # An entry may vanish, so its error is judged beside the largest of its table.
            worst, scale = (np.maximum.reduceat(own[places], firsts) for own in (errors, abs(values)))
            rounded.doubt_unless((worst <= ACCURACY * scale).all(axis=0))
            reals = np.ascontiguousarray(values[places].T)
            for k in np.flatnonzero(rounded.doubtful):
                reals[k] = System(self.at(some[k]).evaluated.restrict(face)).reals
            yield some, reals

    def _doubtful(self, rows: Rows) -> Rows:
        """Those of the rows that a model might refuse, or in which a map might forget everything."""
        game = self._first.game
        tables = {id(term.table): term.table.flat for term in game.terms}.values()
        rewards = (formula.rewards for formula in game.formulas)
        entries = list(filter(self._moves, dict.fromkeys(chain(sorted(self._moving, key=str), *tables, *rewards))))
        rates = set(filter(self._moves, {*game.alpha, *game.beta}))
        losses, found = rates.intersection(game.alpha if game.discrete else ()), []
        for some, rounded in self._in_turns(rows, len(entries)):
            for entry in entries:
                rounded(entry)
            for rate in rates:
                value = rounded.accurate(rounded(rate)).value
                rounded.doubt_unless((value == 0) | (value > 2 * SMALLEST_RATE))
            for alpha in losses:
                rounded.doubt_unless(rounded(alpha).value < 1 - 2 * ACCURACY)
            found.append(some[rounded.doubtful])
        return np.concatenate(found)

    def _in_turns(self, rows: Rows, numbers: int) -> Iterator[tuple[Rows, Rounded]]:
        for first in range(0, len(rows), count := max(_FEWEST_ROWS, _NUMBERS_AT_ONCE // numbers)):
            some = rows[first : first + count]
            yield some, Rounded(self._first, {name: own[some] for name, own in self._values.items()}, self._moving)

    def _moves(self, expression: sp.Expr) -> bool:
        return not self._moving.isdisjoint(expression.free_symbols)
