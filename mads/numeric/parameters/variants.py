"""A model at many values of its parameters, one row for each.

Building a model takes about a millisecond, which is longer than many an orbit. So all rows are evaluated together in
floats. Only the doubtful ones are built, and then either refused or evaluated exactly.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from mads.common.errors import InputError, excerpt
from mads.common.provenance import Provenance
from mads.common.runtime import progress
from mads.models.expressions.parsing import symbol
from mads.models.game.game import Face, Floats
from mads.models.spec.model import Model
from mads.models.spec.rates import SMALLEST_RATE, limits_of
from mads.numeric.parameters.family import refuse_moving_ranges
from mads.numeric.parameters.rounded import ACCURACY, Rounded
from mads.numeric.system import System
from mads.numeric.variables import ends_around

Rows = NDArray[np.intp]
_NUMBERS_AT_ONCE = 2_000_000
_FEWEST_ROWS = 8  # at once, so that threads have work however large the model


class Variants:
    """`values` are arrays of one length. Each row must pass the checks of `with_parameters`.

    `moves_start` says whether the model's start depends on them, and `keeps_faces` [row, agent] is each learner's.
    """

    def __init__(self, model: Model, values: Mapping[str, Floats]) -> None:
        self._values, count = values, max(map(len, values.values()))
        self._built = lru_cache(2)(model.with_parameters)
        self._first = self.at(0)
        self.game = model.with_parameters(**dict.fromkeys(values)).partly_evaluated
        refuse_moving_ranges(self.game)
        self._moving = {symbol(name) for name in values}
        for _ in self._first.parameters:  # each round adds those that the moving ones define
            defined = {symbol(name) for name, value in self._first.parameters.items() if self._moves(value)}
            if defined <= self._moving:
                break
            self._moving |= defined
        starts = [entry for agent in model.agents for entry in agent.start or ()]
        starts += [variable.start for variable in model.variables if variable.start is not None]
        self.moves_start = any(map(self._moves, starts))
        logarithmic = np.array(self.game.by_agent(lambda learner: learner.dynamics.is_logarithmic), bool)
        self.keeps_faces = np.tile(self.game.by_agent(lambda learner: learner.keeps_faces), (count, 1)).astype(bool)
        doubtful = np.arange(count) if self.moves_start else self._doubtful(np.arange(count))
        with progress.task("Checking the parameters", len(doubtful)) as advanced:
            for row in doubtful:
                self.keeps_faces[row] = logarithmic & np.array(
                    self.at(row).evaluated.by_agent(lambda learner: learner.keeps_faces), bool
                )
                advanced(1)

    def at(self, row: int) -> Model:
        values = {name: float(column[row]) for name, column in self._values.items()}
        try:
            return self._built(**values)
        except InputError as error:
            listed = ", ".join(f"{name} = {value!r}" for name, value in values.items())
            raise InputError(f"Row {row} of the parameters ({excerpt(listed)}): {error}") from None

    def provenance(self, seed: int, **tolerances: float) -> Provenance:
        """Parameters that vary have the value None."""
        varying = {name.name: None for name in self._moving}
        return Provenance(
            {**self._first.provenance().parameters, **varying}, tolerances | self._first.rounding.tolerances(), seed
        )

    def system(self, face: Face, values: Floats | None = None, *, row: int = 0) -> System:
        """On a face, in the form that the equations have at any parameters, for the variables' starting `values`."""
        game, free = self.game.restrict(face), {symbol(name): self.at(row).values[name] for name in self._values}
        return System(game, free, ends_around(game, values))

    def parameters(self, system: System, rows: Rows) -> Iterator[tuple[Rows, Floats, Floats]]:
        """Some of the rows at a time, with their values [row, parameter] and the system's parameters [row, number]."""
        binding, sizes = system.binding, np.diff(system.binding.firsts)
        # An entry may vanish, so its error is judged beside the largest of its table. A rate stands alone.
        rates = binding.firsts[system.game.agents]
        firsts = np.union1d(np.arange(rates), binding.firsts[:-1][sizes > 0])
        for some, rounded in self._in_turns(rows, len(binding.places)):
            values = np.column_stack([column[some] for column in self._values.values()])
            parameters = binding.parameters(values)
            errors = np.zeros((len(some), len(binding.entries)))
            for number, entry in enumerate(binding.entries):
                errors[:, number] = rounded(entry).error if entry.free_symbols else 0
            worst = np.maximum.reduceat(errors[:, binding.places], firsts, axis=1)
            scale = np.maximum.reduceat(abs(parameters), firsts, axis=1)
            rounded.doubt_unless((worst <= ACCURACY * scale).all(axis=1))
            for k in np.flatnonzero(rounded.doubtful):
                parameters[k] = binding.exactly(self.at(some[k]).substitutions)
            yield some, values, parameters

    def _doubtful(self, rows: Rows) -> Rows:
        """Those of the rows that a model might refuse, or in which a map might forget everything."""
        game = self._first.game
        tables = {id(term.table): term.table.flat for term in game.terms}.values()
        rewards = [*(formula.rewards for formula in game.formulas), [variable.change for variable in game.variables]]
        entries = list(filter(self._moves, dict.fromkeys(chain(sorted(self._moving, key=str), *tables, *rewards))))
        learners = [learner for learner in set(game.learners) if any(map(self._moves, learner.rates))]
        matrices: list[Any] = [learner.rates[len(learner.dynamics.rates) :] for learner in learners]
        matrices += [game.chain.discounts, *(table.flat for table in game.chain.tables)] if game.chain else []
        if any(map(self._moves, chain(*matrices, (rate for _, rate in game.varying_rates)))):
            return rows  # these have limits of their own, such as rows that add up to 1
        limits = [(rate, most) for learner in learners for _, rate, most in limits_of(learner) if self._moves(rate)]
        found = []
        losses = [learner.memory_loss for learner in learners if game.discrete and self._moves(learner.memory_loss)]
        for some, rounded in self._in_turns(rows, len(entries)):
            for entry in entries:
                rounded(entry)
            for rate, most in limits:
                value = rounded.accurate(rounded(rate)).value
                rounded.doubt_unless((value == 0) | ((value > 2 * SMALLEST_RATE) & (value < most * (1 - 2 * ACCURACY))))
            for loss in losses:
                rounded.doubt_unless(abs(rounded(loss).value - 1) > 2 * ACCURACY)
            found.append(some[rounded.doubtful])
        return np.concatenate(found)

    def _in_turns(self, rows: Rows, numbers: int) -> Iterator[tuple[Rows, Rounded]]:
        count = max(_FEWEST_ROWS, _NUMBERS_AT_ONCE // max(1, numbers))
        for first in range(0, len(rows), count):
            some = rows[first : first + count]
            yield (
                some,
                Rounded(self._first, {name: column[some] for name, column in self._values.items()}, self._moving),
            )

    def _moves(self, expression: sp.Expr) -> bool:
        return not self._moving.isdisjoint(expression.free_symbols)
